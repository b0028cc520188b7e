package shell

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/partita-db/partita/internal/bulk"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// Format is a way to print rows.
type Format string

// The formats. JSON is one object a line.
const (
	Table Format = "table"
	CSV   Format = "csv"
	JSON  Format = "json"
)

// printer formats the pages of one statement.
type printer interface {
	appendPage(dst []byte, page *Page) []byte
}

func (s *Shell) newPrinter(statement *syntax.Parsed) printer {
	_, describes := statement.Statement.(*syntax.Describe)
	switch {
	case s.Format == CSV:
		return &csvPrinter{escape: s.Terminal}
	case s.Format == JSON:
		return jsonPrinter{}
	case describes:
		return &schemaPrinter{}
	}
	return &tablePrinter{}
}

// isControl reports whether a terminal would act on r and not show it.
func isControl(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// appendVisible appends text with its control characters escaped as in JSON, and
// any byte that is not UTF-8 replaced.
func appendVisible(dst, text []byte) []byte {
	for _, r := range string(text) {
		switch {
		case !isControl(r):
			dst = utf8.AppendRune(dst, r)
		case r == '\n':
			dst = append(dst, `\n`...)
		case r == '\r':
			dst = append(dst, `\r`...)
		case r == '\t':
			dst = append(dst, `\t`...)
		default:
			dst = fmt.Appendf(dst, `\u%04x`, r)
		}
	}
	return dst
}

// appendVisibleLines is appendVisible for text whose line breaks are layout.
func appendVisibleLines(dst, text []byte) []byte {
	for line := range bytes.Lines(text) {
		dst = append(appendVisible(dst, bytes.TrimSuffix(line, []byte("\n"))), '\n')
	}
	return dst
}

// Visible is a Writer for whole lines that go to a terminal.
type Visible struct{ io.Writer }

func (v Visible) Write(lines []byte) (int, error) {
	_, err := v.Writer.Write(appendVisibleLines(nil, lines))
	return len(lines), err
}

type jsonPrinter struct{}

func (jsonPrinter) appendPage(dst []byte, page *Page) []byte {
	var object []byte
	for _, row := range page.Rows {
		object = append(object[:0], '{')
		for i, column := range page.Columns {
			if i > 0 {
				object = append(object, ", "...)
			}
			object = append(types.AppendJSONString(object, []byte(column.Name)), ": "...)
			object = column.Type.AppendJSON(object, row[i])
		}
		// Controls can stand only inside strings, where their escapes are valid.
		dst = append(appendVisible(dst, object), '}', '\n')
	}
	return dst
}

// csvPrinter writes null as nothing, and the empty value as "".
type csvPrinter struct {
	escape bool
	headed bool
	field  []byte
}

func (p *csvPrinter) appendPage(dst []byte, page *Page) []byte {
	if !p.headed {
		p.headed = true
		for i, column := range page.Columns {
			dst = p.appendField(dst, types.Text, []byte(column.Name), i == len(page.Columns)-1)
		}
	}
	for _, row := range page.Rows {
		for i, value := range row {
			dst = p.appendField(dst, page.Columns[i].Type, value, i == len(row)-1)
		}
	}
	return dst
}

func (p *csvPrinter) appendField(dst []byte, t *types.Type, value []byte, last bool) []byte {
	if value != nil {
		p.field = bulk.AppendCell(p.field[:0], t, value)
		if p.escape {
			p.field = appendVisible(nil, p.field)
		}
		dst = bulk.AppendField(dst, p.field)
	}
	if last {
		return append(dst, '\n')
	}
	return append(dst, ',')
}

// schemaPrinter prints the statements of a DESCRIBE as they would be typed, and
// a DESCRIBE that only lists names as a table.
type schemaPrinter struct{ list tablePrinter }

func (p *schemaPrinter) appendPage(dst []byte, page *Page) []byte {
	i := slices.IndexFunc(page.Columns, func(c schema.ColumnSpec) bool { return c.Name == "create_statement" })
	if i < 0 {
		return p.list.appendPage(dst, page)
	}
	for _, row := range page.Rows {
		dst = append(appendVisibleLines(dst, row[i]), '\n')
	}
	return dst
}
