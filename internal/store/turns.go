package store

import (
	"slices"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
)

// turns orders the writes that depend on a plain row as it was, such as those
// with a condition. A compare-and-set on the row itself would not mix with the
// plain writes' timestamps. So they take turns by a compare-and-set beside it,
// which records the plain write decided on, and each first repeats the last.
// Meanwhile the entity's other writes take turns too (gate.go).
type turns struct{ read, swap backend.Statement }

func createTurnsTable(l *layout.Layout) string {
	return "CREATE TABLE IF NOT EXISTS " + layout.TurnsTable + " (entity text, hash bigint, version bigint, history blob, row blob, " +
		fenceOf(l) + " boolean, PRIMARY KEY ((entity, hash)))"
}

func (u *turns) prepare(p *preparer) {
	const key = " WHERE entity = ? AND hash = ?"
	u.read = p.prepare("SELECT version, history, row FROM " + layout.TurnsTable + key)
	u.swap = p.prepare("UPDATE " + layout.TurnsTable + " USING TTL 3600 SET version = ?, history = ?, row = ?" + key + " IF version = ?")
}

// turn is one write that takes a turn.
type turn struct {
	*txn
	entity *entity
	key    [][]byte    // of the turn; rows whose hashes collide only share turns
	write  *boundWrite // the first, if a batch has several
	decide decision
	// careful is set if the write depends on the row. It then holds off blind
	// writes, and writes the whole row, which hides any that timed out and lands late.
	careful bool
	decided stamped
}

func (t *txn) takeTurn(writes []boundWrite, decide decision, careful bool) error {
	e := writes[0].entity
	u := &turn{txn: t, entity: e, write: &writes[0], decide: decide, careful: careful}
	u.key = [][]byte{[]byte(e.Name), types.Int64(layout.HashOf(e.Entity, writes[0].key()))}
	if err := t.retry(e, u.attempt); err != nil {
		return err
	}
	return unfinishedWrite(e, t.spread(e, u.decided))
}

func (u *turn) attempt() (err error) {
	e, w := u.entity, u.write
	var held *permit
	if u.careful {
		if held, err = e.gate.exclude(u.txn); err != nil {
			return err
		}
	}
	base, h, last, err := u.readLast()
	if u.readClock(); last != nil {
		err = u.spread(e, e.decodeStamped(last))
	}
	if err != nil {
		return err
	}
	before, err := u.load(e, w.key())
	if before = u.unexpired(before); err != nil {
		return err
	}
	if u.careful && !e.gate.unbroken(&e.gate.careful, held) {
		return errLost // it may have read a blind write that is later than its own timestamp
	}
	after, err := u.decide(before)
	if err != nil {
		return err
	}
	if u.decided = u.stamp(w, after, base); !u.careful {
		if w.writesBack(before, after) || !after.exists() && w.kind != model.Delete {
			return errNeedsCare
		}
		u.decided.keepOnly(w, before)
	}
	return u.commit(base, h)
}

// readLast reads the last turn's timestamp, the history, and its write.
func (u *turn) readLast() (version int64, h history, write []byte, err error) {
	rows, _, err := u.read(u.entity.home.protocol.turns.read, u.key, nil)
	if len(rows) == 0 {
		return 0, nil, nil, err
	}
	return versionOf(rows[0][0]), rows[0][1], rows[0][2], err
}

func (u *turn) commit(base int64, h history) error {
	e, id := u.entity, types.NewTimeUUID(u.now)
	values := slices.Concat([][]byte{types.Int64(u.decided.timestamp), h.with(base, id, u.now), u.decided.encode(e)}, u.key, [][]byte{versionValue(base)})
	return u.swap(e, []backend.Bound{{Statement: e.home.protocol.turns.swap, Values: values}}, base, id, func() (history, error) {
		_, h, _, err := u.readLast()
		return h, err
	})
}
