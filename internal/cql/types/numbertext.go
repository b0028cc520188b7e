package types

import (
	"bytes"
	"errors"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
)

func parseVarint(text string) ([]byte, bool) {
	i, ok := parseBigInt(text)
	if !ok {
		return nil, false
	}
	return BigInt(i), true
}

// parseBigInt reads a long number by halves, since big.Int.SetString takes
// time that grows with the square of the length.
func parseBigInt(text string) (*big.Int, bool) {
	if len(text) <= 2000 {
		return new(big.Int).SetString(text, 10)
	}
	half := len(text) / 2
	high, highOK := parseBigInt(text[:half])
	low, lowOK := parseBigInt(text[half:])
	if !highOK || !lowOK || !isDigit(text[half]) {
		return nil, false
	}
	if text[0] == '-' {
		low.Neg(low)
	}
	shift := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(len(text)-half)), nil)
	return high.Add(high.Mul(high, shift), low), true
}

func parseDecimal(text string) ([]byte, bool) {
	var exponent int64
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		var err error
		if exponent, err = strconv.ParseInt(text[i+1:], 10, 32); err != nil {
			return nil, false
		}
		text = text[:i]
	}
	whole, fraction, _ := strings.Cut(text, ".")
	unscaled, ok := parseBigInt(whole + fraction)
	scale := int64(len(fraction)) - exponent
	if !ok || scale != int64(int32(scale)) || fraction != "" && !isDigit(fraction[0]) {
		return nil, false
	}
	return BigDecimal(unscaled, int32(scale)), true
}

// parseFloat follows Java: spaces around the number and a suffix f or d are
// allowed, and a number too large is infinite.
func parseFloat(text string, size int) (float64, bool) {
	text = strings.TrimSpace(text)
	switch text {
	case "NaN", "+NaN", "-NaN":
		return math.NaN(), true
	case "Infinity", "+Infinity":
		return math.Inf(1), true
	case "-Infinity":
		return math.Inf(-1), true
	}
	if strings.ContainsAny(text, "nN_") { // Go's other spellings
		return 0, false
	}
	if last := len(text) - 1; last > 0 && strings.ContainsAny(text[last:], "fFdD") {
		text = text[:last]
	}
	f, err := strconv.ParseFloat(text, size)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}

// appendFloat writes a float of the given size in bits as Java's toString does.
func appendFloat(dst []byte, f float64, size int) []byte {
	if math.IsNaN(f) {
		return append(dst, "NaN"...)
	}
	if math.Signbit(f) {
		dst, f = append(dst, '-'), -f
	}
	switch {
	case math.IsInf(f, 0):
		return append(dst, "Infinity"...)
	case f == 0:
		return append(dst, "0.0"...)
	}
	var buffer [32]byte
	digits, point := floatDigits(buffer[:0], f, size)
	if point < -2 || point > 7 {
		dst = append(appendPointed(dst, digits, 1), 'E')
		return strconv.AppendInt(dst, int64(point-1), 10)
	}
	return appendPointed(dst, digits, point)
}

// floatDigits returns the digits that Java 17 prints for a positive number,
// and how many stand before the point. They are the fewest that identify it,
// but for whole numbers, where Java keeps some more.
func floatDigits(buffer []byte, f float64, size int) (digits []byte, point int) {
	if f < 1<<63 && f == math.Trunc(f) {
		precision := 53
		if size == 32 {
			precision = 24
		}
		whole, unit := uint64(f), uint64(1)
		for slack := uint64(1) << max(bits.Len64(whole)-precision-2, 0); unit*10 <= slack; {
			unit *= 10
		}
		digits = strconv.AppendUint(buffer, (whole+unit/2)/unit*unit, 10)
		return bytes.TrimRight(digits, "0"), len(digits)
	}
	text := strconv.AppendFloat(buffer, f, 'e', -1, size)
	if text[1] == 'e' { // Java takes the nearest two digits: 4.9E-324, not 5.0E-324
		text = strconv.AppendFloat(buffer, f, 'e', 1, size)
	}
	mantissa, power, _ := bytes.Cut(text, []byte("e"))
	exponent, _ := strconv.Atoi(string(power))
	mantissa[1] = mantissa[0]
	return bytes.TrimRight(mantissa[1:], "0"), exponent + 1
}

// appendPointed writes digits with a point after the given number of them,
// adding zeros so that it has a digit on each side.
func appendPointed(dst, digits []byte, point int) []byte {
	switch {
	case point <= 0:
		return append(appendZeros(append(dst, "0."...), -point), digits...)
	case point >= len(digits):
		return append(appendZeros(append(dst, digits...), point-len(digits)), ".0"...)
	}
	return append(append(append(dst, digits[:point]...), '.'), digits[point:]...)
}

func appendZeros(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, '0')
	}
	return dst
}

// appendDecimal writes a decimal as Java's BigDecimal.toString does.
func appendDecimal(dst, v []byte) []byte {
	var buffer [20]byte
	digits, negative := bytes.CutPrefix(appendVarint(buffer[:0], v[4:]), []byte("-"))
	if negative {
		dst = append(dst, '-')
	}
	scale := AsInt(v[:4])
	point := int64(len(digits)) - scale
	switch {
	case scale == 0:
		return append(dst, digits...)
	case scale > 0 && point > -6:
		return appendPointed(dst, digits, int(point))
	case len(digits) == 1:
		dst = append(dst, digits[0], 'E')
	default:
		dst = append(appendPointed(dst, digits, 1), 'E')
	}
	if point > 0 {
		dst = append(dst, '+')
	}
	return strconv.AppendInt(dst, point-1, 10)
}
