package layout

import (
	"slices"

	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/model"
)

// Role is what a table is for.
type Role string

// The roles. The designer makes the first three, which are the data tables.
const (
	Source  Role = "source"  // the entity's rows, keyed by their identity
	Copy    Role = "copy"    // all that its queries read, under another key
	Lookup  Role = "lookup"  // another key, leading back to the source
	Support Role = "support" // see Purpose
)

// Purpose is what a support table is for.
type Purpose string

// The purposes.
const (
	Claims    Purpose = "claims"    // who holds each value of a UNIQUE rule
	Links     Purpose = "links"     // the children of each parent whose columns they copy
	Directory Purpose = "directory" // the time buckets of a table that were given rows
	Journal   Purpose = "journal"   // the unfinished writes on a cluster
)

// Table is a physical table. Unless it is the journal, each of its rows is
// computed from one row of Entity and that row's ancestors.
//
// The key of a data table holds the whole identity, and that of a source
// nothing else but buckets. A row is left out when a value in its partition key
// is null, since null equals nothing; it is kept when a clustering value is.
type Table struct {
	Name   string
	Role   Role
	Entity *model.Entity

	// Partition has at most one time bucket and one hash bucket. The designer
	// may leave it empty for a single partition, and New adds a Constant.
	Partition, Clustering []Column
	// Columns are the regular columns. A source holds all of its entity's own,
	// whether the designer lists them or not.
	Columns []Column

	// Joins are ancestors without which a row is left out, so that only queries
	// which join them can use the table. The ancestors in the key count even
	// when they are not listed. Columns may also come from other ancestors: the
	// table then keeps rows that lack them, tells which by a Presence column,
	// and serves queries with and without the join. The designer lists such a
	// column itself only for an ancestor that gives no other. A source has no
	// Joins.
	Joins []model.Path

	Purpose   Purpose          // of a support table
	Reference *model.Reference // of Links
	Of        *Table           // of a Directory
}

// Kind says where a column's value comes from.
type Kind string

// The kinds of column that the designer uses.
const (
	Value      Kind = "value"       // Field
	Element    Kind = "element"     // a row for each element of Field, or value of a map, for CONTAINS
	MapKey     Kind = "map key"     // a row for each key of Field, for CONTAINS KEY
	TimeBucket Kind = "time bucket" // the start of the Period, or of the Width, that holds Field
	HashBucket Kind = "hash bucket" // a hash of the identity, below Buckets
)

// The kinds of column that New adds.
const (
	Constant Kind = "constant" // zero
	Presence Kind = "presence" // when the ancestor at Field.Path expires; null if it does not exist
	Live     Kind = "live"     // true; null in the marker that a deleted or expired row leaves on a cluster
	Expiry   Kind = "expiry"   // when the row expires; null for never
	Protocol Kind = "protocol" // known by its name, and used only when committing on a cluster
)

// Column is a column of a physical table.
type Column struct {
	Kind       Kind
	Field      model.Field
	Period     model.Period // of a TimeBucket
	Width      int64        // of a TimeBucket of a number: the values that Period stands for
	Buckets    int          // of a HashBucket
	Descending bool         // of a clustering column

	// New sets the rest.
	Name     string
	Encoding Encoding
	Type     *types.Type // as the table declares it
}

// Values returns a Value column for each field.
func Values(fields ...model.Field) []Column {
	columns := make([]Column, len(fields))
	for i, f := range fields {
		columns[i] = Column{Kind: Value, Field: f}
	}
	return columns
}

// TimeBucketOf returns the column that cuts a field into periods.
func TimeBucketOf(f model.Field, p model.Period) Column {
	c := Column{Kind: TimeBucket, Field: f, Period: p}
	if perDay := f.Column.PerDay; perDay > 0 {
		c.Width = int64(min(max(perDay*p.Days(), 1), 1<<62))
	}
	return c
}

// Key returns the columns of the primary key.
func (t *Table) Key() []Column { return slices.Concat(t.Partition, t.Clustering) }

// All returns the columns of the primary key, then the rest.
func (t *Table) All() []Column { return slices.Concat(t.Partition, t.Clustering, t.Columns) }

// Bucket returns the partition key's column of the given kind, or nil.
func (t *Table) Bucket(kind Kind) *Column { return ofKind(t.Partition, kind) }

// Moves reports whether a row's key can change, as it reaches beyond the identity.
func (t *Table) Moves() bool {
	moves := func(c Column) bool {
		return c.Field.Column != nil && (!c.Field.Path.IsRoot() || !c.Field.Column.IsKey())
	}
	return slices.ContainsFunc(t.Partition, moves) || slices.ContainsFunc(t.Clustering, moves)
}

// Regular returns the first regular column of the given kind, or nil.
func (t *Table) Regular(kind Kind) *Column { return ofKind(t.Columns, kind) }

func ofKind(columns []Column, kind Kind) *Column {
	if i := slices.IndexFunc(columns, func(c Column) bool { return c.Kind == kind }); i >= 0 {
		return &columns[i]
	}
	return nil
}

// Find returns the column that holds a field's exact value, or nil.
func (t *Table) Find(f model.Field) *Column {
	for _, columns := range [...][]Column{t.Columns, t.Clustering, t.Partition} {
		for i := range columns {
			if c := &columns[i]; c.Field == f && c.Kind == Value {
				return c
			}
		}
	}
	return nil
}

// Ancestors returns the paths that the table follows, each after its prefixes.
func (t *Table) Ancestors() []model.Path {
	paths := t.Required()
	for i := range t.Columns {
		paths = addPath(paths, t.Columns[i].Field.Path)
	}
	return paths
}

// Required returns those of Ancestors without which a row is left out.
func (t *Table) Required() []model.Path {
	var paths []model.Path
	for _, p := range t.Joins {
		paths = addPath(paths, p)
	}
	for _, columns := range [...][]Column{t.Partition, t.Clustering} {
		for i := range columns {
			paths = addPath(paths, columns[i].Field.Path)
		}
	}
	return paths
}

// addPath adds p and its prefixes to a set of paths that leaves out the root.
func addPath(paths []model.Path, p model.Path) []model.Path {
	if p.IsRoot() || slices.Contains(paths, p) {
		return paths
	}
	from, _ := p.Last()
	return append(addPath(paths, from), p)
}

// extend returns the path that follows at and then p.
func extend(at, p model.Path) model.Path {
	switch {
	case at.IsRoot():
		return p
	case p.IsRoot():
		return at
	}
	from, via := p.Last()
	return extend(at, from).Then(via)
}

// Rebase restates a field of the ancestor at a path as a field of the root.
func Rebase(at model.Path, f model.Field) model.Field {
	if at.IsRoot() {
		return f
	}
	return model.FieldOf(extend(at, f.Path), f.Column)
}

// SplitPath returns the first reference of a path that is not the root, and
// the rest of the path as seen from that reference's parent.
func SplitPath(p model.Path) (*model.Reference, model.Path) {
	from, via := p.Last()
	if from.IsRoot() {
		return via, from
	}
	first, rest := SplitPath(from)
	return first, rest.Then(via)
}

// Identity returns the fields that identify the row at a path from root.
func Identity(root *model.Entity, at model.Path) []model.Field {
	if at.IsRoot() {
		return model.Fields(root.Key)
	}
	return at.ForeignKey()
}

// EntityAt returns the entity that a path from root leads to.
func EntityAt(root *model.Entity, at model.Path) *model.Entity {
	if at.IsRoot() {
		return root
	}
	_, via := at.Last()
	return via.Parent
}
