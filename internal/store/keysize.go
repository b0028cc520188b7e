package store

import (
	"log/slog"
	"slices"

	"github.com/partita-db/partita/internal/cql/diag"
)

// maxKeySize is Cassandra's limit on a partition key, and on a row's clustering
// values together.
const maxKeySize = 65535

// checkKeySize refuses a key that the database would, in the entity's terms.
func (t *table) checkKeySize(key [][]byte) error {
	var sizes [2]int
	longest := 0
	for i, v := range key {
		if i >= len(t.Partition) {
			sizes[1] += len(v)
		} else {
			sizes[0] += len(v) + 3*min(len(t.Partition)-1, 1) // the parts of a composite key are framed
		}
		if len(v) > len(key[longest]) {
			longest = i
		}
	}
	if size := max(sizes[0], sizes[1]); size > maxKeySize {
		return diag.Invalidf("%s is too long for table %s: Key length of %d is longer than maximum of %d",
			t.columns[longest].Field, t.Name, size, maxKeySize).Hintf("A value that rows are found or sorted by must fit in a key.")
	}
	return nil
}

// checkKeySizes refuses changes that would make a key too long.
func checkKeySizes(changes []change) error {
	for _, c := range changes {
		if !c.before.exists() {
			if err := c.table.checkKeySize(c.after.cells[:c.table.keys]); err != nil {
				return err
			}
		}
	}
	return nil
}

// listChanges computes a versioned write's changes, or refuses it for a key that
// is too long.
//
// A touch cannot be refused, because the parent's write has committed. So a
// parent is refused any value that alone would be too long for its descendants,
// and a row that still cannot have a key is left out of that table.
func (w *rewrite) listChanges() error {
	w.changes = w.entity.changes(w.changes[:0], &w.arena, w.before, w.after)
	touching := len(w.rejoin) > 0
	w.changes = slices.DeleteFunc(w.changes, func(c change) bool {
		m := c.before
		if !m.exists() && touching {
			m = c.after
		}
		if !m.exists() {
			return false
		}
		err := c.table.checkKeySize(m.cells[:c.table.keys])
		if err != nil && !c.before.exists() {
			slog.Warn("a parent's values leave a row out of one of its tables", "keyspace", w.entity.home.name, "error", err)
		}
		return err != nil
	})
	if err := checkKeySizes(w.changes); err != nil || touching || w.within != nil {
		return err
	}
	return w.checkHandedDown(w.entity, w.unexpired(w.before), w.after)
}

// checkHandedDown refuses a change to a row that would make the key of any
// descendant too long.
func (t *txn) checkHandedDown(e *entity, before, after row) error {
	for _, l := range e.children {
		if !after.exists() || !l.passesOn(before, after) {
			continue
		}
		child := t.copyOf(l.child, row{expires: never})
		l.inherit(child, after)
		for _, table := range l.child.tables {
			key := t.arena.row(table.keys)
			table.fill(key, child)
			if err := table.checkKeySize(key); err != nil {
				return err
			}
		}
		if err := t.checkHandedDown(l.child, row{}, child); err != nil {
			return err
		}
	}
	return nil
}
