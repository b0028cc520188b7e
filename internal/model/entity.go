package model

import (
	"slices"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/lists"
)

// declareEntities takes two passes, so that a reference may point forwards. An
// entity whose columns or key are wrong is left out of the model, and one with
// any other mistake stays, so that the queries on it are still checked.
func (c *compiler) declareEntities(decls []*syntax.CreateEntity) {
	declared := make([]*Entity, len(decls))
	for i, d := range decls {
		declared[i] = c.declareEntity(d)
	}
	for i, e := range declared {
		for _, r := range decls[i].References {
			c.declareReference(e, r)
		}
	}
}

func (c *compiler) declareEntity(d *syntax.CreateEntity) *Entity {
	e := &Entity{Span: d.Span, Name: d.Name.Name, Rows: unstated, RowsPerDay: unstated}
	before := len(c.errs)
	c.inKeyspace(&c.problems, d.Name)
	if c.Entity(e.Name) != nil || c.plainTable(e.Name) != nil {
		c.refuse(d.Name, "%s is declared twice", e.Name).advise("Every entity and table needs a name of its own.")
	}
	for _, column := range d.Columns {
		c.declareColumn(e, column)
	}
	c.declareKey(e, d)
	usable := len(c.errs) == before && !slices.ContainsFunc(e.Columns, func(c *Column) bool { return c.Type == nil })

	for _, u := range d.Uniques {
		c.declareUnique(e, u)
	}
	c.entityOptions(e, d.With)
	for _, column := range d.Columns {
		c.columnDefault(e.Column(column.Name.Name), column.Default)
		c.columnFigures(e.Column(column.Name.Name), column)
	}
	if usable && c.buildTable(e, d) {
		c.Entities = append(c.Entities, e)
	}
	return e
}

func (c *compiler) declareColumn(e *Entity, d syntax.EntityColumn) {
	if e.Column(d.Name.Name) != nil {
		c.refuse(d.Name, "column %s is declared twice in %s", d.Name.Name, e.Name).advise("Remove or rename one.")
		return
	}
	column := &Column{
		Span: d.Span, Entity: e, Name: d.Name.Name, Index: len(e.Columns),
		NotNull: d.NotNull, Immutable: d.Immutable, Default: d.Default,
	}
	e.Columns = append(e.Columns, column)
	t, err := c.Catalog.ResolveType(c.Keyspace, d.Type)
	switch {
	case err != nil && d.Type.User && len(c.errs) > 0 && c.spells("type", d.Type.Name):
	case !c.accept(err, d.Type):
	case t.Kind == types.KindCounter:
		c.refuse(d.Type, "an entity cannot have a counter, because a counter cannot be copied").
			advise("Use bigint DEFAULT 0: on an entity, %s = %[1]s + ? is atomic.", syntax.QuoteName(column.Name))
	default:
		column.Type = t
	}
}

func (c *compiler) declareKey(e *Entity, d *syntax.CreateEntity) {
	if len(d.Keys) == 0 {
		c.refuse(d.Name, "entity %s has no PRIMARY KEY", e.Name).
			advise("Mark the columns that identify a row, or add one: id uuid PRIMARY KEY DEFAULT uuid()")
		return
	}
	for _, extra := range d.Keys[1:] {
		c.refuse(extra, "entity %s has more than one PRIMARY KEY", e.Name).
			advise("Write a key of several columns as PRIMARY KEY (a, b), and a second key as UNIQUE.")
	}
	e.Key = c.keyColumns(e, slices.Concat(d.Keys[0].Partition, d.Keys[0].Clustering), "PRIMARY KEY")
	for _, column := range e.Key {
		column.NotNull, column.Immutable = true, true
	}
}

// keyColumns resolves the columns of a rule. It returns nil if any is wrong.
func (c *compiler) keyColumns(e *Entity, list []syntax.Ident, rule string) []*Column {
	var columns []*Column
	for _, name := range list {
		switch column := e.resolveColumn(&c.problems, name); {
		case column == nil, column.Type == nil:
		case slices.Contains(columns, column):
			c.refuse(name, "%s names %s twice", rule, name.Name).advise("Name each column once.")
		case c.keyable(column, name, "be part of a "+rule):
			columns = append(columns, column)
		}
	}
	if len(columns) < len(list) {
		return nil
	}
	return columns
}

// keyable reports whether Cassandra allows the column in a table's key, and
// otherwise records that it cannot be used as the purpose says.
func (p *problems) keyable(c *Column, at diag.Node, purpose string) bool {
	switch {
	case c.Type.ContainsDuration():
		p.refuse(at, "%s cannot %s, because durations have no order", c.Name, purpose).
			advise("Store it as a number of seconds instead.")
	case c.Type.IsMultiCell():
		e := p.refuse(at, "%s cannot %s, because its type is not frozen", c.Name, purpose)
		e.advise("Declare it as %s.", c.Type.Freeze())
		if c.Type.IsCollection() {
			e.err.Hint += " To find rows by one element, use CONTAINS."
		}
	default:
		return true
	}
	return false
}

// declareUnique keeps a rule unless the key or another rule already implies it.
func (c *compiler) declareUnique(e *Entity, d syntax.Unique) {
	columns := c.keyColumns(e, d.Columns, "UNIQUE rule")
	implied := columns == nil || lists.Subset(e.Key, columns) ||
		slices.ContainsFunc(e.Uniques, func(u *Unique) bool {
			return len(u.Columns) == len(columns) && lists.Subset(u.Columns, columns)
		})
	if !implied {
		e.Uniques = append(e.Uniques, &Unique{d.Span, columns})
	}
}

// fromNow names the functions that turn now(), a timeuuid, into other types.
var fromNow = map[types.Kind]string{types.KindTimestamp: "toTimestamp", types.KindDate: "toDate"}

func (c *compiler) columnDefault(column *Column, x syntax.Expr) {
	if x == nil || column.Type == nil {
		return
	}
	constant := true
	syntax.Walk(x, func(part syntax.Expr) bool {
		if _, ok := part.(*syntax.Marker); ok {
			c.refuse(part, "a DEFAULT cannot have a marker").advise("Use a constant, or a function such as uuid() or now().")
			constant = false
		}
		return constant
	})
	if constant {
		_, err := eval.NewScope(c.Catalog, c.Keyspace, 0).Term(x, c.spec(column))
		if convert, ok := fromNow[column.Type.Kind]; ok && err != nil && column.Generated() {
			err = diag.From(err).Hintf("For the time of the write, use %s(now()).", convert)
		}
		c.acceptValue(err, x, c.spec(column))
	}
}

func (m *Model) spec(c *Column) schema.ColumnSpec {
	return schema.ColumnSpec{Keyspace: m.Keyspace, Table: c.Entity.Name, Name: c.Name, Type: c.Type}
}

// Generated reports whether the column's DEFAULT is a value that no other row
// has: uuid(), now() or one of now's synonyms.
func (c *Column) Generated() bool {
	call, ok := c.Default.(*syntax.Call)
	return ok && slices.Contains([]string{"uuid", "now", "currenttimeuuid", "current_timeuuid"}, call.Func.Name)
}

// buildTable has Cassandra's own rules judge the entity's name, types and
// options, by creating it as a table in a catalog that is then thrown away.
func (c *compiler) buildTable(e *Entity, d *syntax.CreateEntity) bool {
	key := d.Keys[0]
	key.Partition, key.Clustering = slices.Concat(key.Partition, key.Clustering), nil
	create := syntax.CreateTable{Span: d.Span, Name: d.Name, Keys: []syntax.PrimaryKey{key}}
	for _, column := range d.Columns {
		create.Columns = append(create.Columns, syntax.ColumnDef{Span: column.Span, Name: column.Name, Type: column.Type})
	}
	outcome, err := c.Catalog.Apply(c.Keyspace, &create)
	if !c.accept(err, d.Name) {
		return false
	}
	for _, option := range e.Options {
		next := create
		next.With = append(slices.Clip(create.With), option)
		if extended, err := c.Catalog.Apply(c.Keyspace, &next); err != nil {
			c.accept(adviseEntityOption(diag.From(err), option), option)
		} else {
			create, outcome = next, extended
		}
	}
	e.Table = outcome.Catalog.Keyspaces[c.Keyspace].Tables[e.Name]
	e.TTL = e.Table.Options.DefaultTTL
	return true
}

func (c *compiler) declareReference(child *Entity, d syntax.Reference) {
	columns := c.keyColumns(child, d.Columns, "reference")
	if c.isBroken(d.Parent.Name) {
		return
	}
	parent := c.resolveEntity(&c.problems, d.Parent)
	if parent == nil || columns == nil {
		return
	}
	if len(columns) != len(parent.Key) {
		c.refuse(d, "(%s) cannot refer to %s, whose key is (%s)", nameList(columns), parent.Name, nameList(parent.Key)).
			advise("Give one column for each of the key's: FOREIGN KEY (...) REFERENCES %s", syntax.QuoteName(parent.Name))
		return
	}
	if d.ParentColumns != nil {
		if columns = c.inKeyOrder(columns, parent, d); columns == nil {
			return
		}
	}
	for i, column := range columns {
		if key := parent.Key[i]; !column.Type.Equal(key.Type) {
			c.refuse(d, "%s is %s, but refers to %s, which is %s", column.Name, column.Type, key, key.Type).
				advise("Declare %s as %s.", column.Name, key.Type)
		}
	}
	if !slices.ContainsFunc(child.References, func(r *Reference) bool {
		return r.Parent == parent && slices.Equal(r.Columns, columns)
	}) {
		child.References = append(child.References, &Reference{
			Span: d.Span, Child: child, Parent: parent, Columns: columns, Index: len(child.References),
		})
	}
}

// inKeyOrder matches a reference's columns to the parent's by name. It returns
// nil unless those are the parent's key.
func (c *compiler) inKeyOrder(columns []*Column, parent *Entity, d syntax.Reference) []*Column {
	ordered := make([]*Column, len(columns))
	for i, key := range parent.Key {
		at := slices.IndexFunc(d.ParentColumns, func(name syntax.Ident) bool { return name.Name == key.Name })
		if at < 0 || len(d.ParentColumns) != len(columns) {
			c.refuse(d, "a reference to %s must be to its key, (%s)", parent.Name, nameList(parent.Key)).
				advise("Store the key here, and reach the other columns by a JOIN.")
			return nil
		}
		ordered[i] = columns[at]
	}
	return ordered
}
