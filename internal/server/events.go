package server

import (
	"net"
	"strings"
	"sync"

	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/server/protocol"
)

// maxQueuedEvents is how far a client may fall behind before it is cut off. A
// driver reads the whole schema when it reconnects, so it misses nothing.
const maxQueuedEvents = 1 << 15

// events carries changes of schema to a client that registered for them. They
// have a goroutine of their own, since the connection's may be waiting to read,
// and whoever changes the schema must not wait for anyone. The two can share
// the socket because each writes only whole frames or segments.
type events struct {
	mu     sync.Mutex
	socket net.Conn      // nil unless the client has registered
	wake   chan struct{} // holds a token while queue has news
	queue  []schema.Change
}

// register answers REGISTER. A single node never has news of status or topology.
func (c *conn) register(stream int16, d *protocol.Decoder) error {
	kinds := d.Strings()
	if err := d.Err(); err != nil {
		return err
	}
	for _, kind := range kinds {
		switch strings.ToUpper(kind) {
		case protocol.SchemaChangeEvent:
			if c.events.start(c.socket) {
				version, framing := c.version, c.writer.Framing
				c.server.tasks.Go(func() { c.events.send(c.socket, version, framing) })
			}
		case protocol.StatusChangeEvent, protocol.TopologyChangeEvent:
		default:
			return violation("Invalid value '%s' for Type of event", kind)
		}
	}
	c.writer.End(c.begin(stream, protocol.OpReady))
	return nil
}

// start reports false if the client had registered already.
func (e *events) start(socket net.Conn) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.socket != nil {
		return false
	}
	e.socket, e.wake = socket, make(chan struct{}, 1)
	return true
}

func (e *events) stop() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.socket != nil {
		e.socket = nil
		close(e.wake)
	}
}

// post queues a change, and never blocks.
func (e *events) post(change schema.Change) {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case e.socket == nil:
	case len(e.queue) == maxQueuedEvents:
		e.socket.Close()
	default:
		e.queue = append(e.queue, change)
		select {
		case e.wake <- struct{}{}:
		default:
		}
	}
}

func (e *events) take() []schema.Change {
	e.mu.Lock()
	defer e.mu.Unlock()
	queue := e.queue
	e.queue = nil
	return queue
}

// send writes events as they come, until stop.
func (e *events) send(socket net.Conn, version protocol.Version, framing protocol.Framing) {
	writer := protocol.Writer{Framing: framing}
	header := protocol.Header{Version: version, Response: true, Stream: protocol.EventStream, Opcode: protocol.OpEvent}
	for range e.wake {
		for _, change := range e.take() {
			writer.End(protocol.AppendSchemaEvent(writer.Begin(header), change))
		}
		if writer.Flush(socket) != nil {
			return
		}
	}
}
