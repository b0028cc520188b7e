package store

import (
	"iter"
	"slices"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/types"
)

// outcome is how a transaction's writes fared.
type outcome struct {
	conditional, refused bool
	tested               row // the row that the conditions saw
}

// apply commits the transaction's writes, and then runs a request on plain tables
// if there is one.
func (t *txn) apply(r, plain *backend.Request) (out outcome, err error) {
	both := func(apply func() (outcome, error)) error {
		if out, err = apply(); err != nil || plain == nil {
			return err
		}
		return runAll(t.ctx, t.runner, []backend.Request{*plain})
	}
	if k := t.writes[0].entity.home; k.protocol != nil {
		err = t.admitted(func() error { return both(t.applyOnCluster) })
	} else {
		err = t.atomically(k, r, func() error { return both(t.applyLocally) })
	}
	return out, err
}

// bind evaluates the keys of the transaction's writes.
func (t *txn) bind() (conditional bool, err error) {
	for i := range t.writes {
		if err := t.writes[i].bind(t); err != nil {
			return false, err
		}
		conditional = conditional || t.writes[i].conditional()
	}
	if conditional {
		err = t.checkOneRow()
	}
	return conditional, err
}

// rowsWritten yields the writes that make up each change to a row: one at a
// time, unless conditions bind them all together.
func (t *txn) rowsWritten(conditional bool) iter.Seq[[]boundWrite] {
	n := 1
	if conditional {
		n = len(t.writes)
	}
	return slices.Chunk(t.writes, n)
}

// decide returns what some writes make of a row, and notes in out whether their
// conditions refuse it.
func (t *txn) decide(writes []boundWrite, r row, out *outcome) (_ row, err error) {
	out.tested = r
	if out.refused, err = refuses(writes, r); err != nil || out.refused {
		return row{}, err
	}
	for i := range writes {
		if r, err = writes[i].next(t, r); err != nil {
			return row{}, err
		}
	}
	return r, nil
}

// checkOneRow refuses conditions on writes to several rows, which a cluster
// could not commit together.
func (t *txn) checkOneRow() error {
	first := &t.writes[0]
	for _, w := range t.writes[1:] {
		if w.entity != first.entity {
			return errConditionsSpanTables()
		}
		for slot, c := range w.entity.Key {
			if c.Type.Compare(w.given[slot], first.given[slot]) != 0 {
				return diag.Invalidf("Batch with conditions cannot span multiple partitions").Hintf("Each row of an entity counts as one.")
			}
		}
	}
	return nil
}

func errConditionsSpanTables() error {
	return diag.Invalidf("Batch with conditions cannot span multiple tables")
}

// refuses reports whether any write's condition fails on a row.
func refuses(writes []boundWrite, r row) (refused bool, err error) {
	for i := range writes {
		w := &writes[i]
		refused = refused || w.exists && !r.exists() || w.notExists && r.exists()
		for _, c := range w.conditions {
			var have []byte
			if r.exists() {
				have = r.values[c.Column.Position]
			}
			holds, err := c.Holds(&w.env, have)
			if err != nil {
				return false, err
			}
			refused = refused || !holds
		}
	}
	return refused, nil
}

// report gives a request its result. That is [applied] if it is conditional,
// followed by the values that failed it or else by those that it generated.
func (out outcome) report(r *backend.Request, writes []boundWrite, batch bool) error {
	e := writes[0].entity
	var columns []schema.ColumnSpec
	var values [][]byte
	if out.conditional {
		columns = append(columns, schema.ColumnSpec{Keyspace: e.home.name, Table: e.Name, Name: "[applied]", Type: types.Boolean})
		values = append(values, types.Bool(!out.refused))
	}
	if out.refused && out.tested.exists() {
		for _, slot := range testedSlots(writes, batch) {
			columns, values = append(columns, e.spec(slot)), append(values, out.tested.values[slot])
		}
	}
	if generated := writes[0].generated; !out.refused && !batch && generated != nil {
		for _, c := range e.Columns {
			if slot := slices.Index(e.columns, c); generated[slot] != nil {
				columns, values = append(columns, e.spec(slot)), append(values, generated[slot])
			}
		}
	}
	if len(columns) == 0 {
		return nil
	}
	r.Result.Kind, r.Result.Columns = backend.Rows, columns
	return send(r, values)
}

// testedSlots returns the columns that Cassandra shows of a row that failed its
// conditions.
func testedSlots(writes []boundWrite, batch bool) (slots []int) {
	e, leading := writes[0].entity, 0
	if slices.ContainsFunc(writes, func(w boundWrite) bool { return w.exists || w.notExists }) {
		leading = len(e.columns)
	} else if batch {
		leading = len(e.Key)
	}
	for slot := range leading {
		slots = append(slots, slot)
	}
	for _, w := range writes {
		for _, c := range w.conditions {
			if !slices.Contains(slots, c.Column.Position) {
				slots = append(slots, c.Column.Position)
			}
		}
	}
	return slots
}
