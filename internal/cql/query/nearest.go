package query

import (
	"math"
	"slices"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/lists"
)

// Nearest orders rows by their vectors' similarity to a given one.
type Nearest struct {
	Column *schema.Column
	Vector eval.Term
	// Similarity names the index's measure, for eval.Similarity.
	Similarity string
}

func (s *Select) planNearest(scope *eval.Scope, stmt *syntax.Select) error {
	at := slices.IndexFunc(stmt.OrderBy, func(o syntax.Ordering) bool { return o.Nearest != nil })
	if at < 0 {
		return nil
	}
	o := stmt.OrderBy[at]
	c, err := column(s.Table, o.X)
	if err != nil {
		return err
	}
	vector, err := scope.Term(o.Nearest, s.Table.Spec(c))
	if err != nil {
		return err
	}
	var problem string
	switch index := attachedIndex(s.Table, c); {
	case slices.ContainsFunc(stmt.OrderBy[at+1:], func(o syntax.Ordering) bool { return o.Nearest != nil }):
		problem = "Cannot specify more than one ANN ordering"
	case len(stmt.OrderBy) > 1:
		problem = "ANN ordering does not support any other ordering"
	case o.Descending:
		problem = "Descending ANN ordering is not supported"
	case s.Where.other.on(c) != nil:
		problem = c.Name + " cannot be restricted by more than one relation in an ANN ordering"
	case c.Type.Kind != types.KindVector || c.Type.Elems[0].Kind != types.KindFloat:
		problem = "ANN ordering is only supported on float vector indexes"
	case index == nil:
		return diag.Invalidf("ANN ordering by vector requires the column to be indexed").At(o).
			Hintf("CREATE INDEX ON %s (%s) USING 'sai'; ALLOW FILTERING does not stand in for that.", s.Table, syntax.QuoteName(c.Name))
	case stmt.Distinct && c.Kind != schema.Static:
		problem = "SELECT DISTINCT with WHERE clause only supports restriction by partition key and/or static columns, and ANN counts as one"
	case !stmt.AllowFiltering && slices.ContainsFunc(s.Where.other, s.onlyLegacyIndexed):
		return diag.Invalidf("Cannot execute this query as it might involve data filtering").At(o).
			Hintf("ANN works together only with storage-attached indexes. Index each restricted column USING 'sai', or use ALLOW FILTERING")
	default:
		s.Nearest = &Nearest{c, vector, index.Similarity()}
		return nil
	}
	return diag.Invalidf("%s", problem).At(o)
}

func (s *Select) onlyLegacyIndexed(r *restriction) bool {
	return len(s.Table.IndexesOn(r.first())) > 0 && attachedIndex(s.Table, r.first()) == nil
}

func attachedIndex(t *schema.Table, c *schema.Column) *schema.Index {
	for _, index := range t.IndexesOn(c) {
		if index.StorageAttached {
			return index
		}
	}
	return nil
}

// maxComponent keeps the squares of a vector's elements within a float.
const maxComponent = 1e17

// CheckVector refuses a vector of floats that an index which ranks by the given
// similarity cannot hold or search for.
func CheckVector(similarity string, v []byte) error {
	zero := true
	for i := 0; i+4 <= len(v); i += 4 {
		switch x := types.AsFloat(v[i : i+4]); {
		case math.IsNaN(x) || math.IsInf(x, 0):
			return diag.Invalidf("non-finite value at vector[%d]=%v", i/4, x)
		case math.Abs(x) > maxComponent:
			return diag.Invalidf("Out-of-bounds value at vector[%d]=%v", i/4, float32(x)).Hintf("An index takes up to ±%v.", maxComponent)
		case x != 0:
			zero = false
		}
	}
	if zero && len(v) > 0 && similarity == "cosine" {
		return diag.Invalidf("Zero vectors cannot be indexed or queried with cosine similarity")
	}
	return nil
}

// checkVectors holds a vector index to ANN, and ANN to indexed restrictions.
func (s *Select) checkVectors() error {
	w, t := s.Where, s.Table
	unindexed := func(r *restriction) bool {
		return slices.ContainsFunc(r.columns, func(c *schema.Column) bool { return len(t.IndexesOn(c)) == 0 })
	}
	if s.Nearest == nil {
		for i, r := range lists.Filter(w.other, func(r *restriction) bool { return r.first().Type.Kind == types.KindVector }) {
			// Cassandra checks the first alone. It then takes = on another's storage-attached index for ANN, and fails.
			if i == 0 && !unindexed(r) || attachedIndex(t, r.first()) != nil && slices.Contains(r.operators(), syntax.Eq) {
				return diag.Invalidf("Vector indexes only support ANN queries").At(r)
			}
		}
		return nil
	}
	if w.partitionNeedsFilter() || slices.ContainsFunc(w.other, unindexed) ||
		slices.ContainsFunc(w.clustering, unindexed) && (w.scans || w.clusteringNeedsFilter()) {
		return diag.Invalidf("ANN ordering by vector requires all restricted column(s) to be indexed")
	}
	return nil
}
