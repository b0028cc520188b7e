package storage

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"github.com/partita-db/partita/internal/cql/rowkey"
)

// pointDeletes is how many neighbouring keys are deleted one by one before the
// rest of their run goes in one range deletion. Pebble's reads slow down with
// every range deletion in memory, so those are kept for where they pay.
const pointDeletes = 1024

// A range tombstone's key is its partition, its timestamp (newest first) and its
// slice. Its value is the second at which it was made, and the slice again.
func tombstoneKey(dst []byte, space *Space, partition []byte, timestamp int64) []byte {
	return binary.BigEndian.AppendUint64(space.key(dst, tombstoneKeys, partition...), uint64(timestamp)^math.MaxInt64)
}

func decodeTombstone(value []byte) (made int64, slice rowkey.Range, err error) {
	var c Cells
	n, rest := c.number(value)
	slice.Lo, slice.Hi = c.bytes(rest)
	return int64(n), slice, c.Err()
}

// DeleteSlice stages the deletion of all that was written to a slice of a
// partition at or before the tombstone's timestamp, whenever it arrives. The
// session must be exclusive.
func (s *Session) DeleteSlice(space *Space, partition []byte, slice rowkey.Range, tombstone Stamp) error {
	space.highest = max(space.highest, tombstone.Timestamp)
	s.touched.add(groupOf(partition))
	bounds := append(appendBytes(nil, slice.Lo), slice.Hi...)
	prefix := space.key(nil, rowKeys, partition...)
	return cmp.Or(
		s.batch.Set(space.key(nil, highestKey), binary.BigEndian.AppendUint64(nil, uint64(space.highest)), nil),
		s.batch.Set(append(tombstoneKey(nil, space, partition, tombstone.Timestamp), bounds...),
			append(binary.AppendUvarint(nil, uint64(tombstone.Deadline)), bounds...), nil),
		s.rewriteRange(slices.Concat(prefix, slice.Lo), slices.Concat(prefix, slice.Hi), func(dst, row []byte) ([]byte, error) {
			return rewrite(dst, row, func(c *Cell) bool { return c.Timestamp > tombstone.Timestamp })
		}, s.outdates(space, partition, tombstone.Timestamp)),
	)
}

// covered reports whether a range tombstone hides a write to a row.
func (s *Session) covered(space *Space, partition, suffix []byte, timestamp int64) (covered bool, err error) {
	s.key = space.key(s.key[:0], tombstoneKeys, partition...)
	s.more = tombstoneKey(s.more[:0], space, partition, timestamp)
	iter, err := s.newIter(&pebble.IterOptions{LowerBound: s.key, UpperBound: rowkey.AppendSuccessor(nil, s.more)})
	if err != nil {
		return false, err
	}
	for more := iter.First(); more && !covered && err == nil; more = iter.Next() {
		var slice rowkey.Range
		_, slice, err = decodeTombstone(iter.Value())
		covered = slice.Contains(suffix)
	}
	return covered, cmp.Or(err, iter.Close())
}

// rewriteRange stages a new value for each key in a range, or its deletion
// where change appends nothing. With all set, change is known to keep nothing.
func (s *Session) rewriteRange(lo, hi []byte, change func(dst, value []byte) ([]byte, error), all bool) error {
	iter, err := s.newIter(&pebble.IterOptions{LowerBound: lo, UpperBound: hi})
	if err != nil {
		return err
	}
	var from []byte // the start of a pending range deletion
	deleted := 0
	for more := iter.First(); more && err == nil && (from == nil || !all); more = iter.Next() {
		if s.more, err = change(s.more[:0], iter.Value()); err != nil {
			break
		}
		if len(s.more) == 0 {
			if deleted++; deleted <= pointDeletes {
				err = s.batch.Delete(iter.Key(), nil)
			} else if from == nil {
				from = bytes.Clone(iter.Key())
			}
			continue
		}
		if from != nil {
			err = s.batch.DeleteRange(from, iter.Key(), nil)
		}
		if from, deleted = nil, 0; err == nil && !bytes.Equal(s.more, iter.Value()) {
			err = s.batch.Set(iter.Key(), s.more, nil)
		}
	}
	if inOneGroup(lo[prefixSize:], hi[prefixSize:]) {
		s.db.noteWalk(iter, keyRange{lo, hi})
	}
	if err = cmp.Or(err, iter.Close()); err != nil || from == nil {
		return err
	}
	return s.batch.DeleteRange(from, hi, nil)
}
