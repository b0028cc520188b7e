package report

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/design"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/lists"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/prose"
)

// document is all that the text and the page say.
type document struct {
	File, Keyspace string
	Summary        []string
	Warnings       []*diag.Error
	Entities       []*model.Entity
	Tables         []*table // the data tables, the model's plain ones, then the support tables
	Reads          []*read
	Writes         []*write
	Assumed        []figures
	Sampled        []figures
	Samples        []string
	CQL            string
}

// plainRole is the role of a table that the model declares itself.
const plainRole layout.Role = "plain"

type table struct {
	Name, Purpose, Key string
	Role               layout.Role
	Columns            []column
	Sized              *design.Table // nil for a plain table and the journal
	Arrows             []arrow
}

type column struct {
	Name, Type string
	Mark       string // as in a Chebotko diagram
	Origin     string // of a column that is not simply the entity's own
	Own        bool   // Partita's bookkeeping
}

// The marks of a Chebotko diagram.
const (
	markPartition  = "K"
	markAscending  = "C↑"
	markDescending = "C↓"
	markStatic     = "S"
)

// arrow leads from a query to one of the tables that it reads.
type arrow struct {
	*read
	After, Before *table // the tables read just before and after, if any
}

// statement is what reads and writes have in common.
type statement struct {
	Label, Name string // Label is Q1, W1 and so on
	CQL         []string
	PerSecond   float64
	Cost        string
}

type read struct {
	statement
	Tables   []*table
	Why      string
	Rejected []design.Rejection
}

type write struct {
	statement
	Plan   *design.Write // nil on a plain table
	Table  string        // the plain table
	FanOut string
}

// figures are those of one entity, column or query.
type figures struct {
	Subject string
	Values  []string
}

func (r Report) document() *document {
	d := &document{
		File: filepath.Base(r.Model.FileName), Keyspace: r.Model.Keyspace, Summary: r.summary(),
		Warnings: r.Warnings, Entities: r.Model.Entities, Samples: r.Samples, CQL: r.cql(),
	}
	d.Tables = lists.Map(r.Tables, designedTable)
	data := len(d.Tables) - r.count(layout.Support)
	d.Tables = slices.Insert(d.Tables, data, lists.Map(r.plainTables(), plainTable)...)
	for _, q := range r.Queries {
		if _, reads := q.Parsed.Statement.(*syntax.Select); reads {
			d.addRead(q)
		} else {
			d.addWrite(statement{Name: q.Name, CQL: clauses(q.Parsed), PerSecond: q.PerSecond.Value}, q.Writing, q.Plain)
		}
	}
	for _, w := range r.Undeclared {
		d.addWrite(statement{Name: undeclaredName(w), PerSecond: w.PerSecond}, w, nil)
	}
	for _, a := range r.Assumptions {
		d.Assumed = addFigure(d.Assumed, a.Subject, a.Figure, a.Value)
	}
	for _, f := range sampledFigures(r.Model) {
		d.Sampled = addFigure(d.Sampled, f.Subject, f.Figure, prose.Number(f.Value))
	}
	return d
}

func (r Report) count(role layout.Role) (n int) {
	for _, t := range r.Tables {
		if t.Role == role {
			n++
		}
	}
	return n
}

func (r Report) plainTables() []*schema.Table {
	tables := r.Model.Catalog.Keyspaces[r.Model.Keyspace].Tables
	return lists.Map(slices.Sorted(maps.Keys(tables)), func(name string) *schema.Table { return tables[name] })
}

func (r Report) summary() []string {
	var roles []string
	for _, role := range []layout.Role{layout.Source, layout.Copy, layout.Lookup, layout.Support} {
		if n := r.count(role); n > 0 {
			roles = append(roles, fmt.Sprint(n, " ", role))
		}
	}
	if len(roles) == 0 {
		return []string{"The model has no entities, so there are no tables to design. Declare one with CREATE ENTITY."}
	}
	var bytes, calls float64
	var over []string
	for _, t := range r.Tables {
		if bytes += t.Bytes; t.Largest.Exceeds(design.Limits) {
			over = append(over, t.Name)
		}
	}
	for _, q := range r.Queries {
		calls += q.PerSecond.Value
	}
	verdict := "No partition exceeds"
	if len(over) > 0 {
		verdict = "The largest partition of " + prose.List(over) + " exceeds"
	}
	return []string{
		fmt.Sprintf("The design has %s: %s. In %d years they hold %s on one replica.",
			prose.Count(float64(len(r.Tables)), "table"), prose.List(roles), design.HorizonYears, prose.Bytes(bytes)),
		fmt.Sprintf("Each second, the workload makes %s and sends a cluster %s.", prose.Count(calls, "call"), prose.Count(r.Requests, "request")),
		fmt.Sprintf("%s the limits of %s rows, %s cells and %s.", verdict,
			prose.Number(design.Limits.Rows), prose.Number(design.Limits.Cells), prose.Bytes(design.Limits.Bytes)),
	}
}

func designedTable(t *design.Table) *table {
	out := &table{Name: t.Name, Role: t.Role, Purpose: purpose(t)}
	if t.Purpose != layout.Journal {
		out.Sized = t
	}
	for i, c := range t.All() {
		kind := schema.Regular
		if i < len(t.Partition) {
			kind = schema.PartitionKey
		} else if i < len(t.Key()) {
			kind = schema.Clustering
		}
		out.Columns = append(out.Columns, column{
			Name: c.Name, Type: c.Type.String(), Mark: mark(kind, c.Descending), Origin: origin(c),
			Own: kind == schema.Regular && c.Kind != layout.Value,
		})
	}
	out.Key = primaryKey(out.Columns)
	return out
}

func plainTable(t *schema.Table) *table {
	out := &table{Name: t.Name, Role: plainRole, Purpose: "A plain table, used as the model declares it."}
	for _, c := range t.Columns {
		out.Columns = append(out.Columns, column{Name: c.Name, Type: c.Type.String(), Mark: mark(c.Kind, c.Descending)})
	}
	out.Key = primaryKey(out.Columns)
	return out
}

func mark(kind schema.ColumnKind, descending bool) string {
	if descending {
		return markDescending
	}
	return map[schema.ColumnKind]string{schema.PartitionKey: markPartition, schema.Clustering: markAscending, schema.Static: markStatic}[kind]
}

func primaryKey(columns []column) string {
	var partition, clustering []string
	for _, c := range columns {
		switch name := syntax.QuoteName(c.Name); c.Mark {
		case markPartition:
			partition = append(partition, name)
		case markAscending:
			clustering = append(clustering, ", "+name)
		case markDescending:
			clustering = append(clustering, ", "+name+" DESC")
		}
	}
	return "((" + strings.Join(partition, ", ") + ")" + strings.Join(clustering, "") + ")"
}

// Table returns the table of that name.
func (d *document) Table(name string) *table {
	return d.Tables[slices.IndexFunc(d.Tables, func(t *table) bool { return t.Name == name })]
}

func (d *document) addRead(q *design.Query) {
	r := &read{
		Label: fmt.Sprint("Q", len(d.Reads)+1), Name: q.Name, CQL: clauses(q.Parsed), PerSecond: q.PerSecond.Value,
		Tables: lists.Map(q.Tables, d.Table),
	}
	r.Why, r.Cost = "The model declares this table and its key. Run partita check to review them.", "1 request."
	if q.Reading != nil {
		r.Why, r.Cost, r.Rejected = whyKey(q.Reading.Plan), readCost(q), q.Reading.Rejected
	}
	for i, t := range r.Tables {
		a := arrow{read: r}
		if i > 0 {
			a.After = r.Tables[i-1]
		}
		if i+1 < len(r.Tables) {
			a.Before = r.Tables[i+1]
		}
		t.Arrows = append(t.Arrows, a)
	}
	d.Reads = append(d.Reads, r)
}

func (d *document) addWrite(s statement, w *design.Write, plain *schema.Table) {
	s.Label, s.Cost = fmt.Sprint("W", len(d.Writes)+1), "1 request."
	out := &write{statement: s, Plan: w}
	if plain != nil {
		out.Table = plain.Name
	} else {
		out.Cost, out.FanOut = fmt.Sprintf("%s and %s.", prose.Count(w.Requests, "request"), cpuTime(w.Cost)), fanOut(w)
	}
	d.Writes = append(d.Writes, out)
}

func undeclaredName(w *design.Write) string {
	return fmt.Sprintf("any other %s of %s", w.Kind, w.Entity.Name)
}

// clauses returns a statement's lines, each joined with those indented below it,
// so that they can be wrapped afresh.
func clauses(p *syntax.Parsed) []string {
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	before := p.Source[:p.Statement.Pos().Start]
	margin := indent(before[strings.LastIndexAny(before, "\r\n")+1:])
	var lines []string
	for _, line := range strings.FieldsFunc(p.Text(), func(r rune) bool { return r == '\r' || r == '\n' }) {
		switch last, text := len(lines)-1, strings.TrimSpace(line); {
		case text == "":
		case last >= 0 && indent(line) > margin && !strings.Contains(lines[last], "--") && !strings.Contains(lines[last], "//"):
			lines[last] += " " + text
		default:
			lines = append(lines, text)
		}
	}
	return lines
}

func addFigure(list []figures, subject, name, value string) []figures {
	if len(list) == 0 || list[len(list)-1].Subject != subject {
		list = append(list, figures{Subject: subject})
	}
	if name == strings.ToLower(name) {
		name += " ="
	}
	last := &list[len(list)-1]
	last.Values = append(last.Values, name+" "+value)
	return list
}

// sampledFigure is a figure that a sample gave.
type sampledFigure struct {
	Subject string  `json:"subject"`
	Figure  string  `json:"figure"`
	Value   float64 `json:"value"`
}

func sampledFigures(m *model.Model) []sampledFigure {
	list := []sampledFigure{}
	add := func(subject string, all []namedFigure) {
		for _, f := range all {
			if f.Sampled {
				list = append(list, sampledFigure{subject, f.Name, f.Value})
			}
		}
	}
	for _, e := range m.Entities {
		add(e.Name, entityFigures(e))
		for _, c := range e.Columns {
			add(c.String(), columnFigures(c))
		}
	}
	return list
}

type namedFigure struct {
	Name string
	model.Figure
}

func entityFigures(e *model.Entity) []namedFigure {
	return []namedFigure{{"rows", e.Rows}, {"rows_per_day", e.RowsPerDay}}
}

func columnFigures(c *model.Column) []namedFigure {
	return []namedFigure{{"BYTES", c.Bytes}, {"DISTINCT", c.Distinct}, {"LARGEST", c.Largest}}
}
