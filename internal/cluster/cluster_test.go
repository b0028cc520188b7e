package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/engine"
	"github.com/partita-db/partita/test/harness"
)

func startPartita(t *testing.T) string {
	server, err := harness.StartPartita()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	return server.Address()
}

func TestOnPartita(t *testing.T) { suite(t, startPartita(t)) }

var definitions = []string{
	`CREATE TYPE inner_type (n int)`,
	`CREATE TYPE "An Outer" (i frozen<inner_type>, pair tuple<int, text>)`,
	`CREATE TABLE every (p int, c tuple<int, text>, s text STATIC, u "An Outer", m map<text, frozen<list<tuple<int>>>>,
		d duration, v vector<float, 2>, l list<int>, PRIMARY KEY (p, c))
		WITH CLUSTERING ORDER BY (c DESC) AND default_time_to_live = 600 AND comment = 'it''s'`,
	`CREATE INDEX ON every (keys(m))`,
	`CREATE INDEX folded ON every (s) USING 'sai' WITH OPTIONS = {'case_sensitive': 'false'}`,
	`CREATE TABLE t (p int, c int, v text, PRIMARY KEY (p, c))`,
}

// pair runs each statement on a cluster and on an engine, which must agree.
type pair struct {
	t        *testing.T
	cluster  *Cluster
	engine   *engine.Engine
	keyspace string
}

func (p pair) do(text string, values ...[]byte) {
	p.t.Helper()
	var answers [2]string
	for i, b := range []backend.Backend{p.cluster, p.engine} {
		table, err := backend.Exec(p.t.Context(), b, p.keyspace, text, values...)
		if err != nil {
			answers[i] = diag.From(err).Code.String()
			continue
		}
		for _, c := range table.Columns {
			answers[i] += fmt.Sprintln(c.Name, c.Type.Freeze())
		}
		answers[i] += fmt.Sprintf("%#v", table.Rows)
	}
	if answers[0] != answers[1] {
		p.t.Errorf("%s\ncluster: %s\n engine: %s", text, answers[0], answers[1])
	}
}

func (p pair) request(text string, values ...[]byte) backend.Request {
	p.t.Helper()
	parsed, err := syntax.Parse(text)
	if err != nil {
		p.t.Fatal(err)
	}
	stmt, err := p.cluster.Prepare(p.t.Context(), p.keyspace, parsed)
	if err != nil {
		p.t.Fatal(err)
	}
	return backend.Request{Statement: stmt, Values: values, Consistency: backend.LocalQuorum, Sink: &backend.Table{}}
}

func suite(t *testing.T, address string) {
	c, err := Open(t.Context(), Options{Hosts: []string{address}})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	e, err := engine.Open(engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	p := pair{t, c, e, harness.NewKeyspaceName()}
	p.do("CREATE KEYSPACE " + p.keyspace + " WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
	defer func() { _, _ = backend.Exec(context.WithoutCancel(t.Context()), c, "", "DROP KEYSPACE "+p.keyspace) }()
	for _, text := range definitions {
		p.do(text)
	}
	for name, test := range map[string]func(pair){"mirror": testMirror, "values": testValues, "order": testOrder, "changes": testChanges} {
		t.Run(name, func(t *testing.T) { test(pair{t, c, e, p.keyspace}) })
	}
}

func testMirror(p pair) {
	got, want := (p.cluster.Catalog().Keyspaces[p.keyspace]), p.engine.Catalog().Keyspaces[p.keyspace]
	describe := func(t *schema.Table) []string {
		lines := []string{t.CQL(), fieldsWithin(t.Column("u").Type)}
		for _, index := range t.Indexes {
			lines = append(lines, index.CQL(t))
		}
		return slices.Sorted(slices.Values(lines))
	}
	if got, want := describe(got.Tables["every"]), describe(want.Tables["every"]); !slices.Equal(got, want) {
		p.t.Errorf("mirrored as\n%s\nand not\n%s", got, want)
	}
}

func testValues(p pair) {
	key := types.TupleOf(types.Int, types.Text).Join(nil, [][]byte{types.Int32(1), {}})
	p.do("INSERT INTO every (p, c, s, u, m, d, v) VALUES (1, ?, 'kept', {i: {n: 1}, pair: (2, 'b')}, {'k': [(3)]}, 1h, [1, 2])", key)
	p.do("UPDATE every SET s = ?, d = ? WHERE p = 1 AND c = ?", types.Unset, nil, key)
	p.do("/* first */SELECT*FROM every WHERE p=?", types.Int32(1))
	p.do("BEGIN BATCH INSERT INTO t (p, c, v) VALUES (1, 1, ?); UPDATE\"t\"SET v = ? WHERE p = 1 AND c = 2 APPLY/**/BATCH", []byte{}, nil)
	p.do("SELECT * FROM t WHERE p = 1")
	p.do("UPDATE t SET v = 'a' WHERE p = 1 AND c = 1 IF v = 'b'")
	p.do("UPDATE t SET v = 'a' WHERE p = 1 AND c = 1 IF v = ''")
	p.do("SELECT * FROM t WHERE v = 'a'")
	p.do("CREATE TABLE t (p int PRIMARY KEY)")
}

// Writes that are sent together still take effect in order, and before a read.
func testOrder(p pair) {
	var requests []backend.Request
	for i := range 300 {
		requests = append(requests, p.request("UPDATE t SET v = ? WHERE p = 2 AND c = ?", fmt.Append(nil, 999-i), types.Int32(int32(i%3))))
	}
	page := p.request("SELECT v FROM t WHERE p = 2")
	page.PageSize = 2
	requests = append(requests, page)
	p.cluster.Run(p.t.Context(), requests)
	page.PagingState = requests[300].Result.PagingState
	p.cluster.Run(p.t.Context(), []backend.Request{page})
	if got := fmt.Sprintf("%s", page.Sink.(*backend.Table).Rows); got != "[[702] [701] [700]]" {
		p.t.Errorf("got %s", got)
	}
	for text, want := range map[string]effect{
		"UPDATE every SET m['a'] = [] WHERE p = 1 AND c = (1, 'a')": overwrites,
		"UPDATE every SET l = [1] WHERE p = 1 AND c = (1, 'a')":     accumulates,
		"INSERT INTO t (p, c, v) VALUES (1, 1, to_json(now()))":     accumulates,
		"DELETE FROM t WHERE p = 1 AND c = 1 IF EXISTS":             conditional,
	} {
		if got := p.request(text).Statement.(*statement).effect; got != want {
			p.t.Errorf("%s has effect %d, not %d", text, got, want)
		}
	}
}

func testChanges(p pair) {
	p.do("CREATE TABLE altered (p int PRIMARY KEY)")
	changes := make(chan schema.Change, 100)
	defer p.cluster.Watch(func(change schema.Change) {
		if change.Keyspace == p.keyspace {
			changes <- change
		}
	})()
	stale, untouched := []backend.Request{p.request("SELECT * FROM altered")}, p.cluster.Catalog().Keyspaces[p.keyspace].Tables["t"]
	p.do("ALTER TABLE altered ADD v int")
	if got := <-changes; got.Action != schema.Updated || got.Name != "altered" || len(changes) > 0 {
		p.t.Errorf("told of %v, and %d more", got, len(changes))
	}
	if p.cluster.Catalog().Keyspaces[p.keyspace].Tables["t"] != untouched {
		p.t.Error("a table that did not change is a new one")
	}
	if p.cluster.Run(p.t.Context(), stale); stale[0].Err == nil || diag.From(stale[0].Err).Code != diag.Unprepared {
		p.t.Errorf("a statement from before the change: %v", stale[0].Err)
	}
}

func TestAnUnknownDataCentreIsRefused(t *testing.T) {
	_, err := Open(t.Context(), Options{Hosts: []string{startPartita(t)}, DataCenter: "north"})
	if err == nil || !strings.Contains(err.Error(), "it has datacenter1") {
		t.Errorf("got %v", err)
	}
}
