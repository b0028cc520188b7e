package bulk

import (
	"cmp"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"github.com/partita-db/partita/internal/cql/types"
)

// DecimalMark is what stands before the fraction of a number.
type DecimalMark string

// The decimal marks.
const (
	Point DecimalMark = "point"
	Comma DecimalMark = "comma"
)

var (
	// What only decorates a number, and the typographic minus.
	decoration = strings.NewReplacer("$", "", "€", "", "£", "", "¥", "", "\u00a0", " ", "\u202f", " ", "'", " ", "’", " ", "\u2212", "-")

	numberShape = regexp.MustCompile(`^([-+(]?) ?([\d.,](?:[\d., ]*[\d.,])?)([eE][-+]?\d+)? ?([-)]?)$`)
	grouped     = regexp.MustCompile(`^[1-9]\d{0,2}(?:(?:,\d\d)*(?:,\d{3})+|(?:\.\d{3})+|(?: \d{3})+)$`)
	noGroups    = strings.NewReplacer(",", "", ".", "", " ", "")
	infinities  = map[string]string{"nan": "NaN", "inf": "Infinity", "infinity": "Infinity", "-inf": "-Infinity", "-infinity": "-Infinity"}
)

// plainNumber respells a number as a program would write it. It returns text that
// is not shaped like one as it is.
func (h *habits) plainNumber(t *types.Type, text string) (string, error) {
	if isDigits(strings.TrimPrefix(text, "-")) {
		return text, nil
	}
	if whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "-"), "."); isDigits(whole) && isDigits(fraction) &&
		cmp.Or(h.Decimal, h.seenMarks.only()) == Point {
		return text, nil
	}
	m := numberShape.FindStringSubmatch(strings.TrimSpace(decoration.Replace(width.Narrow.String(text))))
	if m == nil {
		return cmp.Or(infinities[strings.ToLower(text)], text), nil
	}
	sign, known := map[string]string{"": "", "+": "", "-": "-", "()": "-"}[m[1]+m[4]]
	whole, fraction, err := h.cutFraction(t, m[2])
	if err != nil || !known || whole != "" && !isDigits(whole) && !grouped.MatchString(whole) {
		return text, err
	}
	return sign + noGroups.Replace(whole) + fraction + m[3], nil
}

func isDigits(text string) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return text != ""
}

// cutFraction splits digits at the decimal mark, which it turns into a point.
func (h *habits) cutFraction(t *types.Type, digits string) (whole, fraction string, err error) {
	at := strings.LastIndexAny(digits, ".,")
	if at < 0 {
		return digits, "", nil
	}
	last, other := Point, Comma
	if digits[at] == ',' {
		last, other = Comma, Point
	}
	mark := last
	switch {
	case !grouped.MatchString(digits):
		h.seenMarks.add(mark)
	case strings.IndexByte(digits, digits[at]) < at:
		mark = other
		h.seenMarks.add(mark)
	default: // 1,234 or 1.234
		mark = cmp.Or(h.Decimal, h.seenMarks.only())
		switch {
		case mark != "":
		case last == Point && !h.semicolons && len(h.seenMarks) == 0:
			mark = Point
		case t.IsWhole() && last == Comma && !h.semicolons, t.IsWhole() && !strings.HasSuffix(digits, "000"):
			mark = other
		default:
			return "", "", fault("Say which mark starts a fraction, with --decimal point or --decimal comma.",
				"%s is ambiguous: the %s may group thousands or start a fraction", quote(digits), last)
		}
	}
	if mark != last {
		return digits, "", nil
	}
	return digits[:at], "." + digits[at+1:], nil
}

var fractional = regexp.MustCompile(`^-?(\d*)\.?(\d*)(?:[eE]([-+]?\d{1,3}))?$`)

// endsInUnit reports a suffix that Java takes for a float's type, as in 30d.
func endsInUnit(text string) bool {
	text = strings.TrimSpace(text)
	return text != "" && strings.IndexByte("fFdD", text[len(text)-1]) >= 0
}

// number reads a plain number. A whole one may be written as 12.0 or 1.2E+1.
func number(t *types.Type, text string) ([]byte, error) {
	if t.IsWhole() && !isDigits(strings.TrimPrefix(text, "-")) && fractional.MatchString(text) {
		// From twelve digits up, a spreadsheet shows only the first few.
		const roundedFrom = 11
		m := fractional.FindStringSubmatch(text)
		if exponent, _ := strconv.Atoi(m[3]); exponent >= roundedFrom && len(m[2]) < exponent {
			return nil, fault("Format the column as text or a whole number, and export it again.",
				"%s has lost digits, as spreadsheets round long numbers", quote(text))
		}
		if r, ok := new(big.Rat).SetString(text); ok && r.IsInt() {
			text = r.Num().String()
		}
	}
	v, err := parse(t, text)
	if err == nil && t.IsFloat() && (endsInUnit(text) || math.IsInf(types.AsFloat(v), 0)) && !strings.HasSuffix(text, "Infinity") {
		return nil, fault("Write a number within the type's range, without a unit.", "%s is not a valid %s", quote(text), t)
	}
	return v, err
}
