package function

import (
	"fmt"
	"time"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/types"
)

const (
	millisPerDay  = types.MillisPerDay
	nanosPerMilli = int64(time.Millisecond)
	nanosPerDay   = millisPerDay * nanosPerMilli
)

var timeConversions = []struct{ from, to *types.Type }{
	{types.TimeUUID, types.Date}, {types.TimeUUID, types.Timestamp},
	{types.Timestamp, types.Date}, {types.Date, types.Timestamp},
}

func (l *library) addTime() {
	l.addClocks()
	convert := func(name string, from, to *types.Type) {
		f := strict(name, to, convertTime(from, to), from)
		f.Monotonic = true
		l.addWithOldName(f)
	}
	for _, pair := range timeConversions {
		convert("to_"+pair.to.String(), pair.from, pair.to)
	}
	for _, t := range []*types.Type{types.TimeUUID, types.Timestamp, types.Date} {
		convert("to_unix_timestamp", t, types.Bigint)
	}
	for name, bound := range map[string]func(int64) []byte{"min_timeuuid": types.MinTimeUUID, "max_timeuuid": types.MaxTimeUUID} {
		l.addWithOldName(strict(name, types.TimeUUID, func(_ *Context, args [][]byte) ([]byte, error) {
			return bound(types.AsInt(args[0])), nil
		}, types.Timestamp))
	}
	l.addFloors()
}

func (l *library) addClocks() {
	volatile := func(name string, t *types.Type, read func(c *Context) []byte) *Function {
		return &Function{Name: name, Returns: t, Volatile: true, Call: func(c *Context, _ [][]byte) ([]byte, error) { return read(c), nil }}
	}
	timeUUID := func(c *Context) []byte { return types.NewTimeUUID(c.now) }
	l.add(volatile("uuid", types.UUID, func(*Context) []byte { return types.NewUUID() }))
	l.add(volatile("now", types.TimeUUID, timeUUID))
	l.addWithOldName(volatile("current_timeuuid", types.TimeUUID, timeUUID))
	for _, t := range []*types.Type{types.Timestamp, types.Date} {
		l.addWithOldName(volatile("current_"+t.String(), t, func(c *Context) []byte { return c.fromMillis(t, c.now.UnixMilli()) }))
	}
	l.addWithOldName(volatile("current_time", types.Time, func(c *Context) []byte {
		return c.Integer(types.Time, c.now.UnixMilli()%millisPerDay*nanosPerMilli)
	}))
}

// fromMillis is the reverse of Type.Millis. Like Cassandra, it rounds down to a
// second and then to the date that is nearer 1970.
func (c *Context) fromMillis(t *types.Type, millis int64) []byte {
	if t.Kind == types.KindDate {
		return c.keep(append(c.buf, types.Days(int32(time.UnixMilli(millis).Unix()/(millisPerDay/1000)))...))
	}
	return c.Integer(t, millis)
}

func convertTime(from, to *types.Type) Scalar {
	return func(c *Context, args [][]byte) ([]byte, error) { return c.fromMillis(to, from.Millis(args[0])), nil }
}

// shiftTime adds a duration to a timestamp or date, or takes it away.
func shiftTime(op byte, t *types.Type) Scalar {
	return func(c *Context, args [][]byte) ([]byte, error) {
		d := types.AsInterval(args[1])
		if unit, ok := precise(t, d); !ok {
			//nolint:staticcheck // Cassandra's phrase
			return nil, fmt.Errorf("The duration must have a %s precision. Was: %s", unit, types.Duration.AppendText(nil, args[1]))
		}
		if op == '-' {
			d = types.Interval{Months: -d.Months, Days: -d.Days, Nanos: -d.Nanos}
		}
		return c.fromMillis(t, addMonths(t.Millis(args[0]), int64(d.Months))+fixedMillis(d)), nil
	}
}

// precise returns the unit that t counts in, and whether d is whole in it.
func precise(t *types.Type, d types.Interval) (unit string, ok bool) {
	if t.Kind == types.KindDate {
		return "day", d.Nanos == 0
	}
	return "millisecond", d.Nanos%nanosPerMilli == 0
}

// fixedMillis is the length of d without its months.
func fixedMillis(d types.Interval) int64 { return int64(d.Days)*millisPerDay + d.Nanos/nanosPerMilli }

// addMonths keeps the day of the month, or takes the last if there is no such day.
func addMonths(millis, months int64) int64 {
	if months == 0 {
		return millis
	}
	t := time.UnixMilli(millis).UTC()
	moved := t.AddDate(0, int(months), 0)
	if moved.Day() != t.Day() {
		moved = moved.AddDate(0, 0, -moved.Day())
	}
	return moved.UnixMilli()
}

func (l *library) addFloors() {
	add := func(f *Function) {
		f.Monotonic = true
		l.add(f)
	}
	for _, t := range []*types.Type{types.Timestamp, types.TimeUUID, types.Date} {
		result := types.Timestamp
		if t == types.Date {
			result = t
		}
		add(strict("floor", result, floorInstant(t, result), t, types.Duration))
		add(strict("floor", result, floorInstant(t, result), t, types.Duration, result))
	}
	add(strict("floor", types.Time, floorTimeOfDay, types.Time, types.Duration))
}

func negativeFloor() error {
	return diag.Invalidf("Negative durations are not supported by the floor function")
}

// floorInstant rounds down to a whole number of steps after a start.
func floorInstant(t, result *types.Type) Scalar {
	return func(c *Context, args [][]byte) ([]byte, error) {
		millis, step, start := t.Millis(args[0]), types.AsInterval(args[1]), int64(0)
		if len(args) == 3 {
			start = result.Millis(args[2])
		}
		switch unit, ok := precise(t, step); {
		case !ok:
			subject := "The floor"
			if t.Kind == types.KindDate {
				subject += " on date values"
			}
			return nil, diag.Invalidf("%s cannot be computed for the %s duration as precision is below 1 %s", subject, types.Duration.AppendText(nil, args[1]), unit)
		case start > millis:
			return nil, diag.Invalidf("The floor function starting time is greater than the provided time")
		case step.IsNegative():
			return nil, negativeFloor()
		case step.Months > 0:
			millis = floorMonths(millis, step, start)
		case fixedMillis(step) > 0:
			millis -= (millis - start) % fixedMillis(step)
		}
		return c.fromMillis(result, millis), nil
	}
}

// floorMonths counts steps by the calendar's months alone, as Cassandra does,
// and backs off only if a step also has a fixed part.
func floorMonths(millis int64, step types.Interval, start int64) int64 {
	monthOf := func(millis int64) int64 {
		year, month, _ := time.UnixMilli(millis).UTC().Date()
		return int64(year)*12 + int64(month)
	}
	months, fixed := int64(step.Months), fixedMillis(step)
	steps := (monthOf(millis) - monthOf(start)) / months
	if fixed == 0 {
		return addMonths(start, steps*months)
	}
	low, high := int64(0), min(steps, (millis-start)/fixed)
	for low < high {
		if middle := (low + high + 1) / 2; addMonths(start, middle*months)+middle*fixed <= millis {
			low = middle
		} else {
			high = middle - 1
		}
	}
	return addMonths(start, low*months) + low*fixed
}

func floorTimeOfDay(c *Context, args [][]byte) ([]byte, error) {
	nanos, step := types.AsInt(args[0]), types.AsInterval(args[1])
	switch {
	case step.IsNegative():
		return nil, negativeFloor()
	case step.Months != 0 || step.Days != 0 || step.Nanos > nanosPerDay:
		return nil, diag.Invalidf("For time values, the floor can only be computed for durations smaller that a day")
	case step.Nanos > 0:
		nanos -= nanos % step.Nanos
	}
	return c.Integer(types.Time, nanos), nil
}
