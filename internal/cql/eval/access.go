package eval

import (
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// column reads the column at a position.
type column int

func (c column) eval(f *frame) ([]byte, error) { return f.row.Values[c], nil }

// aggregateResult reads the outcome of one of a selection's aggregations.
type aggregateResult int

func (a aggregateResult) eval(f *frame) ([]byte, error) { return f.aggregates[a].Result(&f.Context) }

// required refuses a null or an unset value, where it has an error for that.
type required struct {
	node
	ifNull, ifUnset error
}

func (r required) eval(f *frame) ([]byte, error) {
	v, err := r.node.eval(f)
	switch {
	case err != nil:
		return nil, err
	case v == nil:
		return nil, r.ifNull
	case types.IsUnset(v):
		return v, r.ifUnset
	}
	return v, nil
}

// access takes a field of a user type, or an element or slice of a set or map.
type access struct {
	of       node
	typ      *types.Type // that of yields
	field    int
	from, to node // nil for a field; to is nil for an element
}

// locate returns the parts of a whole value, and the range of its fields or
// entries that a selects. The parts last until the stack next grows.
func (a *access) locate(f *frame, whole []byte) (parts [][]byte, start, end int, err error) {
	var from, to []byte
	if a.from != nil {
		if from, err = a.from.eval(f); err != nil {
			return nil, 0, 0, err
		}
		to = from
	}
	if a.to != nil {
		if to, err = a.to.eval(f); err != nil {
			return nil, 0, 0, err
		}
	}
	base := len(f.stack)
	grown, err := a.typ.Split(f.stack, whole)
	if err != nil {
		return nil, 0, 0, err
	}
	f.stack, parts = grown[:base], grown[base:]
	if a.from != nil {
		start, end = entryRange(a.typ, parts, from, to)
	} else if a.field < len(parts) && parts[a.field] != nil {
		start, end = a.field, a.field+1
	}
	return parts, start, end, nil
}

// entryRange finds the entries of a set or map whose keys lie between from and
// to, inclusive. An unset bound is open.
func entryRange(t *types.Type, parts [][]byte, from, to []byte) (start, end int) {
	key, width := t.Elems[0], len(t.Elems)
	n := len(parts) / width
	for start < n && !types.IsUnset(from) && key.Compare(parts[start*width], from) < 0 {
		start++
	}
	end = start
	for end < n && (types.IsUnset(to) || key.Compare(parts[end*width], to) <= 0) {
		end++
	}
	return start, end
}

func (a *access) eval(f *frame) ([]byte, error) {
	whole, err := a.of.eval(f)
	if err != nil || len(whole) == 0 {
		return nil, err
	}
	parts, start, end, err := a.locate(f, whole)
	width := len(a.typ.Elems)
	switch {
	case err != nil:
		return nil, err
	case a.to != nil && (start < end || a.typ.Frozen):
		return f.Join(a.typ, parts[start*width:end*width]), nil
	case start == end:
		return nil, nil
	case a.from == nil:
		return parts[start], nil
	}
	return parts[end*width-1], nil
}

func (c *selectorCompiler) field(x *syntax.Field) (selector, error) {
	var expected *types.Type
	if inner := unparenthesize(x.X); inner != x.X {
		expected = c.exactType(inner)
	}
	of, err := c.compile(x.X, expected)
	if err != nil {
		return selector{}, err
	}
	if of.typ.Kind != types.KindUser {
		return selector{}, diag.Invalidf("Invalid field selection: %s of type %s is not a user type", c.text(x.X), of.typ)
	}
	at := of.typ.FieldIndex(x.Name.Name)
	if at < 0 {
		err := diag.Invalidf("%s of type %s has no field %s", c.text(x.X), of.typ, x.Name.Name).At(x.Name)
		return selector{}, syntax.Suggest(err, x.Name.Name, of.typ.Fields)
	}
	return selector{node: &access{of: of.node, typ: of.typ, field: at}, typ: of.typ.Elems[at], fixed: of.fixed}, nil
}

func (c *selectorCompiler) element(x *syntax.Element) (selector, error) {
	of, err := c.compile(x.X, nil)
	if err != nil {
		return selector{}, err
	}
	name := c.text(x.X)
	if !of.typ.IsCollection() {
		return selector{}, diag.Invalidf("Invalid element selection: %s is of type %s is not a collection", name, of.typ)
	}
	key, err := c.key(x.Key, c.spec(name, of.typ), "Element", required{
		ifNull:  diag.Invalidf("Invalid null value for element selection on %s", name),
		ifUnset: diag.Invalidf("Invalid unset value for element selection on %s", name),
	})
	return selector{node: &access{of: of.node, typ: of.typ, from: key}, typ: of.typ.ValueType(), fixed: of.fixed}, err
}

func (c *selectorCompiler) slice(x *syntax.Slice, expected *types.Type) (selector, error) {
	of, err := c.compile(x.X, expected)
	if err != nil {
		return selector{}, err
	}
	name := c.text(x.X)
	if !of.typ.IsCollection() {
		return selector{}, diag.Invalidf("Invalid slice selection: %s of type %s is not a collection", name, of.typ)
	}
	rule := required{ifNull: diag.Invalidf("Invalid null value for slice selection on %s", name)}
	from, err := c.key(x.From, c.spec(name, of.typ), "Slice", rule)
	if err != nil {
		return selector{}, err
	}
	to, err := c.key(x.To, c.spec(name, of.typ), "Slice", rule)
	return selector{node: &access{of: of.node, typ: of.typ, from: from, to: to}, typ: of.typ, fixed: of.fixed}, err
}

// key compiles a key into a collection, under the given rule. One that was left
// out is unset.
func (c *selectorCompiler) key(x syntax.Expr, collection schema.ColumnSpec, selection string, rule required) (node, error) {
	receiver := ValueSpec(collection)
	switch collection.Type.Kind {
	case types.KindList:
		return nil, diag.Invalidf("%s selection is only allowed on sets and maps, but %s is a list", selection, collection.Name)
	case types.KindMap:
		receiver = KeySpec(collection)
	}
	if x == nil {
		return constant(types.Unset), nil
	}
	var err error
	if rule.node, err = c.terms().term(x, receiver); err != nil {
		return nil, err
	}
	c.check(rule)
	return rule, nil
}
