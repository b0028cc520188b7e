package eval

// What each expression means is tested by the transcripts, against Cassandra's
// answers. Here is what they cannot see: ownership, allocation, and
// the places where Partita differs on purpose.

import (
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

var scores = types.MapOf(types.Text, types.Int)

var table = schema.NewTable("ks", "t", []schema.Column{
	{Name: "k", Type: types.Int, Kind: schema.PartitionKey},
	{Name: "m", Type: scores, Kind: schema.Regular},
	{Name: "x", Type: types.Text, Kind: schema.Regular},
})

func newRow(k int32, x string) *Row {
	return &Row{
		Values: [][]byte{types.Int32(k), scores.Join(nil, [][]byte{[]byte("a"), types.Int32(-1)}), []byte(x)},
		Stamps: [][]Stamp{nil, {{Timestamp: 5, Live: true}}, {{Timestamp: int64(k), Live: true}}},
	}
}

func parse[S syntax.Statement](t testing.TB, text string) (S, *Scope) {
	t.Helper()
	parsed, err := syntax.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed.Statement.(S), NewScope(schema.NewCatalog(), "ks", len(parsed.Markers))
}

func selection(t testing.TB, selectors string) *Selection {
	t.Helper()
	stmt, scope := parse[*syntax.Select](t, "SELECT "+selectors+" FROM t")
	sel, err := scope.Selection(table, stmt)
	if err != nil {
		t.Fatal(err)
	}
	return sel
}

func term(t testing.TB, text string, typ *types.Type) (Term, error) {
	t.Helper()
	stmt, scope := parse[*syntax.Update](t, "UPDATE t SET v = "+text+" WHERE k = 1")
	return scope.Term(stmt.Set[0].Value, schema.ColumnSpec{Name: "v", Type: typ})
}

func show(sel *Selection, values [][]byte) string {
	var texts []string
	for i, v := range values {
		texts = append(texts, string(sel.Columns[i].Type.AppendLiteral(nil, v)))
	}
	return strings.Join(texts, ", ")
}

var commonSelectors = []string{"*", "x, k", "count(*)", "k, sum(k), max(x)", "token(k), k + 1, m['a'], writetime(x)", "JSON k, x"}

func feed(t testing.TB, sel *Selection) func() {
	p, env, row := sel.NewProjector(), new(Env), newRow(1, "a")
	return func() {
		var err error
		if sel.Aggregates {
			err = p.Add(env, row)
		} else {
			_, err = p.Project(env, row)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestRowsAllocateNothing(t *testing.T) {
	for _, selectors := range commonSelectors {
		if n := testing.AllocsPerRun(100, feed(t, selection(t, selectors))); n > 0 {
			t.Errorf("SELECT %s allocates %v times a row", selectors, n)
		}
	}
}

func BenchmarkRow(b *testing.B) {
	for _, selectors := range commonSelectors {
		b.Run(selectors, func(b *testing.B) {
			for next := feed(b, selection(b, selectors)); b.Loop(); {
				next()
			}
		})
	}
}

func TestMarkersAllocateNothing(t *testing.T) {
	for i, c := range table.Columns {
		marker, err := term(t, "?", c.Type)
		if err != nil {
			t.Fatal(err)
		}
		env := &Env{Values: newRow(1, "a").Values[i:]}
		if n := testing.AllocsPerRun(100, func() { _, err = marker.Eval(env) }); n > 0 || err != nil {
			t.Errorf("a marker of type %s allocates %v times, with error %v", c.Type, n, err)
		}
	}
}

func TestAddCopiesWhatItKeeps(t *testing.T) {
	sel := selection(t, "x, writetime(x), max(x), sum(k)")
	p, env := sel.NewProjector(), new(Env)
	for _, group := range []struct {
		texts []string
		want  string
	}{
		{[]string{"b", "c", "a"}, "'b', 1, 'c', 6"},
		{nil, "null, null, null, 0"},
		{[]string{""}, "'', 1, '', 1"},
	} {
		p.Reset()
		for i, text := range group.texts {
			row := newRow(int32(i+1), text)
			if err := p.Add(env, row); err != nil {
				t.Fatal(err)
			}
			clear(row.Values[2])
			clear(row.Stamps[2])
		}
		if values, err := p.Finish(env); err != nil || show(sel, values) != group.want {
			t.Errorf("over %q: got %s, %v; want %s", group.texts, show(sel, values), err, group.want)
		}
	}
}

// Cassandra's answers to these vary from start to start, are wrong, or never come.
func TestTermsThatCassandraGetsWrong(t *testing.T) {
	for _, c := range []struct {
		text string
		typ  *types.Type
		want string
	}{
		{"1 + 2 * 300", types.Int, "601"},
		{"100 * 100 * 100 * 100 * 100", types.Bigint, "10000000000"},
		{"1 / 4 + 0.5", types.Double, "0.75"},
		{"cast((200 + 100) AS text)", types.Text, "'300'"},
		{"'2020-01-01' + 1mo1000h", types.Timestamp, "'2020-03-13T16:00:00.000Z'"},
		{"mask_inner('a😀b', 1, 1)", types.Text, "'a*b'"},
		{"1" + strings.Repeat(" + 1", 450), types.Int, "451"},
	} {
		compiled, err := term(t, c.text, c.typ)
		if err != nil {
			t.Fatalf("%s: %v", c.text, err)
		}
		if v, err := compiled.Eval(new(Env)); err != nil || string(c.typ.AppendLiteral(nil, v)) != c.want {
			t.Errorf("%s = %s, %v; want %s", c.text, c.typ.AppendLiteral(nil, v), err, c.want)
		}
	}
}

// Cassandra compares a map's values by the type of its keys, so that here -1
// would be greater than 0.
func TestElementConditionUsesTheValueType(t *testing.T) {
	stmt, scope := parse[*syntax.Update](t, "UPDATE t SET x = '' WHERE k = 1 IF m['a'] < 0")
	condition, err := scope.Condition(table, stmt.Conditions.If[0])
	if err != nil {
		t.Fatal(err)
	}
	if holds, err := condition.Holds(new(Env), newRow(1, "").Values[1]); !holds || err != nil {
		t.Errorf("-1 < 0: got %v, %v", holds, err)
	}
}

func TestMixedElementsAreRefused(t *testing.T) {
	stmt, scope := parse[*syntax.Select](t, "SELECT [k, x] FROM t")
	if _, err := scope.Selection(table, stmt); err == nil || !strings.Contains(err.Error(), "x of type text") {
		t.Errorf("got %v, want a refusal that names x", err)
	}
}
