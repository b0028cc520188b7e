package query

import (
	"bytes"
	"slices"

	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/types"
)

// Apply returns the column's whole value after the operation, given the one
// before. The result may share bytes with old or with the request's values. A
// multi-cell column with nothing left in it is null, and arithmetic on null
// leaves null.
func (op *Operation) Apply(env *eval.Env, old []byte) ([]byte, error) {
	key, value, err := op.Operands(env)
	typ := op.Column.Type
	switch {
	case err != nil || op.Skips(key, value):
		return old, err
	case op.Action >= Increment && old == nil:
		return nil, nil
	case op.Action == Increment:
		return eval.Arithmetic('+', typ, old, value)
	case op.Action == Decrement:
		return eval.Arithmetic('-', typ, old, value)
	case !typ.IsMultiCell():
		return value, nil
	}
	var parts [][]byte
	if old != nil && op.Action != Replace && op.Action != Clear {
		if parts, err = typ.Split(nil, old); err != nil {
			return nil, err
		}
	}
	if parts, err = op.applyToParts(parts, key, value); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(parts, func(part []byte) bool { return part != nil }) {
		return nil, nil
	}
	return typ.Join(nil, op.padFields(parts)), nil
}

func (op *Operation) padFields(parts [][]byte) [][]byte {
	if typ := op.Column.Type; typ.Kind == types.KindUser {
		return append(parts, make([][]byte, len(typ.Fields)-len(parts))...)
	}
	return parts
}

func (op *Operation) applyToParts(parts [][]byte, key, value []byte) ([][]byte, error) {
	typ := op.Column.Type
	switch op.Action {
	case SetField:
		parts = op.padFields(parts)
		parts[op.Field] = value
		return parts, nil
	case SetKey:
		if value == nil {
			return mergeSorted(typ, parts, [][]byte{key}, true), nil
		}
		return mergeSorted(typ, parts, [][]byte{key, value}, false), nil
	case SetIndex:
		i, err := op.ListIndex(key, len(parts))
		if err != nil || types.IsUnset(value) {
			return parts, err
		}
		if parts[i] = value; value == nil {
			parts = slices.Delete(parts, i, i+1)
		}
		return parts, nil
	case Discard:
		gone, err := op.Discarded(nil, value)
		if typ.Kind == types.KindList {
			return slices.DeleteFunc(parts, Among(gone)), err
		}
		return mergeSorted(typ, parts, gone, true), err
	}
	if value == nil {
		return parts, nil
	}
	added, err := typ.Split(nil, value)
	switch {
	case op.Action == Prepend:
		return append(added, parts...), err
	case op.Action == Replace || typ.Kind == types.KindList:
		return append(parts, added...), err
	}
	return mergeSorted(typ, parts, added, false), err
}

// Among returns a test for whether a list's element is one of the given ones,
// which it sorts. Lists discard by bytes, not by their type's equality.
func Among(elements [][]byte) func([]byte) bool {
	slices.SortFunc(elements, bytes.Compare)
	return func(v []byte) bool {
		_, found := slices.BinarySearchFunc(elements, v, bytes.Compare)
		return found
	}
}

// mergeSorted puts entries into a set's or map's parts or, when removing, takes
// keys out of them. Both lists are sorted by key.
func mergeSorted(typ *types.Type, parts, changes [][]byte, removing bool) [][]byte {
	width, out := len(typ.Elems), make([][]byte, 0, len(parts)+len(changes))
	for len(changes) > 0 {
		for len(parts) > 0 {
			order := typ.Elems[0].Compare(parts[0], changes[0])
			if order > 0 {
				break
			}
			if order < 0 {
				out = append(out, parts[:width]...)
			}
			parts = parts[width:]
		}
		if removing {
			changes = changes[1:]
		} else {
			out, changes = append(out, changes[:width]...), changes[width:]
		}
	}
	return append(out, parts...)
}
