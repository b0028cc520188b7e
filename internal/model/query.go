package model

import (
	"time"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
)

// Query is a named statement. Exactly one of Select, Write and Plain is set.
type Query struct {
	diag.Span
	Name      string
	Parsed    *syntax.Parsed // the statement after AS
	PerSecond Figure
	// Width is the span option, a range's usual width: in seconds for a column
	// of time, and otherwise in the column's own units. It is 0 without a range.
	Width Figure
	Pins  Pins

	Select *Select
	Write  *Write
	Plain  *schema.Table // the plain table that the statement uses
}

// Pins override the designer for one query.
type Pins struct {
	Layout LayoutPin
	Period Period // bucket = 'day' and the like
	Hash   int    // bucket = N; 0 when not pinned
}

// LayoutPin is the layout option.
type LayoutPin string

// The values of the layout option. The zero value leaves it to the designer.
const (
	PinCopy   LayoutPin = "copy"
	PinLookup LayoutPin = "lookup"
)

// Period is the width of a time bucket. The zero value is none.
type Period string

// The periods.
const (
	Hour  Period = "hour"
	Day   Period = "day"
	Week  Period = "week"
	Month Period = "month"
	Year  Period = "year"
)

// Periods lists the periods from the longest to the shortest.
var Periods = []Period{Year, Month, Week, Day, Hour}

// Longest returns the length of the period's longest instance.
func (p Period) Longest() time.Duration {
	const day = 24 * time.Hour
	return map[Period]time.Duration{Hour: time.Hour, Day: day, Week: 7 * day, Month: 31 * day, Year: 366 * day}[p]
}

// Days is Longest in days.
func (p Period) Days() float64 { return p.Longest().Hours() / 24 }

// Select is a SELECT on entities, declared or ad hoc.
type Select struct {
	Parsed *syntax.Parsed
	// Tokens bound token() in WHERE, and make the query a scan of that part of its
	// root's source.
	Tokens []syntax.Relation
	// Root is the entity that has one row for each row of the join. It need not
	// be the one after FROM.
	Root *Entity
	// Joins are the ancestors that must exist for a row to be listed. A path's
	// prefixes come before it, and the root is left out.
	Joins   []Path
	Where   []Predicate
	GroupBy []Field  // SELECT DISTINCT groups by its columns
	OrderBy []Order  // no field twice, and none that Where fixes with =
	Ranking *Ranking // in place of OrderBy, if that has an aggregate
	Limit   syntax.Expr
	// Aggregates is set when rows are folded: into groups or, without GroupBy,
	// into one row.
	Aggregates     bool
	AllowFiltering bool

	// Outputs are the fields that the selectors read, and Fields all that the
	// statement names outside ON.
	Outputs, Fields []Field
	// Expiring are those of Outputs whose ttl() is selected.
	Expiring []Field
	// View and Flat restate the selectors on a single table, for package eval.
	// View has a column for each of Fields, at the same position. Flat has only
	// JSON and selectors, which name View's columns, with every star expanded
	// and the result's names kept by aliases.
	View *schema.Table
	Flat *syntax.Select
}

// Predicate is one term of WHERE. Its Op is =, IN, a range, CONTAINS or
// CONTAINS KEY, and its values are in Right or List; Left is as written.
type Predicate struct {
	syntax.Relation
	Field Field
}

// Order is one term of ORDER BY.
type Order struct {
	Field      Field
	Descending bool
}

// Ranking is an order of groups that is known only once they are folded.
type Ranking struct {
	Flat       *syntax.Select // the terms of ORDER BY, as selectors on View
	Descending []bool
}

// WriteKind is a kind of write.
type WriteKind string

// The kinds of write. A DELETE of some columns is an Update.
const (
	Insert WriteKind = "INSERT"
	Update WriteKind = "UPDATE"
	Delete WriteKind = "DELETE"
)

// Write is a declared write to an entity.
type Write struct {
	Entity *Entity
	Kind   WriteKind
	Sets   []*Column // the columns outside the key that it names
	// Conditional is set by any IF clause.
	Conditional bool
	// ReadsRow is set when a new value depends on the old, as in n = n + ? or a
	// change to part of a collection.
	ReadsRow bool
	// GeneratesKey is set on an INSERT that leaves part of the key to a DEFAULT
	// of uuid() or now(), and so always makes a new row.
	GeneratesKey bool
}
