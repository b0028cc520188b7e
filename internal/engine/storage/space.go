package storage

import (
	"cmp"
	"encoding/binary"
	"math"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
)

// After a space's number, one byte says what kind of key follows.
const (
	rowKeys       = 'r' // a row key; in an index, a term and then a row key
	tombstoneKeys = 't' // see tombstoneKey
	highestKey    = 'h' // nothing more: the value is Space.highest
	ceilingKey    = 'c' // nothing more: the value is Space.ceiling
	prefixSize    = 5
)

// manifestKey holds whatever describes the database. No space is numbered zero.
var manifestKey = []byte{0, 0, 0, 0, 'm'}

// descriptionKey holds whatever describes one space.
func descriptionKey(number uint32) []byte {
	return binary.BigEndian.AppendUint32([]byte{0, 0, 0, 0, 'd'}, number)
}

// bookmarkKey holds how far sweeping has got.
var bookmarkKey = []byte{0, 0, 0, 0, 's'}

// Space is the keys of one table or index.
type Space struct {
	number uint32
	// highest is the greatest timestamp of any range tombstone. DB.writers
	// guards it.
	highest int64
	// No timestamp in the space is above ceiling, and none from before it was opened
	// is above inherited.
	ceiling   atomic.Int64
	inherited int64
}

// NewSpace returns a space that holds nothing yet. Numbers start at 1.
func NewSpace(number uint32) *Space {
	s := &Space{number: number, highest: math.MinInt64, inherited: math.MinInt64}
	s.ceiling.Store(math.MinInt64)
	return s
}

// OpenSpace returns a space that may hold something.
func (db *DB) OpenSpace(number uint32) (*Space, error) {
	s := NewSpace(number)
	highest, found, err := db.getNumber(s.key(nil, highestKey))
	if found {
		s.highest = highest
	}
	return s, cmp.Or(err, db.loadCeiling(s))
}

// Number returns the number that the space was made with.
func (s *Space) Number() uint32 { return s.number }

func (s *Space) key(dst []byte, kind byte, rest ...byte) []byte {
	return append(append(binary.BigEndian.AppendUint32(dst, s.number), kind), rest...)
}

// Manifest returns what SetManifest last stored, or nil.
func (db *DB) Manifest() ([]byte, error) { return db.get(manifestKey) }

// SetManifest stages a new description of the database.
func (s *Session) SetManifest(manifest []byte) error {
	s.touched.addAll()
	return s.batch.Set(manifestKey, manifest, nil)
}

// Describe stages a new description of a space, or with nil its removal.
func (s *Session) Describe(space *Space, description []byte) error {
	if description == nil {
		return s.batch.Delete(descriptionKey(space.number), nil)
	}
	return s.batch.Set(descriptionKey(space.number), description, nil)
}

// Descriptions calls visit with each description of a space, which it borrows.
func (db *DB) Descriptions(visit func(description []byte) error) error {
	iter, err := db.pebble.NewIter(&pebble.IterOptions{LowerBound: descriptionKey(0), UpperBound: descriptionKey(math.MaxUint32)})
	if err != nil {
		return err
	}
	for more := iter.First(); more && err == nil; more = iter.Next() {
		var description []byte
		if description, err = iter.ValueAndErr(); err == nil {
			err = visit(description)
		}
	}
	return cmp.Or(err, iter.Close())
}

// Bookmark returns what SetBookmark last stored, or nil.
func (db *DB) Bookmark() ([]byte, error) { return db.get(bookmarkKey) }

// SetBookmark keeps a note for the next process. A crash may lose it.
func (db *DB) SetBookmark(note []byte) error {
	if err := db.Err(); err != nil {
		return err
	}
	return db.pebble.Set(bookmarkKey, note, pebble.NoSync)
}

// DropSpaces stages the deletion of the spaces numbered from first to last. The
// session must be exclusive.
func (s *Session) DropSpaces(first, last uint32) error {
	lo, hi := NewSpace(first).key(nil, 0), NewSpace(last).key(nil, math.MaxUint8)
	s.touched.addAll()
	s.db.noteDropped(keyRange{lo, hi})
	return s.rewriteRange(lo, hi, func(dst, _ []byte) ([]byte, error) { return dst, nil }, true)
}
