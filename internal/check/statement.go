package check

import (
	"iter"
	"slices"

	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
)

// columnOf returns the column that x is the bare name of, or nil.
func columnOf(t *schema.Table, x syntax.Expr) *schema.Column {
	if name, ok := x.(*syntax.Column); ok {
		return t.Column(name.Name)
	}
	return nil
}

// expressions returns the selectors of a SELECT and whatever else in it can name
// a column.
func expressions(stmt *syntax.Select) []syntax.Expr {
	all := slices.Clone(stmt.GroupBy)
	for _, selector := range stmt.Selectors {
		all = append(all, selector.X)
	}
	for _, r := range stmt.Where {
		all = append(all, r.Left)
	}
	for _, o := range stmt.OrderBy {
		all = append(all, o.X)
	}
	return all
}

// mentioned returns the columns of t that a SELECT needs, in the table's order.
func mentioned(t *schema.Table, stmt *syntax.Select) []*schema.Column {
	named := map[*schema.Column]bool{}
	for _, x := range expressions(stmt) {
		if _, all := x.(*syntax.Star); all {
			return t.Columns
		}
		syntax.Walk(x, func(x syntax.Expr) bool {
			named[columnOf(t, x)] = true
			return true
		})
	}
	return slices.DeleteFunc(slices.Clone(t.Columns), func(c *schema.Column) bool { return !named[c] })
}

// operands yields each value that a statement stores in a column of t or
// compares with one.
func operands(t *schema.Table, stmt syntax.Statement) iter.Seq2[*schema.Column, syntax.Expr] {
	var relations []syntax.Relation
	switch stmt := stmt.(type) {
	case *syntax.Select:
		relations = stmt.Where
	case *syntax.Delete:
		relations = slices.Concat(stmt.Where, stmt.Conditions.If)
	case *syntax.Update:
		relations = slices.Concat(stmt.Where, stmt.Conditions.If)
		for _, a := range stmt.Set {
			relations = append(relations, syntax.Relation{Left: a.Target, Right: a.Value})
		}
	case *syntax.Insert:
		for i := range min(len(stmt.Columns), len(stmt.Values)) {
			relations = append(relations, syntax.Relation{Left: &syntax.Column{Ident: stmt.Columns[i]}, Right: stmt.Values[i]})
		}
	}
	return func(yield func(*schema.Column, syntax.Expr) bool) {
		for _, r := range relations {
			for _, x := range append(slices.Clip(r.List), r.Right) {
				if c := columnOf(t, r.Left); c != nil && x != nil && !yield(c, x) {
					return
				}
			}
		}
	}
}

func names(columns []*schema.Column) []string {
	list := make([]string, len(columns))
	for i, c := range columns {
		list[i] = c.Name
	}
	return list
}

func keyOf(t *schema.Table) []*schema.Column {
	return slices.Clip(t.Columns[:len(t.PartitionKey)+len(t.Clustering)])
}

func valuesOf(t *schema.Table) []*schema.Column { return t.Columns[len(keyOf(t)):] }
