package syntax

import "github.com/partita-db/partita/internal/cql/diag"

// Statement is any statement of CQL or of a model.
type Statement interface {
	diag.Node
	statement()
}

// Parsed is one statement with the text that its spans refer to.
type Parsed struct {
	Source    string // the whole text or file; the statement is Source[span]
	Statement Statement
	Markers   []*Marker
	// NotCQL is set if the statement uses the model language, as a JOIN does. It
	// is the Syntax error with which a plain CQL database refuses it.
	NotCQL *diag.Error
}

// Text returns the statement as it was written.
func (p *Parsed) Text() string {
	span := p.Statement.Pos()
	return p.Source[span.Start:span.End]
}

// Select is a SELECT statement. Alias, Joins and a *Star beside other
// selectors or with a table are extensions that only entities accept.
type Select struct {
	diag.Span
	JSON, Distinct    bool
	Selectors         []Selector // SELECT * has a single *Star
	From              QualifiedName
	Alias             Ident
	Joins             []Join
	Where             []Relation
	GroupBy           []Expr
	OrderBy           []Ordering
	PerPartitionLimit Expr // nil, a *Literal or a *Marker
	Limit             Expr
	AllowFiltering    bool
}

// Selector is one result column.
type Selector struct {
	X     Expr
	Alias Ident
}

// Join is [INNER] JOIN table [alias] ON a = b [AND ...].
type Join struct {
	diag.Span
	Table QualifiedName
	Alias Ident
	On    []Relation
}

// Ordering is one term of ORDER BY.
type Ordering struct {
	diag.Span
	X          Expr // a *Column, or a *Field for a qualified one
	Descending bool
	Nearest    Expr // the vector of ANN OF
}

// Using is the USING clause. Each part is nil, a *Literal or a *Marker.
type Using struct{ Timestamp, TTL Expr }

// Conditions is the IF clause of a write.
type Conditions struct {
	Exists, NotExists bool
	If                []Relation
}

// Any reports whether the write is conditional.
func (c Conditions) Any() bool { return c.Exists || c.NotExists || len(c.If) > 0 }

// ConditionsOf returns the IF clause of a single write. Any other statement has none.
func ConditionsOf(statement Statement) Conditions {
	switch s := statement.(type) {
	case *Insert:
		return s.Conditions
	case *Update:
		return s.Conditions
	case *Delete:
		return s.Conditions
	}
	return Conditions{}
}

// Insert is an INSERT statement, with either Columns and Values or JSON.
type Insert struct {
	diag.Span
	Table        QualifiedName
	Columns      []Ident
	Values       []Expr
	JSON         Expr
	DefaultUnset bool
	Conditions   Conditions
	Using        Using
}

// Update is an UPDATE statement.
type Update struct {
	diag.Span
	Table      QualifiedName
	Using      Using
	Set        []Assignment
	Where      []Relation
	Conditions Conditions
}

// AssignOp is how an assignment combines its value with the column's.
type AssignOp uint8

// The forms of assignment.
const (
	Assign   AssignOp = iota // target = v
	Add                      // c = c + v, c += v
	Subtract                 // c = c - v, c -= v
	Prepend                  // c = v + c
)

// Assignment is one term of SET. Target is a *Column, or with Assign also an
// *Element or a *Field of one.
type Assignment struct {
	diag.Span
	Target Expr
	Op     AssignOp
	Value  Expr
}

// Delete is a DELETE statement. Each target is a *Column, or an *Element or a
// *Field of one; with none, whole rows are deleted.
type Delete struct {
	diag.Span
	Targets    []Expr
	Table      QualifiedName
	Using      Using
	Where      []Relation
	Conditions Conditions
}

// BatchKind is a batch's kind, numbered as in the native protocol.
type BatchKind uint8

// The kinds of batch.
const (
	Logged BatchKind = iota
	Unlogged
	CounterBatch
)

// Batch is BEGIN BATCH ... APPLY BATCH, over *Insert, *Update and *Delete.
type Batch struct {
	diag.Span
	Kind       BatchKind
	Using      Using
	Statements []Statement
}

// Truncate is a TRUNCATE statement.
type Truncate struct {
	diag.Span
	Table QualifiedName
}

// Use is a USE statement.
type Use struct {
	diag.Span
	Keyspace Ident
}

func (*Select) statement()   {}
func (*Insert) statement()   {}
func (*Update) statement()   {}
func (*Delete) statement()   {}
func (*Batch) statement()    {}
func (*Truncate) statement() {}
func (*Use) statement()      {}
