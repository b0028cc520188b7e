package layout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/lists"
)

// journalGrace is the journal's gc_grace_seconds. It gathers a tombstone for
// every write, and an intent that comes back from the dead is only redone.
const journalGrace = 600

// CQL returns the CREATE TABLE statement of a finished table.
func (t *Table) CQL(keyspace string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "CREATE TABLE %s.%s (\n", syntax.QuoteName(keyspace), syntax.QuoteName(t.Name))
	for _, c := range t.columns() {
		fmt.Fprintf(&b, "    %s %s,\n", syntax.QuoteName(c.Name), c.Type)
	}
	key := "(" + strings.Join(QuotedNames(t.Partition), ", ") + ")"
	fmt.Fprintf(&b, "    PRIMARY KEY (%s)\n)", strings.Join(append([]string{key}, QuotedNames(t.Clustering)...), ", "))
	if options := t.options(); len(options) > 0 {
		b.WriteString(" WITH " + strings.Join(options, "\n  AND "))
	}
	return b.String() + ";"
}

func (t *Table) options() []string {
	var options []string
	if slices.ContainsFunc(t.Clustering, func(c Column) bool { return c.Descending }) {
		terms := QuotedNames(t.Clustering)
		for i, c := range t.Clustering {
			terms[i] += " " + Direction(c.Descending)
		}
		options = append(options, "CLUSTERING ORDER BY ("+strings.Join(terms, ", ")+")")
	}
	if t.Purpose == Journal {
		options = append(options, fmt.Sprint("gc_grace_seconds = ", journalGrace))
	}
	if t.Role != Support {
		options = append(options, lists.Map(t.Entity.Options, optionCQL)...)
	}
	return options
}

func optionCQL(p syntax.Property) string {
	return syntax.QuoteName(p.Name.Name) + " = " + syntax.Format(p.Value)
}

// Direction returns ASC or DESC.
func Direction(descending bool) string {
	if descending {
		return "DESC"
	}
	return "ASC"
}

// QuotedNames returns the columns' names as CQL.
func QuotedNames(columns []Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = syntax.QuoteName(c.Name)
	}
	return names
}

// Preamble returns the statements that must run before any table's CQL, each
// with its semicolon: CREATE KEYSPACE, USE, and the model's plain statements.
func (l *Layout) Preamble() []string {
	keyspace := syntax.QuoteName(l.Model.Keyspace)
	statements := []string{l.Model.Catalog.Keyspaces[l.Model.Keyspace].CQL(), "USE " + keyspace + ";"}
	for _, p := range l.Model.Plain {
		if _, ok := p.Statement.(*syntax.CreateKeyspace); !ok {
			statements = append(statements, p.Text()+";")
		}
	}
	return statements
}
