package function

import (
	"math"
	"math/big"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval/decimal"
	"github.com/partita-db/partita/internal/cql/types"
)

func (l *library) addCasts() {
	cast := func(from, to *types.Type, call Scalar) { l.add(strict(CastPrefix+to.String(), to, call, from)) }
	for _, from := range numberTypes {
		for _, to := range numberTypes {
			if from != to && to != types.Counter {
				cast(from, to, castNumber(from, to))
			}
		}
	}
	printable := []*types.Type{types.Inet, types.Boolean, types.UUID, types.TimeUUID, types.Timestamp, types.Date, types.Time}
	for _, from := range append(printable, numberTypes...) {
		for _, to := range []*types.Type{types.Text, types.ASCII} {
			cast(from, to, func(c *Context, args [][]byte) ([]byte, error) { return c.keep(from.AppendText(c.buf, args[0])), nil })
		}
	}
	cast(types.ASCII, types.Text, identity)
	for _, pair := range timeConversions {
		cast(pair.from, pair.to, convertTime(pair.from, pair.to))
	}
}

func identity(_ *Context, args [][]byte) ([]byte, error) { return args[0], nil }

func castNumber(from, to *types.Type) Scalar {
	return func(c *Context, args [][]byte) ([]byte, error) {
		switch v := args[0]; {
		case to.IsFloat():
			return c.float(to, toFloat(from, v, to)), nil
		case to.Kind == types.KindVarint: // Cassandra keeps only 64 bits
			return types.BigInt(big.NewInt(toInteger(from, v, types.Bigint))), nil
		case to.Kind == types.KindDecimal:
			d, err := encode(toDecimal(from, v))
			if err != nil {
				return nil, diag.Invalidf("%v", err)
			}
			return d, nil
		default:
			return c.Integer(to, toInteger(from, v, to)), nil
		}
	}
}

// toInteger converts a number, whose low bytes are then its value in type to.
func toInteger(from *types.Type, v []byte, to *types.Type) int64 {
	switch {
	case from.IsFloat():
		return truncate(types.AsFloat(v), to)
	case from.Kind == types.KindDecimal:
		return decimal.Decode(v).Int64()
	}
	return types.AsInt(v[max(len(v)-8, 0):])
}

// truncate drops the fraction of f and holds it to 64 bits, or to 32 for any
// narrower type. NaN is zero.
func truncate(f float64, to *types.Type) int64 {
	limit := int64(math.MaxInt32)
	if to.Width() == 8 {
		limit = math.MaxInt64
	}
	switch {
	case math.IsNaN(f):
		return 0
	case f >= float64(limit):
		return limit
	case f <= float64(-limit-1):
		return -limit - 1
	}
	return int64(f)
}

// toFloat returns the value of type to, float or double, nearest to a number.
// A float is returned as it is.
func toFloat(from *types.Type, v []byte, to *types.Type) float64 {
	switch {
	case from.IsFloat():
		return types.AsFloat(v)
	case from.Width() == 0:
		d, _ := toDecimal(from, v) // only a float can fail
		return d.Float(8 * to.Width())
	case to.Kind == types.KindFloat:
		return float64(float32(types.AsInt(v)))
	}
	return float64(types.AsInt(v))
}

func toDecimal(from *types.Type, v []byte) (decimal.Decimal, error) {
	switch {
	case from.IsFloat():
		return decimal.FromFloat(types.AsFloat(v), 8*from.Width())
	case from.Kind == types.KindDecimal:
		return decimal.Decode(v), nil
	}
	return decimal.FromInteger(types.AsBigInt(v)), nil
}

func (l *library) addBlobConversions() {
	names := map[string]*types.Type{"varchar": types.Text}
	for _, t := range types.Natives {
		if t != types.Blob {
			names[t.String()] = t
		}
	}
	for name, t := range names {
		l.addWithOldName(&Function{Name: name + "_as_blob", Params: []*types.Type{t}, Returns: types.Blob, Call: identity})
		l.add(fromBlob("blob_as_"+name, name, t))
		l.add(fromBlob("blobas"+name, name, t))
	}
}

func fromBlob(name, typeName string, t *types.Type) *Function {
	return strict(name, t, func(_ *Context, args [][]byte) ([]byte, error) {
		if t.Validate(args[0]) != nil {
			return nil, diag.Invalidf("In call to function %s.%s, value 0x%x is not a valid binary representation for type %s", Keyspace, name, args[0], typeName)
		}
		return args[0], nil
	}, types.Blob)
}

// token hashes the partition key of the table in hand.
func token(c *instance) (*Function, error) {
	if c.Table == nil {
		return nil, diag.Invalidf("No receiver table has been specified for function %s", c.fullName())
	}
	f := &Function{Returns: types.Bigint, Call: func(c *Context, args [][]byte) ([]byte, error) {
		for _, v := range args {
			if v == nil {
				return nil, nil
			}
		}
		key := c.keep(types.AppendPartitionKey(c.buf, args))
		return c.Integer(types.Bigint, types.Token(key)), nil
	}}
	for _, column := range c.Table.PartitionKey {
		f.Params = append(f.Params, column.Type)
	}
	return f, nil
}
