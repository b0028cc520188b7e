package partita

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"strings"
	"time"

	"github.com/partita-db/partita/internal/cql/types"
)

// UUID is a uuid or timeuuid. It converts to and from other packages' types of 16
// bytes, such as gocql's and the standard library's.
type UUID [16]byte

// NewUUID returns a random UUID.
func NewUUID() UUID { return UUID(types.NewUUID()) }

// NewTimeUUID returns a timeuuid for the present moment.
func NewTimeUUID() UUID { return UUID(types.NewTimeUUID(time.Now())) }

// ParseUUID reads a UUID of 36 characters.
func ParseUUID(text string) (UUID, error) {
	v, err := parse(types.UUID, text)
	if err != nil {
		return UUID{}, err
	}
	return UUID(v), nil
}

// Time returns the moment of a timeuuid, or the zero Time for another version.
func (u UUID) Time() time.Time {
	if types.UUIDVersion(u[:]) != 1 {
		return time.Time{}
	}
	return time.UnixMilli(types.TimeUUIDMillis(u[:])).UTC()
}

func (u UUID) String() string { return string(types.UUID.AppendText(nil, u[:])) }

// MarshalText implements [encoding.TextMarshaler].
func (u UUID) MarshalText() ([]byte, error) { return []byte(u.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (u *UUID) UnmarshalText(text []byte) (err error) {
	*u, err = ParseUUID(string(text))
	return err
}

// Date is a day of the calendar, in no time zone. The zero Date is not one, and
// cannot be written.
type Date struct {
	Year  int
	Month time.Month
	Day   int
}

const secondsPerDay = 24 * 60 * 60

// DateOf returns the day on which t falls, in t's own location.
func DateOf(t time.Time) Date {
	year, month, day := t.Date()
	return Date{year, month, day}
}

// ParseDate reads a date such as 2025-03-01.
func ParseDate(text string) (Date, error) {
	if !strings.Contains(text, "-") { // CQL would read 20250301 as a count of days
		return Date{}, invalid(fmt.Errorf("%q is not a date such as 2025-03-01", text))
	}
	v, err := parse(types.Date, text)
	if err != nil {
		return Date{}, err
	}
	return DateOf(time.Unix(int64(types.AsDays(v))*secondsPerDay, 0).UTC()), nil
}

// In returns the start of the day in a location.
func (d Date) In(location *time.Location) time.Time {
	return time.Date(d.Year, d.Month, d.Day, 0, 0, 0, 0, location)
}

// IsValid reports whether the day exists, within CQL's range of over five million
// years each way.
func (d Date) IsValid() bool {
	start := d.In(time.UTC)
	days := start.Unix() / secondsPerDay
	return DateOf(start) == d && math.MinInt32 <= days && days <= math.MaxInt32
}

func (d Date) String() string {
	if !d.IsValid() {
		return fmt.Sprintf("%04d-%02d-%02d", d.Year, d.Month, d.Day)
	}
	return string(types.Date.AppendText(nil, types.Days(int32(d.In(time.UTC).Unix()/secondsPerDay))))
}

// MarshalText implements [encoding.TextMarshaler].
func (d Date) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Date) UnmarshalText(text []byte) (err error) {
	*d, err = ParseDate(string(text))
	return err
}

// Decimal is the number Unscaled / 10^Scale. The zero Decimal is 0.
type Decimal struct {
	Unscaled *big.Int
	Scale    int32
}

// ParseDecimal reads a number such as 19.90, and keeps its scale.
func ParseDecimal(text string) (Decimal, error) {
	v, err := parse(types.Decimal, text)
	if err != nil {
		return Decimal{}, err
	}
	unscaled, scale := types.AsBigDecimal(v)
	return Decimal{unscaled, scale}, nil
}

func (d Decimal) String() string {
	return string(types.Decimal.AppendText(nil, types.BigDecimal(cmp.Or(d.Unscaled, new(big.Int)), d.Scale)))
}

// MarshalText implements [encoding.TextMarshaler].
func (d Decimal) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Decimal) UnmarshalText(text []byte) (err error) {
	*d, err = ParseDecimal(string(text))
	return err
}

// Duration is CQL's duration, in which months and days have no fixed length. Its
// parts may not differ in sign.
type Duration struct {
	Months      int32 `json:"months"`
	Days        int32 `json:"days"`
	Nanoseconds int64 `json:"nanoseconds"`
}

// Entry is an entry of a map whose keys cannot be those of a Go map, such as blobs
// or tuples. Such a map is a slice of entries, in the order of their keys.
type Entry[K, V any] struct {
	Key   K `json:"key"`
	Value V `json:"value"`
}

// parse reads a scalar as CQL does, except that no text is no value.
func parse(t *types.Type, text string) ([]byte, error) {
	v, err := t.Parse(text)
	if err == nil && len(v) == 0 {
		err = fmt.Errorf("an empty string is not a %s", t)
	}
	if err != nil {
		return nil, invalid(err)
	}
	return v, nil
}
