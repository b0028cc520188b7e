package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
)

// join is the tables of a SELECT, laid side by side as one.
type join struct {
	aliases []string
	tables  []*schema.Table
	same    map[side]side // from a column to the earlier one that ON equates it with
}

// side is a column of one of a join's tables.
type side struct {
	table  int
	column *schema.Column
}

// tableForJoin restates a SELECT that has joins or aliases on one table of joined
// rows, and proposes a key for that.
func (s *script) tableForJoin(t *schema.Table, parsed *syntax.Parsed, stmt *syntax.Select) *remedy {
	j := &join{[]string{cmp.Or(stmt.Alias.Name, t.Name)}, []*schema.Table{t}, map[side]side{}}
	from := stmt.From.Span
	from.End = max(from.End, stmt.Alias.End)
	for _, joined := range stmt.Joins {
		other, err := s.db.Catalog().Table(t.Keyspace, joined.Table)
		if err != nil || !j.add(other, joined) {
			return nil
		}
		from.End = joined.End
	}
	flat, err := syntax.Parse(rewrite(parsed, append(j.unqualify(stmt), edit{from, stmt.From.String()})...))
	if err != nil || flat.NotCQL != nil {
		return nil
	}
	if len(stmt.Joins) == 0 {
		if serves(s.db.Catalog(), t.Keyspace, flat.Text()) {
			return &remedy{t.Name + " serves it as:", []string{flat.Text()}}
		}
		return s.remedyFor(t, flat)
	}
	r := s.tableForRead(j.table(), flat, flat.Statement.(*syntax.Select))
	if r != nil {
		r.words = "Join the rows when you write them. " + r.words
	}
	return r
}

func (j *join) add(t *schema.Table, joined syntax.Join) bool {
	j.aliases, j.tables = append(j.aliases, cmp.Or(joined.Alias.Name, t.Name)), append(j.tables, t)
	for _, on := range joined.On {
		a, b := j.resolve(on.Left), j.resolve(on.Right)
		if a.table > b.table {
			a, b = b, a
		}
		if a.column == nil || b.column == nil || a.table == b.table {
			return false
		}
		j.same[b] = a
	}
	return true
}

// resolve returns the column that x names, or a side with none.
func (j *join) resolve(x syntax.Expr) side {
	for i, t := range j.tables {
		c := columnOf(t, x)
		if field, ok := x.(*syntax.Field); ok {
			if alias, ok := field.X.(*syntax.Column); ok && alias.Name == j.aliases[i] {
				c = t.Column(field.Name.Name)
			}
		}
		if c != nil {
			return side{i, c}
		}
	}
	return side{}
}

// name returns a column's name in the joined table.
func (j *join) name(s side) string {
	if earlier, ok := j.same[s]; ok {
		return j.name(earlier)
	}
	if slices.ContainsFunc(j.tables[:s.table], func(t *schema.Table) bool { return t.Column(s.column.Name) != nil }) {
		return subject(j.tables[s.table].Name) + "_" + s.column.Name
	}
	return s.column.Name
}

// unqualify returns the edits that make a SELECT name the joined table's columns.
func (j *join) unqualify(stmt *syntax.Select) []edit {
	var edits []edit
	replace := func(at diag.Node, sides ...side) {
		list := make([]string, len(sides))
		for i, s := range sides {
			list[i] = syntax.QuoteName(j.name(s))
		}
		edits = append(edits, edit{at.Pos(), strings.Join(list, ", ")})
	}
	for _, x := range expressions(stmt) {
		syntax.Walk(x, func(x syntax.Expr) bool {
			if star, ok := x.(*syntax.Star); ok && slices.Contains(j.aliases, star.Table.Name) {
				replace(x, j.sides(slices.Index(j.aliases, star.Table.Name))...)
			} else if s := j.resolve(x); s.column != nil {
				replace(x, s)
				return false
			}
			return true
		})
	}
	return edits
}

func (j *join) sides(table int) []side {
	var sides []side
	for _, c := range j.tables[table].Columns {
		sides = append(sides, side{table, c})
	}
	return sides
}

// table returns the joined rows as a table whose key is all the tables' keys. As
// they are all clustering columns, any proposal differs from it.
func (j *join) table() *schema.Table {
	var columns []schema.Column
	for i := range j.tables {
		for _, s := range j.sides(i) {
			c := schema.Column{Name: j.name(s), Type: s.column.Type, Kind: schema.Regular}
			if s.column.IsKey() {
				c.Kind = schema.Clustering
			}
			if !slices.ContainsFunc(columns, func(other schema.Column) bool { return other.Name == c.Name }) {
				columns = append(columns, c)
			}
		}
	}
	return schema.NewTable(j.tables[0].Keyspace, j.tables[0].Name, columns)
}
