package codegen

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/model"
)

// maxPositional is the most parameters that a method takes outside a struct.
const maxPositional = 3

// addQuery adds the method of a named query.
func (g *generator) addQuery(ctx context.Context, q *model.Query) error {
	statement, err := g.database.Prepare(ctx, g.model.Keyspace, q.Parsed)
	if err != nil {
		return err
	}
	signature := statement.Signature()
	m := g.newMethod(exported(q.Name), "runs the query "+oneLine(q.Name)+".", g.statementText(q))
	var written *table
	switch {
	case q.Select != nil:
		g.returnsRows(m, entityResult(q.Select, signature.Columns), g.joined(q.Select))
	case q.Write != nil:
		written = g.tables[q.Write.Entity.Name]
		g.returnsGenerated(m, q)
	case len(signature.Columns) > 0:
		g.returnsRows(m, plainResult(q, signature.Columns), []*table{g.tables[q.Plain.Name]})
	default:
		written = g.tables[q.Plain.Name]
	}
	if syntax.ConditionsOf(q.Parsed.Statement).Any() {
		m.Doc += "\nIf its condition does not hold, it returns partita.ErrConditionFailed."
	}
	m.Doc += remarks(g.model.Text, q.Start)

	parameters, ofMarker := parametersOf(q.Parsed, signature.Params, written)
	var args []string
	if len(parameters) <= maxPositional {
		args = g.takes(m, scope{}, parameters)
	} else {
		args = m.takesStruct("arg", g.ownStruct(m, m.Name+"Params", "is what "+m.Name+" takes.", parameters))
	}
	for _, i := range ofMarker {
		m.args = append(m.args, args[i])
	}
	return nil
}

// statementText spells out each star, so that a row still has the columns of its struct
// after its table has gained another.
func (g *generator) statementText(q *model.Query) string {
	sel, ok := q.Parsed.Statement.(*syntax.Select)
	if !ok {
		return q.Parsed.Text()
	}
	text, copied := "", sel.Start
	for _, selector := range sel.Selectors {
		if star, ok := selector.X.(*syntax.Star); ok {
			text, copied = spaced(spaced(text, q.Parsed.Source[copied:star.Start]), g.spell(star, sel)), star.End
		}
	}
	return spaced(text, q.Parsed.Source[copied:sel.End])
}

func (g *generator) spell(star *syntax.Star, sel *syntax.Select) string {
	var names []string
	for _, from := range append([]syntax.Join{{Table: sel.From, Alias: sel.Alias}}, sel.Joins...) {
		name, prefix := cmp.Or(from.Alias.Name, from.Table.Name), ""
		if star.Table.Name != "" && star.Table.Name != name {
			continue
		}
		if len(sel.Joins) > 0 {
			prefix = syntax.QuoteName(name) + "."
		}
		for _, c := range g.tables[from.Table.Name].columns {
			names = append(names, prefix+syntax.QuoteName(c.name))
		}
	}
	return wrap(names, ",")
}

// spaced joins two pieces of CQL so that no words run together.
func spaced(a, b string) string {
	if a == "" || strings.HasSuffix(a, " ") || strings.IndexAny(b, " ,\r\n") == 0 {
		return a + b
	}
	return a + " " + b
}

// joined returns the entities that a SELECT reads.
func (g *generator) joined(s *model.Select) []*table {
	tables := []*table{g.tables[s.Root.Name]}
	for _, path := range s.Joins {
		_, reference := path.Last()
		tables = append(tables, g.tables[reference.Parent.Name])
	}
	return tables
}

func (g *generator) returnsRows(m *method, r result, tables []*table) {
	function := "Many"
	if r.count != anyRows {
		function = "One"
	}
	if r.count == atMostOneRow {
		m.Doc += "\nIf there is no such row, it returns partita.ErrNotFound."
	}
	g.returns(m, function, r.columns, tables)
}

// returnsGenerated has an INSERT return the columns that it leaves to a function.
func (g *generator) returnsGenerated(m *method, q *model.Query) {
	insert, ok := q.Parsed.Statement.(*syntax.Insert)
	if !ok || insert.JSON != nil {
		return
	}
	alwaysNew := q.Write.GeneratesKey || insert.Conditions.NotExists
	var columns []column
	var names []string
	for _, c := range q.Write.Entity.Columns {
		if callsFunction(c.Default) && !slices.ContainsFunc(insert.Columns, func(given syntax.Ident) bool { return given.Name == c.Name }) {
			columns = append(columns, column{c.Name, c.Type, nullableUnless(c.IsKey() || alwaysNew && c.NotNull)})
			names = append(names, strconv.Quote(c.Name))
		}
	}
	if len(columns) > 0 {
		m.Doc += "\nIt returns what it generated for " + oneLine(each(columns, "%s", ",")) + "."
		m.extras = []string{"[]string{" + strings.Join(names, ", ") + "}"}
		g.returns(m, "Generate", columns, nil)
	}
}

func callsFunction(x syntax.Expr) bool { return contains(x, func(*syntax.Call) bool { return true }) }

// contains reports whether x, which may be nil, has a call that matches.
func contains(x syntax.Expr, match func(*syntax.Call) bool) (found bool) {
	if x != nil {
		syntax.Walk(x, func(part syntax.Expr) bool {
			call, ok := part.(*syntax.Call)
			found = found || ok && match(call)
			return !found
		})
	}
	return found
}
