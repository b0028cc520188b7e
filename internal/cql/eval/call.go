package eval

import (
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval/function"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// callOf sees operators and casts as the calls that they stand for.
func callOf(x syntax.Expr) (name syntax.QualifiedName, args []syntax.Expr, ok bool) {
	name.Keyspace = function.Keyspace
	switch x := x.(type) {
	case *syntax.Call:
		return x.Func, x.Args, true
	case *syntax.Arithmetic:
		name.Name, args = function.OperatorName(x.Op), []syntax.Expr{x.X, x.Y}
	case *syntax.Negation:
		name.Name, args = function.Negate, []syntax.Expr{x.X}
	case *syntax.Cast:
		name.Name, args = function.CastPrefix+x.Type.Name, []syntax.Expr{x.X}
	}
	return name, args, args != nil
}

func holdsCall(x syntax.Expr) (found bool) {
	syntax.Walk(x, func(y syntax.Expr) bool {
		_, _, isCall := callOf(y)
		found = found || isCall
		return !found
	})
	return found
}

// overload returns the function that x calls, or nil if there is none to fit.
// The receiver may be nil.
func (c *checker) overload(x syntax.Expr, receiver *types.Type) *function.Function {
	site := callSite{x: x}
	if receiver != nil {
		site.receiver = receiver.String()
	}
	fn, ok := c.overloads[site]
	if !ok {
		fn, _ = function.Resolve(c.request(x, receiver, false))
		if c.overloads == nil {
			c.overloads = map[callSite]*function.Function{}
		}
		c.overloads[site] = fn
	}
	return fn
}

// resolve is overload with a reason for failure. There is none if no function
// has the name.
func (c *checker) resolve(x syntax.Expr, receiver *types.Type) (*function.Function, error) {
	if fn := c.overload(x, receiver); fn != nil {
		return fn, nil
	}
	_, err := function.Resolve(c.request(x, receiver, true))
	return nil, diag.Locate(err, x)
}

func (c *checker) request(x syntax.Expr, receiver *types.Type, spelt bool) *function.Request {
	name, args, _ := callOf(x)
	if c.selecting && countsRows(x) {
		name.Name, args = function.CountRows, nil
	}
	r := &function.Request{Name: name, Receiver: receiver, Table: c.table, SQL: c.scope.sql}
	for _, arg := range args {
		r.Args = append(r.Args, &argument{checker: c, x: arg, spelt: spelt, fits: map[*types.Type]function.Fit{}})
	}
	return r
}

// countsRows reports whether x is count(*), or the count of a constant.
func countsRows(x syntax.Expr) bool {
	call, ok := x.(*syntax.Call)
	if !ok || call.Func.Name != "count" || len(call.Args) != 1 {
		return false
	}
	switch arg := call.Args[0].(type) {
	case *syntax.Star:
		return true
	case *syntax.Literal:
		return arg.Kind != syntax.NullLiteral
	}
	return false
}

// argument shows an expression to the function library.
type argument struct {
	checker *checker
	x       syntax.Expr
	spelt   bool // false when no one will read the error
	fits    map[*types.Type]function.Fit
}

func (a *argument) Fit(t *types.Type) function.Fit {
	fit, ok := a.fits[t]
	if !ok {
		fit = a.checker.fit(a.x, t)
		a.fits[t] = fit
	}
	return fit
}

func (a *argument) LikelyType() *types.Type { return a.checker.likelyType(a.x) }

func (a *argument) String() string {
	if !a.spelt {
		return ""
	}
	return a.checker.text(a.x)
}

func (a *argument) IsMarker() bool {
	_, ok := a.x.(*syntax.Marker)
	return ok && !a.checker.selecting
}

func (a *argument) Dimension() int {
	if list, ok := a.x.(*syntax.ListLiteral); ok && a.checker.selecting {
		return len(list.Elems)
	}
	return 0
}
