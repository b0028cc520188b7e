package engine

import (
	"bytes"
	"cmp"
	"context"

	"github.com/partita-db/partita/internal/engine/storage"
)

// Usage returns what the database takes of its disk.
func (e *Engine) Usage() (storage.Usage, error) {
	s := e.begin()
	if s.engine == nil {
		return storage.Usage{}, s.err
	}
	defer e.active.Done() // End would wait for a sync
	return e.db.Usage(), nil
}

// Size is an amount of stored rows, dead ones included, before compression.
type Size struct{ Rows, Bytes int64 }

// TableSize is what Survey finds in a table.
type TableSize struct {
	Keyspace, Name string
	Total          Size
	Largest        Size  // of any partition, by each measure
	Large          int64 // partitions past either measure of the size given
}

// Survey reads every row, and calls rest often, holding no snapshot.
func (e *Engine) Survey(ctx context.Context, large Size, rest func()) ([]TableSize, error) {
	s := e.begin()
	var sizes []TableSize
	err := s.err
	for _, t := range e.state.Load().tables {
		if err == nil {
			sizes = append(sizes, TableSize{Keyspace: t.Keyspace, Name: t.Name})
			err = s.survey(ctx, t, &sizes[len(sizes)-1], large, rest)
		}
	}
	return sizes, cmp.Or(err, s.End())
}

func (s *session) survey(ctx context.Context, t *table, found *TableSize, large Size, rest func()) error {
	var partition []byte
	var size Size
	endPartition := func() {
		found.Total = Size{found.Total.Rows + size.Rows, found.Total.Bytes + size.Bytes}
		found.Largest = Size{max(found.Largest.Rows, size.Rows), max(found.Largest.Bytes, size.Bytes)}
		if size.Rows > large.Rows || size.Bytes > large.Bytes {
			found.Large++
		}
		size = Size{}
	}
	defer endPartition()
	return s.inChunks(ctx, t.space, func(c *storage.Cursor, key []byte) error {
		if partition == nil || !bytes.HasPrefix(key, partition) {
			at, err := s.placeOf(t, key)
			if err != nil {
				return err
			}
			endPartition()
			partition = append(partition[:0], at.partition()...)
		}
		row, err := c.Value()
		size = Size{size.Rows + 1, size.Bytes + int64(len(key)-len(partition)+len(row))}
		return err
	}, func() error {
		rest()
		return nil
	})
}
