//go:build external

package client_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/server/client"
	"github.com/partita-db/partita/internal/server/protocol"
)

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

// The server shares this codec, so only Cassandra can show it to be right.
func TestCodecAgainstCassandra(t *testing.T) {
	address := os.Getenv("PARTITA_CASSANDRA")
	if address == "" {
		t.Skip("PARTITA_CASSANDRA is not set")
	}
	admin := must(client.Dial(t.Context(), address, client.Options{}))(t)
	defer admin.Close()
	must(admin.Exec("DROP KEYSPACE IF EXISTS client_codec"))(t)
	must(admin.Exec("CREATE KEYSPACE client_codec WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}"))(t)
	defer func() { must(admin.Exec("DROP KEYSPACE client_codec"))(t) }()
	must(admin.Exec("CREATE TYPE client_codec.pair (a int, b list<text>)"))(t)
	created := must(admin.Exec(`CREATE TABLE client_codec.t (p int, c int, v blob, d duration, s smallint,
		e vector<frozen<pair>, 2>, PRIMARY KEY (p, c))`))(t)
	if created.Kind != backend.SchemaChanged || created.Change.Name != "t" {
		t.Errorf("CREATE TABLE gave %+v", created.Result)
	}
	for i, options := range []client.Options{
		{Version: 3}, {Version: 4, Compression: protocol.LZ4}, {Version: 4, Compression: protocol.Snappy},
		{Version: 5}, {Version: 5, Compression: protocol.LZ4},
	} {
		t.Run(fmt.Sprint(options), func(t *testing.T) {
			conn := must(client.Dial(t.Context(), address, options))(t)
			defer conn.Close()
			exchange(t, conn, []byte{0, 0, 0, byte(i)})
		})
	}
}

func exchange(t *testing.T, conn *client.Conn, p []byte) {
	large := make([]byte, 400_000) // several segments, of which some will compress
	_, _ = rand.NewChaCha8([32]byte{}).Read(large[:200_000])
	must(conn.Exec("USE client_codec"))(t)
	insert := must(conn.Prepare("INSERT INTO t (p, c, v) VALUES (?, ?, ?)"))(t)
	must(conn.Batch(syntax.Unlogged, []client.BatchEntry{
		{ID: insert.ID, Values: [][]byte{p, {0, 0, 0, 1}, large}},
		{Text: []byte("INSERT INTO t (p, c, v) VALUES (?, 2, ?)"), Values: [][]byte{p, {}}},
	}, client.Params{Timestamp: backend.Some(7)}))(t)

	read := must(conn.Prepare("SELECT v, writetime(v), d, s, e FROM t WHERE p = :key"))(t)
	params := client.Params{Values: [][]byte{p}, Names: []string{"key"}, PageSize: 1, SkipMetadata: true}
	first := must(conn.Execute(read, params))(t)
	params.PagingState = first.PagingState
	second := must(conn.Execute(read, params))(t)
	if row := first.Rows[0]; !bytes.Equal(row[0], large) || row[1][7] != 7 || row[2] != nil {
		t.Errorf("the first row has %d bytes, then %v", len(row[0]), row[1:])
	}
	if v := second.Rows[0][0]; v == nil || len(v) != 0 {
		t.Errorf("the empty value came back as %#v", v)
	}
	c := first.Columns
	if c[2].Type != types.Duration || c[3].Type != types.Smallint || c[4].Type.Dimension != 2 ||
		c[4].Type.Elems[0].Name != "pair" || c[4].Type.Elems[0].Elems[1].Elems[0] != types.Text {
		t.Errorf("columns: %+v", c)
	}

	_, err := conn.Exec("CREATE TABLE t (p int PRIMARY KEY)")
	if e := diag.From(err); e.Code != diag.AlreadyExists || e.Name != "t" {
		t.Errorf("creating t again: %+v", e)
	}
	_, err = conn.Exec("SELECT nothing FROM t")
	if e := diag.From(err); e.Code != diag.Invalid || !strings.Contains(e.Message, "Undefined column name") {
		t.Errorf("an unknown column: %+v", e)
	}
}
