package eval

import (
	"slices"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval/function"
	"github.com/partita-db/partita/internal/cql/types"
)

const (
	// maxOperands bounds the bytes that functions, operators and literals take in
	// for one row or term. A short statement can otherwise double a value at
	// every level, or repeat it thousands of times.
	maxOperands = 64 << 20
	// maxFolded keeps a prepared statement's size in step with its text.
	maxFolded = 4 << 10
)

func errTooMuch() error {
	return diag.Invalidf("The expressions of this statement work on more than %d MiB at once", maxOperands>>20).
		Hintf("Select large values as they are, and transform them in the client.")
}

// frame is the state of one evaluation. Its memory is reused from row to row.
type frame struct {
	function.Context
	env        *Env
	row        *Row
	stack      [][]byte // the arguments of the calls under way
	operands   int      // the bytes pushed so far
	aggregates []function.Aggregate
}

// begin starts on a new row, and takes back the values of the last.
func (f *frame) begin(env *Env, row *Row) {
	f.env, f.row, f.stack, f.operands = env, row, f.stack[:0], 0
	f.Reset(env.Now)
}

// push evaluates nodes onto the stack and returns their values, which last
// until they are popped.
func (f *frame) push(nodes []node) ([][]byte, error) {
	base := len(f.stack)
	for _, n := range nodes {
		v, err := n.eval(f)
		if err != nil {
			return nil, err
		}
		if f.operands += len(v); f.operands > maxOperands {
			return nil, errTooMuch()
		}
		f.stack = append(f.stack, v)
	}
	return f.stack[base:], nil
}

func (f *frame) pop(n int) { f.stack = f.stack[:len(f.stack)-n] }

// node is a compiled expression.
type node interface {
	eval(f *frame) ([]byte, error)
}

// computed makes a Term of a node that needs a frame.
type computed struct{ node }

func (c computed) Eval(env *Env) ([]byte, error) {
	var f frame
	f.begin(env, nil)
	return c.eval(&f)
}

type constant []byte

func (c constant) Eval(*Env) ([]byte, error)   { return c, nil }
func (c constant) eval(*frame) ([]byte, error) { return c, nil }

func allConstant(nodes []node) bool {
	return !slices.ContainsFunc(nodes, func(n node) bool {
		_, ok := n.(constant)
		return !ok
	})
}

// fold evaluates a node whose operands are all constant.
func fold(n node) (node, error) {
	v, err := computed{n}.Eval(&Env{})
	return constant(v), err
}

type marker struct {
	index int
	typ   *types.Type
}

func (m *marker) Eval(env *Env) ([]byte, error) {
	v := env.Values[m.index]
	if v == nil || types.IsUnset(v) {
		return v, nil
	}
	return m.typ.Canonical(v)
}

func (m *marker) eval(f *frame) ([]byte, error) { return m.Eval(f.env) }

// call applies a scalar function.
type call struct {
	fn   *function.Function
	args []node
}

// newCall folds the call if it can. A call that fails is left for the run,
// which is when Cassandra reports it.
func newCall(fn *function.Function, args []node) node {
	c := &call{fn, args}
	if !fn.Volatile && allConstant(args) {
		if folded, err := fold(c); err == nil && len(folded.(constant)) <= maxFolded {
			return folded
		}
	}
	return c
}

func (c *call) eval(f *frame) ([]byte, error) {
	args, err := f.push(c.args)
	if err != nil {
		return nil, err
	}
	defer f.pop(len(args))
	if slices.ContainsFunc(args, types.IsUnset) {
		return nil, unsetArgument(c.fn)
	}
	return c.fn.Call(&f.Context, args)
}

func unsetArgument(fn *function.Function) error {
	return diag.Invalidf("Invalid unset value for argument in call to function %s", fn.Name)
}

// composite builds a collection, tuple, user type or vector from its parts. A
// map's parts alternate between keys and values.
type composite struct {
	typ   *types.Type
	parts []node
	// selected is set among selectors, where a list's elements and a map's
	// values may be null because no one will store them.
	selected bool
}

func (c *composite) eval(f *frame) ([]byte, error) {
	// Cassandra checks a term's parts one by one, but a selector's only once it has
	// them all. That decides which of two faults is reported.
	step := 1
	if c.selected {
		step = len(c.parts)
	}
	for at := 0; at < len(c.parts); at += step {
		pushed, err := f.push(c.parts[at : at+step])
		if err != nil {
			return nil, err
		}
		for i, part := range pushed {
			if types.IsUnset(part) && c.typ.Kind == types.KindUser && !c.typ.Frozen {
				pushed[i] = nil
			} else if err := c.check(at+i, part); err != nil {
				return nil, err
			}
		}
	}
	parts := f.stack[len(f.stack)-len(c.parts):]
	defer f.pop(len(parts))
	return f.Join(c.typ, c.typ.Sort(parts)), nil
}

// check refuses what cannot stand as part i.
func (c *composite) check(i int, part []byte) error {
	t, unset := c.typ, types.IsUnset(part)
	switch {
	case t.Kind == types.KindVector && (unset || function.IsNull(t.Elems[0], part)):
		return diag.Invalidf("null is not supported inside vectors")
	case unset && t.Kind == types.KindUser:
		return diag.Invalidf("Invalid unset value for field '%s' of user defined type %s", t.Fields[i], t.Name)
	case unset && t.Kind == types.KindTuple:
		return diag.Invalidf("Invalid unset value for tuple field number %d", i)
	case unset:
		return diag.Invalidf("unset value is not supported inside collections")
	case part == nil && t.IsCollection():
		if isKey := t.Kind == types.KindSet || t.Kind == types.KindMap && i%2 == 0; isKey || !c.selected {
			return diag.Invalidf("null is not supported inside collections")
		}
	}
	return nil
}
