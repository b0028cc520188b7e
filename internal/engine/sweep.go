package engine

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/partita-db/partita/internal/cql/rowkey"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/engine/storage"
)

const (
	// The first sweep comes soon enough for a process that never runs for long.
	firstSweep  = 5 * time.Minute
	sweepPeriod = time.Hour
	// chunkKeys is how many keys a long job reads from one snapshot.
	chunkKeys = 1024
)

func (e *Engine) sweepPeriodically(ctx context.Context) {
	for pause := firstSweep; ; pause = sweepPeriod {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		if err := e.Sweep(ctx); err != nil && ctx.Err() == nil && !errors.Is(err, ErrClosed) {
			slog.Error("sweeping expired and deleted data", "error", err)
		}
	}
}

// Sweep removes what no read can return any more: expired values, tombstones
// past gc_grace_seconds, dropped columns and stale index entries. It finds them
// without holding up writers, and looks again under the lock before it acts.
func (e *Engine) Sweep(ctx context.Context) error {
	s := e.begin()
	err := s.err
	for _, t := range e.state.Load().tables {
		if err == nil {
			err = s.sweep(ctx, t)
		}
	}
	return cmp.Or(err, s.End())
}

// errTableChanged ends the sweep of a table that was altered or dropped under it.
var errTableChanged = errors.New("table changed")

func (s *session) sweep(ctx context.Context, t *table) error {
	purge := storage.Purge{Now: s.engine.clock().Unix(), Grace: int64(t.Options.GCGrace), Dropped: t.whole.dropped}
	err := s.sweepSpace(ctx, t, t.space, func(c *storage.Cursor, _ []byte) (bool, error) {
		row, err := c.Value()
		return purge.Shrinks(row), err
	}, func(key []byte) error { return s.store.PurgeRow(t.space, key, purge) })
	for _, x := range t.indexes {
		if err == nil {
			err = s.sweepIndex(ctx, t, x)
		}
	}
	if errors.Is(err, errTableChanged) {
		return nil
	}
	return cmp.Or(err, s.store.PurgeTombstones(t.space, purge))
}

// sweepSpace calls remove, with other writers held off, for each key that is
// garbage both before and after they are.
func (s *session) sweepSpace(ctx context.Context, t *table, space *storage.Space,
	garbage func(c *storage.Cursor, key []byte) (bool, error), remove func(key []byte) error,
) error {
	var found [][]byte
	var c storage.Cursor
	removeFound := func() error {
		if s.state.tables[t.Table] != t {
			return errTableChanged
		}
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
		found = found[:0]
		return nil
	}
	return s.inChunks(ctx, space, func(c *storage.Cursor, key []byte) error {
		is, err := garbage(c, key)
		if is {
			found = append(found, bytes.Clone(key))
		}
		return err
	}, func() error {
		if len(found) == 0 {
			return nil
		}
		return s.exclusively(removeFound)
	})
}

func (s *session) sweepIndex(ctx context.Context, t *table, x *index) error {
	return s.sweepSpace(ctx, t, x.space, func(c *storage.Cursor, entry []byte) (bool, error) {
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

// inChunks visits every key of a space. After each chunk it lets go of its
// snapshot and calls pause.
func (s *session) inChunks(ctx context.Context, space *storage.Space, visit func(c *storage.Cursor, key []byte) error, pause func() error) error {
	var c storage.Cursor
	for keys := rowkey.WholeTable; keys.Lo != nil; {
		if err := cmp.Or(ctx.Err(), s.snapshot()); err != nil {
			return err
		}
		s.store.Open(&c, space)
		c.Bound(keys)
		key := c.SeekGE(keys.Lo)
		for n := 0; key != nil && n < chunkKeys; n, key = n+1, c.Next() {
			if err := visit(&c, key); err != nil {
				return err
			}
		}
		keys.Lo = bytes.Clone(key)
		if err := cmp.Or(c.Err(), s.store.Refresh(), pause()); err != nil {
			return err
		}
	}
	return nil
}
