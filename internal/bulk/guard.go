package bulk

import (
	"strings"
	"unicode/utf8"
)

// Apostrophe says what an apostrophe is that starts a CSV field, when the rest
// looks like a formula.
type Apostrophe string

// The meanings of such an apostrophe.
const (
	Guard Apostrophe = "guard" // it only keeps a spreadsheet from running the rest
	Kept  Apostrophe = "literal"
)

// startsFormula reports whether a spreadsheet might run text, which a leading
// apostrophe prevents. Text that has one before such a start gets another, so
// that taking one away always gives the value back.
func startsFormula[Text string | []byte](text Text) bool {
	for len(text) > 0 && (text[0] == '\'' || text[0] == ' ') {
		text = text[1:]
	}
	first, _ := utf8.DecodeRuneInString(string(text[:min(len(text), utf8.UTFMax)]))
	return strings.ContainsRune("=+-@\t\r\n＝＋－＠", first)
}

// unguard takes away the apostrophe that a Writer put before a field.
func (h *habits) unguard(text string) string {
	if text == "" || text[0] != '\'' || !startsFormula(text) {
		return text
	}
	if h.Apostrophe == "" && h.Backslash == Cqlsh {
		h.Apostrophe = Kept
	} else if h.Apostrophe == "" {
		h.Apostrophe = Guard
		h.note("An apostrophe before =, +, - or @ is dropped, as a guard against formulas; if it is data, pass --apostrophe literal.")
	}
	if h.Apostrophe == Kept {
		return text
	}
	return text[1:]
}
