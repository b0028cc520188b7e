package types

import "slices"

// Cassandra has three senses in which a type can stand in for another: it sorts
// the other's values in the same order, it can decode them, and it can read them
// from disk, where values of a fixed size have no length before them. They decide
// what may be assigned to a column, and with which types a dropped one may return.

// Decodes reports whether each value of u is a valid value of t.
func (t *Type) Decodes(u *Type) bool {
	switch {
	case t.Kind == KindBlob:
		return true
	case t.Kind == KindUser:
		return u.Kind == KindUser && t.Frozen == u.Frozen && t.Keyspace == u.Keyspace && t.sortsLike(u)
	case t.Kind == KindTuple:
		return u.hasFields() && t.extends(u, (*Type).Decodes)
	case t.IsCollection() && t.Frozen && t.Kind != KindSet:
		return u.Kind == t.Kind && u.Frozen && t.sortsKeysOf(u) && t.ValueType().Decodes(u.ValueType())
	}
	return t.sortsLike(u) || slices.Contains(alsoDecodes[t.Kind], u.Kind)
}

// alsoDecodes holds the other scalars whose bytes each scalar can decode.
var alsoDecodes = map[Kind][]Kind{
	KindBigint:    {KindTimestamp},
	KindDate:      {KindInt},
	KindTime:      {KindBigint},
	KindTimestamp: {KindBigint},
	KindUUID:      {KindTimeUUID},
	KindVarint:    {KindInt, KindBigint, KindTimestamp},
}

// ReadsCellsOf reports whether t can read what Cassandra stored for u.
func (t *Type) ReadsCellsOf(u *Type) bool {
	switch {
	case !t.Decodes(u):
		return false
	case t.Kind == KindSet:
		return true
	case t.IsCollection():
		return t.ValueType().ReadsCellsOf(u.ValueType())
	}
	return !u.IsCollection() && t.packedWidth() == u.packedWidth()
}

func (t *Type) sortsLike(u *Type) bool {
	switch {
	case u.IsText():
		return t.Kind == u.Kind || t.Kind == KindText || t.Kind == KindBlob
	case u.hasFields():
		return t.hasFields() && t.extends(u, (*Type).sortsLike)
	case !t.IsCollection():
		return t.Equal(u)
	case t.Kind != u.Kind || t.Frozen != u.Frozen:
		return false
	case t.Frozen:
		return t.extends(u, (*Type).sortsLike)
	}
	return t.sortsKeysOf(u) && (t.Kind == KindSet || t.ValueType().ReadsCellsOf(u.ValueType()))
}

// sortsKeysOf compares two collections of one kind.
func (t *Type) sortsKeysOf(u *Type) bool {
	return t.Kind == KindList || t.Elems[0].sortsLike(u.Elems[0])
}

// extends reports whether t begins with parts that stand in for all of u's.
func (t *Type) extends(u *Type, standsIn func(t, u *Type) bool) bool {
	return len(t.Elems) >= len(u.Elems) && slices.EqualFunc(t.Elems[:len(u.Elems)], u.Elems, standsIn)
}
