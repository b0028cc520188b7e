package types

import (
	"math"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/partita-db/partita/internal/cql/diag"
)

// Interval is a duration value. Its parts never differ in sign.
type Interval struct {
	Months, Days int32
	Nanos        int64
}

// Bytes returns the interval as a value.
func (d Interval) Bytes() []byte {
	var v []byte
	for _, i := range d.parts() {
		v = appendVint(v, uint64(i<<1^i>>63))
	}
	return v
}

// IsNegative reports whether any part is below zero.
func (d Interval) IsNegative() bool { return d.Months < 0 || d.Days < 0 || d.Nanos < 0 }

func (d Interval) parts() [3]int64 { return [3]int64{int64(d.Months), int64(d.Days), d.Nanos} }

// AsInterval reads a valid duration. Null and empty are zero.
func AsInterval(v []byte) Interval {
	d, _ := readInterval(v)
	return d
}

func readInterval(v []byte) (Interval, error) {
	var parts [3]int64
	rest := v
	for i := range parts {
		u, size := readVint(rest)
		if size == 0 {
			return Interval{}, diag.Invalidf("Expected at least 3 bytes for a duration (%d), holding three whole numbers", len(v))
		}
		parts[i], rest = int64(u>>1)^-int64(u&1), rest[size:]
		if i < 2 && parts[i] != int64(int32(parts[i])) {
			return Interval{}, diag.Invalidf("The duration %s must be a 32 bits integer but was: %d", intervalParts[i], parts[i])
		}
	}
	d := Interval{int32(parts[0]), int32(parts[1]), parts[2]}
	if d.IsNegative() && slices.Max(parts[:]) > 0 {
		return Interval{}, diag.Invalidf("The duration months, days and nanoseconds must be all of the same sign (%d, %d, %d)",
			d.Months, d.Days, d.Nanos)
	}
	return d, nil
}

// appendVint writes Cassandra's unsigned variable-length integer, whose first
// byte starts with as many ones as there are bytes after it.
func appendVint(dst []byte, u uint64) []byte {
	extra := (bits.Len64(u|1) - 1) / 7
	if extra >= 8 {
		return appendLow(append(dst, 0xFF), u, 8)
	}
	return appendLow(dst, u|uint64(^byte(0xFF>>extra))<<(8*extra), extra+1)
}

// readVint returns a size of 0 if v is too short.
func readVint(v []byte) (u uint64, size int) {
	if len(v) == 0 {
		return 0, 0
	}
	extra := bits.LeadingZeros8(^v[0])
	if extra >= len(v) {
		return 0, 0
	}
	u = uint64(v[0] & (0xFF >> extra))
	for _, b := range v[1 : 1+extra] {
		u = u<<8 | uint64(b)
	}
	return u, extra + 1
}

var intervalParts = [3]string{"months", "days", "nanoseconds"}

type durationUnit struct {
	symbol, name string
	part         int // in intervalParts
	size         int64
}

// durationUnits are in the order in which they must be written.
var durationUnits = []durationUnit{
	{"y", "years", 0, 12}, {"mo", "months", 0, 1}, {"w", "weeks", 1, 7}, {"d", "days", 1, 1},
	{"h", "hours", 2, int64(time.Hour)}, {"m", "minutes", 2, int64(time.Minute)},
	{"s", "seconds", 2, int64(time.Second)}, {"ms", "milliseconds", 2, int64(time.Millisecond)},
	{"us", "microseconds", 2, int64(time.Microsecond)}, {"ns", "nanoseconds", 2, 1},
}

// isoDurations are the three forms of ISO 8601. Each group is named for its unit.
var isoDurations = []*regexp.Regexp{
	regexp.MustCompile(`^P(?:(?P<y>\d+)Y)?(?:(?P<mo>\d+)M)?(?:(?P<d>\d+)D)?(?:T(?:(?P<h>\d+)H)?(?:(?P<m>\d+)M)?(?:(?P<s>\d+)S)?)?$`),
	regexp.MustCompile(`^P(?P<w>\d+)W$`),
	regexp.MustCompile(`^P(?P<y>\d{4})-(?P<mo>\d\d)-(?P<d>\d\d)T(?P<h>\d\d):(?P<m>\d\d):(?P<s>\d\d)$`),
}

// withUnits rewrites an ISO 8601 duration as in 1y2mo, and leaves other text alone.
func withUnits(text string) string {
	for _, form := range isoDurations {
		groups := form.FindStringSubmatch(text)
		if groups == nil {
			continue
		}
		var units strings.Builder
		for i, symbol := range form.SubexpNames() {
			if i > 0 && groups[i] != "" {
				units.WriteString(groups[i] + symbol)
			}
		}
		return units.String() + "0ns"
	}
	return text
}

func parseDuration(text string) ([]byte, error) {
	rest, negative := strings.CutPrefix(text, "-")
	rest = strings.ReplaceAll(strings.ToLower(withUnits(rest)), "µ", "u")
	var parts [3]int64
	limits := [3]int64{math.MaxInt32, math.MaxInt32, math.MaxInt64}
	for previous := -1; previous < 0 || rest != ""; {
		afterNumber := strings.TrimLeft(rest, "0123456789")
		afterSymbol := strings.TrimLeft(afterNumber, "ymowdhsun")
		number, symbol := strings.TrimSuffix(rest, afterNumber), strings.TrimSuffix(afterNumber, afterSymbol)
		i := slices.IndexFunc(durationUnits, func(u durationUnit) bool { return u.symbol == symbol })
		if number == "" || i < 0 {
			return nil, diag.Invalidf("Unable to convert '%s' to a duration", text).Hintf("Write it as in 1h30m or PT1H30M.")
		}
		unit := durationUnits[i]
		n, err := strconv.ParseInt(number, 10, 64)
		switch {
		case i == previous:
			return nil, diag.Invalidf("Invalid duration. The %s are specified multiple times", unit.name)
		case i < previous:
			return nil, diag.Invalidf("Invalid duration. The %s should be after %s", durationUnits[previous].name, unit.name)
		case err != nil || n > (limits[unit.part]-parts[unit.part])/unit.size:
			return nil, diag.Invalidf("Invalid duration. The total number of %s must be less or equal to %d",
				intervalParts[unit.part], limits[unit.part])
		}
		parts[unit.part] += n * unit.size
		previous, rest = i, afterSymbol
	}
	if negative {
		parts = [3]int64{-parts[0], -parts[1], -parts[2]}
	}
	return Interval{int32(parts[0]), int32(parts[1]), parts[2]}.Bytes(), nil
}

// appendDuration, like Cassandra, writes nothing for a duration of zero.
func appendDuration(dst []byte, d Interval) []byte {
	if d.IsNegative() {
		dst = append(dst, '-')
	}
	parts := d.parts()
	for _, unit := range durationUnits {
		if n := parts[unit.part] / unit.size; n != 0 && unit.symbol != "w" {
			dst = append(strconv.AppendUint(dst, uint64(max(n, -n)), 10), unit.symbol...)
			parts[unit.part] %= unit.size
		}
	}
	return dst
}
