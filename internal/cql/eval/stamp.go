package eval

import (
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// stampKind is one of the functions that read a cell's Stamp.
type stampKind string

const (
	writeTime    stampKind = "writetime"
	maxWriteTime stampKind = "maxwritetime"
	timeToLive   stampKind = "ttl"
)

func stampKindOf(x *syntax.Call) (stampKind, bool) {
	kind := stampKind(x.Func.Name)
	return kind, x.Func.Keyspace == "" && len(x.Args) == 1 && (kind == writeTime || kind == maxWriteTime || kind == timeToLive)
}

// resultType is the function's type on a value of type t: a list, if that has
// a cell for each element.
func (k stampKind) resultType(t *types.Type) *types.Type {
	result := types.Bigint
	if k == timeToLive {
		result = types.Int
	}
	if t.IsMultiCell() && k != maxWriteTime {
		return types.ListOf(result).Freeze()
	}
	return result
}

func (c *selectorCompiler) stamp(kind stampKind, x syntax.Expr) (selector, error) {
	of, err := c.compile(x, nil)
	if err != nil {
		return selector{}, err
	}
	root := of.node
	for a, ok := root.(*access); ok; a, ok = root.(*access) {
		root = a.of
	}
	position, ok := root.(column)
	if !ok {
		return selector{}, diag.Errorf(diag.Syntax, "%s takes a column, or an element or field of one", kind)
	}
	col := c.table.Columns[position]
	if col.IsKey() {
		return selector{}, diag.Invalidf("Cannot use selection function %s on PRIMARY KEY part %s", kind, col.Name)
	}
	c.stamped = include(c.stamped, col)
	t := kind.resultType(of.typ)
	return selector{node: &stampReader{kind, of.node, t}, typ: t}, nil
}

// stampReader is a call of writetime, maxwritetime or ttl.
type stampReader struct {
	kind stampKind
	of   node // a column, or an access that leads to one
	typ  *types.Type
}

func (r *stampReader) eval(f *frame) ([]byte, error) {
	stamps, err := stampsOf(f, r.of)
	if err != nil || len(stamps) == 0 {
		return nil, err
	}
	if r.typ.Kind == types.KindList {
		base := len(f.stack)
		for _, s := range stamps {
			f.stack = append(f.stack, r.value(f, s))
		}
		defer f.pop(len(stamps))
		return f.Join(r.typ, f.stack[base:]), nil
	}
	latest := stamps[0]
	for _, s := range stamps[1:] {
		if s.Live && (!latest.Live || s.Timestamp > latest.Timestamp) {
			latest = s
		}
	}
	return r.value(f, latest), nil
}

func (r *stampReader) value(f *frame, s Stamp) []byte {
	switch {
	case !s.Live || r.kind == timeToLive && s.TTL == 0:
		return nil
	case r.kind == timeToLive:
		return f.Integer(types.Int, int64(s.TTL))
	}
	return f.Integer(types.Bigint, s.Timestamp)
}

// stampsOf returns the stamps of the cells that hold n's value.
func stampsOf(f *frame, n node) ([]Stamp, error) {
	a, ok := n.(*access)
	if !ok {
		return f.row.Stamps[n.(column)], nil
	}
	stamps, err := stampsOf(f, a.of)
	if err != nil {
		return nil, err
	}
	whole, err := a.of.eval(f)
	if err != nil || len(whole) == 0 {
		return nil, err
	}
	_, start, end, err := a.locate(f, whole)
	if err != nil || start == end {
		return nil, err
	}
	if a.typ.IsMultiCell() && end <= len(stamps) {
		return stamps[start:end], nil
	}
	return stamps, nil
}
