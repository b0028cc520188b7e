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
		c.refuse(d.Name, "query %s is declared twice", q.Name).advise("Every query needs a name of its own.")
	}
	c.Queries = append(c.Queries, q)

	tables := tablesOf(d.Body.Statement)
	_, isSelect := d.Body.Statement.(*syntax.Select)
	switch {
	case slices.ContainsFunc(tables, func(t syntax.QualifiedName) bool { return c.isBroken(t.Name) }):
	case !c.inKeyspace(&c.problems, tables[0]):
	case len(tables) == 1 && c.plainTable(tables[0].Name) != nil:
		q.Plain = c.plainTable(tables[0].Name)
		c.checkPlain(q)
	case isSelect:
		q.Select = c.compileSelect(&c.problems, d.Body, true)
		if q.Select != nil {
			c.markCycles(q.Select.Joins)
		}
	default:
		q.Write = c.compileWrite(&c.problems, d.Body, true)
	}
	c.queryOptions(q, d.With)
}

func (c *compiler) markCycles(joins []Path) {
	for _, p := range joins {
		if _, r := p.Last(); !r.Cyclic && !slices.Contains(c.joined, r) {
			if r.Cyclic = c.leadsTo(r.Parent, r.Child); !r.Cyclic {
				c.joined = append(c.joined, r)
			}
		}
	}
}

// leadsTo reports whether the joins so far lead from one entity to another.
func (c *compiler) leadsTo(from, to *Entity) bool {
	reached := []*Entity{from}
	for i := 0; i < len(reached); i++ {
		for _, r := range c.joined {
			if r.Child == reached[i] && !slices.Contains(reached, r.Parent) {
				reached = append(reached, r.Parent)
			}
		}
	}
	return slices.Contains(reached, to)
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
	if err := q.Parsed.NotCQL; err != nil {
		c.accept(err, q.Parsed.Statement)
		return
	}
	scope := eval.NewScope(c.Catalog, c.Keyspace, len(q.Parsed.Markers))
	var err error
	if sel, ok := q.Parsed.Statement.(*syntax.Select); ok {
		_, err = query.NewSelect(scope, q.Plain, sel)
	} else {
		_, err = query.NewWrite(scope, q.Plain, q.Parsed.Statement)
	}
	c.accept(err, q.Parsed.Statement)
}
