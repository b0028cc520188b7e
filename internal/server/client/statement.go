package client

import (
	"cmp"
	"slices"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/server/protocol"
)

type (
	// Params say how to run a statement; the zero value will do.
	Params = protocol.Params
	// Prepared is a statement's id, markers and columns.
	Prepared = protocol.Prepared
	// BatchEntry is a statement of a batch, given by its ID or else its Text.
	BatchEntry = protocol.BatchEntry
)

// Result is one page of a statement's outcome. It owns its bytes.
type Result struct {
	backend.Result
	Rows    [][][]byte
	TraceID []byte
}

// Exec runs a statement and gathers all its pages.
func (c *Conn) Exec(text string, values ...[]byte) (*Result, error) {
	params := Params{Values: values, PageSize: 5000}
	all, err := c.Query(text, params)
	for err == nil && all.PagingState != nil {
		params.PagingState = all.PagingState
		var page *Result
		if page, err = c.Query(text, params); err == nil {
			all.Rows, all.PagingState = append(all.Rows, page.Rows...), page.PagingState
			all.Warnings = append(all.Warnings, page.Warnings...)
		}
	}
	if err != nil {
		return nil, err
	}
	return all, nil
}

// Query runs a statement from its text, and returns one page.
func (c *Conn) Query(text string, params Params) (*Result, error) {
	return c.run(&protocol.Query{Text: []byte(text), Params: c.complete(params)}, nil)
}

// Prepare prepares a statement in the connection's keyspace.
func (c *Conn) Prepare(text string) (*Prepared, error) { return c.PrepareIn("", text) }

// PrepareIn prepares a statement in the given keyspace, which needs version 5.
func (c *Conn) PrepareIn(keyspace, text string) (*Prepared, error) {
	reply, err := c.call(&protocol.Prepare{Text: []byte(text), Keyspace: keyspace})
	if err != nil {
		return nil, err
	}
	prepared := new(Prepared)
	prepared.Decode(&reply.body)
	return prepared, malformed(reply.body.Err())
}

// Execute runs a prepared statement, and returns one page. If the server says
// that the statement's columns have changed, it updates them.
func (c *Conn) Execute(statement *Prepared, params Params) (*Result, error) {
	return c.run(&protocol.Execute{ID: statement.ID, ResultID: statement.ResultID, Params: c.complete(params)}, statement)
}

// Batch runs several writes as one.
func (c *Conn) Batch(kind syntax.BatchKind, entries []BatchEntry, params Params) (*Result, error) {
	return c.run(&protocol.Batch{Kind: kind, Entries: entries, Params: c.complete(params)}, nil)
}

func (c *Conn) complete(params Params) Params {
	params.Consistency = cmp.Or(params.Consistency, c.Consistency)
	return params
}

func (c *Conn) run(request protocol.Request, statement *Prepared) (*Result, error) {
	reply, err := c.call(request)
	if err != nil {
		return nil, err
	}
	var page protocol.Result
	if err := reply.Result(&page); err != nil {
		return nil, err
	}
	if statement != nil && page.NoMetadata {
		page.Columns = statement.Columns
	} else if statement != nil && page.NewResultID != nil {
		statement.ResultID, statement.Columns = page.NewResultID, page.Columns
	}
	cells, err := page.Cells(nil)
	if err != nil {
		return nil, malformed(err)
	}
	rows := slices.Collect(slices.Chunk(cells, max(page.Width, 1)))
	return &Result{Result: page.Result, Rows: rows, TraceID: reply.TraceID}, nil
}
