package function

import "math"

// Package math's Exp and Log10 are often one bit off, and so would not give
// Cassandra's answers, which are nearly always the nearest double. These work
// with twice the bits and round once.

// wide is the unevaluated sum of a double and a much smaller one.
type wide struct{ high, low float64 }

var (
	wideLn2    = wide{math.Ln2, math.Ln2 - 0x1.62e42fefa39efp-1}
	wideLog10E = wide{math.Log10E, math.Log10E - 0x1.bcb7b1526e50ep-2}
)

func exactSum(a, b float64) wide {
	sum := a + b
	fromB := sum - a
	return wide{sum, (a - (sum - fromB)) + (b - fromB)}
}

func (a wide) add(b wide) wide {
	sum := exactSum(a.high, b.high)
	return exactSum(sum.high, sum.low+a.low+b.low)
}

func (a wide) mul(b wide) wide {
	product := float64(a.high * b.high)
	return exactSum(product, math.FMA(a.high, b.high, -product)+a.high*b.low+a.low*b.high)
}

// expMinusOne returns e^x - 1, for x between -1 and 1.
func expMinusOne(x wide) wide {
	const halvings = 10
	x = wide{math.Ldexp(x.high, -halvings), math.Ldexp(x.low, -halvings)}
	// Past the square, the terms of the series are small enough for a double.
	h := x.high
	tail := h * h * h * (1.0/6 + h*(1.0/24+h*(1.0/120+h*(1.0/720+h/5040))))
	y := x.add(x.mul(x).mul(wide{high: 0.5})).add(wide{high: tail})
	for range halvings {
		y = y.mul(y.add(wide{high: 2}))
	}
	return y
}

func exp(x float64) float64 {
	if !(math.Abs(x) < 750) {
		return math.Exp(x) // zero, infinity or NaN
	}
	k := math.Round(x / math.Ln2)
	rest := wide{high: x}.add(wideLn2.mul(wide{high: -k}))
	return math.Ldexp(expMinusOne(rest).add(wide{high: 1}).high, int(k))
}

// logIn returns the logarithm whose value at e is the given factor.
func logIn(factor wide) func(float64) float64 {
	return func(x float64) float64 {
		if !(x > 0) || math.IsInf(x, 1) {
			return math.Log(x)
		}
		fraction, k := math.Frexp(x)
		if fraction < math.Sqrt2/2 {
			fraction, k = 2*fraction, k-1
		}
		// One step of Newton's method doubles the bits of a good guess.
		guess := math.Log(fraction)
		miss := expMinusOne(wide{high: -guess}).mul(wide{high: fraction}).add(wide{high: fraction - 1})
		return wideLn2.mul(wide{high: float64(k)}).add(wide{high: guess}.add(miss)).mul(factor).high
	}
}
