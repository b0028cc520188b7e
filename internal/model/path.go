package model

import (
	"slices"
	"unique"

	"github.com/partita-db/partita/internal/lists"
)

// Path is a chain of references from an entity up to one of its ancestors. The
// zero Path is the entity itself. Equal chains are equal under ==.
type Path struct{ last unique.Handle[hop] }

type hop struct {
	from Path
	via  *Reference
}

// IsRoot reports whether p follows no reference.
func (p Path) IsRoot() bool { return p == Path{} }

// Then returns p extended by r, whose child is the entity that p leads to.
func (p Path) Then(r *Reference) Path { return Path{unique.Make(hop{p, r})} }

// Last splits a path that is not the root into its last reference and the path
// to that reference's child.
func (p Path) Last() (Path, *Reference) {
	h := p.last.Value()
	return h.from, h.via
}

// References returns the chain, starting at the root.
func (p Path) References() []*Reference {
	if p.IsRoot() {
		return nil
	}
	from, via := p.Last()
	return append(from.References(), via)
}

// Cyclic reports whether the path follows a cyclic reference. Nothing is copied
// along such a path, or one change could set off others without end.
func (p Path) Cyclic() bool {
	return slices.ContainsFunc(p.References(), func(r *Reference) bool { return r.Cyclic })
}

// Field is a column of a row or, through Path, of one of the row's ancestors.
// A Field never names an ancestor's key: FieldOf turns that into the column of
// the child that refers to it.
type Field struct {
	Path   Path
	Column *Column
}

// FieldOf returns the field for column c of the entity that p leads to.
func FieldOf(p Path, c *Column) Field {
	for !p.IsRoot() {
		i := slices.Index(c.Entity.Key, c)
		if i < 0 {
			break
		}
		var via *Reference
		p, via = p.Last()
		c = via.Columns[i]
	}
	return Field{p, c}
}

// Fields returns the given columns of a root entity as fields.
func Fields(columns []*Column) []Field {
	fields := make([]Field, len(columns))
	for i, c := range columns {
		fields[i] = Field{Column: c}
	}
	return fields
}

// ForeignKey returns the fields that hold the key of the ancestor at p, which
// is not the root.
func (p Path) ForeignKey() []Field {
	from, via := p.Last()
	fields := make([]Field, len(via.Columns))
	for i, c := range via.Columns {
		fields[i] = FieldOf(from, c)
	}
	return fields
}

// String returns entity.column, without the path.
func (f Field) String() string { return f.Column.String() }

// Determines reports whether rows of root that agree on the known fields must
// also agree on f, because those hold it or identify a row that it comes from.
func Determines(known []Field, root *Entity, f Field) bool {
	if slices.Contains(known, f) {
		return true
	}
	for p := f.Path; !p.IsRoot(); p, _ = p.Last() {
		if lists.Subset(p.ForeignKey(), known) {
			return true
		}
	}
	return lists.Subset(Fields(root.Key), known)
}
