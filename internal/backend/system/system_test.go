package system_test

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/backend/system"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
)

// inner is a backend that applies DDL, ignores all else, and notes the size of
// each slice that it is given.
type inner struct {
	backend.Backend
	catalog *schema.Catalog
	slices  []int
}

type innerStatement struct {
	keyspace string
	syntax.Statement
}

func (*innerStatement) Signature() *backend.Signature { return &backend.Signature{} }

func (b *inner) Catalog() *schema.Catalog { return b.catalog }

func (b *inner) Prepare(_ context.Context, keyspace string, p *syntax.Parsed) (backend.Statement, error) {
	return &innerStatement{keyspace, p.Statement}, nil
}

func (b *inner) Run(_ context.Context, requests []backend.Request) {
	b.slices = append(b.slices, len(requests))
	for i := range requests {
		s := requests[i].Statement.(*innerStatement)
		if ddl, ok := s.Statement.(syntax.DDL); ok {
			outcome, err := b.catalog.Apply(s.keyspace, ddl)
			if requests[i].Err = err; err == nil {
				b.catalog = outcome.Catalog
			}
		}
	}
}

type node struct {
	backend.Backend
	t     testing.TB
	inner *inner
	ctx   context.Context
}

const createKeyspace = "CREATE KEYSPACE ks WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};"

func start(t testing.TB, about system.Node, script string) *node {
	t.Helper()
	b := &inner{catalog: schema.NewCatalog()}
	n := &node{system.Wrap(b, about), t, b, t.Context()}
	statements, errs := syntax.ParseFile(script)
	if len(errs) > 0 {
		t.Fatal(diag.File{Text: script}.Render("error", errs[0]))
	}
	for _, s := range statements {
		n.rows(s.Text())
	}
	return n
}

func (n *node) request(text string) backend.Request {
	n.t.Helper()
	parsed, err := syntax.Parse(text)
	if err != nil {
		n.t.Fatal(err)
	}
	s, err := n.Prepare(n.ctx, "", parsed)
	if err != nil {
		n.t.Fatal(err)
	}
	return backend.Request{Statement: s, Consistency: backend.One}
}

func spell(table *backend.Table) (rows []string) {
	for _, row := range table.Rows {
		cells := make([]string, len(row))
		for i, v := range row {
			cells[i] = string(table.Columns[i].Type.AppendText(nil, v))
		}
		rows = append(rows, strings.Join(cells, "|"))
	}
	return rows
}

func (n *node) rows(text string) []string {
	n.t.Helper()
	table, err := backend.Exec(n.ctx, n, "ks", text)
	if err != nil {
		n.t.Fatalf("%s: %v", text, err)
	}
	return spell(table)
}

func (n *node) expect(text string, want ...string) {
	n.t.Helper()
	if got := n.rows(text); !slices.Equal(got, want) {
		n.t.Errorf("%s\n got: %q\nwant: %q", text, got, want)
	}
}

func (n *node) page(text string, size int, state []byte) (rows []string, next []byte, err error) {
	table, requests := &backend.Table{}, []backend.Request{n.request(text)}
	r := &requests[0]
	r.Sink, r.PageSize, r.PagingState = table, size, state
	n.Run(n.ctx, requests)
	table.Columns = r.Result.Columns
	return spell(table), r.Result.PagingState, r.Err
}

func (n *node) paged(text string, size int) (all []string) {
	n.t.Helper()
	for state := []byte(nil); ; {
		rows, next, err := n.page(text, size, state)
		if err != nil || len(rows) > size {
			n.t.Fatalf("%s: a page of %d rows, %v", text, len(rows), err)
		}
		if all, state = append(all, rows...), next; state == nil {
			return all
		}
	}
}

const richSchema = createKeyspace + `
CREATE TYPE z (n int);
CREATE TYPE "M" ("select" frozen<z>);
CREATE TYPE a (ms list<frozen<"M">>);
CREATE TABLE "T" ("a ""b""" text, c int, s int STATIC, v frozen<a>, m map<text, int>, old text, back int,
	PRIMARY KEY ("a ""b""", c)) WITH CLUSTERING ORDER BY (c DESC) AND comment = 'it''s; here';
CREATE INDEX ON "T" (ENTRIES(m));
CREATE INDEX by_s ON "T" (s) USING 'sai';
ALTER TABLE "T" DROP (old, back);
ALTER TABLE "T" ADD back int;
CREATE TABLE hits (p int PRIMARY KEY, n counter);`

func TestDescribeRecreatesTheSchema(t *testing.T) {
	// Cassandra would print these names without the quotes that they need.
	original := start(t, system.Node{}, richSchema+`CREATE TYPE "int" ("true" text); CREATE TYPE b (i frozen<"int">)`)
	for describe, tables := range map[string][]string{
		"DESCRIBE SCHEMA":                {"keyspaces", "types", "columns", "indexes"},
		"DESCRIBE SCHEMA WITH INTERNALS": {"keyspaces", "types", "columns", "indexes", "tables", "dropped_columns"},
	} {
		var script strings.Builder
		for _, row := range original.rows(describe) {
			script.WriteString(strings.SplitN(row, "|", 4)[3] + "\n")
		}
		again := start(t, system.Node{}, script.String())
		again.expect(describe, original.rows(describe)...)
		for _, table := range tables {
			query := "SELECT * FROM system_schema." + table + " WHERE keyspace_name = 'ks'"
			want := original.rows(query)
			if len(want) == 0 {
				t.Errorf("%s has no rows", table)
			}
			again.expect(query, want...)
		}
	}
}

func TestPaging(t *testing.T) {
	n := start(t, system.Node{}, richSchema)
	for _, text := range []string{
		"DESCRIBE FULL SCHEMA", "DESCRIBE KEYSPACES", "DESCRIBE ks.hits",
		"SELECT * FROM system_schema.columns", "SELECT * FROM system_schema.columns WHERE keyspace_name = 'ks'",
	} {
		for _, size := range []int{1, 7, 1000} {
			n.expect(text, n.paged(text, size)...)
		}
	}
}

func TestPagingAcrossAChangeOfSchema(t *testing.T) {
	n := start(t, system.Node{}, richSchema)
	const tables = "SELECT table_name FROM system_schema.tables WHERE keyspace_name = 'ks'"
	_, described, _ := n.page("DESCRIBE SCHEMA", 1, nil)
	_, selected, _ := n.page(tables, 1, nil)
	// The rows kept for the next page answer no other question.
	n.expect("SELECT table_name FROM system_schema.tables WHERE keyspace_name = 'system_traces'", "events", "sessions")
	_, _, _ = n.page(tables, 1, nil)
	n.rows("CREATE TABLE more (p int PRIMARY KEY)")
	if rows, _, err := n.page(tables, 5, selected); err != nil || !slices.Equal(rows, []string{"hits", "more"}) {
		t.Errorf("the next page has %q, %v", rows, err)
	}
	for want, state := range map[string][]byte{"schema has changed": described, "Invalid paging state": {1, 2}} {
		if _, _, err := n.page("DESCRIBE SCHEMA", 1, state); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestLocalNode(t *testing.T) {
	n := start(t, system.Node{Address: netip.MustParseAddrPort("0.0.0.0:9999")}, "")
	n.ctx = system.WithAddress(n.ctx, netip.MustParseAddrPort("[::ffff:127.0.0.2]:9999"))
	n.expect("SELECT rpc_address, rpc_port, broadcast_address FROM system.local", "127.0.0.2|9999|127.0.0.2")
	n.expect("SELECT value FROM system_views.settings WHERE name = 'native_transport_port'", "9999")
	const version = "SELECT schema_version FROM system.local"
	before := n.rows(version)
	if n.rows(createKeyspace); slices.Equal(before, n.rows(version)) {
		t.Error("schema_version did not change")
	}
	n.expect("DESCRIBE CLUSTER", "Partita|Murmur3Partitioner|SimpleSnitch|{'-9223372036854775808': ['/127.0.0.2:9999']}")
}

func TestIndexesAreReady(t *testing.T) {
	n := start(t, system.Node{}, richSchema)
	n.expect(`SELECT index_name FROM system."IndexInfo" WHERE table_name = 'ks'`, "T_m_idx", "by_s")
	n.expect("SELECT index_name, is_queryable FROM system_views.sai_column_indexes WHERE table_name = 'T'", "by_s|true")
}

func TestTraces(t *testing.T) {
	var traces system.Traces
	n := start(t, system.Node{Traces: &traces}, "")
	var id []byte
	for range 1005 {
		id = types.NewTimeUUID(time.Now())
		traces.Add(system.Trace{ID: id, Duration: time.Millisecond, Request: "r", Parameters: map[string]string{"a": "b"}})
	}
	where := " WHERE session_id = " + string(types.UUID.AppendText(nil, id))
	n.expect("SELECT duration, request, parameters['a'] FROM system_traces.sessions"+where, "1000|r|b")
	n.expect("SELECT source_elapsed FROM system_traces.events"+where, "1000")
	n.expect("SELECT count(*) FROM system_traces.sessions", "1000")
	start(t, system.Node{}, "").expect("SELECT * FROM system_traces.events")
}

func TestRefusals(t *testing.T) {
	n := start(t, system.Node{}, "")
	for text, code := range map[string]diag.Code{
		"INSERT INTO system.local (key) VALUES ('x')":                              diag.Unauthorized,
		"TRUNCATE system_schema.tables":                                            diag.Unauthorized,
		"BEGIN BATCH UPDATE system.local SET rack = '' WHERE key = '' APPLY BATCH": diag.Unauthorized,
		"SELECT * FROM system.local JOIN system.peers ON a = b":                    diag.Syntax,
		"CREATE TRIGGER g ON t USING 'c'":                                          diag.Invalid,
		"DESCRIBE KEYSPACE":                                                        diag.Invalid,
		"DESCRIBE TABLE t":                                                         diag.Invalid,
	} {
		if _, err := backend.Exec(t.Context(), n, "", text); err == nil || diag.From(err).Code != code {
			t.Errorf("%s: got %v, want %v", text, err, code)
		}
	}
	batch := []backend.Request{{Batch: &backend.Batch{Statements: []backend.Bound{n.request("USE system").Bound}}}}
	if n.Run(t.Context(), batch); batch[0].Err == nil || len(n.inner.slices) > 0 {
		t.Errorf("USE in a batch gave %v, and the inner backend ran %v", batch[0].Err, n.inner.slices)
	}
}

func TestOtherRequestsPassThroughTogether(t *testing.T) {
	n := start(t, system.Node{}, "")
	write, create, use := n.request("DELETE FROM ks.t WHERE p = 1"), n.request(createKeyspace), n.request("USE ks")
	requests := []backend.Request{use, write, write, create, use, use, write}
	n.Run(t.Context(), requests)
	if !slices.Equal(n.inner.slices, []int{3, 1}) {
		t.Errorf("the inner backend was given slices of %v", n.inner.slices)
	}
	if requests[0].Err == nil || requests[4].Err != nil || requests[4].Result.Keyspace != "ks" {
		t.Errorf("USE gave %v before CREATE KEYSPACE and %v after", requests[0].Err, requests[4].Err)
	}
	if allocs := testing.AllocsPerRun(10, func() {
		n.inner.slices = n.inner.slices[:0]
		n.Run(n.ctx, requests[1:3])
	}); allocs > 0 {
		t.Errorf("passing requests on allocates %v times", allocs)
	}
}

func manyTables(t testing.TB, count int) *node {
	var columns, script strings.Builder
	for i := range 19 {
		fmt.Fprintf(&columns, ", c%d text", i)
	}
	for i := range count {
		fmt.Fprintf(&script, "CREATE TABLE t%d (p int PRIMARY KEY%s);", i, &columns)
	}
	return start(t, system.Node{}, createKeyspace+script.String())
}

const oneTable = "SELECT * FROM system_schema.columns WHERE keyspace_name = 'ks' AND table_name = 't0'"

func TestOneTableCostsTheSameAmongMany(t *testing.T) {
	cost := func(n *node) float64 { return testing.AllocsPerRun(3, func() { n.rows(oneTable) }) }
	if few, many := cost(manyTables(t, 1)), cost(manyTables(t, 100)); many > few+10 {
		t.Errorf("%v allocations with one table, %v with a hundred", few, many)
	}
}

func BenchmarkThousandTables(b *testing.B) {
	n := manyTables(b, 1000)
	for name, text := range map[string]string{
		"one table": oneTable, "all columns": "SELECT * FROM system_schema.columns",
		"all tables": "SELECT * FROM system_schema.tables", "describe": "DESCRIBE SCHEMA",
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				n.paged(text, 1000)
			}
		})
	}
}
