package shell

import (
	"context"
	"errors"
	"fmt"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/handshake"
	"github.com/partita-db/partita/internal/server/client"
)

// Page is one page of a statement's outcome.
type Page struct {
	backend.Result
	Rows [][][]byte
}

// Database runs a shell's statements.
type Database interface {
	// Page runs a statement in a keyspace, by the levels and paging of the request.
	// The span of a *diag.Error refers to the statement's Source.
	Page(ctx context.Context, keyspace string, statement *syntax.Parsed, r backend.Request) (*Page, error)
}

// Local is a database that this process has opened.
type Local struct{ Backend backend.Backend }

// Page implements Database.
func (l Local) Page(ctx context.Context, keyspace string, parsed *syntax.Parsed, r backend.Request) (_ *Page, err error) {
	if r.Statement, err = l.Backend.Prepare(ctx, keyspace, parsed); err != nil {
		return nil, err
	}
	var table backend.Table
	r.Sink = &table
	requests := []backend.Request{r}
	l.Backend.Run(ctx, requests)
	return &Page{Result: requests[0].Result, Rows: table.Rows}, requests[0].Err
}

// Remote is a database behind the native protocol. When its connection is lost,
// it makes another for the next statement.
type Remote struct {
	Address  string
	Options  client.Options
	conn     *client.Conn
	keyspace string // of conn
}

// Connect makes sure of a connection that is in the keyspace, if one is given.
func (r *Remote) Connect(ctx context.Context, keyspace string) (err error) {
	if r.conn == nil {
		if r.conn, err = client.Dial(ctx, r.Address, r.Options); err != nil {
			return r.explain(err)
		}
		r.keyspace = ""
	}
	if keyspace != r.keyspace {
		if _, err := r.query(ctx, "USE "+syntax.QuoteName(keyspace), client.Params{}); err != nil {
			return fmt.Errorf("%s is not serving keyspace %s: %s", r.Address, keyspace, err.Error())
		}
	}
	return nil
}

// explain words a failure to connect. A server's refusal loses its type, or it would
// pass for the answer to a statement.
func (r *Remote) explain(err error) error {
	if errors.Is(err, client.ErrNoPassword) {
		return fmt.Errorf("cannot sign in at %s: %w", r.Address, err)
	} else if refusal := diag.From(err); refusal.Code == diag.BadCredentials {
		return fmt.Errorf("cannot sign in at %s: %s", r.Address, refusal.Message)
	}
	return fmt.Errorf("cannot reach a server at %s: %w", r.Address, handshake.Explain(err, r.Options.TLS != nil))
}

// Close closes the connection.
func (r *Remote) Close() error {
	if conn := r.conn; conn != nil {
		r.conn = nil
		conn.Close()
	}
	return nil
}

// Page implements Database.
func (r *Remote) Page(ctx context.Context, keyspace string, parsed *syntax.Parsed, request backend.Request) (*Page, error) {
	if _, leaves := parsed.Statement.(*syntax.Use); leaves {
		keyspace = r.keyspace // the one in use may be gone
	}
	if err := r.Connect(ctx, keyspace); err != nil {
		return nil, err
	}
	r.conn.Consistency = request.Consistency // which may be Any
	result, err := r.query(ctx, parsed.Text(), client.Params{
		SerialConsistency: request.SerialConsistency, PageSize: request.PageSize, PagingState: request.PagingState,
	})
	if err == nil {
		return &Page{Result: result.Result, Rows: result.Rows}, nil
	}
	// The server saw the statement alone, and not the file around it.
	if e := diag.From(err); e.Span != (diag.Span{}) {
		start := parsed.Statement.Pos().Start
		e.Span = diag.Span{Start: start + e.Span.Start, End: start + e.Span.End}
	}
	return nil, err
}

// query gives up the connection if ctx ends, since the protocol cannot cancel.
func (r *Remote) query(ctx context.Context, text string, params client.Params) (*client.Result, error) {
	conn := r.conn
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	result, err := conn.Query(text, params)
	_, refused := errors.AsType[*diag.Error](err)
	if !stop() || err != nil && !refused {
		r.Close()
		r.keyspace = ""
	}
	switch {
	case err == nil && result.Kind == backend.KeyspaceSet:
		r.keyspace = result.Keyspace
	case err != nil && !refused:
		err = fmt.Errorf("the connection to %s ended, and the statement may still take effect: %w", r.Address, errors.Join(ctx.Err(), err))
	}
	return result, err
}

// ask runs a statement of the shell's own, and returns all its rows.
func (s *Shell) ask(ctx context.Context, text string) ([][][]byte, error) {
	parsed, err := syntax.Parse(text)
	if err != nil {
		return nil, err
	}
	page, err := s.Database.Page(ctx, s.Keyspace, parsed, backend.Request{Consistency: backend.LocalOne})
	if err != nil {
		return nil, errors.New(diag.From(err).Error()) // its span is of no text that the user wrote
	}
	return page.Rows, nil
}
