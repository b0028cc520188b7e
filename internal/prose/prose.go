// Package prose writes numbers, lists and paragraphs for people to read.
package prose

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
)

// List joins items as in "a, b and c".
func List(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// Number writes a figure with the precision that an estimate deserves: whole
// from 100 up, with thousands grouped, and to three digits below that.
func Number(v float64) string {
	if v < 100 {
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 3, 64), 64)
		return strconv.FormatFloat(rounded, 'f', -1, 64)
	}
	digits := strconv.FormatFloat(math.Round(v), 'f', 0, 64)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Count writes a number with its noun, whose plural takes an s.
func Count(v float64, noun string) string {
	if n := Number(v); n != "1" {
		return n + " " + noun + "s"
	}
	return "1 " + noun
}

// Bytes writes a size in powers of a thousand, as Cassandra's limits are given.
func Bytes(v float64) string {
	for _, unit := range []string{"B", "kB", "MB", "GB", "TB"} {
		if v < 999.5 {
			return fmt.Sprintf("%s %s", Number(v), unit)
		}
		v /= 1000
	}
	return Number(v) + " PB"
}

// Wrap breaks a paragraph at spaces into lines that fill at most width terminal
// cells, unless one word needs more.
func Wrap(paragraph string, width int) []string {
	var lines []string
	used := 0
	for word := range strings.FieldsSeq(paragraph) {
		word, cells := diag.Printable(word)
		if len(lines) == 0 || used+1+cells > width {
			lines, used = append(lines, word), cells
		} else {
			lines[len(lines)-1] += " " + word
			used += 1 + cells
		}
	}
	return lines
}
