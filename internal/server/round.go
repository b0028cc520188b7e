package server

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/server/protocol"
)

const (
	// maxRound is the most requests that go to the backend together.
	maxRound = 256
	// flushSize is the bytes of replies that are worth a write of their own.
	flushSize = 256 << 10
	// maxAttempts bounds how often changes of schema may overtake one request.
	maxAttempts = 16

	// A request with a body above bulkyBody takes from the work budget, at a
	// guess of so many bytes for each of its own: a text becomes a tree and a plan.
	bulkyBody                 = 16 << 10
	perValueByte, perTextByte = 8, 64
)

// round is the requests that run together, and the buffers that they need. A
// connection borrows one only while it has work, so an idle one holds little.
type round struct {
	calls    []*call           // in use as far as requests goes
	requests []backend.Request // beside calls
	results  rowBuffer
	pieces   [][]byte // of the result being sent
	writer   protocol.Writer
}

var rounds = sync.Pool{New: func() any { return new(round) }}

// reserve takes the memory that it may need to run a bulky request.
func (c *conn) reserve(frame *protocol.Frame) error {
	if len(frame.Body) <= bulkyBody || !c.admitted.Load() {
		return nil
	}
	weight := perTextByte
	if frame.Opcode == protocol.OpExecute {
		weight = perValueByte
	}
	return c.take(&c.work, min(weight*len(frame.Body), workBudget/2))
}

// enqueue adds a QUERY, an EXECUTE or a BATCH to the round.
func (c *conn) enqueue(header protocol.Header, d *protocol.Decoder) error {
	n := len(c.requests)
	if n == len(c.calls) {
		c.calls = append(c.calls, new(call))
	}
	call := c.calls[n]
	if err := call.decode(header, d); err != nil {
		return err
	}
	call.traceStart = time.Time{}
	if header.Flags&protocol.FlagTracing != 0 && c.server.traces != nil {
		call.traceStart = time.Now()
	}
	requests := slices.Grow(c.requests, 1)[:n+1]
	if requests[n].Err = c.bind(call, &requests[n]); requests[n].Err != nil {
		c.answer(call, &requests[n])
		return nil
	}
	call.rows.yields = n > 0 && call.rows.repeatable
	c.requests = requests
	return nil
}

// isDue reports whether the round must end before another request is looked at:
// it is full, or its last statement may change the meaning of the next.
func (r *round) isDue() bool {
	n := len(r.requests)
	return n == maxRound || n > 0 && r.calls[n-1].effect() == redefines || r.writer.Buffered() > flushSize
}

// finish runs the round's requests, and sends all the replies.
func (c *conn) finish() {
	if len(c.requests) > 0 {
		c.run(c.calls, c.requests)
		c.answerAll()
	}
	if c.work.held.Load() > 0 { // a bulky request leaves bulky buffers
		c.calls, c.requests = nil, nil
		c.work.release()
	}
	c.requests = c.requests[:0]
	c.flush()
}

// answerAll leaves the calls that must run again until the others' rows are gone.
func (c *conn) answerAll() {
	var again []int
	keyspace := c.keyspace
	for i := range c.requests {
		if err := c.requests[i].Err; err != nil && mustRetry(err) {
			again = append(again, i)
		} else {
			c.answer(c.calls[i], &c.requests[i])
		}
	}
	c.results.reset()
	for _, i := range again {
		if p := c.calls[i].params; p.Keyspace == "" {
			p.Keyspace = keyspace // the round may have ended with USE
		}
		c.retry(i)
		c.answer(c.calls[i], &c.requests[i])
		c.results.reset()
	}
}

func mustRetry(err error) bool {
	return errors.Is(err, errPutOff) || diag.From(err).Code == diag.Unprepared
}

// run gives requests to the backend. If that panics, there is no telling which
// request did it or what is durable. So the writes fail, and the reads are left
// to run again, each alone.
func (c *conn) run(calls []*call, requests []backend.Request) {
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		err := c.server.bug(cause)
		for i := range requests {
			requests[i].Err = err
			if len(requests) > 1 && calls[i].effect() == reads {
				requests[i].Err = errPutOff
			}
		}
	}()
	c.server.backend.Run(c.ctx, requests)
}

// retry runs a failed request again, alone, if it was put off or its statements
// were out of date. Of those, a text is prepared again here; one known by its id
// fails to bind, which tells the client to do so.
func (c *conn) retry(i int) {
	call, r := c.calls[i], &c.requests[i]
	defer func() {
		if cause := recover(); cause != nil {
			r.Err = c.server.bug(cause)
		}
	}()
	for range maxAttempts {
		if r.Err = c.readyAgain(call, r); r.Err != nil {
			return
		}
		if c.run(c.calls[i:], c.requests[i:i+1]); r.Err == nil || !mustRetry(r.Err) {
			return
		}
	}
	r.Err = diag.Errorf(diag.Overloaded, "The schema is changing too fast for this statement to run; try again")
}

// readyAgain removes what made a request fail, and binds it afresh.
func (c *conn) readyAgain(call *call, r *backend.Request) error {
	if c.broken != nil {
		return context.Canceled
	}
	if !errors.Is(r.Err, errPutOff) {
		for _, st := range call.statements {
			st.stale.Store(true)
		}
	}
	c.results.reset()
	if needs := call.rows.needs; needs > 0 {
		// How much more is to come is unknown. Asking for several times as much
		// keeps the work that is repeated below that of the last attempt.
		c.flush()
		if err := c.rows.await(c.ctx, 4*needs); err != nil {
			return err
		}
	}
	return c.bind(call, r)
}

func (c *conn) answer(call *call, r *backend.Request) {
	defer c.survive(call.Stream)
	c.meter.count(call.effect())
	preamble := protocol.Preamble{Warnings: r.Result.Warnings}
	if !call.traceStart.IsZero() {
		preamble.TraceID = c.trace(call)
	}
	if r.Err != nil {
		failure := protocol.Failure{Error: diag.From(r.Err), Consistency: r.Consistency, ID: call.unknownID}
		c.fail(call.Stream, failure, preamble)
		return
	}
	result := protocol.Result{Result: r.Result, RowCount: call.rows.count}
	switch result.Kind {
	case backend.Rows:
		call.describe(&result)
	case backend.KeyspaceSet:
		c.keyspace = result.Keyspace
		c.client.Keyspace.Store(new(c.keyspace))
	}
	c.endWithRows(result.Append(c.beginWith(call.Stream, protocol.OpResult, preamble), c.version), &call.rows)
}

// endWithRows closes a reply. A large page is sent straight from its blocks,
// unless it must be whole to be compressed and there is memory for that.
func (c *conn) endWithRows(reply []byte, rows *rowSink) {
	c.pieces = c.results.pieces(c.pieces[:0], rows.start, rows.size)
	defer clear(c.pieces)
	if rows.size > flushSize && (!c.writer.Framing.CompressesBodies() || !c.rows.grow(2*rows.size)) {
		c.send(func() error { return c.writer.Stream(&c.wire, reply, c.pieces) })
		return
	}
	reply = slices.Grow(reply, rows.size)
	for _, piece := range c.pieces {
		reply = append(reply, piece...)
	}
	if c.writer.End(reply); c.writer.Buffered() > flushSize || rows.size > flushSize {
		c.flush()
	}
}
