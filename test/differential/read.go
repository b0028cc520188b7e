package differential

import (
	"fmt"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/types"
)

// read emits a SELECT.
func (t *table) read() {
	t.begin()
	distinct, grouped := !t.expiringRows && t.chance(10), t.chance(12)
	text := "SELECT " + t.maybe(5, "JSON ")
	if distinct {
		text += "DISTINCT " + t.distinctSelectors()
	} else {
		text += t.selectors(grouped)
	}
	relations, keyed, filtered := t.restrictions(distinct)
	text += " FROM t" + t.where(relations, 60)
	if grouped {
		text += t.groupBy()
	}
	if keyed && t.chance(30) || t.mistake(15) {
		text += t.orderBy()
	}
	if t.chance(12) {
		text += " PER PARTITION LIMIT " + t.number(types.Int, 1+t.IntN(3))
	}
	if t.chance(25) {
		text += " LIMIT " + t.number(types.Int, 1+t.IntN(6))
	}
	if filtered && t.chance(80) || t.chance(20) {
		text += " ALLOW FILTERING"
	}
	t.emit("%s", text)
}

// restrictions also tells whether they name partitions, and whether they are
// likely to need ALLOW FILTERING.
func (t *table) restrictions(distinct bool) (relations []relation, keyed, filtered bool) {
	indexed := len(t.indexed) > 0 && t.chance(70)
	switch keyed = t.chance(55) && (!indexed || t.chance(40)); {
	case keyed:
		relations = t.equalities(t.partition, 30)
	case t.chance(20):
		relations = t.bounds(t.token)
	}
	if (keyed && t.chance(75) || t.chance(12)) && (!distinct || t.mistake(100)) {
		relations, filtered = append(relations, t.slice()...), !keyed
	}
	if indexed {
		for _, c := range some(t.gen, pick(t.gen, 1, 1, 1, 2), t.indexed) {
			relations = append(relations, t.filter(c))
		}
		filtered = t.chance(40)
	}
	if t.chance(25) {
		for _, c := range some(t.gen, pick(t.gen, 1, 1, 2), slices.Concat(t.others, t.columns())) {
			relations = append(relations, t.filter(c))
		}
		filtered = true
	}
	return relations, keyed, filtered
}

func (t *table) distinctSelectors() string {
	columns := slices.Concat(t.partition, some(t.gen, t.IntN(3), t.statics()))
	if t.chance(15) {
		columns = some(t.gen, 1+t.IntN(2), append(columns, t.other()))
	}
	return names(columns) + t.maybe(5, ", count(*)")
}

func (t *table) selectors(grouped bool) string {
	if !grouped && t.chance(45) || t.chance(10) {
		return "*"
	}
	selectors := times(1+t.IntN(3), t.selector)
	for i, selector := range selectors {
		name, _, part := strings.Cut(selector, "[")
		if part && slices.ContainsFunc(selectors[:i], func(s string) bool { return strings.HasPrefix(s, name+"[") }) {
			t.note(twoParts)
		}
	}
	if t.chance(50) {
		selectors = append(selectors, names(t.key()))
	}
	if t.expiringRows {
		selectors = append(selectors, names(t.others))
	}
	if grouped && t.chance(80) || t.chance(10) {
		c := pick(t.gen, t.columns()...).name
		selectors = append(selectors, pick(t.gen, "count(*)", "count(*)", "count("+c+")", "min("+c+")", "max("+c+")"))
	}
	return list(selectors)
}

func (t *table) selector() string {
	c := t.other()
	switch {
	case t.chance(15):
		return pick(t.gen, t.key()...).name
	case t.chance(3):
		return "token(" + names(t.partition) + ")"
	case c.typ == types.Counter:
		return c.name
	case t.chance(18):
		return "ttl(" + c.name + ")"
	case t.explicit && t.chance(25):
		return pick(t.gen, "writetime(", "writetime(", "maxwritetime(") + c.name + ")"
	case c.typ.Kind == types.KindUser && t.chance(40):
		return c.name + "." + pick(t.gen, c.typ.Fields...)
	case (c.typ.Kind == types.KindMap || c.typ.Kind == types.KindSet) && t.chance(30):
		key := func() string { return t.constant(c.typ.Elems[0], t.value(c.typ.Elems[0])) }
		if t.chance(60) {
			return fmt.Sprintf("%s[%s] AS element", c, key())
		}
		return fmt.Sprintf("%s[%s .. %s] AS elements", c, key(), key())
	}
	return c.name + t.maybe(5, " AS other")
}

func (t *table) groupBy() string {
	columns := t.key()[:len(t.partition)+t.IntN(len(t.clustering)+1)]
	switch {
	case t.chance(15):
		columns = columns[t.IntN(len(columns)):]
	case t.mistake(60):
		columns = some(t.gen, 1+t.IntN(2), t.columns())
	}
	return " GROUP BY " + names(columns)
}

func (t *table) orderBy() string {
	if len(t.clustering) == 0 || t.mistake(20) {
		return t.maybe(20, " ORDER BY "+pick(t.gen, t.columns()...).name)
	}
	var order []string
	reversed := t.chance(70)
	for i := range 1 + t.IntN(len(t.clustering)) {
		order = append(order, t.ordering(i, reversed != t.mistake(30)))
	}
	if t.chance(15) {
		order = order[t.IntN(len(order)):]
	}
	return " ORDER BY " + list(order)
}
