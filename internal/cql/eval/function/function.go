// Package function is the library of CQL's built-in functions and operators,
// and the rules that choose among their overloads.
//
// Most functions have a fixed list of overloads. A generic one, such as max or
// to_json, is made to measure for each call from the types of its arguments.
// Operators and casts are functions too, under the names that Cassandra gives
// them. Integers wrap round, and floats convert to integers, as in Java.
package function

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/types"
)

// Names that the compiler needs.
const (
	Keyspace   = "system" // of every built-in function
	Negate     = "_negate"
	CastPrefix = "cast_as_"
	CountRows  = "count_rows"
)

// Function is one overload. Exactly one of Call and NewAggregate is set.
type Function struct {
	Name     string
	Params   []*types.Type
	Returns  *types.Type
	Operator byte // the sign of a binary operator, or 0

	Generic   bool // it was made for one call
	Volatile  bool // it can give different results for the same arguments
	Monotonic bool // it keeps the order of its first argument

	Call         Scalar
	NewAggregate func() Aggregate
}

// Scalar computes a function of valid values, any of which may be null. Its
// result may be part of an argument, or belong to c.
type Scalar func(c *Context, args [][]byte) ([]byte, error)

// Aggregate folds the values of a group of rows.
type Aggregate interface {
	Add(v []byte) error // v is not null, and is borrowed
	Result(c *Context) ([]byte, error)
	Reset()
}

// FullName is the name with its keyspace.
func (f *Function) FullName() string { return Keyspace + "." + f.Name }

// String returns the signature.
func (f *Function) String() string {
	return fmt.Sprintf("%s : (%s) -> %s", f.FullName(), strings.Join(f.paramNames(), ", "), f.Returns)
}

func (f *Function) paramNames() []string {
	names := make([]string, len(f.Params))
	for i, t := range f.Params {
		names[i] = t.String()
	}
	return names
}

// failure is the error of a call that was well typed but could not be computed.
func (f *Function) failure(format string, args ...any) error {
	err := diag.Errorf(diag.FunctionFailure, format, args...)
	err.Keyspace, err.Name, err.ArgTypes = Keyspace, f.Name, f.paramNames()
	return err
}

// Context gives calls their clock, and memory for their results.
type Context struct {
	now time.Time
	buf []byte
}

// Reset sets the clock, and takes back all the results so far.
func (c *Context) Reset(now time.Time) { c.now, c.buf = now, c.buf[:0] }

// keptBuffer is where a Context starts a new buffer, so that large results are
// neither copied as it grows nor kept by a statement that is idle.
const keptBuffer = 256 << 10

// keep returns what was appended to c.buf to make grown.
func (c *Context) keep(grown []byte) []byte {
	v := grown[len(c.buf):len(grown):len(grown)]
	if c.buf = grown; len(grown) > keptBuffer {
		c.buf = nil
	}
	if v == nil {
		return []byte{}
	}
	return v
}

// Integer returns the low bytes of i as a value of t, whose width is fixed.
func (c *Context) Integer(t *types.Type, i int64) []byte {
	grown := c.buf
	for shift := 8 * (t.Width() - 1); shift >= 0; shift -= 8 {
		grown = append(grown, byte(i>>shift))
	}
	return c.keep(grown)
}

// float returns f as a value of t, which is float or double.
func (c *Context) float(t *types.Type, f float64) []byte {
	if t.Kind == types.KindFloat {
		return c.keep(append(c.buf, types.Float32(float32(f))...))
	}
	return c.keep(append(c.buf, types.Float64(f)...))
}

// Join returns the value of type t that is made of parts.
func (c *Context) Join(t *types.Type, parts [][]byte) []byte { return c.keep(t.Join(c.buf, parts)) }

// IsNull reports whether functions take v for null, as they do the empty value
// of every type but strings and blobs.
func IsNull(t *types.Type, v []byte) bool {
	return v == nil || len(v) == 0 && t.Kind != types.KindText && t.Kind != types.KindASCII && t.Kind != types.KindBlob
}

// strict returns a function that is null if any argument is.
func strict(name string, returns *types.Type, call Scalar, params ...*types.Type) *Function {
	return &Function{Name: name, Params: params, Returns: returns, Call: func(c *Context, args [][]byte) ([]byte, error) {
		for i, v := range args {
			if IsNull(params[i], v) {
				return nil, nil
			}
		}
		return call(c, args)
	}}
}

// library holds the functions by name.
type library struct {
	overloads map[string][]*Function
	sql       map[string][]*Function // those that replace overloads on entities
	generics  map[string]generic
}

var builtins = sync.OnceValue(func() *library {
	l := &library{overloads: map[string][]*Function{}, sql: map[string][]*Function{}, generics: map[string]generic{}}
	l.addOperators()
	l.addMaths()
	l.addCasts()
	l.addBlobConversions()
	l.addTime()
	l.addAggregates()
	l.addSQLAggregates()
	l.addCollections()
	l.addJSON()
	l.addMasks()
	l.addSimilarities()
	l.generics["token"] = generic{make: token}
	return l
})

func (l *library) add(f *Function) { l.overloads[f.Name] = append(l.overloads[f.Name], f) }

// addWithOldName also adds f under its name before Cassandra 5, which had no
// underscores.
func (l *library) addWithOldName(f *Function) {
	l.add(f)
	old := *f
	old.Name = strings.ReplaceAll(f.Name, "_", "")
	l.add(&old)
}

// Names returns the name of every function, in order.
func Names() []string {
	l := builtins()
	names := slices.AppendSeq(slices.Collect(maps.Keys(l.overloads)), maps.Keys(l.generics))
	slices.Sort(names)
	return names
}
