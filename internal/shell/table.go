package shell

import (
	"bytes"
	"fmt"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
)

// widestPadding keeps one huge value from padding every row of its page.
const widestPadding = 120

// tablePrinter aligns columns. It holds only a page at a time, so it repeats the
// header when a later page needs wider columns.
type tablePrinter struct {
	widths []int
	rows   int
}

func (p *tablePrinter) appendPage(dst []byte, page *Page) []byte {
	header := make([][]byte, len(page.Columns))
	for i, column := range page.Columns {
		header[i] = appendVisible(nil, []byte(column.Name))
	}
	widened := p.fit(header)
	var text []byte
	for _, row := range page.Rows {
		for i, value := range row {
			text = page.Columns[i].Type.AppendText(text[:0], value)
			row[i] = appendVisible(nil, text)
		}
		widened = p.fit(row) || widened
	}
	if widened {
		dst = p.appendHeader(dst, page.Columns, header)
	}
	for _, row := range page.Rows {
		dst = p.appendLine(dst, page.Columns, row)
	}
	p.rows += len(page.Rows)
	switch {
	case len(page.PagingState) > 0:
		return dst
	case p.rows == 1:
		return append(dst, "(1 row)\n"...)
	}
	return fmt.Appendf(dst, "(%d rows)\n", p.rows)
}

// fit widens the columns to hold a line, and reports whether it had to.
func (p *tablePrinter) fit(cells [][]byte) (widened bool) {
	if p.widths == nil {
		p.widths = make([]int, len(cells))
	}
	for i, cell := range cells {
		if w := min(displayWidth(cell), widestPadding); w > p.widths[i] {
			p.widths[i], widened = w, true
		}
	}
	return widened
}

func (p *tablePrinter) appendHeader(dst []byte, columns []schema.ColumnSpec, names [][]byte) []byte {
	if p.rows > 0 {
		dst = append(dst, '\n')
	}
	dst = p.appendLine(dst, columns, names)
	for i, w := range p.widths {
		if i > 0 {
			dst = append(dst, '+')
		}
		dst = append(dst, bytes.Repeat([]byte("-"), w+2)...)
	}
	return append(dst, '\n')
}

func (p *tablePrinter) appendLine(dst []byte, columns []schema.ColumnSpec, cells [][]byte) []byte {
	for i, cell := range cells {
		if i > 0 {
			dst = append(dst, " |"...)
		}
		dst = append(dst, ' ')
		padding := bytes.Repeat([]byte(" "), max(p.widths[i]-displayWidth(cell), 0))
		switch {
		case columns[i].Type.IsNumber():
			dst = append(append(dst, padding...), cell...)
		case i < len(cells)-1:
			dst = append(append(dst, cell...), padding...)
		default:
			dst = append(dst, cell...)
		}
	}
	return append(dst, '\n')
}

func displayWidth(text []byte) int {
	_, cells := diag.Printable(string(text))
	return cells
}
