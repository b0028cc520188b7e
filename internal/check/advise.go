package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/query"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/model"
)

// remedy is advice that has been tried.
type remedy struct {
	words      string
	statements []string // DDL, if any, and then the query
}

// advise adds to e how a statement on t could be served, and returns the CQL that
// does it. It leaves e alone when no table would help.
func (s *script) advise(t *schema.Table, parsed *syntax.Parsed, e *diag.Error) []string {
	r := s.remedyFor(t, parsed)
	if r == nil {
		return nil
	}
	if e.Hint != "" {
		e.Hint = strings.TrimSuffix(e.Hint, ".") + ".\n"
	}
	e.Hint += r.words
	return r.statements
}

func (s *script) remedyFor(t *schema.Table, parsed *syntax.Parsed) *remedy {
	if unquoted := withoutQuotes(t, parsed); unquoted != nil {
		if serves(s.db.Catalog(), t.Keyspace, unquoted.Text()) {
			return &remedy{t.Name + " serves it as:", []string{unquoted.Text()}}
		}
		return s.remedyFor(t, unquoted)
	}
	if where := keyPlan(s.db.Catalog(), t.Keyspace, parsed); where != nil && !where.Scans() && parsed.NotCQL == nil {
		return nil // the fault is in a value
	}
	switch stmt := parsed.Statement.(type) {
	case *syntax.Select:
		if parsed.NotCQL != nil {
			return s.tableForJoin(t, parsed, stmt)
		}
		if r := s.sibling(t, parsed, stmt); r != nil {
			return r
		}
		if r := s.tableForRead(t, parsed, stmt); r != nil {
			return r
		}
		return s.indexesFor(t, parsed, stmt)
	case *syntax.Update:
		return s.tableForWrite(t, parsed, stmt.Where, stmt.Set)
	case *syntax.Delete:
		return s.tableForWrite(t, parsed, stmt.Where, nil)
	}
	return nil
}

// serves reports whether Cassandra accepts some DDL and then a query, and finds
// what the query asks for without filtering the whole table.
func serves(catalog *schema.Catalog, keyspace string, statements ...string) bool {
	for _, text := range statements {
		parsed, err := syntax.Parse(text)
		if err != nil || parsed.NotCQL != nil {
			return false
		}
		ddl, ok := parsed.Statement.(syntax.DDL)
		if !ok {
			where := keyPlan(catalog, keyspace, parsed)
			return where != nil && (len(parsed.Markers) > 0 || where.Bind(&eval.Env{Now: time.Now()}, &query.Target{}) == nil)
		}
		outcome, err := catalog.Apply(keyspace, ddl)
		if err != nil {
			return false
		}
		catalog = outcome.Catalog
	}
	return true
}

// keyPlan returns how a statement finds its rows, or nil if its table's key does
// not suit it.
func keyPlan(catalog *schema.Catalog, keyspace string, parsed *syntax.Parsed) *query.Where {
	stmt, reads := parsed.Statement.(*syntax.Select)
	if !reads {
		batch, err := query.NewBatch(eval.NewScope(catalog, keyspace, len(parsed.Markers)), catalog, keyspace, parsed.Statement)
		if err != nil || len(batch.Writes) != 1 {
			return nil
		}
		if w := batch.Writes[0]; w.Where.Exact() || w.StaticOnly || w.DeletesRows() {
			return w.Where
		}
		return nil
	}
	plan := planRead(catalog, keyspace, parsed)
	if plan == nil || plan.Where.Scans() && stmt.AllowFiltering || plan.Where.ListsPartitions() && len(stmt.OrderBy) > 0 {
		return nil
	}
	if _, _, err := plan.Limits(&eval.Env{Values: slices.Repeat([][]byte{types.Unset}, len(parsed.Markers))}); err != nil {
		return nil
	}
	return plan.Where
}

// planRead returns the plan of a SELECT, or nil if it is refused.
func planRead(catalog *schema.Catalog, keyspace string, parsed *syntax.Parsed) *query.Select {
	stmt := parsed.Statement.(*syntax.Select)
	t, err := catalog.Table(keyspace, stmt.From)
	if err != nil {
		return nil
	}
	plan, _ := query.NewSelect(eval.NewScope(catalog, keyspace, len(parsed.Markers)), t, stmt)
	return plan
}

// edit replaces part of a statement's text.
type edit struct {
	diag.Span
	text string
}

// rewrite returns a statement's text after edits that do not overlap.
func rewrite(parsed *syntax.Parsed, edits ...edit) string {
	var b strings.Builder
	whole := parsed.Statement.Pos()
	at := whole.Start
	for _, e := range slices.SortedFunc(slices.Values(edits), func(a, b edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) }) {
		b.WriteString(parsed.Source[at:e.Start] + e.text)
		at = e.End
	}
	return b.String() + parsed.Source[at:whole.End]
}

func rename(table syntax.QualifiedName, name string) edit {
	return edit{table.Span, syntax.QualifiedName{Keyspace: table.Keyspace, Name: name}.String()}
}

// withoutQuotes returns the statement with the quotes taken off values that must
// not have them, or nil if there are none.
func withoutQuotes(t *schema.Table, parsed *syntax.Parsed) *syntax.Parsed {
	var edits []edit
	for c, x := range operands(t, parsed.Statement) {
		literal, ok := x.(*syntax.Literal)
		if !ok || literal.Kind != syntax.StringLiteral || literal.Text == "" || !c.Type.IsNative() || isQuoted(c.Type) {
			continue
		}
		if v, err := c.Type.Parse(literal.Text); err == nil {
			edits = append(edits, edit{literal.Span, string(c.Type.AppendLiteral(nil, v))})
		}
	}
	if len(edits) == 0 {
		return nil
	}
	unquoted, _ := syntax.Parse(rewrite(parsed, edits...))
	return unquoted
}

func isQuoted(t *types.Type) bool { return t.AppendLiteral(nil, madeUp(t, 1))[0] == '\'' }

// sibling looks for another table of the same rows that already serves a query.
func (s *script) sibling(t *schema.Table, parsed *syntax.Parsed, stmt *syntax.Select) *remedy {
	catalog := s.db.Catalog()
	tables, wanted := catalog.Keyspaces[t.Keyspace].Tables, mentioned(t, stmt)
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		lacks := func(c *schema.Column) bool { return tables[name].Column(c.Name) == nil }
		if name == t.Name || subject(name) != subject(t.Name) || slices.ContainsFunc(wanted, lacks) {
			continue
		}
		if text := model.WithoutFiltering(rewrite(parsed, rename(stmt.From, name))); s.readsByKey(t.Keyspace, text) {
			return &remedy{name + " already serves it:", []string{text}}
		}
	}
	return nil
}

func (s *script) readsByKey(keyspace, text string) bool {
	parsed, err := syntax.Parse(text)
	return err == nil && serves(s.db.Catalog(), keyspace, text) && !planRead(s.db.Catalog(), keyspace, parsed).Where.Scans()
}

// indexesFor serves what no key can: a search of vectors, or of a map's entries.
func (s *script) indexesFor(t *schema.Table, parsed *syntax.Parsed, stmt *syntax.Select) *remedy {
	var targets []string
	for _, o := range stmt.OrderBy {
		if c := columnOf(t, o.X); c != nil && o.Nearest != nil {
			targets = append(targets, syntax.QuoteName(c.Name))
		}
	}
	searches := len(targets) > 0
	for _, r := range stmt.Where {
		if entry, ok := r.Left.(*syntax.Element); ok && columnOf(t, entry.X) != nil {
			targets, searches = append(targets, "ENTRIES("+syntax.Format(entry.X)+")"), true
		} else if c := columnOf(t, r.Left); c != nil && !c.IsKey() && len(t.IndexesOn(c)) == 0 {
			targets = append(targets, syntax.QuoteName(c.Name))
		}
	}
	r := &remedy{words: "No key finds such rows, but a storage-attached index does:"}
	slices.Sort(targets)
	for _, target := range slices.Compact(targets) {
		r.statements = append(r.statements, fmt.Sprintf("CREATE INDEX IF NOT EXISTS ON %s (%s) USING 'sai'", stmt.From, target))
	}
	r.statements = append(r.statements, model.WithoutFiltering(parsed.Text()))
	if !searches || serves(s.db.Catalog(), t.Keyspace, model.WithoutFiltering(parsed.Text())) || !serves(s.db.Catalog(), t.Keyspace, r.statements...) {
		return nil
	}
	return r
}
