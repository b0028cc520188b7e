package function

import (
	"slices"

	"github.com/partita-db/partita/internal/cql/types"
)

// Fit is how well an expression would do as a value of some type.
type Fit uint8

// The fits, from worst to best.
const (
	NoFit Fit = iota
	Weak
	Exact
)

// Store tells how well values of type from can be kept in type to.
func Store(from, to *types.Type) Fit {
	switch {
	case to.Equal(from):
		return Exact
	case readable(from, to):
		return Weak
	}
	return NoFit
}

// Assign is as Store, but a frozen value also fits a type that is not frozen.
func Assign(from, to *types.Type) Fit {
	if from.Frozen {
		to = to.Freeze()
	}
	return Store(from, to)
}

// readAs lists, for a native type, the others whose bytes it can read.
var readAs = map[types.Kind][]types.Kind{
	types.KindText:      {types.KindASCII},
	types.KindVarint:    {types.KindInt, types.KindBigint, types.KindTimestamp},
	types.KindBigint:    {types.KindTimestamp},
	types.KindTimestamp: {types.KindBigint},
	types.KindTime:      {types.KindBigint},
	types.KindDate:      {types.KindInt},
	types.KindUUID:      {types.KindTimeUUID},
}

// readable reports whether each value of from is a valid value of to.
func readable(from, to *types.Type) bool {
	switch {
	case to.Kind == types.KindBlob:
		return true
	case to.IsNative():
		return to.Kind == from.Kind || slices.Contains(readAs[to.Kind], from.Kind)
	case to.Kind == types.KindTuple && (from.Kind == types.KindTuple || from.Kind == types.KindUser):
		return eachPart(from, to, readable)
	case to.Kind != from.Kind || to.Frozen != from.Frozen:
		return false
	case to.Kind == types.KindList && to.Frozen:
		return readable(from.Elems[0], to.Elems[0])
	case to.Kind == types.KindMap && to.Frozen:
		return sortable(from.Elems[0], to.Elems[0]) && readable(from.Elems[1], to.Elems[1])
	}
	return sortable(from, to)
}

// sortable reports whether to also orders from's values as from does.
func sortable(from, to *types.Type) bool {
	switch {
	case to.Equal(from):
		return true
	case to.Kind == types.KindBlob:
		return from.Kind == types.KindText || from.Kind == types.KindASCII
	case to.Kind == types.KindText:
		return from.Kind == types.KindASCII
	case to.Kind != from.Kind || to.Kind == types.KindVector || to.Frozen != from.Frozen || to.Keyspace != from.Keyspace:
		return false
	}
	return eachPart(from, to, sortable)
}

func eachPart(from, to *types.Type, ok func(from, to *types.Type) bool) bool {
	return len(from.Elems) <= len(to.Elems) && slices.EqualFunc(from.Elems, to.Elems[:len(from.Elems)], ok)
}
