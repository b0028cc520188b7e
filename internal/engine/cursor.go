package engine

import (
	"encoding/binary"

	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/engine/storage"
)

// loader says what to make of each slot of a table's rows, for one statement.
type loader struct {
	slots           []slot
	regular, static []int // the positions that it sets
}

// slot is a column as a loader sees it. Cells in a slot without one, such as
// those of a dropped column, count for nothing.
type slot struct {
	column                     *schema.Column
	position                   int
	multiCell, wanted, stamped bool
	// cut is set after DROP ... USING TIMESTAMP, which hides the cells up to then.
	cut *schema.DroppedColumn
}

// newLoader returns a loader that gives the wanted columns' values and the
// stamped ones' stamps. Any column keeps a row alive.
func newLoader(t *schema.Table, wanted, stamped []*schema.Column) *loader {
	l := &loader{slots: make([]slot, storage.ColumnSlot(t.NextColumnID)+1)}
	for _, c := range t.Columns {
		if !c.IsKey() {
			l.slots[storage.ColumnSlot(c.ID)] = slot{column: c, position: c.Position, multiCell: c.Type.IsMultiCell()}
		}
	}
	for i, d := range t.Dropped {
		if d.ID != 0 {
			l.slots[storage.ColumnSlot(d.ID)].cut = &t.Dropped[i]
		}
	}
	for _, c := range stamped {
		l.want(c).stamped = true
	}
	for _, c := range wanted {
		l.want(c)
	}
	return l
}

func (l *loader) want(c *schema.Column) *slot {
	s := &l.slots[storage.ColumnSlot(c.ID)]
	switch {
	case s.wanted:
	case c.Kind == schema.Static:
		l.static = append(l.static, c.Position)
	case c.Kind == schema.Regular:
		l.regular = append(l.regular, c.Position)
	}
	s.wanted = true
	return s
}

func (l *loader) ignores(s storage.Slot) bool {
	return int(s) >= len(l.slots) || l.slots[s].column == nil
}

func (s *slot) hides(timestamp int64) bool { return s.cut != nil && timestamp <= s.cut.Timestamp }

// dropped reports whether a cell can never be read again.
func (l *loader) dropped(s storage.Slot, timestamp int64) bool {
	if int(s) < len(l.slots) && l.slots[s].cut != nil {
		return l.slots[s].hides(timestamp)
	}
	return l.ignores(s)
}

// cursor is a read.Cursor on a table in storage.
type cursor struct {
	storage.Cursor
	session *session
	table   *table
	loader  *loader
	now     int64

	cells     storage.Cells
	staticRow []byte
	assembled [2][]byte // the values of multi-cell columns: regular, then static
}

// Load implements read.Cursor.
func (c *cursor) Load(row *eval.Row, static bool) (live bool, tombstones int, err error) {
	data, err := c.Value()
	if err != nil {
		return false, 0, err
	}
	if static {
		c.staticRow = append(c.staticRow[:0], data...)
		data = c.staticRow
	}
	return c.decode(data, row, static)
}

func (c *cursor) decode(data []byte, row *eval.Row, static bool) (live bool, tombstones int, err error) {
	positions, buf := c.loader.regular, &c.assembled[0]
	if static {
		positions, buf = c.loader.static, &c.assembled[1]
	}
	for _, p := range positions {
		row.Values[p], row.Stamps[p] = nil, row.Stamps[p][:0]
	}
	*buf = (*buf)[:0]
	cells, deleted := &c.cells, false
	cells.Reset(data)
	for more := cells.Next(); more; {
		switch {
		case cells.Slot == storage.RowMarker:
			live = cells.LiveAt(c.now)
		case cells.Slot == storage.RowDeletion:
			deleted = true
		case cells.Slot == storage.Clustering:
			if err := splitClustering(c.table.Table, cells.Value, row.Values); err != nil {
				return false, 0, err
			}
		case c.loader.ignores(cells.Slot), c.loader.slots[cells.Slot].hides(cells.Timestamp):
		case c.loader.slots[cells.Slot].multiCell:
			var elements, dead int
			elements, dead, more = c.assemble(&c.loader.slots[cells.Slot], row, buf)
			live, tombstones = live || elements > 0, tombstones+dead
			continue
		case cells.LiveAt(c.now):
			live = true
			if s := &c.loader.slots[cells.Slot]; s.wanted {
				if row.Values[s.position] = cells.Value; s.stamped {
					row.Stamps[s.position] = append(row.Stamps[s.position], c.stamp())
				}
			}
		default:
			tombstones++
		}
		more = cells.Next()
	}
	// Without clustering columns, a deleted row is a deleted partition, which
	// Cassandra does not count.
	if deleted && !live && tombstones == 0 && len(c.table.Clustering) > 0 {
		tombstones = 1
	}
	return live, tombstones, cells.Err()
}

func (c *cursor) stamp() eval.Stamp {
	stamp := eval.Stamp{Timestamp: c.cells.Timestamp, Live: true}
	if c.cells.TTL != 0 {
		stamp.TTL = int32(c.cells.Deadline - c.now)
	}
	return stamp
}

// assemble walks all the cells of a multi-cell column and, if it is wanted,
// serialises the live ones as its value.
func (c *cursor) assemble(s *slot, row *eval.Row, buf *[]byte) (elements, tombstones int, more bool) {
	cells, typ := &c.cells, s.column.Type
	out, start, parts := *buf, len(*buf), 0
	if s.wanted && typ.Kind != types.KindUser {
		out = append(out, 0, 0, 0, 0)
	}
	// padTo writes the null fields of a user type that come before field n.
	padTo := func(n int) {
		for ; parts < n; parts++ {
			if out = types.AppendPart(out, nil); s.stamped {
				row.Stamps[s.position] = append(row.Stamps[s.position], eval.Stamp{})
			}
		}
	}
	first := cells.Slot
	for more = true; more && cells.Slot == first; more = cells.Next() {
		if s.hides(cells.Timestamp) {
			continue
		}
		if !cells.LiveAt(c.now) {
			tombstones += min(len(cells.Path), 1)
			continue
		}
		if elements++; !s.wanted {
			continue
		}
		switch typ.Kind {
		case types.KindUser:
			padTo(fieldOf(cells.Path))
		case types.KindSet, types.KindMap:
			at := len(out)
			out = appendElement(append(out, 0, 0, 0, 0), typ, &cells.Cell)
			binary.BigEndian.PutUint32(out[at:], uint32(len(out)-at-4))
		}
		if parts++; typ.Kind != types.KindSet {
			out = types.AppendPart(out, cells.Value)
		}
		if s.stamped {
			row.Stamps[s.position] = append(row.Stamps[s.position], c.stamp())
		}
	}
	if s.wanted && elements > 0 {
		if typ.Kind == types.KindUser {
			padTo(len(typ.Fields))
		} else {
			binary.BigEndian.PutUint32(out[start:], uint32(elements))
		}
		row.Values[s.position], *buf = out[start:], out
	}
	return elements, tombstones, more
}
