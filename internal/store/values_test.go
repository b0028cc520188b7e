package store_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// domain is a type with a few awkward values, listed in their order. The
// reference knows a value only by its rank in that list, from 1, with 0 for
// null, and so shares no comparison with the code under test.
type domain struct {
	name      string
	typ       *types.Type
	spellings [][][]byte // by rank; several where equal values differ in bytes

	// A collection that is not frozen can be searched, but not compared.
	elements, keys *domain
}

const null = 0

func newDomain(name string, ranks ...[]string) *domain {
	catalog := schema.NewCatalog()
	typ := must(catalog.ResolveType("", must(syntax.ParseType(name))))
	d := &domain{name: name, typ: typ, spellings: [][][]byte{{nil}}}
	for _, literals := range ranks {
		var spellings [][]byte
		for _, literal := range literals {
			x := must(syntax.Parse("INSERT INTO t (c) VALUES (" + literal + ")")).Statement.(*syntax.Insert).Values[0]
			term := must(eval.NewScope(catalog, "", 0).Term(x, schema.ColumnSpec{Type: typ}))
			spellings = append(spellings, must(term.Eval(&eval.Env{})))
		}
		d.spellings = append(d.spellings, spellings)
	}
	return d
}

func ordered(name string, literals ...string) *domain {
	var ranks [][]string
	for _, literal := range literals {
		ranks = append(ranks, []string{literal})
	}
	return newDomain(name, ranks...)
}

func searchable(d, keys, elements *domain) *domain {
	d.keys, d.elements = keys, elements
	return d
}

var (
	texts = ordered("text", "''", "blobAsText(0x00)", "blobAsText(0x0001)", "'a'")
	ints  = ordered("int", "-2147483648", "0", "7")
	times = []*domain{
		ordered("timestamp", "-9223372036854775808", "-1", "0", "3599999", "3600000", "86400000", "'2024-02-29 12:00Z'", "'2031-01-01Z'"),
		ordered("date", "0", "'1969-12-31'", "'1970-01-01'", "'1970-01-05'", "'2024-02-29'", "4294967295"),
		ordered("timeuuid", "minTimeuuid(0)", "maxTimeuuid(0)", "minTimeuuid(3600000)", "minTimeuuid('2024-02-29Z')"),
	}
	scalars = append([]*domain{
		texts, texts, ints, ints,
		ordered("blob", "0x", "0x0000", "0xff"),
		ordered("smallint", "-32768", "0", "300"),
		ordered("tinyint", "-128", "-1", "127"),
		ordered("time", "'00:00:00'", "'23:59:59.999999999'"),
		ordered("boolean", "false", "true"),
		ordered("double", "-Infinity", "-0.5", "1.5", "NaN"),
		newDomain("decimal", []string{"-1"}, []string{"0", "0.00"}, []string{"1.5", "1.50"}, []string{"100", "1e2"}),
		newDomain("varint", []string{"-129"}, []string{"1", "blobAsVarint(0x0001)"}),
		ordered("frozen<list<int>>", "[]", "[1]", "[1, 2]"),
		newDomain("tuple<int, text>", []string{"(null, 'a')"}, []string{"(1)", "(1, null)"}, []string{"(1, '')"}),
	}, times...)
	collections = []*domain{
		searchable(ordered("set<text>", "{''}", "{'', 'a'}", "{'a'}"), nil, texts),
		searchable(ordered("list<int>", "[0]", "[7, 0, 7]"), nil, ints),
		searchable(ordered("map<text, int>", "{'': 7}", "{'': 0, 'a': 0}"), texts, ints),
	}
)

func (d *domain) pick(r *rand.Rand) int { return 1 + r.IntN(len(d.spellings)-1) }

// pickOrNull is null one time in so many.
func (d *domain) pickOrNull(r *rand.Rand, oneIn int) int {
	if r.IntN(oneIn) == 0 {
		return null
	}
	return d.pick(r)
}

func (d *domain) spell(r *rand.Rand, rank int) []byte { return oneOf(r, d.spellings[rank]) }

func (d *domain) rankOf(v []byte) int {
	for rank, spellings := range d.spellings {
		if slices.ContainsFunc(spellings, func(s []byte) bool { return bytes.Equal(s, v) && (s == nil) == (v == nil) }) {
			return rank
		}
	}
	// A key may come back in a normal form that the list does not spell.
	if rank := slices.IndexFunc(d.spellings, func(s [][]byte) bool { return len(s) > 1 && d.typ.Compare(s[0], v) == 0 }); rank > 0 {
		return rank
	}
	panic(fmt.Sprintf("%#v is no %s that was written", v, d.name))
}

// holds reports whether a collection has an element or, in a map, a key.
func (d *domain) holds(collection int, key bool, wanted int) bool {
	if collection == null {
		return false
	}
	for i, part := range must(d.typ.Split(nil, d.spellings[collection][0])) {
		isKey := d.keys != nil && i%2 == 0
		if isKey && key && d.keys.rankOf(part) == wanted || !isKey && !key && d.elements.rankOf(part) == wanted {
			return true
		}
	}
	return false
}

func oneOf[T any](r *rand.Rand, list []T) T { return list[r.IntN(len(list))] }

// someOf returns up to n different members of a list, in any order.
func someOf[T any](r *rand.Rand, list []T, n int) []T {
	list = slices.Clone(list)
	r.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	return list[:min(n, len(list))]
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func each[From, To any](list []From, f func(From) To) []To {
	out := make([]To, len(list))
	for i, v := range list {
		out[i] = f(v)
	}
	return out
}

func only[T any](list []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(v T) bool { return !keep(v) })
}
