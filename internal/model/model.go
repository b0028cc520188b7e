// Package model compiles a model file: the entities that an application stores,
// the figures that describe them, and the queries that it asks.
//
// A join always follows a reference from a child to its one parent, so every
// result row of a SELECT is one row of a single entity, the query's root, with
// some of its ancestors' columns beside it. A Path names such an ancestor and a
// Field one of its columns. Both are comparable, which lets the designer and
// the store match queries to tables without caring how a join was spelled.
package model

import (
	"cmp"
	"slices"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/lists"
)

// Model is a compiled model file. Its methods may be called concurrently.
type Model struct {
	FileName, Text string // compiling these again gives the same model
	Keyspace       string
	// KeyspaceDeclared is false when the name comes from the file's. The
	// replication in Catalog is then a default that a deployment should fit to
	// its cluster.
	KeyspaceDeclared bool
	// Catalog holds the keyspace with its user types, plain tables and indexes.
	// Entities are not in it.
	Catalog *schema.Catalog
	// Plain holds the statements that made Catalog, in the file's order.
	Plain    []*syntax.Parsed
	Entities []*Entity // in the file's order
	Queries  []*Query  // in the file's order
}

// Entity returns the entity of that name, or nil.
func (m *Model) Entity(name string) *Entity {
	return lists.Find(m.Entities, func(e *Entity) bool { return e.Name == name })
}

// Query returns the named query, or nil.
func (m *Model) Query(name string) *Query {
	return lists.Find(m.Queries, func(q *Query) bool { return q.Name == name })
}

// Figure is a number that the designer works from.
type Figure struct {
	Value   float64
	Assumed bool // neither the model nor a sample gives it
	Sampled bool // it was measured on a sample
}

// Entity is a kind of row, apart from the tables that hold it.
type Entity struct {
	diag.Span
	Name       string
	Columns    []*Column // as declared
	Key        []*Column // the identity
	Uniques    []*Unique // none of them holds the whole Key
	References []*Reference
	AppendOnly bool
	TTL        int32             // default_time_to_live, in seconds; 0 for none
	Options    []syntax.Property // Cassandra's table options, default_time_to_live included
	// Table is how the entity looks to a CQL driver: Key is its partition key,
	// and every other column is regular.
	Table *schema.Table

	Rows, RowsPerDay Figure
}

// Column returns the column of that name, or nil.
func (e *Entity) Column(name string) *Column {
	return lists.Find(e.Columns, func(c *Column) bool { return c.Name == name })
}

// Column is an entity's column.
type Column struct {
	diag.Span
	Entity    *Entity
	Name      string
	Type      *types.Type
	Index     int  // in Entity.Columns
	NotNull   bool // also true of a key column
	Immutable bool // also true of a key column
	Default   syntax.Expr

	Bytes    Figure // mean size of a value
	Distinct Figure // values; of a collection, different elements
	Largest  Figure // rows that share the commonest value
	// PerDay is how much an int or bigint that grows with time rises in a day. It is
	// never assumed, and is 0 for any other column.
	PerDay float64
}

// IsKey reports whether the column is part of its entity's identity.
func (c *Column) IsKey() bool { return slices.Contains(c.Entity.Key, c) }

// String returns entity.column.
func (c *Column) String() string { return c.Entity.Name + "." + c.Name }

// Unique is a UNIQUE rule.
type Unique struct {
	diag.Span
	Columns []*Column
}

// Reference says that some of a child's columns hold a parent's key.
type Reference struct {
	diag.Span
	Child, Parent *Entity
	Columns       []*Column // of Child, beside Parent.Key, and of the same types
	Index         int       // in Child.References
	// Cyclic is set when a query joins along the reference and, with the joins
	// declared before it, that leads from Parent back to Child.
	Cyclic bool
}

// IsTime reports whether the column is a timestamp, date or timeuuid.
func (c *Column) IsTime() bool {
	k := c.Type.Kind
	return k == types.KindTimestamp || k == types.KindDate || k == types.KindTimeUUID
}

// FollowsTime reports whether the column is a time, or a number that grows with it.
func (c *Column) FollowsTime() bool { return c.IsTime() || c.PerDay > 0 }

// DayWidth returns a day in the unit of a query's Width, for a column that follows time.
func (c *Column) DayWidth() float64 { return cmp.Or(c.PerDay, SecondsPerDay) }

// CanCountTime reports whether the column's type allows it a PerDay.
func (c *Column) CanCountTime() bool {
	return c.Type.Kind == types.KindInt || c.Type.Kind == types.KindBigint
}
