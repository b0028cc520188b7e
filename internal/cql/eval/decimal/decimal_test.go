package decimal

import (
	"errors"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/cql/types"
)

func parse(t *testing.T, text string) Decimal {
	t.Helper()
	v, err := types.Decimal.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return Decode(v)
}

func (d Decimal) rat() *big.Rat {
	if d.scale < 0 {
		return new(big.Rat).SetInt(new(big.Int).Mul(d.unscaled, pow10(-d.scale)))
	}
	return new(big.Rat).SetFrac(d.unscaled, pow10(d.scale))
}

func TestArithmeticAgreesWithFractions(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	draw := func() Decimal { return Decimal{big.NewInt(r.Int64()>>r.IntN(63) - 500), r.Int64N(60) - 30} }
	for range 2000 {
		a, b := draw(), draw()
		check := func(name string, got Decimal, err error, want, tolerance *big.Rat) {
			t.Helper()
			if err != nil {
				t.Fatalf("%v %s %v: %v", a, name, b, err)
			}
			if gap := new(big.Rat).Sub(got.rat(), want); gap.Abs(gap).Cmp(tolerance) > 0 {
				t.Fatalf("%v %s %v = %v, want %v", a, name, b, got, want)
			}
		}
		sum, err := a.Add(b)
		check("+", sum, err, new(big.Rat).Add(a.rat(), b.rat()), new(big.Rat))
		product, err := a.Mul(b)
		check("*", product, err, new(big.Rat).Mul(a.rat(), b.rat()), new(big.Rat))
		if b.Sign() == 0 {
			continue
		}
		exact := new(big.Rat).Quo(a.rat(), b.rat())
		quo, err := a.Quo(b)
		check("/", quo, err, exact, Decimal{big.NewInt(5), minPrecision + 1}.rat())
		times := new(big.Rat).SetInt(new(big.Int).Quo(exact.Num(), exact.Denom()))
		rem, err := a.Rem(b)
		check("%", rem, err, times.Sub(a.rat(), times.Mul(times, b.rat())), new(big.Rat))
	}
}

// Each of these would take gigabytes if its digits were written out.
func TestHugeExponents(t *testing.T) {
	huge, tiny, seven := parse(t, "1e2000000000"), parse(t, "1e-2000000000"), FromInt(7)
	unary := func(f func(Decimal) (Decimal, error)) func(Decimal, Decimal) (Decimal, error) {
		return func(d, _ Decimal) (Decimal, error) { return f(d) }
	}
	for _, c := range []struct {
		name string
		op   func(Decimal, Decimal) (Decimal, error)
		a, b Decimal
		want string // or "" for a refusal
	}{
		{"huge + 7", Decimal.Add, huge, seven, "1e2000000000"},
		{"tiny + 7", Decimal.Add, tiny, seven, "7"},
		{"0 + tiny", Decimal.Add, FromInt(0), tiny, "1e-2000000000"},
		{"huge + 0", Decimal.Add, huge, FromInt(0), "1e2000000000"},
		{"huge * tiny", Decimal.Mul, huge, tiny, "1"},
		{"7 / huge", Decimal.Quo, seven, huge, "0"},
		{"7 % huge", Decimal.Rem, seven, huge, "7"},
		{"round(tiny)", unary(Decimal.Round), tiny, seven, "0"},
		{"exp(tiny)", unary(Decimal.Exp), tiny, seven, "1"},
		{"log10(huge)", unary(Decimal.Log10), huge, seven, "2000000000"},
		{"sum(huge, 7)", Decimal.ExactAdd, huge, seven, ""},
		{"huge / 7", Decimal.Quo, huge, seven, ""},
		{"7 / tiny", Decimal.Quo, seven, tiny, ""},
		{"huge % 7", Decimal.Rem, huge, seven, ""},
		{"round(huge)", unary(Decimal.Round), huge, seven, ""},
		{"exp(huge)", unary(Decimal.Exp), huge, seven, ""},
	} {
		got, err := c.op(c.a, c.b)
		if c.want == "" && !errors.Is(err, ErrTooLarge) || c.want != "" && (err != nil || !got.Equal(parse(t, c.want))) {
			t.Errorf("%s: got scale %d and %v, want %q", c.name, got.scale, err, c.want)
		}
	}
	if huge.Int64() != 0 || tiny.Int64() != 0 {
		t.Errorf("low bits: %d and %d, want zeros", huge.Int64(), tiny.Int64())
	}
}

func TestAFarAddendTipsTheRounding(t *testing.T) {
	tie := parse(t, "1"+strings.Repeat("0", maxPrecision-1)+"5")
	below, _ := tie.Add(parse(t, "-1e-999999999"))
	above, _ := tie.Add(parse(t, "1e-999999999"))
	if gap, _ := above.ExactAdd(below.Neg()); !gap.Equal(FromInt(10)) {
		t.Errorf("the two roundings differ by %v, want 10", gap)
	}
}

func TestLogUndoesExp(t *testing.T) {
	x := parse(t, "12."+strings.Repeat("3456789", 40))
	power, err := x.Exp()
	if err != nil {
		t.Fatal(err)
	}
	if back, err := power.Log(); err != nil || !back.Equal(x) {
		t.Errorf("log(exp(x)) = %v, %v; want %v", back, err, x)
	}
}
