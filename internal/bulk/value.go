package bulk

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/types"
)

func notUTF8() *Error { return fault("Save the file as UTF-8.", "the text is not UTF-8") }

// value reads a cell as a person or a spreadsheet may have spelled it.
func (f *file) value(column int, text string) ([]byte, error) {
	c := f.columns[column]
	v, err := f.cell(c.Type, text)
	return v, inColumn(err, c)
}

func inColumn(err error, c Column) error {
	if e, ok := errors.AsType[*Error](err); ok {
		e.Column = c.Name
	}
	return err
}

var booleans = map[string]bool{
	"true": true, "t": true, "yes": true, "y": true, "1": true, "false": false, "f": false, "no": false, "n": false, "0": false,
}

func (h *habits) cell(t *types.Type, text string) (v []byte, err error) {
	if !utf8.ValidString(text) {
		return nil, notUTF8()
	}
	if t.IsText() {
		return parse(t, text)
	}
	text = strings.TrimSpace(text)
	if text == "" || text == `\N` || strings.EqualFold(text, "null") {
		return nil, nil
	}
	if strings.HasPrefix(text, rawPrefix) {
		return raw(t, text)
	}
	switch t.Kind {
	case types.KindBoolean:
		if b, ok := booleans[strings.ToLower(text)]; ok {
			return types.Bool(b), nil
		}
		return nil, fault("Write true or false, or leave it empty.", "%s is not a boolean", quote(text))
	case types.KindDate, types.KindTimestamp:
		return h.instant(t, text)
	case types.KindTime:
		text = clock(text)
	}
	if t.IsNumber() {
		if text, err = h.plainNumber(t, text); err != nil {
			return nil, err
		}
	}
	return h.exact(t, text)
}

// exact reads a value as a program writes it: in JSON, or as cqlsh shows it.
func (h *habits) exact(t *types.Type, text string) ([]byte, error) {
	switch {
	case !t.IsText() && strings.HasPrefix(text, rawPrefix):
		return raw(t, text)
	case !t.IsNative():
		return h.composite(t, text)
	case t.IsNumber():
		return number(t, text)
	case t.IsText(), t.Kind == types.KindTime, t.Kind == types.KindBlob, t.Kind == types.KindInet,
		t.Kind == types.KindDuration, t.Kind == types.KindUUID, t.Kind == types.KindTimeUUID:
		return parse(t, text)
	}
	return h.cell(t, text)
}

func parse(t *types.Type, text string) ([]byte, error) {
	v, err := t.Parse(text)
	if err != nil {
		return nil, fault(strings.TrimSpace(diag.From(err).Hint+" Leave a missing value empty."), "%s is not a valid %s", quote(text), t)
	}
	return v, nil
}

// raw reads a value that is given by its bytes.
func raw(t *types.Type, text string) ([]byte, error) {
	digits, named := strings.CutPrefix(text, rawPrefix+t.Kind.String()+"(0x")
	digits, closed := strings.CutSuffix(digits, ")")
	v, err := hex.DecodeString(digits)
	if !named || !closed || err != nil || t.Validate(v) != nil {
		return nil, fault("Leave a missing value empty.", "%s is not a valid %s", quote(text), t)
	}
	return v, nil
}

// composite reads a collection, tuple, vector or user type.
func (h *habits) composite(t *types.Type, text string) ([]byte, error) {
	malformed := func() error {
		return fault("Write it in JSON or as in CQL, such as [1, 2] or {'a': 1}.", "%s is not a valid %s", quote(text), t)
	}
	items, ok := splitItems(make([]string, 0, 8), text)
	sized := t.Kind == types.KindTuple || t.Kind == types.KindVector
	if !ok || sized && len(items) != max(len(t.Elems), t.Dimension) {
		return nil, malformed()
	}
	parts := make([][]byte, len(t.Fields), max(len(t.Fields), 2*len(items)))
	for _, item := range items {
		texts := []string{item}
		if t.Kind == types.KindMap || t.Kind == types.KindUser {
			if texts = splitEntry(item); texts == nil {
				return nil, malformed()
			}
		}
		if t.Kind == types.KindUser {
			if err := h.setField(t, parts, unquote(texts[0]), texts[1]); err != nil {
				return nil, err
			}
			continue
		}
		for _, text := range texts {
			part, err := h.part(t.Part(len(parts)), text)
			if err != nil {
				return nil, err
			}
			if parts = append(parts, part); part == nil && t.Kind != types.KindTuple {
				return nil, fault("Remove it.", "a %s cannot hold null", t.Kind)
			}
		}
	}
	if len(items) > 1 {
		parts = t.Sort(parts)
	}
	return t.Join(make([]byte, 0, 8+2*len(text)), parts), nil
}

func (h *habits) setField(t *types.Type, parts [][]byte, name, text string) (err error) {
	i := t.FieldIndex(name)
	if i < 0 {
		i = slices.IndexFunc(t.Fields, func(field string) bool { return simplify(field) == simplify(name) })
	}
	if i < 0 {
		return fault("Its fields are "+strings.Join(t.Fields, ", ")+".", "%s has no field %s", t, quote(name))
	}
	parts[i], err = h.part(t.Elems[i], text)
	return err
}

func (h *habits) part(t *types.Type, text string) ([]byte, error) {
	if text == "" || text == "null" {
		return nil, nil
	}
	return h.exact(t, unquote(text))
}

// unquote returns the content of a string of CQL or JSON, and other text as it is.
func unquote(text string) string {
	if len(text) > 1 && text[0] == '\'' && text[len(text)-1] == '\'' {
		return strings.ReplaceAll(text[1:len(text)-1], "''", "'")
	}
	if len(text) > 1 && text[0] == '"' && strings.IndexAny(text[1:], `"\`) == len(text)-2 && text[len(text)-1] == '"' {
		return text[1 : len(text)-1]
	}
	var content string
	if strings.HasPrefix(text, `"`) && json.Unmarshal([]byte(text), &content) == nil {
		return content
	}
	return text
}

// splitItems appends to items what commas separate inside a pair of brackets.
func splitItems(items []string, text string) (_ []string, ok bool) {
	if len(text) < 2 || !slices.Contains([]string{"[]", "{}", "()"}, text[:1]+text[len(text)-1:]) {
		return nil, false
	}
	for rest := strings.TrimSpace(text[1 : len(text)-1]); rest != ""; {
		end := indexOutside(rest, ",")
		if end < 0 {
			return nil, false
		}
		items, rest = append(items, strings.TrimSpace(rest[:end])), rest[min(end+1, len(rest)):]
	}
	return items, true
}

// splitEntry returns a key and its value, or nil. cqlsh leaves a time unquoted,
// so a colon with a space after it is preferred.
func splitEntry(item string) []string {
	for _, colon := range []string{": ", ":"} {
		if at := indexOutside(item, colon); at >= 0 && at < len(item) {
			return []string{strings.TrimSpace(item[:at]), strings.TrimSpace(item[at+1:])}
		}
	}
	return nil
}

// indexOutside returns the first place of mark outside quotes and brackets, or
// else the text's length. It returns -1 if those do not close.
func indexOutside(text, mark string) int {
	var inQuote byte
	depth := 0
	for i := 0; i < len(text); i++ {
		switch b := text[i]; {
		case inQuote == '"' && b == '\\':
			i++
		case inQuote != 0:
			if b == inQuote {
				inQuote = 0
			}
		case b == '\'', b == '"':
			inQuote = b
		case b == '[', b == '{', b == '(':
			depth++
		case b == ']', b == '}', b == ')':
			depth--
		case depth == 0 && b == mark[0] && strings.HasPrefix(text[i:], mark):
			return i
		}
	}
	if depth != 0 || inQuote != 0 {
		return -1
	}
	return len(text)
}
