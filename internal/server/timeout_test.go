package server_test

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/server"
	"github.com/partita-db/partita/internal/server/client"
	"github.com/partita-db/partita/internal/server/protocol"
)

// These tests run on synctest's clock, so their sockets are pipes.

// stubborn is a backend whose requests last until it is released, whatever their
// context says. It is its own statement, and its own listener.
type stubborn struct {
	backend.Backend
	net.Listener
	sockets  chan net.Conn
	released chan struct{}
}

func (*stubborn) Watch(func(schema.Change)) func()         { return func() {} }
func (*stubborn) Signature() *backend.Signature            { return new(backend.Signature) }
func (s *stubborn) Run(context.Context, []backend.Request) { <-s.released }
func (s *stubborn) Close() error                           { close(s.sockets); return nil }

func (s *stubborn) Prepare(context.Context, string, *syntax.Parsed) (backend.Statement, error) {
	return s, nil
}

func (s *stubborn) Accept() (net.Conn, error) {
	if socket, ok := <-s.sockets; ok {
		return socket, nil
	}
	return nil, net.ErrClosed
}

func (s *stubborn) open(context.Context) (net.Conn, error) {
	near, far := net.Pipe()
	s.sockets <- far
	return near, nil
}

func (s *stubborn) dial(t *testing.T) session {
	conn, err := client.Dial(t.Context(), "pipe", client.Options{Version: 4, Socket: s.open})
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	return session{conn, t}
}

func withStubborn(t *testing.T, test func(*testing.T, *stubborn, *server.Server)) {
	synctest.Test(t, func(t *testing.T) {
		b := &stubborn{sockets: make(chan net.Conn), released: make(chan struct{})}
		s := server.New(b, server.Options{})
		go func() { _ = s.Serve(b) }()
		t.Cleanup(func() {
			close(b.released)
			s.Close()
		})
		test(t, b, s)
	})
}

func wantElapsed(t *testing.T, start time.Time, seconds int) {
	t.Helper()
	if elapsed := time.Since(start); int(elapsed.Seconds()) != seconds {
		t.Errorf("it took %v, not %d seconds", elapsed, seconds)
	}
}

func TestOnlyTheHandshakeHasADeadline(t *testing.T) {
	withStubborn(t, func(t *testing.T, b *stubborn, s *server.Server) {
		idle, start := b.dial(t), time.Now()
		silent, _ := b.open(t.Context())
		if _, err := silent.Read(make([]byte, 1)); !errors.Is(err, io.EOF) || s.Stats().Dropped[server.NoGreeting] != 1 {
			t.Errorf("got %v and %+v", err, s.Stats())
		}
		wantElapsed(t, start, 30)
		time.Sleep(time.Hour)
		check(t, idle.ask(raw{opcode: protocol.OpOptions}))
	})
}

func TestOnlyLargeRequestsWaitForMemory(t *testing.T) {
	withStubborn(t, func(t *testing.T, b *stubborn, _ *server.Server) {
		bulky := query("SELECT * FROM t /*" + string(make([]byte, 2<<20)) + "*/")
		for range 2 {
			s := b.dial(t)
			s.Send(0, bulky)
			check(t, s.Flush())
		}
		synctest.Wait()
		third, start := b.dial(t), time.Now()
		check(t, third.ask(&protocol.Prepare{Text: []byte("SELECT * FROM t" + strings.Repeat(" ", 100_000))}))
		wantElapsed(t, start, 0)
		wantError(t, third.ask(bulky), diag.Overloaded, "large statements")
		wantElapsed(t, start, 10)
	})
}

func TestDrainGivesUpOnARequestThatWillNotStop(t *testing.T) {
	withStubborn(t, func(t *testing.T, b *stubborn, s *server.Server) {
		busy, start := b.dial(t), time.Now()
		busy.Send(0, query("SELECT * FROM t"))
		check(t, busy.Flush())
		if s.Drain() == nil {
			t.Error("the drain reported no fault")
		}
		wantElapsed(t, start, 12)
	})
}
