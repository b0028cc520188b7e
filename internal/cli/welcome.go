package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
)

// longestTrial keeps the statements that serve suggests short enough to read.
const longestTrial = 500

// printTables lists a design's tables, each entity's under its name.
func printTables(out io.Writer, l *layout.Layout) {
	m := l.Model
	fmt.Fprintf(out, "Keyspace %s, from %s\n", syntax.QuoteName(m.Keyspace), m.FileName)
	columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, e := range m.Entities {
		fmt.Fprintf(columns, "  entity %s\n", syntax.QuoteName(e.Name))
		for _, t := range l.Tables {
			if t.Entity == e && t.Role != layout.Support {
				fmt.Fprintf(columns, "    %s\t%s\t%s\n", syntax.QuoteName(t.Name), t.Role, keyText(t))
			}
		}
	}
	for _, name := range plainTables(m) {
		fmt.Fprintf(columns, "  table %s\n", syntax.QuoteName(name))
	}
	fmt.Fprintln(columns)
	columns.Flush()
}

func plainTables(m *model.Model) []string {
	return slices.Sorted(maps.Keys(m.Catalog.Keyspaces[m.Keyspace].Tables))
}

// printTrial prints a command that asks the server one of the model's queries.
// It names the program as the user did, since it may not be on the PATH.
func printTrial(ctx context.Context, out io.Writer, db backend.Backend, l *layout.Layout, address net.Addr) {
	if statements := (trial{ctx, db, l}).statements(); statements != nil {
		script := "USE " + syntax.QuoteName(l.Model.Keyspace) + ";\n    " + strings.Join(statements, ";\n    ")
		fmt.Fprintf(out, "Try it from another terminal:\n  %s shell --connect %s -e %s\n\n",
			shellWord(os.Args[0]), shellWord(address.String()), shellWord(script))
	}
}

var bareWord = regexp.MustCompile(`^[\w./:-]+$`)

// shellWord quotes text for a POSIX shell, in the way that is easiest to read.
func shellWord(text string) string {
	switch {
	case bareWord.MatchString(text):
		return text
	case !strings.ContainsAny(text, "\"$`\\!"):
		return `"` + text + `"`
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// trial makes up statements for a newcomer to run. Every value of one type is
// the same sample, so a query by equality finds the row that they insert.
type trial struct {
	ctx    context.Context
	db     backend.Backend
	layout *layout.Layout
}

// statements returns a query, after an INSERT for it to find if there are no
// rows yet. It returns nil if the model has nothing to ask.
func (t trial) statements() []string {
	m := t.layout.Model
	queries := slices.Clone(m.Queries)
	slices.SortStableFunc(queries, func(a, b *model.Query) int { return appeal(b) - appeal(a) })
	for _, q := range queries {
		query, ok := t.fill(q.Parsed.Text())
		if _, reads := q.Parsed.Statement.(*syntax.Select); !ok || !reads {
			continue
		}
		if appeal(q) > 0 && t.isEmpty(q.Select.Root) {
			if insert, ok := t.fill(insertInto(q.Select.Root)); ok {
				return []string{insert, query}
			}
		}
		return []string{query}
	}
	for _, name := range append(plainTables(m), entityNames(m)...) {
		for _, clause := range []string{" LIMIT 10", " LIMIT 10 ALLOW FILTERING"} {
			if query, ok := t.fill("SELECT * FROM " + syntax.QuoteName(name) + clause); ok {
				return []string{query}
			}
		}
	}
	return nil
}

// appeal is above zero for a query that would find a sample row, and highest for
// one that shows a table which Partita had to design.
func appeal(q *model.Query) int {
	if q.Select == nil || len(q.Select.Joins) > 0 {
		return 0
	}
	appeal := 1
	for _, p := range q.Select.Where {
		if _, marked := p.Right.(*syntax.Marker); !marked || p.Op != syntax.Eq {
			return 0
		}
		if !p.Field.Column.IsKey() {
			appeal = 2
		}
	}
	return appeal
}

func (t trial) isEmpty(e *model.Entity) bool {
	source := syntax.QuoteName(t.layout.Source(e).Name)
	table, err := backend.Exec(t.ctx, t.db, t.layout.Model.Keyspace, "SELECT * FROM "+source+" LIMIT 1")
	return err == nil && len(table.Rows) == 0
}

// insertInto names every column, and cannot overwrite a row written meanwhile.
func insertInto(e *model.Entity) string {
	var names []string
	for _, c := range e.Columns {
		names = append(names, syntax.QuoteName(c.Name))
	}
	return fmt.Sprintf("INSERT INTO %s (%s) VALUES (?%s) IF NOT EXISTS",
		syntax.QuoteName(e.Name), strings.Join(names, ", "), strings.Repeat(", ?", len(names)-1))
}

// fill puts a statement on one line, with samples for its markers, and reports
// whether the database accepts the result.
func (t trial) fill(text string) (string, bool) {
	parsed, statement := t.prepare(text)
	if statement == nil || strings.Contains(text, "--") || strings.Contains(text, "//") {
		return "", false
	}
	for i, marker := range slices.Backward(parsed.Markers) {
		text = text[:marker.Start] + sampleLiteral(statement.Signature().Params[i].Type) + text[marker.End:]
	}
	text = strings.Join(strings.Fields(text), " ")
	_, statement = t.prepare(text)
	return text, statement != nil && len(text) <= longestTrial && !strings.ContainsFunc(text, unicode.IsControl)
}

// prepare returns no statement for a text that is refused.
func (t trial) prepare(text string) (*syntax.Parsed, backend.Statement) {
	parsed, err := syntax.Parse(text)
	if err != nil {
		return nil, nil
	}
	statement, err := t.db.Prepare(t.ctx, t.layout.Model.Keyspace, parsed)
	if err != nil {
		return nil, nil
	}
	return parsed, statement
}

// sampleLiteral returns a literal of the type, or null for one that is made of others.
func sampleLiteral(t *types.Type) string {
	switch t.Kind {
	case types.KindText, types.KindASCII:
		return "'demo'"
	case types.KindUUID, types.KindTimeUUID:
		return "ffffffff-0000-1000-8000-000000000000"
	case types.KindDate, types.KindTimestamp:
		return "'2030-01-01'"
	case types.KindTime:
		return "'12:00:00'"
	case types.KindDuration:
		return "1h"
	case types.KindInet:
		return "'192.0.2.1'"
	case types.KindBlob:
		return "0x10"
	case types.KindBoolean:
		return "true"
	}
	if t.IsNative() {
		return "10"
	}
	return "null"
}
