// Package types knows CQL's types and their values.
//
// A value is always its bytes in the native protocol. A nil slice is null, a
// slice of length zero is the empty value, and Unset is a marker left unbound.
package types

// Kind is a type without its arguments.
type Kind uint8

// The kinds of type. varchar is Text.
const (
	KindASCII Kind = iota + 1
	KindBigint
	KindBlob
	KindBoolean
	KindCounter
	KindDate
	KindDecimal
	KindDouble
	KindDuration
	KindFloat
	KindInet
	KindInt
	KindSmallint
	KindText
	KindTime
	KindTimestamp
	KindTimeUUID
	KindTinyint
	KindUUID
	KindVarint
	KindList
	KindSet
	KindMap
	KindTuple
	KindUser
	KindVector
)

// Type is a CQL type. It is never changed once built.
type Type struct {
	Kind Kind
	// Elems holds the element of a list, set or vector, the key and value of a
	// map, or the fields of a tuple or user type.
	Elems     []*Type
	Frozen    bool // of a collection or user type; whatever is nested is frozen too
	Dimension int  // of a vector
	Lexical   bool // of LexicalUUID

	Keyspace, Name string   // of a user type
	Fields         []string // of a user type, beside Elems
}

// The native types.
var (
	ASCII     = &Type{Kind: KindASCII}
	Bigint    = &Type{Kind: KindBigint}
	Blob      = &Type{Kind: KindBlob}
	Boolean   = &Type{Kind: KindBoolean}
	Counter   = &Type{Kind: KindCounter}
	Date      = &Type{Kind: KindDate}
	Decimal   = &Type{Kind: KindDecimal}
	Double    = &Type{Kind: KindDouble}
	Duration  = &Type{Kind: KindDuration}
	Float     = &Type{Kind: KindFloat}
	Inet      = &Type{Kind: KindInet}
	Int       = &Type{Kind: KindInt}
	Smallint  = &Type{Kind: KindSmallint}
	Text      = &Type{Kind: KindText}
	Time      = &Type{Kind: KindTime}
	Timestamp = &Type{Kind: KindTimestamp}
	TimeUUID  = &Type{Kind: KindTimeUUID}
	Tinyint   = &Type{Kind: KindTinyint}
	UUID      = &Type{Kind: KindUUID}
	Varint    = &Type{Kind: KindVarint}
)

// LexicalUUID is a uuid that sorts as two signed numbers. It is older than CQL,
// and has no name but that of its class.
var LexicalUUID = &Type{Kind: KindUUID, Lexical: true}

// IsCollection reports whether t is a list, set or map.
func (t *Type) IsCollection() bool { return t.Kind >= KindList && t.Kind <= KindMap }

// IsMultiCell reports whether a column of this type keeps a cell for each
// element or field: it is a collection or user type that is not frozen.
func (t *Type) IsMultiCell() bool { return !t.Frozen && (t.IsCollection() || t.Kind == KindUser) }

var unset [1]byte

// Unset is the value of a marker that the client left unbound. Only IsUnset
// tells it from the empty value.
var Unset = unset[:0]

// IsUnset reports whether v is Unset.
func IsUnset(v []byte) bool { return len(v) == 0 && cap(v) == 1 && &v[:1][0] == &unset[0] }
