// Package backend defines the one interface between those who run CQL (the
// server, the shell, the store) and whatever answers it (the embedded engine,
// a cluster, the store).
package backend

import (
	"context"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
)

// Backend is a CQL database. Its methods may be called concurrently.
type Backend interface {
	Runner
	// Prepare checks a statement against the schema. Names without a keyspace
	// belong to the given one, which may be empty.
	Prepare(ctx context.Context, keyspace string, parsed *syntax.Parsed) (Statement, error)
	// Catalog returns the current schema.
	Catalog() *schema.Catalog
	// Watch calls notify, which must not block, after each change of schema
	// until stop is called.
	Watch(notify func(schema.Change)) (stop func())
	Close() error
}

// Runner runs requests.
type Runner interface {
	// Run runs the requests in order and sets each one's Result and Err. One
	// that fails changes nothing and does not stop the rest. A Backend returns
	// once all that the requests wrote or saw is durable, so requests passed
	// together share one commit. Nothing in them is kept afterwards.
	Run(ctx context.Context, requests []Request)
}

// Local is a Backend that lives in this process, and so can hold off every
// other writer.
type Local interface {
	Backend
	Begin() Session
}

// Distributed is a Backend on a cluster. A write of its that fails with a
// timeout, a failure or Unavailable may still take effect, then or later.
type Distributed interface {
	Backend
	// DataCenters returns the number of nodes in each data centre.
	DataCenters() map[string]int
	// Refresh brings Catalog up to date now, rather than within a second.
	Refresh(ctx context.Context) error
}

// Session is a series of calls from one goroutine that become durable
// together: its Run returns early, and no result may be revealed before End.
type Session interface {
	Runner
	// Atomically calls fn with no other writer running. The requests that fn
	// runs on this session see each other's writes, and commit as one if fn
	// returns nil and not at all otherwise. They may be TRUNCATE but not DDL,
	// and the guardrails on batch size and tombstones do not apply to them.
	Atomically(ctx context.Context, fn func() error) error
	// End waits until all that the session wrote or saw is durable.
	End() error
}

// Statement is a prepared statement, good for any number of concurrent
// requests to the Backend that made it. Once the schema of its tables has
// changed, those fail with diag.Unprepared and it must be prepared again.
type Statement interface {
	Signature() *Signature
}

// Signature is what a statement takes and gives.
type Signature struct {
	Params []schema.ColumnSpec
	// PartitionKey holds the index in Params of each partition key column, or
	// nothing unless markers give the whole key.
	PartitionKey []int
	// Columns is empty when no rows come back, or when (as with conditional
	// writes) only running the statement tells their shape.
	Columns []schema.ColumnSpec
}

// Consistency is a consistency level, numbered as in the native protocol.
type Consistency uint16

// The consistency levels.
const (
	Any Consistency = iota
	One
	Two
	Three
	Quorum
	All
	LocalQuorum
	EachQuorum
	Serial
	LocalSerial
	LocalOne
)

// Bound is a statement with a value for each of its markers.
type Bound struct {
	Statement Statement
	Values    [][]byte
}

// Check refuses a wrong number of values.
func (b Bound) Check() error {
	if want := len(b.Statement.Signature().Params); len(b.Values) != want {
		return diag.Invalidf("Invalid amount of bind variables: there were %d markers(?) in CQL but %d bound variables", want, len(b.Values))
	}
	return nil
}

// Batch is a batch that a client assembled from separate statements.
type Batch struct {
	Kind       syntax.BatchKind
	Statements []Bound
}

// ErrNotInBatch returns the refusal of a statement that cannot stand in a Batch.
func ErrNotInBatch() error {
	return diag.Invalidf("Invalid statement in batch: only UPDATE, INSERT and DELETE statements are allowed.")
}

// Optional is a number that may be absent, which its zero value is.
type Optional struct {
	Value int64
	Set   bool
}

// Some returns a number that is present.
func Some(v int64) Optional { return Optional{v, true} }

// Request is one statement or batch to run, and its outcome.
type Request struct {
	Bound
	Batch *Batch // in place of Bound

	Consistency       Consistency // reads refuse Any, the zero value
	SerialConsistency Consistency // Any when the client gave none
	Timestamp         Optional    // in µs, for writes without USING TIMESTAMP
	NowSeconds        Optional    // the time by which cells expire, in place of the clock
	PageSize          int         // rows; with zero or less, all come at once
	PagingState       []byte
	Sink              Sink // may be nil to discard rows
	// Alongside lets the request run at the same time as the one before it.
	// Sinks are still called in order, from the goroutine that called Run.
	Alongside bool
	// Ordered promises that the table's writes arrive in the order of their
	// timestamps. A Local backend then needs no tombstone for a deleted row, and
	// holds a read to no limit on those that it meets.
	Ordered bool

	Result Result
	Err    error
}

// Sink receives a request's rows. If the request then fails, they are void.
type Sink interface {
	// Row borrows the slice and its values until it returns. By then the
	// request's Result.Columns describes them.
	Row(values [][]byte) error
}

// ResultKind tells which parts of a Result are set.
type ResultKind uint8

// The kinds of result.
const (
	Void ResultKind = iota
	Rows
	KeyspaceSet
	SchemaChanged
)

// Result is a request's outcome, apart from its rows.
type Result struct {
	Kind        ResultKind
	Columns     []schema.ColumnSpec // of Rows; shared, and never changed
	PagingState []byte              // of Rows, when there may be more
	Keyspace    string              // of KeyspaceSet
	Change      schema.Change       // of SchemaChanged
	Warnings    []string
}
