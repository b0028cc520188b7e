package function

import (
	"math"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval/decimal"
	"github.com/partita-db/partita/internal/cql/types"
)

// maths is a function from each type of number to the same type.
type maths struct {
	name    string
	integer func(int64) int64 // nil to go by way of float
	float   func(float64) float64
	decimal func(decimal.Decimal) (decimal.Decimal, error) // also serves varint
}

func (l *library) addMaths() {
	total := func(f func(decimal.Decimal) decimal.Decimal) func(decimal.Decimal) (decimal.Decimal, error) {
		return func(d decimal.Decimal) (decimal.Decimal, error) { return f(d), nil }
	}
	for _, m := range []maths{
		{Negate, func(i int64) int64 { return -i }, func(f float64) float64 { return -f }, total(decimal.Decimal.Neg)},
		{"abs", func(i int64) int64 { return max(i, -i) }, math.Abs, total(decimal.Decimal.Abs)},
		{"round", func(i int64) int64 { return i }, roundHalfUp, decimal.Decimal.Round},
		{"exp", nil, exp, decimal.Decimal.Exp},
		{"log", nil, logIn(wide{high: 1}), decimal.Decimal.Log},
		{"log10", nil, logIn(wideLog10E), decimal.Decimal.Log10},
	} {
		for _, t := range numberTypes {
			l.add(strict(m.name, t, m.on(t), t))
		}
	}
}

func (m maths) on(t *types.Type) Scalar {
	return func(c *Context, args [][]byte) ([]byte, error) {
		switch v := args[0]; {
		case t.Width() == 0:
			result, err := m.unbounded(t, v)
			if err != nil {
				return nil, diag.Invalidf("Function %s.%s failed: %v", Keyspace, m.name, err)
			}
			return result, nil
		case t.IsFloat() && m.name == "round": // Java rounds to an integer of the same width
			return c.float(t, float64(truncate(m.float(types.AsFloat(v)), t))), nil
		case t.IsFloat():
			return c.float(t, m.float(types.AsFloat(v))), nil
		case m.integer != nil:
			return c.Integer(t, m.integer(types.AsInt(v))), nil
		default:
			return c.Integer(t, truncate(m.float(float64(types.AsInt(v))), t)), nil
		}
	}
}

func (m maths) unbounded(t *types.Type, v []byte) ([]byte, error) {
	d, _ := toDecimal(t, v) // only a float can fail
	d, err := m.decimal(d)
	if err != nil || t.Kind == types.KindDecimal {
		return encode(d, err)
	}
	i, err := d.Integer()
	if err != nil {
		return nil, err
	}
	return types.BigInt(i), nil
}

// roundHalfUp rounds halves towards positive infinity.
func roundHalfUp(f float64) float64 {
	floor := math.Floor(f)
	if f-floor >= 0.5 {
		return floor + 1
	}
	return floor
}
