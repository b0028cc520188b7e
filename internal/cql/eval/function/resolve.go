package function

import (
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// Argument is an expression passed to a function.
type Argument interface {
	Fit(t *types.Type) Fit
	LikelyType() *types.Type // its own type or a guess at it, or nil
	IsMarker() bool
	Dimension() int // its length if it may be taken for a vector, or 0
	String() string
}

// Request is a call in need of a function.
type Request struct {
	Name     syntax.QualifiedName
	Args     []Argument
	Receiver *types.Type   // nil among selectors
	Table    *schema.Table // whose key token() hashes; may be nil
	SQL      bool          // sum and avg are to be SQL's
}

// Spell returns a function's name as it was written, but unquoted.
func Spell(name syntax.QualifiedName) string {
	if name.Keyspace == "" {
		return name.Name
	}
	return name.Keyspace + "." + name.Name
}

// Resolve returns the function for a call, or nil if none has its name.
func Resolve(r *Request) (*Function, error) {
	if r.Name.Keyspace != "" && r.Name.Keyspace != Keyspace {
		return nil, nil
	}
	candidates := builtins().overloads[r.Name.Name]
	if r.SQL && builtins().sql[r.Name.Name] != nil {
		candidates = builtins().sql[r.Name.Name]
	}
	if g, ok := builtins().generics[r.Name.Name]; ok {
		f, err := g.instantiate(r)
		if err != nil {
			return nil, err
		}
		candidates = []*Function{f}
	}
	switch len(candidates) {
	case 0:
		return nil, nil
	case 1:
		if err := r.checkArguments(candidates[0]); err != nil {
			return nil, err
		}
		return candidates[0], nil
	}
	return r.choose(candidates)
}

func (r *Request) checkArguments(f *Function) error {
	if len(r.Args) != len(f.Params) {
		return diag.Invalidf("Invalid number of arguments in call to function %s: %d required but %d provided", f.FullName(), len(f.Params), len(r.Args))
	}
	for i, arg := range r.Args {
		if arg.Fit(f.Params[i]) == NoFit {
			return diag.Invalidf("Type error: %s cannot be passed as argument %d of function %s of type %s", arg, i, f.FullName(), f.Params[i])
		}
	}
	return nil
}

// choose takes the overload that fits exactly, or else the only one that fits.
func (r *Request) choose(candidates []*Function) (*Function, error) {
	var exact, possible []*Function
	for _, f := range candidates {
		switch r.fit(f) {
		case Exact:
			exact = append(exact, f)
		case Weak:
			possible = append(possible, f)
		}
	}
	switch operator := candidates[0].Operator; {
	case len(exact) > 0:
		return slices.MaxFunc(exact, func(f, g *Function) int { return r.merit(f) - r.merit(g) }), nil
	case len(possible) == 1:
		return possible[0], nil
	case operator != 0 && len(r.Args) == 2:
		return r.chooseOperation(operator, possible)
	case len(possible) == 0:
		return nil, diag.Invalidf("Invalid call to function %s, none of its type signatures match (known type signatures: %s)", Spell(r.Name), signatures(candidates))
	case r.Name.Name == Negate:
		return nil, diag.Invalidf("Ambiguous negation: use type casts to disambiguate")
	}
	return nil, diag.Invalidf("Ambiguous call to function %s (can be matched by following signatures: %s): use type casts to disambiguate", Spell(r.Name), signatures(possible))
}

func (r *Request) fit(f *Function) Fit {
	if len(r.Args) != len(f.Params) || r.Receiver != nil && Assign(f.Returns, r.Receiver) == NoFit {
		return NoFit
	}
	fit := Exact
	for i, arg := range r.Args {
		if fit = min(fit, arg.Fit(f.Params[i])); fit == NoFit {
			break
		}
	}
	return fit
}

// merit ranks overloads that all fit exactly, as several do when an argument is
// itself an operation: 2 * 300 can be worked out in any type of number. There
// Cassandra takes whichever it meets first, though a narrow one overflows. The
// best here is the receiver's type, and next the argument's own.
func (r *Request) merit(f *Function) (merit int) {
	for i, t := range f.Params {
		if r.Receiver != nil && t.Equal(r.Receiver) {
			merit += 2
		} else if own := r.Args[i].LikelyType(); own != nil && t.Equal(own) {
			merit++
		}
	}
	return merit
}

// chooseOperation breaks a tie in favour of computing in the receiver's type.
func (r *Request) chooseOperation(operator byte, possible []*Function) (*Function, error) {
	if len(possible) == 0 {
		return nil, diag.Invalidf("the '%c' operation is not supported between %s and %s", operator, r.Args[0], r.Args[1])
	}
	if r.Receiver != nil && !slices.ContainsFunc(r.Args, Argument.IsMarker) {
		for _, f := range possible {
			if r.Receiver.Equal(f.Params[0]) && r.Receiver.Equal(f.Params[1]) {
				return f, nil
			}
		}
	}
	return nil, diag.Invalidf("Ambiguous '%c' operation with args %s and %s: use type hint to disambiguate, example '(int) ?'", operator, r.Args[0], r.Args[1])
}

func signatures(functions []*Function) string {
	texts := make([]string, len(functions))
	for i, f := range functions {
		texts[i] = f.String()
	}
	return strings.Join(texts, ", ")
}

// generic makes a function to fit each call.
type generic struct {
	params []string // for messages; optional ones are in brackets
	least  int      // arguments
	make   func(c *instance) (*Function, error)
}

// instance is one call of a generic function.
type instance struct {
	*Request
	params []string
}

func (g generic) instantiate(r *Request) (*Function, error) {
	c := &instance{r, g.params}
	if g.params != nil && (len(r.Args) < g.least || len(r.Args) > len(g.params)) {
		return nil, diag.Invalidf("Invalid number of arguments for function %s", c.signature())
	}
	f, err := g.make(c)
	if err != nil {
		return nil, err
	}
	f.Name, f.Generic = r.Name.Name, true
	return f, nil
}

// unary adds a generic function of one argument.
func (l *library) unary(name, param string, make func(c *instance) (*Function, error)) {
	l.generics[name] = generic{[]string{param}, 1, make}
}

func (c *instance) fullName() string { return Keyspace + "." + c.Name.Name }

func (c *instance) signature() string { return c.fullName() + "(" + strings.Join(c.params, ", ") + ")" }

// typeOf returns the type of argument i, or else the fallback, which may be nil.
func (c *instance) typeOf(i int, fallback *types.Type) (*types.Type, error) {
	if t := c.Args[i].LikelyType(); t != nil {
		return t, nil
	}
	if fallback != nil {
		return fallback, nil
	}
	return nil, diag.Invalidf("Cannot infer type of argument %s in call to function %s: use type casts to disambiguate", c.Args[i], c.signature())
}

// wrongType refuses argument i, of type t.
func (c *instance) wrongType(i int, t *types.Type, wanted string) error {
	return diag.Invalidf("Function %s requires %s, but found argument %s of type %s", c.fullName(), wanted, c.Args[i], t)
}

// expect returns the type of argument i, which must be assignable to want.
func (c *instance) expect(i int, want *types.Type) (*types.Type, error) {
	t, _ := c.typeOf(i, want)
	if Assign(t, want) == NoFit {
		param := c.params[i]
		if i >= len(c.params)-1 && param[0] == '[' {
			param = param[1 : len(param)-1]
		}
		return nil, c.wrongType(i, t, "an argument of type "+param)
	}
	return t, nil
}
