package types

import (
	"encoding/binary"

	"github.com/partita-db/partita/internal/cql/diag"
)

// A cursor walks the parts of a collection, tuple, user type or vector without
// allocating. It stops early on a malformed value, which err then reports.
type cursor struct {
	t     *Type
	rest  []byte
	left  int // parts that may still come
	width int // of a vector's elements, when they have no length before them
	short bool
}

func (t *Type) cursor(v []byte) cursor {
	c := cursor{t: t, rest: v, left: len(t.Elems)}
	switch {
	case t.Kind == KindVector:
		c.left, c.width = t.Dimension, t.Elems[0].packedWidth()
	case !t.IsCollection():
	case len(v) < 4 || AsInt(v[:4]) < 0:
		c.left, c.short = 0, true
	default:
		c.left, c.rest = int(AsInt(v[:4]))*len(t.Elems), v[4:]
	}
	return c
}

// packedWidth returns the size of t's values inside a vector, or 0 if each
// carries its length, as Cassandra has even some types of one size do.
func (t *Type) packedWidth() int {
	switch t.Kind {
	case KindTinyint, KindSmallint, KindDate, KindTime, KindCounter:
		return 0
	case KindVector:
		return t.Elems[0].packedWidth() * t.Dimension
	}
	return t.Width()
}

func (t *Type) hasFields() bool { return t.Kind == KindTuple || t.Kind == KindUser }

// next returns the next part, which is nil for a null.
func (c *cursor) next() (part []byte, ok bool) {
	if c.left == 0 || len(c.rest) == 0 && c.t.hasFields() {
		return nil, false
	}
	size, start := int64(c.width), 0
	switch {
	case c.width > 0:
	case c.t.Kind == KindVector:
		var u uint64
		if u, start = readVint(c.rest); start == 0 || int64(u) < 0 {
			return c.stop()
		}
		size = int64(u)
	case len(c.rest) < 4:
		return c.stop()
	default:
		size, start = int64(int32(binary.BigEndian.Uint32(c.rest))), 4
	}
	if size > int64(len(c.rest)-start) {
		return c.stop()
	}
	end := start + int(max(size, 0))
	if size >= 0 {
		part = c.rest[start:end:end]
	}
	c.left, c.rest = c.left-1, c.rest[end:]
	return part, true
}

func (c *cursor) stop() ([]byte, bool) {
	c.left, c.short = 0, true
	return nil, false
}

// err tells, once next has returned false, what was wrong with the value.
func (c *cursor) err() error {
	switch t := c.t; {
	case c.short && t.IsCollection():
		return diag.Invalidf("Not enough bytes to read a %s", t.Kind)
	case c.short:
		return diag.Invalidf("Not enough bytes to read a %s", t)
	case len(c.rest) == 0:
		return nil
	case t.hasFields():
		kind := map[Kind]string{KindTuple: "tuple", KindUser: "UDT"}[t.Kind]
		return diag.Invalidf("Invalid remaining data after end of %s value. Expected %d values for %s column, but got more",
			kind, len(t.Elems), t)
	case t.Kind == KindVector:
		return diag.Invalidf("Unexpected %d extraneous bytes after %s value", len(c.rest), t)
	default:
		return diag.Invalidf("Unexpected extraneous bytes after %s value", t.Kind)
	}
}

// Split appends to dst the parts of a collection (a map's keys and values in
// turn), tuple, user type or vector. They borrow from v. A null has no parts,
// and a tuple or user type may have fewer than its fields.
func (t *Type) Split(dst [][]byte, v []byte) ([][]byte, error) {
	if v == nil {
		return dst, nil
	}
	c := t.cursor(v)
	for part, ok := c.next(); ok; part, ok = c.next() {
		dst = append(dst, part)
	}
	return dst, c.err()
}

// Join appends to dst the value made of the parts, in the order given.
func (t *Type) Join(dst []byte, parts [][]byte) []byte {
	if t.IsCollection() {
		dst = binary.BigEndian.AppendUint32(dst, uint32(len(parts)/len(t.Elems)))
	}
	for _, part := range parts {
		switch {
		case t.Kind != KindVector:
			dst = AppendPart(dst, part)
		case t.Elems[0].packedWidth() > 0:
			dst = append(dst, part...)
		default:
			dst = append(appendVint(dst, uint64(len(part))), part...)
		}
	}
	return notNull(dst)
}

// AppendPart appends one element of a collection or field of a tuple: its
// length, or -1 for null, and its bytes.
func AppendPart(dst, part []byte) []byte {
	if part == nil {
		return append(dst, 0xFF, 0xFF, 0xFF, 0xFF)
	}
	return append(binary.BigEndian.AppendUint32(dst, uint32(len(part))), part...)
}

// notNull keeps an append of nothing to nil from being read as null.
func notNull(v []byte) []byte {
	if v == nil {
		return []byte{}
	}
	return v
}
