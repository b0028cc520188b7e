package differential

import (
	"fmt"
	"strings"

	"github.com/partita-db/partita/internal/cql/types"
)

// mix emits reads and writes until the round has the given size, and now and
// then reads the whole table, so that a write that went wrong is soon seen.
func (t *table) mix(size, writes, conditional int) {
	for len(t.steps) < size {
		switch {
		case t.IntN(500) == 0:
			t.alter()
		case t.chance(2):
			t.emit("SELECT * FROM t")
		case t.chance(writes):
			t.write(conditional)
		default:
			t.read()
		}
	}
}

// timestampRound makes writes tie and arrive out of order.
func timestampRound(g *gen, size int) {
	t := g.createTable(shape{g.IntN(3), 3 + g.IntN(4), g.cellType})
	t.explicit = true
	t.mix(size, 55, 0)
}

func conditionRound(g *gen, size int) {
	g.createTable(shape{g.IntN(3), 3 + g.IntN(3), g.cellType}).mix(size, 70, 50)
}

// sliceRound reads and deletes ranges of deep keys.
func sliceRound(g *gen, size int) {
	t := g.createTable(shape{2 + g.IntN(2), 2, func() *types.Type { return g.nativeType(false) }})
	t.explicit = g.chance(50)
	for _, c := range t.partition {
		g.domains[c.typ.String()] = g.domain(c.typ)[:min(3, len(g.domain(c.typ)))]
	}
	t.mix(size/5, 100, 0)
	t.mix(size, 35, 0)
}

func indexRound(g *gen, size int) { indexedRound(g, size, false, func() string { return "" }) }

func storageAttachedRound(g *gen, size int) {
	mixed := g.chance(20)
	indexedRound(g, size, true, func() string {
		if mixed && g.chance(50) {
			return ""
		}
		return " USING 'sai'"
	})
}

// indexedRound adds some indexes to an empty table, and one to a full one. It
// is short, because each row that an index loses costs a rebuild to confirm.
func indexedRound(g *gen, size int, stillClock bool, using func() string) {
	t := g.createTable(shape{g.IntN(3), 3 + g.IntN(2), g.cellType})
	t.explicit, t.stillClock = g.chance(50), stillClock
	for range 1 + g.IntN(3) {
		t.createIndex(using())
	}
	t.mix(size/4, 45, 0)
	t.createIndex(using())
	t.mix(size/2, 35, 0)
}

// counterRound deletes only at its end, because Cassandra does not define what
// a deleted counter holds if it is changed again.
func counterRound(g *gen, size int) {
	t := g.createTable(shape{g.IntN(3), 1 + g.IntN(3), func() *types.Type { return types.Counter }})
	for size /= 3; len(g.steps) < size; {
		if g.chance(50) {
			t.read()
			continue
		}
		g.begin()
		w := writer{table: t, conditional: g.mistake(20)}
		statement := w.increment
		if len(g.steps) > size*9/10 {
			statement = w.remove
		}
		if g.chance(85) {
			g.emit("%s", statement())
			continue
		}
		g.next.Batch = g.chance(50)
		kind := pick(g, "COUNTER ", "COUNTER ", "COUNTER ", "COUNTER ", "UNLOGGED ", "")
		g.emit("BEGIN %sBATCH %s; APPLY BATCH", kind, strings.Join(times(1+g.IntN(3), statement), "; "))
	}
}

func (w writer) increment() string {
	if w.mistake(30) {
		return w.insert()
	}
	columns, static := w.targets()
	return "UPDATE t" + w.using(w.mistake(50)) + " SET " + list(each(columns, func(c column) string {
		return pick(w.gen, c.name+" = "+c.name+" + ", c.name+" = "+c.name+" - ", c.name+" += ") + w.term(c.typ)
	})) + w.where(w.rows(static), 20) + w.conditions(static)
}

// vectorRound searches for nearest vectors. It selects only the vector, since
// the order of rows that hold the same one is not defined.
func vectorRound(g *gen, size int) {
	vector := types.VectorOf(types.Float, 3)
	for range 12 {
		parts := make([][]byte, vector.Dimension)
		for i := range parts {
			parts[i] = types.Float32(float32(g.IntN(2001)-1000) / 1000)
		}
		g.domains[vector.String()] = append(g.domains[vector.String()], vector.Join(nil, parts))
	}
	kinds := []*types.Type{vector, types.Int, types.Text}
	t := g.createTable(shape{g.IntN(2), len(kinds), func() (next *types.Type) {
		next, kinds = kinds[0], kinds[1:]
		return next
	}})
	g.emit("CREATE INDEX ON t (v1) USING 'sai' WITH OPTIONS = {'similarity_function': '%s'}", pick(g, "cosine", "euclidean"))
	filtered := t.others[1]
	if !filtered.static { // with such an index, Cassandra finds no vectors at all
		g.emit("CREATE INDEX ON t (%s) USING 'sai'", filtered)
	}
	for size /= 4; len(g.steps) < size; {
		g.begin()
		if g.chance(50) {
			g.emit("%s", t.newVector(vector))
			continue
		}
		var relations []relation
		if g.chance(25) {
			relations = t.equalities(t.partition, 10)
		}
		if g.chance(30) {
			relations = append(relations, t.filter(filtered))
		}
		g.emit("SELECT v1 FROM t%s ORDER BY v1 ANN OF %s%s%s", t.where(relations, 50), g.constant(vector, g.value(vector)),
			g.maybe(95, fmt.Sprint(" LIMIT ", pick(g, 1, 2, 3, 10, 1000, 1001))), g.maybe(10, " ALLOW FILTERING"))
	}
}

func (t *table) newVector(vector *types.Type) string {
	w := writer{table: t}
	if t.chance(15) {
		return "DELETE FROM t" + t.where(w.rows(false), 0)
	}
	return "UPDATE t SET v1 = " + t.constant(vector, t.value(vector)) + ", " + w.assignment(t.others[1]) + t.where(w.rows(false), 0)
}
