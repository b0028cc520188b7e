package query

import (
	"fmt"
	"math"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// Action is what an operation does to its column.
type Action uint8

// The actions. Where one sets something, a null value removes it.
const (
	Replace   Action = iota // the whole value
	Clear                   // DELETE of the column
	Append                  // to a list, set or map
	Prepend                 // to a list
	Discard                 // a list's or set's elements, or a map's keys
	SetKey                  // one key of a map; without a value, one element of a set too
	SetIndex                // one element of a list
	SetField                // one field of a user type
	Increment               // a counter; with a condition, any number or text
	Decrement
)

// Operation is one change to one column: a term of SET, a value of INSERT or a
// target of DELETE.
type Operation struct {
	Column *schema.Column
	Action Action
	Field  int // of SetField

	key, value eval.Term
	operand    *types.Type // of Discard's value
}

// NewOperation checks one term of SET. It allows arithmetic on any column that
// has it; whether the statement may read the old value is the caller's to say.
func NewOperation(scope *eval.Scope, t *schema.Table, a syntax.Assignment) (*Operation, error) {
	op, receiver, err := newTarget(scope, t, a.Target, a.Value)
	if err != nil {
		return nil, err
	}
	if a.Op != syntax.Assign {
		if receiver.Type, err = op.combine(a); err != nil {
			return nil, err
		}
	}
	if op.value, err = scope.Term(a.Value, receiver); err != nil {
		if typ := op.Column.Type; typ.Kind == types.KindMap && a.Op == syntax.Add {
			return nil, diag.Invalidf("Value for a map addition has to be a map, but was: '%s'", syntax.Format(a.Value)).At(a.Value).Hintf("%v", err)
		} else if typ.Kind == types.KindMap && a.Op == syntax.Subtract {
			//nolint:misspell // Cassandra's phrase
			return nil, diag.Invalidf("Value for a map substraction has to be a set, but was: '%s'", syntax.Format(a.Value)).At(a.Value).Hintf("%v", err)
		}
		return nil, err
	}
	if op.Action == Replace && op.Column.Type.Kind == types.KindCounter {
		return nil, diag.Invalidf("Cannot set the value of counter column %s (counters can only be incremented/decremented, not set)", op.Column.Name).
			At(a).Hintf("Write SET %s = %[1]s + 1.", syntax.QuoteName(op.Column.Name))
	}
	return op, nil
}

// NewRemoval checks one target of DELETE.
func NewRemoval(scope *eval.Scope, t *schema.Table, target syntax.Expr) (*Operation, error) {
	op, _, err := newTarget(scope, t, target, nil)
	if err == nil && op.Action == Replace {
		op.Action = Clear
	}
	return op, err
}

// newTarget resolves c, c[key] or c.field, and describes a value that fits it.
// What is assigned is nil for a target of DELETE.
func newTarget(scope *eval.Scope, t *schema.Table, target, assigned syntax.Expr) (*Operation, schema.ColumnSpec, error) {
	base := target
	switch x := target.(type) {
	case *syntax.Element:
		base = x.X
	case *syntax.Field:
		base = x.X
	}
	c, err := column(t, base)
	switch {
	case err != nil:
		return nil, schema.ColumnSpec{}, err
	case c.IsKey() && assigned == nil:
		return nil, schema.ColumnSpec{}, diag.Invalidf("Invalid identifier %s for deletion (should not be a PRIMARY KEY part)", c.Name).At(base)
	case c.IsKey():
		return nil, schema.ColumnSpec{}, diag.Invalidf("PRIMARY KEY part %s found in SET part", c.Name).At(base).
			Hintf("A row's key cannot change: delete the row and insert it again.")
	}
	op, receiver := &Operation{Column: c}, t.Spec(c)
	switch x := target.(type) {
	case *syntax.Element:
		receiver, err = op.element(scope, t, x, assigned)
	case *syntax.Field:
		receiver, err = op.field(t, x, assigned)
	}
	return op, receiver, diag.Locate(err, target)
}

// misfit refuses an operation for the kind of column that it is applied to.
func (op *Operation) misfit(text, kind string) error {
	return diag.Invalidf("Invalid %s for %s column %s", text, kind, op.Column.Name).Hintf("%s is %s.", op.Column.Name, op.Column.Type)
}

func (op *Operation) element(scope *eval.Scope, t *schema.Table, x *syntax.Element, assigned syntax.Expr) (value schema.ColumnSpec, err error) {
	c, deleting, text := op.Column, assigned == nil, "deletion operation"
	if !deleting {
		text = describe(syntax.Assignment{Target: x, Value: assigned})
	}
	var key schema.ColumnSpec
	switch kind := c.Type.Kind; {
	case !c.Type.IsCollection():
		return value, op.misfit(text, "non collection")
	case c.Type.Frozen:
		return value, op.misfit(text, "frozen collection")
	case kind == types.KindList:
		op.Action, key = SetIndex, eval.IndexSpec(t.Spec(c))
	case kind == types.KindMap:
		op.Action, key = SetKey, eval.KeySpec(t.Spec(c))
	case deleting:
		op.Action, key = SetKey, eval.ValueSpec(t.Spec(c))
	default:
		return value, op.misfit(text, "set")
	}
	op.key, err = scope.Term(x.Key, key)
	return eval.ValueSpec(t.Spec(c)), err
}

func (op *Operation) field(t *schema.Table, x *syntax.Field, assigned syntax.Expr) (value schema.ColumnSpec, err error) {
	c, deleting, text := op.Column, assigned == nil, "field deletion operation"
	if !deleting {
		text = describe(syntax.Assignment{Target: x, Value: assigned})
	}
	switch {
	case c.Type.Kind != types.KindUser:
		return value, op.misfit(text, "non-UDT")
	case c.Type.Frozen && deleting:
		return value, diag.Invalidf("Frozen UDT column %s does not support field deletions", c.Name)
	case c.Type.Frozen:
		return value, op.misfit(text, "frozen UDT")
	}
	if op.Action, op.Field = SetField, c.Type.FieldIndex(x.Name.Name); op.Field < 0 {
		return value, diag.Invalidf("UDT column %s does not have a field named %s", c.Name, x.Name.Name)
	}
	return eval.FieldSpec(t.Spec(c), op.Field), nil
}

// combine sets the action of c = c + v and its like, and returns v's type.
func (op *Operation) combine(a syntax.Assignment) (*types.Type, error) {
	typ := op.Column.Type
	refuse := func(kind string) (*types.Type, error) { return nil, diag.Locate(op.misfit(describe(a), kind), a) }
	switch {
	case a.Op == syntax.Prepend && typ.Kind != types.KindList:
		return refuse("non list")
	case a.Op == syntax.Prepend && typ.Frozen:
		return refuse("frozen list")
	case a.Op == syntax.Prepend:
		op.Action = Prepend
	case typ.IsCollection() && typ.Frozen:
		return refuse("frozen collection")
	case typ.IsCollection() && a.Op == syntax.Add:
		op.Action = Append
	case typ.IsCollection():
		if typ.Kind == types.KindMap {
			typ = types.SetOf(typ.Elems[0]).Freeze()
		}
		op.Action, op.operand = Discard, typ
	case a.Op == syntax.Add && (typ.Kind == types.KindTuple || typ.Kind == types.KindUser):
		return refuse("tuple")
	case a.Op == syntax.Add && (typ.IsNumber() || typ.IsText()):
		op.Action = Increment
	case typ.IsNumber():
		op.Action = Decrement
	default:
		return refuse("non counter")
	}
	return typ, nil
}

func describe(a syntax.Assignment) string {
	format := "operation (%s = %s)"
	switch a.Op {
	case syntax.Add:
		format = "operation (%s = %[1]s + %s)"
	case syntax.Subtract:
		format = "operation (%s = %[1]s - %s)"
	case syntax.Prepend:
		format = "operation (%[1]s = %[2]s + %[1]s)"
	}
	return fmt.Sprintf(format, syntax.Format(a.Target), syntax.Format(a.Value))
}

// NeedsRead reports whether the operation depends on the column's old value.
func (op *Operation) NeedsRead() bool {
	return op.Action >= Increment || op.Action == SetIndex || op.Action == Discard && op.Column.Type.Kind == types.KindList
}

// Operands evaluates the operation's key or index, if it has one, and its
// value. An unset value means that the operation changes nothing.
func (op *Operation) Operands(env *eval.Env) (key, value []byte, err error) {
	if op.value != nil {
		if value, err = op.value.Eval(env); err != nil {
			return nil, nil, err
		}
	}
	if value == nil && op.Action >= Increment {
		return nil, nil, diag.Invalidf("Invalid null value for counter increment of %s", op.Column.Name)
	}
	if op.key == nil {
		return nil, value, nil
	}
	if key, err = op.key.Eval(env); err != nil {
		return nil, nil, err
	}
	what := "map key"
	if op.Action == SetIndex {
		what = "value for list index"
	} else if op.Column.Type.Kind == types.KindSet {
		what = "set element"
	}
	switch {
	case types.IsUnset(key) && op.Column.Type.Kind == types.KindSet: // Cassandra takes it for the empty value
		return []byte{}, nil, nil
	case types.IsUnset(key) && op.value == nil && op.Action == SetIndex:
		return nil, types.Unset, nil
	case types.IsUnset(key):
		return nil, nil, diag.Invalidf("Invalid unset %s in %s", what, op.Column.Name)
	case key == nil || op.Action == SetIndex && len(key) == 0:
		return nil, nil, diag.Invalidf("Invalid null %s in %s", what, op.Column.Name)
	}
	return key, value, nil
}

// Skips reports whether, with these operands, there is nothing left to do. A
// list's index is checked even when its value is unset.
func (op *Operation) Skips(key, value []byte) bool {
	return types.IsUnset(value) && (op.Action != SetIndex || key == nil)
}

// Discarded appends the elements or keys that Discard's value names.
func (op *Operation) Discarded(dst [][]byte, value []byte) ([][]byte, error) {
	if value == nil {
		return dst, nil
	}
	return op.operand.Split(dst, value)
}

// ListIndex checks SetIndex's key against the size of the list.
func (op *Operation) ListIndex(key []byte, size int) (int, error) {
	switch i := int(types.AsInt(key)); {
	case size == 0 && op.value == nil:
		return 0, diag.Invalidf("Attempted to delete an element from a list which is null: %s", op.Column.Name)
	case size == 0:
		return 0, diag.Invalidf("Attempted to set an element on a list which is null: %s", op.Column.Name)
	case i < 0 || i >= size:
		return 0, diag.Invalidf("List index %d out of bound, list has size %d", i, size)
	default:
		return i, nil
	}
}

// Delta returns what a counter operation's value adds to the counter.
func (op *Operation) Delta(value []byte) (int64, error) {
	if len(value) == 0 {
		return 0, diag.Invalidf("Invalid empty value for counter increment of %s", op.Column.Name)
	}
	switch by := types.AsInt(value); {
	case op.Action == Increment:
		return by, nil
	case by == math.MinInt64:
		return 0, diag.Invalidf("The negation of %d overflows supported counter precision", by)
	default:
		return -by, nil
	}
}
