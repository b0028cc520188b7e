package differential

import (
	"fmt"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// A writer writes one INSERT, UPDATE or DELETE.
type writer struct {
	*table
	conditional bool
	// blind is set in a conditional request that may not read the row.
	blind bool
	// partitionKey, if set, is shared by the statements of a batch.
	partitionKey [][]byte
}

// write emits a write or a batch, the given percentage of them conditional.
func (t *table) write(conditional int) {
	t.begin()
	if t.explicit {
		t.clock += pick(t.gen, 0, 0, 0, 1)
		t.next.Timestamp = t.timestamp(0)
	}
	if t.chance(6) && !t.stillClock {
		t.next.Wait = 1 + t.IntN(5)
	}
	w := writer{table: t, conditional: t.chance(conditional)}
	if t.chance(88) {
		w.blind = w.conditional && len(t.statics()) > 0 && t.chance(50)
		t.emit("%s", w.statement())
		return
	}
	if w.conditional && !t.mistake(50) || t.chance(50) {
		for _, c := range t.partition {
			w.partitionKey = append(w.partitionKey, t.value(c.typ))
		}
	}
	w.blind = w.conditional
	head := "BEGIN " + t.maybe(50, "UNLOGGED ") + "BATCH"
	if t.chance(10) {
		head += w.using(t.mistake(100))
	} else {
		t.next.Batch = t.chance(50)
	}
	t.emit("%s %s; APPLY BATCH", head, strings.Join(times(1+t.IntN(4), func() string {
		member := w
		member.conditional = w.conditional && t.chance(60)
		return member.statement()
	}), "; "))
}

func (w writer) statement() string {
	return pick(w.gen, w.insert, w.insert, w.insert, w.update, w.update, w.update, w.update, w.remove, w.remove)()
}

func (w writer) using(expires bool) string {
	var parts []string
	if expires && w.chance(25) {
		parts = append(parts, "TTL "+w.number(types.Int, pick(w.gen, 0, 1, 5, 10, 10, 30, 1000)))
	}
	switch {
	case w.explicit && w.chance(30):
		parts = append(parts, "TIMESTAMP "+w.number(types.Bigint, w.timestamp(pick(w.gen, -30, -5, -2, -1, -1, 0, 1, 3))))
	case (w.conditional || w.others[0].typ == types.Counter) && w.mistake(30):
		parts = append(parts, "TIMESTAMP 50")
	}
	if len(parts) == 0 {
		return ""
	}
	return " USING " + strings.Join(parts, " AND ")
}

// targets returns the columns to change, and whether all are static.
func (w writer) targets() (columns []column, static bool) {
	if statics := w.statics(); len(statics) > 0 && w.chance(15) {
		return some(w.gen, 1+w.IntN(2), statics), true
	}
	columns = some(w.gen, 1+w.IntN(3), w.others)
	if w.chance(6) {
		columns = append(columns, w.other())
	}
	return columns, !slices.ContainsFunc(columns, func(c column) bool { return !c.static })
}

// cell returns a column's new value, which is null more often than by mistake.
func (w writer) cell(t *types.Type) string {
	if w.chance(8) {
		return w.constant(t, nil)
	}
	return w.term(t)
}

func (w writer) insert() string {
	others, static := w.targets()
	if w.chance(40) {
		others, static = some(w.gen, w.IntN(len(w.others)+3), w.others), false
	}
	key := w.key()
	if static && w.chance(70) || w.mistake(15) {
		key = key[:len(w.partition)]
	}
	if w.mistake(10) {
		key = key[1:]
	}
	text := "INSERT INTO t "
	if columns := slices.Concat(key, others); w.partitionKey == nil && w.chance(10) {
		text += "JSON " + w.json(columns) + pick(w.gen, "", " DEFAULT UNSET", " DEFAULT NULL")
	} else {
		text += "(" + names(columns) + ") VALUES (" + list(append(each(key, w.keyTerm), each(others, func(c column) string {
			return w.cell(c.typ)
		})...)) + ")"
	}
	if w.conditional {
		text += " IF NOT EXISTS"
	}
	return text + w.using(w.expiringRows)
}

func (w writer) keyTerm(c column) string {
	if i := slices.Index(w.partition, c); i >= 0 && w.partitionKey != nil {
		return w.constant(c.typ, w.partitionKey[i])
	}
	return w.term(c.typ)
}

func (w writer) json(columns []column) string {
	object := "{" + list(each(columns, func(c column) string {
		if w.mistake(30) {
			return fmt.Sprintf("%q: null", c)
		}
		return fmt.Sprintf("%q: %s", c, c.typ.AppendJSON(nil, w.value(c.typ)))
	})) + "}"
	if w.next.Prepare {
		return w.marker(types.Text, []byte(object))
	}
	return syntax.QuoteString(object)
}

// rows restricts the partition key and, unless only statics change, the rest.
func (w writer) rows(static bool) []relation {
	in := 10
	if w.conditional {
		in = 2
	}
	relations := w.equalities(w.partition, in)
	if w.partitionKey != nil {
		for i, c := range w.partition {
			relations[i] = func() string { return c.name + " = " + w.keyTerm(c) }
		}
	}
	if static && w.chance(90) {
		return relations
	}
	return append(relations, w.equalities(w.clustering, in)...)
}

func (w writer) update() string {
	columns, static := w.targets()
	return "UPDATE t" + w.using(true) + " SET " + list(each(columns, w.assignment)) + w.where(w.rows(static), 20) + w.conditions(static)
}

func (w writer) assignment(c column) string {
	t := c.typ
	if !t.IsMultiCell() && !w.mistake(20) || w.chance(25) {
		return c.name + " = " + w.cell(t)
	}
	switch {
	case t.Kind == types.KindUser:
		i := w.IntN(len(t.Fields))
		return fmt.Sprintf("%s.%s = %s", c, t.Fields[i], w.cell(t.Elems[i]))
	case t.IsCollection() && (t.Kind != types.KindSet && w.chance(35) || w.mistake(10)):
		return w.element(c) + " = " + w.cell(t.Elems[len(t.Elems)-1])
	case t.Kind == types.KindList && w.chance(30) || w.mistake(10):
		return fmt.Sprintf("%s = %s + %s", c, w.term(t), c)
	case w.chance(65):
		return pick(w.gen, c.name+" = "+c.name+" + ", c.name+" += ") + w.term(t)
	case t.Kind == types.KindMap:
		t = types.SetOf(t.Elems[0])
	}
	w.readsList(c)
	return pick(w.gen, c.name+" = "+c.name+" - ", c.name+" -= ") + w.term(t)
}

func (w writer) readsList(c column) {
	if w.blind && c.typ.Kind == types.KindList {
		w.note(unreadListWrite)
	}
}

func (w writer) element(c column) string {
	w.readsList(c)
	if c.typ.Kind == types.KindList {
		return c.name + "[" + w.number(types.Int, pick(w.gen, 0, 0, 0, 1, 2)) + "]"
	}
	return c.name + "[" + w.term(c.typ.Elems[0]) + "]"
}

// part returns the column or, sometimes, an element or field of it.
func (w writer) part(c column) column {
	switch t := c.typ; {
	case w.chance(50) || !t.IsMultiCell() && w.chance(70):
	case t.IsCollection():
		return column{name: w.element(c), typ: t.Elems[len(t.Elems)-1]}
	case t.Kind == types.KindUser:
		i := w.IntN(len(t.Fields))
		return column{name: c.name + "." + t.Fields[i], typ: t.Elems[i]}
	}
	return c
}

func (w writer) remove() string {
	if w.chance(50) {
		columns, static := w.targets()
		parts := list(each(columns, func(c column) string { return w.part(c).name }))
		return "DELETE " + parts + " FROM t" + w.using(w.mistake(20)) + w.where(w.rows(static), 30) + w.conditions(static)
	}
	relations := w.rows(false)
	if !w.conditional && w.chance(60) || w.chance(10) {
		relations = append(relations[:len(w.partition)], w.slice()...)
	}
	return "DELETE FROM t" + w.using(false) + w.where(relations, 30) + w.conditions(false)
}

func (w writer) conditions(static bool) string {
	switch {
	case !w.conditional:
		return ""
	case w.chance(25):
		return " IF EXISTS"
	}
	columns := some(w.gen, pick(w.gen, 1, 1, 1, 2, 3), w.others)
	switch {
	case static && len(w.statics()) > 0 && w.chance(85):
		columns = some(w.gen, len(columns), w.statics())
	case !w.blind && !slices.ContainsFunc(columns, func(c column) bool { return !c.static }):
		columns = append(columns, w.others[0])
	case w.chance(15):
		columns = append(columns, w.other())
	}
	w.blind = false // a condition on a list's element reads it
	return " IF " + strings.Join(each(columns, func(c column) string {
		part := w.part(c)
		if part != c && c.typ.Kind == types.KindMap && !c.typ.Elems[0].Equal(c.typ.Elems[1]) {
			w.note(unlikeMapEntry)
		}
		return w.condition(part)
	}), " AND ")
}

func (w writer) condition(c column) string {
	switch {
	case w.chance(15):
		return c.name + " IN " + w.terms(c.typ, func() string { return w.cell(c.typ) })
	case w.chance(20):
		return c.name + pick(w.gen, " = ", " != ") + w.constant(c.typ, nil)
	case c.typ.IsCollection() && w.chance(25):
		return c.name + " CONTAINS " + w.term(c.typ.Elems[len(c.typ.Elems)-1])
	case c.typ.IsCollection() && w.chance(10):
		return c.name + " CONTAINS KEY " + w.term(c.typ.Elems[0])
	}
	return w.compare(c, pick(w.gen, "=", "=", "!=", "!=", "<", "<=", ">", ">="))()
}
