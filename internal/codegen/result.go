package codegen

import (
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/lists"
	"github.com/partita-db/partita/internal/model"
)

// result is what a SELECT gives.
type result struct {
	columns []column
	count   rowCount
}

type rowCount uint8

const (
	anyRows rowCount = iota
	atMostOneRow
	oneRow // aggregates, which have a row even when they fold none
)

func entityResult(s *model.Select, specs []schema.ColumnSpec) result {
	var r result
	known := knownFields(s)
	switch limit, _ := s.FixedLimit(); {
	case s.Aggregates && len(s.GroupBy) == 0:
		r.count = oneRow
	case limit == 1, lists.Subset(model.Fields(s.Root.Key), known), s.Aggregates && lists.Subset(s.GroupBy, known):
		r.count = atMostOneRow
	}
	if s.Flat.JSON {
		r.columns = []column{{specs[0].Name, specs[0].Type, required}}
		return r
	}
	for i, spec := range specs {
		x := s.Flat.Selectors[i].X
		c := column{resultName(spec), spec.Type, nullableUnless(isCount(x))}
		if name, ok := x.(*syntax.Column); ok {
			f := s.Fields[s.View.Column(name.Name).Position]
			c.presence = nullableUnless(r.count != oneRow && neverNull(s, f))
			if slices.ContainsFunc(specs[:i], func(earlier schema.ColumnSpec) bool { return earlier.Name == spec.Name }) {
				c.name = singular(ownerOf(s, f, spec.Name).Name) + "_" + c.name
			}
		}
		r.columns = append(r.columns, c)
	}
	return r
}

// ownerOf returns the entity that has a field under that name. That is an ancestor
// if the field is a reference, and the query asked for the ancestor's key.
func ownerOf(s *model.Select, f model.Field, name string) *model.Entity {
	for _, path := range s.Joins {
		parent := layout.EntityAt(s.Root, path)
		if c := parent.Column(name); c != nil && model.FieldOf(path, c) == f {
			return parent
		}
	}
	return f.Column.Entity
}

// knownFields returns the fields that WHERE fixes, and the keys that those in turn
// fix through UNIQUE rules.
func knownFields(s *model.Select) []model.Field {
	known := s.Fixed()
	paths := append([]model.Path{{}}, s.Joins...)
	for _, path := range slices.Backward(paths) { // parents first, as their keys are their children's columns
		fields := func(columns []*model.Column) (list []model.Field) {
			for _, c := range columns {
				list = append(list, model.FieldOf(path, c))
			}
			return list
		}
		e := layout.EntityAt(s.Root, path)
		if slices.ContainsFunc(e.Uniques, func(u *model.Unique) bool { return lists.Subset(fields(u.Columns), known) }) {
			known = append(known, fields(e.Key)...)
		}
	}
	return known
}

// neverNull reports a field that has a rule against null, or that a join follows.
func neverNull(s *model.Select, f model.Field) bool {
	return f.Column.NotNull || slices.ContainsFunc(s.Joins, func(p model.Path) bool { return slices.Contains(p.ForeignKey(), f) })
}

func plainResult(q *model.Query, specs []schema.ColumnSpec) result {
	sel, t := q.Parsed.Statement.(*syntax.Select), q.Plain
	var r result
	limit, _ := sel.Limit.(*syntax.Literal)
	aggregates := slices.ContainsFunc(sel.Selectors, func(s syntax.Selector) bool { return contains(s.X, model.IsAggregate) })
	switch {
	case aggregates && len(sel.GroupBy) == 0:
		r.count = oneRow
	case limit != nil && limit.Text == "1", fixes(sel, t.PartitionKey) && (sel.Distinct || fixes(sel, t.Clustering)):
		r.count = atMostOneRow
	}
	// A partition with only static values shows as a row without a clustering key,
	// unless WHERE asks about that.
	keylessRows := t.HasStatics() && !slices.ContainsFunc(t.Clustering, func(c *schema.Column) bool {
		return slices.ContainsFunc(sel.Where, func(rel syntax.Relation) bool { return columnName(rel.Left) == c.Name })
	})
	_, star := sel.Selectors[0].X.(*syntax.Star)
	for i, spec := range specs {
		source, notNull := t.Column(spec.Name), sel.JSON
		if !star {
			source, notNull = t.Column(columnName(sel.Selectors[i].X)), notNull || isCount(sel.Selectors[i].X)
		}
		if source != nil && r.count != oneRow {
			notNull = notNull || source.Kind == schema.PartitionKey || source.Kind == schema.Clustering && !keylessRows
		}
		r.columns = append(r.columns, column{resultName(spec), spec.Type, nullableUnless(notNull)})
	}
	return r
}

// fixes reports whether WHERE compares each of the columns with =.
func fixes(sel *syntax.Select, columns []*schema.Column) bool {
	return !slices.ContainsFunc(columns, func(c *schema.Column) bool {
		return !slices.ContainsFunc(sel.Where, func(r syntax.Relation) bool {
			left := []syntax.Expr{r.Left}
			if tuple, ok := r.Left.(*syntax.TupleLiteral); ok {
				left = tuple.Elems
			}
			return r.Op == syntax.Eq && slices.ContainsFunc(left, func(x syntax.Expr) bool { return columnName(x) == c.Name })
		})
	})
}

// columnName returns the name that x is, or "".
func columnName(x syntax.Expr) string {
	if c, ok := x.(*syntax.Column); ok {
		return c.Name
	}
	return ""
}

// resultName shortens the name of a call: system.max(price) gives max(price).
func resultName(spec schema.ColumnSpec) string { return strings.ReplaceAll(spec.Name, "system.", "") }

func isCount(x syntax.Expr) bool {
	call, ok := x.(*syntax.Call)
	return ok && model.IsAggregate(call) && strings.HasPrefix(call.Func.Name, "count")
}
