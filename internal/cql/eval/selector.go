package eval

import (
	"slices"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval/function"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// selectorCompiler compiles selectors, and collects what they need of a run.
type selectorCompiler struct {
	checker
	reads, stamped []*schema.Column
	aggregates     []aggregation
	// checks are the nodes that can fail whatever the rows hold.
	checks []node
}

// selector is a compiled selector.
type selector struct {
	node
	typ   *types.Type
	fixed bool // it is the same for every row
}

// aggregation is one call of an aggregate function; arg is nil for count(*).
type aggregation struct {
	fn  *function.Function
	arg node
}

func (s *Scope) selectorCompiler(t *schema.Table) *selectorCompiler {
	return &selectorCompiler{scope: s, keyspace: t.Keyspace, table: t, selecting: true}
}

// outermost compiles a whole selector.
func (c *selectorCompiler) outermost(x syntax.Expr) (selector, error) {
	if _, plain := x.(*syntax.Column); !plain {
		if err := c.checkNames(x); err != nil {
			return selector{}, err
		}
	}
	return c.compile(x, nil)
}

// checkNames resolves columns, types and functions from the inside out, so that
// a misspelt name is reported as that, and not as a call that fits no overload.
func (c *selectorCompiler) checkNames(x syntax.Expr) (err error) {
	for _, inner := range innerSelectors(x) {
		if err := c.checkNames(inner); err != nil {
			return err
		}
	}
	switch x := x.(type) {
	case *syntax.Column:
		_, err = c.table.Resolve(x.Ident)
	case *syntax.TypeHint:
		_, err = c.hintType(x)
	case *syntax.Arithmetic, *syntax.Negation:
		_, err = c.function(x)
	case *syntax.Call:
		if _, ok := stampKindOf(x); !ok {
			_, err = c.function(x)
		}
	}
	return err
}

// innerSelectors leaves out the keys of elements and slices, which are terms.
func innerSelectors(x syntax.Expr) []syntax.Expr {
	switch x := x.(type) {
	case *syntax.Element:
		return []syntax.Expr{x.X}
	case *syntax.Slice:
		return []syntax.Expr{x.X}
	}
	var inner []syntax.Expr
	syntax.Walk(x, func(y syntax.Expr) bool {
		if y != x {
			inner = append(inner, y)
		}
		return y == x
	})
	return inner
}

func (c *selectorCompiler) function(x syntax.Expr) (*function.Function, error) {
	fn, err := c.resolve(x, nil)
	if fn == nil && err == nil {
		name, _, _ := callOf(x)
		err = syntax.Suggest(diag.Invalidf("Unknown function '%s'", function.Spell(name)).At(x), name.Name, function.Names())
	}
	return fn, err
}

// compile compiles x. The expected type, which may be nil, serves only where x
// has none of its own.
func (c *selectorCompiler) compile(x syntax.Expr, expected *types.Type) (selector, error) {
	s, err := c.unlocated(x, expected)
	return s, diag.Locate(err, x)
}

func (c *selectorCompiler) unlocated(x syntax.Expr, expected *types.Type) (selector, error) {
	switch x := x.(type) {
	case *syntax.Column:
		return c.column(x)
	case *syntax.Field:
		return c.field(x)
	case *syntax.Element:
		return c.element(x)
	case *syntax.Slice:
		return c.slice(x, expected)
	case *syntax.TypeHint:
		return c.hinted(x)
	case *syntax.Cast:
		return c.cast(x)
	case *syntax.Call:
		if kind, ok := stampKindOf(x); ok {
			return c.stamp(kind, x.Args[0])
		}
		return c.call(x)
	case *syntax.Arithmetic, *syntax.Negation:
		return c.call(x)
	case *syntax.Star:
		return selector{}, diag.Errorf(diag.Syntax, "* must be the only selector, or stand in count(*)")
	}
	return c.literal(x, expected)
}

func (c *selectorCompiler) column(x *syntax.Column) (selector, error) {
	col, err := c.table.Resolve(x.Ident)
	if err != nil {
		return selector{}, err
	}
	c.reads = include(c.reads, col)
	return selector{node: column(col.Position), typ: col.Type}, nil
}

func include(columns []*schema.Column, c *schema.Column) []*schema.Column {
	if slices.Contains(columns, c) {
		return columns
	}
	return append(columns, c)
}

func (c *selectorCompiler) hinted(x *syntax.TypeHint) (selector, error) {
	t, err := c.hintType(x)
	if err != nil {
		return selector{}, err
	}
	if err := c.checkKeys(x.X, t); err != nil {
		return selector{}, err
	}
	if !c.fits(x.X, t) {
		return selector{}, diag.Invalidf("Cannot assign value %s to %[1]s of type %s", c.text(x), t)
	}
	s, err := c.compile(x.X, t)
	s.typ = t
	return s, err
}

// checkKeys checks the keys of {key: value}, now that t tells whether they are
// fields or columns.
func (c *selectorCompiler) checkKeys(x syntax.Expr, t *types.Type) error {
	if x, ok := x.(*syntax.MapLiteral); ok && t.Kind == types.KindUser {
		return diag.Invalidf("%s is not a valid field identifier of type %s", c.text(x.Keys[0]), t.Name).At(x)
	}
	if x, ok := x.(*syntax.UserLiteral); ok && t.Kind == types.KindMap {
		for _, name := range x.Fields {
			if _, err := c.table.Resolve(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// castsToOwnType reports whether a cast has nothing to do. To Cassandra a
// descending column's type is not the plain type.
func (c *checker) castsToOwnType(x *syntax.Cast) bool {
	if name, ok := x.X.(*syntax.Column); ok {
		if col := c.table.Column(name.Name); col != nil && col.Descending {
			return false
		}
	}
	from := c.exactType(x.X)
	return from != nil && from.Equal(types.Native(x.Type.Name))
}

func (c *selectorCompiler) cast(x *syntax.Cast) (selector, error) {
	arg, err := c.compile(x.X, nil)
	if err != nil || c.castsToOwnType(x) {
		return arg, err
	}
	fn, err := c.resolve(x, nil)
	if err != nil {
		return selector{}, err
	}
	if fn == nil {
		return selector{}, diag.Invalidf("%s cannot be cast to %s", c.text(x.X), x.Type.Name)
	}
	return c.apply(fn, []selector{arg}), nil
}

func (c *selectorCompiler) call(x syntax.Expr) (selector, error) {
	fn, err := c.function(x)
	if err != nil {
		return selector{}, err
	}
	_, written, _ := callOf(x)
	aggregatesBefore := len(c.aggregates)
	args := make([]selector, len(fn.Params))
	for i, param := range fn.Params {
		if args[i], err = c.compile(written[i], param); err != nil {
			return selector{}, err
		}
	}
	if fn.NewAggregate == nil {
		return c.apply(fn, args), nil
	}
	if len(c.aggregates) > aggregatesBefore {
		return selector{}, diag.Invalidf("aggregate functions cannot be used as arguments of aggregate functions")
	}
	a := aggregation{fn: fn}
	if len(args) > 0 {
		a.arg = args[0].node
	}
	c.aggregates = append(c.aggregates, a)
	return selector{node: aggregateResult(len(c.aggregates) - 1), typ: fn.Returns}, nil
}

// apply calls a scalar function.
func (c *selectorCompiler) apply(fn *function.Function, args []selector) selector {
	nodes, fixed := nodesOf(args)
	for _, arg := range args {
		if arg.fixed {
			c.check(required{arg.node, nil, unsetArgument(fn)})
		}
	}
	s := selector{node: newCall(fn, nodes), typ: fn.Returns, fixed: fixed && !fn.Volatile}
	if s.fixed {
		c.check(s.node)
	}
	return s
}

func nodesOf(selectors []selector) (nodes []node, fixed bool) {
	nodes, fixed = make([]node, len(selectors)), true
	for i, s := range selectors {
		nodes[i], fixed = s.node, fixed && s.fixed
	}
	return nodes, fixed
}

// check has n evaluated before each run, unless it is sure to succeed.
func (c *selectorCompiler) check(n node) {
	inner := n
	if r, ok := n.(required); ok {
		inner = r.node
	}
	if v, ok := inner.(constant); !ok || v == nil {
		c.checks = append(c.checks, n)
	}
}

// literal compiles a constant, a marker, or a composite of selectors.
func (c *selectorCompiler) literal(x syntax.Expr, expected *types.Type) (selector, error) {
	t := c.exactType(x)
	if _, isList := x.(*syntax.ListLiteral); t == nil || isList && expected != nil && expected.Kind == types.KindVector {
		t = expected
	}
	if t == nil {
		return selector{}, diag.Invalidf("Cannot infer type for term %s in selection clause (try using a cast to force a type)", c.text(x))
	}
	switch x := x.(type) {
	case *syntax.ListLiteral:
		if t.Kind == types.KindVector && t.Dimension != len(x.Elems) {
			return selector{}, diag.Invalidf("Unable to create a vector selector of type %s from %d elements", t, len(x.Elems))
		}
		return c.composite(x, t, x.Elems, t.Kind == types.KindList || t.Kind == types.KindVector)
	case *syntax.SetLiteral:
		return c.composite(x, t, x.Elems, t.Kind == types.KindSet || t.Kind == types.KindMap && len(x.Elems) == 0)
	case *syntax.MapLiteral:
		return c.composite(x, t, interleave(x.Keys, x.Values), t.Kind == types.KindMap)
	case *syntax.TupleLiteral:
		if c.isParenthesis(x, t) {
			return c.compile(x.Elems[0], expected)
		}
		return c.composite(x, t, x.Elems, t.Kind == types.KindTuple && len(x.Elems) <= len(t.Elems))
	case *syntax.UserLiteral:
		if t.Kind == types.KindUser {
			return c.user(x, t)
		}
		return c.composite(x, t, interleave(asColumns(x.Fields), x.Values), t.Kind == types.KindMap)
	}
	n, err := c.term(x, c.spec("[selection]", t))
	if err == nil {
		c.check(n)
	}
	return selector{node: n, typ: t, fixed: true}, err
}

func (c *selectorCompiler) spec(name string, t *types.Type) schema.ColumnSpec {
	return schema.ColumnSpec{Keyspace: c.table.Keyspace, Table: c.table.Name, Name: name, Type: t}
}

// composite compiles x, made of elems, as a value of type t, if t has its shape.
func (c *selectorCompiler) composite(x syntax.Expr, t *types.Type, elems []syntax.Expr, shaped bool) (selector, error) {
	switch {
	case !shaped:
		return selector{}, diag.Invalidf("Cannot assign value %s to type %s", c.text(x), t)
	case t.Kind == types.KindSet && t.Elems[0].Kind == types.KindDuration:
		return selector{}, diag.Invalidf("Durations are not allowed inside sets: %s", t)
	case t.Kind == types.KindMap && t.Elems[0].Kind == types.KindDuration:
		return selector{}, diag.Invalidf("Durations are not allowed as map keys: %s", t)
	}
	parts := make([]selector, len(elems))
	for i, elem := range elems {
		var err error
		if parts[i], err = c.part(elem, t.Part(i)); err != nil {
			return selector{}, err
		}
	}
	nodes, fixed := nodesOf(parts)
	return selector{node: &composite{typ: t, parts: nodes, selected: true}, typ: t, fixed: fixed}, nil
}

// part compiles one part of a composite. Cassandra does not check its type, and
// sends bytes that no driver can read.
func (c *selectorCompiler) part(x syntax.Expr, t *types.Type) (selector, error) {
	s, err := c.compile(x, t)
	if err == nil && function.Assign(s.typ.Freeze(), t) == function.NoFit {
		err = diag.Invalidf("Cannot assign value %s of type %s to an element of type %s", c.text(x), s.typ, t).At(x)
	}
	return s, err
}

func (c *selectorCompiler) user(x *syntax.UserLiteral, t *types.Type) (selector, error) {
	fixed := true
	parts, err := userParts(x, t, func(value syntax.Expr, at int) (node, error) {
		s, err := c.part(value, t.Elems[at])
		fixed = fixed && s.fixed
		return s.node, err
	})
	return selector{node: &composite{typ: t, parts: parts, selected: true}, typ: t, fixed: fixed}, err
}
