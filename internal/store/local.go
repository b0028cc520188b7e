package store

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/layout"
)

// This file commits on a local database, where a request's writes become one
// while no other writer runs. So it needs no versions and no journal.

// atomically calls fn with other writers held off, and commits if it succeeds.
func (t *txn) atomically(k *keyspace, r *backend.Request, fn func() error) error {
	return t.runner.(backend.Session).Atomically(t.ctx, func() error {
		if k.replaced.Load() || slices.ContainsFunc(t.writes, isOutdated) {
			return errReplaced()
		}
		if t.readClock(); r.NowSeconds.Set {
			t.seconds = r.NowSeconds.Value
		}
		t.pinned, t.reservations = backend.Some(t.seconds), t.reservations[:0]
		err := fn()
		if err != nil {
			for _, c := range t.reservations {
				c.reserved = 0
			}
		}
		return err
	})
}

// applyLocally runs the transaction's writes, each on the row that those before
// it left, unless a condition fails.
func (t *txn) applyLocally() (out outcome, err error) {
	if out.conditional, err = t.bind(); err != nil {
		return out, err
	}
	for writes := range t.rowsWritten(out.conditional) {
		if err := t.writeRow(writes, &out); err != nil || out.refused {
			return out, err
		}
	}
	return out, nil
}

func (t *txn) writeRow(writes []boundWrite, out *outcome) (err error) {
	w, before := &writes[0], row{}
	blind := !out.conditional && w.overwrites()
	if !w.fresh && !blind {
		if before, err = t.load(w.entity, w.key()); err != nil {
			return err
		}
	}
	after, err := t.decide(writes, before, out)
	if err != nil || out.refused {
		return err
	}
	// A new row's nulls are not written, so an unread old one must first go.
	if e := w.entity; blind && !w.fresh && (!after.exists() || slices.ContainsFunc(after.values, isNull) || e.expiryAt >= 0) {
		if err := t.commit(e, t.copyOf(e, row{w.key(), never}), row{}); err != nil {
			return err
		}
	}
	return t.replace(w.entity, before, after)
}

// replace commits a write to one row, which does not yet carry the values of
// any new parent.
func (t *txn) replace(e *entity, before, after row) error {
	for _, l := range e.parents {
		if l.needsParent(before, after) {
			parent, err := t.load(l.parent, t.parentKey(l, after))
			if err != nil {
				return err
			}
			l.inherit(after, parent)
		}
	}
	return t.commit(e, before, after)
}

// commit writes a row's changes, and then those of the children it concerns.
func (t *txn) commit(e *entity, before, after row) error {
	if !before.exists() && !after.exists() {
		return nil
	}
	t.changes = e.changes(t.changes[:0], &t.arena, before, after)
	if err := t.checkChanges(e, after); err != nil {
		return err
	}
	timestamp, err := t.tick(e.home)
	if err != nil {
		return err
	}
	for _, c := range t.changes {
		switch {
		case c.table.Purpose == layout.Directory:
			if c.after.exists() && !c.settled() {
				t.enlist(c, c.after.expires)
			}
		case c.after.exists():
			t.put(c, timestamp, false)
		default:
			t.addAt(c.table.remove, c.before.cells[:c.table.keys], timestamp)
		}
	}
	if err := t.flush(); err != nil {
		return err
	}
	return t.descend(e, before, after)
}

// checkChanges refuses a key that is too long, or a claim that is already held.
func (t *txn) checkChanges(e *entity, after row) error {
	if err := checkKeySizes(t.changes); err != nil {
		return err
	}
	for _, c := range t.changes {
		if c.table.Purpose != layout.Claims || c.before.exists() {
			continue
		}
		if holders, _, err := t.read(c.table.holder, c.after.cells[:c.table.keys], nil); err != nil {
			return err
		} else if len(holders) > 0 {
			return e.notUnique(c.table, after)
		}
	}
	return nil
}

// descend brings the children of a changed row up to date.
func (t *txn) descend(e *entity, before, after row) error {
	key := after.values
	if !after.exists() {
		key = before.values
	}
	for _, l := range e.children {
		if !l.passesOn(before, after) {
			continue
		}
		var children [][][]byte
		err := t.eachChild(l, key, func(keys [][][]byte) error {
			children = append(children, keys...)
			return nil
		})
		if err == nil {
			err = t.refresh(l, l.child.source.inStoredOrder(&t.arena, children), after)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// inStoredOrder sorts the identities of a source's rows by their tokens. Many rows
// are read much faster so, since each is then near the last.
func (t *table) inStoredOrder(a *arena, identities [][][]byte) [][][]byte {
	type placed struct {
		token    int64
		identity [][]byte
	}
	all, key := make([]placed, len(identities)), a.row(len(t.Partition))
	var spelled []byte
	for i, identity := range identities {
		t.fill(key, row{values: identity})
		spelled = types.AppendPartitionKey(spelled[:0], key)
		all[i] = placed{types.Token(spelled), identity}
	}
	slices.SortFunc(all, func(a, b placed) int { return cmp.Compare(a.token, b.token) })
	for i := range all {
		identities[i] = all[i].identity
	}
	return identities
}

// refresh has children carry what their parent now holds.
func (t *txn) refresh(l *link, keys [][][]byte, parent row) error {
	for _, key := range keys {
		before, err := t.load(l.child, key)
		if err == nil && before.exists() {
			after := t.copyOf(l.child, before)
			if l.inherit(after, parent); !slices.EqualFunc(before.values, after.values, same) {
				err = t.commit(l.child, before, after)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// clock issues the timestamps of a keyspace's writes on a local database. Each
// is above all before it, even if the machine's clock is set back between two
// runs: the design table always holds a time that none has reached. It is used
// only while other writers are held off.
type clock struct {
	last, reserved int64 // in µs
}

// reservation is how far ahead the clock reserves, and so how often it writes.
const reservation = time.Second

// tick returns the next timestamp, first reserving more if need be.
func (t *txn) tick(k *keyspace) (int64, error) {
	c := &k.clock
	if c.last = max(c.last+1, t.now.UnixMicro()); c.last <= c.reserved {
		return c.last, nil
	}
	c.reserved = c.last + reservation.Microseconds()
	t.reservations = append(t.reservations, c)
	return c.last, k.note(t.ctx, t.runner, clockNote, strconv.FormatInt(c.reserved, 10), c.reserved)
}
