package model

import (
	"slices"

	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/query"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// Write checks an INSERT, UPDATE or DELETE on one of the model's entities that
// the model need not declare. A mistake is a *diag.Error.
func (m *Model) Write(parsed *syntax.Parsed) (*Write, error) {
	var p problems
	return m.compileWrite(&p, parsed, false), p.first()
}

type writeCompiler struct {
	*problems
	*Write
	model *Model
	scope *eval.Scope
	// lists is set if IN may name several rows, which the designer could not cost.
	lists bool
}

// compileWrite returns nil if the statement is wrong.
func (m *Model) compileWrite(p *problems, parsed *syntax.Parsed, declared bool) *Write {
	before := len(p.errs)
	e := m.resolveEntity(p, tablesOf(parsed.Statement)[0])
	if e == nil {
		return nil
	}
	c := &writeCompiler{p, &Write{Entity: e}, m, eval.NewScope(m.Catalog, m.Keyspace, len(parsed.Markers)), !declared}
	switch s := parsed.Statement.(type) {
	case *syntax.Insert:
		c.insert(s)
		c.clauses(s.Using, s.Conditions)
	case *syntax.Update:
		c.update(s)
		c.identify(s, s.Where)
		c.clauses(s.Using, s.Conditions)
	case *syntax.Delete:
		c.delete(s)
		c.identify(s, s.Where)
		c.clauses(s.Using, s.Conditions)
	}
	if c.Kind == Update && e.AppendOnly {
		c.refuse(parsed.Statement, "%s is append_only, so its rows cannot be changed", e.Name).
			advise("Insert a new row, or remove append_only from the entity.")
	}
	if len(p.errs) > before {
		return nil
	}
	return c.Write
}

func (c *writeCompiler) value(column *Column, x syntax.Expr) {
	_, err := c.scope.Term(x, c.model.spec(column))
	c.acceptValue(err, x, c.model.spec(column))
}

func (c *writeCompiler) insert(s *syntax.Insert) {
	c.Kind = Insert
	if s.JSON != nil {
		_, err := c.scope.JSONRow(s.JSON, c.Entity.Table, s.DefaultUnset)
		c.accept(err, s.JSON)
		c.Sets = slices.DeleteFunc(slices.Clone(c.Entity.Columns), (*Column).IsKey)
		return
	}
	if len(s.Columns) != len(s.Values) {
		c.refuse(s, "Unmatched column names/values: %d columns but %d values", len(s.Columns), len(s.Values)).
			advise("Give one value for each column.")
		return
	}
	var given []*Column
	for i, name := range s.Columns {
		switch column := c.Entity.resolveColumn(c.problems, name); {
		case column == nil:
		case slices.Contains(given, column):
			c.refuse(name, "The column names contains duplicates: %s", name.Name).advise("Name each column once.")
		default:
			c.value(column, s.Values[i])
			given = append(given, column)
		}
	}
	if len(given) == len(s.Columns) {
		c.checkOmitted(s, given)
	}
	c.Sets = slices.DeleteFunc(given, (*Column).IsKey)
}

// checkOmitted refuses an INSERT that could never succeed without the columns
// that it leaves out.
func (c *writeCompiler) checkOmitted(s *syntax.Insert, given []*Column) {
	omitted := slices.DeleteFunc(slices.Clone(c.Entity.Columns), func(col *Column) bool { return slices.Contains(given, col) })
	c.GeneratesKey = slices.ContainsFunc(omitted, func(col *Column) bool { return col.IsKey() && col.Generated() })
	for _, column := range omitted {
		switch {
		case column.Default != nil:
		case column.IsKey():
			c.refuse(s, "this INSERT leaves out %s, which is part of the key of %s", column.Name, c.Entity.Name).
				advise("Give it a value, or a DEFAULT in the entity.")
		case column.NotNull && (c.GeneratesKey || s.Conditions.NotExists):
			c.refuse(s, "this INSERT makes a new row without %s, which is NOT NULL", column.Name).
				advise("Give it a value, or a DEFAULT in the entity.")
		}
	}
}

func (c *writeCompiler) update(s *syntax.Update) {
	c.Kind = Update
	for _, a := range s.Set {
		column, whole := c.target(a.Target)
		if column == nil {
			continue
		}
		c.ReadsRow = c.ReadsRow || !whole || a.Op != syntax.Assign
		if whole && (a.Op == syntax.Assign || column.Type.IsNumber() && a.Op != syntax.Prepend) {
			c.value(column, a.Value)
			continue
		}
		_, err := query.NewOperation(c.scope, c.Entity.Table, a)
		c.accept(err, a)
	}
}

func (c *writeCompiler) delete(s *syntax.Delete) {
	c.Kind = Delete
	for _, x := range s.Targets {
		c.Kind = Update
		if column, whole := c.target(x); column != nil && !whole {
			c.ReadsRow = true
			_, err := query.NewRemoval(c.scope, c.Entity.Table, x)
			c.accept(err, x)
		}
	}
}

// target returns the column that x changes, or nil if it cannot, and whether x
// is the whole of it.
func (c *writeCompiler) target(x syntax.Expr) (column *Column, whole bool) {
	switch part := x.(type) {
	case *syntax.Element:
		x = part.X
	case *syntax.Field:
		x = part.X
	default:
		whole = true
	}
	column = c.Entity.resolveColumn(c.problems, x.(*syntax.Column).Ident)
	switch {
	case column == nil:
	case column.IsKey():
		c.refuse(x, "PRIMARY KEY part %s is the row's identity, and cannot be changed", column.Name).
			advise("Delete the row and insert another.")
		return nil, false
	case !slices.Contains(c.Sets, column):
		c.Sets = append(c.Sets, column)
	}
	return column, whole
}

// identify checks that WHERE names rows by their key.
func (c *writeCompiler) identify(s syntax.Statement, where []syntax.Relation) {
	const hint = "A write names one row of %s, with = on each of (%s). Find the keys with a SELECT first."
	var given []*Column
	for _, r := range where {
		name, ok := r.Left.(*syntax.Column)
		var column *Column
		if ok {
			if column = c.Entity.resolveColumn(c.problems, name.Ident); column == nil {
				continue
			}
		}
		listed := r.Op == syntax.In && c.lists
		if !ok || r.Op != syntax.Eq && !listed || !column.IsKey() || slices.Contains(given, column) {
			c.refuse(r, "a write cannot find its row by this condition").advise(hint, c.Entity.Name, nameList(c.Entity.Key))
			continue
		}
		if listed {
			c.list(column, r, syntax.ConditionsOf(s))
		} else {
			c.value(column, r.Right)
		}
		given = append(given, column)
	}
	missing := slices.DeleteFunc(slices.Clone(c.Entity.Key), func(k *Column) bool { return slices.Contains(given, k) })
	if len(given) == len(where) && len(missing) > 0 {
		c.refuse(s, "Some partition key parts are missing: %s", nameList(missing)).advise(hint, c.Entity.Name, nameList(c.Entity.Key))
	}
}

func (c *writeCompiler) list(column *Column, r syntax.Relation, conditions syntax.Conditions) {
	if conditions.Any() {
		c.refuse(r, "IN on the partition key is not supported with conditional updates").advise("Send a write for each row.")
	}
	_, err := c.scope.TermList(r, c.model.spec(column))
	c.acceptValue(err, r, c.model.spec(column))
}

func (c *writeCompiler) clauses(using syntax.Using, conditions syntax.Conditions) {
	if using.Timestamp != nil {
		c.refuse(using.Timestamp, "a write to an entity cannot have USING TIMESTAMP").
			advise("Partita chooses the timestamps that keep a row's copies in step.")
	}
	if using.TTL != nil {
		c.value(&Column{Entity: c.Entity, Name: "[ttl]", Type: types.Int}, using.TTL)
	}
	c.Conditional = conditions.Any()
	for _, r := range conditions.If {
		_, err := c.scope.Condition(c.Entity.Table, r)
		c.accept(err, r)
	}
}
