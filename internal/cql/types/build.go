package types

import (
	"slices"
	"strconv"
	"strings"

	"github.com/partita-db/partita/internal/cql/syntax"
)

var kindNames = [...]string{
	KindASCII: "ascii", KindBigint: "bigint", KindBlob: "blob", KindBoolean: "boolean",
	KindCounter: "counter", KindDate: "date", KindDecimal: "decimal", KindDouble: "double",
	KindDuration: "duration", KindFloat: "float", KindInet: "inet", KindInt: "int",
	KindSmallint: "smallint", KindText: "text", KindTime: "time", KindTimestamp: "timestamp",
	KindTimeUUID: "timeuuid", KindTinyint: "tinyint", KindUUID: "uuid", KindVarint: "varint",
	KindList: "list", KindSet: "set", KindMap: "map", KindTuple: "tuple", KindUser: "user type",
	KindVector: "vector",
}

func (k Kind) String() string { return kindNames[k] }

// Natives lists the native types by name. It must not be changed.
var Natives = []*Type{
	ASCII, Bigint, Blob, Boolean, Counter, Date, Decimal, Double, Duration, Float,
	Inet, Int, Smallint, Text, Time, Timestamp, TimeUUID, Tinyint, UUID, Varint,
}

// Native returns the native type with the given lower-case name, or nil.
func Native(name string) *Type {
	if name == "varchar" {
		return Text
	}
	for _, t := range Natives {
		if t.Kind.String() == name {
			return t
		}
	}
	return nil
}

// ListOf returns a list type that is not frozen.
func ListOf(elem *Type) *Type { return &Type{Kind: KindList, Elems: freezeAll(elem)} }

// SetOf returns a set type that is not frozen.
func SetOf(elem *Type) *Type { return &Type{Kind: KindSet, Elems: freezeAll(elem)} }

// MapOf returns a map type that is not frozen.
func MapOf(key, value *Type) *Type { return &Type{Kind: KindMap, Elems: freezeAll(key, value)} }

// TupleOf returns a tuple type.
func TupleOf(fields ...*Type) *Type { return &Type{Kind: KindTuple, Elems: freezeAll(fields...)} }

// VectorOf returns a vector type.
func VectorOf(elem *Type, dimension int) *Type {
	return &Type{Kind: KindVector, Elems: freezeAll(elem), Dimension: dimension}
}

// Freeze returns the type whose values are t's, kept in one cell.
func (t *Type) Freeze() *Type {
	if !t.IsMultiCell() {
		return t
	}
	frozen := *t
	frozen.Frozen, frozen.Elems = true, freezeAll(t.Elems...)
	return &frozen
}

func freezeAll(elems ...*Type) []*Type {
	frozen := make([]*Type, len(elems))
	for i, e := range elems {
		frozen[i] = e.Freeze()
	}
	return frozen
}

// IsNative reports whether t has no elements or fields.
func (t *Type) IsNative() bool { return t.Kind < KindList }

// String returns the type in CQL, as Cassandra's schema tables spell it.
func (t *Type) String() string {
	if t.Lexical {
		return syntax.QuoteString(t.Class())
	}
	if t.IsNative() {
		return t.Kind.String()
	}
	text := syntax.QuoteTypeName(t.Name)
	if t.Kind != KindUser {
		var args []string
		for _, e := range t.Elems {
			args = append(args, e.String())
		}
		if t.Kind == KindVector {
			args = append(args, strconv.Itoa(t.Dimension))
		}
		text = t.Kind.String() + "<" + strings.Join(args, ", ") + ">"
	}
	if t.IsMultiCell() || t.Kind == KindVector {
		return text
	}
	return "frozen<" + text + ">"
}

// Equal reports whether t and u are the same type, and frozen alike.
func (t *Type) Equal(u *Type) bool { return t.IsMultiCell() == u.IsMultiCell() && t.SameValues(u) }

// SameValues reports whether t and u are the same type once both are frozen.
func (t *Type) SameValues(u *Type) bool {
	return t == u || t.Kind == u.Kind && t.Dimension == u.Dimension && t.Lexical == u.Lexical &&
		t.Keyspace == u.Keyspace && t.Name == u.Name && slices.Equal(t.Fields, u.Fields) &&
		slices.EqualFunc(t.Elems, u.Elems, (*Type).SameValues)
}

// ContainsDuration reports whether t is or holds a duration, and so has no
// meaningful order. Like Cassandra, it does not look inside vectors.
func (t *Type) ContainsDuration() bool {
	return t.Kind == KindDuration || t.Kind != KindVector && slices.ContainsFunc(t.Elems, (*Type).ContainsDuration)
}

// DurationHolder names, as Cassandra's refusals do, the kind of column that a
// type which ContainsDuration makes.
func (t *Type) DurationHolder() string {
	switch {
	case t.IsCollection():
		return "collections containing durations"
	case t.Kind == KindTuple:
		return "tuples containing durations"
	case t.Kind == KindUser:
		return "UDTs containing durations"
	}
	return "duration columns"
}

// FieldIndex returns the position of a user type's field, or -1.
func (t *Type) FieldIndex(name string) int { return slices.Index(t.Fields, name) }

// ValueType returns the type of a map's values, or of a list's, set's or vector's elements.
func (t *Type) ValueType() *Type { return t.Elems[len(t.Elems)-1] }

// Part returns the type of the i-th part that Split gives.
func (t *Type) Part(i int) *Type { return t.Elems[i%len(t.Elems)] }

// Width returns the size of a value that is not empty, or 0 if sizes vary.
func (t *Type) Width() int { return int(widths[t.Kind]) }

var widths = [KindVector + 1]uint8{
	KindBoolean: 1, KindTinyint: 1, KindSmallint: 2, KindInt: 4, KindFloat: 4, KindDate: 4,
	KindBigint: 8, KindCounter: 8, KindDouble: 8, KindTime: 8, KindTimestamp: 8,
	KindUUID: 16, KindTimeUUID: 16,
}
