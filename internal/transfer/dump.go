package transfer

import (
	"context"
	"io"
	"strings"

	"github.com/partita-db/partita/internal/bulk"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/scan"
)

// Dump writes a table's rows, in the order of their tokens.
type Dump struct {
	*Table
	Format bulk.Format
	// Names are those of the columns to write; all, if there are none.
	Names []string
	// Progress is told the rows so far, and about what share of all they are.
	Progress func(rows int64, share float64)
}

// Run returns the number of rows that it wrote.
func (d Dump) Run(ctx context.Context, out io.Writer) (rows int64, err error) {
	columns, err := d.chosen()
	if err != nil {
		return 0, err
	}
	text, stored := d.query(columns)
	s := scan.Scan{Runner: d.db, Consistency: d.db.Reads}
	if s.Statement, err = d.prepare(ctx, text); err != nil {
		return 0, err
	}
	w := bulk.Writer{Format: d.Format, Columns: d.describe(columns)}
	lines := w.AppendHeader(nil)
	err = s.InOrder(ctx, func(page [][][]byte, share float64) error {
		for _, row := range page {
			if len(row) > len(columns) && row[len(columns)] == nil {
				continue // the marker of a row that is gone
			}
			for i, c := range stored {
				row[i] = c.Decode(row[i])
			}
			lines, rows = w.AppendRow(lines, row), rows+1
		}
		d.Progress(rows, share)
		_, err := out.Write(lines)
		lines = lines[:0]
		return err
	})
	if err == nil && len(lines) > 0 {
		_, err = out.Write(lines)
	}
	return rows, err
}

func (d Dump) chosen() ([]*schema.Column, error) {
	if len(d.Names) == 0 {
		return d.fileColumns(), nil
	}
	var columns []*schema.Column
	for _, name := range d.Names {
		if d.Column(name) == nil {
			name = strings.ToLower(strings.TrimSpace(name))
		}
		c, err := d.Resolve(syntax.Ident{Name: name})
		if err != nil {
			return nil, err
		}
		columns = append(columns, c)
	}
	return columns, nil
}

// query returns the SELECT of one range of tokens. For an entity it reads the
// source table, and also returns how that stores the columns.
func (d Dump) query(columns []*schema.Column) (text string, stored []*layout.Column) {
	table, selected, key := d.Name, spell(columns, "%s"), spell(d.PartitionKey, "%s")
	if d.entity != nil {
		table, key = d.source.Name, layout.QuotedNames(d.source.Partition)
		for i, c := range columns {
			stored = append(stored, d.source.Find(model.Field{Column: d.entity.Column(c.Name)}))
			selected[i] = syntax.QuoteName(stored[i].Name)
		}
		if live := d.source.Regular(layout.Live); live != nil && d.cluster {
			selected = append(selected, syntax.QuoteName(live.Name))
		}
	}
	return "SELECT " + strings.Join(selected, ", ") + " FROM " + syntax.QuoteName(table) + " WHERE " + scan.Condition(key), stored
}
