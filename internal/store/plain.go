package store

import (
	"errors"
	"slices"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/query"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
)

// The plain path is for rows that never move. Every table gets the same cells
// at the same timestamp, so all agree on which write came last.
//
// A write that expires is always of the whole row. Otherwise a column that only
// some tables hold could keep the row alive in those alone.

// commitPlain commits writes to one row.
func (t *txn) commitPlain(writes []boundWrite, decide decision) error {
	if w := &writes[0]; len(writes) == 1 && !w.conditional() && !w.readsRow {
		if err := t.commitBlind(writes, decide); !errors.Is(err, errNeedsCare) {
			return err
		}
	}
	return t.takeTurn(writes, decide, true)
}

var (
	errNeedsCare = errors.New("the write depends on what it read")
	errOverdue   = errors.New("it took so long that it may have missed its place among the writes with conditions")
)

// commitBlind commits a write whose values do not depend on the row.
func (t *txn) commitBlind(writes []boundWrite, decide decision) error {
	w := &writes[0]
	e, g := w.entity, w.entity.gate
	held, err := g.enter(t)
	if err != nil {
		return err
	} else if held == nil {
		return t.takeTurn(writes, decide, false)
	}
	defer g.leave()
	var before row
	if t.readClock(); !w.overwrites() {
		if before, err = t.load(e, w.key()); err != nil {
			return err
		}
	}
	before = t.unexpired(before)
	after, err := decide(before)
	if err != nil || !after.exists() && w.kind != model.Delete {
		return err
	}
	if w.writesBack(before, after) {
		return errNeedsCare
	}
	s := t.stamp(w, after, 0)
	s.keepOnly(w, before)
	if err := t.spread(e, s); err != nil || g.unbroken(&g.blind, held) {
		return err
	}
	return unfinishedWrite(e, errOverdue)
}

// writesBack reports whether a write, being of the whole row, has values that it read.
func (w *boundWrite) writesBack(before, after row) bool {
	return before.exists() && after.exists() && !lasts(before, after) && slices.Contains(w.names(), false)
}

func lasts(before, after row) bool {
	return after.expires == never && (!before.exists() || before.expires == never)
}

// names reports, by slot, whether the write gives a column a value outright.
func (w *boundWrite) names() []bool {
	named := make([]bool, len(w.given))
	for slot, v := range w.given {
		named[slot] = !types.IsUnset(v)
	}
	for _, op := range w.operations {
		if _, v, _ := op.Operands(&w.env); !types.IsUnset(v) && (op.Action == query.Replace || op.Action == query.Clear) {
			named[op.Column.Position] = true
		}
	}
	return named
}

// stamp returns the write of a whole row, at a timestamp above a given one and
// above all that this process has used. It leaves room below for a purge.
func (t *txn) stamp(w *boundWrite, after row, above int64) stamped {
	now := max(t.now.UnixMicro(), above+2)
	s := stamped{w.entity.home.deployment.timestamps.Take(now-1, 2) + 1, t.copyOf(w.entity, after)}
	copy(s.values, w.key())
	return s
}

// keepOnly leaves out the columns that a blind write does not name, unless the
// row expires.
func (s stamped) keepOnly(w *boundWrite, before row) {
	if w.overwrites() || !lasts(before, s.row) {
		return
	}
	for slot, named := range w.names() {
		if !named {
			s.values[slot] = types.Unset
		}
	}
}

// maxBatchBytes keeps a logged batch well under the 50 KiB at which Cassandra
// refuses it.
const maxBatchBytes = 32 << 10

// spread writes to every table: in a logged batch where that fits, and through
// the journal where it does not.
func (t *txn) spread(e *entity, s stamped) error {
	tables, err := t.addStamped(e, s)
	if err != nil {
		return err
	}
	statements := make([]backend.Bound, len(t.requests), len(t.requests)+1)
	for i := range statements {
		statements[i] = t.requests[i].Bound
	}
	t.requests = t.requests[:0]
	if tables > 1 && batchSize(statements) > maxBatchBytes {
		return t.journaled(t.newIntent(e, s.values[:len(e.Key)], s.encode(e), nil), func() error {
			for _, statement := range statements {
				t.addFenced(e, s.timestamp, statement)
			}
			return t.flush()
		})
	}
	if r := t.addFenced(e, s.timestamp, statements...); tables > 1 {
		r.Batch.Kind = syntax.Logged
	}
	return t.unjournaled(e, s, t.flush())
}

// addStamped writes the directory entries of a plain write, queues the rest, and
// counts the tables.
func (t *txn) addStamped(e *entity, s stamped) (tables int, err error) {
	t.changes = e.changes(t.changes[:0], &t.arena, row{}, s.row)
	if err := checkKeySizes(t.changes); err != nil {
		return 0, err
	}
	deleted := s.expires <= t.seconds
	if !deleted {
		if err := t.flushWithEntries(e.home.protocol, t.changes); err != nil {
			return 0, err
		}
	}
	partial := slices.ContainsFunc(s.values, types.IsUnset)
	for _, c := range t.changes {
		if c.table.Role == layout.Support {
			continue
		}
		tables++
		switch key := c.after.cells[:c.table.keys]; {
		case deleted:
			t.addAt(c.table.remove, key, s.timestamp)
		case partial:
			if i := slices.IndexFunc(c.table.columns, func(c column) bool { return c.Kind == layout.Expiry }); i >= 0 {
				c.after.cells[i] = types.Unset
			}
			t.put(c, s.timestamp, true)
		default:
			// Nulls would be tombstones that every read counts. Deleting the row just
			// before clears the same cells, and is not counted.
			if slices.ContainsFunc(c.after.cells, isNull) {
				t.add(c.table.purge, slices.Concat([][]byte{types.Int64(s.timestamp - 1)}, key))
			}
			t.put(c, s.timestamp, false)
		}
	}
	return tables, nil
}

func isNull(v []byte) bool { return v == nil }
