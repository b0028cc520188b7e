package layout

import (
	"bytes"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/model"
)

// Encoding is how a field's values stand in a key column.
//
// Cassandra allows no null in a key and no empty partition key, and it tells
// partitions apart by their bytes rather than their values. Each encoding
// removes one of those obstacles, keeps the order with null lowest, and leaves
// everyday values readable. They rely on the store's rule that only text and
// blobs can be empty: a zero-length value of any other type is null.
type Encoding string

// The encodings.
const (
	// AsIs is for regular columns, and keys that need nothing.
	AsIs Encoding = ""
	// Escaped is for text and blobs. Null is empty, and a value of nothing but
	// zero bytes, the empty one included, gains one more.
	Escaped Encoding = "escaped"
	// EmptyNull stores null as the empty value, which most types accept.
	EmptyNull Encoding = "empty null"
	// Widened is EmptyNull in a wider type, for the four scalars that Cassandra
	// does not let be empty: tinyint and smallint become int, time becomes
	// bigint, and date becomes timestamp.
	Widened Encoding = "widened"
	// Wrapped puts a collection or vector, or null, in a tuple of one.
	Wrapped Encoding = "wrapped"
	// Normalized gives equal values, such as 1.5 and 1.50, the same bytes.
	Normalized Encoding = "normalized"
)

// CanBeEmpty reports whether the type has a zero-length value apart from null.
func CanBeEmpty(t *types.Type) bool {
	return t.IsText() || t.Kind == types.KindBlob
}

func partitionEncoding(c *Column, alone bool) Encoding {
	switch {
	case !c.matchable():
		return AsIs
	case alone && CanBeEmpty(c.valueType()):
		return Escaped
	case hasSpellings(c.valueType()):
		return Normalized
	}
	return AsIs
}

func clusteringEncoding(c *Column) Encoding {
	if c.Kind != Value || c.Field.Column.NotNull {
		return AsIs
	}
	switch t := c.valueType(); {
	case CanBeEmpty(t):
		return Escaped
	case widened[t.Kind] != nil:
		return Widened
	case t.IsCollection() || t.Kind == types.KindVector:
		return Wrapped
	}
	return EmptyNull
}

var widened = map[types.Kind]*types.Type{
	types.KindTinyint: types.Int, types.KindSmallint: types.Int,
	types.KindTime: types.Bigint, types.KindDate: types.Timestamp,
}

// stored returns the type of a column that holds encoded values of type t.
func (e Encoding) stored(t *types.Type) *types.Type {
	switch e {
	case Widened:
		return widened[t.Kind]
	case Wrapped:
		return types.TupleOf(t)
	default:
		return t
	}
}

// KeepsNull reports whether the column stores null as some other value.
func (c *Column) KeepsNull() bool { return c.Encoding != AsIs && c.Encoding != Normalized }

// Encode returns what the column stores for v. The result may be v itself.
func (c *Column) Encode(v []byte) []byte {
	switch {
	case c.Encoding == AsIs:
		return v
	case c.Encoding == Normalized:
		return normalize(c.valueType(), v)
	case c.Encoding == Wrapped:
		return types.AppendPart(nil, v)
	case v == nil:
		return []byte{}
	case c.Encoding == Escaped && allZero(v):
		return make([]byte, len(v)+1)
	case c.Encoding == Widened && c.Type == types.Timestamp:
		return types.Int64(types.Date.Millis(v))
	case c.Encoding == Widened:
		return c.Type.FromInt(types.AsInt(v))
	}
	return v
}

// Decode reverses Encode, except for Normalized. The result may be part of v.
func (c *Column) Decode(v []byte) []byte {
	switch {
	case !c.KeepsNull():
		return v
	case c.Encoding == Wrapped && len(v) > 4:
		return v[4:]
	case c.Encoding == Wrapped || len(v) == 0:
		return nil
	case c.Encoding == Escaped && allZero(v):
		return v[:len(v)-1]
	case c.Encoding == Widened && c.Type == types.Timestamp:
		return types.Days(int32(types.AsInt(v) / types.MillisPerDay))
	case c.Encoding == Widened:
		return v[len(v)-c.valueType().Width():]
	}
	return v
}

func allZero(v []byte) bool { return !slices.ContainsFunc(v, func(b byte) bool { return b != 0 }) }

// hasSpellings reports whether equal values of the type can differ in bytes.
func hasSpellings(t *types.Type) bool {
	switch t.Kind {
	case types.KindDecimal, types.KindVarint, types.KindBoolean, types.KindFloat, types.KindDouble, types.KindTuple, types.KindUser:
		return true
	default:
		return slices.ContainsFunc(t.Elems, hasSpellings)
	}
}

// losesScale reports whether normalizing changes how a value prints.
func losesScale(t *types.Type) bool {
	return t.Kind == types.KindDecimal || slices.ContainsFunc(t.Elems, losesScale)
}

// normalize returns the one spelling of a valid value that stands for all those
// equal to it. It is part of the stored form, and must never change.
func normalize(t *types.Type, v []byte) []byte {
	if v == nil || !hasSpellings(t) || len(v) == 0 && t.IsNative() {
		return v
	}
	switch t.Kind {
	case types.KindDecimal:
		return normalizeDecimal(v)
	case types.KindVarint:
		return types.BigInt(types.AsBigInt(v))
	case types.KindBoolean:
		return types.Bool(v[0] != 0)
	case types.KindFloat, types.KindDouble:
		if math.IsNaN(types.AsFloat(v)) {
			return quietNaN[t.Kind]
		}
		return v
	default:
		return normalizeParts(t, v)
	}
}

var quietNaN = map[types.Kind][]byte{
	types.KindFloat:  {0x7F, 0xC0, 0, 0},
	types.KindDouble: {0x7F, 0xF8, 0, 0, 0, 0, 0, 0},
}

func normalizeDecimal(v []byte) []byte {
	unscaled, scale := types.AsBigDecimal(v)
	if unscaled.Sign() == 0 {
		return types.BigDecimal(unscaled, 0)
	}
	digits := unscaled.String()
	zeros := min(int64(len(digits)-len(strings.TrimRight(digits, "0"))), int64(scale)-math.MinInt32)
	unscaled.Quo(unscaled, new(big.Int).Exp(big.NewInt(10), big.NewInt(zeros), nil))
	return types.BigDecimal(unscaled, int32(int64(scale)-zeros))
}

func normalizeParts(t *types.Type, v []byte) []byte {
	parts, err := t.Split(nil, v)
	if err != nil || len(v) == 0 {
		return v
	}
	for i := range parts {
		parts[i] = normalize(t.Part(i), parts[i])
	}
	for (t.Kind == types.KindTuple || t.Kind == types.KindUser) && len(parts) < len(t.Elems) {
		parts = append(parts, nil)
	}
	return t.Join(nil, parts)
}

// Hash returns a HashBucket's value for the row of e that has the given key.
func (c *Column) Hash(e *model.Entity, key [][]byte) []byte {
	return types.Int32(int32(uint64(HashOf(e, key)) % uint64(c.Buckets)))
}

// HashOf returns the Murmur3 hash of a row's identity, however it is spelled.
func HashOf(e *model.Entity, key [][]byte) int64 {
	var room [64]byte
	spelled := room[:0]
	for i, v := range key {
		spelled = types.AppendPart(spelled, normalize(e.Key[i].Type, v))
	}
	return types.Token(spelled)
}

// Start returns a TimeBucket's value for a value of its field: the start of the
// period in UTC, weeks beginning on Monday, or a multiple of the width. Null is in
// the lowest bucket there can be.
func (c *Column) Start(v []byte) []byte {
	if v == nil {
		return types.Int64(math.MinInt64)
	}
	return types.Int64(c.startOf(c.Field.Column.Type.Millis(v)))
}

// StartBefore returns the last time bucket that can hold a value below v.
func (c *Column) StartBefore(v []byte) []byte {
	ms := c.Field.Column.Type.Millis(v)
	if c.Field.Column.Type.Kind != types.KindTimeUUID && ms > math.MinInt64 {
		ms--
	}
	return types.Int64(c.startOf(ms))
}

// DirectBuckets is the most time buckets that a range bounded at both ends may
// touch and still be read without asking the directory which hold rows.
const DirectBuckets = 3

// Starts returns the time buckets from first to last, unless there are more
// than DirectBuckets.
func (c *Column) Starts(first, last []byte) (starts [][]byte, ok bool) {
	for start := last; types.AsInt(start) >= types.AsInt(first); {
		if starts = append(starts, start); len(starts) > DirectBuckets {
			return nil, false
		}
		if bytes.Equal(start, first) {
			break
		}
		start = types.Int64(c.startOf(types.AsInt(start) - 1))
	}
	slices.Reverse(starts)
	return starts, true
}

// startOf returns the start of the bucket that holds a number, or a time in milliseconds.
func (c *Column) startOf(n int64) int64 {
	if c.Width == 0 {
		return periodStart(c.Period, n)
	}
	past := (n%c.Width + c.Width) % c.Width
	return max(n, math.MinInt64+past) - past
}

func periodStart(p model.Period, ms int64) int64 {
	t := time.UnixMilli(ms).UTC()
	year, month, day := t.Date()
	hour := 0
	switch p {
	case model.Hour:
		hour = t.Hour()
	case model.Day:
	case model.Week:
		day -= (int(t.Weekday()) + 6) % 7
	case model.Month:
		day = 1
	case model.Year:
		month, day = time.January, 1
	}
	seconds := time.Date(year, month, day, hour, 0, 0, 0, time.UTC).Unix()
	if seconds < math.MinInt64/1000 {
		return math.MinInt64
	}
	return seconds * 1000
}
