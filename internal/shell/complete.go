package shell

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/partita-db/partita/internal/cql/syntax"
)

// names has, by keyspace and table, the columns. All are quoted as CQL needs.
type names map[string]map[string][]string

// wordsAfter has the keywords that alone can follow one. The empty word starts a
// statement.
var wordsAfter = map[string]string{
	"":            "ALTER BEGIN CONSISTENCY CREATE DELETE DESCRIBE DROP EXIT EXPLAIN HELP INSERT PAGING SELECT SERIAL TRUNCATE UPDATE USE",
	"explain":     "BEGIN DELETE INSERT SELECT UPDATE",
	"allow":       "FILTERING",
	"alter":       "KEYSPACE TABLE TYPE",
	"apply":       "BATCH",
	"begin":       "BATCH COUNTER UNLOGGED",
	"consistency": strings.Join(levelNames, " "),
	"create":      "INDEX KEYSPACE TABLE TYPE",
	"drop":        "INDEX KEYSPACE TABLE TYPE",
	"group":       "BY",
	"insert":      "INTO",
	"order":       "BY",
	"paging":      "OFF ON",
	"primary":     "KEY",
	"serial":      "CONSISTENCY",
	"using":       "TIMESTAMP TTL",
}

const (
	describable = "CLUSTER KEYSPACE KEYSPACES SCHEMA TABLE TABLES TYPE TYPES"
	innerWords  = "ALLOW AND APPLY AS ASC CONTAINS DESC DISTINCT EXISTS FROM GROUP IF IN JOIN JSON LIMIT NOT ON ORDER PRIMARY SET USING VALUES WHERE WITH"
)

var beforeTable = []string{"from", "into", "update", "join", "table", "truncate"}

// complete returns the ways to finish the word before the cursor, which is
// counted in runes, and the line on either side of that word.
func (c *conversation) complete(ctx context.Context, line string, cursor int) (head string, words []string, tail string) {
	head, tail = string([]rune(line)[:cursor]), string([]rune(line)[cursor:])
	before, start := []string{""}, len(head) // the statement's earlier words, and where the last starts
	for at, piece := range pieces(c.typed + head) {
		switch at -= len(c.typed); {
		case at+len(piece) == len(head) && at >= 0 && (isWordRune(rune(piece[0])) || piece[0] == '"'):
			start = at
		case at+len(piece) == len(head) && len(piece) > 1: // a string or a comment
			return head, nil, tail
		case piece == ";":
			before = before[:1]
		case !isBlank(piece):
			before = append(before, normal(piece))
		}
	}
	if strings.TrimSpace(head) == "" { // a tab that indents pasted text
		return head, nil, tail
	}
	all := slices.Clone(before)
	for _, piece := range pieces(tail) {
		if !isBlank(piece) {
			all = append(all, normal(piece))
		}
	}
	keywords, known := c.candidates(ctx, before, all)
	begun := strings.ToLower(strings.TrimPrefix(head[start:], `"`))
	if head[start:] == begun && head == strings.ToLower(head) {
		keywords = strings.ToLower(keywords)
	}
	for _, word := range append(known, strings.Fields(keywords)...) {
		if strings.HasPrefix(strings.ToLower(strings.TrimPrefix(word, `"`)), begun) && !strings.ContainsFunc(word, isControl) {
			words = append(words, word)
		}
	}
	slices.Sort(words)
	if words = slices.Compact(words); len(words) > 1 && !sharePrefix(words, len(head)-start) {
		// The editor would cut the word back to what all of them start with.
		words = slices.DeleteFunc(words, func(word string) bool { return !strings.HasPrefix(word, head[start:]) })
	}
	return head[:start], words, tail
}

func sharePrefix(sorted []string, n int) bool {
	return strings.HasPrefix(sorted[len(sorted)-1], sorted[0][:min(n, len(sorted[0]))])
}

// normal spells a name as names has it.
func normal(piece string) string {
	if len(piece) > 1 && piece[0] == '"' {
		return syntax.QuoteName(strings.Trim(piece, `"`))
	}
	return strings.ToLower(piece)
}

// candidates returns the keywords and the names that may follow some words.
func (c *conversation) candidates(ctx context.Context, before, all []string) (keywords string, known []string) {
	last := before[len(before)-1]
	if next, ok := wordsAfter[last]; ok {
		return next, nil
	}
	n, current := c.schemaNames(ctx), syntax.QuoteName(c.Keyspace)
	tables := slices.Collect(maps.Keys(n[current]))
	for keyspace := range n {
		tables = append(tables, keyspace+".")
	}
	switch {
	case last == "." && n[before[len(before)-2]] != nil && len(before) > 3 &&
		(slices.Contains(beforeTable, before[len(before)-3]) || len(before) == 4):
		return "", slices.Collect(maps.Keys(n[before[len(before)-2]]))
	case last == "use", last == "keyspace":
		return "", slices.Collect(maps.Keys(n))
	case slices.Contains(beforeTable, last):
		return "", tables
	case len(before) == 2 && (last == "describe" || last == "desc"):
		return describable, tables
	case last == ".":
		return "", n.columns(current, all)
	}
	return innerWords, n.columns(current, all)
}

// columns returns those of the tables that a statement names or, before it names
// any, of all in the keyspace.
func (n names) columns(current string, words []string) (columns []string) {
	for i, word := range words[:len(words)-1] {
		switch rest := words[i+1:]; {
		case !slices.Contains(beforeTable, word):
		case len(rest) > 2 && rest[1] == ".":
			columns = append(columns, n[rest[0]][rest[2]]...)
		default:
			columns = append(columns, n[current][rest[0]]...)
		}
	}
	if columns == nil {
		return slices.Concat(slices.Collect(maps.Values(n[current]))...)
	}
	return columns
}

// schemaNames reads the names at most once a statement. If the database does not
// answer soon, there are none.
func (c *conversation) schemaNames(ctx context.Context) names {
	if c.names != nil {
		return c.names
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	c.names = names{}
	keyspaces, _ := c.ask(ctx, "SELECT keyspace_name FROM system_schema.keyspaces")
	columns, _ := c.ask(ctx, "SELECT keyspace_name, table_name, column_name FROM system_schema.columns")
	for _, row := range slices.Concat(keyspaces, columns) {
		keyspace := syntax.QuoteName(string(row[0]))
		if c.names[keyspace] == nil {
			c.names[keyspace] = map[string][]string{}
		}
		if len(row) > 1 {
			table := syntax.QuoteName(string(row[1]))
			c.names[keyspace][table] = append(c.names[keyspace][table], syntax.QuoteName(string(row[2])))
		}
	}
	return c.names
}
