package engine

import (
	"bytes"
	"math"

	"github.com/partita-db/partita/internal/cql/query"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/engine/storage"
)

// increment is a change to a counter, made once the request cannot be refused.
type increment struct {
	place
	slot      storage.Slot
	by        int64
	timestamp int64
	spelling  []byte
}

func (w *writer) addCounter(at place, op *query.Operation, value, spelling []byte) error {
	slot := storage.ColumnSlot(op.Column.ID)
	if op.Action == query.Clear {
		// As in Cassandra, a deleted counter stays so whatever is added to it.
		w.builder.set(slot, nil, nil).Timestamp = math.MaxInt64
		return nil
	}
	by, err := op.Delta(value)
	w.increments = append(w.increments, increment{at, slot, by, w.builder.live.Timestamp, bytes.Clone(spelling)})
	return err
}

func (w *writer) increment(inc *increment) error {
	row, err := w.stored(inc.place)
	if err != nil {
		return err
	}
	total, stamp := inc.by, storage.Stamp{Timestamp: inc.timestamp}
	var cells storage.Cells
	for cells.Reset(row); cells.Next(); {
		switch {
		case cells.Slot == storage.RowDeletion && inc.timestamp <= cells.Timestamp, cells.Slot == inc.slot && cells.Dead:
			return nil
		case cells.Slot == inc.slot:
			total += types.AsInt(cells.Value)
			stamp.Timestamp = max(stamp.Timestamp, cells.Timestamp+1)
		}
	}
	b := &w.builder
	b.cells, b.live = b.cells[:0], stamp
	if inc.spelling != nil {
		b.set(storage.Clustering, nil, inc.spelling)
	}
	b.set(inc.slot, nil, types.Int64(total))
	b.paths = storage.AppendRow(b.paths[:0], b.cells)
	return w.store.Put(inc.table.space, inc.key, inc.partitionLen, inc.timestamp, b.paths)
}
