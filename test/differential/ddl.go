package differential

import (
	"fmt"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/types"
)

// The DDL rounds keep no model of the schema. Names come from pools so small
// that a statement often finds the object it needs, and often does not.
var (
	tableNames  = []string{"a", "b", `"C"`}
	typeNames   = []string{"u", "w", `"X y"`}
	columnNames = []string{"k", "l", "m", "n", "o", `"P"`, `"q r"`}
	indexNames  = []string{"i", "j", "a_m_idx", "b_n_idx"}
)

// ddlRound creates, alters and drops tables, types and indexes, and reads back
// what came of them.
func ddlRound(g *gen, size int) {
	for size /= 2; len(g.steps) < size; {
		pick(g, g.defineTable, g.defineTable, g.defineType, g.defineIndex, g.defineIndex, g.defineIndex,
			g.addColumns, g.addColumns, g.addColumns, g.dropColumns, g.dropColumns, g.renameColumns,
			g.changeType, g.dropObject, g.inspect, g.inspect)()
	}
}

// name draws from a pool, or by mistake something that cannot be found or made.
func (g *gen) name(pool []string) string {
	if g.mistake(15) {
		return pick(g, `"a-b"`, "nothing", `"Z"`)
	}
	return pick(g, pool...)
}

func (g *gen) objectName(pool []string) string {
	if g.mistake(15) {
		return pick(g, "$ks_none.", `"no such".`) + g.name(pool)
	}
	return g.maybe(20, "$ks.") + g.name(pool)
}

// typeText writes any type, which may break the rules on nesting.
func (g *gen) typeText(depth int) string {
	if depth == 0 || g.chance(55) {
		if g.chance(50) {
			return pick(g, "int", "text", "blob")
		}
		return pick(g, types.Natives...).String()
	}
	inner := func() string {
		text := g.typeText(depth - 1)
		if !strings.HasPrefix(text, "frozen") && types.Native(text) == nil && g.chance(90) {
			return "frozen<" + text + ">"
		}
		return text
	}
	var text string
	switch g.IntN(7) {
	case 0, 1:
		text = pick(g, "list<", "set<") + inner() + ">"
	case 2:
		text = "map<" + inner() + ", " + inner() + ">"
	case 3:
		text = "tuple<" + list(times(1+g.IntN(2), inner)) + ">"
	case 4:
		text = fmt.Sprintf("vector<%s, %d>", pick(g, "float", "float", "float", "int", "text"), 1+g.IntN(2))
	default:
		text = g.objectName(typeNames)
	}
	if g.chance(35) {
		return "frozen<" + text + ">"
	}
	return text
}

func (g *gen) columnText(name string) string {
	return name + " " + g.typeText(3) + g.maybe(8, " STATIC")
}

func (g *gen) defineTable() {
	columns := some(g, 2+g.IntN(6), columnNames)
	partition := 1 + g.IntN(2)
	key := slices.Clone(columns[:min(len(columns), partition+g.IntN(3))])
	counters := g.chance(10)
	definitions := each(columns, func(name string) string {
		switch {
		case slices.Contains(key, name) && g.chance(80):
			return name + " " + pick(g, "int", "text", "frozen<list<int>>")
		case counters && g.chance(90):
			return name + " counter"
		}
		return g.columnText(name)
	})
	if g.mistake(30) {
		definitions = append(definitions, g.columnText(g.name(columnNames))+g.maybe(50, " PRIMARY KEY"))
	}
	if g.mistake(30) {
		key = append(key, g.name(columnNames))
	}
	if !g.mistake(15) {
		definitions = append(definitions, "PRIMARY KEY ("+list(append([]string{"(" + list(key[:partition]) + ")"}, key[partition:]...))+")")
	}
	g.emit("CREATE TABLE %s%s (%s)%s", g.maybe(20, "IF NOT EXISTS "), g.objectName(tableNames), list(definitions),
		g.tableClauses(key[partition:]))
}

func (g *gen) tableClauses(clustering []string) string {
	var with []string
	ordered := clustering[:g.IntN(len(clustering)+1)]
	if g.mistake(60) {
		ordered = some(g, 2, append(slices.Clone(clustering), g.name(columnNames)))
	}
	if len(ordered) > 0 {
		with = append(with, "CLUSTERING ORDER BY ("+list(each(ordered, func(c string) string { return c + pick(g, " ASC", " DESC") }))+")")
	}
	if g.chance(20) {
		// None is a fault of syntax, which a fault earlier in the text would hide in Cassandra.
		with = append(with, pick(g, "default_time_to_live = 5", "gc_grace_seconds = -1", "cdc = 2", "colour = 1",
			"compaction = {'class': 'LeveledCompactionStrategy'}"))
	}
	if len(with) == 0 {
		return ""
	}
	return " WITH " + strings.Join(with, " AND ")
}

func (g *gen) alterTable(format string, args ...any) {
	g.emit("ALTER TABLE %s%s %s", g.maybe(10, "IF EXISTS "), g.objectName(tableNames), fmt.Sprintf(format, args...))
}

func (g *gen) addColumns() {
	columns := times(pick(g, 1, 1, 1, 2), func() string { return g.columnText(g.name(columnNames)) })
	g.alterTable("ADD %s(%s)", g.maybe(15, "IF NOT EXISTS "), list(columns))
}

func (g *gen) dropColumns() {
	columns := times(pick(g, 1, 1, 2), func() string { return g.name(columnNames) })
	g.alterTable("DROP %s(%s)", g.maybe(25, "IF EXISTS "), list(columns))
}

func (g *gen) renameColumns() { g.alterTable("%s", g.renaming()) }

func (g *gen) renaming() string {
	terms := times(pick(g, 1, 1, 2), func() string { return g.name(columnNames) + " TO " + g.name(columnNames) })
	return "RENAME " + g.maybe(20, "IF EXISTS ") + strings.Join(terms, " AND ")
}

func (g *gen) defineType() {
	fields := each(some(g, 1+g.IntN(3), columnNames), func(name string) string { return name + " " + g.typeText(2) })
	if g.mistake(50) {
		fields = append(fields, g.name(columnNames)+" int")
	}
	g.emit("CREATE TYPE %s%s (%s)", g.maybe(20, "IF NOT EXISTS "), g.objectName(typeNames), list(fields))
}

func (g *gen) changeType() {
	action := g.renaming()
	if g.chance(60) {
		action = "ADD " + g.maybe(20, "IF NOT EXISTS ") + g.name(columnNames) + " " + g.typeText(2)
	}
	g.emit("ALTER TYPE %s%s %s", g.maybe(10, "IF EXISTS "), g.objectName(typeNames), action)
}

func (g *gen) defineIndex() {
	targets := []string{g.name(columnNames)}
	if g.chance(35) {
		targets[0] = pick(g, "keys", "values", "entries", "full") + "(" + targets[0] + ")"
	}
	if g.mistake(20) {
		targets = append(targets, g.name(columnNames))
	}
	using := g.maybe(50, " USING "+pick(g, "'sai'", "'sai'", "'sai'", "'SAI'", "'StorageAttachedIndex'", "'legacy_local_table'", "'x'"))
	if using != "" && g.chance(30) || g.mistake(20) {
		using += " WITH OPTIONS = " + g.entries(indexOptions, 1)
	}
	g.emit("CREATE %sINDEX %s%s ON %s (%s)%s", g.maybe(8, "CUSTOM "), g.maybe(20, "IF NOT EXISTS "), g.maybe(50, g.name(indexNames)),
		g.objectName(tableNames), list(targets), using)
}

func (g *gen) dropObject() {
	ifExists := g.maybe(25, "IF EXISTS ")
	switch g.IntN(4) {
	case 0:
		g.emit("DROP TABLE %s%s", ifExists, g.objectName(tableNames))
	case 1:
		g.emit("DROP TYPE %s%s", ifExists, g.objectName(typeNames))
	default:
		g.emit("DROP INDEX %s%s", ifExists, g.objectName(indexNames))
	}
}

// inspect does not page: Cassandra ends a DESCRIBE when any schema changes.
func (g *gen) inspect() {
	g.begin()
	g.next.PageSize = 0
	const here = " WHERE keyspace_name = '$ks'"
	g.emit("%s", pick(g,
		"SELECT * FROM "+g.objectName(tableNames),
		"SELECT * FROM system_schema."+pick(g, "columns", "indexes", "types")+here,
		"SELECT table_name, column_name, kind, type FROM system_schema.dropped_columns"+here,
		"SELECT table_name, flags FROM system_schema.tables"+here,
		"DESCRIBE KEYSPACE $ks"))
}
