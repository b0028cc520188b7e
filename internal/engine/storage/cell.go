package storage

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
)

// ErrCorrupt reports stored bytes that no release of Partita wrote.
var ErrCorrupt = errors.New("the stored data is damaged: a row cannot be decoded")

// Slot says what a cell is about. A row's cells are sorted by it.
type Slot uint32

// The slots before the first column's.
const (
	// RowDeletion holds the tombstone that DELETE leaves on a whole row.
	RowDeletion Slot = iota
	// RowMarker holds the cell by which INSERT keeps a row of nulls alive.
	RowMarker
	// Clustering holds the clustering values, where the key does not keep them.
	Clustering
)

// ColumnSlot returns the slot of the column with this ID, which is at least 1.
func ColumnSlot(id uint32) Slot { return Clustering + Slot(id) }

// Stamp says when a cell was written and how long it lasts.
type Stamp struct {
	Timestamp int64
	// Deadline is the second at which a cell with a TTL expires, or at which a
	// tombstone was made.
	Deadline int64
	TTL      int32
	Dead     bool // the cell is a tombstone
}

// LiveAt reports whether the cell has a value at a given second.
func (s *Stamp) LiveAt(now int64) bool { return !s.Dead && (s.TTL == 0 || now < s.Deadline) }

// Cell is the unit of reconciliation: a column's value, or one element of a
// multi-cell column. In such a column, the cell without a Path is the tombstone
// of everything older.
type Cell struct {
	Slot Slot
	Stamp
	Path    []byte // sorts the elements
	Element []byte // a set's element or map's key, where Path does not keep it
	Value   []byte
}

func compareCells(a, b *Cell) int {
	if a.Slot != b.Slot {
		return cmp.Compare(a.Slot, b.Slot)
	}
	return bytes.Compare(a.Path, b.Path)
}

// beats reports whether c wins over another version of itself. The order is
// total, so versions may meet in any sequence. At one timestamp it is
// Cassandra's: a tombstone, then the later expiry, then the greater bytes.
func (c *Cell) beats(o *Cell) bool {
	switch {
	case c.Timestamp != o.Timestamp:
		// A row keeps the spelling of its key that it was first written with.
		return c.Timestamp > o.Timestamp != (c.Slot == Clustering)
	case c.Dead != o.Dead:
		return c.Dead
	case c.Deadline != o.Deadline:
		return c.Deadline > o.Deadline
	case c.TTL != o.TTL:
		return c.TTL < o.TTL
	}
	return cmp.Or(bytes.Compare(c.Value, o.Value), bytes.Compare(c.Element, o.Element)) > 0
}

// A row is stored as its cells, in order, each as
//
//	slot | flags | [timestamp] | [TTL] | [deadline] | [path] | [element] | [value]
//
// The timestamp takes 8 bytes, and is left out when it is the previous cell's.
// Other numbers are varints, and byte strings follow their length.
const (
	flagDead = 1 << iota
	flagExpiring
	flagTimestamp
	flagPath
	flagElement
)

// encoder appends cells, in order, to a row.
type encoder struct {
	buf       []byte
	timestamp int64
}

func (e *encoder) add(c *Cell) {
	buf := binary.AppendUvarint(e.buf, uint64(c.Slot))
	at := len(buf)
	buf = append(buf, 0)
	var flags byte
	if c.Timestamp != e.timestamp {
		flags, e.timestamp = flagTimestamp, c.Timestamp
		buf = binary.LittleEndian.AppendUint64(buf, uint64(c.Timestamp))
	}
	if c.Dead {
		flags |= flagDead
		buf = binary.AppendUvarint(buf, uint64(c.Deadline))
	} else if c.TTL != 0 {
		flags |= flagExpiring
		buf = binary.AppendUvarint(binary.AppendUvarint(buf, uint64(c.TTL)), uint64(c.Deadline))
	}
	if c.Path != nil {
		flags |= flagPath
		buf = appendBytes(buf, c.Path)
	}
	if c.Element != nil {
		flags |= flagElement
		buf = appendBytes(buf, c.Element)
	}
	if !c.Dead {
		buf = appendBytes(buf, c.Value)
	}
	buf[at], e.buf = flags, buf
}

func appendBytes(dst, v []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(v))), v...)
}

// Cells walks a stored row. The cell borrows the row's bytes.
type Cells struct {
	Cell
	rest    []byte
	damaged bool
}

// Reset starts on a row, before its first cell.
func (c *Cells) Reset(row []byte) { c.rest, c.Timestamp, c.damaged = row, 0, false }

// Next moves to the next cell, if there is one.
func (c *Cells) Next() bool {
	b := c.rest
	if len(b) == 0 {
		return false
	}
	slot, b := c.number(b)
	if len(b) == 0 {
		return c.fail()
	}
	flags, b := b[0], b[1:]
	if flags&flagTimestamp != 0 {
		if len(b) < 8 {
			return c.fail()
		}
		c.Timestamp, b = int64(binary.LittleEndian.Uint64(b)), b[8:]
	}
	c.Slot, c.Dead, c.TTL, c.Deadline, c.Path, c.Element, c.Value = Slot(slot), flags&flagDead != 0, 0, 0, nil, nil, nil
	if flags&^flagTimestamp != 0 {
		b = c.extras(flags, b)
	}
	if !c.Dead {
		c.Value, b = c.bytes(b)
	}
	c.rest = b
	return !c.damaged
}

func (c *Cells) extras(flags byte, b []byte) []byte {
	var n uint64
	if flags&flagExpiring != 0 {
		n, b = c.number(b)
		c.TTL = int32(n)
	}
	if flags&(flagExpiring|flagDead) != 0 {
		n, b = c.number(b)
		c.Deadline = int64(n)
	}
	if flags&flagPath != 0 {
		c.Path, b = c.bytes(b)
	}
	if flags&flagElement != 0 {
		c.Element, b = c.bytes(b)
	}
	return b
}

func (c *Cells) number(b []byte) (uint64, []byte) {
	if len(b) > 0 && b[0] < 0x80 {
		return uint64(b[0]), b[1:]
	}
	return c.longNumber(b)
}

func (c *Cells) longNumber(b []byte) (uint64, []byte) {
	v, n := binary.Uvarint(b)
	if n <= 0 {
		c.fail()
		return 0, nil
	}
	return v, b[n:]
}

func (c *Cells) bytes(b []byte) (v, rest []byte) {
	n, b := c.number(b)
	if n > uint64(len(b)) {
		c.fail()
		return nil, nil
	}
	return b[:n:n], b[n:]
}

func (c *Cells) fail() bool {
	c.rest, c.damaged = nil, true
	return false
}

// Err reports whether the walk ended because the row is damaged.
func (c *Cells) Err() error {
	if c.damaged {
		return ErrCorrupt
	}
	return nil
}
