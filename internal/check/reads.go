package check

import (
	"slices"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
)

// reviewRead warns of a SELECT that Cassandra accepts and that reads many
// partitions.
func (s *script) reviewRead(t *schema.Table, parsed *syntax.Parsed) {
	stmt := parsed.Statement.(*syntax.Select)
	plan := planRead(s.db.Catalog(), t.Keyspace, parsed)
	byToken := func(r syntax.Relation) bool {
		_, ok := r.Left.(*syntax.Call)
		return ok
	}
	indexed := func(r syntax.Relation) bool {
		c := columnOf(t, r.Left)
		return c != nil && !r.Op.IsRange() && len(t.IndexesOn(c)) > 0
	}
	var e *diag.Error
	switch {
	case plan.Where.ListsPartitions():
		s.reviewList(t, stmt)
		return
	case !plan.Where.Scans(), plan.Nearest != nil, slices.ContainsFunc(stmt.Where, byToken):
		return // a search of vectors and a walk of the ring have no cheaper form
	case len(stmt.Where) == 0 && stmt.Limit != nil && !plan.Selection.Aggregates:
		return
	case len(stmt.Where) == 0:
		s.add(Warning, diag.Invalidf("this query scans every partition of %s", t.Name).At(stmt.From).
			Hintf("It asks every node, and takes longer as the table grows. Restrict the partition key, "+
				"keep a short list in one partition, or have a batch job read by token range."))
		return
	case !stmt.AllowFiltering || slices.ContainsFunc(stmt.Where, indexed):
		e = diag.Invalidf("this query uses an index of %s without the partition key", t.Name).
			Hintf("Each node indexes only its own rows, so the query may have to ask them all, and a larger cluster makes it slower.")
	default:
		e = diag.Invalidf("this query scans every partition of %s, and filters the rows", t.Name).
			Hintf("ALLOW FILTERING without the partition key reads the whole table, however few rows match.")
	}
	fix := s.advise(t, parsed, e.At(stmt.Where[0]))
	s.add(Warning, e, fix...)
}

// reviewList warns of IN on the partition key, unless it only lists buckets.
func (s *script) reviewList(t *schema.Table, stmt *syntax.Select) {
	for _, r := range stmt.Where {
		c := columnOf(t, r.Left)
		if r.Op != syntax.In || c == nil || c.Kind != schema.PartitionKey || isBucket(c) || r.Right == nil && len(r.List) < 2 {
			continue
		}
		s.add(Warning, diag.Invalidf("this query reads multiple partitions: one for each %s", c.Name).At(r).
			Hintf("One coordinator gathers them all, so the slowest node delays the whole answer and any failure loses it. "+
				"Send a query for each %s concurrently, or keep the rows that are read together in one partition.", c.Name))
		return
	}
}
