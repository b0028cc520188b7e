package server

import (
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
// and whoever changes the schema must not wait for anyone. The two take
// turns at the socket.
type events struct {
	mu    sync.Mutex
	drop  func()        // ends the connection; nil unless the client has registered
	wake  chan struct{} // holds a token while queue has news
	queue []schema.Change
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
			if c.events.start(c.drop) {
				version, framing := c.version, c.writer.Framing
				c.server.tasks.Go(func() { c.events.send(&c.wire, version, framing) })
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
func (e *events) start(drop func()) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.drop != nil {
		return false
	}
	e.drop, e.wake = drop, make(chan struct{}, 1)
	return true
}

func (e *events) stop() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.drop != nil {
		e.drop = nil
		close(e.wake)
	}
}

// post queues a change, and never blocks.
func (e *events) post(change schema.Change) {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case e.drop == nil:
	case len(e.queue) == maxQueuedEvents:
		e.drop()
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
func (e *events) send(w *wire, version protocol.Version, framing protocol.Framing) {
	writer := protocol.Writer{Framing: framing}
	header := protocol.Header{Version: version, Response: true, Stream: protocol.EventStream, Opcode: protocol.OpEvent}
	for range e.wake {
		for _, change := range e.take() {
			writer.End(protocol.AppendSchemaEvent(writer.Begin(header), change))
		}
		w.sending.Lock()
		err := writer.Flush(w.socket)
		if w.sending.Unlock(); err != nil {
			return
		}
	}
}
