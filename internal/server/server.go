// Package server answers CQL drivers from a Backend, over the native protocol.
//
// Each connection has one goroutine, which works in rounds: it reads all that
// has arrived, hands the requests to the backend as one slice, and sends the
// replies in one write. The busier a client is, the larger its rounds, and the
// more requests share each system call and each commit. Bound values are
// borrowed from the read buffer and rows are encoded as the backend gives them,
// so a round allocates nothing.
//
// A connection reads nothing while it writes. A client that does not take its
// replies therefore stops only itself, and holds one round's memory. What rounds
// hold beyond the usual comes from budgets that all connections share (budget.go),
// and a patrol drops the stalled client that others wait for (patrol.go).
package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/backend/system"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
)

const acceptPause = 50 * time.Millisecond

// Options are a server's settings. The zero value will do.
type Options struct {
	// Logger gets the faults that are not a client's. It is slog.Default when nil.
	Logger *slog.Logger
	// Traces gets the requests that ask to be traced. It must be the one that
	// the backend shows in system_traces; without it, nothing is traced.
	Traces *system.Traces
	// Clients, if set, gets the open connections, for system_views.clients.
	Clients *system.Clients
	// MaxConnections is how many clients may be connected at once: when zero,
	// 10,000, or fewer if the process may not open so many files.
	MaxConnections int
	// Measure counts and times requests, for Stats.
	Measure bool
}

// Server serves one backend to any number of connections.
type Server struct {
	backend    backend.Backend
	guarded    backend.Guarded // the same, if clients must sign in
	logger     *slog.Logger
	traces     *system.Traces
	clients    *system.Clients
	statements *statements
	unwatch    func()
	maxConns   int
	measures   bool

	frames, work, rows *budget

	ctx   context.Context // ends when requests in progress are given up
	abort context.CancelFunc
	tasks sync.WaitGroup

	mu         sync.Mutex
	closed     bool
	listeners  []net.Listener
	conns      map[*conn]struct{}
	turnedAway int   // of conns
	past       Stats // of the connections that have ended
}

// New returns a server of b, whose clients must sign in if it is a
// backend.Guarded. Closing the server leaves b open.
func New(b backend.Backend, options Options) *Server {
	s := &Server{
		backend:    b,
		logger:     cmp.Or(options.Logger, slog.Default()),
		traces:     options.Traces,
		clients:    options.Clients,
		statements: newStatements(b),
		maxConns:   cmp.Or(options.MaxConnections, defaultMaxConnections()),
		measures:   options.Measure,
		frames:     newBudget("frames", frameBudget),
		work:       newBudget("statements", workBudget),
		rows:       newBudget("results", rowBudget),
		conns:      map[*conn]struct{}{},
		past:       Stats{Errors: map[diag.Code]uint64{}, Dropped: map[Reason]uint64{TooMany: 0, NoGreeting: 0, Stalled: 0}},
	}
	s.guarded, _ = b.(backend.Guarded)
	s.ctx, s.abort = context.WithCancel(context.Background())
	s.unwatch = b.Watch(s.schemaChanged)
	go s.patrol()
	return s
}

// Serve accepts connections until Close, and then returns nil. It closes the
// listener.
func (s *Server) Serve(listener net.Listener) error {
	if !s.whileOpen(func() { s.listeners = append(s.listeners, listener) }) {
		return listener.Close()
	}
	for {
		socket, err := listener.Accept()
		switch {
		case err == nil:
			if !s.whileOpen(func() { s.start(socket) }) {
				socket.Close()
			}
		case s.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return err
		default: // such as running out of file descriptors, which passes
			s.logger.Warn("cannot accept a connection", "error", err)
			time.Sleep(acceptPause)
		}
	}
}

// Err returns an error once the server takes no more requests.
func (s *Server) Err() error {
	if !s.whileOpen(func() {}) {
		return errors.New("the server is stopping")
	}
	return nil
}

// whileOpen calls fn under the lock, unless the server is closed.
func (s *Server) whileOpen(fn func()) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		fn()
	}
	return !s.closed
}

// start serves a new connection, if only to say that there are too many.
func (s *Server) start(socket net.Conn) {
	c := newConn(s, socket)
	if c.turnedAway = len(s.conns)-s.turnedAway >= s.maxConns; !c.turnedAway {
		s.past.Accepted++
	} else {
		c.seen.dropped = true
		s.past.Dropped[TooMany]++
		if s.turnedAway++; s.turnedAway > maxTurnedAway {
			c.drop()
		}
	}
	s.conns[c] = struct{}{}
	s.tasks.Go(func() {
		defer socket.Close() // after forget, so that a client who sees it can take the place
		defer s.forget(c)
		c.serve()
	})
}

func (s *Server) forget(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, c)
	c.meter.addTo(&s.past)
	if c.turnedAway {
		s.turnedAway--
	}
}

func (s *Server) schemaChanged(change schema.Change) {
	s.statements.forgetTexts()
	s.whileOpen(func() {
		for c := range s.conns {
			c.events.post(change)
		}
	})
}

// Close stops reading requests, answers those already read, and returns once
// every connection has ended. A client that does not take its replies is dropped.
func (s *Server) Close() {
	if s.shut() {
		s.unwatch()
	}
	giveUp := time.AfterFunc(drainTimeout, s.abort)
	s.tasks.Wait()
	giveUp.Stop()
	s.abort()
}

// Drain is Close, but gives up on a request that does not stop when it is
// cancelled. The backend is then still in use, and closing it would wait too.
func (s *Server) Drain() error {
	closed := make(chan struct{})
	go func() {
		s.Close()
		close(closed)
	}()
	select {
	case <-closed:
		return nil
	case <-time.After(drainTimeout + abortTimeout):
		return errors.New("a request did not stop when it was cancelled, and was left unanswered")
	}
}

// shut closes the listeners and wakes the connections that wait for a request.
// It reports whether the server was open.
func (s *Server) shut() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return false
	}
	s.closed = true
	for _, listener := range s.listeners {
		listener.Close()
	}
	// A deadline cannot be set only on a socket that is closed already.
	for c := range s.conns {
		_ = c.socket.SetReadDeadline(time.Now())
		_ = c.socket.SetWriteDeadline(time.Now().Add(drainTimeout))
	}
	return true
}
