package decimal

import (
	"errors"
	"math"
	"math/big"
)

// guardDigits are worked out beyond those that a result keeps.
const guardDigits = 24

// resultDigits is the precision of a power or logarithm of d.
func (d Decimal) resultDigits() int64 { return min(max(d.precision(), minPrecision), maxPrecision) }

func bitsFor(digits int64) uint { return uint(digits+guardDigits)*10/3 + 64 }

// Exp returns e^d.
func (d Decimal) Exp() (Decimal, error) {
	if d.Sign() == 0 {
		return FromInt(1), nil
	}
	if d.magnitude() > 10 || d.unscaled.BitLen() > MaxBits {
		return Decimal{}, ErrTooLarge
	}
	digits := d.resultDigits()
	bits := bitsFor(digits)
	d, _ = d.rescale(min(d.scale, digits+guardDigits), halfEven)
	// With d = k ln 10 + r, the result is 10^k e^r, and r is small.
	x, ln10 := d.bigFloat(bits), ln(number(10, bits))
	k, _ := new(big.Float).Quo(x, ln10).Int64()
	x.Sub(x, ln10.Mul(ln10, number(k, bits)))
	result := fromBigFloat(exp(x), digits)
	result.scale -= k
	return result, nil
}

// Log returns the natural logarithm of d.
func (d Decimal) Log() (Decimal, error) {
	if d.Sign() <= 0 {
		return Decimal{}, errors.New("Natural log of number zero or less") //nolint:staticcheck // Cassandra's phrase
	}
	return d.log(false)
}

// Log10 returns the logarithm of d to base 10.
func (d Decimal) Log10() (Decimal, error) {
	if d.Sign() <= 0 {
		return Decimal{}, errors.New("Log10 of number zero or less")
	}
	return d.log(true)
}

func (d Decimal) log(base10 bool) (Decimal, error) {
	if d.precision() > 2*maxPrecision {
		return Decimal{}, ErrTooLarge
	}
	k := d.magnitude() - 1
	mantissa := Decimal{d.unscaled, d.scale + k}
	if mantissa.Equal(FromInt(1)) && (base10 || k == 0) {
		return FromInt(k), nil
	}
	// Near 1 a logarithm loses as many digits as d has.
	digits := d.resultDigits()
	bits := bitsFor(digits + d.precision())
	ln10 := ln(number(10, bits))
	result := ln(mantissa.bigFloat(bits))
	result.Add(result, new(big.Float).Mul(ln10, number(k, bits)))
	if base10 {
		result.Quo(result, ln10)
	}
	return fromBigFloat(result, digits), nil
}

func number(n int64, bits uint) *big.Float { return new(big.Float).SetPrec(bits).SetInt64(n) }

// bigFloat needs d's scale to be modest.
func (d Decimal) bigFloat(bits uint) *big.Float {
	f := new(big.Float).SetPrec(bits).SetInt(d.unscaled)
	if d.scale < 0 {
		return f.Mul(f, new(big.Float).SetInt(pow10(-d.scale)))
	}
	return f.Quo(f, new(big.Float).SetInt(pow10(d.scale)))
}

// fromBigFloat rounds f, which is below 10^guardDigits, to so many digits.
func fromBigFloat(f *big.Float, digits int64) Decimal {
	scale := digits + guardDigits - int64(float64(f.MantExp(nil))*(math.Ln2/math.Ln10))
	unscaled, _ := f.Mul(f, new(big.Float).SetInt(pow10(scale))).Int(nil)
	return Decimal{unscaled, scale}.toPrecision(digits, halfEven)
}

// reductions is how often an argument is halved, or its root taken, to make a
// series converge fast. Each costs a bit, which the guard digits cover.
const reductions = 48

// negligible reports whether adding term to sum would change nothing.
func negligible(term, sum *big.Float) bool {
	return term.Sign() == 0 || term.MantExp(nil) < sum.MantExp(nil)-int(sum.Prec())
}

// exp sums the Taylor series of e^x, for a small x.
func exp(x *big.Float) *big.Float {
	x = new(big.Float).SetMantExp(x, -reductions)
	sum, term := number(1, x.Prec()), number(1, x.Prec())
	for n := int64(1); !negligible(term, sum); n++ {
		term.Mul(term, x).Quo(term, number(n, 64))
		sum.Add(sum, term)
	}
	for range reductions {
		sum.Mul(sum, sum)
	}
	return sum
}

// ln sums the series ln x = 2 (z + z^3/3 + ...), with z = (x-1) / (x+1), for x
// from 1 to 10.
func ln(x *big.Float) *big.Float {
	root, one := new(big.Float).Copy(x), number(1, 64)
	for range reductions {
		root.Sqrt(root)
	}
	power := new(big.Float).Sub(root, one)
	power.Quo(power, root.Add(root, one))
	square, sum := new(big.Float).Mul(power, power), new(big.Float).Copy(power)
	for n := int64(3); !negligible(power, sum); n += 2 {
		power.Mul(power, square)
		sum.Add(sum, new(big.Float).Quo(power, number(n, 64)))
	}
	return sum.SetMantExp(sum, reductions+1)
}
