package differential

import (
	"fmt"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/types"
)

var (
	numbers  = []*types.Type{types.Tinyint, types.Smallint, types.Int, types.Bigint, types.Varint, types.Float, types.Double, types.Decimal}
	instants = []*types.Type{types.Timestamp, types.Date, types.TimeUUID}
)

// expressions writes selectors and terms over a table with a column of every
// native type and some that are not. Each is drawn for a type, but the operands
// of a call are drawn loosely, to try the choice among overloads.
type expressions struct {
	*gen
	columns   []column
	selecting bool // columns may be read
}

// expressionRound selects expressions, and stores terms to read them back.
func expressionRound(g *gen, size int) {
	e := newExpressions(g)
	for row := range 4 {
		g.emit("INSERT INTO t (k, %s) VALUES (%d, %s) USING TIMESTAMP %d", names(e.columns), row, list(each(e.columns, func(c column) string {
			if g.chance(10) {
				return "null"
			}
			return string(c.typ.AppendLiteral(nil, g.value(c.typ)))
		})), 1+row)
	}
	for len(g.steps) < size {
		g.begin()
		c := pick(g, e.columns...)
		if e.selecting = g.chance(70); e.selecting {
			e.query(c.typ)
			continue
		}
		// Cassandra's work on a term is exponential in its depth.
		g.emit("UPDATE t USING TIMESTAMP %d SET %s = %s WHERE k = 9", 10+len(g.steps), c, e.expression(c.typ, 2))
		g.emit("SELECT %s FROM t WHERE k = 9", c)
		g.emit("DELETE FROM t USING TIMESTAMP %d WHERE k = 9", 10+len(g.steps))
	}
}

func newExpressions(g *gen) *expressions {
	e := &expressions{gen: g}
	// Months are left alone before 1582, where Cassandra's calendar is Julian,
	// and no uuid could be taken for a timeuuid.
	for t, texts := range map[*types.Type]string{
		types.Date:      "1970-01-01|1969-12-31|2024-02-29|2023-01-31",
		types.Timestamp: "0|-1|2024-02-29 12:00:00.5|2023-03-31 23:59:59|1900-01-01",
		types.UUID:      "00000000-0000-4000-8000-000000000000|80000000-0000-4000-8000-000000000000",
		types.TimeUUID:  "a747c001-2c29-11ea-8080-808080808080|00000000-0001-11e0-8000-000000000000",
	} {
		for text := range strings.SplitSeq(texts, "|") {
			v, _ := t.Parse(text)
			g.domains[t.String()] = append(g.domains[t.String()], v)
		}
	}
	all := slices.DeleteFunc(slices.Clone(types.Natives), func(t *types.Type) bool { return t == types.Counter })
	number := pick(g, numbers...)
	all = append(all, types.ListOf(number), types.SetOf(number).Freeze(), types.MapOf(types.Text, number), types.VectorOf(types.Float, 2))
	for range 6 {
		// Cassandra garbles a selected vector of vectors.
		if t := g.cellType(); t.Kind != types.KindVector || t.Elems[0].IsNative() {
			all = append(all, t)
		}
	}
	for i, t := range all {
		e.columns = append(e.columns, column{name: fmt.Sprint("v", i), typ: t})
	}
	g.emit("CREATE TABLE t (k int PRIMARY KEY, %s)", list(each(e.columns, definition)))
	return e
}

func (e *expressions) query(t *types.Type) {
	json, x := e.maybe(10, "JSON "), e.expression(t, 1+e.IntN(3))
	if strings.ContainsAny(x, "[{") { // Cassandra spells a null in a collection as ""
		json = ""
	}
	if e.chance(15) {
		x = pick(e.gen, "count", "min", "max", "sum", "avg") + "(" + x + ")"
	}
	if strings.Contains(x, "json(") { // Cassandra's name for it depends on its history
		x += " AS x"
	}
	e.emit("SELECT %s%s FROM t%s", json, x, e.maybe(40, fmt.Sprint(" WHERE k = ", e.IntN(5))))
}

func (e *expressions) expression(t *types.Type, depth int) string {
	// A number taken for a date could be one from before 1582.
	if other := pick(e.gen, e.columns...).typ; e.mistake(30) && (!slices.Contains(instants, t) || !slices.Contains(numbers, other)) {
		t = other
	}
	if depth == 0 || e.chance(10) {
		return e.leaf(t)
	}
	of := func(choices ...*types.Type) string { return e.operand(pick(e.gen, choices...), depth-1) }
	switch {
	case e.selecting && e.chance(15):
		if x := e.part(t); x != "" {
			return x
		}
	case e.chance(4):
		return "(" + t.String() + ") (" + of(t) + ")"
	case e.chance(3):
		return pick(e.gen, "mask_null(", "mask_default(") + of(t) + ")"
	case e.chance(2):
		return "mask_replace(" + of(t) + ", " + e.leaf(t) + ")"
	case t.IsNative() && e.chance(5):
		return "blob_as_" + t.String() + "(" + t.String() + "_as_blob(" + of(t) + "))"
	}
	switch {
	case slices.Contains(numbers, t):
		return e.number(t, of)
	case t == types.Text || t == types.ASCII:
		return e.text(t, of)
	case t == types.Timestamp || t == types.Date || t == types.Time:
		return e.instant(t, of)
	case t == types.TimeUUID:
		return pick(e.gen, "min_timeuuid(", "maxtimeuuid(") + of(types.Timestamp) + ")"
	case t == types.Blob:
		return "mask_hash(" + e.leaf(pick(e.gen, e.columns...).typ) + ")"
	case t.IsNative():
		return e.leaf(t)
	}
	return e.compound(t, of)
}

// operand gives an operation within a term a type hint. Without one it fits
// many overloads, and Cassandra's choice among them varies from start to start.
func (e *expressions) operand(t *types.Type, depth int) string {
	if !e.selecting && depth > 0 && t.IsNative() {
		return "(" + t.String() + ") (" + e.expression(t, depth) + ")"
	}
	return e.expression(t, depth)
}

// operands draws an expression of one of the types.
type operands func(choices ...*types.Type) string

func (e *expressions) leaf(t *types.Type) string {
	if e.selecting && e.chance(65) {
		if i := slices.IndexFunc(e.columns, func(c column) bool { return c.typ.SameValues(t) }); i >= 0 {
			return e.columns[i].name
		}
	}
	v := e.value(t)
	if e.mistake(40) {
		v = nil
	}
	if holds(t, types.KindBlob) || e.chance(50) { // Cassandra would read any bare blob as a tinyint
		return "(" + t.String() + ") " + e.constant(t, v)
	}
	return e.constant(t, v)
}

// part reads a value of type t out of some column, if one holds such a value.
func (e *expressions) part(t *types.Type) string {
	for _, c := range some(e.gen, len(e.columns), e.columns) {
		key := func() string { return e.constant(c.typ.Elems[0], e.value(c.typ.Elems[0])) }
		switch keyed := c.typ.Kind == types.KindMap || c.typ.Kind == types.KindSet; {
		case keyed && c.typ.SameValues(t):
			return c.name + "[" + key() + " .. " + key() + "]"
		case keyed && c.typ.Elems[len(c.typ.Elems)-1].SameValues(t) && c.typ.Elems[0].IsNative():
			return c.name + "[" + key() + "]"
		case c.typ.Kind == types.KindUser && c.typ.Elems[0].SameValues(t):
			return c.name + ".x"
		case (c.typ.Kind == types.KindList || c.typ.Kind == types.KindSet) && c.typ.Elems[0].SameValues(t):
			return "collection_" + pick(e.gen, "min", "max", "sum", "avg") + "(" + c.name + ")"
		case t == types.Int && c.typ.IsCollection() && e.chance(30):
			return "collection_count(" + c.name + ")"
		case t == types.Bigint && e.chance(5):
			return "maxwritetime(" + c.name + ")"
		}
	}
	return ""
}

func (e *expressions) number(t *types.Type, of operands) string {
	switch {
	case t == types.Bigint && e.chance(15):
		return "to_unix_timestamp(" + of(instants...) + ")"
	case t == types.Bigint && e.chance(10):
		return "token(" + of(types.Int) + ")"
	case t == types.Float && e.chance(15):
		vector := types.VectorOf(types.Float, 2)
		return "similarity_" + pick(e.gen, "cosine", "euclidean", "dot_product") + "(" + e.leaf(vector) + ", " + e.leaf(vector) + ")"
	case e.chance(20):
		return "cast(" + of(numbers...) + " AS " + t.String() + ")"
	case e.chance(10):
		return "- " + of(t)
	case e.chance(12):
		return pick(e.gen, "abs(", "round(") + of(t) + ")"
	case t.Width() > 0 && e.chance(10): // on a large varint or decimal, exp would not end
		return pick(e.gen, "exp(", "log(", "log10(") + e.leaf(t) + ")"
	}
	x := of(t) + " " + pick(e.gen, "+", "-", "*", "/", "%") + " " + of(t, t, pick(e.gen, numbers...))
	if e.chance(20) {
		return "(" + x + ")"
	}
	return x
}

func (e *expressions) text(t *types.Type, of operands) string {
	switch {
	case e.chance(35):
		return "cast(" + of(pick(e.gen, e.columns...).typ) + " AS " + t.String() + ")"
	case e.selecting && !e.next.Prepare && e.chance(35):
		return "to_json(" + of(pick(e.gen, e.columns...).typ) + ")"
	case e.chance(30): // Cassandra would split a character beyond 16 bits
		return pick(e.gen, "mask_inner(", "mask_outer(") + e.leaf(types.ASCII) + ", " + e.leaf(types.Int) + ", " + fmt.Sprint(e.IntN(3)) + ")"
	}
	return of(t) + " + " + of(types.Text, types.ASCII)
}

func (e *expressions) instant(t *types.Type, of operands) string {
	switch {
	case t == types.Time || e.chance(30):
		x := "floor(" + of(t) + ", " + e.leaf(types.Duration)
		if e.chance(40) {
			x += ", " + e.leaf(t)
		}
		return x + ")"
	case e.chance(25):
		return "cast(" + of(instants...) + " AS " + t.String() + ")"
	case e.chance(35):
		return pick(e.gen, "to_", "to") + t.String() + "(" + of(instants...) + ")"
	}
	return of(t) + pick(e.gen, " + ", " - ") + e.leaf(types.Duration)
}

// compound returns a literal whose parts are expressions.
func (e *expressions) compound(t *types.Type, of operands) string {
	hint := e.maybe(50, "("+t.String()+") ")
	element := func() string { return of(t.Elems[0]) }
	switch t.Kind {
	case types.KindList:
		return hint + "[" + list(times(e.IntN(3), element)) + "]"
	case types.KindVector:
		return hint + "[" + list(times(t.Dimension, element)) + "]"
	case types.KindSet:
		if holds(t, types.KindVarint, types.KindDecimal) { // which spelling of equal numbers survives is not defined
			return hint + "{" + element() + "}"
		}
		return hint + "{" + list(times(e.IntN(3), element)) + "}"
	case types.KindMap:
		return hint + "{" + element() + ": " + of(t.Elems[1]) + "}"
	case types.KindTuple:
		return hint + "(" + element() + ", " + of(t.Elems[1]) + ")"
	}
	return hint + "{x: " + element() + "}"
}
