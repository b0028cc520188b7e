package storage

import (
	"bytes"
	"cmp"

	"github.com/cockroachdb/pebble/v2"
)

// Purge says what a table no longer has to keep. Pebble has no compaction
// filter, and never merges a settled row again, so this has to be asked for.
type Purge struct {
	Now   int64 // in seconds
	Grace int64 // how long tombstones stay
	// Dropped reports a cell that went with a dropped column.
	Dropped func(s Slot, timestamp int64) bool
}

func (p Purge) keep(c *Cell) bool {
	if !c.Dead && !c.LiveAt(p.Now) {
		c.Stamp, c.Value = Stamp{Timestamp: c.Timestamp, Deadline: c.Deadline - int64(c.TTL), Dead: true}, nil
	}
	return (!c.Dead || c.Deadline+p.Grace >= p.Now) && (c.Slot <= Clustering || !p.Dropped(c.Slot, c.Timestamp))
}

// Shrinks reports whether purging would change a row.
func (p Purge) Shrinks(row []byte) bool {
	var cells Cells
	for cells.Reset(row); cells.Next(); {
		if c := cells.Cell; !p.keep(&c) || c.Dead != cells.Dead {
			return true
		}
	}
	return false
}

// PurgeRow stages the purging of one row. The session must be exclusive.
func (s *Session) PurgeRow(space *Space, key []byte, p Purge) error {
	lo := space.key(nil, rowKeys, key...)
	return s.rewriteRange(lo, append(bytes.Clone(lo), 0), func(dst, row []byte) ([]byte, error) {
		return rewrite(dst, row, p.keep)
	}, false)
}

// PurgeTombstones deletes the range tombstones whose grace has passed. The
// session must be idle.
func (s *Session) PurgeTombstones(space *Space, p Purge) error {
	iter, err := s.newIter(&pebble.IterOptions{
		LowerBound: space.key(nil, tombstoneKeys), UpperBound: space.key(nil, tombstoneKeys+1),
	})
	if err != nil {
		return err
	}
	for more := iter.First(); more && err == nil; more = iter.Next() {
		var made int64
		if made, _, err = decodeTombstone(iter.Value()); err == nil && made+p.Grace < p.Now {
			err = s.purgeTombstone(iter.Key(), iter.Value())
		}
	}
	return cmp.Or(err, iter.Close(), s.Commit())
}

// purgeTombstone deletes a range tombstone unless it has just been made anew.
// Only exclusive sessions make them, so a shared hold keeps it as it is.
func (s *Session) purgeTombstone(key, seen []byte) error {
	if err := s.Share(); err != nil {
		return err
	}
	current, err := s.db.get(key)
	if err == nil && bytes.Equal(current, seen) {
		err = s.batch.Delete(key, nil)
	}
	return cmp.Or(err, s.Commit())
}
