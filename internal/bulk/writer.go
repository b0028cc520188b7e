package bulk

import (
	"bytes"
	"encoding/hex"
	"math"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// Format is a kind of file.
type Format string

// The formats.
const (
	CSV       Format = "csv"
	JSONLines Format = "json"
)

// FormatOf returns the format that a file's name suggests.
func FormatOf(name string) Format {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".jsonl", ".ndjson", ".json":
		return JSONLines
	}
	return CSV
}

// Writer spells rows so that a Reader gives the same values back, and has
// nothing to infer.
type Writer struct {
	Format  Format
	Columns []Column
	field   []byte
}

// AppendHeader appends what comes before the rows. In CSV the first name is always
// quoted, which changes nothing for other programs and tells a Reader who wrote it.
func (w *Writer) AppendHeader(dst []byte) []byte {
	if w.Format == JSONLines {
		return dst
	}
	for i, c := range w.Columns {
		dst = append(appendQuoted(dst, AppendCell(nil, types.Text, []byte(c.Name)), i == 0), ',')
	}
	return append(dst[:len(dst)-1], '\n')
}

// AppendRow appends a line.
func (w *Writer) AppendRow(dst []byte, values [][]byte) []byte {
	if w.Format == JSONLines {
		return w.appendObject(dst, values)
	}
	for i, c := range w.Columns {
		if values[i] != nil {
			w.field = AppendCell(w.field[:0], c.Type, values[i])
			dst = AppendField(dst, w.field)
		}
		dst = append(dst, ',')
	}
	return append(dst[:len(dst)-1], '\n')
}

func (w *Writer) appendObject(dst []byte, values [][]byte) []byte {
	dst = append(dst, '{')
	for i, c := range w.Columns {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = append(types.AppendJSONString(dst, []byte(c.Name)), ": "...)
		dst = appendPart(dst, c.Type, values[i], JSONLines)
	}
	return append(dst, '}', '\n')
}

// AppendCell appends a value that is not null, as a spreadsheet's cell should
// hold it: never as a formula.
func AppendCell(dst []byte, t *types.Type, v []byte) []byte {
	start := len(dst)
	dst = appendValue(dst, t, v, CSV)
	if startsFormula(dst[start:]) && !isPlainNumber(t, v) {
		return slices.Insert(dst, start, '\'')
	}
	return dst
}

// AppendField appends a cell in the quotes that CSV needs. The empty one has them
// too, since nothing at all is null.
func AppendField(dst, cell []byte) []byte { return appendQuoted(dst, cell, false) }

// Quotes also go around what a spreadsheet of another locale would split at.
var needQuotes = stopAt(`"` + separators)

func needsQuotes(cell []byte) bool {
	return len(cell) == 0 || len(bytes.TrimSpace(cell)) < len(cell) || cell[0] == '`' ||
		slices.ContainsFunc(cell, func(b byte) bool { return needQuotes[b] })
}

func appendQuoted(dst, cell []byte, always bool) []byte {
	if !always && !needsQuotes(cell) {
		return append(dst, cell...)
	}
	return appendEnclosed(dst, cell, '"')
}

// appendEnclosed appends text between quotes, doubling those within.
func appendEnclosed(dst, text []byte, quote byte) []byte {
	dst = append(dst, quote)
	for at := bytes.IndexByte(text, quote); at >= 0; at = bytes.IndexByte(text, quote) {
		dst, text = append(append(dst, text[:at+1]...), quote), text[at+1:]
	}
	return append(append(dst, text...), quote)
}

// isPlainNumber reports whether a value is written in digits.
func isPlainNumber(t *types.Type, v []byte) bool {
	return t.IsNumber() && len(v) > 0 && (!t.IsFloat() || math.Abs(types.AsFloat(v)) <= math.MaxFloat64)
}

// rawPrefix starts a value given by its bytes, as in blob_as_int(0x).
const rawPrefix = "blob_as_"

// hasText reports whether a value has a text that reads back as the same.
func hasText(t *types.Type, v []byte) bool {
	switch {
	case len(v) == 0:
		return t.IsText() || t.Kind == types.KindBlob
	case t.Kind == types.KindTimestamp:
		year := time.UnixMilli(types.AsInt(v)).UTC().Year()
		return 1 <= year && year <= 9999
	case t.Kind == types.KindTime:
		return uint64(types.AsInt(v)) < uint64(24*time.Hour)
	case t.Kind == types.KindInet:
		address, _ := netip.AddrFromSlice(v)
		return !address.Is4In6()
	}
	return true
}

// appendValue appends a value that is not null, without quotes around it.
func appendValue(dst []byte, t *types.Type, v []byte, format Format) []byte {
	switch {
	case !hasText(t, v):
		dst = append(append(append(dst, rawPrefix...), t.Kind.String()...), "(0x"...)
		return append(hex.AppendEncode(dst, v), ')')
	case t.IsNative():
		return t.AppendText(dst, v)
	}
	return appendComposite(dst, t, v, format)
}

// appendComposite writes JSON in JSON Lines, and in CSV a literal of CQL.
func appendComposite(dst []byte, t *types.Type, v []byte, format Format) []byte {
	brackets := "[]"
	switch {
	case t.Kind == types.KindMap, t.Kind == types.KindUser, t.Kind == types.KindSet && format == CSV:
		brackets = "{}"
	case t.Kind == types.KindTuple && format == CSV:
		brackets = "()"
	}
	var room [16][]byte
	parts, _ := t.Split(room[:0], v) // the database has validated it
	for (t.Kind == types.KindTuple || t.Kind == types.KindUser) && len(parts) < len(t.Elems) {
		parts = append(parts, nil)
	}
	dst = append(dst, brackets[0])
	for i, part := range parts {
		if t.Kind == types.KindMap && i%2 == 1 {
			dst = append(dst, ": "...)
		} else if i > 0 {
			dst = append(dst, ", "...)
		}
		if t.Kind == types.KindUser {
			dst = append(appendFieldName(dst, t.Fields[i], format), ": "...)
		}
		if t.Kind == types.KindMap && i%2 == 0 && format == JSONLines { // a key must be a string
			dst = types.AppendJSONString(dst, appendValue(nil, t.Part(i), part, format))
		} else {
			dst = appendPart(dst, t.Part(i), part, format)
		}
	}
	return append(dst, brackets[1])
}

func appendFieldName(dst []byte, name string, format Format) []byte {
	if format == CSV && syntax.QuoteName(name) == name {
		return append(dst, name...)
	}
	return types.AppendJSONString(dst, []byte(name))
}

// appendPart appends a value that stands among others, and so may need quotes.
func appendPart(dst []byte, t *types.Type, v []byte, format Format) []byte {
	switch {
	case v == nil:
		return append(dst, "null"...)
	case t.IsText() && format == JSONLines:
		return types.AppendJSONString(dst, v)
	case t.IsText():
		return appendEnclosed(dst, v, '\'')
	case format == JSONLines && (!hasText(t, v) || t.IsNative() && t.Kind != types.KindBoolean && !isPlainNumber(t, v)):
		return append(appendValue(append(dst, '"'), t, v, format), '"')
	case t.IsNative() && hasText(t, v):
		return t.AppendLiteral(dst, v)
	}
	return appendValue(dst, t, v, format)
}
