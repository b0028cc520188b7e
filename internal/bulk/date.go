package bulk

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/partita-db/partita/internal/cql/types"
)

// DateOrder is the order of day and month in a date such as 01/02/2024.
type DateOrder string

// The orders.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

var (
	yearFirst = regexp.MustCompile(`^(\d{4})[-/.](\d\d?)[-/.](\d\d?)`)
	yearLast  = regexp.MustCompile(`^(\d\d?)([-/.]) ?(\d\d?)[-/.] ?(\d{4}|\d\d)\b`)
	namedDate = regexp.MustCompile(`^(?:[A-Za-z]+day,? |[A-Za-z]{3}, )?(?:(\d\d?)[- ]([A-Za-z]{3,9})|([A-Za-z]{3,9})\.? (\d\d?))[.,]?[- ](\d{4})\b`)
	clockTime = regexp.MustCompile(`^(\d\d?):(\d\d)(:\d\d(?:[.,]\d+)?)?[ \x{202f}]?(?i:([ap])m\b)?(.*)$`)
	epoch     = regexp.MustCompile(`^-?(\d+)(\.\d+)?$`)
)

const writeISO = "Write it as in 2024-12-31 or 2024-12-31 23:59:59, or leave it empty."

// instant reads a date or a timestamp. One without a zone is in UTC.
func (h *habits) instant(t *types.Type, text string) ([]byte, error) {
	if isISO(t, text) {
		if v, err := t.Parse(text); err == nil {
			return v, nil
		}
	}
	if m := epoch.FindStringSubmatch(text); m != nil {
		return h.counted(t, text, len(m[1]))
	}
	day, rest, err := h.day(text)
	if err != nil {
		return nil, err
	}
	if _, err := time.Parse(time.DateOnly, day); err != nil {
		return nil, fault(writeISO, "%s is not a valid %s", quote(text), t)
	}
	rest = clock(strings.TrimLeft(rest, "T, "))
	if t.Kind == types.KindDate {
		if strings.Trim(rest, "0:.+Z") != "" {
			return nil, fault("Remove the time, or make the column a timestamp.", "%s is more than a date", quote(text))
		}
		return parse(t, day)
	}
	v, err := t.Parse(strings.TrimSpace(day + " " + rest))
	if err != nil {
		return nil, fault(writeISO, "%s is not a valid timestamp", quote(text))
	}
	return v, nil
}

// isISO spares most values the search through other spellings.
func isISO(t *types.Type, text string) bool {
	if len(text) < len(time.DateOnly) || t.Kind == types.KindDate {
		return len(text) >= len(time.DateOnly) && text[len(text)-3] == '-'
	}
	_, err := time.Parse(time.DateOnly, text[:len(time.DateOnly)]) // Parse would move February 30
	last := text[len(text)-1]
	return err == nil && (last == 'Z' || '0' <= last && last <= '9')
}

// counted reads a date or timestamp that is a bare number.
func (h *habits) counted(t *types.Type, text string, digits int) ([]byte, error) {
	n, _ := strconv.ParseFloat(text, 64)
	switch {
	case digits == 8 && isDigits(text):
		return h.instant(t, text[:4]+"-"+text[4:6]+"-"+text[6:])
	case t.Kind == types.KindTimestamp && (digits == 9 || digits == 10):
		h.note("Timestamps of 9 or 10 digits are read as seconds since 1970.")
		return types.Int64(int64(math.Round(n * 1000))), nil
	case t.Kind == types.KindTimestamp && (digits == 12 || digits == 13 || n == 0):
		return types.Int64(int64(n)), nil
	case digits == 5:
		return nil, fault("Format the column as a date, and export it again.", "%s looks like a spreadsheet's serial number for a date", quote(text))
	}
	return nil, fault(writeISO, "%s is a number of unknown unit, and not a %s", quote(text), t)
}

// day respells the date that starts a text as yyyy-mm-dd, and returns what follows.
func (h *habits) day(text string) (day, rest string, err error) {
	iso := func(match, year, month, day string) (string, string, error) {
		return fmt.Sprintf("%s-%02s-%02s", year, month, day), text[len(match):], nil
	}
	if m := yearFirst.FindStringSubmatch(text); m != nil {
		return iso(m[0], m[1], m[2], m[3])
	}
	if m := namedDate.FindStringSubmatch(text); m != nil {
		if month, err := time.Parse("Jan", (m[2] + m[3])[:3]); err == nil {
			return iso(m[0], m[5], month.Format("1"), m[1]+m[4])
		}
	}
	m := yearLast.FindStringSubmatch(text)
	if m == nil {
		return "", "", nil
	}
	if len(m[4]) < 4 {
		return "", "", fault("Export it with all four digits of the year.", "%s is ambiguous: its year has two digits", quote(text))
	}
	switch h.order(m[1], m[3], m[2]) {
	case DayFirst:
		return iso(m[0], m[4], m[3], m[1])
	case MonthFirst:
		return iso(m[0], m[4], m[1], m[3])
	}
	return "", "", fault("Say which, with --dates dmy or --dates mdy.", "%s is ambiguous: the day or the month may come first", quote(text))
}

// order tells which of a date's first two numbers is the day, or returns "".
func (h *habits) order(first, second, separator string) DateOrder {
	a, _ := strconv.Atoi(first)
	b, _ := strconv.Atoi(second)
	var order DateOrder
	switch {
	case h.Dates != "":
		return h.Dates
	case a > 12:
		order = DayFirst
	case b > 12:
		order = MonthFirst
	case a == b, separator == "." && len(h.seenOrders) == 0: // no country puts the month first with points
		return DayFirst
	default:
		return h.seenOrders.only()
	}
	h.seenOrders.add(order)
	return order
}

// clock respells a time of day with 24 hours and seconds, and leaves any zone
// after it.
func clock(text string) string {
	if len(text) > len("23:59:59.") && text[2] == ':' && text[5] == ':' && text[8] == '.' && isDigits(text[9:]) {
		return text
	}
	m := clockTime.FindStringSubmatch(text)
	if m == nil {
		return text
	}
	hour, _ := strconv.Atoi(m[1])
	if m[4] != "" && hour <= 12 {
		if hour %= 12; strings.EqualFold(m[4], "p") {
			hour += 12
		}
	}
	zone := strings.TrimSpace(m[5])
	if len(zone) > 1 && zone[0] != '+' && zone[0] != '-' {
		zone = " " + zone
	}
	return fmt.Sprintf("%02d:%s%s%s", hour, m[2], strings.Replace(cmp.Or(m[3], ":00"), ",", ".", 1), zone)
}
