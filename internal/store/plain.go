package store

import (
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
func (t *txn) commitPlain(writes []boundWrite, decide decision) (err error) {
	w := &writes[0]
	if len(writes) > 1 || w.conditional() || w.readsRow {
		return t.takeTurn(writes, decide)
	}
	var before row
	if !w.overwrites() {
		if before, err = t.load(w.entity, w.key()); err != nil {
			return err
		}
	}
	before = t.unexpired(before)
	after, err := decide(before)
	if err != nil || !after.exists() && w.kind != model.Delete {
		return err
	}
	if before.exists() && !lasts(before, after) && slices.Contains(w.names(), false) {
		return t.takeTurn(writes, decide) // it must write back what it read
	}
	return t.spread(w.entity, t.stamp(writes, before, after, 0))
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

// stamp returns the write that turns one row into another, at a timestamp above
// a given one and above all that this process has used. It leaves room below
// for a purge.
func (t *txn) stamp(writes []boundWrite, before, after row, above int64) stamped {
	e := writes[0].entity
	s := stamped{row: t.copyOf(e, after)}
	for last := &e.home.protocol.stamped; ; {
		old := last.Load()
		if s.timestamp = max(t.now.UnixMicro(), old+2, above+2); last.CompareAndSwap(old, s.timestamp) {
			break
		}
	}
	copy(s.values, writes[0].key())
	if !lasts(before, after) {
		return s
	}
	old, named := t.copyOf(e, before), make([]bool, len(e.columns))
	for i := range writes {
		for slot, is := range writes[i].names() {
			named[slot] = named[slot] || is
		}
	}
	for slot := range e.columns {
		if !named[slot] && same(old.values[slot], s.values[slot]) {
			s.values[slot] = types.Unset
		}
	}
	return s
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
	var statements []backend.Bound
	size := 0
	for _, r := range t.requests {
		statements = append(statements, r.Bound)
		for _, v := range r.Values {
			size += len(v) + 32 // about what a cell takes beside its value
		}
	}
	if tables > 1 && size > maxBatchBytes {
		requests := slices.Clone(t.requests)
		t.requests = t.requests[:0]
		in := t.newIntent(e, s.values[:len(e.Key)], s.encode(e), nil)
		return t.journaled(in, func() error { return runAll(t.ctx, t.runner, requests) })
	}
	t.requests = t.requests[:0]
	r := t.addTogether(statements)
	if r.Timestamp = backend.Some(s.timestamp); tables > 1 {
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

// turns orders the writes that depend on a plain row as it was, such as those
// with a condition. A compare-and-set on the row itself would not mix with the
// plain writes' timestamps. So they take turns by a compare-and-set beside it,
// which records the plain write decided on, and each first repeats the last.
//
// That makes them atomic with each other. Declaring one in the model puts the
// entity on the versioned path, where they are atomic with every write.
type turns struct{ read, swap backend.Statement }

const createTurnsTable = "CREATE TABLE IF NOT EXISTS " + layout.TurnsTable +
	" (entity text, hash bigint, version bigint, history blob, row blob, PRIMARY KEY ((entity, hash)))"

func (u *turns) prepare(p *preparer) {
	const key = " WHERE entity = ? AND hash = ?"
	u.read = p.prepare("SELECT version, history, row FROM " + layout.TurnsTable + key)
	u.swap = p.prepare("UPDATE " + layout.TurnsTable + " USING TTL 3600 SET version = ?, history = ?, row = ?" + key + " IF version = ?")
}

func (t *txn) takeTurn(writes []boundWrite, decide decision) error {
	e, identity := writes[0].entity, writes[0].key()
	u := &e.home.protocol.turns
	key := [][]byte{[]byte(e.Name), types.Int64(layout.HashOf(e.Entity, identity))} // rows that collide only share turns
	readTurn := func() (version int64, h history, write []byte, err error) {
		rows, _, err := t.read(u.read, key, nil)
		if len(rows) == 0 {
			return 0, nil, nil, err
		}
		return versionOf(rows[0][0]), rows[0][1], rows[0][2], err
	}
	var s stamped
	err := t.retry(e, func() error {
		base, h, last, err := readTurn()
		if t.readClock(); last != nil {
			err = t.spread(e, e.decodeStamped(last))
		}
		if err != nil {
			return err
		}
		before, err := t.load(e, identity)
		if before = t.unexpired(before); err != nil {
			return err
		}
		after, err := decide(before)
		if err != nil {
			return err
		}
		id := types.NewTimeUUID(t.now)
		s = t.stamp(writes, before, after, base)
		values := slices.Concat([][]byte{types.Int64(s.timestamp), h.with(base, id, t.now), s.encode(e)}, key, [][]byte{versionValue(base)})
		return t.swap(e, []backend.Bound{{Statement: u.swap, Values: values}}, base, id, func() (history, error) {
			_, h, _, err := readTurn()
			return h, err
		})
	})
	if err != nil {
		return err
	}
	return unfinishedWrite(e, t.spread(e, s))
}
