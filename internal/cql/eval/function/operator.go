package function

import (
	"errors"
	"math"
	"math/big"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval/decimal"
	"github.com/partita-db/partita/internal/cql/types"
)

// numberTypes has the roomiest first, since the first of equal overloads is taken.
var numberTypes = []*types.Type{
	types.Decimal, types.Double, types.Float,
	types.Varint, types.Bigint, types.Int, types.Smallint, types.Tinyint, types.Counter,
}

//nolint:misspell // Cassandra's spelling shows in the names of markers
var operatorNames = map[byte]string{'+': "_add", '-': "_substract", '*': "_multiply", '/': "_divide", '%': "_modulo"}

// OperatorName returns the name of the function behind one of + - * / %.
func OperatorName(op byte) string { return operatorNames[op] }

func (l *library) addOperators() {
	for op := range operatorNames {
		for _, left := range numberTypes {
			for _, right := range numberTypes {
				l.add(numberOperation(op, left, right))
			}
		}
	}
	for _, op := range []byte("+-") {
		for _, t := range []*types.Type{types.Timestamp, types.Date} {
			l.add(operation(op, t, t, types.Duration, shiftTime(op, t)))
		}
	}
	concat := func(c *Context, args [][]byte) ([]byte, error) {
		return c.keep(append(append(c.buf, args[0]...), args[1]...)), nil
	}
	l.add(operation('+', types.Text, types.Text, types.Text, concat))
	l.add(operation('+', types.Text, types.ASCII, types.Text, concat))
	l.add(operation('+', types.Text, types.Text, types.ASCII, concat))
	l.add(operation('+', types.ASCII, types.ASCII, types.ASCII, concat))
}

// operation returns an operator, whose errors are failures of the function.
func operation(op byte, returns, left, right *types.Type, call Scalar) *Function {
	var f *Function
	f = strict(operatorNames[op], returns, func(c *Context, args [][]byte) ([]byte, error) {
		v, err := call(c, args)
		if err != nil {
			return nil, f.failure("the operation '%s %c %s' failed: %v", left, op, right, err)
		}
		return v, nil
	}, left, right)
	f.Operator = op
	return f
}

// Arithmetic returns a op b, where both are of type t.
func Arithmetic(op byte, t *types.Type, a, b []byte) ([]byte, error) {
	for _, f := range builtins().overloads[operatorNames[op]] {
		if f.Params[0].Kind == t.Kind && f.Params[1].Kind == t.Kind {
			return f.Call(new(Context), [][]byte{a, b})
		}
	}
	return nil, diag.Invalidf("the '%c' operation is not supported between %s and %[2]s", op, t)
}

// widest is the type of an operation's result: as wide as the wider operand,
// and with a fraction if either has one.
func widest(left, right *types.Type) *types.Type {
	fraction := left.IsFloat() || right.IsFloat() || left == types.Decimal || right == types.Decimal
	width := max(left.Width(), right.Width())
	switch unbounded := left.Width() == 0 || right.Width() == 0; {
	case fraction && unbounded:
		return types.Decimal
	case unbounded:
		return types.Varint
	case fraction && width == 4:
		return types.Float
	case fraction:
		return types.Double
	}
	return map[int]*types.Type{1: types.Tinyint, 2: types.Smallint, 4: types.Int, 8: types.Bigint}[width]
}

func numberOperation(op byte, left, right *types.Type) *Function {
	t := widest(left, right)
	var call Scalar
	switch t.Kind {
	case types.KindDecimal:
		call = func(_ *Context, args [][]byte) ([]byte, error) {
			a, errA := decimalOperand(left, args[0])
			b, errB := decimalOperand(right, args[1])
			if errA != nil {
				return nil, errA
			}
			if errB != nil {
				return nil, errB
			}
			return encode(decimalArithmetic(op, a, b))
		}
	case types.KindVarint:
		call = func(_ *Context, args [][]byte) ([]byte, error) {
			return varintArithmetic(op, types.AsBigInt(args[0]), types.AsBigInt(args[1]))
		}
	case types.KindFloat, types.KindDouble:
		// A double holds the exact result for two floats closely enough that
		// rounding it gives the float result.
		call = func(c *Context, args [][]byte) ([]byte, error) {
			return c.float(t, floatArithmetic(op, toFloat(left, args[0], t), toFloat(right, args[1], t))), nil
		}
	default:
		call = func(c *Context, args [][]byte) ([]byte, error) {
			a, b := types.AsInt(args[0]), types.AsInt(args[1])
			if b == 0 && (op == '/' || op == '%') {
				return nil, errors.New("/ by zero")
			}
			return c.Integer(t, integerArithmetic(op, a, b)), nil
		}
	}
	return operation(op, t, left, right, call)
}

// decimalOperand converts a number of fixed width by way of a double, as
// Cassandra does: 2 becomes 2.0.
func decimalOperand(t *types.Type, v []byte) (decimal.Decimal, error) {
	if t.Width() > 0 {
		return decimal.FromFloat(toFloat(t, v, types.Double), 64)
	}
	return toDecimal(t, v)
}

func encode(d decimal.Decimal, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	return d.Encode()
}

func integerArithmetic(op byte, a, b int64) int64 {
	switch op {
	case '+':
		return a + b
	case '-':
		return a - b
	case '*':
		return a * b
	case '/':
		return a / b
	}
	return a % b
}

func floatArithmetic(op byte, a, b float64) float64 {
	switch op {
	case '+':
		return a + b
	case '-':
		return a - b
	case '*':
		return a * b
	case '/':
		return a / b
	}
	return math.Mod(a, b)
}

func varintArithmetic(op byte, a, b *big.Int) ([]byte, error) {
	switch {
	case op == '+':
		a.Add(a, b)
	case op == '-':
		a.Sub(a, b)
	case a.BitLen()+b.BitLen() > decimal.MaxBits:
		return nil, decimal.ErrTooLarge
	case op == '*':
		a.Mul(a, b)
	case b.Sign() == 0:
		return nil, decimal.ErrIntegerDivision
	case op == '/':
		a.Quo(a, b)
	default:
		a.Rem(a, b)
	}
	return types.BigInt(a), nil
}

func decimalArithmetic(op byte, a, b decimal.Decimal) (decimal.Decimal, error) {
	switch op {
	case '+':
		return a.Add(b)
	case '-':
		return a.Add(b.Neg())
	case '*':
		return a.Mul(b)
	case '/':
		return a.Quo(b)
	}
	return a.Rem(b)
}
