package codec

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"net/netip"
	"time"

	"github.com/partita-db/partita"
	"github.com/partita-db/partita/internal/cql/types"
)

// The native types. Text also serves ascii, which has the same bytes and order.
var (
	Text     = native(types.Text, func(s string) []byte { return append([]byte{}, s...) }, func(v []byte) string { return string(v) })
	Boolean  = native(types.Boolean, types.Bool, func(v []byte) bool { return v[0] != 0 })
	Tinyint  = integer[int8](types.Tinyint)
	Smallint = integer[int16](types.Smallint)
	Int      = integer[int32](types.Int)
	Bigint   = integer[int64](types.Bigint)
	Counter  = integer[int64](types.Counter)
	Float    = native(types.Float, types.Float32, func(v []byte) float32 { return float32(types.AsFloat(v)) })
	Double   = native(types.Double, types.Float64, types.AsFloat)
	UUID     = native(types.UUID, encodeUUID, decodeUUID)
	TimeUUID = native(types.TimeUUID, encodeUUID, decodeUUID)
	Decimal  = native(types.Decimal, encodeDecimal, decodeDecimal)
	Duration = native(types.Duration, encodeDuration, decodeDuration)

	Blob      = &Codec[[]byte]{types.Blob, encodeBlob, bytes.Clone, isNilSlice[byte]}
	Varint    = &Codec[*big.Int]{types.Varint, encodeVarint, types.AsBigInt, func(i *big.Int) bool { return i == nil }}
	Timestamp = &Codec[time.Time]{typ: types.Timestamp, encode: encodeTimestamp, decode: decodeTimestamp}
	Time      = &Codec[time.Duration]{typ: types.Time, encode: encodeTime, decode: decodeInteger[time.Duration]}
	Date      = &Codec[partita.Date]{typ: types.Date, encode: encodeDate, decode: decodeDate}
	Inet      = &Codec[netip.Addr]{typ: types.Inet, encode: encodeInet, decode: decodeInet}
)

// native returns the codec of a type whose every Go value has bytes.
func native[T any](t *types.Type, encode func(T) []byte, decode func([]byte) T) *Codec[T] {
	return &Codec[T]{typ: t, encode: func(v T) ([]byte, error) { return encode(v), nil }, decode: decode}
}

type signed interface {
	~int8 | ~int16 | ~int32 | ~int64
}

func integer[T signed](t *types.Type) *Codec[T] {
	return native(t, func(i T) []byte { return t.FromInt(int64(i)) }, decodeInteger[T])
}

func decodeInteger[T signed](v []byte) T { return T(types.AsInt(v)) }

func encodeUUID(u partita.UUID) []byte { return u[:] }

func decodeUUID(v []byte) (u partita.UUID) {
	copy(u[:], v)
	return u
}

func encodeDecimal(d partita.Decimal) []byte {
	return types.BigDecimal(cmp.Or(d.Unscaled, new(big.Int)), d.Scale)
}

func decodeDecimal(v []byte) (d partita.Decimal) {
	d.Unscaled, d.Scale = types.AsBigDecimal(v)
	return d
}

func encodeDuration(d partita.Duration) []byte {
	return types.Interval{Months: d.Months, Days: d.Days, Nanos: d.Nanoseconds}.Bytes()
}

func decodeDuration(v []byte) partita.Duration {
	d := types.AsInterval(v)
	return partita.Duration{Months: d.Months, Days: d.Days, Nanoseconds: d.Nanos}
}

// encodeBlob copies, because a List keeps its values for later.
func encodeBlob(b []byte) ([]byte, error) { return append([]byte{}, b...), nil }

func encodeVarint(i *big.Int) ([]byte, error) {
	if i == nil {
		return nil, errors.New("a nil *big.Int is null, which is not allowed here")
	}
	return types.BigInt(i), nil
}

func encodeTimestamp(t time.Time) ([]byte, error) {
	millis := t.UnixMilli()
	if time.UnixMilli(millis).Unix() != t.Unix() {
		return nil, fmt.Errorf("the year %d is beyond the range of a timestamp", t.Year())
	}
	return types.Int64(millis), nil
}

func decodeTimestamp(v []byte) time.Time { return time.UnixMilli(types.AsInt(v)).UTC() }

const day = 24 * time.Hour

// encodeTime checks the range, which Cassandra does only for a literal.
func encodeTime(sinceMidnight time.Duration) ([]byte, error) {
	if sinceMidnight < 0 || sinceMidnight >= day {
		return nil, fmt.Errorf("%v after midnight is not a time of day", sinceMidnight)
	}
	return types.Int64(int64(sinceMidnight)), nil
}

var epoch = partita.Date{Year: 1970, Month: time.January, Day: 1}

func encodeDate(d partita.Date) ([]byte, error) {
	if !d.IsValid() {
		return nil, fmt.Errorf("%s is not a date", d)
	}
	return types.Days(int32(d.In(time.UTC).Unix() / int64(day/time.Second))), nil
}

func decodeDate(v []byte) partita.Date {
	return partita.DateOf(epoch.In(time.UTC).AddDate(0, 0, int(types.AsDays(v))))
}

func encodeInet(a netip.Addr) ([]byte, error) {
	switch {
	case !a.IsValid():
		return nil, errors.New("the zero netip.Addr is not an address")
	case a.Zone() != "":
		return nil, fmt.Errorf("an inet cannot keep the zone of %s", a)
	}
	return a.AsSlice(), nil
}

func decodeInet(v []byte) netip.Addr {
	a, _ := netip.AddrFromSlice(v) // the database has checked its length
	return a
}
