package bulk

import (
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// Backslash says what a backslash in a CSV file is.
type Backslash string

// The meanings of a backslash.
const (
	Literal Backslash = "literal" // itself, as spreadsheets write it
	Cqlsh   Backslash = "cqlsh"   // an escape, as COPY TO writes it
)

// field is one value of a CSV record.
type field struct {
	text   string // without the spaces outside its quotes
	padded string // with them, if it has no quotes
	quoted bool
}

// splitter cuts CSV into records. encoding/csv knows neither cqlsh's escapes nor
// whether a field was quoted, and has no bound on a record's size.
type splitter struct {
	lines
	*habits
	separator byte
	fields    []field
	text      []byte
}

var (
	stopsInQuotes = stopAt(`"\`)
	stopsOutside  = stopAt(`\` + separators)
)

// record returns the next record that is not blank, borrowed until the next call,
// and the line on which it starts.
func (s *splitter) record() (fields []field, line int, err error) {
	for {
		s.fields, s.raw, line = s.fields[:0], s.raw[:0], s.line
		blank := true
		for end := s.separator; end == s.separator; {
			var f field
			if f, end, err = s.field(); err != nil && !errors.Is(err, io.EOF) {
				return nil, line, err
			}
			s.fields, blank = append(s.fields, f), blank && f.text == "" && (!f.quoted || !s.dumped)
		}
		if fence := len(s.fields) == 1 && !s.fields[0].quoted && strings.HasPrefix(s.fields[0].text, "```"); !blank && !fence {
			return s.fields, line, nil
		}
		if err != nil {
			return nil, line, err
		}
	}
}

// field reads a field and the byte that ends it.
func (s *splitter) field() (f field, end byte, err error) {
	s.text = s.text[:0]
	for len(s.raw) <= maxRecord && s.accept(' ') {
		s.text = append(s.text, ' ')
	}
	if f.quoted = s.accept('"'); f.quoted {
		s.text = s.text[:0]
	}
	inside, kept := f.quoted, 0
	for {
		stops := stopsOutside
		if inside {
			stops = stopsInQuotes
		}
		s.text = append(s.text, s.readPlain(stops)...)
		if end, err = s.read(); err != nil {
			break
		}
		if len(s.raw) > maxRecord {
			return f, 0, fault("Look for a quote that is never closed.", "the record is larger than %d MiB", maxRecord>>20).fatal()
		}
		if !inside && (end == s.separator || isLineEnd(end)) {
			break
		}
		switch {
		case end == '\\' && s.escapes(inside):
			end, _ = s.read()
		case end == '"' && inside && s.accept('"'):
			s.settle(Literal)
		case end == '"' && inside:
			inside, kept = false, len(s.text)
			continue
		}
		s.text = append(s.text, end)
	}
	if inside && errors.Is(err, io.EOF) {
		return f, 0, fault(`Close it, and write a quote inside a value as "".`, "a quote is never closed").fatal()
	}
	f.text = string(s.text)
	switch after := strings.TrimSpace(f.text[kept:]); {
	case !f.quoted:
		f.text, f.padded = after, f.text
	case after == "":
		f.text = f.text[:kept]
	default: // the quotes were part of the value: "Big" Al
		f = field{text: `"` + f.text[:kept] + `"` + strings.TrimRight(f.text[kept:], " ")}
	}
	if s.Backslash == Cqlsh && strings.Contains(f.text, `\`) {
		f.text, f.padded = shownControl.ReplaceAllStringFunc(f.text, unescape), shownControl.ReplaceAllStringFunc(f.padded, unescape)
	}
	return f, end, err
}

func (s *splitter) settle(meaning Backslash) {
	if s.Backslash == "" {
		s.Backslash = meaning
	}
}

// Before cqlsh escapes a text for CSV, it has already escaped it for display. So
// it writes a backslash as four, a line break as \\n, and a quote as \".
var (
	shownControl  = regexp.MustCompile(`\\(?:[\\ntr]|x[0-9a-f]{2})`)
	cqlshEscapes  = regexp.MustCompile(`\\\\(?:\\\\|[ntrx])|\\"`)
	quoteInMiddle = regexp.MustCompile(`\\"[^",;|\t\r\n]`)
)

func unescape(escape string) string {
	r, _, _, _ := strconv.UnquoteChar(escape, 0)
	return string(r)
}

// escapes reports whether the backslash just read is an escape. The first in a
// file is one if it and all those that follow soon are as cqlsh writes them.
func (s *splitter) escapes(inQuotes bool) bool {
	if s.Backslash == "" {
		ahead, err := s.in.Peek(min(s.in.Size(), lookahead/16))
		text := `\` + string(ahead)
		if err == nil {
			text = strings.TrimRight(text, `\`)
		}
		mayClose := inQuotes && strings.HasPrefix(text, `\"`) && !quoteInMiddle.MatchString(text)
		if mayClose || strings.Contains(cqlshEscapes.ReplaceAllString(text, ""), `\`) {
			s.settle(Literal)
		} else {
			s.settle(Cqlsh)
			s.note("Backslashes are read as cqlsh's escapes; if they are not, pass --backslash literal.")
		}
	}
	return s.Backslash == Cqlsh
}
