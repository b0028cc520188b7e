package engine

import (
	"slices"
	"time"

	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/query"
	"github.com/partita-db/partita/internal/cql/rowkey"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/engine/storage"
)

// builder gathers the cells that one statement writes to one row.
type builder struct {
	live, dead storage.Stamp
	cells      []storage.Cell
	paths      []byte
	parts      [][]byte
}

func (b *builder) setStamps(timestamp int64, ttl int32, now int64) {
	b.live = storage.Stamp{Timestamp: timestamp}
	if ttl != 0 {
		b.live.TTL, b.live.Deadline = ttl, now+int64(ttl)
	}
	b.dead = storage.Stamp{Timestamp: timestamp, Deadline: now, Dead: true}
}

// set adds a cell, which for a null value is a tombstone.
func (b *builder) set(slot storage.Slot, path, value []byte) *storage.Cell {
	stamp := b.live
	if value == nil {
		stamp = b.dead
	}
	b.cells = append(b.cells, storage.Cell{Slot: slot, Stamp: stamp, Path: path, Value: value})
	return &b.cells[len(b.cells)-1]
}

// path returns what was just appended to b.paths, which becomes the longer one.
func (b *builder) path(longer []byte) []byte {
	path := longer[len(b.paths):]
	b.paths = longer
	return path
}

// setKey adds the cell of a set's element or a map's key.
func (b *builder) setKey(c *schema.Column, key, value []byte) {
	typ := c.Type.Elems[0]
	cell := b.set(storage.ColumnSlot(c.ID), b.path(typ.AppendKey(b.paths, key)), value)
	if value != nil && !typ.KeyIsLossless() {
		cell.Element = key
	}
}

// addRow works out what a statement's operations do to one row.
func (w *writer) addRow(at place, plan *query.Write, ops []*query.Operation, clustering [][]byte) error {
	if plan.DeletesRows() && w.ordered {
		w.versions = append(w.versions, version{place: at})
		return nil
	}
	b := &w.builder
	b.cells, b.paths = b.cells[:0], b.paths[:0]
	regular := at.suffix()[0] == rowkey.RowMark
	if plan.DeletesRows() {
		b.set(storage.RowDeletion, nil, nil)
	} else if plan.Verb == query.Insert && regular {
		b.set(storage.RowMarker, nil, []byte{})
	}
	var spelling []byte
	if regular && !at.table.keepsClustering {
		spelling = b.path(joinClustering(b.paths, clustering))
		b.set(storage.Clustering, nil, spelling).Stamp = storage.Stamp{Timestamp: b.live.Timestamp}
	}
	for _, op := range ops {
		key, value, err := op.Operands(&w.env)
		switch {
		case err != nil || op.Skips(key, value):
		case op.Column.Type.Kind == types.KindCounter:
			err = w.addCounter(at, op, value, spelling)
		case op.NeedsRead():
			err = w.addAfterRead(at, op, key, value)
		case op.Column.Type.IsMultiCell():
			err = w.addElements(op, key, value)
		default:
			b.set(storage.ColumnSlot(op.Column.ID), nil, value)
		}
		if err != nil {
			return err
		}
	}
	w.guard.addRow(clustering, b.cells, at.table)
	if len(b.cells) > 1 || len(b.cells) == 1 && spelling == nil {
		start := len(w.buf)
		w.buf = storage.AppendRow(w.buf, b.cells)
		w.versions = append(w.versions, version{at, b.live.Timestamp, w.buf[start:]})
	}
	return nil
}

// addElements changes a multi-cell column without reading it.
func (w *writer) addElements(op *query.Operation, key, value []byte) (err error) {
	b, c := &w.builder, op.Column
	slot := storage.ColumnSlot(c.ID)
	switch op.Action {
	case query.Clear:
		b.set(slot, nil, nil)
	case query.Replace:
		// The tombstone is just older than the new elements, so it spares them.
		b.set(slot, nil, nil).Timestamp--
	case query.SetKey:
		b.setKey(c, key, value)
		return nil
	case query.SetField:
		b.set(slot, b.path(appendField(b.paths, op.Field)), value)
		return nil
	case query.Discard:
		b.parts, err = op.Discarded(b.parts[:0], value)
		for _, key := range b.parts {
			b.setKey(c, key, nil)
		}
		return err
	}
	if value == nil {
		return nil
	}
	if b.parts, err = c.Type.Split(b.parts[:0], value); err != nil {
		return err
	}
	switch c.Type.Kind {
	case types.KindList:
		position := w.engine.listPositions.Take(time.Now().UnixNano(), len(b.parts))
		if op.Action == query.Prepend {
			position = -(position + int64(len(b.parts)) - 1)
		}
		for i, element := range b.parts {
			b.set(slot, b.path(appendPosition(b.paths, position+int64(i))), element)
		}
	case types.KindSet:
		for _, element := range b.parts {
			b.setKey(c, element, []byte{})
		}
	case types.KindMap:
		for entry := range slices.Chunk(b.parts, 2) {
			b.setKey(c, entry[0], entry[1])
		}
	default:
		for i, field := range b.parts {
			if field != nil {
				b.set(slot, b.path(appendField(b.paths, i)), field)
			}
		}
	}
	return nil
}

// addAfterRead makes a change that depends on the column's value: to a list by
// index or by value, or to a number or text by adding to it.
func (w *writer) addAfterRead(at place, op *query.Operation, key, value []byte) error {
	b, slot := &w.builder, storage.ColumnSlot(op.Column.ID)
	current, err := w.liveCells(at, slot)
	if err != nil {
		return err
	}
	switch op.Action {
	case query.SetIndex:
		i, err := op.ListIndex(key, len(current))
		if err == nil && !types.IsUnset(value) {
			b.set(slot, current[i].Path, value)
		}
		return err
	case query.Discard:
		b.parts, err = op.Discarded(b.parts[:0], value)
		discarded := query.Among(b.parts)
		for _, cell := range current {
			if discarded(cell.Value) {
				b.set(slot, cell.Path, nil)
			}
		}
	default:
		for _, cell := range current {
			if value, err = eval.Arithmetic('+', op.Column.Type, cell.Value, value); err == nil {
				b.set(slot, nil, value)
			}
		}
	}
	return err
}

// liveCells returns a column's cells as stored, and as changed so far by the
// statement, though not by others in its batch. As in Cassandra, stored
// tombstones do not hide the statement's own cells from it.
func (w *writer) liveCells(at place, slot storage.Slot) ([]storage.Cell, error) {
	live := func(row []byte) (found []storage.Cell) {
		var cells storage.Cells
		for cells.Reset(row); cells.Next(); {
			if cells.Slot == slot && cells.LiveAt(w.now) && !at.table.whole.dropped(slot, cells.Timestamp) {
				found = append(found, cells.Cell)
			}
		}
		return found
	}
	row, err := w.stored(at)
	if err == nil {
		row, err = storage.Merge(nil, storage.AppendRow(nil, live(row)), storage.AppendRow(nil, w.builder.cells))
	}
	return live(row), err
}
