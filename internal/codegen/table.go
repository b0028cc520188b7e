package codegen

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/model"
)

// table is an entity or a plain table: what has a struct, and methods to insert,
// get, update and delete a row.
type table struct {
	name, remarks string
	columns, key  []column
	// inserted are the columns as Insert takes them, and changed those that Update
	// may change. Without any, there is no such method.
	inserted, changed []column
	row               *structure
}

func entityTable(e *model.Entity, source string) *table {
	t := &table{name: e.Name, remarks: remarks(source, e.Start)}
	for _, c := range e.Columns {
		col := column{c.Name, c.Type, nullableUnless(c.NotNull)}
		t.columns = append(t.columns, col)
		if c.Default != nil {
			col.presence = optional
		}
		t.inserted = append(t.inserted, col)
		if !c.Immutable && !e.AppendOnly {
			t.changed = append(t.changed, column{c.Name, c.Type, optional})
		}
	}
	for _, c := range e.Key {
		t.key = append(t.key, t.columns[c.Index])
	}
	return t
}

func plainTable(plain *schema.Table) *table {
	t := &table{name: plain.Name}
	for _, c := range plain.Columns {
		t.columns = append(t.columns, column{c.Name, c.Type, nullableUnless(c.IsKey())})
	}
	t.key = t.columns[:len(plain.PartitionKey)+len(plain.Clustering)]
	if plain.IsCounter() {
		return t
	}
	t.inserted = slices.Clone(t.columns)
	for i, c := range plain.Columns {
		switch c.Kind {
		case schema.Static:
			// A new row must not clear what its partition shares. Nor is it in Update,
			// since Cassandra refuses a row's key in an UPDATE of static columns alone.
			t.inserted[i].presence = optional
		case schema.Regular:
			t.changed = append(t.changed, column{c.Name, c.Type, optional})
		}
	}
	return t
}

func nullableUnless(notNull bool) presence {
	if notNull {
		return required
	}
	return nullable
}

// declareTables declares the struct of each entity and plain table.
func (g *generator) declareTables() (tables []*table) {
	for _, e := range g.model.Entities {
		tables = append(tables, entityTable(e, g.model.Text))
	}
	plain := g.model.Catalog.Keyspaces[g.model.Keyspace].Tables
	for _, name := range slices.Sorted(maps.Keys(plain)) {
		tables = append(tables, plainTable(plain[name]))
	}
	names := make([]string, len(tables))
	for i, t := range tables {
		names[i] = g.names.claim(exported(singular(t.name)), exported(t.name), exported(t.name)+"Row")
	}
	for i, t := range tables {
		t.row = g.newStruct(names[i], "is a row of "+t.name+"."+t.remarks, t.columns)
		t.row.Scan = g.names.claim("scan" + names[i])
		g.Structs, g.tables[t.name] = append(g.Structs, t.row), t
	}
	return tables
}

func (g *generator) addRowMethods(t *table) {
	from, where := syntax.QuoteName(t.name), " WHERE "+each(t.key, "%s = ?", " AND")
	get := g.newMethod("Get"+t.row.Name, "returns the row of "+t.name+" with that key, or partita.ErrNotFound.",
		"SELECT "+each(t.columns, "%s", ",")+" FROM "+from+where)
	get.returnsStruct("One", t.row)
	get.args = g.takes(get, scope{}, t.key)
	if len(t.inserted) > 0 {
		g.addInsert(t, get)
	}
	if len(t.changed) > 0 {
		update := g.newMethod("Update"+t.row.Name, "changes the row of "+t.name+" with that key, and creates it if it is missing.",
			"UPDATE "+from+" SET "+each(t.changed, "%s = ?", ",")+where)
		changes := g.ownStruct(update, t.row.Name+"Changes", "is what "+update.Name+" does to each column. The zero value leaves them all.", t.changed)
		key := g.takes(update, newScope("changes"), t.key)
		update.args = append(update.takesStruct("changes", changes), key...)
	}
	remove := g.newMethod("Delete"+t.row.Name, "deletes the row of "+t.name+" with that key, if there is one.", "DELETE FROM "+from+where)
	remove.args = g.takes(remove, scope{}, t.key)
}

func (g *generator) addInsert(t *table, get *method) {
	markers := wrap(slices.Repeat([]string{"?"}, len(t.columns)), ",")
	m := g.newMethod("Insert"+t.row.Name, "writes a row of "+t.name+", over any that has its key.",
		fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", syntax.QuoteName(t.name), each(t.columns, "%s", ","), markers))
	if slices.EqualFunc(t.inserted, t.columns, column.equal) {
		m.args = m.takesStruct("row", t.row)
		return
	}
	doc := "leaves the partition's static value."
	if g.model.Entity(t.name) != nil {
		doc = "takes the column's DEFAULT."
		m.Doc += "\nIt returns the row, with the DEFAULT values that it took."
		m.extras = []string{get.Statement}
		m.returnsStruct("Insert", t.row)
	}
	doc = "is the row that " + m.Name + " writes.\nA Change at its zero value " + doc
	m.args = m.takesStruct("row", g.ownStruct(m, m.Name+"Params", doc, t.inserted))
}

// each formats every column's name as CQL.
func each(columns []column, format, separator string) string {
	parts := make([]string, len(columns))
	for i, c := range columns {
		parts[i] = fmt.Sprintf(format, syntax.QuoteName(c.name))
	}
	return wrap(parts, separator)
}

// wrap joins the parts of a long statement over several lines.
func wrap(parts []string, separator string) string {
	const width = 80
	var b strings.Builder
	line := 0
	for i, part := range parts {
		switch {
		case i == 0:
		case line+len(part) > width:
			b.WriteString(separator + "\n\t\t")
			line = 0
		default:
			b.WriteString(separator + " ")
		}
		b.WriteString(part)
		line += len(part) + len(separator) + 1
	}
	return b.String()
}
