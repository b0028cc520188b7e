package layout

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/lists"
	"github.com/partita-db/partita/internal/model"
)

// The store's tests run every kind of plan against a reference. These say which
// plan a table gives, where a slower one would pass there.

func compile(t *testing.T, text string) *model.Model {
	t.Helper()
	m, faults := model.Compile("shop.cql", text)
	if len(faults) > 0 {
		t.Fatal(faults)
	}
	return m
}

const shop = `
CREATE ENTITY shops (id int PRIMARY KEY, name text UNIQUE);
CREATE ENTITY sales (id int PRIMARY KEY, shop int REFERENCES shops, at timestamp, amount int, note text, tags set<text>);`

// tableOf builds a copy of sales from a key such as "shop at/day: -at id".
func tableOf(m *model.Model, key string) *Table {
	e := m.Entity("sales")
	columns := func(names string) []Column {
		return lists.Map(strings.Fields(names), func(word string) Column {
			name, period, bucket := strings.Cut(strings.TrimPrefix(word, "-"), "/")
			c := Column{Kind: Value, Field: model.Field{Column: e.Column(name)}, Descending: word[0] == '-'}
			switch {
			case name == "#":
				c = Column{Kind: HashBucket, Buckets: 4}
			case name == "tags":
				c.Kind = Element
			case bucket:
				c.Kind, c.Period = TimeBucket, model.Period(period)
			}
			return c
		})
	}
	partition, clustering, _ := strings.Cut(key, ":")
	return &Table{Name: "copy", Role: Copy, Entity: e, Partition: columns(partition), Clustering: columns(clustering)}
}

func describe(p *Plan) string {
	if p == nil {
		return "no"
	}
	r, words := &p.Reads[0], []string{"yes"}
	for word, is := range map[string]bool{
		"reversed": r.Reversed, "hashes": r.Spreads(HashBucket), "periods": r.Spreads(TimeBucket),
		"filter": len(p.Filters) > 0, "sort": p.Sort, "fetch": len(p.Fetches) > 0,
	} {
		if is {
			words = append(words, word)
		}
	}
	slices.Sort(words[1:])
	return strings.Join(words, " ")
}

func TestAnswer(t *testing.T) {
	m := compile(t, shop)
	for _, c := range [][3]string{
		{"shop: -at id", "id FROM sales WHERE shop = 1 ORDER BY at DESC", "yes"},
		{"shop: -at id", "id FROM sales WHERE shop IN (1, 2) AND at > 0 ORDER BY at, shop, id DESC", "yes reversed"},
		{"shop: -at id", "id FROM sales WHERE shop = 1 ORDER BY at, id", "yes sort"},
		{"shop: -at id", "note FROM sales WHERE shop = 1 AND id = 2", "yes fetch filter"},
		{"shop: -at id", "id FROM sales WHERE shop > 1", "no"},
		{"shop: amount at id", "at, amount, count(*) FROM sales WHERE shop = 1 GROUP BY at, amount", "yes"},
		{"shop: amount at id", "at, count(*) FROM sales WHERE shop = 1 GROUP BY at", "yes sort"},
		{"shop #: id", "id FROM sales WHERE shop = 1 ORDER BY id", "yes hashes"},
		{"shop #: id", "id FROM sales WHERE shop = 1 AND id = 2", "yes"},
		{"shop at/day: at id", "id FROM sales WHERE shop = 1 ORDER BY at DESC", "yes periods reversed"},
		{"shop at/day: at id", "id FROM sales WHERE shop = 1 AND at = 5", "yes"},
		{"shop at/day: amount at id", "id FROM sales WHERE shop = 1", "no"},
		{"tags: id", "id FROM sales WHERE tags CONTAINS 'a'", "yes"},
		{"shop: tags id", "id FROM sales WHERE shop = 1", "no"},
		{"shop: id", "s.id FROM sales s JOIN shops p ON s.shop = p.id WHERE p.id = 1", "yes fetch"},
	} {
		parsed, err := syntax.Parse("SELECT " + c[1])
		if err != nil {
			t.Fatal(err)
		}
		q, err := m.Select(parsed)
		if err != nil {
			t.Fatal(err)
		}
		if got := describe(Answer(q, Access{Table: tableOf(m, c[0])})); got != c[2] {
			t.Errorf("(%s) for SELECT %s: %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestWritePaths(t *testing.T) {
	for columns, want := range map[string]WritePath{
		"id int PRIMARY KEY, n int)":                                                        Plain,
		"id uuid PRIMARY KEY DEFAULT uuid(), n int)":                                        Plain,
		"id uuid PRIMARY KEY DEFAULT uuid(), n int NOT NULL)":                               Generated,
		"id uuid PRIMARY KEY DEFAULT uuid(), n int UNIQUE)":                                 Versioned,
		"id int PRIMARY KEY, n int); CREATE QUERY q AS UPDATE e SET n = n + 1 WHERE id = ?": Versioned,
	} {
		m := compile(t, "CREATE ENTITY e ("+columns)
		if got := PathOf(m, m.Entities[0], false, false, false); got != want {
			t.Errorf("(%s: %s, want %s", columns, got, want)
		}
	}
}

func TestNothingIsCopiedAlongACycle(t *testing.T) {
	m := compile(t, "CREATE ENTITY staff (id int PRIMARY KEY, boss int REFERENCES staff)")
	e := m.Entities[0]
	source := &Table{
		Name: "source", Role: Source, Entity: e, Partition: Values(model.Fields(e.Key)...),
		Columns: Values(model.Field{Path: model.Path{}.Then(e.References[0]), Column: e.Column("boss")}),
	}
	if _, err := New(Design{Model: m, Tables: []*Table{source}}); err == nil || !strings.Contains(err.Error(), "cycle") {
		t.Errorf("got %v", err)
	}
}

func TestTimeBuckets(t *testing.T) {
	at := time.Date(2024, 3, 3, 23, 59, 59, 0, time.UTC) // a Sunday
	for period, want := range map[model.Period]string{
		model.Hour: "2024-03-03 23", model.Day: "2024-03-03 00", model.Week: "2024-02-26 00", model.Month: "2024-03-01 00", model.Year: "2024-01-01 00",
	} {
		c := tableOf(compile(t, shop), fmt.Sprint("at/", period)).Partition[0]
		if got := time.UnixMilli(types.AsInt(c.Start(types.Int64(at.UnixMilli())))).UTC().Format("2006-01-02 15"); got != want {
			t.Errorf("the %s starts at %s, want %s", period, got, want)
		}
		for _, ms := range []int64{math.MinInt64, math.MinInt64 + 1, -1, math.MaxInt64} {
			if start := types.AsInt(c.Start(types.Int64(ms))); start > ms || uint64(ms-start) >= uint64(period.Longest().Milliseconds()) {
				t.Errorf("the %s of %d starts at %d", period, ms, start)
			}
		}
	}
}

func TestBucketsOfNumbers(t *testing.T) {
	n := compile(t, "CREATE ENTITY e (n bigint PRIMARY KEY PER_DAY 10)").Entities[0].Key[0]
	c := TimeBucketOf(model.Field{Column: n}, model.Week)
	for v, want := range map[int64]int64{
		0: 0, 69: 0, 70: 70, -1: -70, -70: -70, math.MinInt64 + 1: math.MinInt64, math.MaxInt64: math.MaxInt64 / 70 * 70,
	} {
		if got := types.AsInt(c.Start(types.Int64(v))); got != want {
			t.Errorf("the bucket of %d starts at %d, want %d", v, got, want)
		}
	}
}

func TestDecodeRefusesWhatItCannotRun(t *testing.T) {
	for stored, want := range map[string]string{
		`{"format": 1000, "tables": 7}`:                                  "use a newer Partita",
		`{"format": 1, "model": "CREATE ENTITY e (id int PRIMARY KEY)"}`: "damaged: entity e has no source table",
		`{"format": 1`: "damaged",
	} {
		if _, err := Decode([]byte(stored)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", stored, err)
		}
	}
}
