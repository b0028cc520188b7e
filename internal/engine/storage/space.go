package storage

import (
	"encoding/binary"
	"math"

	"github.com/cockroachdb/pebble/v2"
)

// After a space's number, one byte says what kind of key follows.
const (
	rowKeys       = 'r' // a row key; in an index, a term and then a row key
	tombstoneKeys = 't' // see tombstoneKey
	highestKey    = 'h' // nothing more: the value is Space.highest
	prefixSize    = 5
)

// manifestKey holds whatever describes the spaces. No space is numbered zero.
var manifestKey = []byte{0, 0, 0, 0, 'm'}

// bookmarkKey holds how far sweeping has got.
var bookmarkKey = []byte{0, 0, 0, 0, 's'}

// Space is the keys of one table or index.
type Space struct {
	number uint32
	// highest is the greatest timestamp of any range tombstone. DB.writers
	// guards it.
	highest int64
}

// NewSpace returns a space that holds nothing yet. Numbers start at 1.
func NewSpace(number uint32) *Space { return &Space{number, math.MinInt64} }

// OpenSpace returns a space that may hold something.
func (db *DB) OpenSpace(number uint32) (*Space, error) {
	s := NewSpace(number)
	highest, err := db.get(s.key(nil, highestKey))
	if len(highest) == 8 {
		s.highest = int64(binary.BigEndian.Uint64(highest))
	} else if highest != nil {
		return nil, ErrCorrupt
	}
	return s, err
}

// Number returns the number that the space was made with.
func (s *Space) Number() uint32 { return s.number }

func (s *Space) key(dst []byte, kind byte, rest ...byte) []byte {
	return append(append(binary.BigEndian.AppendUint32(dst, s.number), kind), rest...)
}

// Manifest returns what SetManifest last stored, or nil.
func (db *DB) Manifest() ([]byte, error) { return db.get(manifestKey) }

// SetManifest stages a new description of the spaces.
func (s *Session) SetManifest(manifest []byte) error { return s.batch.Set(manifestKey, manifest, nil) }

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
	s.db.noteDropped(keyRange{lo, hi})
	return s.rewriteRange(lo, hi, func(dst, _ []byte) ([]byte, error) { return dst, nil }, true)
}
