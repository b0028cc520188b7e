package server

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/server/protocol"
)

const (
	// maxRound is the most requests that go to the backend together.
	maxRound = 256
	// roundRows is the bytes of rows after which a round's reads are put off.
	roundRows = 8 << 20
	// flushSize is the bytes of replies that are worth a write of their own.
	flushSize = 256 << 10
	// maxAttempts bounds how often changes of schema may overtake one request.
	maxAttempts = 16
)

// round is the requests that run together, and the buffers that they need. A
// connection borrows one only while it has work, so an idle one holds little.
type round struct {
	calls    []*call           // in use as far as requests goes
	requests []backend.Request // beside calls
	rowBytes atomic.Int64      // claimed by the calls' sinks
	spare    []byte            // for the rows of a call that runs again
	writer   protocol.Writer
}

var rounds = sync.Pool{New: func() any { return new(round) }}

// enqueue adds a QUERY, an EXECUTE or a BATCH to the round.
func (c *conn) enqueue(header protocol.Header, d *protocol.Decoder) error {
	n := len(c.requests)
	if n == len(c.calls) {
		c.calls = append(c.calls, &call{rows: rowSink{roundBytes: &c.rowBytes}})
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
	call.rows.mayWait = n > 0 && call.effect() == reads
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
	}
	for i := range c.requests {
		call := c.calls[i]
		if c.requests[i].Err == nil {
			c.answer(call, &c.requests[i])
		} else {
			// Calls that run again do so one at a time, so they can share a buffer.
			call.rows.data, c.spare = c.spare, call.rows.data
			c.retry(i)
			c.answer(call, &c.requests[i])
			call.rows.release(0)
			call.rows.data, c.spare = c.spare, call.rows.data
		}
		call.rows.release(i)
		if c.writer.Buffered() > flushSize {
			c.flush()
		}
	}
	c.requests = c.requests[:0]
	c.flush()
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
	c.rowBytes.Store(0)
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
	call.rows.mayWait = false
	for range maxAttempts {
		switch {
		case r.Err == nil || c.broken != nil:
			return
		case errors.Is(r.Err, errPutOff):
		case diag.From(r.Err).Code == diag.Unprepared:
			for _, st := range call.statements {
				st.stale.Store(true)
			}
		default:
			return
		}
		if err := c.bind(call, r); err != nil {
			r.Err = err
			return
		}
		c.run(c.calls[i:], c.requests[i:i+1])
	}
	if r.Err != nil && diag.From(r.Err).Code == diag.Unprepared {
		r.Err = diag.Errorf(diag.Overloaded, "The schema is changing too fast for this statement to run; try again")
	}
}

func (c *conn) answer(call *call, r *backend.Request) {
	defer c.survive(call.Stream)
	preamble := protocol.Preamble{Warnings: r.Result.Warnings}
	if !call.traceStart.IsZero() {
		preamble.TraceID = c.trace(call)
	}
	if r.Err != nil {
		failure := protocol.Failure{Error: diag.From(r.Err), Consistency: r.Consistency, ID: call.unknownID}
		c.fail(call.Stream, failure, preamble)
		return
	}
	result := protocol.Result{Result: r.Result, RowCount: call.rows.count, RowData: call.rows.data}
	switch result.Kind {
	case backend.Rows:
		call.describe(&result)
	case backend.KeyspaceSet:
		c.keyspace = result.Keyspace
		c.client.Keyspace.Store(new(c.keyspace))
	}
	c.writer.End(result.Append(c.beginWith(call.Stream, protocol.OpResult, preamble), c.version))
}
