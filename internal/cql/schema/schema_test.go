package schema_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
)

// What Cassandra accepts and refuses is in test/transcripts. These tests cover
// what a client cannot see, and where Partita differs on purpose.

var update = flag.Bool("update", false, "rewrite testdata/shop.describe")

const keyspace = "CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy'};"

// try applies a script in keyspace ks, up to its first error.
func try(t testing.TB, c *schema.Catalog, script string) (schema.Outcome, error) {
	t.Helper()
	statements, errs := syntax.ParseFile(script)
	if len(errs) > 0 {
		t.Fatalf("%s: %v", script, errs[0])
	}
	out := schema.Outcome{Catalog: c}
	for _, s := range statements {
		var err error
		if out, err = out.Catalog.Apply("ks", s.Statement.(syntax.DDL)); err != nil {
			return out, err
		}
	}
	return out, nil
}

func apply(t testing.TB, c *schema.Catalog, script string) schema.Outcome {
	t.Helper()
	out, err := try(t, c, script)
	if err != nil {
		t.Fatalf("%s: %v", script, err)
	}
	return out
}

func build(t testing.TB, script string) *schema.Catalog {
	t.Helper()
	return apply(t, schema.NewCatalog(), script).Catalog
}

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func describe(k *schema.Keyspace) string {
	parts := []string{k.CQL()}
	for _, u := range k.OrderedTypes() {
		parts = append(parts, schema.TypeCQL(u))
	}
	for _, name := range slices.Sorted(maps.Keys(k.Tables)) {
		table := k.Tables[name]
		parts = append(parts, table.InternalCQL())
		for _, i := range table.Indexes {
			parts = append(parts, i.CQL(table))
		}
	}
	return strings.Join(parts, "\n\n") + "\n"
}

func TestDescriptionRecreatesTheSchema(t *testing.T) {
	got := describe(build(t, read(t, "shop.cql")).Keyspaces["shop"])
	if *update {
		if err := os.WriteFile("testdata/shop.describe", []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want := read(t, "shop.describe"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if again := describe(build(t, got).Keyspaces["shop"]); again != got {
		t.Errorf("the description makes another schema:\n%s", again)
	}
}

func storeAndLoad(c *schema.Catalog) (*schema.Catalog, error) {
	loaded, err := schema.Decode(c.EncodeOutline())
	for _, k := range c.Keyspaces {
		for _, table := range k.Tables {
			if err == nil {
				err = loaded.DecodeTable(k.Name, table.Encode())
			}
		}
	}
	return loaded, err
}

func TestATypeNamedLikeANativeOneReadsBack(t *testing.T) {
	text := describe(build(t, keyspace+`CREATE TYPE "text" (a int); CREATE TABLE t (p int PRIMARY KEY, v "text")`).Keyspaces["ks"])
	decoded, err := storeAndLoad(build(t, text))
	if err != nil {
		t.Fatal(err)
	}
	if got := decoded.Keyspaces["ks"].Tables["t"].Column("v").Type; got.Name != "text" {
		t.Errorf("v has type %s, from\n%s", got, text)
	}
}

// shop.json stands for the catalogs on users' disks, so it is never rewritten.
func TestStoredFormLasts(t *testing.T) {
	var stored bytes.Buffer
	if err := json.Compact(&stored, []byte(read(t, "shop.json"))); err != nil {
		t.Fatal(err)
	}
	got, err := schema.Decode(stored.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	if want := build(t, read(t, "shop.cql")); !reflect.DeepEqual(got.Keyspaces, want.Keyspaces) {
		t.Errorf("decoded as\n%s\nwant\n%s", describe(got.Keyspaces["shop"]), describe(want.Keyspaces["shop"]))
	}
	for _, table := range got.Keyspaces["shop"].Tables {
		if !bytes.Contains(stored.Bytes(), table.Encode()) {
			t.Errorf("%s is encoded as\n%s", table.Name, table.Encode())
		}
	}
}

func TestDamageIsNotBadInput(t *testing.T) {
	stored := read(t, "shop.json")
	for _, edit := range [][2]string{
		{`"format": 1`, `"format": 2`}, {`"version"`, `"v"`}, {`"keyspaces": [`, `"keyspaces": `},
		{`"decimal"`, `"money"`}, {`"user": "point"`, `"user": "spot"`}, {`"static"`, `"still"`},
		{`"partition_key"`, `"regular"`}, {`"column": "notes"`, `"column": "x"`}, {`"of"`, `"to"`}, {"5a1c395e-", ""},
	} {
		_, err := schema.Decode([]byte(strings.ReplaceAll(stored, edit[0], edit[1])))
		if err == nil || diag.From(err).Code != diag.Server {
			t.Errorf("with %s for %s: got %v", edit[1], edit[0], err)
		}
	}
}

func TestChangesShareWhatTheyDoNotTouch(t *testing.T) {
	before := build(t, read(t, "shop.cql"))
	described := describe(before.Keyspaces["shop"])
	for statement, events := range map[string][]string{
		"ALTER TYPE shop.point ADD z float":                       {"UPDATED address", "UPDATED orders", "UPDATED point"},
		"ALTER TYPE shop.address RENAME spot TO place":            {"UPDATED orders", "UPDATED address"},
		"ALTER TABLE shop.orders ADD a int":                       {"UPDATED orders"},
		"ALTER TABLE shop.orders DROP (total, again)":             {"UPDATED orders"},
		"ALTER TABLE shop.orders RENAME line TO item":             {"UPDATED orders"},
		"ALTER TABLE shop.orders WITH caching = {'keys': 'NONE'}": {"UPDATED orders"},
		"CREATE INDEX a ON shop.orders (total)":                   {"UPDATED orders"},
		"DROP INDEX shop.by_owner":                                {"UPDATED orders"},
		"DROP TABLE shop.orders":                                  {"DROPPED orders"},
	} {
		out := apply(t, before, statement)
		var got []string
		for _, e := range out.Events {
			got = append(got, string(e.Action)+" "+e.Name)
		}
		if !slices.Equal(got, events) {
			t.Errorf("%s: events %q, want %q", statement, got, events)
		}
		old, now := before.Keyspaces["shop"].Tables, out.Catalog.Keyspaces["shop"].Tables
		if old["visits"] != now["visits"] || old["orders"] == now["orders"] || out.Catalog.Version == before.Version {
			t.Errorf("%s: the wrong objects are new", statement)
		}
		if describe(before.Keyspaces["shop"]) != described {
			t.Fatalf("%s changed the old catalog", statement)
		}
		if decoded, err := storeAndLoad(out.Catalog); err != nil || describe(decoded.Keyspaces["shop"]) != describe(out.Catalog.Keyspaces["shop"]) {
			t.Errorf("%s: the result does not survive storage (%v)", statement, err)
		}
	}
}

func TestNoChangeKeepsTheCatalog(t *testing.T) {
	c := build(t, keyspace+"CREATE TYPE u (a int); CREATE TABLE t (p int PRIMARY KEY, v int); CREATE INDEX ON t (v)")
	for _, statement := range []string{
		"CREATE TABLE IF NOT EXISTS t (q text PRIMARY KEY)", "CREATE INDEX IF NOT EXISTS other ON t (v)",
		"ALTER TABLE t ADD IF NOT EXISTS v text", "ALTER TABLE t DROP IF EXISTS w", "ALTER TABLE t WITH comment = ''",
		"ALTER TYPE u RENAME a TO a", "ALTER KEYSPACE ks WITH durable_writes = true", "DROP TYPE IF EXISTS w",
		"ALTER KEYSPACE system_auth WITH replication = {'class': 'NetworkTopologyStrategy', 'east': 3}",
	} {
		if out := apply(t, c, statement); out.Catalog != c || len(out.Events) > 0 {
			t.Errorf("%s changed the catalog", statement)
		}
	}
}

func TestIDsAreNotReused(t *testing.T) {
	const create = "CREATE TABLE t (p int PRIMARY KEY, v int);"
	c := build(t, keyspace+create)
	first := c.Keyspaces["ks"].Tables["t"]
	if again := apply(t, c, "DROP TABLE t;"+create).Catalog.Keyspaces["ks"].Tables["t"]; again.ID == first.ID {
		t.Error("a new table has the ID of a dropped one")
	}
	altered := apply(t, c, "ALTER TABLE t DROP v; ALTER TABLE t ADD v int; ALTER TABLE t RENAME p TO q").Catalog.Keyspaces["ks"].Tables["t"]
	if altered.ID != first.ID || altered.Column("q").ID != first.Column("p").ID || altered.Column("v").ID != first.NextColumnID {
		t.Errorf("after ALTER: q is %d and v is %d", altered.Column("q").ID, altered.Column("v").ID)
	}
}

func TestProductionReplicationIsKept(t *testing.T) {
	c := build(t, "CREATE KEYSPACE ks WITH replication = {'class': 'NetworkTopologyStrategy', 'eu-west': 3, 'old': 0};"+
		"ALTER KEYSPACE ks WITH replication = {'class': 'NetworkTopologyStrategy', 'replication_factor': 2, 'us': 5}")
	want := "{'class': 'NetworkTopologyStrategy', 'datacenter1': '2', 'eu-west': '3', 'us': '5'}"
	if got := c.Keyspaces["ks"].CQL(); !strings.Contains(got, want) {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRefusalsPointAndAdvise(t *testing.T) {
	c := build(t, keyspace+"CREATE TYPE point (x int); CREATE TABLE users (id int PRIMARY KEY, email text)"+
		" WITH id = 5a1c395e-b41f-11e5-9f22-ba0be0483c18")
	for _, test := range []struct {
		statement string
		code      diag.Code
		at, says  string
	}{
		{"CREATE INDEX ON users (emial)", diag.Invalid, "emial", "Did you mean email?"},
		{"DROP TABLE usres", diag.Invalid, "usres", "Did you mean users?"},
		{"ALTER TABLE users ADD a txet", diag.Invalid, "txet", "Did you mean text?"},
		{"ALTER TABLE users ADD a list<point>", diag.Invalid, "point", "Write frozen<point>"},
		{"ALTER TABLE users WITH coment = ''", diag.Syntax, "coment = ''", "Did you mean comment?"},
		{"ALTER TABLE users WITH gc_grace_seconds = -1", diag.Config, "gc_grace_seconds = -1", "(got -1)"},
		{"ALTER TABLE users WITH crc_check_chance = 'NaN'", diag.Config, "crc_check_chance = 'NaN'", "(got NaN)"},
		{"ALTER TABLE users WITH read_repair = 'x'", diag.Invalid, "read_repair = 'x'", "'BLOCKING' or 'NONE'"},
		{"ALTER TABLE users ADD a 'DynamicCompositeType(i=>Int32Type)'", diag.Syntax, "'DynamicCompositeType(i=>Int32Type)'", "custom types are not supported"},
		{"CREATE TABLE t (p int PRIMARY KEY, v int) WITH COMPACT STORAGE", diag.Invalid, "t", "COMPACT STORAGE is not supported"},
		{"CREATE CUSTOM INDEX ON users (email) USING 'org.apache.cassandra.index.sasi.SASIIndex'",
			diag.Invalid, "'org.apache.cassandra.index.sasi.SASIIndex'", "USING 'sai'"},
		{"CREATE TABLE t (p int PRIMARY KEY) WITH id = 5a1c395e-b41f-11e5-9f22-ba0be0483c18",
			diag.AlreadyExists, "id = 5a1c395e-b41f-11e5-9f22-ba0be0483c18", `"users"`},
	} {
		_, err := try(t, c, test.statement)
		if err == nil {
			t.Errorf("%s was accepted", test.statement)
			continue
		}
		e := diag.From(err)
		if at := test.statement[e.Span.Start:e.Span.End]; e.Code != test.code || at != test.at || !strings.Contains(e.Error(), test.says) {
			t.Errorf("%s: got %v at %q: %v", test.statement, e.Code, at, e)
		}
	}
}

func TestTypesCannotDoubleForever(t *testing.T) {
	script := keyspace + "CREATE TYPE u0 (a int);"
	for n := range 60 {
		script += fmt.Sprintf("CREATE TYPE u%d (a frozen<u%d>, b frozen<u%[2]d>);", n+1, n)
	}
	if _, err := try(t, schema.NewCatalog(), script); err == nil || !strings.Contains(err.Error(), "too large") {
		t.Errorf("got %v", err)
	}
}

func TestWatchers(t *testing.T) {
	var w schema.Watchers
	var heard []string
	stop := w.Watch(func(c schema.Change) { heard = append(heard, c.Name) })
	w.Notify(schema.Change{Name: "a"}, schema.Change{Name: "b"})
	stop()
	w.Notify(schema.Change{Name: "c"})
	if !slices.Equal(heard, []string{"a", "b"}) {
		t.Errorf("heard %q", heard)
	}
}

// BenchmarkCreateAmongThousand is the cost of one statement to a backend that
// stores the catalog after each.
func BenchmarkCreateAmongThousand(b *testing.B) {
	const create = "CREATE TABLE t%d (p int, c text, v blob, m map<text, int>, PRIMARY KEY (p, c));"
	c := build(b, keyspace)
	for n := range 1000 {
		c = apply(b, c, fmt.Sprintf(create, n)).Catalog
	}
	for b.Loop() {
		apply(b, c, fmt.Sprintf(create, 1000)).Catalog.EncodeOutline()
	}
}
