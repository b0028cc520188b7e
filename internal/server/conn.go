package server

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/backend/system"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/server/protocol"
)

// conn is one client's connection. It belongs to its goroutine, but for events and
// what the patrol uses.
type conn struct {
	server *Server
	socket net.Conn
	wire   wire
	reader *protocol.Reader
	events events
	meter  *meter
	ctx    context.Context // of its requests; it carries the caller
	cancel context.CancelFunc
	caller backend.Caller // nil unless the client has signed in

	frames, work, rows share
	turnedAway         bool // it is one too many
	admitted           atomic.Bool
	seen               sighting

	started     bool // STARTUP has succeeded
	version     protocol.Version
	diagnostics bool
	keyspace    string
	client      system.Client

	*round       // only while there are requests to handle
	broken error // why the connection must end
}

func newConn(s *Server, socket net.Conn) *conn {
	c := &conn{
		server: s, socket: socket, wire: wire{socket: socket},
		frames: share{budget: s.frames}, work: share{budget: s.work}, rows: share{budget: s.rows},
	}
	c.ctx, c.cancel = context.WithCancel(s.ctx)
	c.reader = protocol.NewReader(&c.wire, maxGreeting)
	c.reader.Memory = frameMemory{c}
	if s.measures {
		c.meter = &meter{epoch: time.Now(), errors: map[diag.Code]uint64{}}
	}
	return c
}

func (c *conn) serve() {
	defer c.cancel()
	defer c.frames.release()
	defer c.work.release()
	defer c.rows.release()
	defer c.events.stop()
	defer c.server.clients.Remove(&c.client)
	defer c.signOut()
	defer func() {
		if cause := recover(); cause != nil {
			_ = c.server.bug(cause) // outside any request, it ends the connection
		}
	}()
	if !c.secure() {
		return
	}
	for c.broken == nil && c.reader.Fill() == nil {
		c.round = rounds.Get().(*round)
		c.writer.Framing, c.results.memory = c.reader.Framing, &c.rows
		c.meter.begin()
		c.drain()
		if c.results.memory = nil; c.broken == nil { // otherwise it may hold half a reply
			rounds.Put(c.round)
		}
		c.round = nil
	}
}

// drain answers every request that has arrived.
func (c *conn) drain() {
	var frame protocol.Frame
	for c.broken == nil {
		ok, err := c.reader.Next(&frame)
		if err != nil {
			c.finish()
			c.follow(&frame)
			c.refuse(frame.Stream, err)
			c.broken = err
		}
		if !ok {
			break
		}
		c.handle(&frame)
		if c.isDue() {
			c.finish()
		}
	}
	c.finish()
}

// handle answers a request at once, or adds it to the round.
func (c *conn) handle(frame *protocol.Frame) {
	defer c.survive(frame.Stream)
	c.follow(frame)
	c.client.Requests.Add(1)
	if err := c.dispatch(frame); err != nil {
		c.refuse(frame.Stream, err)
	}
}

// follow answers in the client's version, until STARTUP has settled it.
func (c *conn) follow(frame *protocol.Frame) {
	if !c.started {
		c.version = frame.Version
	}
}

func (c *conn) dispatch(frame *protocol.Frame) error {
	if err := c.reserve(frame); err != nil {
		return err
	}
	d := protocol.NewDecoder(frame)
	if frame.Flags&protocol.FlagCustomPayload != 0 {
		d.SkipCustomPayload()
	}
	switch op := frame.Opcode; {
	case c.turnedAway:
		c.broken = diag.Errorf(diag.Overloaded, "Too many connections: this server takes %d at once", c.server.maxConns).
			Hintf("Close some, or start it with a higher --max-connections")
		return c.broken
	case frame.Version != c.version:
		return violation("Invalid message version. Got %d but previous messages on this connection had version %d", frame.Version, c.version)
	case frame.Response:
		return violation("Wrong protocol direction: a client sent a response")
	case op == protocol.OpOptions:
		c.writer.End(protocol.AppendSupported(c.begin(frame.Stream, protocol.OpSupported), supported))
		return nil
	case op == protocol.OpStartup:
		return c.startup(frame.Stream, &d)
	case !c.started:
		return violation("Unexpected message %s, expecting STARTUP or OPTIONS", op)
	case c.mustSignIn():
		return c.signIn(op, frame.Stream, &d)
	case op == protocol.OpExecute, op == protocol.OpQuery, op == protocol.OpBatch:
		return c.enqueue(frame.Header, &d)
	case op == protocol.OpPrepare:
		return c.prepare(frame.Stream, &d)
	case op == protocol.OpRegister:
		return c.register(frame.Stream, &d)
	default:
		return violation("Unexpected message %s", op)
	}
}

func (c *conn) prepare(stream int16, d *protocol.Decoder) error {
	c.meter.count(prepares)
	var request protocol.Prepare
	if request.Decode(d); d.Err() != nil {
		return d.Err()
	}
	st, err := c.server.statements.prepare(c.ctx, cmp.Or(request.Keyspace, c.keyspace), request.Text)
	if err != nil {
		return err
	}
	prepared := protocol.Prepared{ID: st.id[:], ResultID: st.resultID[:], Signature: *st.signature}
	c.writer.End(prepared.Append(c.begin(stream, protocol.OpResult), c.version))
	return nil
}

// begin opens a reply, for c.writer.End to close.
func (c *conn) begin(stream int16, opcode protocol.Opcode) []byte {
	return c.beginWith(stream, opcode, protocol.Preamble{})
}

func (c *conn) beginWith(stream int16, opcode protocol.Opcode, preamble protocol.Preamble) []byte {
	header := protocol.Header{Version: c.version, Response: true, Flags: preamble.Flags(c.version), Stream: stream, Opcode: opcode}
	return preamble.Append(c.writer.Begin(header), header.Flags)
}

func (c *conn) refuse(stream int16, err error) {
	c.fail(stream, protocol.Failure{Error: diag.From(err)}, protocol.Preamble{})
}

func (c *conn) fail(stream int16, failure protocol.Failure, preamble protocol.Preamble) {
	if err := c.ctx.Err(); err != nil { // the client has gone, which is likely the failure's cause
		c.broken = err
		return
	}
	c.meter.countError(failure.Code)
	failure.Diagnostic, failure.Node = c.diagnostics, addrPort(c.socket.LocalAddr()).Addr()
	c.writer.End(failure.Append(c.beginWith(stream, protocol.OpError, preamble), c.version))
}

func addrPort(address net.Addr) netip.AddrPort {
	if tcp, ok := address.(*net.TCPAddr); ok {
		return netip.AddrPortFrom(tcp.AddrPort().Addr().Unmap(), uint16(tcp.Port))
	}
	return netip.AddrPortFrom(netip.IPv4Unspecified(), 0)
}

// flush sends the replies so far.
func (c *conn) flush() {
	if c.writer.Buffered() > 0 {
		c.send(func() error { return c.writer.Flush(&c.wire) })
	}
}

// send calls write, which writes whole frames.
func (c *conn) send(write func() error) {
	c.meter.record()
	c.wire.lock()
	defer c.wire.unlock()
	if err := write(); err != nil {
		c.broken = err
	}
}

// survive, when deferred, answers a request whose handling panicked.
func (c *conn) survive(stream int16) {
	if cause := recover(); cause != nil {
		c.refuse(stream, c.server.bug(cause))
	}
}

// bug logs a panic that is being recovered, and returns the error for clients.
func (s *Server) bug(cause any) error {
	s.logger.Error("a request panicked", "cause", cause, "stack", string(debug.Stack()))
	return fmt.Errorf("a bug in Partita stopped this request, and the server's log has the details: %v", cause)
}

func violation(format string, args ...any) error { return diag.Errorf(diag.Protocol, format, args...) }
