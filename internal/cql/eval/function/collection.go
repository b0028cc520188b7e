package function

import (
	"slices"

	"github.com/partita-db/partita/internal/cql/types"
)

func (l *library) addCollections() {
	isMap := func(t *types.Type) bool { return t.Kind == types.KindMap }
	isSequence := func(t *types.Type) bool { return t.Kind == types.KindSet || t.Kind == types.KindList }
	holdsNumbers := func(t *types.Type) bool { return isSequence(t) && slices.ContainsFunc(numberTypes, t.Elems[0].Equal) }

	l.overCollections("map_keys", "map", "a map", isMap, func(t *types.Type) *Function { return mapColumn(t, 0, types.SetOf) })
	l.overCollections("map_values", "map", "a map", isMap, func(t *types.Type) *Function { return mapColumn(t, 1, types.ListOf) })
	l.overCollections("collection_count", "collection", "a collection", (*types.Type).IsCollection, func(t *types.Type) *Function {
		return strict("", types.Int, func(_ *Context, args [][]byte) ([]byte, error) { return args[0][:4:4], nil }, t)
	})
	for _, name := range []string{"min", "max"} {
		l.overCollections("collection_"+name, "numeric_set_or_list", "a set or list", isSequence, foldElements(name))
	}
	for _, name := range []string{"sum", "avg"} {
		l.overCollections("collection_"+name, "numeric_set_or_list", "a numeric set/list", holdsNumbers, foldElements(name))
	}
}

// overCollections adds a generic function of one collection that accepts allows.
func (l *library) overCollections(name, param, wanted string, accepts func(*types.Type) bool, make func(*types.Type) *Function) {
	l.unary(name, param, func(c *instance) (*Function, error) {
		t, err := c.typeOf(0, nil)
		if err != nil {
			return nil, err
		}
		if !accepts(t) {
			return nil, c.wrongType(0, t, wanted+" argument")
		}
		return make(t), nil
	})
}

// mapColumn gathers a map's keys, at offset 0, or its values.
func mapColumn(t *types.Type, offset int, collect func(*types.Type) *types.Type) *Function {
	result := collect(t.Elems[offset]).Freeze()
	return strict("", result, func(c *Context, args [][]byte) ([]byte, error) {
		parts, err := t.Split(make([][]byte, 0, 32), args[0])
		if err != nil {
			return nil, err
		}
		for i := range len(parts) / 2 {
			parts[i] = parts[2*i+offset]
		}
		return c.Join(result, parts[:len(parts)/2]), nil
	}, t)
}

// foldElements runs the named aggregate over a list or set.
func foldElements(name string) func(*types.Type) *Function {
	return func(t *types.Type) *Function {
		newAggregate := aggregateOf(name, t.Elems[0])
		return strict("", t.Elems[0], func(c *Context, args [][]byte) ([]byte, error) {
			parts, err := t.Split(make([][]byte, 0, 32), args[0])
			if err != nil {
				return nil, err
			}
			a := newAggregate()
			for _, v := range parts {
				if v == nil {
					continue
				}
				if err := a.Add(v); err != nil {
					return nil, err
				}
			}
			return a.Result(c)
		}, t)
	}
}
