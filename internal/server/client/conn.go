// Package client is a small client of the native protocol that hides nothing:
// values are bytes, and metadata, warnings and error codes come back as the
// server sent them. It serves the shell, the benchmark and the tests that
// compare Partita with Cassandra.
//
// An error that is a *diag.Error came from the server, and the connection is
// still good. After any other, it is not.
package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/server/protocol"
)

const (
	maxReply         = 1 << 30
	handshakeTimeout = 30 * time.Second
)

// Options say how to connect.
type Options struct {
	Version     protocol.Version // 5 when zero
	Compression protocol.Compression
	TLS         *tls.Config // if set, encrypts the connection
	// Role and Password are sent only if the server asks for them.
	Role, Password string
	// Socket, if set, makes the connection, and the address only names it in errors.
	Socket func(context.Context) (net.Conn, error)
}

// Conn is one connection, for one goroutine at a time. Only Close may be called
// from another, to interrupt a wait.
type Conn struct {
	// Consistency stands in for a request's, where that is zero. It starts as
	// One; set it to Any to send that level.
	Consistency backend.Consistency
	// Flags go into the header of every request.
	Flags protocol.Flags

	socket  net.Conn
	version protocol.Version
	reader  *protocol.Reader
	writer  protocol.Writer
	events  []schema.Change
}

// Dial connects to HOST:PORT. The context bounds only the connecting.
func Dial(ctx context.Context, address string, options Options) (*Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	socket, err := options.dial(ctx, address)
	if err != nil {
		return nil, err
	}
	c := &Conn{
		Consistency: backend.One,
		socket:      socket,
		version:     cmp.Or(options.Version, protocol.V5),
		reader:      protocol.NewReader(socket, maxReply),
	}
	stop := context.AfterFunc(ctx, func() { socket.Close() })
	err = c.startup(options)
	if !stop() {
		err = fmt.Errorf("%s did not answer as a CQL server: %w", address, ctx.Err())
	}
	if err != nil {
		socket.Close()
		return nil, err
	}
	return c, nil
}

func (c *Conn) startup(options Options) error {
	compression := options.Compression
	startup := protocol.Startup{protocol.OptionCQLVersion: "3.0.0", protocol.OptionDiagnostics: "1"}
	if compression != "" {
		startup[protocol.OptionCompression] = string(compression)
	}
	// Before version 5, the answer to STARTUP may be compressed already.
	c.reader.Framing.Compression = compression
	reply, err := c.call(startup)
	if err != nil {
		return err
	}
	framing := protocol.Framing{Segmented: c.version >= protocol.V5, Compression: compression}
	c.reader.Framing, c.writer.Framing = framing, framing
	if reply.Opcode == protocol.OpAuthenticate {
		return c.signIn(options)
	}
	return nil
}

// Close closes the connection.
func (c *Conn) Close() error { return c.socket.Close() }

// SetDeadline makes every call fail from the given time on.
func (c *Conn) SetDeadline(t time.Time) error { return c.socket.SetDeadline(t) }

// Send queues a request just as it is. Many may be in flight, each on a stream
// of its own; they leave together when Receive has to wait.
func (c *Conn) Send(stream int16, r protocol.Request) {
	header := protocol.Header{Version: c.version, Flags: c.Flags, Stream: stream, Opcode: r.Opcode()}
	c.writer.End(r.Append(c.writer.Begin(header), c.version))
}

// Flush sends the requests that are queued.
func (c *Conn) Flush() error { return c.writer.Flush(c.socket) }

// Reply is a message from the server.
type Reply struct {
	protocol.Header
	TraceID  []byte
	Warnings []string
	body     protocol.Decoder
}

// Receive waits for the next message, whose bytes are borrowed until the next
// call. If it is an ERROR, it is returned as one, with its header in r.
func (c *Conn) Receive(r *Reply) error {
	var frame protocol.Frame
	if err := c.next(&frame); err != nil {
		return err
	}
	return r.open(&frame)
}

func (c *Conn) next(frame *protocol.Frame) error {
	for {
		ok, err := c.reader.Next(frame)
		if ok {
			return nil
		}
		if err != nil {
			return malformed(err)
		}
		if err := c.Flush(); err != nil {
			return err
		}
		if err := c.reader.Fill(); err != nil {
			return fmt.Errorf("the connection to %s ended: %w", c.socket.RemoteAddr(), err)
		}
	}
}

func (r *Reply) open(frame *protocol.Frame) error {
	r.Header, r.body = frame.Header, protocol.NewDecoder(frame)
	var preamble protocol.Preamble
	preamble.Decode(&r.body, frame.Flags)
	r.TraceID, r.Warnings = preamble.TraceID, preamble.Warnings
	if r.Opcode != protocol.OpError {
		return malformed(r.body.Err())
	}
	var failure protocol.Failure
	failure.Decode(&r.body)
	if err := r.body.Err(); err != nil {
		return malformed(err)
	}
	return failure.Error
}

// Result decodes the reply to a QUERY, an EXECUTE or a BATCH.
func (r *Reply) Result(into *protocol.Result) error {
	into.Decode(&r.body)
	into.Warnings = r.Warnings
	return malformed(r.body.Err())
}

// malformed hides the codec's *diag.Error, which would pass for the server's.
func malformed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the server's reply is malformed: %s", err.Error())
}

// call sends a request and waits for its reply, which owns its bytes.
func (c *Conn) call(request protocol.Request) (*Reply, error) {
	c.Send(0, request)
	for {
		reply, err := c.receiveOwned()
		if err != nil || reply.Opcode != protocol.OpEvent {
			return reply, err
		}
	}
}

// receiveOwned is Receive with a copy of the body. It queues events.
func (c *Conn) receiveOwned() (*Reply, error) {
	var frame protocol.Frame
	if err := c.next(&frame); err != nil {
		return nil, err
	}
	frame.Body = bytes.Clone(frame.Body)
	reply := new(Reply)
	if err := reply.open(&frame); err != nil {
		return nil, err
	}
	if reply.Opcode == protocol.OpEvent {
		c.events = append(c.events, reply.body.SchemaEvent())
	}
	return reply, malformed(reply.body.Err())
}

// WatchSchema registers for changes of schema, which NextChange gives.
func (c *Conn) WatchSchema() error {
	_, err := c.call(protocol.Register{protocol.SchemaChangeEvent})
	return err
}

// NextChange waits for the next change of schema.
func (c *Conn) NextChange() (schema.Change, error) {
	for len(c.events) == 0 {
		if _, err := c.receiveOwned(); err != nil {
			return schema.Change{}, err
		}
	}
	change := c.events[0]
	c.events = c.events[1:]
	return change, nil
}
