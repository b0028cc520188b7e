package differential

import (
	"fmt"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/types"
)

// edges holds the values that domains are drawn from. No two of a type compare
// as equal, even after a trip through JSON:
// Cassandra does not define which spelling of a key survives.
var edges = map[types.Kind]string{
	types.KindASCII:     "|a|b|ab|A|a b|it's",
	types.KindText:      "|a|b|ab|A|é|😀|it's|\"q\"",
	types.KindBlob:      "|00|0000|01|0001|7f|80|ff|ff00",
	types.KindBoolean:   "true|false",
	types.KindTinyint:   "0|1|2|-1|127|-128",
	types.KindSmallint:  "0|1|2|-1|256|32767|-32768",
	types.KindInt:       "0|1|2|3|4|-1|256|-257|2147483647|-2147483648",
	types.KindBigint:    "0|1|2|-1|4294967296|9223372036854775807|-9223372036854775808",
	types.KindCounter:   "0|1|2|-1|7|9223372036854775807",
	types.KindVarint:    "0|1|-1|127|128|-129|18446744073709551616|-18446744073709551617",
	types.KindDecimal:   "0.5|1.25|-1.5|-1.55|10|1.0E+20|1.0E-20|123456789012345678901234.5",
	types.KindFloat:     "0|-0.0|1|1.5|-2.25|1e10|NaN|Infinity|-Infinity",
	types.KindDouble:    "0|-0.0|1|0.1|-2.25|1e100|NaN|Infinity|-Infinity",
	types.KindDate:      "1970-01-01|1969-12-31|2024-02-29|0001-01-01|0|4294967295",
	types.KindTime:      "00:00:00|00:00:00.000000001|12:30:00|23:59:59.999999999",
	types.KindTimestamp: "0|1|-1|2024-02-29 12:00:00.5|1900-01-01|9999-12-31",
	types.KindDuration:  "1h|60m1ns|1d|1mo|-1y2d",
	types.KindInet:      "10.0.0.1|10.0.0.2|255.0.0.0|::1|a00:1::|2001:db8::1",
	types.KindTimeUUID: "ffffffff-0000-1000-8000-000000000000|00000000-0000-1001-8000-000000000000|" +
		"00000000-0000-1001-7f00-000000000000|00000000-0000-1001-8080-000000000000|00000000-0001-11e0-8000-000000000000",
	types.KindUUID: "ffffffff-0000-1000-8000-000000000000|00000000-0000-1001-8000-000000000000|" +
		"00000000-0000-1001-7f00-000000000000|00000000-0000-4000-8000-000000000000|80000000-0000-4000-8000-000000000000",
}

const domainSize = 4

// domain returns the few values that a type takes in this round.
func (g *gen) domain(t *types.Type) [][]byte {
	name := t.Freeze().String()
	if g.domains[name] != nil {
		return g.domains[name]
	}
	var values [][]byte
	if t.IsNative() {
		for _, text := range some(g, domainSize, strings.Split(edges[t.Kind], "|")) {
			v, err := t.Parse(text)
			if err != nil {
				panic(err)
			}
			values = append(values, v)
		}
	} else {
		for range domainSize {
			values = append(values, g.compose(t))
		}
	}
	g.domains[name] = values
	return values
}

func (g *gen) compose(t *types.Type) []byte {
	n := max(len(t.Elems), t.Dimension)
	if t.IsCollection() {
		n *= pick(g, 0, 1, 1, 2, 2, 3)
	}
	parts := make([][]byte, n)
	for i := range parts {
		if t.IsCollection() || t.Kind == types.KindVector || g.chance(80) {
			parts[i] = g.value(t.Part(i))
		}
	}
	return t.Join(nil, t.Sort(parts))
}

// value returns a valid value that is not null.
func (g *gen) value(t *types.Type) []byte {
	if t.IsMultiCell() && g.chance(50) {
		return g.compose(t)
	}
	v := pick(g, g.domain(t)...)
	g.drawn = types.AppendPart(g.drawn, v)
	return v
}

// term returns a literal or a marker that is nearly always a value of the type.
func (g *gen) term(t *types.Type) string {
	switch {
	case g.mistake(12):
		return g.constant(t, nil)
	case g.mistake(4):
		other := pick(g, types.Int, types.Text, types.Double, types.Blob, types.ListOf(types.Int), types.SetOf(types.Boolean))
		if other == types.Blob && t != other || other.IsNative() && !t.IsNative() && !t.IsCollection() {
			g.note(looseConstant)
		}
		return string(other.AppendLiteral(nil, g.value(other)))
	case g.next.Prepare && g.mistake(25):
		return g.marker(t, types.Unset)
	case g.next.Prepare && t.IsNative() && g.mistake(15):
		return g.marker(t, []byte{})
	case g.next.Prepare && t.Width() > 0 && g.mistake(4):
		return g.marker(t, []byte{1, 2, 3})
	case !t.IsNative() && g.chance(10):
		return g.composite(t)
	}
	return g.constant(t, g.value(t))
}

// constant returns the value as a literal or a marker.
func (g *gen) constant(t *types.Type, v []byte) string {
	if g.next.Prepare && g.chance(70) {
		return g.marker(t, v)
	}
	return string(t.AppendLiteral(nil, v))
}

// composite returns a literal whose parts are terms. A map gets one entry,
// because which of two equal keys wins is not defined.
func (g *gen) composite(t *types.Type) string {
	element := func() string { return g.term(t.Elems[0]) }
	switch t.Kind {
	case types.KindList:
		return "[" + list(times(g.IntN(3), element)) + "]"
	case types.KindVector:
		return "[" + list(times(t.Dimension, element)) + "]"
	case types.KindSet:
		return "{" + list(times(g.IntN(3), element)) + "}"
	case types.KindMap:
		return "{" + element() + ": " + g.term(t.Elems[1]) + "}"
	case types.KindTuple:
		return "(" + list(each(t.Elems, g.term)) + ")"
	}
	i := g.IntN(len(t.Fields))
	field := g.term(t.Elems[i])
	if !t.Frozen && g.boundUnset() {
		g.note(unsetField)
	}
	return "{" + t.Fields[i] + ": " + field + "}"
}

// terms returns what follows IN.
func (g *gen) terms(t *types.Type, term func() string) string {
	n := pick(g, 0, 1, 2, 2, 2, 2, 3, 3, 3, 4)
	seen := map[string]bool{}
	// watch notes whether the term that was written since start is null or a repeat.
	watch := func(start int, null bool) {
		if null {
			g.note(nullInList)
		}
		// Values with parts can be drawn in several ways, so any two may be the same.
		if seen[string(g.drawn[start:])] || !t.IsNative() && len(seen) > 0 {
			g.note(repeatInList)
		}
		seen[string(g.drawn[start:])] = true
	}
	if !g.next.Prepare || g.chance(60) {
		return "(" + list(times(n, func() string {
			start, bound := len(g.drawn), len(g.next.Values)
			text := term()
			watch(start, text == "null" || slices.Contains(g.next.Values[bound:], "null"))
			return text
		})) + ")"
	}
	values, many := make([][]byte, n), types.ListOf(t)
	for i := range values {
		start := len(g.drawn)
		if !g.mistake(10) {
			values[i] = g.value(t)
		}
		watch(start, values[i] == nil)
	}
	if g.mistake(40) {
		return g.marker(many, pick(g, nil, types.Unset))
	}
	return g.marker(many, many.Join(nil, values))
}

// number returns a literal or marker for a clause such as LIMIT or TTL.
func (g *gen) number(t *types.Type, n int) string {
	if g.mistake(15) {
		n = pick(g, 0, -1)
	}
	if g.next.Prepare && g.mistake(80) {
		return g.marker(t, pick(g, nil, types.Unset))
	}
	return g.constant(t, t.FromInt(int64(n)))
}

// nativeType returns a type other than counter, and most often a plain one.
func (g *gen) nativeType(ordered bool) *types.Type {
	t := pick(g, types.Natives...)
	if g.chance(35) || t == types.Counter || ordered && t == types.Duration {
		return pick(g, types.Int, types.Int, types.Text)
	}
	return t
}

// anyType returns a type nested at most depth deep, creating any user type
// that it needs. An ordered type can be part of a key.
func (g *gen) anyType(depth int, ordered bool) *types.Type {
	if depth == 0 {
		return g.nativeType(ordered)
	}
	inner := func(ordered bool) *types.Type { return g.anyType(pick(g, 0, 0, 0, depth-1), ordered).Freeze() }
	switch g.IntN(10) {
	case 0, 1:
		return types.ListOf(inner(ordered))
	case 2, 3:
		return types.SetOf(inner(true))
	case 4, 5, 6:
		key := inner(true)
		if g.chance(30) {
			return types.MapOf(key, key)
		}
		return types.MapOf(key, inner(ordered))
	case 7:
		return types.TupleOf(inner(ordered), inner(ordered))
	case 8:
		return types.VectorOf(inner(true), 2)
	}
	t := &types.Type{Kind: types.KindUser, Fields: []string{"x", "y"}, Elems: []*types.Type{inner(ordered), inner(ordered)}}
	g.userTypes++
	t.Name = fmt.Sprint("u", g.userTypes)
	g.emit("CREATE TYPE %s (x %s, y %s)", t.Name, t.Elems[0], t.Elems[1])
	return t
}

// holds reports whether t is or contains a type of one of the kinds.
func holds(t *types.Type, kinds ...types.Kind) bool {
	return slices.Contains(kinds, t.Kind) || slices.ContainsFunc(t.Elems, func(e *types.Type) bool { return holds(e, kinds...) })
}
