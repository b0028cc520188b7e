package shell

import (
	"bytes"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
)

// step is a statement to run or explain, or else a command to the shell itself.
type step struct {
	diag.Span
	statement *syntax.Parsed
	explain   bool
	command   func(*Shell) error
}

// parseScript takes the shell's own words out of a text, and parses the rest as
// CQL. They leave spaces, so that every position stays as it was.
func parseScript(text string) (steps []step, mistakes []*diag.Error) {
	cql := []byte(text)
	explained := map[int]bool{} // by the statement's start
	commandEnd, explaining := 0, (*diag.Span)(nil)
	starts := true
	for at, piece := range pieces(text) {
		word := strings.ToLower(piece[:min(len(piece), len("consistency "))])
		switch {
		case at < commandEnd || isBlank(piece):
			continue
		case starts && explaining == nil && word == "explain":
			explaining = &diag.Span{Start: at, End: at + len(piece)}
			copy(cql[at:], "       ")
			continue
		case starts && explaining == nil && commands[word] != nil:
			var arguments []string
			arguments, commandEnd = commandAt(text, at+len(piece))
			span := diag.Span{Start: at, End: commandEnd}
			command, mistake := commands[word](arguments)
			if steps = append(steps, step{Span: span, command: command}); mistake != nil {
				mistakes = append(mistakes, mistake.At(span))
			}
			copy(cql[at:], bytes.Repeat([]byte(" "), commandEnd-at))
			continue
		case explaining != nil && piece != ";":
			explained[at], explaining = true, nil
		}
		starts = piece == ";"
	}
	if explaining != nil {
		mistakes = append(mistakes, diag.Invalidf("EXPLAIN needs a statement after it").At(explaining))
	}
	statements, syntaxErrors := syntax.ParseFile(string(cql))
	for _, statement := range statements {
		span := statement.Statement.Pos()
		if steps = append(steps, step{span, statement, explained[span.Start], nil}); len(statement.Markers) > 0 && !explained[span.Start] {
			mistakes = append(mistakes, diag.Invalidf("the shell has no value to bind to this marker").
				At(statement.Markers[0]).Hintf("Write the value in its place."))
		}
	}
	mistakes = append(mistakes, syntaxErrors...)
	slices.SortStableFunc(steps, func(a, b step) int { return a.Start - b.Start })
	slices.SortStableFunc(mistakes, func(a, b *diag.Error) int { return a.Span.Start - b.Span.Start })
	return steps, mistakes
}

// commandAt returns the words from a position up to a semicolon or the line's end.
func commandAt(text string, start int) (words []string, end int) {
	for at, piece := range pieces(text[start:]) {
		switch {
		case piece == ";":
			return words, start + at + 1
		case strings.ContainsAny(piece, "\r\n"):
			return words, start + at
		case !isBlank(piece):
			words = append(words, strings.ToUpper(piece))
		}
	}
	return words, len(text)
}

// pieces cuts a text into comments, quoted runs, words and single bytes, each with
// its position. That is enough to tell where statements start.
func pieces(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for at := 0; at < len(text); {
			piece := text[at : at+pieceLength(text[at:])]
			if !yield(at, piece) {
				return
			}
			at += len(piece)
		}
	}
}

var enclosures = [][2]string{{"'", "'"}, {`"`, `"`}, {"$$", "$$"}, {"/*", "*/"}}

func pieceLength(text string) int {
	end := -1
	switch i := slices.IndexFunc(enclosures, func(e [2]string) bool { return strings.HasPrefix(text, e[0]) }); {
	case i >= 0:
		if inner, _, closed := strings.Cut(text[len(enclosures[i][0]):], enclosures[i][1]); closed {
			end = len(enclosures[i][0]) + len(inner) + len(enclosures[i][1])
		}
	case isLineComment(text):
		end = strings.IndexAny(text, "\r\n")
	case strings.HasPrefix(text, diag.ByteOrderMark):
		end = len(diag.ByteOrderMark)
	case isWordRune(rune(text[0])):
		end = strings.IndexFunc(text, func(r rune) bool { return !isWordRune(r) })
	default:
		end = 1
	}
	if end < 0 {
		return len(text)
	}
	return end
}

func isWordRune(r rune) bool {
	return r == '_' || r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

func isLineComment(text string) bool {
	return strings.HasPrefix(text, "--") || strings.HasPrefix(text, "//")
}

func isBlank(piece string) bool {
	return strings.TrimSpace(piece) == "" || piece == diag.ByteOrderMark || isLineComment(piece) || strings.HasPrefix(piece, "/*")
}

// isWhole reports whether typed ends with a command, or with a semicolon that ends
// a statement and is not inside a string or a batch. Only then is a statement put
// after it no mistake.
func isWhole(typed string) bool {
	steps, mistakes := parseScript(typed + "USE next")
	if len(mistakes) == 0 {
		return len(steps) > 0 && steps[len(steps)-1].Start == len(typed) && !steps[len(steps)-1].explain
	}
	// A mistake that more text cannot mend need not wait for it.
	last, open := "", false
	for at, piece := range pieces(typed) {
		if !isBlank(piece) {
			last = piece
			open = !slices.ContainsFunc(steps, func(s step) bool { return s.statement == nil && s.Start <= at && at < s.End })
		}
	}
	return mistakes[0].Span.End < len(typed) && (last == ";" || !open)
}

// oneLine returns what was typed as a single line that means the same, or false
// if a line break is part of a value.
func oneLine(typed string) (string, bool) {
	var line strings.Builder
	spaced := false
	for _, piece := range pieces(typed) {
		switch {
		case isBlank(piece):
			spaced = line.Len() > 0
			continue
		case strings.ContainsAny(piece, "\r\n"):
			return "", false
		case spaced:
			line.WriteByte(' ')
		}
		line.WriteString(piece)
		spaced = false
	}
	return line.String(), true
}
