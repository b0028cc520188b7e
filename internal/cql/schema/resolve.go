package schema

import (
	"slices"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// ResolveType returns the type that a statement on the given keyspace names.
func (c *Catalog) ResolveType(keyspace string, t *syntax.TypeName) (*types.Type, error) {
	return c.orEmpty(keyspace).resolveType(t)
}

func (k *Keyspace) resolveType(name *syntax.TypeName) (*types.Type, error) {
	t, err := k.resolve(name, false)
	if err != nil {
		return nil, err
	}
	return t, diag.Locate(checkTypeSize(t), name)
}

// resolve builds a type; frozen tells whether something around it freezes it.
func (k *Keyspace) resolve(name *syntax.TypeName, frozen bool) (*types.Type, error) {
	switch {
	case name.Custom:
		return k.resolveClass(name, frozen)
	case name.User:
		return k.resolveUserType(name, frozen)
	}
	switch name.Name {
	case "frozen":
		return k.resolve(name.Args[0], true)
	case "list", "set", "map":
		return k.resolveCollection(name, frozen)
	case "tuple":
		return k.resolveTuple(name)
	case "vector":
		return k.resolveVector(name)
	}
	return types.Native(name.Name), nil
}

func (k *Keyspace) resolveUserType(name *syntax.TypeName, frozen bool) (*types.Type, error) {
	if name.Keyspace != "" && name.Keyspace != k.Name {
		return nil, diag.Invalidf("Statement on keyspace %s cannot refer to a user type in keyspace %s; "+
			"user types can only be used in the keyspace they are defined in", k.Name, name.Keyspace).At(name)
	}
	t := k.Types[name.Name]
	if t == nil {
		known := sortedKeys(k.Types)
		for _, native := range types.Natives {
			known = append(known, native.String())
		}
		err := diag.Invalidf("Unknown type %s.%s", k.Name, name.Name).At(name)
		return nil, syntax.Suggest(err, name.Name, known)
	}
	if frozen {
		return t.Freeze(), nil
	}
	return t, nil
}

func (k *Keyspace) resolveCollection(name *syntax.TypeName, frozen bool) (*types.Type, error) {
	if err := checkElements(name, frozen); err != nil {
		return nil, err
	}
	elems, err := k.resolveFrozen(name.Args)
	if err != nil {
		return nil, err
	}
	var t *types.Type
	switch name.Name {
	case "list":
		t = types.ListOf(elems[0])
	case "set":
		t = types.SetOf(elems[0])
	default:
		t = types.MapOf(elems[0], elems[1])
	}
	if frozen {
		return t.Freeze(), nil
	}
	return t, nil
}

// checkElements refuses what a collection cannot hold.
func checkElements(collection *syntax.TypeName, frozen bool) error {
	for i, elem := range slices.Backward(collection.Args) {
		refuse := func(rule string) *diag.Error {
			if frozen {
				return diag.Invalidf("%s: frozen<%s>", rule, collection).At(elem)
			}
			return diag.Invalidf("%s: %s", rule, collection).At(elem)
		}
		switch {
		case !frozen && elem.User:
			return refuse("Non-frozen UDTs are not allowed inside collections").Hintf("Write frozen<%s>", elem)
		case !frozen && (isNamed(elem, "list") || isNamed(elem, "set") || isNamed(elem, "map")):
			return refuse("Non-frozen collections are not allowed inside collections").Hintf("Write frozen<%s>", elem)
		case isNamed(elem, "counter"):
			return refuse("Counters are not allowed inside collections")
		case isNamed(elem, "duration") && collection.Name == "set":
			return refuse("Durations are not allowed inside sets")
		case isNamed(elem, "duration") && collection.Name == "map" && i == 0:
			return refuse("Durations are not allowed as map keys")
		}
	}
	return nil
}

func (k *Keyspace) resolveTuple(name *syntax.TypeName) (*types.Type, error) {
	for _, field := range name.Args {
		if isNamed(field, "counter") {
			return nil, diag.Invalidf("Counters are not allowed inside tuples").At(field)
		}
	}
	fields, err := k.resolveFrozen(name.Args)
	if err != nil {
		return nil, err
	}
	return types.TupleOf(fields...), nil
}

func (k *Keyspace) resolveVector(name *syntax.TypeName) (*types.Type, error) {
	elem, err := k.resolve(name.Args[0], false)
	if err != nil {
		return nil, err
	}
	if name.Dimension <= 0 {
		return nil, diag.Invalidf("vectors may only have positive dimensions; given %d", name.Dimension).At(name)
	}
	return types.VectorOf(elem, name.Dimension), nil
}

func (k *Keyspace) resolveFrozen(names []*syntax.TypeName) ([]*types.Type, error) {
	resolved := make([]*types.Type, len(names))
	for i, name := range names {
		var err error
		if resolved[i], err = k.resolve(name, true); err != nil {
			return nil, err
		}
	}
	return resolved, nil
}

// isNamed reports whether t is the given one of CQL's own types.
func isNamed(t *syntax.TypeName, name string) bool { return !t.User && !t.Custom && t.Name == name }

// resolveClass finds a type by the Java class that implements it, and holds it
// to the rules for that type in CQL. Cassandra does not know a counter by its class.
func (k *Keyspace) resolveClass(name *syntax.TypeName, frozen bool) (*types.Type, error) {
	t, known := types.ParseClass(name.Name)
	if !known || t == types.Counter {
		return nil, diag.Errorf(diag.Syntax, "Error setting type %s: custom types are not supported", name.Name).
			At(name).Hintf("Use one of CQL's types, or blob for bytes that only your program reads")
	}
	if t.IsNative() {
		return t, nil
	}
	inCQL, err := syntax.ParseType(t.String())
	if err == nil {
		t, err = k.resolve(inCQL, frozen)
	}
	if err != nil {
		return nil, diag.From(err).At(name)
	}
	return t, nil
}

// User types that each hold the one before twice double in size at every step,
// and the protocol spells a type out in full. These limits keep that small.
const (
	maxTypeParts = 1 << 16
	maxTypeDepth = 256
)

func checkTypeSize(t *types.Type) error {
	parts := 0
	var fits func(t *types.Type, depth int) bool
	fits = func(t *types.Type, depth int) bool {
		parts++
		return parts <= maxTypeParts && depth <= maxTypeDepth &&
			!slices.ContainsFunc(t.Elems, func(e *types.Type) bool { return !fits(e, depth+1) })
	}
	if fits(t, 1) {
		return nil
	}
	return diag.Invalidf("The type is too large: written out in full, it may have %d parts and nest %d deep",
		maxTypeParts, maxTypeDepth)
}
