// Package schema describes keyspaces, tables, types and indexes, and applies
// DDL to them by Cassandra's rules.
//
// Nothing here changes once it is in a Catalog. DDL returns a new catalog that
// shares every object it did not touch, so comparing two *Table pointers tells
// whether a table has changed.
//
// A statement with several faults is refused for the one that Cassandra would
// find first, since their error codes differ: the order of checks matters.
package schema

import (
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// Catalog is a whole schema at one moment.
type Catalog struct {
	Keyspaces map[string]*Keyspace
	Version   [16]byte // a UUID that changes with every change
}

// Keyspace is a keyspace and all that is in it.
type Keyspace struct {
	Name          string
	Replication   map[string]string // "class" is the strategy's full Java name
	DurableWrites bool
	Tables        map[string]*Table
	Types         map[string]*types.Type
}

// Table is a table.
type Table struct {
	Keyspace, Name string
	ID             [16]byte
	// Columns is in the order of SELECT *: the partition key, the clustering
	// columns, then static and regular columns, each by name. PartitionKey and
	// Clustering are slices of it.
	Columns      []*Column
	PartitionKey []*Column
	Clustering   []*Column
	Indexes      []*Index
	Options      Options
	NextColumnID uint32
	Dropped      []DroppedColumn // by name; the last drop of each

	byName map[string]*Column
}

// DroppedColumn records a column that a table once had, which limits what may
// be added under its name.
type DroppedColumn struct {
	Name      string
	Type      *types.Type // with tuples in place of user types, which may since have gone
	Kind      ColumnKind
	Timestamp int64 // of the drop, in µs
	// ID is the column's if DROP gave the timestamp, and else 0. Cells written
	// later than that outlast the drop, and show if the column returns as it was.
	ID uint32
}

// ColumnKind is a column's part in its table.
type ColumnKind uint8

// The kinds of column.
const (
	PartitionKey ColumnKind = iota
	Clustering
	Static
	Regular
)

var kindNames = []string{PartitionKey: "partition_key", Clustering: "clustering", Static: "static", Regular: "regular"}

// String returns the kind as system_schema.columns spells it.
func (k ColumnKind) String() string { return kindNames[k] }

// Column is a table's column.
type Column struct {
	Name       string
	Type       *types.Type
	Kind       ColumnKind
	Descending bool   // of a clustering column
	Position   int    // in Table.Columns, and so in a row
	ID         uint32 // names the column in storage; from 1, and never given to another column
}

// IsKey reports whether the column is part of the primary key.
func (c *Column) IsKey() bool { return c.Kind <= Clustering }

// Index is a secondary index, of the legacy kind or storage-attached.
type Index struct {
	Name   string
	Column string
	// Part is IndexPlain for a column that is not a collection, IndexFull for a
	// frozen collection, and one of the other three otherwise.
	Part            syntax.IndexPart
	StorageAttached bool
	Class           string            // of a storage-attached index, as USING spelled it
	Options         map[string]string // as WITH OPTIONS gave them
}

// ColumnSpec describes a result column or a bind marker.
type ColumnSpec struct {
	Keyspace, Table, Name string
	Type                  *types.Type
}

// Action is what DDL did to an object, as the native protocol spells it.
type Action string

// The actions.
const (
	Created Action = "CREATED"
	Updated Action = "UPDATED"
	Dropped Action = "DROPPED"
)

// Change reports one change of schema. A change to an index updates its table.
type Change struct {
	Action         Action
	Kind           syntax.ObjectKind
	Keyspace, Name string
}
