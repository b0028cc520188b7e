package eval

import (
	"cmp"
	"slices"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval/function"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// checker answers questions about the types of expressions. It never refuses
// one: what is wrong with an expression comes out when it is compiled.
type checker struct {
	scope     *Scope
	keyspace  string        // of user types
	table     *schema.Table // of columns and token(); may be nil in terms
	selecting bool          // the rules are those of selectors

	// overloads remembers each call's function. Every candidate of a call asks
	// about its arguments, so without it the work would be exponential in depth.
	overloads map[callSite]*function.Function
}

type callSite struct {
	x        syntax.Expr
	receiver string
}

func (s *Scope) termChecker(receiver schema.ColumnSpec) *checker {
	c := &checker{scope: s, keyspace: cmp.Or(receiver.Keyspace, s.keyspace)}
	if k := s.catalog.Keyspaces[receiver.Keyspace]; k != nil {
		c.table = k.Tables[receiver.Table]
	}
	return c
}

// hintType is the type that a hint names. Among selectors it is always frozen.
func (c *checker) hintType(x *syntax.TypeHint) (*types.Type, error) {
	t, err := c.scope.catalog.ResolveType(c.keyspace, x.Type)
	if err != nil {
		return nil, diag.Locate(err, x)
	}
	if c.selecting {
		t = t.Freeze()
	}
	return t, nil
}

// fit tells how well x would do as a value of type t.
func (c *checker) fit(x syntax.Expr, t *types.Type) function.Fit {
	switch x := x.(type) {
	case *syntax.Literal:
		return literalFit(x, t)
	case *syntax.Marker:
		return function.Weak
	case *syntax.TypeHint:
		hinted, err := c.hintType(x)
		if err != nil {
			return function.Weak
		}
		return function.Store(hinted, t)
	case *syntax.ListLiteral:
		if t.Kind == types.KindList || t.Kind == types.KindVector && (c.selecting || t.Dimension == len(x.Elems)) {
			return c.fitAll(x.Elems, t.Elems[0])
		}
		return function.NoFit
	case *syntax.SetLiteral:
		if t.Kind == types.KindSet || t.Kind == types.KindMap && len(x.Elems) == 0 {
			return c.fitAll(x.Elems, t.Elems[0])
		}
		return function.NoFit
	case *syntax.MapLiteral:
		return c.fitEntries(x.Keys, x.Values, t)
	case *syntax.TupleLiteral:
		return c.fitTuple(x, t)
	case *syntax.UserLiteral:
		return c.fitUser(x, t)
	}
	if !c.selecting {
		return c.fitCall(x, t)
	}
	if exact := c.exactType(x); exact != nil {
		return function.Assign(exact, t)
	}
	return function.NoFit
}

func (c *checker) fitAll(elems []syntax.Expr, t *types.Type) function.Fit {
	if len(elems) == 0 {
		return function.Weak
	}
	fit := function.Exact
	for _, x := range elems {
		fit = min(fit, c.fit(x, t))
	}
	return fit
}

func (c *checker) fitEntries(keys, values []syntax.Expr, t *types.Type) function.Fit {
	if t.Kind != types.KindMap {
		return function.NoFit
	}
	return min(c.fitAll(keys, t.Elems[0]), c.fitAll(values, t.Elems[1]))
}

// isParenthesis reports whether x, as a value of type t, is no tuple but mere
// brackets. A term of a user type cannot have them.
func (c *checker) isParenthesis(x *syntax.TupleLiteral, t *types.Type) bool {
	return len(x.Elems) == 1 && t.Kind != types.KindTuple && (c.selecting || t.Kind != types.KindUser)
}

func (c *checker) fitTuple(x *syntax.TupleLiteral, t *types.Type) function.Fit {
	switch {
	case c.isParenthesis(x, t):
		return c.fit(x.Elems[0], t)
	case t.Kind != types.KindTuple || len(x.Elems) > len(t.Elems):
		return function.NoFit
	}
	fit := function.Weak
	for i, elem := range x.Elems {
		fit = min(fit, c.fit(elem, t.Elems[i]))
	}
	return fit
}

func (c *checker) fitUser(x *syntax.UserLiteral, t *types.Type) function.Fit {
	if t.Kind != types.KindUser {
		if c.selecting {
			return c.fitEntries(asColumns(x.Fields), x.Values, t)
		}
		return function.NoFit
	}
	fit := function.Weak
	for i, field := range x.Fields {
		if at := t.FieldIndex(field.Name); at >= 0 {
			fit = min(fit, c.fit(x.Values[i], t.Elems[at]))
		}
	}
	return fit
}

func asColumns(names []syntax.Ident) []syntax.Expr {
	columns := make([]syntax.Expr, len(names))
	for i, name := range names {
		columns[i] = &syntax.Column{Ident: name}
	}
	return columns
}

// fitCall gives a faulty call the benefit of the doubt, so that its own error
// is the one reported.
func (c *checker) fitCall(x syntax.Expr, t *types.Type) function.Fit {
	if _, _, ok := callOf(x); !ok {
		return function.Weak
	}
	fn := c.overload(x, t)
	if fn == nil || fn.Generic {
		return function.Weak
	}
	return function.Store(fn.Returns, t)
}

// exactType is the type that x has wherever it stands, or nil.
func (c *checker) exactType(x syntax.Expr) *types.Type {
	switch x := x.(type) {
	case *syntax.TypeHint:
		t, _ := c.hintType(x)
		return t
	case *syntax.TupleLiteral:
		return c.tupleType(x, c.exactType)
	case *syntax.ListLiteral, *syntax.SetLiteral, *syntax.MapLiteral:
		return c.collectionType(x, c.firstExactType)
	}
	if c.selecting {
		if t, ok := c.selectedType(x); ok {
			return t
		}
	}
	if _, _, ok := callOf(x); ok {
		if fn := c.overload(x, nil); fn != nil {
			return fn.Returns
		}
	}
	return nil
}

// selectedType is exactType for the forms that only selectors have.
func (c *checker) selectedType(x syntax.Expr) (t *types.Type, ok bool) {
	switch x := x.(type) {
	case *syntax.Column:
		if column := c.table.Column(x.Name); column != nil {
			t = column.Type
		}
	case *syntax.Field:
		if u := c.exactType(unparenthesize(x.X)); u != nil && u.FieldIndex(x.Name.Name) >= 0 {
			t = u.Elems[u.FieldIndex(x.Name.Name)]
		}
	case *syntax.Element:
		if collection := c.exactType(x.X); collection != nil && collection.IsCollection() {
			t = collection.ValueType()
		}
	case *syntax.Slice:
		t = c.exactType(x.X)
	case *syntax.Cast:
		t = types.Native(x.Type.Name)
	case *syntax.Call:
		kind, ok := stampKindOf(x)
		if !ok {
			return nil, false
		}
		if of := c.exactType(x.Args[0]); of != nil {
			t = kind.resultType(of)
		}
	default:
		return nil, false
	}
	return t, true
}

func unparenthesize(x syntax.Expr) syntax.Expr {
	if tuple, ok := x.(*syntax.TupleLiteral); ok && len(tuple.Elems) == 1 {
		return tuple.Elems[0]
	}
	return x
}

// likelyType is the type that x takes as the argument of a generic function:
// its exact type, or one guessed from its constants. It may be nil.
func (c *checker) likelyType(x syntax.Expr) *types.Type {
	switch x := x.(type) {
	case *syntax.Literal:
		return preferredType(x)
	case *syntax.ListLiteral, *syntax.SetLiteral, *syntax.MapLiteral:
		return c.collectionType(x, c.commonLikelyType)
	case *syntax.TupleLiteral:
		if c.selecting {
			return c.tupleType(x, c.likelyType)
		}
	}
	return c.exactType(x)
}

func (c *checker) tupleType(x *syntax.TupleLiteral, typeOf func(syntax.Expr) *types.Type) *types.Type {
	if c.selecting && len(x.Elems) == 1 {
		return nil
	}
	elems := make([]*types.Type, len(x.Elems))
	for i, elem := range x.Elems {
		if elems[i] = typeOf(elem); elems[i] == nil {
			return nil
		}
	}
	return types.TupleOf(elems...)
}

// collectionType infers a collection literal's type from its elements. Brackets
// in a term might be a vector, and a map among selectors might be a user type,
// so neither has one.
func (c *checker) collectionType(x syntax.Expr, typeOf func([]syntax.Expr) *types.Type) *types.Type {
	switch x := x.(type) {
	case *syntax.ListLiteral:
		if elem := typeOf(x.Elems); elem != nil && c.selecting {
			return types.ListOf(elem).Freeze()
		}
	case *syntax.SetLiteral:
		if elem := typeOf(x.Elems); elem != nil {
			return types.SetOf(elem).Freeze()
		}
	case *syntax.MapLiteral:
		if key, value := typeOf(x.Keys), typeOf(x.Values); key != nil && value != nil && !c.selecting {
			return types.MapOf(key, value).Freeze()
		}
	}
	return nil
}

func (c *checker) firstExactType(elems []syntax.Expr) *types.Type {
	for _, x := range elems {
		if t := c.exactType(x); t != nil {
			return t
		}
	}
	return nil
}

// commonLikelyType returns that one of the elements' likely types to which all
// the others can be assigned.
func (c *checker) commonLikelyType(elems []syntax.Expr) *types.Type {
	var seen []*types.Type
	for _, x := range elems {
		if t := c.likelyType(x); t != nil && !slices.ContainsFunc(seen, t.Equal) {
			seen = append(seen, t)
		}
	}
	for _, t := range seen {
		if !slices.ContainsFunc(seen, func(u *types.Type) bool { return function.Assign(u, t) == function.NoFit }) {
			return t
		}
	}
	return nil
}
