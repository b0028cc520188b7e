package differential

import (
	"fmt"
	"slices"

	"github.com/partita-db/partita/internal/cql/types"
)

type column struct {
	name   string
	typ    *types.Type
	static bool
}

func (c column) String() string { return c.name }

func names(columns []column) string { return list(each(columns, column.String)) }

// table writes statements for a round's one table, which is called t.
type table struct {
	*gen
	partition, clustering, others []column
	descending                    []bool
	indexed                       []column
	added                         int // columns, for their names

	// With explicit, every write carries a timestamp near clock, so that ties
	// are common and writetime is known. Without it the server chooses, as it
	// does for conditional writes.
	explicit bool
	clock    int
	// With expiringRows, INSERT may have a TTL, and so every SELECT names all
	// columns: once a row's marker has expired, Cassandra may overlook older
	// cells that are not selected, and lose the row.
	expiringRows bool
	// With stillClock, nothing expires: a storage-attached index in Cassandra
	// goes by the real time, whatever time a request claims.
	stillClock bool
}

// shape bounds a table that is drawn.
type shape struct {
	clustering, others int
	otherType          func() *types.Type
}

func (g *gen) keyType() *types.Type { return g.anyType(pick(g, 0, 0, 0, 0, 0, 0, 2), true).Freeze() }

func (g *gen) cellType() *types.Type {
	t := g.anyType(pick(g, 0, 2), false)
	if g.chance(25) {
		return t.Freeze()
	}
	return t
}

// createTable draws a table and emits its DDL.
func (g *gen) createTable(s shape) *table {
	t := &table{gen: g, clock: 100, expiringRows: g.chance(40)}
	for i := range pick(g, 1, 1, 2) {
		t.partition = append(t.partition, column{name: fmt.Sprint("p", i), typ: g.keyType()})
	}
	var order []string
	for i := range s.clustering {
		t.clustering = append(t.clustering, column{name: fmt.Sprint("c", i), typ: g.keyType()})
		t.descending = append(t.descending, g.chance(35))
		order = append(order, t.ordering(i, false))
	}
	statics := s.clustering > 0 && g.chance(60)
	for i := range s.others {
		t.others = append(t.others, t.newColumn(s.otherType(), statics && i > 0 && g.chance(35)))
	}
	key := append([]string{"(" + names(t.partition) + ")"}, each(t.clustering, column.String)...)
	options := ""
	if len(order) > 0 {
		options = " WITH CLUSTERING ORDER BY (" + list(order) + ")"
	}
	g.emit("CREATE TABLE t (%s, PRIMARY KEY (%s))%s", list(each(t.columns(), definition)), list(key), options)
	return t
}

func (t *table) newColumn(typ *types.Type, static bool) column {
	t.added++
	if static {
		return column{fmt.Sprint("s", t.added), typ, true}
	}
	return column{fmt.Sprint("v", t.added), typ, false}
}

func definition(c column) string {
	if c.static {
		return fmt.Sprintf("%s %s STATIC", c, c.typ)
	}
	return fmt.Sprintf("%s %s", c, c.typ)
}

func (t *table) ordering(i int, reversed bool) string {
	if t.descending[i] != reversed {
		return t.clustering[i].name + " DESC"
	}
	return t.clustering[i].name + " ASC"
}

// timestamp returns one that is some steps from the clock. Writes on either
// side of a sweep never tie: like Cassandra's compaction, which may come at any
// time, it turns an expired cell into a tombstone, and that wins ties.
func (t *table) timestamp(steps int) int { return (t.clock+steps)*1000 + t.sweeps%1000 }

func (t *table) key() []column     { return slices.Concat(t.partition, t.clustering) }
func (t *table) columns() []column { return slices.Concat(t.partition, t.clustering, t.others) }

func (t *table) statics() []column {
	return slices.DeleteFunc(slices.Clone(t.others), func(c column) bool { return !c.static })
}

// other returns a column outside the key, or by mistake any name.
func (t *table) other() column {
	if t.mistake(8) {
		return pick(t.gen, append(t.key(), column{name: "missing", typ: types.Int})...)
	}
	return pick(t.gen, t.others...)
}

// alter changes the table in a way that always succeeds.
func (t *table) alter() {
	last := t.others[len(t.others)-1]
	switch {
	case t.chance(25):
		t.emit("TRUNCATE t")
	case t.expiringRows && t.chance(50):
		t.emit("ALTER TABLE t WITH default_time_to_live = %d", pick(t.gen, 0, 0, 20))
	case t.chance(50) && len(t.others) > 2 && !slices.Contains(t.indexed, last) && last.typ.Kind != types.KindUser:
		t.emit("ALTER TABLE t DROP %s", last)
		if !t.explicit && t.chance(50) {
			t.emit("ALTER TABLE t ADD %s", definition(last))
		} else {
			t.others = t.others[:len(t.others)-1]
		}
	default:
		c := t.newColumn(t.cellType(), len(t.clustering) > 0 && t.chance(30))
		t.others = append(t.others, c)
		t.emit("ALTER TABLE t ADD %s", definition(c))
	}
}

// createIndex indexes some column. The servers may refuse.
func (t *table) createIndex(using string) {
	c := pick(t.gen, t.others...)
	if t.chance(25) {
		c = pick(t.gen, t.key()...)
	}
	target := c.name
	switch {
	case c.typ.IsCollection() && c.typ.Frozen:
		target = "full(" + c.name + ")"
	case c.typ.Kind == types.KindMap:
		target = pick(t.gen, "keys", "values", "entries") + "(" + c.name + ")"
	case c.typ.Kind == types.KindVector && using != "":
		return // the vector rounds cover these
	}
	t.indexed = append(t.indexed, c)
	t.emit("CREATE INDEX i%d ON t (%s)%s", len(t.indexed), target, using)
}
