package report

import (
	"fmt"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/design"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/lists"
	"github.com/partita-db/partita/internal/prose"
)

const (
	textWidth  = 100
	labelWidth = 14 // with its indentation
)

// printer lays out headings, and labelled paragraphs under them.
type printer struct{ strings.Builder }

func (d *document) text() string {
	var p printer
	p.hanging("", fmt.Sprintf("Design of %s, in keyspace %s", d.File, d.Keyspace))
	p.WriteString("\n")
	for _, sentence := range d.Summary {
		p.hanging("  ", sentence)
	}
	section(&p, "Queries", d.Reads, p.read)
	section(&p, "Writes", d.Writes, p.write)
	section(&p, "Tables", d.Tables, p.table)
	p.figures("Figures from samples", d.Samples, d.Sampled)
	p.figures("Assumed figures", []string{assumedAdvice}, d.Assumed)
	return p.String()
}

const assumedAdvice = "The design rests on these, and the model does not state them. State them, or measure them with --sample."

func section[T any](p *printer, title string, items []T, print func(T)) {
	if len(items) > 0 {
		fmt.Fprintf(p, "\n%s\n%s\n", title, strings.Repeat("=", len(title)))
	}
	for _, item := range items {
		p.WriteString("\n")
		print(item)
	}
}

// hanging prints a paragraph whose later lines are indented as far as its lead.
func (p *printer) hanging(lead, paragraph string) {
	lead, cells := diag.Printable(lead)
	for _, line := range prose.Wrap(paragraph, textWidth-cells) {
		p.WriteString(lead + line + "\n")
		lead = strings.Repeat(" ", cells)
	}
}

// field prints a label and its paragraphs, or nothing if they are empty.
func (p *printer) field(label string, paragraphs ...string) {
	for _, paragraph := range paragraphs {
		lead := fmt.Sprintf("  %-*s", labelWidth-2, label)
		if rest, listed := strings.CutPrefix(paragraph, "- "); listed {
			lead, paragraph = lead+"- ", rest
		}
		p.hanging(lead, paragraph)
		label = ""
	}
}

func (p *printer) statement(s statement) {
	p.hanging(s.Label+" ", fmt.Sprintf("%s, %s a second", s.Name, prose.Number(s.PerSecond)))
	for _, clause := range s.CQL {
		for i, line := range prose.Wrap(clause, textWidth-8) {
			p.WriteString(strings.Repeat(" ", 4+4*min(i, 1)) + line + "\n")
		}
	}
}

func (p *printer) read(r *read) {
	p.statement(r.statement)
	for i, t := range r.Tables {
		p.field(map[bool]string{true: "Table", false: "Then"}[i == 0], t.Name+" "+t.Key)
	}
	p.field("Why", r.Why)
	p.field("Cost", r.Cost)
	p.field("Rejected", lists.Map(r.Rejected, func(r design.Rejection) string { return "- " + r.What + ". " + r.Why })...)
}

func (p *printer) write(w *write) {
	p.statement(w.statement)
	if w.Plan == nil {
		p.field("Table", w.Table)
		p.field("Cost", w.Cost)
		return
	}
	p.field("Path", string(w.Plan.Path)+". "+w.Plan.Why)
	written := lists.Map(w.Plan.Tables, func(t design.Written) string { return fmt.Sprintf("%s (%s)", t.Table.Name, prose.Count(t.Rows, "row")) })
	p.field("Fan-out", prose.List(written)+". "+w.FanOut)
	p.field("Cost", w.Cost)
	p.field("Steps", strings.Join(lists.Map(w.Plan.Steps, func(s design.Step) string { return fmt.Sprintf("%s (%s)", s.What, prose.Number(s.Requests)) }), "; "))
}

func (p *printer) table(t *table) {
	p.hanging("", fmt.Sprintf("%s (%s)", t.Name, t.Role))
	p.field("Purpose", t.Purpose)
	if t.Role != layout.Support {
		p.field("Read by", strings.Join(lists.Map(t.Arrows, func(a arrow) string { return a.Name }), ", "))
	}
	p.field("Key", t.Key)
	var derived, values []string
	for _, c := range t.Columns {
		switch isKey := c.Mark != "" && c.Mark != markStatic; {
		case c.Own:
		case isKey && c.Origin != "":
			derived = append(derived, c.Name+": "+c.Origin)
		case c.Origin != "":
			values = append(values, c.Name+" ("+c.Origin+")")
		case !isKey:
			values = append(values, c.Name)
		}
	}
	p.field("", derived...)
	p.field("Columns", strings.Join(values, ", "))
	if s := t.Sized; s != nil {
		p.field("Size", fmt.Sprintf("%s in %s, %s", prose.Count(s.Rows, "row"), prose.Count(s.Partitions, "partition"), prose.Bytes(s.Bytes)))
		if mean, largest := describeSize(s.Mean), describeSize(s.Largest); mean == largest {
			p.field("Partition", mean)
		} else {
			p.field("Partition", mean+" on average", largest+" at most")
		}
		p.field("Buckets", s.Why)
	}
}

func (p *printer) figures(title string, notes []string, list []figures) {
	if len(list) == 0 {
		return
	}
	section(p, title, notes, func(note string) { p.hanging("  ", note) })
	p.WriteString("\n")
	widest := 0
	for _, f := range list {
		_, cells := diag.Printable(f.Subject)
		widest = min(max(widest, cells), textWidth/2)
	}
	for _, f := range list {
		_, cells := diag.Printable(f.Subject)
		if cells > widest {
			p.hanging("  ", f.Subject)
			f.Subject, cells = "", 0
		}
		p.hanging("  "+f.Subject+strings.Repeat(" ", widest-cells+2), strings.Join(f.Values, "; "))
	}
}
