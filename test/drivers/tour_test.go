package drivers

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
	"github.com/apache/cassandra-gocql-driver/v2/lz4"
	"github.com/apache/cassandra-gocql-driver/v2/snappy"
)

// Every driver takes the same tour. It creates a keyspace, a type and a table;
// writes 25 rows, by prepared statements and a batch; tries a conditional write;
// reads in pages of 10; alters the table and runs the same prepared statement
// again; reads the schema's metadata; asks for a trace; and is refused a query.
const tourReport = `applied: false
rows: 25 in 3 pages
first: 24 a,b Zürich
columns after ALTER: 5
key: owner,n DESC
columns: at,body,n,owner,tags
traced: true
asks for filtering: true
`

func checkTour(t *testing.T, report string) {
	t.Helper()
	if report != tourReport {
		t.Errorf("got\n%s\nwant\n%s", report, tourReport)
	}
}

func TestGocqlTour(t *testing.T) {
	for name, c := range map[string]struct {
		version    int
		compressor gocql.Compressor
	}{
		"negotiated": {}, "v3": {3, nil}, "v4 snappy": {4, snappy.SnappyCompressor{}},
		"v4 lz4": {4, lz4.LZ4Compressor{}}, "v5 lz4": {5, lz4.LZ4Compressor{}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster := newCluster(serve(t))
			cluster.ProtoVersion, cluster.Compressor = c.version, c.compressor
			cluster.Metadata.CacheMode = gocql.Disabled // its cache follows DDL a second late
			session, err := cluster.CreateSession()
			check(t, err)
			defer session.Close()
			tour := gocqlTour{t: t, Session: session}
			tour.write()
			tour.read()
			tour.inspect()
			checkTour(t, tour.report.String())
		})
	}
}

type gocqlTour struct {
	*gocql.Session
	t      *testing.T
	report strings.Builder
}

type place struct {
	City  string `cql:"city"`
	Floor int    `cql:"floor"`
}

const selectNotes = "SELECT * FROM tour.notes WHERE owner = ?"

func (g *gocqlTour) show(format string, args ...any) { fmt.Fprintf(&g.report, format+"\n", args...) }

func (g *gocqlTour) write() {
	for _, ddl := range []string{
		"CREATE KEYSPACE tour WITH replication = {'class': 'NetworkTopologyStrategy', 'datacenter1': 3}",
		"CREATE TYPE tour.place (city text, floor int)",
		`CREATE TABLE tour.notes (owner text, n int, tags set<text>, at frozen<place>,
			PRIMARY KEY (owner, n)) WITH CLUSTERING ORDER BY (n DESC)`,
	} {
		check(g.t, g.Query(ddl).Exec())
	}
	const insert = "INSERT INTO tour.notes (owner, n, tags, at) VALUES (?, ?, ?, ?)"
	batch := g.Batch(gocql.LoggedBatch)
	for n := range 25 {
		if values := []any{"user1", n, []string{"b", "a"}, place{"Zürich", n}}; n < 20 {
			check(g.t, g.Query(insert, values...).Exec())
		} else {
			batch.Query(insert, values...)
		}
	}
	check(g.t, batch.Exec())
	applied, err := g.Query("INSERT INTO tour.notes (owner, n) VALUES ('user1', 0) IF NOT EXISTS").MapScanCAS(map[string]any{})
	check(g.t, err)
	g.show("applied: %v", applied)
}

func (g *gocqlTour) read() {
	var rows []map[string]any
	pages := 0
	for state := []byte{}; pages == 0 || len(state) > 0; pages++ {
		iter := g.Query(selectNotes, "user1").PageSize(10).PageState(state).Iter()
		page, err := iter.SliceMap()
		check(g.t, err)
		rows, state = append(rows, page...), iter.PageState()
	}
	g.show("rows: %d in %d pages", len(rows), pages)
	g.show("first: %d %s %s", rows[0]["n"], strings.Join(rows[0]["tags"].([]string), ","), rows[0]["at"].(map[string]any)["city"])

	check(g.t, g.Query("ALTER TABLE tour.notes ADD body text").Exec())
	row := map[string]any{}
	check(g.t, g.Query(selectNotes, "user1").MapScan(row))
	g.show("columns after ALTER: %d", len(row))
}

func (g *gocqlTour) inspect() {
	keyspace, err := g.KeyspaceMetadata("tour")
	check(g.t, err)
	table := keyspace.Tables["notes"]
	clustering := table.ClusteringColumns[0]
	g.show("key: %s,%s %s", table.PartitionKey[0].Name, clustering.Name, strings.ToUpper(clustering.ClusteringOrder))
	g.show("columns: %s", strings.Join(slices.Sorted(maps.Keys(table.Columns)), ","))

	var trace strings.Builder
	check(g.t, g.Query(selectNotes, "user1").Trace(gocql.NewTraceWriter(g.Session, &trace)).Exec())
	g.show("traced: %v", strings.Contains(trace.String(), "elapsed"))
	if e, ok := errors.AsType[gocql.RequestError](g.Query("SELECT * FROM tour.notes WHERE n = 1").Exec()); ok {
		g.show("asks for filtering: %v", e.Code() == gocql.ErrCodeInvalid && strings.Contains(e.Message(), "ALLOW FILTERING"))
	}
}
