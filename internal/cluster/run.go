package cluster

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/types"
)

// maxInFlight bounds the requests that one Run has on the wire, and so the
// replies that it holds.
const maxInFlight = 128

// call is a request on its way.
type call struct {
	*backend.Request
	stmt      *statement // nil for a batch
	effect    effect
	timestamp int64
	reply     *gocql.Iter
}

// Run implements backend.Backend. Neighbouring requests are sent together where
// nobody could tell: reads beside reads, and overwrites beside overwrites, which
// their timestamps keep in order.
func (c *Cluster) Run(ctx context.Context, requests []backend.Request) {
	calls := make([]call, 0, min(len(requests), maxInFlight))
	for i := range requests {
		next := c.newCall(&requests[i])
		if next.Err != nil {
			continue
		}
		if n := len(calls); n == maxInFlight || n > 0 && !next.joins(calls) {
			c.complete(ctx, calls)
			calls = calls[:0]
		}
		calls = append(calls, next)
	}
	c.complete(ctx, calls)
}

func (next *call) joins(calls []call) bool {
	if next.Alongside {
		return true
	}
	for _, earlier := range calls {
		if earlier.effect != next.effect || next.effect > overwrites {
			return false
		}
	}
	return true
}

func (c *Cluster) newCall(req *backend.Request) call {
	req.Result, req.Err = backend.Result{}, nil
	next := call{Request: req, timestamp: req.Timestamp.Value}
	bounds := []backend.Bound{req.Bound}
	if req.Batch != nil {
		bounds, next.effect = req.Batch.Statements, overwrites
	}
	for _, bound := range bounds {
		stmt, ok := bound.Statement.(*statement)
		switch {
		case !ok:
			req.Err = errors.New("the statement was prepared by another backend")
		case req.Batch != nil && !stmt.single:
			req.Err = backend.ErrNotInBatch()
		default:
			req.Err, next.effect = cmp.Or(req.Err, bound.Check()), max(next.effect, stmt.effect)
		}
		if req.Batch == nil {
			next.stmt = stmt
		}
	}
	if !req.Timestamp.Set && next.effect != reads {
		next.timestamp = c.clock.Take(time.Now().UnixMicro(), 1)
	}
	return next
}

// complete sends calls together, then delivers their replies in order.
func (c *Cluster) complete(ctx context.Context, calls []call) {
	var taken atomic.Int64
	work := func() {
		for i := taken.Add(1) - 1; i < int64(len(calls)); i = taken.Add(1) - 1 {
			calls[i].reply = c.send(ctx, &calls[i])
		}
	}
	var others sync.WaitGroup
	for range len(calls) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
	for i := range calls {
		if calls[i].Err = calls[i].deliver(); calls[i].Err == nil && calls[i].effect == changesSchema {
			calls[i].Err = c.reportChange(ctx, &calls[i])
		}
	}
}

func (c *Cluster) send(ctx context.Context, call *call) *gocql.Iter {
	// Without a level of its own, a conditional write gets the one that agrees
	// with its commit level.
	serial := gocql.Serial
	if call.SerialConsistency == backend.LocalSerial || call.SerialConsistency == backend.Any && call.Consistency == backend.LocalQuorum {
		serial = gocql.LocalSerial
	}
	if call.Batch != nil {
		b := c.sessionFor(ctx).Batch(gocql.BatchType(call.Batch.Kind)).Consistency(gocql.Consistency(call.Consistency)).
			SerialConsistency(serial).WithTimestamp(call.timestamp)
		for _, bound := range call.Batch.Statements {
			b.Entries = append(b.Entries, gocql.BatchEntry{
				Stmt: bound.Statement.(*statement).text, Args: arguments(bound.Values), Idempotent: call.effect == overwrites,
			})
		}
		return b.IterContext(ctx)
	}
	q := c.sessionFor(ctx).Query(call.stmt.text, arguments(call.Values)...).Consistency(gocql.Consistency(call.Consistency)).
		PageSize(max(call.PageSize, 0)).PageState(call.PagingState).Idempotent(call.effect <= overwrites)
	switch call.effect {
	case reads:
		q = q.DefaultTimestamp(false)
	case conditional:
		q = q.SerialConsistency(serial).NoSkipMetadata()
	default:
		q = q.WithTimestamp(call.timestamp)
	}
	return q.IterContext(ctx)
}

func (call *call) deliver() error {
	reply, result := call.reply, &call.Result
	result.Warnings = reply.Warnings()
	columns := reply.Columns()
	if len(columns) == 0 {
		return translate(reply.Close(), call.effect)
	}
	result.Kind = backend.Rows
	if call.effect != reads {
		result.Columns = specs(columns)
	} else if result.Columns = call.stmt.signature.Columns; !sameNames(result.Columns, columns) {
		return cmp.Or[error](translate(reply.Close(), reads), diag.Errorf(diag.Unprepared, "the table has changed since the statement was prepared"))
	}
	if state := reply.PageState(); len(state) > 0 {
		result.PagingState = state
	}
	values := make([][]byte, len(columns))
	into := arguments(values)
	for call.Sink != nil && reply.Scan(into...) {
		// ScyllaDB also shows the old values of a write that it applied, and has
		// a row for each statement of a batch.
		applied := call.effect == conditional && types.AsInt(values[0]) != 0
		if applied {
			result.Columns, values = result.Columns[:1], values[:1]
		}
		if err := call.Sink.Row(values); err != nil || applied {
			return cmp.Or(err, translate(reply.Close(), call.effect))
		}
	}
	return translate(reply.Close(), call.effect)
}

func sameNames(want []schema.ColumnSpec, got []gocql.ColumnInfo) bool {
	for i := range min(len(want), len(got)) {
		if want[i].Name != got[i].Name {
			return false
		}
	}
	return len(want) == len(got)
}

// reportChange waits until every node that is up has a DDL statement's schema,
// and says what the statement changed.
func (c *Cluster) reportChange(ctx context.Context, call *call) error {
	if call.stmt.ddl == nil {
		return nil
	}
	if err := c.session.AwaitSchemaAgreement(ctx); err != nil {
		return diag.Errorf(diag.WriteTimeout, "the schema was changed, but not all nodes agree on it yet: %v", err)
	}
	if err := c.Refresh(ctx); err != nil {
		return err
	}
	call.Result.Kind, call.Result.Change = backend.SchemaChanged, changeOf(call.stmt)
	return nil
}
