package engine

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/partita-db/partita/internal/cql/rowkey"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/engine/storage"
)

// chunkKeys is how many keys a long job reads from one snapshot.
const chunkKeys = 1024

// sweepRows sweeps a chunk of a table's rows, and after the last its range
// tombstones. It returns where the next chunk starts, or nil.
func (s *session) sweepRows(t *table, from []byte) (next []byte, err error) {
	purge := storage.Purge{Now: s.engine.clock().Unix(), Grace: int64(t.Options.GCGrace), Dropped: t.whole.dropped}
	next, err = s.sweepChunk(t, t.space, from, func(c *storage.Cursor, _ []byte) (bool, error) {
		row, err := c.Value()
		return purge.Shrinks(row), err
	}, func(key []byte) error { return s.store.PurgeRow(t.space, key, purge) })
	if next == nil && err == nil {
		err = s.store.PurgeTombstones(t.space, purge)
	}
	return next, err
}

// sweepChunk calls remove, with other writers held off, for each key of a chunk
// that is garbage both before and after they are.
func (s *session) sweepChunk(t *table, space *storage.Space, from []byte,
	garbage func(c *storage.Cursor, key []byte) (bool, error), remove func(key []byte) error,
) (next []byte, err error) {
	var found [][]byte
	next, err = s.chunk(space, from, func(c *storage.Cursor, key []byte) error {
		is, err := garbage(c, key)
		if is {
			found = append(found, bytes.Clone(key))
		}
		return err
	})
	if err != nil || len(found) == 0 {
		return next, err
	}
	return next, s.exclusively(func() error {
		if s.state.tables[t.Table] != t {
			return nil // it was altered or dropped meanwhile
		}
		var c storage.Cursor
		for _, key := range found {
			if err := s.snapshot(); err != nil {
				return err
			}
			if s.store.Open(&c, space); !c.Find(key) {
				continue
			}
			still, err := garbage(&c, key)
			if still && err == nil {
				err = remove(key)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *session) sweepIndex(t *table, x *index, from []byte) (next []byte, err error) {
	return s.sweepChunk(t, x.space, from, func(c *storage.Cursor, entry []byte) (bool, error) {
		key, err := entryRow(c, entry)
		if err != nil {
			return false, err
		}
		at, err := s.placeOf(t, key)
		if err != nil {
			return false, err
		}
		rows, err := c.Fork(t.space)
		if err != nil {
			return false, err
		}
		current, err := s.yields(rows, x, at, entry)
		return !current, cmp.Or(err, rows.Close())
	}, func(entry []byte) error { return s.store.Delete(x.space, entry) })
}

// yields reports whether the row at a place still has an entry.
func (s *session) yields(rows *storage.Cursor, x *index, at place, entry []byte) (found bool, err error) {
	if x.column.Kind == schema.PartitionKey {
		rows.Bound(rowkey.Range{Lo: at.key, Hi: slices.Concat(at.partition(), rowkey.WholePartition.Hi)})
		return rows.SeekGE(at.key) != nil, nil
	}
	if !rows.Find(at.key) {
		return false, nil
	}
	row, err := rows.Value()
	if err != nil {
		return false, err
	}
	err = s.writer.indexer.entries(x, at, row, func(current []byte, _ int) error {
		found = found || bytes.Equal(current, entry)
		return nil
	})
	return found, err
}

// placeOf returns the place of a stored key.
func (s *session) placeOf(t *table, key []byte) (place, error) {
	n, err := s.writer.indexer.decoder.Partition(t.Table, key, make([][]byte, len(t.PartitionKey)))
	if err == nil && n == len(key) {
		err = storage.ErrCorrupt
	}
	return place{t, key, n}, err
}

// inChunks visits every key of a space, and calls pause after each chunk.
func (s *session) inChunks(ctx context.Context, space *storage.Space, visit func(c *storage.Cursor, key []byte) error, pause func() error) (err error) {
	for from := []byte(nil); ctx.Err() == nil; {
		if from, err = s.chunk(space, from, visit); err == nil {
			err = pause()
		}
		if err != nil || from == nil {
			return err
		}
	}
	return ctx.Err()
}

// chunk visits some keys of a space, starting at from or else at the first, and
// then lets go of its snapshot. It returns the key after them, or nil.
func (s *session) chunk(space *storage.Space, from []byte, visit func(c *storage.Cursor, key []byte) error) (next []byte, err error) {
	if err := s.snapshot(); err != nil {
		return nil, err
	}
	keys := rowkey.WholeTable
	if from != nil {
		keys.Lo = from
	}
	var c storage.Cursor
	s.store.Open(&c, space)
	c.Bound(keys)
	key := c.SeekGE(keys.Lo)
	for n := 0; key != nil && n < chunkKeys; n, key = n+1, c.Next() {
		if err := visit(&c, key); err != nil {
			return nil, err
		}
	}
	next = bytes.Clone(key)
	return next, cmp.Or(c.Err(), s.store.Refresh())
}
