package types

import (
	"encoding/binary"
	"math"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // a timestamp means the same on a machine without a zone database
)

const secondsPerDay = 24 * 60 * 60

// Days returns the date value that is the given number of days after 1970-01-01.
func Days(days int32) []byte { return Int32(days ^ math.MinInt32) }

// AsDays reads a date, as days since 1970-01-01.
func AsDays(v []byte) int32 { return int32(binary.BigEndian.Uint32(v)) ^ math.MinInt32 }

// A scanner reads the fields of a date or time. After one mismatch, failed
// stays set and what it returns means nothing.
type scanner struct {
	rest   string
	failed bool
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func (s *scanner) accept(prefix string) (ok bool) {
	s.rest, ok = strings.CutPrefix(s.rest, prefix)
	return ok
}

func (s *scanner) require(ok bool) { s.failed = s.failed || !ok }

func (s *scanner) done() bool { return !s.failed && s.rest == "" }

// number reads between fewest and most digits, whose value is at most limit.
func (s *scanner) number(fewest, most, limit int) int {
	n, value := 0, 0
	for ; n < most && n < len(s.rest) && isDigit(s.rest[n]); n++ {
		value = value*10 + int(s.rest[n]-'0')
	}
	s.rest = s.rest[n:]
	s.require(n >= fewest && value <= limit)
	return value
}

// after reads a number that follows a separator.
func (s *scanner) after(separator string, fewest, most, limit int) int {
	s.require(s.accept(separator))
	return s.number(fewest, most, limit)
}

// nanos reads the fraction of a second, if there is one.
func (s *scanner) nanos(fewest int) int {
	if !s.accept(".") {
		return 0
	}
	before := len(s.rest)
	n := s.number(fewest, 9, math.MaxInt32)
	for range 9 - (before - len(s.rest)) {
		n *= 10
	}
	return n
}

const maxYear = 999_999_999

// isoDate reads yyyy-mm-dd, where a year of more digits has a sign.
func (s *scanner) isoDate() (year, month, day int) {
	switch {
	case s.accept("-"):
		year = -s.number(4, 10, maxYear)
	case s.accept("+"):
		year = s.number(5, 10, maxYear)
	default:
		year = s.number(4, 4, maxYear)
	}
	return year, s.after("-", 2, 2, 12), s.after("-", 2, 2, 31)
}

func daysIn(year, month int) int {
	return time.Date(year, time.Month(month+1), 0, 0, 0, 0, 0, time.UTC).Day()
}

func parseDate(text string) ([]byte, bool) {
	if raw, err := strconv.ParseUint(text, 10, 32); err == nil {
		return Int32(int32(raw)), true
	}
	days, ok := epochDay(text)
	return Days(int32(days)), ok && days == int64(int32(days))
}

// epochDay reads a day of the calendar, which may be beyond a date's range.
func epochDay(text string) (int64, bool) {
	s := scanner{rest: text}
	year, month, day := s.isoDate()
	days := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay
	return days, s.done() && month > 0 && day > 0 && day <= daysIn(year, month)
}

func parseTime(text string) ([]byte, bool) {
	if raw, err := strconv.ParseUint(text, 10, 64); err == nil {
		return Int64(int64(raw)), raw < uint64(24*time.Hour)
	}
	s := scanner{rest: strings.TrimSpace(text)}
	seconds := s.number(1, 9, 23)*3600 + s.after(":", 1, 9, 59)*60 + s.after(":", 1, 9, 59)
	nanos := s.nanos(1)
	return Int64(int64(seconds)*int64(time.Second) + int64(nanos)), s.done()
}

// parseTimestamp reads milliseconds since 1970, "now", or a date with an
// optional time and zone. Without a zone it is in UTC. As in Cassandra, a day
// up to 31 that the month lacks is its last, and 24:00 ends the day.
func parseTimestamp(text string) ([]byte, bool) {
	if strings.EqualFold(text, "now") {
		return Int64(time.Now().UnixMilli()), true
	}
	if isInteger(text) {
		millis, err := strconv.ParseInt(text, 10, 64)
		return Int64(millis), err == nil
	}
	s := scanner{rest: text}
	year, month, day := s.number(1, 18, maxYear), s.after("-", 1, 18, 12), s.after("-", 1, 18, 31)
	var seconds, nanos int
	if !s.failed && len(s.rest) > 1 && isDigit(s.rest[1]) && (s.accept("T") || s.accept(" ")) {
		seconds = s.number(1, 18, 24)*3600 + s.after(":", 1, 18, 59)*60
		if s.accept(":") {
			seconds += s.number(1, 18, 59)
			nanos = s.nanos(0)
		}
		s.require(year > 0 && (seconds < secondsPerDay || seconds == secondsPerDay && nanos < 1e6))
	} else {
		s = scanner{rest: text}
		year, month, day = s.isoDate()
	}
	zone := s.zone()
	if !s.done() || month == 0 || day == 0 {
		return nil, false
	}
	t := time.Date(year, time.Month(month), min(day, daysIn(year, month)), 0, 0, seconds, nanos, zone)
	return Int64(t.UnixMilli()), time.UnixMilli(t.UnixMilli()).Unix() == t.Unix()
}

// zone reads Z or an offset, or after a space also a zone's name.
func (s *scanner) zone() *time.Location {
	if s.rest == "" || s.failed {
		return time.UTC
	}
	spaced := s.accept(" ")
	if s.accept("Z") {
		return time.UTC
	}
	if spaced && (s.accept("UTC") || s.accept("GMT") || s.accept("UT")) && s.rest == "" {
		return time.UTC
	}
	sign := 1
	switch {
	case s.accept("-"):
		sign = -1
	case s.accept("+"):
	default:
		zone := namedZone(s.rest)
		s.require(spaced && zone != nil)
		s.rest = ""
		return zone
	}
	minutes := s.number(2, 2, 18) * 60
	if s.accept(":") || s.rest != "" {
		minutes += s.number(2, 2, 59)
	}
	s.require(minutes <= 18*60)
	return time.FixedZone("", sign*minutes*60)
}

// zoneRegions gives the region that an abbreviation stands for. As in Java,
// the date decides whether summer time applies, and the abbreviation does not.
var zoneRegions = map[string]string{
	"EST": "America/New_York", "EDT": "America/New_York",
	"CST": "America/Chicago", "CDT": "America/Chicago",
	"MST": "America/Denver", "MDT": "America/Denver",
	"PST": "America/Los_Angeles", "PDT": "America/Los_Angeles",
	"CEST": "Europe/Paris", "EEST": "Europe/Bucharest", "BST": "Europe/London", "JST": "Asia/Tokyo",
	"Eastern Standard Time": "America/New_York", "Eastern Daylight Time": "America/New_York",
	"Central Standard Time": "America/Chicago", "Central Daylight Time": "America/Chicago",
	"Mountain Standard Time": "America/Denver", "Mountain Daylight Time": "America/Denver",
	"Pacific Standard Time": "America/Los_Angeles", "Pacific Daylight Time": "America/Los_Angeles",
	"Central European Standard Time": "Europe/Paris", "Central European Summer Time": "Europe/Paris",
	"Coordinated Universal Time": "UTC", "Greenwich Mean Time": "UTC",
}

var loadedZones sync.Map // from name to *time.Location

// namedZone returns nil if there is no such zone.
func namedZone(name string) *time.Location {
	if region, ok := zoneRegions[name]; ok {
		name = region
	}
	if zone, ok := loadedZones.Load(name); ok {
		return zone.(*time.Location)
	}
	if name == "" || name == "Local" || strings.Contains(name, ".") || strings.Contains(name, "//") {
		return nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil
	}
	loadedZones.Store(name, zone)
	return zone
}

func appendPadded(dst []byte, n int64, width int) []byte {
	var buffer [20]byte
	digits := strconv.AppendInt(buffer[:0], n, 10)
	return append(appendZeros(dst, width-len(digits)), digits...)
}

func appendYear(dst []byte, year int) []byte {
	switch {
	case year < 0:
		dst, year = append(dst, '-'), -year
	case year > 9999:
		dst = append(dst, '+')
	}
	return appendPadded(dst, int64(year), 4)
}

func appendDate(dst, v []byte) []byte {
	t := time.Unix(int64(AsDays(v))*secondsPerDay, 0).UTC()
	return t.AppendFormat(appendYear(dst, t.Year()), "-01-02")
}

func appendTime(dst, v []byte) []byte {
	d := time.Duration(AsInt(v))
	dst = append(appendPadded(dst, int64(d/time.Hour), 2), ':')
	dst = append(appendPadded(dst, int64(d/time.Minute%60), 2), ':')
	dst = append(appendPadded(dst, int64(d/time.Second%60), 2), '.')
	return appendPadded(dst, int64(d%time.Second), 9)
}

// appendTimestamp, like Cassandra, writes the year of the era: 1 BC is 0001.
func appendTimestamp(dst, v []byte, separator byte) []byte {
	t := time.UnixMilli(AsInt(v)).UTC()
	dst = t.AppendFormat(appendYear(dst, max(t.Year(), 1-t.Year())), "-01-02")
	return t.AppendFormat(append(dst, separator), "15:04:05.000Z")
}
