package engine

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/query"
	"github.com/partita-db/partita/internal/cql/rowkey"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/engine/storage"
)

// An index's entry is a term, in order-preserving form, followed by the key of
// a row that had it; the entry's value is the term's length. Entries are written
// with their rows and never read the old value, so some go stale. A read tests
// each row that an entry leads to, and the sweeper removes the stale ones.
//
// A vector index has no entries: ANN compares with every row.

const (
	// maxRangeEntries is how many entries a range of terms may have before a scan
	// of the table is cheaper than sorting them for every page.
	maxRangeEntries = 20_000
	// maxTerm is where a term is cut short. None is then a prefix of another,
	// and values that share one are told apart when their rows are tested.
	maxTerm = 1 << 10
	// maxAttachedValue is the most that Cassandra puts in a storage-attached index.
	maxAttachedValue = 8 << 10
)

type index struct {
	*schema.Index
	column   *schema.Column
	space    *storage.Space
	analyzer query.Analyzer
}

func newIndex(t *schema.Table, def *schema.Index, space *storage.Space) *index {
	return &index{def, t.Column(def.Column), space, query.AnalyzerOf(def)}
}

// index returns the table's index of that name, or nil.
func (t *table) index(def *schema.Index) *index {
	for _, x := range t.indexes {
		if x.Name == def.Name {
			return x
		}
	}
	return nil
}

// appendTerm appends the term for a value; for a map's entry, also its key.
func (x *index) appendTerm(dst, key, value []byte) []byte {
	term := x.appendWholeTerm(dst, key, value)
	return term[:min(len(term), len(dst)+maxTerm)]
}

func (x *index) appendWholeTerm(dst, key, value []byte) []byte {
	switch typ := x.column.Type; x.Part {
	case syntax.IndexEntries:
		return typ.Elems[1].AppendKey(typ.Elems[0].AppendKey(dst, key), value)
	case syntax.IndexKeys:
		return typ.Elems[0].AppendKey(dst, x.analyzer.Fold(value))
	case syntax.IndexValues:
		return typ.Elems[len(typ.Elems)-1].AppendKey(dst, x.analyzer.Fold(value))
	default:
		return typ.AppendKey(dst, x.analyzer.Fold(value))
	}
}

// indexer derives entries from rows, reusing its buffers.
type indexer struct {
	decoder        rowkey.Decoder
	keys           [][]byte
	element, entry []byte
}

// terms calls yield with what x indexes in a version of a row.
func (ix *indexer) terms(x *index, at place, row []byte, yield func(key, value []byte) error) error {
	if x.column.IsKey() {
		return ix.keyTerm(x, at, row, yield)
	}
	typ, slot := x.column.Type, storage.ColumnSlot(x.column.ID)
	var cells storage.Cells
	for cells.Reset(row); cells.Next(); {
		if cells.Slot != slot || cells.Dead {
			continue
		}
		var key []byte
		value := cells.Value
		if cells.Path != nil && typ.Kind != types.KindList {
			ix.element = appendElement(slices.Grow(ix.element[:0], 1), typ, &cells.Cell)
			if x.Part == syntax.IndexEntries {
				key = ix.element
			} else if x.Part == syntax.IndexKeys || typ.Kind == types.KindSet {
				value = ix.element
			}
		}
		if err := yield(key, value); err != nil {
			return err
		}
	}
	return cells.Err()
}

func (ix *indexer) keyTerm(x *index, at place, row []byte, yield func(key, value []byte) error) (err error) {
	t := at.table
	ix.keys = slices.Grow(ix.keys[:0], len(t.Columns))[:len(t.Columns)]
	written := false
	var cells storage.Cells
	for cells.Reset(row); err == nil && cells.Next(); {
		if cells.Slot == storage.Clustering {
			err = splitClustering(t.Table, cells.Value, ix.keys)
		} else {
			written = written || !cells.Dead
		}
	}
	switch {
	case err != nil || cells.Err() != nil || !written:
		return cmp.Or(err, cells.Err())
	case x.column.Kind == schema.PartitionKey:
		_, err = ix.decoder.Partition(t.Table, at.key, ix.keys)
	case at.suffix()[0] == rowkey.StaticMark:
		return nil
	case t.keepsClustering:
		err = ix.decoder.Clustering(t.Table, at.suffix(), ix.keys)
	}
	if err != nil {
		return err
	}
	return yield(nil, ix.keys[x.column.Position])
}

// entries calls yield with each of a row's entries, and the length of its term.
func (ix *indexer) entries(x *index, at place, row []byte, yield func(entry []byte, termLen int) error) error {
	if !query.HasEntries(x.column) {
		return nil
	}
	return ix.terms(x, at, row, func(key, value []byte) error {
		ix.entry = x.appendTerm(ix.entry[:0], key, value)
		termLen := len(ix.entry)
		if x.column.Kind == schema.PartitionKey {
			ix.entry = append(append(ix.entry, at.partition()...), rowkey.StaticMark)
		} else {
			ix.entry = append(ix.entry, at.key...)
		}
		return yield(ix.entry, termLen)
	})
}

func (ix *indexer) put(s *storage.Session, x *index, at place, row []byte) error {
	return ix.entries(x, at, row, func(entry []byte, termLen int) error {
		return s.PutEntry(x.space, entry, binary.AppendUvarint(entry, uint64(termLen))[len(entry):])
	})
}

// entryRow returns the row key in the entry under a cursor.
func entryRow(c *storage.Cursor, entry []byte) ([]byte, error) {
	value, err := c.Value()
	termLen, n := binary.Uvarint(value)
	if err != nil || n <= 0 || termLen >= uint64(len(entry)) {
		return nil, cmp.Or(err, storage.ErrCorrupt)
	}
	return entry[termLen:], nil
}

// checkSizes refuses, or warns of, a value that Cassandra would not index.
func (ix *indexer) checkSizes(v *version, result *backend.Result) error {
	for _, x := range v.table.indexes {
		err := ix.terms(x, v.place, v.row, func(key, value []byte) error { return x.check(v.table, key, value, result) })
		if err != nil {
			return err
		}
	}
	return nil
}

func (x *index) check(t *table, key, value []byte, result *backend.Result) error {
	size := len(value)
	if x.Part == syntax.IndexEntries {
		const framing = 6 // of a composite of two parts
		size += len(key) + framing
	}
	switch {
	case !x.StorageAttached && size >= math.MaxUint16:
		return diag.Invalidf("Cannot index value of size %d for index %s on %s(%s) (maximum allowed size=%d)",
			size, x.Name, t.Table, x.Column, math.MaxUint16)
	case x.StorageAttached && x.column.Type.Kind == types.KindVector:
		return query.CheckVector(x.Similarity(), value)
	case x.StorageAttached && size > maxAttachedValue:
		warning := fmt.Sprintf("Value of column '%s' is over 8KiB: Cassandra would refuse it, or leave it out of index %s", x.Column, x.Name)
		if !slices.Contains(result.Warnings, warning) {
			result.Warnings = append(result.Warnings, warning)
		}
	}
	return nil
}

// build indexes the rows that a table already has. The session is exclusive.
func (s *session) build(ctx context.Context, t *table, x *index) error {
	return s.inChunks(ctx, t.space, func(c *storage.Cursor, key []byte) error {
		at, err := s.placeOf(t, key)
		row, err2 := c.Value()
		if err = cmp.Or(err, err2); err != nil {
			return err
		}
		return s.writer.indexer.put(s.store, x, at, row)
	}, s.store.Checkpoint)
}

// Candidates implements read.Cursor.
func (c *cursor) Candidates(tests []query.Test, within rowkey.Range) iter.Seq[[]byte] {
	x := c.table.index(tests[0].Index)
	if tests[0].Op.IsRange() {
		return c.candidatesInRange(x, tests, within)
	}
	term := x.appendTerm(nil, tests[0].Key, tests[0].Value)
	entries := rowkey.Range{Lo: slices.Concat(term, within.Lo), Hi: slices.Concat(term, within.Hi)}
	return func(yield func([]byte) bool) {
		c.walkEntries(x, entries, func(_ *storage.Cursor, entry []byte) bool { return yield(entry[len(term):]) })
	}
}

func (c *cursor) candidatesInRange(x *index, tests []query.Test, within rowkey.Range) iter.Seq[[]byte] {
	entries := rowkey.WholeTable
	for _, test := range tests {
		term := x.appendTerm(nil, nil, test.Value)
		switch whole := len(term) < maxTerm; {
		case test.Op == syntax.Greater && whole:
			entries.Lo = rowkey.AppendSuccessor(nil, term)
		case test.Op == syntax.Greater || test.Op == syntax.GreaterEq:
			entries.Lo = term
		case test.Op == syntax.Less && whole:
			entries.Hi = term
		default:
			entries.Hi = rowkey.AppendSuccessor(nil, term)
		}
	}
	var keys [][]byte
	seen := 0
	c.walkEntries(x, entries, func(at *storage.Cursor, entry []byte) bool {
		key, err := entryRow(at, entry)
		if at.Fail(err); err == nil && within.Contains(key) {
			keys = append(keys, bytes.Clone(key))
		}
		seen++
		return seen <= maxRangeEntries
	})
	if seen > maxRangeEntries {
		return nil
	}
	slices.SortFunc(keys, bytes.Compare)
	return slices.Values(slices.CompactFunc(keys, bytes.Equal))
}

func (c *cursor) walkEntries(x *index, entries rowkey.Range, yield func(at *storage.Cursor, entry []byte) bool) {
	if entries.Empty() {
		return
	}
	fork, err := c.Fork(x.space)
	if err != nil {
		c.Fail(err)
		return
	}
	defer func() { c.Fail(fork.Close()) }()
	fork.Bound(entries)
	for entry := fork.SeekGE(entries.Lo); entry != nil && yield(fork, entry); {
		entry = fork.Next()
	}
}
