package model

import (
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/lists"
)

// joined is an entity in a FROM clause.
type joined struct {
	name   string // its alias, or else the entity's name
	entity *Entity
	child  *joined    // what refers to it; nil for the root
	via    *Reference // from child
}

func (j *joined) path() Path {
	if j.child == nil {
		return Path{}
	}
	return j.child.path().Then(j.via)
}

// named is a column of an entity in a FROM clause.
type named struct {
	table  *joined
	column *Column
}

func (n named) field() Field { return FieldOf(n.table.path(), n.column) }

// from resolves names against a FROM clause.
type from struct {
	*problems
	tables []*joined
}

// maxJoins bounds the work that one statement can ask for.
const maxJoins = 32

// compileFrom returns nil if the clause is wrong.
func (m *Model) compileFrom(p *problems, sel *syntax.Select) *from {
	if len(sel.Joins) > maxJoins {
		p.refuse(sel.Joins[maxJoins], "a query can have at most %d joins", maxJoins).advise("Split it in two.")
		return nil
	}
	f := &from{problems: p}
	before := len(p.errs)
	f.add(m.resolveEntity(p, sel.From), sel.From, sel.Alias)
	for _, j := range sel.Joins {
		f.add(m.resolveEntity(p, j.Table), j.Table, j.Alias)
	}
	if len(p.errs) > before {
		return nil
	}
	for i, j := range sel.Joins {
		f.link(f.tables[i+1], f.tables[:i+1], j)
	}
	if len(p.errs) > before {
		return nil
	}
	return f
}

func (f *from) add(e *Entity, name syntax.QualifiedName, alias syntax.Ident) {
	j := &joined{name: name.Name, entity: e}
	if alias.Name != "" {
		j.name = alias.Name
	}
	if f.table(j.name) != nil {
		f.refuse(name, "%s stands for two entities in this query", j.name).
			advise("Give each an alias of its own, as in JOIN %s other ON ...", syntax.QuoteName(name.Name))
	}
	f.tables = append(f.tables, j)
}

func (f *from) table(name string) *joined {
	return lists.Find(f.tables, func(j *joined) bool { return j.name == name })
}

func (f *from) root() *Entity {
	return lists.Find(f.tables, func(j *joined) bool { return j.child == nil }).entity
}

// paths returns the joins, each after its prefixes.
func (f *from) paths() []Path {
	var paths []Path
	for _, j := range f.tables {
		var p Path
		for _, r := range j.path().References() {
			if p = p.Then(r); !slices.Contains(paths, p) {
				paths = append(paths, p)
			}
		}
	}
	return paths
}

// link finds the reference that an ON clause spells out, in either direction,
// between the entity it adds and an earlier one.
func (f *from) link(added *joined, earlier []*joined, j syntax.Join) {
	pairs := f.onPairs(j, append(slices.Clip(earlier), added))
	if pairs == nil {
		return
	}
	var offered []string
	for _, other := range earlier {
		for _, ends := range [][2]*joined{{other, added}, {added, other}} {
			child, parent := ends[0], ends[1]
			for _, r := range child.entity.References {
				if r.Parent != parent.entity {
					continue
				}
				if spellsReference(pairs, child, parent, r) {
					f.adopt(child, parent, r, j)
					return
				}
				offered = append(offered, onClause(child, parent, r))
			}
		}
	}
	e := f.refuse(j, "this join does not follow a reference")
	if len(offered) > 0 {
		e.advise("Join %s ON %s.", added.name, strings.Join(offered, ", or ON "))
	} else {
		e.advise("A join matches a column declared with REFERENCES, or a FOREIGN KEY, to the key of the entity that it names.")
	}
}

func (f *from) adopt(child, parent *joined, r *Reference, j syntax.Join) {
	if parent.child != nil {
		f.refuse(j, "%s and %s both refer to %s, so this join pairs many rows with many", parent.child.name, child.name, parent.name).
			advise("Every entity in a join must be reached by references from one of them. " +
				"Ask in two queries, or declare an entity for the pairs, which refers to both.")
		return
	}
	parent.child, parent.via = child, r
}

// onPairs returns the columns that an ON clause equates, or nil if it is wrong.
func (f *from) onPairs(j syntax.Join, visible []*joined) [][2]named {
	scope := &from{f.problems, visible}
	var pairs [][2]named
	for _, r := range j.On {
		if !scope.isColumn(r.Left) || !scope.isColumn(r.Right) {
			f.refuse(r, "ON compares whole columns").advise("Match a column declared with REFERENCES to its parent's key.")
			continue
		}
		left, ok1 := scope.resolve(r.Left)
		right, ok2 := scope.resolve(r.Right)
		if ok1 && ok2 {
			pairs = append(pairs, [2]named{left, right})
		}
	}
	if len(pairs) < len(j.On) {
		return nil
	}
	return pairs
}

func spellsReference(pairs [][2]named, child, parent *joined, r *Reference) bool {
	for i, c := range r.Columns {
		a, b := named{child, c}, named{parent, r.Parent.Key[i]}
		if !slices.Contains(pairs, [2]named{a, b}) && !slices.Contains(pairs, [2]named{b, a}) {
			return false
		}
	}
	return len(pairs) == len(r.Columns)
}

func onClause(child, parent *joined, r *Reference) string {
	q := syntax.QuoteName
	terms := make([]string, len(r.Columns))
	for i, c := range r.Columns {
		terms[i] = q(child.name) + "." + q(c.Name) + " = " + q(parent.name) + "." + q(r.Parent.Key[i].Name)
	}
	return strings.Join(terms, " AND ")
}

// isColumn reports whether x has the form of a column's name, bare or
// qualified. In a.b, a is a column of a user type only if it is not an entity
// of this query that has a column b.
func (f *from) isColumn(x syntax.Expr) bool {
	switch x := x.(type) {
	case *syntax.Column:
		return true
	case *syntax.Field:
		base, ok := x.X.(*syntax.Column)
		if !ok {
			return false
		}
		t := f.table(base.Name)
		return t != nil && t.entity.Column(x.Name.Name) != nil || len(f.matches(base.Name)) == 0
	}
	return false
}

func (f *from) matches(name string) []named {
	var found []named
	for _, t := range f.tables {
		if c := t.entity.Column(name); c != nil {
			found = append(found, named{t, c})
		}
	}
	return found
}

// resolve returns the column that x names, where isColumn(x) holds.
func (f *from) resolve(x syntax.Expr) (named, bool) {
	if qualified, ok := x.(*syntax.Field); ok {
		t := f.resolveTable(qualified.X.(*syntax.Column).Ident)
		if t == nil {
			return named{}, false
		}
		c := t.entity.resolveColumn(f.problems, qualified.Name)
		return named{t, c}, c != nil
	}
	name := x.(*syntax.Column).Ident
	found := f.matches(name.Name)
	if len(found) == 0 {
		f.undefined(name)
		return named{}, false
	}
	for _, other := range found[1:] {
		if other.field() != found[0].field() || other.table.path() == found[0].table.path() {
			f.refuse(name, "%s could be a column of %s or of %s", name.Name, found[0].table.name, other.table.name).
				advise("Say which, as in %s.%s.", syntax.QuoteName(other.table.name), syntax.QuoteName(name.Name))
			return named{}, false
		}
	}
	return found[0], true
}

func (f *from) undefined(name syntax.Ident) {
	var known, entities []string
	for _, t := range f.tables {
		known = append(known, names(t.entity.Columns)...)
		entities = append(entities, t.entity.Name)
	}
	e := f.refuse(name, "Undefined column name %s in entity %s", syntax.QuoteName(name.Name), strings.Join(entities, " or "))
	suggest(e, name.Name, "columns", known)
}

func (f *from) resolveTable(name syntax.Ident) *joined {
	t := f.table(name.Name)
	if t == nil {
		var known []string
		for _, t := range f.tables {
			known = append(known, t.name)
		}
		suggest(f.refuse(name, "%s is not an entity or alias of this query", name.Name), name.Name, "names here", known)
	}
	return t
}
