package query

import (
	"slices"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
)

// Group is a GROUP BY clause. Rows of one partition that agree on their first
// Depth clustering columns form a group.
type Group struct {
	Depth int
	// Last, if set, stands for the last of those columns.
	Last *eval.Grouping
}

func (s *Select) planGroups(scope *eval.Scope, stmt *syntax.Select) error {
	if len(stmt.GroupBy) == 0 {
		return nil
	}
	s.Group = &Group{}
	t, next := s.Table, 0
	for _, x := range stmt.GroupBy {
		c, err := s.groupColumn(scope, x)
		if err != nil {
			return diag.Locate(err, x)
		}
		if !s.Where.reaches(next, c) {
			return diag.Invalidf("Group by currently only support groups of columns following their declared order in the PRIMARY KEY").
				At(x).Hintf("The key of %s is %s.", t.Name, names(slices.Concat(t.PartitionKey, t.Clustering)))
		}
		next = c.Position + 1
	}
	s.Group.Depth = next - len(t.PartitionKey)
	switch {
	case s.Group.Depth < 0:
		return diag.Invalidf("Group by is not supported on only a part of the partition key").Hintf("Group by %s.", names(t.PartitionKey))
	case s.Group.Depth > 0 && stmt.Distinct:
		return diag.Invalidf("Grouping on clustering columns is not allowed for SELECT DISTINCT queries")
	}
	return nil
}

func (s *Select) groupColumn(scope *eval.Scope, x syntax.Expr) (c *schema.Column, err error) {
	switch x := x.(type) {
	case *syntax.Call, *syntax.Arithmetic, *syntax.Negation:
		if s.Group.Last, err = scope.Grouping(s.Table, x); err != nil {
			return nil, err
		}
		return s.Group.Last.Column, nil
	case *syntax.Column:
		if c, err = s.Table.Resolve(x.Ident); err != nil {
			return nil, err
		}
	}
	switch {
	case c == nil || !c.IsKey():
		return nil, diag.Invalidf("Group by is currently only supported on the columns of the PRIMARY KEY, got %s", syntax.Format(x))
	case s.Group.Last != nil:
		return nil, diag.Invalidf("Functions are only supported on the last element of the GROUP BY clause")
	}
	return c, nil
}

// reaches reports whether key column c comes next after position from, when
// columns held to one value are skipped.
func (w *Where) reaches(from int, c *schema.Column) bool {
	return c.Position >= from &&
		!slices.ContainsFunc(w.table.Columns[from:c.Position], func(skipped *schema.Column) bool { return !w.isEqual(skipped) })
}

func (s *Select) planOrder(_ *eval.Scope, stmt *syntax.Select) error {
	if len(stmt.OrderBy) == 0 || s.Nearest != nil {
		return nil
	}
	// A column that is named twice keeps its first place and its last direction.
	terms := map[*schema.Column]syntax.Ordering{}
	for _, o := range stmt.OrderBy {
		c, err := column(s.Table, o.X)
		if err != nil {
			return err
		}
		if _, seen := terms[c]; !seen {
			s.Order = append(s.Order, c)
		}
		terms[c] = o
	}
	switch first := stmt.OrderBy[0]; {
	case s.Where.indexed:
		return diag.Invalidf("ORDER BY with 2ndary indexes is not supported, except for ANN queries.").At(first)
	case s.Where.scans:
		return diag.Invalidf("ORDER BY is only supported when the partition key is restricted by an EQ or an IN.").
			At(first).Hintf("Rows are sorted only within a partition: restrict %s.", names(s.Table.PartitionKey))
	}
	next := len(s.Table.PartitionKey)
	for i, c := range s.Order {
		reversed := terms[c].Descending != c.Descending
		var problem string
		switch {
		case c.Kind != schema.Clustering:
			problem = "Order by is currently only supported on the clustered columns of the PRIMARY KEY, got " + c.Name
		case !s.Where.reaches(next, c):
			problem = "Order by currently only supports the ordering of columns following their declared order in the PRIMARY KEY"
		case i > 0 && reversed != s.Reversed:
			problem = "Unsupported order by relation: rows can be read only in clustering order, or in its exact reverse"
		default:
			next, s.Reversed = c.Position+1, reversed
			continue
		}
		return diag.Invalidf("%s", problem).At(terms[c]).Hintf("%s", sortOrder(s.Table))
	}
	return nil
}
