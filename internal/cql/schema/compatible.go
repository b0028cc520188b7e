package schema

import (
	"slices"

	"github.com/partita-db/partita/internal/cql/types"
)

// Cassandra has three senses in which a type t can stand in for an older one:
// it sorts the old values in the same order, it can decode them, and it can
// read them from disk, where values of a fixed size have no length before them.
// They decide which types a dropped column may return with.

func readsCellsOf(t, old *types.Type) bool {
	switch {
	case !decodes(t, old):
		return false
	case t.Kind == types.KindSet:
		return true
	case t.IsCollection():
		return readsCellsOf(valueType(t), valueType(old))
	}
	return !old.IsCollection() && cellWidth(t) == cellWidth(old)
}

// cellWidth returns the size of a cell that Cassandra writes without a length,
// or else 0.
func cellWidth(t *types.Type) int {
	switch t.Kind {
	case types.KindCounter, types.KindDate, types.KindSmallint, types.KindTime, types.KindTinyint:
		return 0
	case types.KindVector:
		return t.Dimension * cellWidth(t.Elems[0])
	}
	return t.Width()
}

// alsoDecodes holds the other scalars whose bytes each scalar can decode.
var alsoDecodes = map[types.Kind][]types.Kind{
	types.KindBigint:    {types.KindTimestamp},
	types.KindDate:      {types.KindInt},
	types.KindTime:      {types.KindBigint},
	types.KindTimestamp: {types.KindBigint},
	types.KindUUID:      {types.KindTimeUUID},
	types.KindVarint:    {types.KindInt, types.KindBigint, types.KindTimestamp},
}

func decodes(t, old *types.Type) bool {
	switch {
	case t.Kind == types.KindBlob:
		return true
	case t.Kind == types.KindUser:
		return false // a dropped column has tuples instead
	case t.Kind == types.KindTuple:
		return old.Kind == types.KindTuple && extends(t, old, decodes)
	case t.IsCollection() && t.Frozen && t.Kind != types.KindSet:
		return old.Kind == t.Kind && old.Frozen && sortsKeysOf(t, old) && decodes(valueType(t), valueType(old))
	}
	return sortsLike(t, old) || slices.Contains(alsoDecodes[t.Kind], old.Kind)
}

func sortsLike(t, old *types.Type) bool {
	switch {
	case t.Kind == types.KindBlob && old.Kind == types.KindText:
		return true
	case old.Kind == types.KindASCII:
		return t.Kind == types.KindASCII || t.Kind == types.KindText || t.Kind == types.KindBlob
	case old.Kind == types.KindTuple:
		return (t.Kind == types.KindTuple || t.Kind == types.KindUser) && extends(t, old, sortsLike)
	case !t.IsCollection():
		return t.Equal(old)
	case t.Kind != old.Kind || t.Frozen != old.Frozen:
		return false
	case t.Frozen:
		return extends(t, old, sortsLike)
	}
	return sortsKeysOf(t, old) && (t.Kind == types.KindSet || readsCellsOf(valueType(t), valueType(old)))
}

// sortsKeysOf compares two collections of one kind.
func sortsKeysOf(t, old *types.Type) bool {
	return t.Kind == types.KindList || sortsLike(t.Elems[0], old.Elems[0])
}

// extends reports whether t begins with parts that stand in for all of old's.
func extends(t, old *types.Type, standsIn func(t, old *types.Type) bool) bool {
	return len(t.Elems) >= len(old.Elems) && slices.EqualFunc(t.Elems[:len(old.Elems)], old.Elems, standsIn)
}

// valueType returns the type of a collection's values or elements.
func valueType(t *types.Type) *types.Type { return t.Elems[len(t.Elems)-1] }

// withoutUserTypes returns t with a tuple for each user type in it.
func withoutUserTypes(t *types.Type) *types.Type {
	if len(t.Elems) == 0 {
		return t
	}
	next := *t
	next.Elems = make([]*types.Type, len(t.Elems))
	for i, e := range t.Elems {
		next.Elems[i] = withoutUserTypes(e)
	}
	if t.Kind == types.KindUser {
		return types.TupleOf(next.Elems...)
	}
	return &next
}
