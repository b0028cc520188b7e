package store

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
)

// A row whose key nobody else can know yet needs no compare-and-set. It is journaled
// whole, and then written to all its tables at once. So a copy may give the key away
// before the source has the row. But the id of that intent, the row's birth, follows
// from the key: a writer who finds no source row looks for it, and replays it first.
//
// The source is written at the lowest timestamp, so that any compare-and-set of it
// wins, whatever the clocks say and however late the row arrives.

// commitGenerated inserts a row whose key was just generated.
func (t *txn) commitGenerated(e *entity, decide decision) error {
	after, err := decide(row{})
	if err != nil {
		return err
	}
	t.changes = e.changes(t.changes[:0], &t.arena, row{}, after)
	if err := checkKeySizes(t.changes); err != nil {
		return err
	}
	if err := t.flushWithEntries(e.home.protocol, t.changes); err != nil {
		return err
	}
	s, key := stamped{t.now.UnixMicro(), after}, after.values[:len(e.Key)]
	copies := slices.DeleteFunc(t.changes, func(c change) bool { return c.table == e.source || c.table.Role == layout.Support })
	if len(copies) == 0 {
		t.addFenced(e, s.timestamp, t.newSource(e, s, nil)...)
		return t.unjournaled(e, s, t.flush())
	}
	in := t.newIntent(e, key, s.encode(e), nil)
	in.id = e.birthOf(key)
	return t.journaled(in, func() error {
		t.addTogether(t.newSource(e, s, in.id)).Timestamp = backend.Some(s.timestamp)
		if len(e.children) > 0 { // a child reads only its parent's source, so that comes first
			if err := t.flush(); err != nil {
				return err
			}
		}
		for _, c := range copies {
			t.put(c, s.timestamp, false)
		}
		t.pack()
		return t.flush()
	})
}

// newSource returns the statements that write a generated row's source.
func (t *txn) newSource(e *entity, s stamped, intent []byte) []backend.Bound {
	c := change{table: e.source, after: e.source.image(&t.arena, s.row)}
	statements := t.sourceWrites(e, c, c.after.cells[:e.source.keys], &versioning{version: s.timestamp, intent: intent}, false)
	for i := range statements {
		statements[i].Statement = e.create
	}
	return statements
}

// replaySource writes the source row that an intent holds, unless its time is up.
func (t *txn) replaySource(e *entity, id, encoded []byte) error {
	if s := e.decodeStamped(encoded); s.expires > t.seconds {
		t.addTogether(t.newSource(e, s, id))
	}
	return t.flush()
}

// birthOf returns the id of the intent that inserts the row with a generated key.
// Its time is before 1970, where no other intent's is. It is part of the stored form.
func (e *entity) birthOf(key [][]byte) []byte {
	name := []byte(e.Name)
	for slot, c := range e.Key {
		name = c.Type.AppendKey(name, key[slot])
	}
	hash := sha256.Sum256(name)
	id := types.MinTimeUUID(earliestIntent + int64(binary.BigEndian.Uint64(hash[:])%-earliestIntent))
	copy(id[9:], hash[8:])
	return id
}

// lastIntent returns the id of the intent that exists while a row is unfinished, or nil.
func (e *entity) lastIntent(v versioning, key [][]byte) []byte {
	if v.version == 0 && slices.ContainsFunc(e.Key, (*model.Column).Generated) {
		return e.birthOf(key)
	}
	return v.intent
}
