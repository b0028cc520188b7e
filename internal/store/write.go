package store

import (
	"context"
	"slices"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/query"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
)

// write is a prepared INSERT, UPDATE or DELETE on an entity.
type write struct {
	signature
	entity *entity
	kind   model.WriteKind
	// creates is unset for a DELETE, even of columns.
	creates  bool
	readsRow bool // a new value depends on the old

	terms      []eval.Term // by slot: the key, and the values of INSERT
	lists      []keyList   // in place of terms, where IN gives part of the key
	json       *eval.JSONRow
	jsonNulls  bool // a column that the JSON omits becomes null
	operations []*query.Operation
	using      query.Using

	exists, notExists bool
	conditions        []*eval.Condition
}

// writeCompiler prepares a statement that the model has accepted, and keeps the
// first error.
type writeCompiler struct {
	*write
	scope *eval.Scope
	err   error
}

func prepareWrite(e *entity, parsed *syntax.Parsed) (backend.Statement, error) {
	m := e.home.layout.Model
	shape, err := m.Write(parsed)
	if err != nil {
		return nil, err
	}
	c := &writeCompiler{
		write: &write{entity: e, kind: shape.Kind, creates: true, readsRow: shape.ReadsRow, terms: make([]eval.Term, len(e.columns))},
		scope: eval.NewScope(m.Catalog, m.Keyspace, len(parsed.Markers)),
	}
	switch stmt := parsed.Statement.(type) {
	case *syntax.Insert:
		c.insert(stmt)
		c.clauses(nil, stmt.Using, stmt.Conditions)
	case *syntax.Update:
		for _, a := range stmt.Set {
			c.operation(query.NewOperation(c.scope, e.Table, a))
		}
		c.clauses(stmt.Where, stmt.Using, stmt.Conditions)
	case *syntax.Delete:
		c.creates = false
		for _, target := range stmt.Targets {
			c.operation(query.NewRemoval(c.scope, e.Table, target))
		}
		c.clauses(stmt.Where, stmt.Using, stmt.Conditions)
	}
	if c.err != nil {
		return nil, diag.Locate(c.err, parsed.Statement)
	}
	c.described.Params = c.scope.Params()
	return c.write, nil
}

func (c *writeCompiler) note(err error) {
	if c.err == nil {
		c.err = err
	}
}

func (c *writeCompiler) term(column string, x syntax.Expr) {
	slot := c.entity.Table.Column(column).Position
	term, err := c.scope.Term(x, c.entity.spec(slot))
	c.terms[slot] = term
	c.note(err)
}

func (c *writeCompiler) operation(op *query.Operation, err error) {
	c.operations = append(c.operations, op)
	c.note(err)
}

func (c *writeCompiler) insert(stmt *syntax.Insert) {
	if stmt.JSON != nil {
		json, err := c.scope.JSONRow(stmt.JSON, c.entity.Table, true)
		c.json, c.jsonNulls = json, !stmt.DefaultUnset
		c.note(err)
	}
	for i, name := range stmt.Columns {
		c.term(name.Name, stmt.Values[i])
	}
}

func (c *writeCompiler) clauses(where []syntax.Relation, using syntax.Using, conditions syntax.Conditions) {
	for _, r := range where {
		if column := r.Left.(*syntax.Column).Name; r.Op == syntax.In {
			c.list(column, r)
		} else {
			c.term(column, r.Right)
		}
	}
	var err error
	c.using, err = query.NewUsing(c.scope, c.entity.home.name, c.entity.Name, using)
	c.note(err)
	c.exists, c.notExists = conditions.Exists, conditions.NotExists
	for _, r := range conditions.If {
		condition, err := c.scope.Condition(c.entity.Table, r)
		c.conditions = append(c.conditions, condition)
		c.note(err)
	}
}

func (w *write) conditional() bool { return w.exists || w.notExists || len(w.conditions) > 0 }

func (w *write) run(ctx context.Context, runner backend.Runner, r *backend.Request) (err error) {
	t := w.entity.home.newTxn(ctx, runner)
	defer t.release()
	if t.writes, err = w.appendBound(t.writes, r.Values); err != nil || len(t.writes) == 0 {
		return err
	}
	out, err := t.apply(r, nil)
	if err != nil {
		return err
	}
	return out.report(r, t.writes, w.lists != nil)
}

// boundWrite is a write with one request's values.
type boundWrite struct {
	*write
	env eval.Env
	// chosen has the row's value from each of lists.
	chosen [][]byte

	given [][]byte // by slot; unset where the statement gives no value
	// generated has, by slot, the DEFAULT values that the row took. It is nil if
	// there are none.
	generated [][]byte
	fresh     bool // no row can have the key
}

func (w *boundWrite) key() [][]byte { return w.given[:len(w.entity.Key)] }

// overwrites reports whether the write needs nothing of the old row: that is on
// the plain path, and the write is its DELETE or an INSERT of every column.
func (w *boundWrite) overwrites() bool {
	return w.entity.path == layout.Plain && (w.kind == model.Delete || w.kind == model.Insert && !slices.ContainsFunc(w.given, types.IsUnset))
}

// bind evaluates the key, and the values of INSERT.
func (w *boundWrite) bind(t *txn) (err error) {
	w.env.Now = t.now
	e := w.entity
	if w.json != nil {
		if w.given, err = w.json.Eval(&w.env); err != nil {
			return err
		}
	} else {
		w.given = t.arena.row(len(e.columns))
	}
	for slot, c := range e.columns {
		v := types.Unset
		if w.json != nil {
			if v = w.given[slot]; types.IsUnset(v) && w.jsonNulls && c.Default == nil {
				v = nil
			}
		} else if term := w.terms[slot]; term != nil {
			if v, err = term.Eval(&w.env); err != nil {
				return err
			}
		}
		w.given[slot] = clean(c.Type, v)
	}
	for i, list := range w.lists {
		w.given[list.slot] = w.chosen[i]
	}
	return w.completeKey(t)
}

func (w *boundWrite) completeKey(t *txn) (err error) {
	for slot, c := range w.entity.Key {
		if types.IsUnset(w.given[slot]) && w.kind == model.Insert && c.Default != nil {
			if w.given[slot], err = w.generate(t, slot); err != nil {
				return err
			}
			w.fresh = w.fresh || c.Generated()
		}
		if v := w.given[slot]; v == nil {
			return diag.Invalidf("Invalid null value in condition for column %s, which is part of the key of %s", c.Name, w.entity.Name)
		} else if types.IsUnset(v) {
			return diag.Invalidf("Invalid unset value for column %s, which is part of the key of %s", c.Name, w.entity.Name)
		}
	}
	return nil
}

// generate evaluates a column's DEFAULT.
func (w *boundWrite) generate(t *txn, slot int) ([]byte, error) {
	v, err := w.entity.defaults[slot].Eval(&w.env)
	if w.generated == nil {
		w.generated = t.arena.row(len(w.given))
	}
	w.generated[slot] = clean(w.entity.columns[slot].Type, v)
	return w.generated[slot], unplaced(err)
}

// next returns what the write makes of a row, or the rule that it breaks.
func (w *boundWrite) next(t *txn, before row) (after row, err error) {
	if w.kind == model.Delete || !w.creates && !before.exists() {
		return row{}, nil
	}
	e := w.entity
	after = t.copyOf(e, before)
	if w.generated != nil {
		clear(w.generated[len(e.Key):]) // what an earlier attempt took
	}
	for slot, v := range w.given {
		switch {
		case before.exists() && slot < len(e.Key):
		case !types.IsUnset(v):
			after.values[slot] = v
		case !before.exists() && e.defaults[slot] != nil:
			if after.values[slot], err = w.generate(t, slot); err != nil {
				return row{}, err
			}
		}
	}
	for _, op := range w.operations {
		if err := w.operate(op, after); err != nil {
			return row{}, err
		}
	}
	if after.expires, err = w.expiry(t, before); err != nil {
		return row{}, err
	}
	return after, e.checkRules(before, after)
}

// operate applies one term of SET, or one target of DELETE. Like a counter,
// null counts as zero when it is added to.
func (w *boundWrite) operate(op *query.Operation, r row) error {
	slot, typ := op.Column.Position, op.Column.Type
	old := r.values[slot]
	if old == nil && (op.Action == query.Increment || op.Action == query.Decrement) {
		if _, operand, err := op.Operands(&w.env); err != nil || types.IsUnset(operand) {
			return err
		}
		old = zeroOf(typ)
	}
	v, err := op.Apply(&w.env, old)
	if w.generated != nil && !same(v, old) {
		w.generated[slot] = nil
	}
	r.values[slot] = clean(typ, v)
	return err
}

// expiry returns when the row expires after the write: by USING TTL, or else by
// the entity's default. With neither, INSERT makes it last and UPDATE leaves it.
func (w *boundWrite) expiry(t *txn, before row) (int64, error) {
	ttl, err := w.using.TTL(&w.env, w.entity.TTL)
	if err != nil || ttl > 0 {
		return t.seconds + int64(ttl), err
	}
	// Only a TTL that the statement does not give takes the fallback.
	if fallback, _ := w.using.TTL(&w.env, 1); fallback == 0 || w.kind == model.Insert || !before.exists() {
		return never, nil
	}
	return before.expires, nil
}
