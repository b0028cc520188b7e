package syntax

import "github.com/partita-db/partita/internal/cql/diag"

// DDL is a statement that changes the schema.
type DDL interface {
	Statement
	ddl()
}

// Property is name = value in a WITH clause. Value is a *MapLiteral, an empty
// *SetLiteral for {}, or a *Literal; a bare word becomes a string.
type Property struct {
	diag.Span
	Name  Ident
	Value Expr
}

// ColumnDef declares a table's column or a user type's field.
type ColumnDef struct {
	diag.Span
	Name   Ident
	Type   *TypeName
	Static bool
}

// PrimaryKey is a PRIMARY KEY clause, or the mark on a single column.
type PrimaryKey struct {
	diag.Span
	Partition, Clustering []Ident
}

// ClusteringOrder is one term of CLUSTERING ORDER BY.
type ClusteringOrder struct {
	Column     Ident
	Descending bool
}

// Rename is one term of RENAME.
type Rename struct{ From, To Ident }

// IndexPart says which part of a column an index covers.
type IndexPart uint8

// The parts of a column.
const (
	IndexPlain IndexPart = iota // the bare column name
	IndexValues
	IndexKeys
	IndexEntries
	IndexFull
)

// IndexTarget is the column of CREATE INDEX.
type IndexTarget struct {
	diag.Span
	Column Ident
	Part   IndexPart
}

// ObjectKind is a kind of schema object.
type ObjectKind uint8

// The kinds of schema object.
const (
	KeyspaceObject ObjectKind = iota
	TableObject
	TypeObject
	IndexObject
)

type (
	// CreateKeyspace is CREATE KEYSPACE.
	CreateKeyspace struct {
		diag.Span
		IfNotExists bool
		Name        Ident
		With        []Property
	}

	// AlterKeyspace is ALTER KEYSPACE.
	AlterKeyspace struct {
		diag.Span
		IfExists bool
		Name     Ident
		With     []Property
	}

	// CreateTable is CREATE TABLE. A valid one has exactly one of Keys.
	CreateTable struct {
		diag.Span
		IfNotExists    bool
		Name           QualifiedName
		Columns        []ColumnDef
		Keys           []PrimaryKey
		Order          []ClusteringOrder
		CompactStorage bool
		With           []Property
	}

	// AlterTable is ALTER TABLE, with one of Add, Drop, Rename, Retype, Unmask and With.
	AlterTable struct {
		diag.Span
		IfExists bool
		Name     QualifiedName
		Lenient  bool // the action has its own IF [NOT] EXISTS
		Add      []ColumnDef
		Drop     []Ident
		DropTime *Literal // USING TIMESTAMP, if Drop has it
		Rename   []Rename
		Retype   *ColumnDef
		Unmask   *Ident // the column of DROP MASKED
		With     []Property
	}

	// CreateType is CREATE TYPE.
	CreateType struct {
		diag.Span
		IfNotExists bool
		Name        QualifiedName
		Fields      []ColumnDef
	}

	// AlterType is ALTER TYPE, with one of Add, Rename and Retype.
	AlterType struct {
		diag.Span
		IfExists bool
		Name     QualifiedName
		Lenient  bool // the action has its own IF [NOT] EXISTS
		Add      *ColumnDef
		Rename   []Rename
		Retype   *ColumnDef
	}

	// CreateIndex is CREATE [CUSTOM] INDEX.
	CreateIndex struct {
		diag.Span
		IfNotExists, Custom bool
		Name                QualifiedName
		Table               QualifiedName
		Targets             []IndexTarget
		Using               *Literal
		With                []Property
	}

	// Drop is DROP KEYSPACE, TABLE, TYPE or INDEX. A keyspace is named by
	// Name.Name.
	Drop struct {
		diag.Span
		Kind     ObjectKind
		IfExists bool
		Name     QualifiedName
	}
)

func (*CreateKeyspace) statement() {}
func (*AlterKeyspace) statement()  {}
func (*CreateTable) statement()    {}
func (*AlterTable) statement()     {}
func (*CreateType) statement()     {}
func (*AlterType) statement()      {}
func (*CreateIndex) statement()    {}
func (*Drop) statement()           {}

func (*CreateKeyspace) ddl() {}
func (*AlterKeyspace) ddl()  {}
func (*CreateTable) ddl()    {}
func (*AlterTable) ddl()     {}
func (*CreateType) ddl()     {}
func (*AlterType) ddl()      {}
func (*CreateIndex) ddl()    {}
func (*Drop) ddl()           {}
