package report

import (
	"embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/design"
	"github.com/partita-db/partita/internal/lists"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/prose"
)

// The browser lays out everything on the page, the diagram included, so no name
// in any font can run into another. Only shapes are SVG.
//
//go:embed page.html page.css
var pageFiles embed.FS

var page = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page.html").Funcs(template.FuncMap{
		"name": breakable, "number": prose.Number, "count": prose.Count, "bytes": prose.Bytes,
		"measures": measures, "rules": rules, "entityFigures": entityFigures, "columnFigures": columnFigures,
		"fanOutWidth": fanOutWidth, "assumedAdvice": func() string { return assumedAdvice },
	}).ParseFS(pageFiles, "page.html", "page.css"))
})

func writePage(w io.Writer, d *document) error { return page().Execute(w, d) }

var longWord = regexp.MustCompile(`[\w&;]{28,}`)

// breakable escapes a text, and lets a line break after the parts of a long name or type.
func breakable(text string) template.HTML {
	return template.HTML(longWord.ReplaceAllStringFunc(template.HTMLEscapeString(text), func(word string) string {
		return strings.NewReplacer("_", "_<wbr>", "&lt;", "&lt;<wbr>").Replace(word)
	}))
}

// measure is one bar of the plot of partition sizes. Its places are percentages
// of an axis on which each step multiplies.
type measure struct {
	Mean, Largest              string
	MeanAt, LargestAt, LimitAt string
	Ticks                      []string
	Over                       bool
}

// measures plots a table's rows, cells and bytes.
func measures(t *design.Table) []measure {
	plot := func(mean, largest, limit float64, spell func(float64) string) measure {
		end := limit * 10
		m := measure{
			Mean: spell(mean), Largest: spell(largest), Over: largest > limit,
			MeanAt: logPlace(mean, end), LargestAt: logPlace(largest, end), LimitAt: logPlace(limit, end),
		}
		for tick := 1.0; tick < limit; tick *= 10 {
			m.Ticks = append(m.Ticks, logPlace(tick, end))
		}
		return m
	}
	return []measure{
		plot(t.Mean.Rows, t.Largest.Rows, design.Limits.Rows, prose.Number),
		plot(t.Mean.Cells, t.Largest.Cells, design.Limits.Cells, prose.Number),
		plot(t.Mean.Bytes, t.Largest.Bytes, design.Limits.Bytes, prose.Bytes),
	}
}

// logPlace places v on an axis from 1 to end, with a margin in which the mark of
// the least value shows.
func logPlace(v, end float64) string {
	const margin = 4
	return fmt.Sprintf("%.1f%%", margin+(100-2*margin)*math.Log(min(max(v, 1), end))/math.Log(end))
}

func fanOutWidth(rows float64) string { return logPlace(rows*2, 2000) }

// rules returns what the model says of a column besides its type and figures.
func rules(c *model.Column) []string {
	var list []string
	if r, _ := c.Reference(); r != nil {
		list = append(list, "→ "+r.Parent.Name)
	}
	for _, u := range c.Entity.Uniques {
		if u.Columns[0] == c && len(u.Columns) > 1 {
			list = append(list, "unique with "+prose.List(lists.Map(u.Columns[1:], func(c *model.Column) string { return c.Name })))
		} else if u.Columns[0] == c {
			list = append(list, "unique")
		}
	}
	if c.NotNull && !c.IsKey() {
		list = append(list, "not null")
	}
	if c.Immutable && !c.IsKey() {
		list = append(list, "immutable")
	}
	if c.PerDay > 0 {
		list = append(list, "rises by "+prose.Number(c.PerDay)+" a day")
	}
	if c.Default != nil {
		list = append(list, "default "+syntax.Format(c.Default))
	}
	return list
}

// Shows reports whether a column's figure is known, or assumed and then used.
func (d *document) Shows(c *model.Column, f namedFigure) bool {
	return !f.Assumed || f.Name == "BYTES" || slices.ContainsFunc(d.Assumed, func(assumed figures) bool {
		return assumed.Subject == c.String() && slices.ContainsFunc(assumed.Values, func(v string) bool { return strings.HasPrefix(v, f.Name) })
	})
}

// Limits returns the limits on a partition, for the template.
func (*document) Limits() design.Size { return design.Limits }

// Horizon returns the years that the sizes look ahead, for the template.
func (*document) Horizon() int { return design.HorizonYears }
