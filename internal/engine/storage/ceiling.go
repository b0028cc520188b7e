package storage

import (
	"encoding/binary"
	"math"

	"github.com/cockroachdb/pebble/v2"
)

// A delete that is known to be newer than all that it covers need not read those
// rows, however many they are. Timestamps written since the database was opened
// are at most DB.newest for their group. Earlier ones are at most the ceiling that
// their space had stored then.

// ceilingStep is how far a ceiling is raised above the write that passes it. In
// microseconds, that makes one more write a second.
const ceilingStep = 1_000_000

// Unbound gives up on knowing the space's timestamps, for one whose cells may be
// newer than the timestamp given to Put. Writers must be held off.
func (s *Space) Unbound() {
	s.inherited = math.MaxInt64
	s.ceiling.Store(math.MaxInt64)
}

func (db *DB) loadCeiling(s *Space) error {
	ceiling, found, err := db.getNumber(s.key(nil, ceilingKey))
	if found || err != nil {
		s.inherited = ceiling
		s.ceiling.Store(ceiling)
		return err
	}
	iter, err := db.pebble.NewIter(&pebble.IterOptions{LowerBound: s.key(nil, rowKeys), UpperBound: s.key(nil, rowKeys+1)})
	if err != nil {
		return err
	}
	if iter.First() {
		s.Unbound()
	}
	return iter.Close()
}

// noteTimestamp comes before a write is staged.
func (db *DB) noteTimestamp(s *Space, g group, timestamp int64) error {
	for newest := &db.newest[g]; ; {
		if seen := newest.Load(); seen >= timestamp || newest.CompareAndSwap(seen, timestamp) {
			break
		}
	}
	if timestamp <= s.ceiling.Load() {
		return nil
	}
	// The ceiling has a commit of its own, to be in the log before any write under it.
	db.raising.Lock()
	defer db.raising.Unlock()
	ceiling := max(min(timestamp, math.MaxInt64-ceilingStep)+ceilingStep, s.ceiling.Load())
	err := db.Err()
	if err == nil {
		err = db.pebble.Set(s.key(nil, ceilingKey), binary.BigEndian.AppendUint64(nil, uint64(ceiling)), pebble.NoSync)
	}
	if err == nil {
		s.ceiling.Store(ceiling)
	}
	return err
}

// outdates reports that no cell of a partition is newer than a timestamp, if that
// is known. The session must be exclusive.
func (s *Session) outdates(space *Space, partition []byte, timestamp int64) bool {
	return timestamp >= max(space.inherited, s.db.newest[groupOf(partition)].Load())
}
