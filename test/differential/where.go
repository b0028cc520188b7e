package differential

import (
	"fmt"
	"strings"

	"github.com/partita-db/partita/internal/cql/types"
)

// A relation writes itself when called, so that relations can be dropped or
// shuffled before their markers are bound.
type relation func() string

func (t *table) compare(c column, op string) relation {
	return func() string {
		value := t.term(c.typ)
		if op != "=" && (c.typ.Kind == types.KindTuple || t.boundUnset()) {
			t.note(oddBound)
		}
		return fmt.Sprintf("%s %s %s", c, op, value)
	}
}

func (t *table) in(c column) relation {
	return func() string { return c.name + " IN " + t.terms(c.typ, func() string { return t.term(c.typ) }) }
}

// equalities fixes each column, the given percentage of them with IN.
func (t *table) equalities(columns []column, in int) []relation {
	var relations []relation
	for _, c := range columns {
		if t.chance(in) {
			relations = append(relations, t.in(c))
		} else {
			relations = append(relations, t.compare(c, "="))
		}
	}
	return relations
}

// bounds returns a lower bound, an upper one, or both.
func (t *table) bounds(bound func(op string) relation) []relation {
	both := []relation{bound(pick(t.gen, ">", ">=")), bound(pick(t.gen, "<", "<="))}
	return some(t.gen, 1+t.IntN(2), both)
}

func (t *table) tuple(columns []column, op string) relation {
	fields := make([]*types.Type, len(columns))
	for i, c := range columns {
		fields[i] = c.typ
	}
	typ := types.TupleOf(fields...)
	value := func() string {
		if !t.next.Prepare || t.chance(70) {
			return "(" + list(each(fields, t.term)) + ")"
		}
		if t.mistake(30) {
			return t.marker(typ, pick(t.gen, nil, types.Unset))
		}
		return t.marker(typ, t.value(typ))
	}
	return func() string {
		if op != "IN" && op != "=" {
			t.note(multiColumn)
		}
		if op == "IN" {
			return fmt.Sprintf("(%s) IN %s", names(columns), t.terms(typ, value))
		}
		return fmt.Sprintf("(%s) %s %s", names(columns), op, value())
	}
}

func (t *table) token(op string) relation {
	return func() string {
		left := fmt.Sprintf("token(%s) %s ", names(t.partition), op)
		if t.chance(30) {
			return left + t.term(types.Bigint)
		}
		return left + "token(" + list(each(t.partition, func(c column) string { return t.term(c.typ) })) + ")"
	}
}

// slice restricts a prefix of the clustering columns, in any of the legal ways.
func (t *table) slice() []relation {
	fixed := t.IntN(len(t.clustering) + 1)
	relations, rest := t.equalities(t.clustering[:fixed], 25), t.clustering[fixed:]
	if fixed > 0 && t.chance(20) {
		from := t.IntN(fixed)
		relations = append(relations[:from], t.tuple(t.clustering[from:fixed], pick(t.gen, "=", "IN", "IN")))
	}
	switch {
	case len(rest) == 0 || t.chance(35):
		return relations
	case t.chance(55):
		return append(relations, t.bounds(func(op string) relation { return t.compare(rest[0], op) })...)
	}
	return append(relations, t.bounds(func(op string) relation {
		if t.chance(10) {
			return t.compare(rest[0], op)
		}
		return t.tuple(rest[:1+t.IntN(len(rest))], op)
	})...)
}

var comparisons = []string{"=", "=", "=", "=", "<", "<=", ">", ">="}

// filter returns a relation that mostly suits the column's type.
func (t *table) filter(c column) relation {
	elements := c.typ.IsCollection() && (!c.typ.Frozen || t.chance(40)) && !t.mistake(50)
	switch {
	case t.mistake(15):
		return t.compare(c, pick(t.gen, "!=", "CONTAINS", "CONTAINS KEY", "LIKE"))
	case t.mistake(3):
		return func() string { return c.name + " IS NOT NULL" }
	case !elements && t.chance(12):
		return t.in(c)
	case !elements:
		return t.compare(c, pick(t.gen, comparisons...))
	}
	key, value := c.typ.Elems[0], c.typ.Elems[len(c.typ.Elems)-1]
	switch {
	case c.typ.Kind != types.KindMap && !t.mistake(30) || t.chance(33):
		return t.compare(column{name: c.name, typ: value}, "CONTAINS")
	case t.chance(50):
		return t.compare(column{name: c.name, typ: key}, "CONTAINS KEY")
	}
	return func() string { return fmt.Sprintf("%s[%s] = %s", c, t.term(key), t.term(value)) }
}

// stray returns any relation at all.
func (t *table) stray() relation {
	switch {
	case t.chance(10):
		return t.token(pick(t.gen, comparisons...))
	case t.chance(20):
		columns := t.clustering[t.IntN(len(t.clustering)+1):]
		if len(columns) == 0 || t.chance(20) {
			columns = some(t.gen, 1+t.IntN(2), t.columns())
		}
		return t.tuple(columns, pick(t.gen, "=", "IN", "<", ">="))
	}
	return t.filter(pick(t.gen, t.columns()...))
}

// where writes the relations, sometimes with one too few or too many.
func (t *table) where(relations []relation, mistakes int) string {
	if len(relations) > 0 && t.mistake(mistakes) {
		relations = some(t.gen, len(relations)-1, relations)
	}
	if t.mistake(mistakes) {
		relations = append(relations, t.stray())
	}
	if len(relations) == 0 {
		return ""
	}
	if t.chance(15) {
		relations = some(t.gen, len(relations), relations)
	}
	return " WHERE " + strings.Join(each(relations, func(r relation) string { return r() }), " AND ")
}
