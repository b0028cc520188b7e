package eval

import (
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// Condition is one term of IF.
type Condition struct {
	Column *schema.Column

	key    Term        // of an element, or nil
	field  int         // of a user type, or -1
	typ    *types.Type // of the column, element or field
	op     syntax.Operator
	values *TermList // a single one, unless op is IN
}

// Condition compiles r.
func (s *Scope) Condition(t *schema.Table, r syntax.Relation) (*Condition, error) {
	c := &Condition{field: -1, op: r.Op}
	tested, err := c.compileLeft(s, t, r.Left)
	if err != nil {
		return nil, diag.Locate(err, r.Left)
	}
	c.typ = tested.Type
	receiver, err := operandSpec(tested, r.Op)
	if err != nil {
		return nil, diag.Locate(err, r)
	}
	if r.Op != syntax.In {
		r.List, r.Right = []syntax.Expr{r.Right}, nil
	}
	if c.values, err = s.TermList(r, receiver); err != nil {
		return nil, err
	}
	return c, nil
}

// compileLeft describes the column, element or field that is tested.
func (c *Condition) compileLeft(s *Scope, t *schema.Table, left syntax.Expr) (tested schema.ColumnSpec, err error) {
	root := left
	switch left := left.(type) {
	case *syntax.Element:
		root = left.X
	case *syntax.Field:
		root = left.X
	}
	name, ok := root.(*syntax.Column)
	if !ok {
		return tested, diag.Errorf(diag.Syntax, "IF tests a column, or an element or field of one")
	}
	if c.Column, err = t.Resolve(name.Ident); err != nil {
		return tested, err
	}
	switch whole := t.Spec(c.Column); {
	case c.Column.IsKey():
		return tested, diag.Invalidf("PRIMARY KEY column '%s' cannot have IF conditions", whole.Name)
	case whole.Type.Kind == types.KindCounter:
		return tested, diag.Invalidf("Conditions on counters are not supported")
	default:
		return c.compilePart(s, whole, left)
	}
}

func (c *Condition) compilePart(s *Scope, whole schema.ColumnSpec, left syntax.Expr) (part schema.ColumnSpec, err error) {
	switch left := left.(type) {
	case *syntax.Field:
		if whole.Type.Kind != types.KindUser {
			return part, diag.Invalidf("Invalid field selection: %s of type %s is not a user type", whole.Name, whole.Type)
		}
		if c.field = whole.Type.FieldIndex(left.Name.Name); c.field < 0 {
			return part, syntax.Suggest(diag.Invalidf("Unknown field %s for column %s", left.Name.Name, whole.Name), left.Name.Name, whole.Type.Fields)
		}
		return FieldSpec(whole, c.field), nil
	case *syntax.Element:
		switch whole.Type.Kind {
		case types.KindList:
			c.key, err = s.Term(left.Key, IndexSpec(whole))
		case types.KindMap:
			c.key, err = s.Term(left.Key, KeySpec(whole))
		case types.KindSet:
			return part, diag.Invalidf("Invalid element access syntax for set column %s", whole.Name).Hintf("Use CONTAINS")
		default:
			return part, diag.Invalidf("Invalid element access syntax for non-collection column %s", whole.Name)
		}
		return ValueSpec(whole), err
	}
	return whole, nil
}

// operandSpec describes the right side of tested op ..., if op applies.
func operandSpec(tested schema.ColumnSpec, op syntax.Operator) (schema.ColumnSpec, error) {
	switch t := tested.Type; {
	case op.IsRange() && t.ContainsDuration():
		return tested, unorderedError(t, op)
	case op == syntax.ContainsKey && t.Kind != types.KindMap:
		return tested, diag.Invalidf("Cannot use CONTAINS KEY on non-map column %s", tested.Name)
	case op == syntax.ContainsKey:
		return KeySpec(tested), nil
	case op == syntax.Contains && !t.IsCollection():
		return tested, diag.Invalidf("Cannot use CONTAINS on non-collection column %s", tested.Name)
	case op == syntax.Contains:
		return ValueSpec(tested), nil
	case op == syntax.Like || op == syntax.IsNotNull:
		return tested, diag.Errorf(diag.Syntax, "%s cannot be used in IF", op)
	}
	return tested, nil
}

func unorderedError(t *types.Type, op syntax.Operator) error {
	if t.IsNative() {
		return diag.Invalidf("Slice conditions ( %s ) are not supported on durations", op)
	}
	return diag.Invalidf("Slice conditions are not supported on %s", t.DurationHolder())
}

func unsetInCondition() error { return diag.Invalidf("Invalid 'unset' value in condition") }

// Holds reports whether the condition is true of a row in which the column's
// whole value is have, or nil.
func (c *Condition) Holds(env *Env, have []byte) (bool, error) {
	if list := c.values.list; list != nil && env.Values[list.index] == nil {
		return false, diag.Invalidf("Invalid null list in IN condition")
	}
	wanted, unset, err := c.values.Eval(env, make([][]byte, 0, 4))
	if err != nil {
		return false, err
	}
	if unset {
		return false, unsetInCondition()
	}
	if have, err = c.part(env, have); err != nil {
		return false, err
	}
	if c.op != syntax.In {
		return c.compare(c.op, have, wanted[0])
	}
	for _, want := range wanted {
		if types.IsUnset(want) {
			continue
		}
		if equal, err := c.compare(syntax.Eq, have, want); equal || err != nil {
			return equal, err
		}
	}
	return false, nil
}

// part returns the element or field of whole that is tested.
func (c *Condition) part(env *Env, whole []byte) ([]byte, error) {
	t, at := c.Column.Type, c.field
	if c.key != nil {
		key, err := c.key.Eval(env)
		switch {
		case err != nil:
			return nil, err
		case key == nil && t.Kind == types.KindMap:
			return nil, diag.Invalidf("Invalid null value for map element access")
		case t.Kind == types.KindMap:
			if types.IsUnset(key) {
				key = []byte{} // as Cassandra takes it
			}
			return Element(t, whole, key), nil
		case key != nil && whole == nil && t.Frozen: // Cassandra does not look at the index
			return nil, nil
		case types.IsUnset(key):
			return nil, unsetInCondition()
		case len(key) == 0:
			return nil, diag.Invalidf("Invalid null value for list element access")
		}
		if at = int(types.AsInt(key)); at < 0 {
			return nil, diag.Invalidf("Invalid negative list index %d", at)
		}
	}
	if at < 0 || whole == nil {
		return whole, nil
	}
	parts, err := t.Split(make([][]byte, 0, fewParts), whole)
	if err != nil || at >= len(parts) {
		return nil, err
	}
	return parts[at], nil
}

func (c *Condition) compare(op syntax.Operator, have, want []byte) (bool, error) {
	// Among cells Cassandra looks for unset as it would for the empty value.
	cells, seeks := c.typ.IsCollection() && !c.typ.Frozen, op == syntax.Contains || op == syntax.ContainsKey
	if types.IsUnset(want) && (!cells || !seeks) {
		return false, unsetInCondition()
	}
	// A collection with no cell is both null and empty.
	empty := cells && !seeks && want != nil && (len(want) == 0 || types.AsInt(want[:4]) == 0)
	switch {
	case want != nil && !empty:
		if have == nil {
			return op == syntax.NotEq, nil
		}
		return Matches(c.typ, op, have, want), nil
	case op == syntax.Eq:
		return have == nil, nil
	case op == syntax.NotEq:
		return have != nil, nil
	case empty:
		return false, diag.Invalidf(`Invalid comparison with an empty %s for operator "%s"`, collectionNames[c.typ.Kind], op)
	}
	return false, diag.Invalidf(`Invalid comparison with null for operator "%s"`, op)
}

var collectionNames = map[types.Kind]string{types.KindList: "list", types.KindSet: "set", types.KindMap: "map"}
