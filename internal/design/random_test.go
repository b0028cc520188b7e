package design

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/lists"
)

// generator writes random models that compile.
type generator struct {
	*rand.Rand
	strings.Builder
	entities []madeEntity
	cycles   bool // references may also point forwards
	pins     bool
}

type madeEntity struct {
	key     []string
	columns []string       // that a query can compare, the key included
	parents map[string]int // by referring column
}

func newGenerator(seed uint64) *generator { return &generator{Rand: rand.New(rand.NewPCG(seed, 1))} }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func pick[T any](g *generator, items ...T) T { return items[g.IntN(len(items))] }

func (g *generator) printf(format string, args ...any) { fmt.Fprintf(g, format, args...) }

func (g *generator) model(entities, selects, writes int) string {
	for i := range entities {
		g.entities = append(g.entities, madeEntity{key: []string{"id"}, parents: map[string]int{}})
		if i > 0 && g.oneIn(3) {
			g.entities[i].key = []string{pick(g, "a", "at"), "id"}
		}
	}
	for i := range entities {
		g.entity(i)
	}
	for i := range selects {
		g.query(i)
	}
	for i := range writes {
		g.write(i)
	}
	return g.String()
}

func (g *generator) figures() string {
	if g.oneIn(4) {
		return ""
	}
	distinct := pick(g, 3, 50, 2000, 100000)
	return fmt.Sprintf(" DISTINCT %d LARGEST %d", distinct, pick(g, 2, 20)*max(1, 100000/distinct))
}

func (g *generator) entity(i int) {
	e := &g.entities[i]
	e.columns = []string{"id", "a", "b", "c", "at"}
	g.printf("CREATE ENTITY e%d (id uuid%s, a int%s, b text%s, c text%s, at timestamp, tags set<text>, body text BYTES %d",
		i, pick(g, "", " DEFAULT uuid()"), g.figures(), g.figures(), pick(g, "", "", "", " UNIQUE"), pick(g, 20, 500, 20000))
	for r := range g.IntN(3) {
		parent := g.IntN(len(g.entities))
		if len(g.entities[parent].key) == 1 && (parent < i || g.cycles) {
			name := fmt.Sprintf("p%d_id", r)
			e.parents[name], e.columns = parent, append(e.columns, name)
			g.printf(", %s uuid REFERENCES e%d", name, parent)
		}
	}
	g.printf(", PRIMARY KEY (%s))", strings.Join(e.key, ", "))
	if !g.oneIn(5) {
		g.printf(" WITH rows = %d AND rows_per_day = %d", pick(g, 500, 200000, 5000000), pick(g, 0, 0, 100, 20000))
	}
	g.printf(";\n")
}

func (g *generator) query(n int) {
	from := []int{g.IntN(len(g.entities))}
	var joins strings.Builder
	for t := 0; t < len(from) && len(from) < 4; t++ {
		for _, column := range g.entities[from[t]].columns {
			if parent, ok := g.entities[from[t]].parents[column]; ok && g.oneIn(2) {
				fmt.Fprintf(&joins, " JOIN e%d t%d ON t%d.%s = t%[2]d.id", parent, len(from), t, column)
				from = append(from, parent)
			}
		}
	}
	table := func() int { return pick(g, 0, 0, g.IntN(len(from))) }
	column := func() string {
		t := table()
		return fmt.Sprintf("t%d.%s", t, pick(g, g.entities[from[t]].columns...))
	}
	var where []string
	for range pick(g, 0, 1, 1, 1, 1, 2, 2, 3) {
		where = append(where, pick(g, column()+" = ?", column()+" = ?", column()+" = ?", column()+" = ?", column()+" IN ?",
			column()+" > ?", fmt.Sprintf("t%d.tags CONTAINS ?", table())))
	}
	selectors := pick(g, "t0.*", column(), column()+", "+column(), fmt.Sprintf("t%d.body", len(from)-1))
	tail, pin := "", ""
	switch grouped := column(); g.IntN(6) {
	case 0:
		selectors, tail = grouped+", count(*)", " GROUP BY "+grouped
	case 1:
		tail = " ORDER BY " + column() + pick(g, "", " DESC") + pick(g, "", ", "+column())
	case 2:
		tail = " ORDER BY t0.at DESC LIMIT 10"
		if g.pins && g.oneIn(2) && !slices.Contains(where, "t0.at = ?") && !slices.Contains(where, "t0.at IN ?") {
			pin = " AND bucket = " + pick(g, "'day'", "'month'")
		}
	}
	if g.pins && pin == "" {
		pin = pick(g, "", "", " AND bucket = 4", " AND layout = 'lookup'")
		if !g.cycles && g.oneIn(4) {
			pin = " AND layout = 'copy'"
		}
	}
	g.printf("CREATE QUERY q%d WITH per_second = %v%s AS SELECT %s FROM e%d t0%s", n, pick(g, 0.01, 1, 30, 900), pin, selectors, from[0], joins.String())
	if len(where) > 0 {
		g.printf(" WHERE %s", strings.Join(where, " AND "))
	}
	g.printf("%s;\n", tail)
}

func (g *generator) write(n int) {
	i := g.IntN(len(g.entities))
	e := g.entities[i]
	where := strings.Join(e.key, " = ? AND ") + " = ?"
	settable := lists.Filter(append(slices.Clone(e.columns), "body"), func(c string) bool { return !slices.Contains(e.key, c) })
	g.printf("CREATE QUERY w%d WITH per_second = %v AS %s;\n", n, pick(g, 0.1, 5, 300), pick(g,
		fmt.Sprintf("UPDATE e%d SET %s = ? WHERE %s", i, pick(g, settable...), where),
		fmt.Sprintf("INSERT INTO e%d (%s) VALUES (?%s)", i, strings.Join(e.columns, ", "), strings.Repeat(", ?", len(e.columns)-1)),
		fmt.Sprintf("DELETE FROM e%d WHERE %s", i, where)))
}
