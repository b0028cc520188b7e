package types

import (
	"encoding/binary"
	"math"
	"math/big"
	"strconv"

	"github.com/partita-db/partita/internal/cql/diag"
)

// Bool returns a boolean value.
func Bool(b bool) []byte {
	if b {
		return []byte{1}
	}
	return []byte{0}
}

// Int32 returns an int value.
func Int32(i int32) []byte { return binary.BigEndian.AppendUint32(make([]byte, 0, 4), uint32(i)) }

// Int64 returns a bigint, counter, time or timestamp value.
func Int64(i int64) []byte { return binary.BigEndian.AppendUint64(make([]byte, 0, 8), uint64(i)) }

// FromInt returns i as a value of an integer type of fixed width, wrapping
// round if it does not fit.
func (t *Type) FromInt(i int64) []byte { return appendLow(nil, uint64(i), t.Width()) }

// AsInt reads a signed integer of up to 8 bytes. Null and empty are 0.
func AsInt(v []byte) int64 {
	switch len(v) {
	case 0:
		return 0
	case 4:
		return int64(int32(binary.BigEndian.Uint32(v)))
	case 8:
		return int64(binary.BigEndian.Uint64(v))
	}
	i := int64(int8(v[0]))
	for _, b := range v[1:] {
		i = i<<8 | int64(b)
	}
	return i
}

// Float32 returns a float value.
func Float32(f float32) []byte {
	if f != f {
		return Int32(0x7FC00000) // Java's NaN
	}
	return Int32(int32(math.Float32bits(f)))
}

// Float64 returns a double value.
func Float64(f float64) []byte {
	if f != f {
		return Int64(0x7FF8000000000000) // Java's NaN
	}
	return Int64(int64(math.Float64bits(f)))
}

// AsFloat reads a float or a double. Null and empty are 0.
func AsFloat(v []byte) float64 {
	if len(v) == 4 {
		return float64(math.Float32frombits(binary.BigEndian.Uint32(v)))
	}
	return math.Float64frombits(uint64(AsInt(v)))
}

// The time to convert a number between bytes and digits grows faster than its
// length, so a varint or a decimal has a limit: digits that fit in so many bytes.
const (
	maxNumberDigits = 300_000
	maxNumberBytes  = 128 << 10
)

func (t *Type) isUnbounded() bool { return t.Kind == KindVarint || t.Kind == KindDecimal }

func (t *Type) errTooLong() error {
	return diag.Invalidf("The number is too large: a %s may have %d digits, or %d bytes", t, maxNumberDigits, maxNumberBytes).
		Hintf("Keep a longer one as a blob.")
}

// BigInt returns a varint value.
func BigInt(i *big.Int) []byte {
	v := make([]byte, i.BitLen()/8+1)
	if i.Sign() >= 0 {
		return i.FillBytes(v)
	}
	flipBytes(new(big.Int).Not(i).FillBytes(v), 0xFF)
	return trimVarint(v)
}

// AsBigInt reads a varint, or an integer of any other type.
func AsBigInt(v []byte) *big.Int {
	if len(v) <= 8 {
		return big.NewInt(AsInt(v))
	}
	i := new(big.Int).SetBytes(v)
	if int8(v[0]) < 0 {
		i.Sub(i, new(big.Int).Lsh(big.NewInt(1), uint(8*len(v))))
	}
	return i
}

// trimVarint drops leading bytes that only repeat the sign.
func trimVarint(v []byte) []byte {
	for len(v) > 1 && int8(v[0]) == int8(v[1])>>7 {
		v = v[1:]
	}
	return v
}

func appendVarint(dst, v []byte) []byte {
	if len(v) <= 8 {
		return strconv.AppendInt(dst, AsInt(v), 10)
	}
	return append(dst, AsBigInt(v).String()...)
}

// BigDecimal returns the decimal value unscaled / 10^scale.
func BigDecimal(unscaled *big.Int, scale int32) []byte {
	return append(Int32(scale), BigInt(unscaled)...)
}

// AsBigDecimal reads a decimal. Null and empty are 0.
func AsBigDecimal(v []byte) (unscaled *big.Int, scale int32) {
	if len(v) == 0 {
		return new(big.Int), 0
	}
	return AsBigInt(v[4:]), int32(AsInt(v[:4]))
}
