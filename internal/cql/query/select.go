package query

import (
	"cmp"
	"math"
	"slices"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// NoLimit is the limit of a statement that has none.
const NoLimit = math.MaxInt32

// Select is the plan of a SELECT.
type Select struct {
	Table     *schema.Table
	Selection *eval.Selection
	Where     *Where
	Distinct  bool
	Group     *Group // nil without GROUP BY

	// Reversed reads each partition against its clustering order. Order holds
	// the columns of ORDER BY; rows of several partitions are sorted by them.
	Reversed bool
	Order    []*schema.Column
	Nearest  *Nearest // of ORDER BY ... ANN OF

	// StaticRows is whether a partition with static values and no rows shows
	// as one row.
	StaticRows bool
	// Reads holds every column that the statement looks at.
	Reads []*schema.Column

	unkeyed                  restrictions // those that need an index, or ALLOW FILTERING
	limit, perPartitionLimit eval.Term
}

// NewSelect plans a SELECT on t, or refuses it as Cassandra would.
func NewSelect(scope *eval.Scope, t *schema.Table, stmt *syntax.Select) (*Select, error) {
	s := &Select{Table: t, Distinct: stmt.Distinct}
	var err error
	if s.Selection, err = scope.Selection(t, stmt); err != nil {
		return nil, err
	}
	s.Where, err = newWhere(scope, t, stmt.Where, func(r *restriction) bool { return stmt.AllowFiltering || r.hasIndex(t) })
	if err != nil {
		return nil, err
	}
	for _, step := range []func(*eval.Scope, *syntax.Select) error{
		s.planNearest, s.planAccess, s.checkDistinct, s.planGroups, s.planOrder, s.checkFiltering, s.planLimits,
	} {
		if err := step(scope, stmt); err != nil {
			return nil, diag.Locate(err, stmt)
		}
	}
	s.StaticRows = len(s.Where.clustering) == 0 && !slices.ContainsFunc(s.Where.other, onRegular) && s.Nearest == nil
	s.collectReads()
	s.Where.fetchesStatics = t.HasStatics() && (hasKind(s.Reads, schema.Static) || s.Where.exact && !hasKind(s.Reads, schema.Regular))
	return s, nil
}

func onRegular(r *restriction) bool { return r.first().Kind == schema.Regular }

// planAccess decides how partitions are found and what is left to filter.
func (s *Select) planAccess(_ *eval.Scope, stmt *syntax.Select) error {
	w, t := s.Where, s.Table
	hasIndex := s.Nearest != nil || w.partition.haveIndex(t) || w.clustering.haveIndex(t) || w.other.haveIndex(t)
	mayFilter := stmt.AllowFiltering || hasIndex
	w.reads = true
	w.scans = len(w.partition) == 0 || w.partitionNeedsFilter()
	if w.partitionNeedsFilter() && !mayFilter {
		return s.filteringError()
	}
	if len(w.clustering) > 0 && s.selectsOnlyStatics() {
		return diag.Invalidf("Cannot restrict clustering columns when selecting only static columns").At(w.clustering[0])
	}
	if w.clusteringNeedsFilter() && !mayFilter {
		if r := w.clustering.find(holds); r != nil {
			return diag.Invalidf("Clustering columns can only be restricted with CONTAINS with a secondary index or filtering").
				At(r).Hintf("Add ALLOW FILTERING.")
		}
		if err := w.gapError(); err != nil {
			return err
		}
	}
	if err := s.checkVectors(); err != nil {
		return err
	}
	if len(w.other) > 0 && !mayFilter {
		return s.filteringError()
	}
	// A range of tokens alone does not make Cassandra turn to an index.
	byKeyIndex := hasIndex && (w.scans && w.token == nil || w.partitionNeedsFilter() || w.clusteringNeedsFilter()) ||
		w.scans && w.clustering.haveIndex(t)
	w.indexed = byKeyIndex || hasIndex && (len(w.other) > 0 || s.Nearest != nil)
	if r := w.partition.find(oneOf); r != nil && w.indexed && (w.token == nil || !w.scans) {
		return diag.Invalidf("Select on indexed columns and with IN clause for the PRIMARY KEY are not supported").At(r)
	}
	if w.scans {
		w.filtered = append(w.filtered, w.partition...)
	}
	s.unkeyed = slices.Concat(w.filtered, w.other)
	if byKeyIndex || w.clusteringNeedsFilter() {
		w.filterClustering()
		s.unkeyed = append(s.unkeyed, w.clustering...)
	}
	w.filtered = append(w.filtered, w.other...)
	return nil
}

// filterClustering tests the clustering columns from the first one on that has
// an index or cannot mark out a slice.
func (w *Where) filterClustering() {
	from := slices.IndexFunc(w.slicing, func(r *restriction) bool { return r.hasIndex(w.table) })
	if from < 0 {
		from = len(w.slicing)
	}
	w.filtered = append(w.filtered, w.clustering[from:]...)
}

func (s *Select) selectsOnlyStatics() bool {
	reads := s.Selection.Reads
	return !s.Selection.Wildcard && hasKind(reads, schema.Static) && !hasKind(reads, schema.Regular) && !hasKind(reads, schema.Clustering)
}

func hasKind(columns []*schema.Column, kind schema.ColumnKind) bool {
	return slices.ContainsFunc(columns, func(c *schema.Column) bool { return c.Kind == kind })
}

// checkFiltering refuses a scan or an indexed read that would also read rows
// only to throw them away.
func (s *Select) checkFiltering(_ *eval.Scope, stmt *syntax.Select) error {
	w := s.Where
	if stmt.AllowFiltering || !w.scans && !w.indexed {
		return nil
	}
	if !s.unkeyed.answeredWhole(s.Table) || len(s.unkeyed) == 0 && len(w.clustering) > 0 && s.Nearest == nil {
		return s.filteringError()
	}
	return nil
}

// filteringError refuses a statement for want of ALLOW FILTERING.
func (s *Select) filteringError() error {
	w := s.Where
	err := diag.Invalidf("Cannot execute this query as it might involve data filtering")
	const advice = "\nDeclare the query and let Partita design a table for it or, to read and discard rows whatever the cost, use ALLOW FILTERING"
	if open := w.partition.missing(s.Table.PartitionKey); w.scans && len(w.other) == 0 {
		if len(open) == 0 {
			return err.At(w.partition.find(between, holds)).Hintf("Partitions are found by hash, so the partition key takes only = and IN." + advice)
		}
		return err.At(slices.Concat(w.partition, w.clustering)[0]).
			Hintf("Without %s, every partition of %s has to be read."+advice, names(open), s.Table.Name)
	}
	r := slices.Concat(w.other, w.clustering[len(w.slicing):], w.clustering)[0]
	for _, o := range slices.Backward(w.other) {
		if !o.hasIndex(s.Table) {
			r = o
		}
	}
	return err.At(r).Hintf("The key of %s does not lead to %s."+advice, s.Table.Name, r.first().Name)
}

func (s *Select) checkDistinct(_ *eval.Scope, stmt *syntax.Select) error {
	if !stmt.Distinct {
		return nil
	}
	if stmt.PerPartitionLimit != nil {
		return diag.Invalidf("PER PARTITION LIMIT is not allowed with SELECT DISTINCT queries").At(stmt.PerPartitionLimit)
	}
	if len(s.Where.clustering) > 0 || slices.ContainsFunc(s.Where.other, onRegular) {
		return diag.Invalidf("SELECT DISTINCT with WHERE clause only supports restriction by partition key and/or static columns.")
	}
	requested := s.Selection.Reads
	if s.Where.ListsPartitions() {
		for _, o := range stmt.OrderBy {
			c, err := column(s.Table, o.X)
			if err != nil {
				return err
			}
			requested = append(slices.Clip(requested), c)
		}
	}
	for _, c := range requested {
		if c.Kind != schema.PartitionKey && c.Kind != schema.Static {
			return diag.Invalidf("SELECT DISTINCT queries must only request partition key columns and/or static columns (not %s)", c.Name)
		}
	}
	for _, c := range s.Table.PartitionKey {
		if s.Where.scans && !slices.Contains(s.Selection.Reads, c) {
			return diag.Invalidf("SELECT DISTINCT queries must request all the partition key columns (missing %s)", c.Name)
		}
	}
	return nil
}

func (s *Select) planLimits(scope *eval.Scope, stmt *syntax.Select) (err error) {
	if stmt.PerPartitionLimit != nil && s.Selection.Aggregates && s.Group == nil {
		return diag.Invalidf("PER PARTITION LIMIT is not allowed with aggregate queries.").At(stmt.PerPartitionLimit)
	}
	if s.limit, err = optionalTerm(scope, stmt.Limit, spec(s.Table, "[limit]", types.Int)); err != nil {
		return err
	}
	s.perPartitionLimit, err = optionalTerm(scope, stmt.PerPartitionLimit, spec(s.Table, "[per_partition_limit]", types.Int))
	return err
}

func optionalTerm(scope *eval.Scope, x syntax.Expr, receiver schema.ColumnSpec) (eval.Term, error) {
	if x == nil {
		return nil, nil
	}
	return scope.Term(x, receiver)
}

// optionalValue evaluates a term that may be absent, which counts as unset.
func optionalValue(env *eval.Env, term eval.Term) ([]byte, error) {
	if term == nil {
		return types.Unset, nil
	}
	return term.Eval(env)
}

// CheckSelectors reports what is wrong with a run, whatever rows it finds.
func (s *Select) CheckSelectors(env *eval.Env) error {
	if err := s.Selection.Check(env); err != nil || s.Group == nil || s.Group.Last == nil {
		return err
	}
	return s.Group.Last.Check(env)
}

// Limits returns LIMIT and PER PARTITION LIMIT, or NoLimit for each.
func (s *Select) Limits(env *eval.Env) (rows, perPartition int, err error) {
	rows, err = Limit(env, s.limit)
	perPartition, err2 := Limit(env, s.perPartitionLimit)
	return rows, perPartition, cmp.Or(err, err2)
}

// Limit evaluates a limit, which may be nil.
func Limit(env *eval.Env, term eval.Term) (int, error) {
	v, err := optionalValue(env, term)
	switch {
	case err != nil || types.IsUnset(v):
		return NoLimit, err
	case len(v) == 0:
		return 0, diag.Invalidf("Invalid null value of limit")
	case types.AsInt(v) <= 0:
		return 0, diag.Invalidf("LIMIT must be strictly positive, not %d", types.AsInt(v))
	}
	return int(types.AsInt(v)), nil
}

func (s *Select) collectReads() {
	s.Reads = slices.Concat(s.Selection.Reads, s.Order)
	for _, r := range s.Where.filtered {
		s.Reads = append(s.Reads, r.columns...)
	}
	if s.Group != nil {
		s.Reads = append(s.Reads, s.Table.Clustering[:s.Group.Depth]...)
	}
	if s.Nearest != nil {
		s.Reads = append(s.Reads, s.Nearest.Column)
	}
}
