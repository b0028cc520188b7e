package codegen

import (
	"go/build/constraint"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/partita-db/partita/internal/cql/diag"
)

// literal returns a Go expression for exactly that text: a raw string, but for the
// lines that cannot stand in one.
func literal(text string) string {
	var parts []string
	var raw strings.Builder
	flush := func() {
		parts = append(parts, "`"+raw.String()+"`")
		raw.Reset()
	}
	for line := range strings.Lines(text) {
		if fitsRawString(line) {
			raw.WriteString(line)
			continue
		}
		if raw.Len() > 0 {
			flush()
		}
		parts = append(parts, strconv.Quote(line))
	}
	if raw.Len() > 0 || len(parts) == 0 {
		flush()
	}
	return strings.Join(parts, " +\n")
}

// fitsRawString refuses a line that starts with two slashes, since go generate
// obeys a directive even inside a string.
func fitsRawString(line string) bool {
	return utf8.ValidString(line) && !strings.HasPrefix(line, "//") &&
		!strings.ContainsFunc(line, func(r rune) bool { return r == '`' || r != '\n' && r != '\t' && !unicode.IsPrint(r) })
}

// comment returns text as line comments, none of which a tool takes for a directive.
func comment(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		line = oneLine(line)
		if constraint.IsPlusBuild("// " + line) {
			line = strconv.Quote(line)
		}
		lines[i] = strings.TrimSpace("// " + line)
	}
	return strings.Join(lines, "\n")
}

// oneLine puts spaces for whatever cannot be seen.
func oneLine(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text))
}

// remarks returns the comment lines just above an offset of a model, as a further
// paragraph for a doc comment.
func remarks(source string, offset int) string {
	var lines []string
	rest, found := strings.CutSuffix(strings.TrimRight(source[:offset], " \t"), "\n")
	for found {
		start := strings.LastIndexByte(rest, '\n') + 1
		line := oneLine(rest[start:])
		if !strings.HasPrefix(line, "--") && !strings.HasPrefix(line, "//") {
			break
		}
		lines = append(lines, strings.TrimLeft(line, "-/"))
		rest, found = strings.CutSuffix(rest[:start], "\n")
	}
	if len(lines) == 0 {
		return ""
	}
	slices.Reverse(lines)
	return "\n\n" + strings.Join(lines, "\n")
}

// endingsAndTheirHideouts matches CRLF, and CQL's comments and quotes.
var endingsAndTheirHideouts = regexp.MustCompile(`(?s)\r\n|--[^\r\n]*|//[^\r\n]*|/\*.*?\*/|'[^']*'|"[^"]*"|\$\$.*?\$\$`)

// plainEndings returns CQL without a byte order mark, and with LF for CRLF outside
// quotes, so that a model gives the same package however it was saved.
func plainEndings(cql string) string {
	return endingsAndTheirHideouts.ReplaceAllStringFunc(strings.TrimPrefix(cql, diag.ByteOrderMark), func(match string) string {
		if strings.ContainsAny(match[:1], `'"$`) {
			return match
		}
		return strings.ReplaceAll(match, "\r\n", "\n")
	})
}
