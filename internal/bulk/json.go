package bulk

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"
)

var looksLikeJSON = regexp.MustCompile("^(?:\\s|(?://|```)[^\r\n]*[\r\n])*(?:\\[\\s*)?\\{\\s*[\"}]")

// jsonRecords reads objects, whether one to a line or in an array.
type jsonRecords struct {
	*file
	lines
	text []byte
}

func (j *jsonRecords) next(values [][]byte) (int, error) {
	line, err := j.object()
	if err != nil {
		return line, err
	}
	if !utf8.Valid(j.text) {
		return line, notUTF8()
	}
	if !json.Valid(j.text) {
		return line, fault(oneObjectEach, "the record is not valid JSON: %v", json.Unmarshal(j.text, &json.RawMessage{}))
	}
	var first error
	members, _ := splitItems(make([]string, 0, len(values)), string(j.text))
	for _, member := range members {
		entry := splitEntry(member)
		name := unquote(entry[0])
		if i := j.find(name); i < 0 {
			err = j.unknown(name)
		} else {
			values[i], err = j.member(i, entry[1])
		}
		first = cmp.Or(first, err)
	}
	return line, first
}

func (j *jsonRecords) source() []byte { return j.raw }

const oneObjectEach = "Write one whole object on each line."

func (j *jsonRecords) member(column int, raw string) ([]byte, error) {
	c := j.columns[column]
	switch {
	case raw == "null":
		return nil, nil
	case raw[0] == '"':
		return j.value(column, unquote(raw))
	}
	v, err := j.exact(c.Type, raw)
	return v, inColumn(err, c)
}

var stopsInJSON = stopAt(`"\{}`)

// object reads the next object into text. One that is cut short ends with its
// line, so that the next is not lost with it.
func (j *jsonRecords) object() (line int, err error) {
	if line, err = j.skipToObject(); err != nil {
		return line, err
	}
	j.text = append(j.text[:0], '{')
	for depth, inString, escaped := 1, false, false; depth > 0; {
		if !escaped {
			j.text = append(j.text, j.readPlain(stopsInJSON)...)
		}
		b, err := j.read()
		if err != nil && !errors.Is(err, io.EOF) {
			return line, err
		}
		if next, _ := j.in.Peek(1); err != nil || isLineEnd(b) && (inString || string(next) == "{") {
			break
		}
		if j.text = append(j.text, b); len(j.text) > maxRecord {
			return line, fault(oneObjectEach, "the record is larger than %d MiB", maxRecord>>20).fatal()
		}
		switch {
		case escaped:
			escaped = false
		case b == '"':
			inString = !inString
		case inString:
			escaped = b == '\\'
		case b == '{':
			depth++
		case b == '}':
			depth--
		}
	}
	return line, nil
}

// skipToObject reads up to an opening brace, past what may stand between objects.
func (j *jsonRecords) skipToObject() (int, error) {
	for {
		j.raw = j.raw[:0]
		b, err := j.read()
		if err != nil || b == '{' {
			return j.line, err
		}
		if strings.IndexByte(" \t\r\n,[]", b) >= 0 {
			continue
		}
		line, aside := j.line, b == '`' || b == '/' && j.accept('/')
		for err == nil && !isLineEnd(b) {
			b, err = j.read()
		}
		if !aside {
			return line, fault(oneObjectEach, "the line is not a JSON object")
		}
	}
}
