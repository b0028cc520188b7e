package holder

import (
	"bytes"
	"context"
	"errors"
	"net"
	"slices"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/engine"
	"github.com/partita-db/partita/internal/server/client"
	"github.com/partita-db/partita/internal/server/protocol"
)

// inFlight is how many requests go to the server together, to share its commits.
const inFlight = 1024

var _ backend.Backend = (*Server)(nil)

type statement struct{ prepared *client.Prepared }

func (s statement) Signature() *backend.Signature { return &s.prepared.Signature }

// ClientOptions are those with which a client connects to the server.
func (s *Server) ClientOptions() client.Options {
	return client.Options{Socket: func(ctx context.Context) (net.Conn, error) {
		socket, err := engine.Socket{Dir: s.dir, Name: cqlSocket}.Dial(ctx)
		if err != nil {
			return nil, err
		}
		return &queuedConn{Conn: socket}, nil
	}}
}

// connected calls use with a connection of its own, which is cheap beside a page
// or a chunk of rows. Only a refusal by the server comes back as a *diag.Error.
func (s *Server) connected(ctx context.Context, use func(*client.Conn) error) error {
	conn, err := client.Dial(ctx, s.dir, s.ClientOptions())
	if err == nil {
		defer conn.Close()
		defer context.AfterFunc(ctx, func() { conn.Close() })()
		err = use(conn)
	}
	if err == nil || isRefusal(err) {
		return err
	}
	return s.lost(ctx, err)
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[*diag.Error](err)
	return refused
}

// Prepare implements backend.Backend.
func (s *Server) Prepare(ctx context.Context, keyspace string, parsed *syntax.Parsed) (backend.Statement, error) {
	var st statement
	return &st, s.connected(ctx, func(conn *client.Conn) (err error) {
		st.prepared, err = conn.PrepareIn(keyspace, parsed.Text())
		return err
	})
}

// Run implements backend.Backend, for requests that are not batches.
func (s *Server) Run(ctx context.Context, requests []backend.Request) {
	for group := range slices.Chunk(requests, inFlight) {
		answered := make([]bool, len(group))
		err := s.connected(ctx, func(conn *client.Conn) error { return exchange(conn, group, answered) })
		for i := range group {
			if !answered[i] {
				group[i].Result, group[i].Err = backend.Result{}, err
			}
		}
	}
}

func exchange(conn *client.Conn, requests []backend.Request, answered []bool) error {
	for i, r := range requests {
		st, ok := r.Statement.(*statement)
		if !ok {
			return diag.Invalidf("only its own prepared statements can be sent to the server that holds a folder")
		}
		conn.Send(int16(i), &protocol.Execute{
			ID: st.prepared.ID, ResultID: st.prepared.ResultID,
			Values: r.Values, Consistency: r.Consistency, SerialConsistency: r.SerialConsistency,
			PageSize: r.PageSize, PagingState: r.PagingState, Timestamp: r.Timestamp, NowSeconds: r.NowSeconds,
		})
	}
	for range requests {
		var reply client.Reply
		err := conn.Receive(&reply)
		if err != nil && !isRefusal(err) || reply.Stream < 0 {
			return err
		}
		r := &requests[reply.Stream]
		if r.Result = (backend.Result{}); err == nil {
			err = deliver(&reply, r)
		}
		r.Err, answered[reply.Stream] = err, true
	}
	return nil
}

func deliver(reply *client.Reply, r *backend.Request) error {
	var page protocol.Result
	if err := reply.Result(&page); err != nil {
		return err
	}
	r.Result = page.Result
	r.Result.PagingState = bytes.Clone(page.PagingState)
	cells, err := page.Cells(nil)
	for row := range slices.Chunk(cells, max(page.Width, 1)) {
		if err == nil && r.Sink != nil {
			err = r.Sink.Row(row)
		}
	}
	return err
}

// Catalog implements backend.Backend.
func (s *Server) Catalog() *schema.Catalog { return s.catalog }

// Watch implements backend.Backend. The catalog never changes.
func (s *Server) Watch(func(schema.Change)) (stop func()) { return func() {} }

// Close implements backend.Backend. No connection outlives its call.
func (s *Server) Close() error { return nil }

// queuedConn writes in the background. The server reads nothing while its replies
// wait, so a client that only wrote until all was sent could wait for ever.
type queuedConn struct {
	net.Conn
	written chan struct{} // closed once all so far has been
}

func (c *queuedConn) Write(p []byte) (int, error) {
	earlier, written, data := c.written, make(chan struct{}), bytes.Clone(p)
	c.written = written
	go func() {
		defer close(written)
		if earlier != nil {
			<-earlier
		}
		if _, err := c.Conn.Write(data); err != nil {
			c.Close() // so that the next read fails
		}
	}()
	return len(p), nil
}
