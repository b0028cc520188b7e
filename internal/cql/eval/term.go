package eval

import (
	"fmt"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval/function"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// term compiles x as a value for the receiver.
func (c *checker) term(x syntax.Expr, receiver schema.ColumnSpec) (node, error) {
	n, err := c.unlocatedTerm(x, receiver)
	return n, diag.Locate(err, x)
}

func (c *checker) unlocatedTerm(x syntax.Expr, receiver schema.ColumnSpec) (node, error) {
	switch x := x.(type) {
	case *syntax.Literal:
		return literal(x, receiver)
	case *syntax.Marker:
		return c.scope.marker(x, receiver), nil
	case *syntax.TypeHint:
		return c.hintedTerm(x, receiver)
	case *syntax.ListLiteral:
		return c.listTerm(x, receiver)
	case *syntax.SetLiteral:
		return c.setTerm(x, receiver)
	case *syntax.MapLiteral:
		return c.mapTerm(x, receiver)
	case *syntax.TupleLiteral:
		return c.tupleTerm(x, receiver)
	case *syntax.UserLiteral:
		return c.userTerm(x, receiver)
	}
	if _, _, ok := callOf(x); ok {
		return c.callTerm(x, receiver)
	}
	return nil, diag.Invalidf("%s cannot be used as a value for %s", syntax.Format(x), receiver.Name).
		Hintf("A value is a constant, a marker or a call; it cannot read a column")
}

func (c *checker) hintedTerm(x *syntax.TypeHint, receiver schema.ColumnSpec) (node, error) {
	t, err := c.hintType(x)
	if err != nil {
		return nil, err
	}
	if c.fit(x.X, t) == function.NoFit {
		return nil, misfit(x.X, t, "Cannot cast value %s to type %s", c.text(x.X), c.typeText(x.Type))
	}
	if function.Store(t, receiver.Type) == function.NoFit {
		return nil, diag.Invalidf("Cannot assign value %s to %s of type %s", c.text(x), receiver.Name, receiver.Type)
	}
	return c.term(x.X, receiver)
}

// misfit is the refusal of an x that does not fit t.
func misfit(x syntax.Expr, t *types.Type, format string, args ...any) error {
	if _, ok := x.(*syntax.ListLiteral); ok && t.Kind != types.KindList && t.Kind != types.KindVector {
		return notListOrVector(t).At(x)
	}
	return diag.Invalidf(format, args...).At(x)
}

func notListOrVector(t *types.Type) *diag.Error {
	err := diag.Invalidf("Unexpected receiver type '%s'; only list and vector are expected", t)
	if t.Kind == types.KindSet {
		err.Hint = "A set is written in braces: {a, b}"
	}
	return err
}

func wrongLiteral(kind string, receiver schema.ColumnSpec) *diag.Error {
	return diag.Invalidf("Invalid %s literal for %s of type %s", kind, receiver.Name, receiver.Type)
}

// build makes a composite term of the parts that elems compiled to, and folds
// it if it can. A fault that comes of a call is left for the run.
func build(t *types.Type, elems []syntax.Expr, parts []node) (node, error) {
	n := &composite{typ: t, parts: parts}
	if !allConstant(parts) {
		return n, nil
	}
	folded, err := fold(n)
	if err != nil && slices.ContainsFunc(elems, holdsCall) {
		return n, nil
	}
	return folded, err
}

func (c *checker) listTerm(x *syntax.ListLiteral, receiver schema.ColumnSpec) (node, error) {
	switch t := receiver.Type; {
	case t.Kind == types.KindList:
		return c.elementsTerm("list", x.Elems, receiver)
	case t.Kind != types.KindVector:
		return nil, notListOrVector(t)
	case len(x.Elems) != t.Dimension:
		return nil, diag.Invalidf("Invalid vector literal for %s of type %s; expected %d elements, but given %d",
			receiver.Name, t, t.Dimension, len(x.Elems))
	}
	return c.elementsTerm("vector", x.Elems, receiver)
}

func (c *checker) setTerm(x *syntax.SetLiteral, receiver schema.ColumnSpec) (node, error) {
	if kind := receiver.Type.Kind; kind == types.KindSet || kind == types.KindMap && len(x.Elems) == 0 {
		return c.elementsTerm("set", x.Elems, receiver)
	}
	return nil, wrongLiteral("set", receiver)
}

func (c *checker) mapTerm(x *syntax.MapLiteral, receiver schema.ColumnSpec) (node, error) {
	if receiver.Type.Kind != types.KindMap {
		return nil, wrongLiteral("map", receiver)
	}
	return c.elementsTerm("map", interleave(x.Keys, x.Values), receiver)
}

func interleave(keys, values []syntax.Expr) []syntax.Expr {
	parts := make([]syntax.Expr, 0, 2*len(keys))
	for i, key := range keys {
		parts = append(parts, key, values[i])
	}
	return parts
}

// elementsTerm compiles a collection or vector, whose kind is named for messages.
func (c *checker) elementsTerm(kind string, elems []syntax.Expr, receiver schema.ColumnSpec) (node, error) {
	roles, specs := []string{"value"}, []schema.ColumnSpec{ValueSpec(receiver)}
	if kind == "map" {
		roles, specs = []string{"key", "value"}, []schema.ColumnSpec{KeySpec(receiver), specs[0]}
	}
	for i, x := range elems {
		if t := specs[i%len(specs)].Type; !c.fits(x, t) {
			return nil, misfit(x, t, "Invalid %s literal for %s: %s %s is not of type %s", kind, receiver.Name, roles[i%len(roles)], c.text(x), t)
		}
	}
	parts := make([]node, len(elems))
	for i, x := range elems {
		var err error
		if parts[i], err = c.term(x, specs[i%len(specs)]); err != nil {
			return nil, err
		}
		if kind != "vector" && holdsMarker(parts[i]) {
			return nil, diag.Invalidf("Invalid %s literal for %s: bind variables are not supported inside collection literals", kind, receiver.Name).
				At(x).Hintf("Bind the whole %s to one marker", kind)
		}
	}
	return build(receiver.Type, elems, parts)
}

// fits spares a constant the guess at its preferred type, which matters in a
// vector of a thousand.
func (c *checker) fits(x syntax.Expr, t *types.Type) bool {
	if x, ok := x.(*syntax.Literal); ok {
		return spells(x, t)
	}
	return c.fit(x, t) != function.NoFit
}

func holdsMarker(n node) bool {
	var operands []node
	switch n := n.(type) {
	case *marker:
		return true
	case *call:
		operands = n.args
	case *composite:
		operands = n.parts
	}
	return slices.ContainsFunc(operands, holdsMarker)
}

func (c *checker) tupleTerm(x *syntax.TupleLiteral, receiver schema.ColumnSpec) (node, error) {
	t := receiver.Type
	if c.isParenthesis(x, t) {
		return c.term(x.Elems[0], receiver)
	}
	if t.Kind != types.KindTuple {
		return nil, wrongLiteral("tuple type", receiver)
	}
	for i, elem := range x.Elems {
		if i == len(t.Elems) {
			return nil, diag.Invalidf("Invalid tuple literal for %s: too many elements. Type %s expects %d but got %d",
				receiver.Name, t, len(t.Elems), len(x.Elems))
		}
		if !c.fits(elem, t.Elems[i]) {
			return nil, misfit(elem, t.Elems[i], "Invalid tuple literal for %s: component %d is not of type %s", receiver.Name, i, t.Elems[i])
		}
	}
	parts := make([]node, len(x.Elems))
	for i, elem := range x.Elems {
		var err error
		if parts[i], err = c.term(elem, derive(receiver, fmt.Sprintf("%s[%d]", receiver.Name, i), t.Elems[i])); err != nil {
			return nil, err
		}
	}
	return build(t, x.Elems, parts)
}

func (c *checker) userTerm(x *syntax.UserLiteral, receiver schema.ColumnSpec) (node, error) {
	t := receiver.Type
	if t.Kind != types.KindUser {
		return nil, wrongLiteral("user type", receiver)
	}
	for i, field := range x.Fields {
		if at := t.FieldIndex(field.Name); at >= 0 && !c.fits(x.Values[i], t.Elems[at]) {
			return nil, misfit(x.Values[i], t.Elems[at], "Invalid user type literal for %s: field %s is not of type %s", receiver.Name, field.Name, t.Elems[at])
		}
	}
	parts, err := userParts(x, t, func(value syntax.Expr, at int) (node, error) { return c.term(value, FieldSpec(receiver, at)) })
	if err != nil {
		return nil, err
	}
	return build(t, x.Values, parts)
}

// userParts compiles the fields that x names, and makes the others null.
func userParts(x *syntax.UserLiteral, t *types.Type, compile func(value syntax.Expr, at int) (node, error)) ([]node, error) {
	parts := make([]node, len(t.Fields))
	for i := range parts {
		parts[i] = constant(nil)
	}
	for i, field := range x.Fields {
		at := t.FieldIndex(field.Name)
		if at < 0 {
			return nil, syntax.Suggest(diag.Invalidf("Unknown field '%s' in value of user defined type %s", field.Name, t.Name).At(field), field.Name, t.Fields)
		}
		var err error
		if parts[at], err = compile(x.Values[i], at); err != nil {
			return nil, err
		}
	}
	return parts, nil
}

func (c *checker) callTerm(x syntax.Expr, receiver schema.ColumnSpec) (node, error) {
	name, args, _ := callOf(x)
	fn, err := c.resolve(x, receiver.Type)
	switch {
	case err != nil:
		return nil, err
	case fn == nil:
		return nil, syntax.Suggest(diag.Invalidf("Unknown function %s called", function.Spell(name)), name.Name, function.Names())
	case fn.NewAggregate != nil:
		return nil, diag.Invalidf("Aggregation function are not supported in the where clause")
	}
	if err := checkResult(fn, receiver); err != nil {
		return nil, err
	}
	operands := make([]node, len(args))
	for i, arg := range args {
		argName := fmt.Sprintf("arg%d(%s)", i, strings.ToLower(fn.FullName()))
		if operands[i], err = c.term(arg, derive(receiver, argName, fn.Params[i])); err != nil {
			return nil, err
		}
	}
	return newCall(fn, operands), nil
}

func checkResult(fn *function.Function, receiver schema.ColumnSpec) error {
	result := fn.Returns
	if !receiver.Type.IsMultiCell() && !receiver.Type.IsNative() {
		result = result.Freeze()
	}
	if function.Store(result, receiver.Type) != function.NoFit {
		return nil
	}
	source := "function " + fn.FullName()
	if fn.Operator != 0 {
		source = "operation " + string(fn.Operator)
	}
	return diag.Invalidf("Type error: cannot assign result of %s (type %s) to %s (type %s)", source, fn.Returns, receiver.Name, receiver.Type)
}
