package design

import (
	"math"
	"strconv"
	"strings"
)

// count writes a whole number with commas.
func count(n float64) string {
	digits := strconv.FormatFloat(math.Round(n), 'f', 0, 64)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// amount is count, with two significant digits for a small number.
func amount(n float64) string {
	if n >= 10 {
		return count(n)
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(n, 'g', 2, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func plural(n float64, noun string) string {
	if amount(n) == "1" {
		return "1 " + noun
	}
	return amount(n) + " " + noun + "s"
}

// cpu words a cost that is paid each second.
func cpu(microseconds float64) string { return amount(microseconds/1000) + " ms of CPU time a second" }

func list(items []string) string {
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}
