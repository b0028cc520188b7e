// Package decimal does arithmetic on CQL's decimals with the digits and the
// scale that Cassandra, through Java's BigDecimal, gives each result.
//
// A few bytes can spell a number such as 1e2000000000, whose digits would not
// fit in memory. No operation writes out more than MaxDigits of them: it finds
// the answer another way, or returns ErrTooLarge.
package decimal

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/partita-db/partita/internal/cql/types"
)

const (
	// MaxDigits is the most digits that an operation will work on.
	MaxDigits = 100_000
	// MaxBits is as much, in bits.
	MaxBits = MaxDigits * 10 / 3

	maxPrecision = 10_000 // sums and products are rounded to so many digits
	minPrecision = 32     // of quotients, powers and logarithms
	maxScale     = 1000   // of quotients
)

// ErrTooLarge refuses an operation past MaxDigits or the range of a scale.
var ErrTooLarge = fmt.Errorf("the number is too large: the limit is %d digits and an exponent of 32 bits", MaxDigits)

// Decimal is unscaled / 10^scale. Operations never change their operands.
type Decimal struct {
	unscaled *big.Int
	scale    int64
}

// FromInteger returns i, which it keeps.
func FromInteger(i *big.Int) Decimal { return Decimal{unscaled: i} }

// FromInt returns i.
func FromInt(i int64) Decimal { return FromInteger(big.NewInt(i)) }

// FromFloat returns the decimal that a float of 32 or 64 bits prints as.
func FromFloat(f float64, bits int) (Decimal, error) {
	if math.IsNaN(f) {
		return Decimal{}, errors.New("A NaN cannot be converted into a decimal") //nolint:staticcheck // Cassandra's phrase
	}
	if math.IsInf(f, 0) {
		return Decimal{}, errors.New("An infinite number cannot be converted into a decimal") //nolint:staticcheck // Cassandra's phrase
	}
	text := types.Double.AppendText(nil, types.Float64(f))
	if bits == 32 {
		text = types.Float.AppendText(nil, types.Float32(float32(f)))
	}
	v, err := types.Decimal.Parse(string(text))
	return Decode(v), err
}

// Decode reads a value of type decimal.
func Decode(v []byte) Decimal {
	unscaled, scale := types.AsBigDecimal(v)
	return Decimal{unscaled, int64(scale)}
}

// Encode returns d as a value.
func (d Decimal) Encode() ([]byte, error) {
	if d.scale != int64(int32(d.scale)) {
		return nil, ErrTooLarge
	}
	return types.BigDecimal(d.unscaled, int32(d.scale)), nil
}

// Sign returns -1, 0 or 1.
func (d Decimal) Sign() int { return d.unscaled.Sign() }

// Neg returns -d.
func (d Decimal) Neg() Decimal { return Decimal{new(big.Int).Neg(d.unscaled), d.scale} }

// Abs returns d without its sign.
func (d Decimal) Abs() Decimal { return Decimal{new(big.Int).Abs(d.unscaled), d.scale} }

// Equal reports whether d and e are one number, at whatever scale.
func (d Decimal) Equal(e Decimal) bool {
	d, e = d.trimmed(math.MinInt64), e.trimmed(math.MinInt64)
	return d.scale == e.scale && d.unscaled.Cmp(e.unscaled) == 0
}

// Float returns the nearest float of 32 or 64 bits, or an infinity.
func (d Decimal) Float(bits int) float64 {
	f, _ := strconv.ParseFloat(fmt.Sprintf("%se%d", d.unscaled, -d.scale), bits)
	return f
}

// Integer returns d without its fraction.
func (d Decimal) Integer() (*big.Int, error) {
	whole, err := d.rescale(0, down)
	return whole.unscaled, err
}

// Int64 returns the low 64 bits of d's whole part.
func (d Decimal) Int64() int64 {
	d.scale = max(d.scale, -64) // 10^64 already has 64 low zeros
	i := d.unscaled
	if d.scale < 0 {
		i = new(big.Int).Mul(i, pow10(-d.scale))
	} else if d.scale > 0 {
		i, _ = d.Integer() // dropping digits cannot fail
	}
	return int64(new(big.Int).And(i, new(big.Int).SetUint64(math.MaxUint64)).Uint64())
}

// Round returns the nearest whole number, with halves away from zero.
func (d Decimal) Round() (Decimal, error) { return d.rescale(0, halfUp) }

// ExactAdd returns d + e with all its digits.
func (d Decimal) ExactAdd(e Decimal) (Decimal, error) {
	a, b, err := align(d, e)
	if err != nil {
		return Decimal{}, err
	}
	return Decimal{new(big.Int).Add(a, b), max(d.scale, e.scale)}, nil
}

// Add returns d + e.
func (d Decimal) Add(e Decimal) (Decimal, error) {
	if d.Sign() == 0 || e.Sign() != 0 && d.magnitude() < e.magnitude() {
		d, e = e, d
	}
	// Below this scale, e can do no more than tip the rounding.
	last := max(d.scale, maxPrecision-d.magnitude()) + 3
	if d.Sign() != 0 && e.scale > last && (e.Sign() == 0 || e.magnitude() < -last) {
		e = Decimal{big.NewInt(int64(e.Sign())), last}
	}
	sum, err := d.ExactAdd(e)
	if err != nil {
		return Decimal{}, err
	}
	return sum.toPrecision(maxPrecision, halfUp), nil
}

// Mul returns d * e.
func (d Decimal) Mul(e Decimal) (Decimal, error) {
	if d.unscaled.BitLen()+e.unscaled.BitLen() > MaxBits {
		return Decimal{}, ErrTooLarge
	}
	return Decimal{new(big.Int).Mul(d.unscaled, e.unscaled), d.scale + e.scale}.toPrecision(maxPrecision, halfUp), nil
}

// Quo returns d / e, to at least 32 digits and 32 places.
func (d Decimal) Quo(e Decimal) (Decimal, error) {
	if e.Sign() == 0 {
		return Decimal{}, ErrIntegerDivision
	}
	magnitude := d.magnitude() - e.magnitude()
	scale := min(max(minPrecision-magnitude, d.scale, e.scale, minPrecision), maxScale)
	if d.Sign() == 0 || magnitude < -scale-2 {
		return FromInt(0), nil
	}
	a, b, err := align(Decimal{d.unscaled, d.scale - scale}, e)
	if err != nil {
		return Decimal{}, err
	}
	return Decimal{divide(a, b, halfUp), scale}.trimmed(math.MinInt64), nil
}

// ErrIntegerDivision is the error of dividing a varint or decimal by zero.
var ErrIntegerDivision = errors.New("BigInteger divide by zero")

// Share returns d / n at d's own scale, with halves to even.
func (d Decimal) Share(n int64) Decimal {
	return Decimal{divide(d.unscaled, big.NewInt(n), halfEven), d.scale}
}

// Rem returns the remainder of d / e, which has the sign of d.
func (d Decimal) Rem(e Decimal) (Decimal, error) {
	switch {
	case e.Sign() == 0 && d.Sign() == 0:
		return Decimal{}, errors.New("Division undefined") //nolint:staticcheck // Cassandra's phrase
	case e.Sign() == 0:
		return Decimal{}, errors.New("Division by zero") //nolint:staticcheck // Cassandra's phrase
	case d.Sign() == 0 || d.magnitude() < e.magnitude():
		return d, nil
	}
	a, b, err := align(d, e)
	if err != nil {
		return Decimal{}, err
	}
	quo, rem := new(big.Int).QuoRem(a, b, new(big.Int))
	if quo.Sign() == 0 {
		return d, nil
	}
	// The result has the scale of d - quo*e, where quo sheds what zeros it can.
	scale := max(d.scale, FromInteger(quo).trimmed(min(d.scale-e.scale, 0)).scale+e.scale)
	return Decimal{rem, max(d.scale, e.scale)}.rescale(scale, down)
}

// precision is the number of digits, which is 1 for zero.
func (d Decimal) precision() int64 {
	atLeast := int64(float64(max(d.unscaled.BitLen(), 1)-1)*(math.Ln2/math.Ln10)) + 1
	if d.unscaled.CmpAbs(pow10(atLeast)) >= 0 {
		return atLeast + 1
	}
	return atLeast
}

// magnitude is m such that 10^(m-1) <= |d| < 10^m.
func (d Decimal) magnitude() int64 { return d.precision() - d.scale }

// trimmed drops trailing zeros, but not past the given scale.
func (d Decimal) trimmed(leastScale int64) Decimal {
	if d.Sign() == 0 {
		return Decimal{d.unscaled, max(0, leastScale)}
	}
	digits := d.unscaled.String()
	scale := max(d.scale-int64(len(digits)-len(strings.TrimRight(digits, "0"))), leastScale)
	return Decimal{new(big.Int).Quo(d.unscaled, pow10(d.scale-scale)), scale}
}

// align returns the unscaled values of d and e at the greater of their scales.
func align(d, e Decimal) (a, b *big.Int, err error) {
	scale := max(d.scale, e.scale)
	if d, err = d.rescale(scale, down); err != nil {
		return nil, nil, err
	}
	if e, err = e.rescale(scale, down); err != nil {
		return nil, nil, err
	}
	if max(d.unscaled.BitLen(), e.unscaled.BitLen()) > MaxBits {
		return nil, nil, ErrTooLarge
	}
	return d.unscaled, e.unscaled, nil
}

type rounding uint8

const (
	down rounding = iota
	halfUp
	halfEven
)

// rescale fails only when it would add too many digits.
func (d Decimal) rescale(scale int64, mode rounding) (Decimal, error) {
	switch added := scale - d.scale; {
	case added == 0 || d.Sign() == 0:
		return Decimal{d.unscaled, scale}, nil
	case added > MaxDigits:
		return Decimal{}, ErrTooLarge
	case added > 0:
		return Decimal{new(big.Int).Mul(d.unscaled, pow10(added)), scale}, nil
	case -added > d.precision():
		return Decimal{new(big.Int), scale}, nil
	default:
		return Decimal{divide(d.unscaled, pow10(-added), mode), scale}, nil
	}
}

func (d Decimal) toPrecision(digits int64, mode rounding) Decimal {
	// Rounding 99.9 up leaves one digit too many, hence the loop.
	for extra := d.precision() - digits; extra > 0; extra = d.precision() - digits {
		d = Decimal{divide(d.unscaled, pow10(extra), mode), d.scale - extra}
	}
	return d
}

func divide(a, b *big.Int, mode rounding) *big.Int {
	quo, rem := new(big.Int).QuoRem(a, b, new(big.Int))
	half := rem.Lsh(rem, 1).CmpAbs(b)
	if mode == down || half < 0 || half == 0 && mode == halfEven && quo.Bit(0) == 0 {
		return quo
	}
	return quo.Add(quo, big.NewInt(int64(a.Sign()*b.Sign())))
}

func pow10(n int64) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(n), nil) }
