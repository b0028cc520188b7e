package server_test

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/backend/system"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/engine"
	"github.com/partita-db/partita/internal/server"
	"github.com/partita-db/partita/internal/server/client"
	"github.com/partita-db/partita/internal/server/protocol"
)

// patience turns a test that would hang into one that fails.
const patience = time.Minute

var dialects = []client.Options{
	{Version: 3}, {Version: 3, Compression: protocol.Snappy},
	{Version: 4}, {Version: 4, Compression: protocol.LZ4},
	{Version: 5}, {Version: 5, Compression: protocol.LZ4},
}

// runFunc stands between the server and the backend's Run, which is next.
type runFunc func(requests []backend.Request, next func())

type intercepted struct {
	backend.Backend
	run runFunc
}

func (i intercepted) Run(ctx context.Context, requests []backend.Request) {
	i.run(requests, func() { i.Backend.Run(ctx, requests) })
}

type fixture struct {
	*server.Server
	t       testing.TB
	address string
}

// serve starts a server whose table k.t is (p int, c int, v blob).
func serve(t testing.TB, run runFunc) *fixture {
	t.Helper()
	return serveWith(t, server.Options{}, func(b backend.Backend) backend.Backend {
		if run == nil {
			return b
		}
		return intercepted{b, run}
	})
}

func serveWith(t testing.TB, options server.Options, wrap func(backend.Backend) backend.Backend) *fixture {
	t.Helper()
	e, err := engine.Open(engine.Options{})
	check(t, err)
	traces, clients := new(system.Traces), new(system.Clients)
	b := system.Wrap(e, system.Node{Traces: traces, Clients: clients})
	for _, text := range []string{
		"CREATE KEYSPACE k WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}",
		"CREATE TABLE k.t (p int, c int, v blob, PRIMARY KEY (p, c))",
	} {
		_, err := backend.Exec(t.Context(), b, "", text)
		check(t, err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	options.Clients, options.Traces, options.Logger, options.Measure = clients, traces, slog.New(slog.DiscardHandler), true
	s := server.New(wrap(b), options)
	served := make(chan error)
	go func() { served <- s.Serve(listener) }()
	t.Cleanup(func() {
		s.Close()
		check(t, <-served)
		for purpose, bytes := range s.Stats().Memory {
			if bytes != 0 {
				t.Errorf("%d bytes for %s were never handed back", bytes, purpose)
			}
		}
		check(t, e.Close())
	})
	return &fixture{s, t, listener.Addr().String()}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// session is a connection whose errors fail the test.
type session struct {
	*client.Conn
	t testing.TB
}

func (f *fixture) dial(options client.Options) session {
	f.t.Helper()
	conn, err := client.Dial(f.t.Context(), f.address, options)
	check(f.t, err)
	check(f.t, conn.SetDeadline(time.Now().Add(patience)))
	f.t.Cleanup(func() { conn.Close() })
	return session{conn, f.t}
}

// eachDialect runs a test in every version and compression, on a fresh server.
func eachDialect(t *testing.T, test func(t *testing.T, s session, options client.Options)) {
	for _, options := range dialects {
		t.Run(fmt.Sprintf("v%d%s", options.Version, options.Compression), func(t *testing.T) {
			test(t, serve(t, nil).dial(options), options)
		})
	}
}

func (s session) ok(result *client.Result, err error) *client.Result {
	s.t.Helper()
	check(s.t, err)
	return result
}

func (s session) exec(text string, values ...[]byte) *client.Result {
	s.t.Helper()
	return s.ok(s.Exec(text, values...))
}

func (s session) prepare(text string) *client.Prepared {
	s.t.Helper()
	prepared, err := s.Prepare(text)
	check(s.t, err)
	return prepared
}

// pipeline sends the texts in one write, and returns the row count of each
// reply, or its error.
func (s session) pipeline(texts ...string) (rows []int, errs []error) {
	s.t.Helper()
	for i, text := range texts {
		s.Send(int16(i), query(text))
	}
	rows, errs = make([]int, len(texts)), make([]error, len(texts))
	for range texts {
		var reply client.Reply
		var result protocol.Result
		err := s.Receive(&reply)
		if err == nil {
			check(s.t, reply.Result(&result))
		}
		rows[reply.Stream], errs[reply.Stream] = result.RowCount, err
	}
	return rows, errs
}

func query(text string) *protocol.Query {
	return &protocol.Query{Text: []byte(text), Consistency: backend.One}
}

func wantError(t testing.TB, err error, code diag.Code, phrase string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want %s with %q", code, phrase)
	}
	if e := diag.From(err); e.Code != code || !strings.Contains(e.Error(), phrase) {
		t.Fatalf("got %s: %v; want %s with %q", e.Code, e, code, phrase)
	}
}
