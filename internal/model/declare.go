package model

import (
	"slices"

	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/query"
	"github.com/partita-db/partita/internal/cql/syntax"
)

func (c *compiler) declareQuery(d *syntax.CreateQuery) {
	q := &Query{Span: d.Span, Name: d.Name.Name, Parsed: d.Body, PerSecond: unstated, Width: unstated}
	if c.Query(q.Name) != nil {
		c.refuse(d.Name, "query %s is declared twice", q.Name).Hintf("Every query needs a name of its own.")
	}
	c.Queries = append(c.Queries, q)

	tables := tablesOf(d.Body.Statement)
	sel, isSelect := d.Body.Statement.(*syntax.Select)
	switch {
	case slices.ContainsFunc(tables, func(t syntax.QualifiedName) bool { return c.isBroken(t.Name) }):
	case !c.inKeyspace(&c.problems, tables[0]):
	case len(tables) == 1 && c.plainTable(tables[0].Name) != nil:
		q.Plain = c.plainTable(tables[0].Name)
		c.checkPlain(q)
	case isSelect:
		q.Select = c.compileSelect(&c.problems, d.Body)
		if q.Select != nil {
			c.checkDesignable(q.Select, sel)
		}
	default:
		q.Write = c.compileWrite(&c.problems, d.Body)
	}
	c.queryOptions(q, d.With)
}

// tablesOf returns the tables that a SELECT or a write names.
func tablesOf(s syntax.Statement) []syntax.QualifiedName {
	switch s := s.(type) {
	case *syntax.Insert:
		return []syntax.QualifiedName{s.Table}
	case *syntax.Update:
		return []syntax.QualifiedName{s.Table}
	case *syntax.Delete:
		return []syntax.QualifiedName{s.Table}
	}
	sel := s.(*syntax.Select)
	tables := []syntax.QualifiedName{sel.From}
	for _, j := range sel.Joins {
		tables = append(tables, j.Table)
	}
	return tables
}

// checkPlain holds a query on a plain table to Cassandra's rules.
func (c *compiler) checkPlain(q *Query) {
	scope := eval.NewScope(c.Catalog, c.Keyspace, len(q.Parsed.Markers))
	var err error
	if sel, ok := q.Parsed.Statement.(*syntax.Select); ok {
		_, err = query.NewSelect(scope, q.Plain, sel)
	} else {
		_, err = query.NewWrite(scope, q.Plain, q.Parsed.Statement)
	}
	c.accept(err, q.Parsed.Statement)
}

// checkDesignable refuses a declared query that only a scan could answer. A
// cyclic join is looked up row by row, so its columns cannot be in any key.
func (c *compiler) checkDesignable(s *Select, sel *syntax.Select) {
	const hint = "A join that returns to an entity it has passed is looked up and never copied. " +
		"Store that value in a column of %s, and use the column here."
	cyclic := func(p Predicate) bool { return p.Field.Path.Cyclic() }
	if len(s.Where) > 0 && !slices.ContainsFunc(s.Where, func(p Predicate) bool { return !cyclic(p) }) {
		c.refuse(s.Where[0], "no table can be keyed by %s through this join", s.Where[0].Field).Hintf(hint, s.Root.Name)
	}
	for _, f := range s.SortFields() {
		if f.Path.Cyclic() {
			c.refuse(sel, "no table can be sorted by %s through this join", f).Hintf(hint, s.Root.Name)
		}
	}
}
