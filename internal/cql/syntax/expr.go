package syntax

import "github.com/partita-db/partita/internal/cql/diag"

// Ident is an identifier. Name is folded to lower case unless it was quoted.
// The zero Ident means that an optional name was left out.
type Ident struct {
	diag.Span
	Name string
}

// QualifiedName is [keyspace.]name.
type QualifiedName struct {
	diag.Span
	Keyspace, Name string
}

// TypeName is a type as written. Name is a native type, a user type, or one of
// list, set, map, tuple, frozen and vector, whose arguments are in Args.
type TypeName struct {
	diag.Span
	Keyspace, Name string
	User           bool // Name is not one of CQL's own type names
	Custom         bool // Name is a Java class, written as a string
	Args           []*TypeName
	Dimension      int // of a vector
}

// Expr is a term or a selector. The parser allows *Column, *Field, *Element,
// *Slice and *Star only where the grammar does.
type Expr interface {
	diag.Node
	expr()
}

// LiteralKind is the lexical class of a constant.
type LiteralKind uint8

// The kinds of constant.
const (
	NullLiteral LiteralKind = iota
	StringLiteral
	IntegerLiteral
	FloatLiteral // also NaN, Infinity and -Infinity, spelled so
	BooleanLiteral
	UUIDLiteral
	HexLiteral
	DurationLiteral
)

type (
	// Literal is a constant. Text is a string's content without quotes or
	// escapes, "true" or "false", or else the token as written, sign included.
	Literal struct {
		diag.Span
		Kind LiteralKind
		Text string
	}

	// Marker is ? or :name. Index counts a statement's markers from zero, in
	// the order of the text; every use of a name has its own.
	Marker struct {
		diag.Span
		Index int
		Name  string
	}

	// Column is a bare name.
	Column struct{ Ident }

	// Field is x.name: a user type's field or, on entities, a qualified column.
	Field struct {
		diag.Span
		X    Expr
		Name Ident
	}

	// Element is x[key].
	Element struct {
		diag.Span
		X, Key Expr
	}

	// Slice is x[from..to]. Either end may be nil.
	Slice struct {
		diag.Span
		X, From, To Expr
	}

	// Star is * or, on entities, table.*.
	Star struct {
		diag.Span
		Table Ident
	}

	// Call is a function call, token, writetime, maxwritetime and ttl included.
	// count(*) has one *Star argument.
	Call struct {
		diag.Span
		Func QualifiedName
		Args []Expr
	}

	// Cast is CAST(x AS type).
	Cast struct {
		diag.Span
		X    Expr
		Type *TypeName
	}

	// TypeHint is (type) x.
	TypeHint struct {
		diag.Span
		Type *TypeName
		X    Expr
	}

	// Negation is -x, where x is not a number.
	Negation struct {
		diag.Span
		X Expr
	}

	// Arithmetic is x op y, where Op is one of + - * / %.
	Arithmetic struct {
		diag.Span
		Op   byte
		X, Y Expr
	}

	// ListLiteral is [a, b]: a list or a vector.
	ListLiteral struct {
		diag.Span
		Elems []Expr
	}

	// SetLiteral is {a, b}. With no elements it is also the empty map.
	SetLiteral struct {
		diag.Span
		Elems []Expr
	}

	// MapLiteral is {k: v}.
	MapLiteral struct {
		diag.Span
		Keys, Values []Expr
	}

	// TupleLiteral is (a, b). With one element it may also be mere parentheses,
	// which only the expected type can tell.
	TupleLiteral struct {
		diag.Span
		Elems []Expr
	}

	// UserLiteral is {field: v}. Among selectors it may also be a map whose
	// keys are columns.
	UserLiteral struct {
		diag.Span
		Fields []Ident
		Values []Expr
	}
)

func (*Literal) expr()      {}
func (*Marker) expr()       {}
func (*Column) expr()       {}
func (*Field) expr()        {}
func (*Element) expr()      {}
func (*Slice) expr()        {}
func (*Star) expr()         {}
func (*Call) expr()         {}
func (*Cast) expr()         {}
func (*TypeHint) expr()     {}
func (*Negation) expr()     {}
func (*Arithmetic) expr()   {}
func (*ListLiteral) expr()  {}
func (*SetLiteral) expr()   {}
func (*MapLiteral) expr()   {}
func (*TupleLiteral) expr() {}
func (*UserLiteral) expr()  {}

// Operator compares the two sides of a relation.
type Operator uint8

// The operators.
const (
	Eq Operator = iota
	NotEq
	Less
	LessEq
	Greater
	GreaterEq
	In
	Contains
	ContainsKey
	Like
	IsNotNull
)

func (o Operator) String() string {
	return [...]string{"=", "!=", "<", "<=", ">", ">=", "IN", "CONTAINS", "CONTAINS KEY", "LIKE", "IS NOT NULL"}[o]
}

// IsRange reports whether o is one of < <= > >=.
func (o Operator) IsRange() bool { return o >= Less && o <= GreaterEq }

// Relation is one comparison of a WHERE, IF or ON clause.
//
// Left is a *Column, an *Element, a *Field, a *Call to token over columns, or
// a *TupleLiteral of columns. IN (a, b) has its values in List and a nil Right;
// IN ? has the *Marker in Right. Right names a column only in ON.
type Relation struct {
	diag.Span
	Left  Expr
	Op    Operator
	Right Expr
	List  []Expr
}
