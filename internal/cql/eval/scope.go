// Package eval type-checks and evaluates CQL's expressions: the terms of
// writes and WHERE clauses, the selectors of SELECT, and the conditions of IF.
//
// CQL types its expressions from the outside in. A literal or a marker has no
// type of its own and takes that of its receiver: the column it is written to,
// or the parameter it is passed as. So before anything is compiled, a checker
// asks of an expression how well it would fit a type, which is how a call
// chooses among overloads. Selectors have no receiver, and so must have a type
// that can be told from the inside. Cassandra's rules for the two differ in
// small ways that decide what is refused, and both sets are kept.
//
// Checking happens once, when a statement is prepared, and leaves a tree of
// nodes that never changes. All that a run needs to write is in its frame.
package eval

import (
	"strings"
	"time"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// Env is one run's bound values and clock.
type Env struct {
	Values [][]byte
	Now    time.Time
}

// Scope compiles the expressions of one statement, and learns the names and
// types of its markers on the way.
type Scope struct {
	catalog  *schema.Catalog
	keyspace string
	params   []schema.ColumnSpec
	sql      bool
}

// NewScope returns the scope of a statement with so many markers. User types
// are looked for in the keyspace of an expression's receiver, or else in the
// given one.
func NewScope(c *schema.Catalog, keyspace string, markers int) *Scope {
	return &Scope{catalog: c, keyspace: keyspace, params: make([]schema.ColumnSpec, markers)}
}

// AsSQL has sum and avg mean what they do in SQL, and returns s.
func (s *Scope) AsSQL() *Scope {
	s.sql = true
	return s
}

// Params describes the markers that have been compiled, by their index.
func (s *Scope) Params() []schema.ColumnSpec { return s.params }

// Term is an expression that reads no row.
type Term interface {
	// Eval returns a valid and canonical value, nil for null, or types.Unset.
	// The bytes may be shared with the term or with env: do not change them.
	Eval(env *Env) ([]byte, error)
}

// Term compiles x as a value for the receiver.
func (s *Scope) Term(x syntax.Expr, receiver schema.ColumnSpec) (Term, error) {
	switch x := x.(type) {
	case *syntax.Marker:
		return s.marker(x, receiver), nil
	case *syntax.Literal:
		return literal(x, receiver)
	}
	n, err := s.termChecker(receiver).term(x, receiver)
	if err != nil {
		return nil, err
	}
	if t, ok := n.(Term); ok {
		return t, nil
	}
	return computed{n}, nil
}

// MarkerIndex returns the index of t if it is a bare marker.
func MarkerIndex(t Term) (int, bool) {
	if m, ok := t.(*marker); ok {
		return m.index, true
	}
	return 0, false
}

func (s *Scope) marker(x *syntax.Marker, receiver schema.ColumnSpec) *marker {
	if x.Name != "" {
		receiver.Name = x.Name
	}
	s.params[x.Index] = receiver
	return &marker{index: x.Index, typ: receiver.Type}
}

// derive describes a part of a receiver, such as its element.
func derive(receiver schema.ColumnSpec, name string, t *types.Type) schema.ColumnSpec {
	receiver.Name, receiver.Type = name, t
	return receiver
}

// KeySpec describes the key of a map, as Cassandra names it.
func KeySpec(m schema.ColumnSpec) schema.ColumnSpec {
	return derive(m, "key("+m.Name+")", m.Type.Elems[0])
}

// ValueSpec describes the element of a list, set or vector, or a map's value.
func ValueSpec(c schema.ColumnSpec) schema.ColumnSpec {
	return derive(c, "value("+c.Name+")", c.Type.ValueType())
}

// IndexSpec describes a position in a list.
func IndexSpec(list schema.ColumnSpec) schema.ColumnSpec {
	return derive(list, "idx("+list.Name+")", types.Int)
}

// FieldSpec describes field i of a user type.
func FieldSpec(u schema.ColumnSpec, i int) schema.ColumnSpec {
	return derive(u, u.Name+"."+u.Type.Fields[i], u.Type.Elems[i])
}

// TermList is the right side of IN.
type TermList struct {
	terms   []Term
	list    *marker // of IN ?
	element schema.ColumnSpec
}

// TermList compiles the values of r, which is IN (..) or IN ?.
func (s *Scope) TermList(r syntax.Relation, element schema.ColumnSpec) (*TermList, error) {
	l := &TermList{element: element}
	if m, ok := r.Right.(*syntax.Marker); ok {
		name := "in(" + element.Name + ")"
		if _, ok := r.Left.(*syntax.TupleLiteral); ok && len(element.Name) > 0 && element.Name[0] == '(' {
			name = "in" + element.Name
		}
		l.list = s.marker(m, derive(element, name, types.ListOf(element.Type.Freeze())))
		return l, nil
	}
	l.terms = make([]Term, len(r.List))
	for i, x := range r.List {
		var err error
		if l.terms[i], err = s.Term(x, element); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// Eval appends the list's values to dst. Each may be null or unset; the unset
// result tells that the marker of IN ? was.
func (l *TermList) Eval(env *Env, dst [][]byte) (values [][]byte, unset bool, err error) {
	if l.list != nil {
		return l.split(env, dst)
	}
	for _, t := range l.terms {
		v, err := t.Eval(env)
		if err != nil {
			return nil, false, err
		}
		dst = append(dst, v)
	}
	return dst, false, nil
}

// split checks the elements one by one, because this list, unlike one that is
// stored, may hold null.
func (l *TermList) split(env *Env, dst [][]byte) (values [][]byte, unset bool, err error) {
	list := env.Values[l.list.index]
	if list == nil && strings.HasPrefix(l.element.Name, "(") { // of a multi-column relation
		return nil, false, diag.Invalidf("Invalid null value for IN restriction on %s", l.element.Name)
	}
	if list == nil {
		return nil, false, diag.Invalidf("Invalid null value for column %s", l.element.Name)
	}
	if types.IsUnset(list) {
		return dst, true, nil
	}
	if values, err = l.list.typ.Split(dst, list); err != nil {
		return nil, false, err
	}
	for i := len(dst); i < len(values); i++ {
		if values[i] == nil {
			continue
		}
		if values[i], err = l.element.Type.Canonical(values[i]); err != nil {
			return nil, false, err
		}
	}
	return values, false, nil
}
