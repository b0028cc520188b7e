package shell

import (
	"context"
	"fmt"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/server/client"
)

const pageSize = 5000

// Page is one page of a statement's outcome.
type Page struct {
	backend.Result
	Rows [][][]byte
}

// Database runs a shell's statements, and remembers the keyspace of USE.
type Database interface {
	// Page runs a statement from the given paging state, which is nil at first.
	// The span of a *diag.Error refers to the statement's Source.
	Page(ctx context.Context, statement *syntax.Parsed, pagingState []byte) (*Page, error)
}

// Local is a database in this process.
type Local struct {
	Backend  backend.Backend
	Keyspace string
}

// Page implements Database.
func (l *Local) Page(ctx context.Context, parsed *syntax.Parsed, pagingState []byte) (*Page, error) {
	statement, err := l.Backend.Prepare(ctx, l.Keyspace, parsed)
	if err != nil {
		return nil, err
	}
	var table backend.Table
	requests := []backend.Request{{
		Bound:       backend.Bound{Statement: statement},
		Consistency: backend.Quorum,
		PageSize:    pageSize,
		PagingState: pagingState,
		Sink:        &table,
	}}
	l.Backend.Run(ctx, requests)
	r := requests[0]
	if r.Err != nil {
		return nil, r.Err
	}
	if r.Result.Kind == backend.KeyspaceSet {
		l.Keyspace = r.Result.Keyspace
	}
	return &Page{Result: r.Result, Rows: table.Rows}, nil
}

// Remote is a database behind the native protocol.
type Remote struct{ Conn *client.Conn }

// Page implements Database. If ctx ends meanwhile, it closes the connection.
func (r Remote) Page(ctx context.Context, parsed *syntax.Parsed, pagingState []byte) (*Page, error) {
	defer context.AfterFunc(ctx, func() { r.Conn.Close() })()
	params := client.Params{Consistency: backend.Quorum, PageSize: pageSize, PagingState: pagingState}
	result, err := r.Conn.Query(parsed.Text(), params)
	if err == nil {
		return &Page{Result: result.Result, Rows: result.Rows}, nil
	}
	if ctx.Err() != nil {
		return nil, fmt.Errorf("the statement may still be running on the server: %w", ctx.Err())
	}
	// The server saw the statement alone, and not the file around it.
	if e := diag.From(err); e.Span != (diag.Span{}) {
		start := parsed.Statement.Pos().Start
		e.Span = diag.Span{Start: start + e.Span.Start, End: start + e.Span.End}
	}
	return nil, err
}
