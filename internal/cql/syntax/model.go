package syntax

import "github.com/partita-db/partita/internal/cql/diag"

// CreateEntity is a model's CREATE ENTITY. Rules written on one column (PRIMARY
// KEY, UNIQUE, REFERENCES) stand in Keys, Uniques and References with the rest.
type CreateEntity struct {
	diag.Span
	Name       QualifiedName
	Columns    []EntityColumn
	Keys       []PrimaryKey
	Uniques    []Unique
	References []Reference
	With       []Property
}

// EntityColumn is an entity's column, with its own rules and figures.
type EntityColumn struct {
	diag.Span
	Name                     Ident
	Type                     *TypeName
	NotNull, Immutable       bool
	Default                  Expr
	Bytes, Distinct, Largest *Literal
	PerDay                   *Literal
}

// Unique is a UNIQUE rule.
type Unique struct {
	diag.Span
	Columns []Ident
}

// Reference is REFERENCES on a column, or a FOREIGN KEY clause.
type Reference struct {
	diag.Span
	Columns       []Ident
	Parent        QualifiedName
	ParentColumns []Ident // optional, as in SQL
}

// CreateQuery is a model's CREATE QUERY.
type CreateQuery struct {
	diag.Span
	Name Ident
	With []Property
	Body *Parsed // a *Select, *Insert, *Update or *Delete
}

func (*CreateEntity) statement() {}
func (*CreateQuery) statement()  {}
