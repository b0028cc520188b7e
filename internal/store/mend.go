package store

import (
	"errors"
	"slices"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/layout"
)

// mend brings a wrong subject's tables into line with its source row, by a write
// that other writers can race like any other.
func (a *audit) mend(t *txn, s *subject) error {
	wrong := func(table *table) bool {
		return slices.ContainsFunc(s.faults, func(f finding) bool { return f.table == table })
	}
	for _, c := range a.changes(nil, &t.arena, row{}, s.row) {
		if c.table.Purpose == layout.Directory && wrong(c.table) { // whatever this process thinks it has written
			t.enlist(c, padded(c.after.expires, hour, hour))
		}
	}
	if err := t.flush(); err != nil {
		return err
	}
	var err error
	switch hasIdentity := a.source.fillKey(t.arena.row(a.source.keys), s.key); {
	case a.home.protocol != nil && (a.path == layout.Plain || !hasIdentity):
		err = a.rewritePlain(t, s, hasIdentity)
	default:
		err = a.restore(t, s, wrong)
	}
	if errors.Is(err, diag.ErrNotUnique) {
		return nil // two source rows have one value; only a user can choose, and it stays reported
	}
	return err
}

// rewritePlain writes a plain row again, whole and to every table. It takes the
// time when the row was first seen as it is. That is later than the damage, any
// earlier write has since had time to show, and any later one wins.
func (a *audit) rewritePlain(t *txn, s *subject, hasIdentity bool) error {
	if s.stray.table != nil {
		t.addAt(s.stray.table.remove, s.stray.cells, s.since)
		if err := t.flush(); err != nil || s.row.exists() || !hasIdentity {
			return err
		}
	}
	write := stamped{s.since, t.copyOf(a.entity, s.row)}
	copy(write.values, s.key)
	return t.spread(a.entity, write)
}

// restore has a row carry what its parents hold now, writes all of it to the
// chosen tables, and removes any stray.
func (a *audit) restore(t *txn, s *subject, chosen func(*table) bool) error {
	if a.home.protocol == nil {
		return a.restoreLocally(t, s, chosen)
	}
	touch := t.touch(a.entity, s.key)
	defer touch.release()
	if touch.restores, touch.rejoin = chosen, a.parents; s.stray.table != nil {
		touch.stray = []oldKey{s.stray}
	}
	_, err := touch.run()
	return err
}

func (a *audit) restoreLocally(t *txn, s *subject, chosen func(*table) bool) error {
	if s.stray.table != nil {
		timestamp, err := t.tick(a.home)
		if err != nil {
			return err
		}
		t.addAt(s.stray.table.remove, s.stray.cells, timestamp)
		return t.flush()
	}
	after, err := a.rejoinLocally(t, s.row)
	if err != nil {
		return err
	}
	changes := slices.DeleteFunc(a.changes(nil, &t.arena, row{}, after), func(c change) bool {
		return !chosen(c.table) || c.after.expires <= t.seconds
	})
	if err := a.checkRestored(t, changes, after); err != nil {
		return err
	}
	timestamp, err := t.tick(a.home)
	if err != nil {
		return err
	}
	for _, c := range changes {
		if c.table.Purpose == layout.Directory {
			t.enlist(c, c.after.expires)
		} else {
			t.put(c, timestamp, true)
		}
	}
	return t.flush()
}

// rejoinLocally commits a row with its parents' present values, and returns it.
func (a *audit) rejoinLocally(t *txn, before row) (row, error) {
	after := t.copyOf(a.entity, before)
	for _, l := range a.parents {
		parent, err := t.load(l.parent, t.parentKey(l, after))
		if err != nil {
			return row{}, err
		}
		l.inherit(after, parent)
	}
	if a.dropExpiredAncestors(after, t.seconds); slices.EqualFunc(before.values, after.values, same) {
		return after, nil
	}
	return after, t.commit(a.entity, before, after)
}

// checkRestored refuses a key that is too long, or to take a claim from another
// row that has the value too.
func (a *audit) checkRestored(t *txn, changes []change, r row) error {
	if err := checkKeySizes(changes); err != nil {
		return err
	}
	for _, c := range changes {
		if c.table.Purpose != layout.Claims {
			continue
		}
		rows, _, err := t.read(a.reads[c.table], c.after.cells[:c.table.keys], nil)
		if err != nil {
			return err
		}
		if len(rows) == 0 || c.table.holds(rows[0], c.after, t.seconds) {
			continue
		}
		holder, err := t.load(a.entity, c.table.holderOf(r.values[:len(a.Key)], rows[0][c.table.keys:]))
		if err != nil {
			return err
		}
		if m := c.table.image(&t.arena, holder); m.exists() && c.table.sameKey(m, c.after) {
			return a.notUnique(c.table, r)
		}
	}
	return nil
}
