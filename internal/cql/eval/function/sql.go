package function

import (
	"math/big"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval/decimal"
	"github.com/partita-db/partita/internal/cql/types"
)

// CQL's sum and avg keep their argument's type, so a sum wraps round and a mean
// loses its fraction, and both are 0 when there are no values. Entities answer as
// SQL would, with the overloads in this file.

func (l *library) addSQLAggregates() {
	for _, t := range numberTypes {
		for _, name := range []string{"sum", "avg"} {
			returns, newTotal := sqlTotal(name, t)
			l.sql[name] = append(l.sql[name], &Function{
				Name: name, Params: []*types.Type{t}, Returns: returns,
				NewAggregate: func() Aggregate { return &nullIfNone{Aggregate: newTotal()} },
			})
		}
	}
}

// sqlTotal returns the type and the constructor of sum or avg over type t.
func sqlTotal(name string, t *types.Type) (*types.Type, func() Aggregate) {
	switch mean := name == "avg"; {
	case t.IsFloat(), !mean && (t.Kind == types.KindDecimal || t.Kind == types.KindVarint):
		return t, aggregateOf(name, t)
	case t.Kind == types.KindDecimal:
		return t, func() Aggregate { return &decimalMean{decimalTotal{value: decimal.FromInt(0)}} }
	case t.Kind == types.KindVarint:
		return types.Double, func() Aggregate { return new(varintMean) }
	case mean:
		return types.Double, func() Aggregate { return new(integerMean) }
	}
	return types.Bigint, func() Aggregate { return new(checkedSum) }
}

// nullIfNone makes an aggregate of no values null.
type nullIfNone struct {
	Aggregate
	found bool
}

func (a *nullIfNone) Add(v []byte) error {
	a.found = a.found || len(v) > 0
	return a.Aggregate.Add(v)
}

func (a *nullIfNone) Result(c *Context) ([]byte, error) {
	if !a.found {
		return nil, nil
	}
	return a.Aggregate.Result(c)
}

func (a *nullIfNone) Reset() {
	a.found = false
	a.Aggregate.Reset()
}

type checkedSum struct{ integerTotal }

func (t *checkedSum) Result(c *Context) ([]byte, error) {
	if sum := int64(t.low); t.high == sum>>63 {
		return c.Integer(types.Bigint, sum), nil
	}
	return nil, diag.Invalidf("this sum is too large for a bigint").Hintf("Add in a wider type, as in sum(CAST(n AS varint)).")
}

type integerMean struct{ integerTotal }

func (t *integerMean) Result(c *Context) ([]byte, error) {
	sum := float64(int64(t.low))
	if t.high != int64(t.low)>>63 {
		sum = float64(t.high)*0x1p64 + float64(t.low)
	}
	return c.float(types.Double, sum/float64(t.n)), nil
}

type varintMean struct{ varintTotal }

func (t *varintMean) Result(c *Context) ([]byte, error) {
	mean, _ := new(big.Rat).SetFrac(&t.sum, big.NewInt(t.n)).Float64()
	return c.float(types.Double, mean), nil
}

type decimalMean struct{ decimalTotal }

func (t *decimalMean) Result(*Context) ([]byte, error) {
	mean, err := t.value.Quo(decimal.FromInt(t.n))
	if err == nil {
		mean, err = mean.ExactAdd(decimal.FromInt(0)) // 10, and not 1E+1
	}
	if err != nil {
		return nil, diag.Invalidf("Function %s.avg failed: %v", Keyspace, err)
	}
	return mean.Encode()
}
