// Package codec turns Go values into CQL's bytes and back, without reflection. It
// is for the code that `partita gen` writes.
//
// A decoder copies what it keeps. It reads null, and the value of no bytes that
// CQL allows even an int, as the zero value.
package codec

import (
	"github.com/partita-db/partita"
	"github.com/partita-db/partita/internal/cql/types"
)

// Codec pairs a CQL type with the Go type T.
type Codec[T any] struct {
	typ *types.Type
	// encode never returns null, and decode is never given it.
	encode func(T) ([]byte, error)
	decode func([]byte) T
	isNil  func(T) bool // set if T has a nil
}

// Type is any Codec.
type Type interface{ cql() *types.Type }

func (c *Codec[T]) cql() *types.Type { return c.typ }

// Encode encodes a value that is not null: a nil slice or map is an empty one.
func (c *Codec[T]) Encode(v T) partita.Arg {
	data, err := c.encode(v)
	return partita.Arg{Bytes: data, Err: err}
}

// EncodeNil is Encode, except that nil is null.
func (c *Codec[T]) EncodeNil(v T) partita.Arg {
	if c.isNil != nil && c.isNil(v) {
		return partita.Arg{}
	}
	return c.Encode(v)
}

// EncodeNull encodes a value that may be null.
func (c *Codec[T]) EncodeNull(v partita.Null[T]) partita.Arg {
	if !v.Valid {
		return partita.Arg{}
	}
	return c.EncodeNil(v.Value)
}

// EncodeChange encodes a change. A column that is left has an unset marker.
func (c *Codec[T]) EncodeChange(change partita.Change[T]) partita.Arg {
	v, given := change.Get()
	if !given {
		return partita.Arg{Bytes: types.Unset}
	}
	return c.EncodeNull(v)
}

// Decode decodes a value.
func (c *Codec[T]) Decode(data []byte) T { return c.DecodeNull(data).Value }

// DecodeNull decodes a value that may be null.
func (c *Codec[T]) DecodeNull(data []byte) partita.Null[T] {
	if data == nil || len(data) == 0 && !c.mayBeEmpty() {
		return partita.Null[T]{}
	}
	return partita.Some(c.decode(data))
}

func (c *Codec[T]) mayBeEmpty() bool {
	return c.typ == types.Text || c.typ == types.Blob
}
