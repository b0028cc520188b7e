package design

import (
	"fmt"
	"strings"

	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/prose"
)

// summary writes a result down for golden files.
func summary(r *Result) string {
	var b strings.Builder
	for _, t := range r.Tables {
		if t.Role == layout.Support {
			fmt.Fprintf(&b, "%s %s\n", t.Purpose, outline(t.Table))
			continue
		}
		fmt.Fprintf(&b, "%s %s\n    largest: %s rows, %s cells, %s bytes. %s\n", t.Role, outline(t.Table),
			prose.Number(t.Largest.Rows), prose.Number(t.Largest.Cells), prose.Number(t.Largest.Bytes), t.Why)
	}
	for _, q := range r.Queries {
		fmt.Fprintf(&b, "%s: %s; %s", q.Name, strings.Join(q.Tables, ", "), prose.Count(q.Requests, "request"))
		if w := q.Writing; w != nil {
			fmt.Fprintf(&b, "; %s; touches %s", w.Path, prose.Number(w.MeanFanOut))
		}
		b.WriteString("\n")
		if q.Reading != nil {
			for _, rejection := range q.Reading.Rejected {
				fmt.Fprintf(&b, "    not %s. %s\n", rejection.What, rejection.Why)
			}
		}
	}
	for _, w := range r.Warnings {
		fmt.Fprintf(&b, "warning: %s\n", w.Message)
	}
	return strings.ReplaceAll(b.String(), " \n", "\n")
}

// outline writes a table as name ((partition), clustering) columns, leaving out
// the store's bookkeeping.
func outline(t *layout.Table) string {
	names := func(columns []layout.Column) (list []string) {
		for _, c := range columns {
			switch {
			case c.Kind == layout.HashBucket:
				list = append(list, fmt.Sprintf("%s/%d", c.Name, c.Buckets))
			case c.Descending:
				list = append(list, c.Name+" desc")
			case !strings.HasPrefix(c.Name, "partita_"):
				list = append(list, c.Name)
			}
		}
		return list
	}
	key := append([]string{"(" + strings.Join(names(t.Partition), ", ") + ")"}, names(t.Clustering)...)
	return strings.TrimSpace(fmt.Sprintf("%s (%s) %s", t.Name, strings.Join(key, ", "), strings.Join(names(t.Columns), ", ")))
}
