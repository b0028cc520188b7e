package function

import (
	"math"
	"math/big"
	"math/bits"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval/decimal"
	"github.com/partita-db/partita/internal/cql/types"
)

func (l *library) addAggregates() {
	newCount := func() Aggregate { return new(count) }
	l.add(&Function{Name: CountRows, Returns: types.Bigint, NewAggregate: newCount})
	l.add(&Function{Name: "count", Params: []*types.Type{types.Blob}, Returns: types.Bigint, NewAggregate: newCount})
	for _, t := range numberTypes {
		for _, name := range []string{"sum", "avg"} {
			l.add(&Function{Name: name, Params: []*types.Type{t}, Returns: t, NewAggregate: aggregateOf(name, t)})
		}
	}
	for _, name := range []string{"min", "max"} {
		l.unary(name, "any", func(c *instance) (*Function, error) {
			t, err := c.typeOf(0, c.Receiver)
			return &Function{Params: []*types.Type{t}, Returns: t, NewAggregate: aggregateOf(name, t)}, err
		})
	}
}

// aggregateOf returns the constructor of min, max, sum or avg over type t.
func aggregateOf(name string, t *types.Type) func() Aggregate {
	return func() Aggregate {
		switch mean := name == "avg"; {
		case name == "min":
			return &extreme{typ: t, sign: -1, best: []byte{}}
		case name == "max":
			return &extreme{typ: t, sign: 1, best: []byte{}}
		case t.IsFloat():
			return &floatTotal{typ: t, mean: mean}
		case t.Kind == types.KindDecimal:
			return &decimalTotal{mean: mean, value: decimal.FromInt(0)}
		case t.Kind == types.KindVarint:
			return &varintTotal{mean: mean}
		default:
			return &integerTotal{typ: t, mean: mean}
		}
	}
}

type count int64

func (n *count) Add([]byte) error                  { *n++; return nil }
func (n *count) Result(c *Context) ([]byte, error) { return c.Integer(types.Bigint, int64(*n)), nil }
func (n *count) Reset()                            { *n = 0 }

// extreme is min or max. Of equal values it keeps the first.
type extreme struct {
	typ   *types.Type
	sign  int
	best  []byte // never nil, which is not the empty value
	found bool
}

func (e *extreme) Add(v []byte) error {
	if !e.found || e.typ.Compare(v, e.best)*e.sign > 0 {
		e.best, e.found = append(e.best[:0], v...), true
	}
	return nil
}

func (e *extreme) Result(c *Context) ([]byte, error) {
	if !e.found {
		return nil, nil
	}
	return c.keep(append(c.buf, e.best...)), nil
}

func (e *extreme) Reset() { e.found = false }

// integerTotal is a sum, which wraps round, or a mean, which is exact but for
// its fraction. It adds in 128 bits.
type integerTotal struct {
	typ     *types.Type
	mean    bool
	high, n int64
	low     uint64
}

func (t *integerTotal) Add(v []byte) error {
	if len(v) > 0 {
		i := types.AsInt(v)
		low, carry := bits.Add64(t.low, uint64(i), 0)
		t.high, t.low, t.n = t.high+i>>63+int64(carry), low, t.n+1
	}
	return nil
}

func (t *integerTotal) Result(c *Context) ([]byte, error) {
	result := int64(t.low)
	switch {
	case !t.mean || t.n == 0:
	case t.high == result>>63:
		result /= t.n
	default:
		sum := new(big.Int).Lsh(big.NewInt(t.high), 64)
		result = sum.Add(sum, new(big.Int).SetUint64(t.low)).Quo(sum, big.NewInt(t.n)).Int64()
	}
	return c.Integer(t.typ, result), nil
}

func (t *integerTotal) Reset() { t.high, t.low, t.n = 0, 0, 0 }

type varintTotal struct {
	mean bool
	sum  big.Int
	n    int64
}

func (t *varintTotal) Add(v []byte) error {
	if len(v) > 0 {
		t.sum.Add(&t.sum, types.AsBigInt(v))
		t.n++
	}
	return nil
}

func (t *varintTotal) Result(*Context) ([]byte, error) {
	if t.mean && t.n > 0 {
		return types.BigInt(new(big.Int).Quo(&t.sum, big.NewInt(t.n))), nil
	}
	return types.BigInt(&t.sum), nil
}

func (t *varintTotal) Reset() { *t = varintTotal{mean: t.mean} }

// decimalTotal keeps a mean as Cassandra does: moved towards each new value,
// and rounded each time to the scale of the values so far.
type decimalTotal struct {
	mean  bool
	value decimal.Decimal
	n     int64
}

func (t *decimalTotal) Add(v []byte) error {
	if len(v) == 0 {
		return nil
	}
	t.n++
	step := decimal.Decode(v)
	if t.mean {
		gap, err := step.ExactAdd(t.value.Neg())
		if err != nil {
			return diag.Invalidf("Function %s.avg failed: %v", Keyspace, err)
		}
		step = gap.Share(t.n)
	}
	value, err := t.value.ExactAdd(step)
	if err != nil {
		return diag.Invalidf("Function %s.sum failed: %v", Keyspace, err)
	}
	t.value = value
	return nil
}

func (t *decimalTotal) Result(*Context) ([]byte, error) { return t.value.Encode() }
func (t *decimalTotal) Reset()                          { t.value, t.n = decimal.FromInt(0), 0 }

// floatTotal adds with Kahan's compensation. A mean whose sum overflows goes on
// in decimal.
type floatTotal struct {
	typ        *types.Type
	mean       bool
	sum, lost  float64
	naive      float64 // decides where an infinity has made lost NaN
	n          int64
	overflowed *decimal.Decimal
}

func (t *floatTotal) Add(v []byte) error {
	if len(v) == 0 {
		return nil
	}
	f, before := types.AsFloat(v), t.sum
	t.n++
	if t.overflowed != nil {
		t.addExactly(*t.overflowed, f)
		return nil
	}
	step := f - t.lost
	t.sum, t.naive = before+step, t.naive+f
	t.lost = t.sum - before - step
	if t.mean && math.IsInf(t.sum, 0) && !math.IsInf(f, 0) {
		if sum, err := decimal.FromFloat(before, 64); err == nil {
			t.addExactly(sum, f)
		}
	}
	return nil
}

func (t *floatTotal) addExactly(sum decimal.Decimal, f float64) {
	d, err := decimal.FromFloat(f, 64)
	if err != nil { // f is not finite, and so is the result
		t.overflowed, t.sum, t.naive, t.lost = nil, f, f, math.NaN()
		return
	}
	sum, _ = sum.ExactAdd(d) // doubles are far within its limit
	t.overflowed = &sum
}

func (t *floatTotal) Result(c *Context) ([]byte, error) {
	if t.overflowed != nil {
		return c.float(t.typ, t.overflowed.Share(t.n).Float(64)), nil
	}
	result := t.sum + t.lost
	if math.IsNaN(result) && math.IsInf(t.naive, 0) {
		result = t.naive
	}
	if t.mean && t.n > 0 {
		result /= float64(t.n)
	}
	return c.float(t.typ, result), nil
}

func (t *floatTotal) Reset() { *t = floatTotal{typ: t.typ, mean: t.mean} }
