package types

import (
	"encoding/hex"
	"net/netip"
	"strconv"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
)

// Parse reads a value of a native type from its text, without quotes, as
// Cassandra's fromString does. A blob may start with 0x.
func (t *Type) Parse(text string) ([]byte, error) {
	switch {
	case t.Kind == KindBoolean && text == "":
		return Bool(false), nil
	case t.Kind == KindDuration && text == "": // as JSON spells zero
		return Interval{}.Bytes(), nil
	case text == "" && t.Validate([]byte{}) == nil:
		return []byte{}, nil
	case t.Kind == KindDuration:
		return parseDuration(text)
	case len(text) > maxNumberDigits+len("-.E-2147483648") && t.isUnbounded():
		return nil, t.errTooLong()
	}
	v, ok := t.parse(text)
	if !ok {
		return nil, t.unreadable(text)
	}
	return v, nil
}

func (t *Type) parse(text string) ([]byte, bool) {
	switch t.Kind {
	case KindText, KindASCII:
		v := []byte(text)
		return v, t.Validate(v) == nil
	case KindTinyint, KindSmallint, KindInt, KindBigint, KindCounter:
		i, err := strconv.ParseInt(text, 10, 8*t.Width())
		return t.FromInt(i), err == nil
	case KindFloat:
		f, ok := parseFloat(text, 32)
		return Float32(float32(f)), ok
	case KindDouble:
		f, ok := parseFloat(text, 64)
		return Float64(f), ok
	case KindVarint:
		return parseVarint(text)
	case KindDecimal:
		return parseDecimal(text)
	case KindBoolean:
		isTrue := strings.EqualFold(text, "true")
		return Bool(isTrue), isTrue || strings.EqualFold(text, "false")
	case KindUUID, KindTimeUUID:
		v, ok := parseUUID(text)
		return v, ok && t.Validate(v) == nil
	case KindBlob:
		v, err := hex.DecodeString(strings.TrimPrefix(strings.ToLower(text), "0x"))
		return v, err == nil
	case KindInet:
		return parseInet(text)
	case KindDate:
		return parseDate(text)
	case KindTime:
		return parseTime(text)
	case KindTimestamp:
		return parseTimestamp(text)
	}
	return nil, false
}

var unreadable = map[Kind]struct{ message, hint string }{
	KindASCII:     {"Invalid ASCII character in string literal '%s'", "The type text holds any character."},
	KindTinyint:   {"Unable to make byte from '%s'", "A tinyint is a whole number from -128 to 127."},
	KindSmallint:  {"Unable to make short from '%s'", "A smallint is a whole number from -32768 to 32767."},
	KindInt:       {"Unable to make int from '%s'", "An int is a whole number from -2147483648 to 2147483647."},
	KindBigint:    {"Unable to make long from '%s'", "A bigint is a whole number of 64 bits."},
	KindCounter:   {"Unable to make long from '%s'", "A counter is a whole number of 64 bits."},
	KindVarint:    {"unable to make int from '%s'", "A varint is a whole number."},
	KindDecimal:   {"unable to make BigDecimal from '%s'", "Write a decimal as in 12.50 or 1.25E+3."},
	KindUUID:      {"Unable to make UUID from '%s'", "Write 32 hex digits in groups of 8-4-4-4-12."},
	KindTimeUUID:  {"Unknown timeuuid representation: %s", "TimeUUID supports only version 1 UUIDs."},
	KindBlob:      {"cannot parse '%s' as hex bytes", "Write two hex digits for each byte."},
	KindInet:      {"Unable to make inet address from '%s'", "Write an IPv4 or IPv6 address; host names are not looked up."},
	KindDate:      {"Unable to coerce '%s' to a formatted date (long)", "Write a date as in 2024-12-31."},
	KindTime:      {"(TimeType) Unable to coerce '%s' to a formatted time (long)", "Write a time as in 23:59:59 or 23:59:59.999."},
	KindTimestamp: {"Unable to parse a date/time from '%s'", "Write a timestamp as in 2024-12-31 23:59:59+0000."},
}

// unreadableNumber is for the types that may also be written as a number.
var unreadableNumber = map[Kind]string{
	KindDate:      "Unable to make unsigned int (for date) from: '%s'",
	KindTime:      "Unable to make long (for time) from: '%s'",
	KindTimestamp: "Unable to make long (for date) from: '%s'",
}

func isInteger(text string) bool {
	digits := strings.TrimPrefix(text, "-")
	return digits != "" && strings.TrimLeft(digits, "0123456789") == ""
}

func (t *Type) unreadable(text string) error {
	if message, ok := unreadableNumber[t.Kind]; ok && isInteger(text) {
		return diag.Invalidf(message, brief(text)).Hintf("The number is out of range.")
	}
	if days, ok := epochDay(text); ok && t.Kind == KindDate {
		if days < 0 {
			return diag.Invalidf("Input date %s is less than min supported date -5877641-06-23", text)
		}
		return diag.Invalidf("Input date %s is greater than max supported date +5881580-07-11", text)
	}
	if u, ok := unreadable[t.Kind]; ok {
		return diag.Invalidf(u.message, brief(text)).Hintf("%s", u.hint)
	}
	return diag.Invalidf("Unable to make %s from '%s'", t, brief(text))
}

// brief makes a user's text fit to stand in a message.
func brief(text string) string {
	const limit = 200
	if len(text) > limit {
		text = text[:limit] + "..."
	}
	return strings.ToValidUTF8(text, "?")
}

// parseInet also takes Java's short forms of IPv4, in which the last number
// fills the bytes that remain: 127.1 is 127.0.0.1.
func parseInet(text string) ([]byte, bool) {
	if text == "localhost" {
		return []byte{127, 0, 0, 1}, true
	}
	if strings.Contains(text, ":") {
		if text[0] == '[' && text[len(text)-1] == ']' {
			text = text[1 : len(text)-1]
		}
		address, err := netip.ParseAddr(text)
		return address.Unmap().AsSlice(), err == nil
	}
	var v []byte
	numbers := strings.SplitN(text, ".", 4)
	for i, number := range numbers {
		size := 1
		if i == len(numbers)-1 {
			size = 4 - i
		}
		u, err := strconv.ParseUint(number, 10, 8*size)
		if err != nil {
			return nil, false
		}
		v = appendLow(v, u, size)
	}
	return v, true
}
