package diag

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// ByteOrderMark is what some editors put at the start of a UTF-8 file.
const ByteOrderMark = "\uFEFF"

// Of a long line, Render shows about this many bytes on each side of the
// error's start.
const excerptReach = 120

// File is a source text, whose lines may end in LF, CRLF or CR.
type File struct{ Name, Text string }

// Position returns the line and column of a byte offset, both from 1. A column
// counts characters.
func (f File) Position(offset int) (line, col int) {
	start, offset, _ := f.lineAt(offset)
	before := f.Text[:start]
	breaks := strings.Count(before, "\n") + strings.Count(before, "\r") - strings.Count(before, "\r\n")
	return breaks + 1, utf8.RuneCountInString(f.Text[start:offset]) + 1
}

// lineAt returns the bounds of the line that holds offset, without its ending,
// and the offset moved inside them.
func (f File) lineAt(offset int) (start, at, end int) {
	first := len(f.Text) - len(strings.TrimPrefix(f.Text, ByteOrderMark))
	at = min(max(offset, first), len(f.Text))
	if at > 0 && strings.HasPrefix(f.Text[at-1:], "\r\n") {
		at--
	}
	start = max(strings.LastIndexAny(f.Text[:at], "\r\n")+1, first)
	if n := strings.IndexAny(f.Text[at:], "\r\n"); n >= 0 {
		return start, at, at + n
	}
	return start, at, len(f.Text)
}

// Render formats e for a terminal, ending in a newline: its place and message,
// the line with the fault underlined, and the hint. Severity is "error" or
// "warning".
func (f File) Render(severity string, e *Error) string {
	var b strings.Builder
	if e.Span == (Span{}) {
		fmt.Fprintf(&b, "%s: %s: %s\n", f.Name, severity, e.Message)
	} else {
		line, col := f.Position(e.Span.Start)
		fmt.Fprintf(&b, "%s:%d:%d: %s: %s\n", f.Name, line, col, severity, e.Message)
		text, carets := f.excerpt(e.Span)
		gutter := max(5, len(strconv.Itoa(line)))
		fmt.Fprintf(&b, "%*d | %s\n%*s | %s\n", gutter, line, text, gutter, "", carets)
	}
	for line := range strings.Lines(e.Hint) {
		fmt.Fprintf(&b, "  %s\n", strings.TrimSuffix(line, "\n"))
	}
	return b.String()
}

// excerpt returns the first line of span, and the carets to print beneath it.
func (f File) excerpt(span Span) (text, carets string) {
	start, from, end := f.lineAt(span.Start)
	var lead, trail string
	if from-start > excerptReach {
		start, lead = f.runeStart(from-excerptReach), "..."
	}
	if end-from > excerptReach {
		end, trail = f.runeStart(from+excerptReach), "..."
	}
	to := min(max(span.End, from), end)
	before, indent := Printable(lead + f.Text[start:from])
	fault, length := Printable(f.Text[from:to])
	after, _ := Printable(f.Text[to:end] + trail)
	return before + fault + after, strings.Repeat(" ", indent) + strings.Repeat("^", max(length, 1))
}

// runeStart moves offset back to the start of its character.
func (f File) runeStart(offset int) int {
	for i := offset; i > offset-utf8.UTFMax && i >= 0; i-- {
		if utf8.RuneStart(f.Text[i]) {
			return i
		}
	}
	return offset
}

// Printable returns s with tabs expanded and invisible characters replaced, and
// the number of terminal cells that it fills.
func Printable(s string) (text string, cells int) {
	var b strings.Builder
	for _, r := range s {
		switch kind := width.LookupRune(r).Kind(); {
		case r == '\t':
			b.WriteString("    ")
			cells += 4
			continue
		case !unicode.IsGraphic(r):
			r = utf8.RuneError
			cells++
		case unicode.In(r, unicode.Mn, unicode.Me):
			// A combining mark shares the cell before it.
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			cells += 2
		default:
			cells++
		}
		b.WriteRune(r)
	}
	return b.String(), cells
}
