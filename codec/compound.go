package codec

import (
	"fmt"
	"slices"

	"github.com/partita-db/partita"
	"github.com/partita-db/partita/internal/cql/types"
)

// List returns the codec of a list.
func List[E any](elem *Codec[E]) *Codec[[]E] { return sequence(types.ListOf(elem.typ), elem) }

// Set returns the codec of a set, which sorts a slice and drops what it repeats.
func Set[E any](elem *Codec[E]) *Codec[[]E] { return sequence(types.SetOf(elem.typ), elem) }

// Vector returns the codec of a vector.
func Vector[E any](elem *Codec[E], dimension int) *Codec[[]E] {
	return sequence(types.VectorOf(elem.typ, dimension), elem)
}

func sequence[E any](t *types.Type, elem *Codec[E]) *Codec[[]E] {
	encode := func(elems []E) ([]byte, error) {
		if t.Kind == types.KindVector && len(elems) != t.Dimension {
			return nil, fmt.Errorf("the vector needs %d elements, and has %d", t.Dimension, len(elems))
		}
		args := make([]partita.Arg, len(elems))
		for i, e := range elems {
			args[i] = elem.Encode(e)
		}
		return join(t, args)
	}
	decode := func(v []byte) []E {
		parts := split(t, v)
		elems := make([]E, len(parts))
		for i, part := range parts {
			elems[i] = elem.Decode(part)
		}
		return elems
	}
	return &Codec[[]E]{t, encode, decode, isNilSlice[E]}
}

// Map returns the codec of a map.
func Map[K comparable, V any](key *Codec[K], value *Codec[V]) *Codec[map[K]V] {
	t := types.MapOf(key.typ, value.typ)
	encode := func(m map[K]V) ([]byte, error) {
		args := make([]partita.Arg, 0, 2*len(m))
		for k, v := range m {
			args = append(args, key.Encode(k), value.Encode(v))
		}
		return join(t, args)
	}
	decode := func(v []byte) map[K]V {
		parts := split(t, v)
		m := make(map[K]V, len(parts)/2)
		for pair := range slices.Chunk(parts, 2) {
			m[key.Decode(pair[0])] = value.Decode(pair[1])
		}
		return m
	}
	return &Codec[map[K]V]{t, encode, decode, func(m map[K]V) bool { return m == nil }}
}

// Entries returns the codec of a map whose keys do not suit a Go map.
func Entries[K, V any](key *Codec[K], value *Codec[V]) *Codec[[]partita.Entry[K, V]] {
	t := types.MapOf(key.typ, value.typ)
	encode := func(entries []partita.Entry[K, V]) ([]byte, error) {
		args := make([]partita.Arg, 0, 2*len(entries))
		for _, e := range entries {
			args = append(args, key.Encode(e.Key), value.Encode(e.Value))
		}
		return join(t, args)
	}
	decode := func(v []byte) []partita.Entry[K, V] {
		parts := split(t, v)
		entries := make([]partita.Entry[K, V], len(parts)/2)
		for i := range entries {
			entries[i].Key, entries[i].Value = key.Decode(parts[2*i]), value.Decode(parts[2*i+1])
		}
		return entries
	}
	return &Codec[[]partita.Entry[K, V]]{t, encode, decode, isNilSlice[partita.Entry[K, V]]}
}

// Struct returns the codec of a user type or tuple with such fields. A stored value
// may have fewer, which are null, or more, which are not read.
func Struct[T any](bind func(T) []partita.Arg, scan partita.Scanner[T], fields ...Type) *Codec[T] {
	elems := make([]*types.Type, len(fields))
	for i, f := range fields {
		elems[i] = f.cql()
	}
	t := types.TupleOf(elems...)
	encode := func(v T) ([]byte, error) { return join(t, bind(v)) }
	decode := func(v []byte) T {
		parts := make([][]byte, len(fields))
		_, _ = t.Split(parts[:0], v) // its only complaint can be of more fields
		return scan(parts)
	}
	return &Codec[T]{typ: t, encode: encode, decode: decode}
}

// join sorts sets and maps itself, since Cassandra keeps one that is inside another
// value as it was sent.
func join(t *types.Type, args []partita.Arg) ([]byte, error) {
	parts, size := make([][]byte, len(args)), 4
	for i, arg := range args {
		if arg.Err != nil {
			return nil, arg.Err
		}
		parts[i], size = arg.Bytes, size+4+len(arg.Bytes)
	}
	return t.Join(make([]byte, 0, size), t.Sort(parts)), nil
}

// split returns whole entries only. The database has checked the value.
func split(t *types.Type, v []byte) [][]byte {
	parts, _ := t.Split(make([][]byte, 0, max(t.Dimension, 8)), v)
	return parts[:len(parts)-len(parts)%len(t.Elems)]
}

func isNilSlice[E any](s []E) bool { return s == nil }
