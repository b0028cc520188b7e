package server

import (
	"cmp"
	"slices"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/server/protocol"
)

// call is a QUERY, an EXECUTE or a BATCH on its way through a round. It is
// reused with all its buffers. What it decodes is borrowed from the read buffer.
type call struct {
	protocol.Header
	query   protocol.Query
	execute protocol.Execute
	batch   protocol.Batch
	params  *protocol.Params // of whichever of those three it is

	statements []*statement // one, or a batch's
	members    backend.Batch
	byPosition [][]byte // named values, put in order
	unknownID  []byte   // when binding failed as Unprepared
	rows       rowSink
	traceStart time.Time // zero unless it is traced
}

func (c *call) decode(header protocol.Header, d *protocol.Decoder) error {
	c.Header = header
	switch header.Opcode {
	case protocol.OpExecute:
		c.execute.Decode(d)
		c.params = &c.execute.Params
	case protocol.OpQuery:
		c.query.Decode(d)
		c.params = &c.query.Params
	default:
		c.batch.Decode(d)
		c.params = &c.batch.Params
	}
	return d.Err()
}

func (c *call) effect() effect {
	switch {
	case c.Opcode == protocol.OpBatch:
		return writes
	case len(c.statements) == 0: // it did not bind
		return redefines
	}
	return c.statements[0].effect
}

// bind finds the call's statements, and fills in the request for the backend.
func (c *conn) bind(call *call, r *backend.Request) (err error) {
	p := call.params
	*r = backend.Request{
		Consistency: p.Consistency, SerialConsistency: p.SerialConsistency,
		Timestamp: p.Timestamp, NowSeconds: p.NowSeconds,
		PageSize: p.PageSize, PagingState: p.PagingState,
		Sink: &call.rows,
	}
	call.statements, call.unknownID = call.statements[:0], nil
	switch call.Opcode {
	case protocol.OpExecute:
		r.Bound, err = c.bindOne(call, call.execute.ID, nil, p.Values)
	case protocol.OpQuery:
		r.Bound, err = c.bindOne(call, nil, call.query.Text, p.Values)
	default:
		r.Batch, err = &call.members, c.bindBatch(call)
	}
	call.rows = rowSink{buffer: &c.results, repeatable: call.effect() == reads}
	return err
}

func (c *conn) bindBatch(call *call) error {
	call.members = backend.Batch{Kind: call.batch.Kind, Statements: call.members.Statements[:0]}
	for _, entry := range call.batch.Entries {
		bound, err := c.bindOne(call, entry.ID, entry.Text, entry.Values)
		if err != nil {
			return err
		}
		call.members.Statements = append(call.members.Statements, bound)
	}
	if slices.ContainsFunc(call.statements, func(st *statement) bool { return st.effect != writes }) {
		return backend.ErrNotInBatch()
	}
	return nil
}

// bindOne binds the statement that has the id or, if that is nil, the text.
func (c *conn) bindOne(call *call, id, text []byte, values [][]byte) (backend.Bound, error) {
	st, err := c.find(call, id, text)
	if err != nil {
		return backend.Bound{}, err
	}
	call.statements = append(call.statements, st)
	if len(call.params.Names) > 0 && call.Opcode != protocol.OpBatch {
		if values, err = call.orderValues(st.signature); err != nil {
			return backend.Bound{}, err
		}
	}
	bound := backend.Bound{Statement: st.Statement, Values: values}
	return bound, bound.Check()
}

func (c *conn) find(call *call, id, text []byte) (*statement, error) {
	if id == nil {
		return c.server.statements.withText(c.ctx, cmp.Or(call.params.Keyspace, c.keyspace), text)
	}
	if st := c.server.statements.withID(id); st != nil {
		return st, nil
	}
	call.unknownID = id
	return nil, diag.Errorf(diag.Unprepared, "Prepared query with ID %x not found", id).
		Hintf("The schema has changed, the server has restarted or too many statements were prepared: prepare it again")
}

// orderValues gives each marker the first value that bears its name.
func (c *call) orderValues(signature *backend.Signature) ([][]byte, error) {
	named := make(map[string][]byte, len(c.params.Names))
	for i, name := range slices.Backward(c.params.Names) {
		named[name] = c.params.Values[i]
	}
	c.byPosition = c.byPosition[:0]
	for _, marker := range signature.Params {
		value, ok := named[marker.Name]
		if !ok {
			return nil, diag.Invalidf("Invalid amount of bind variables: no value is named %s", marker.Name)
		}
		c.byPosition = append(c.byPosition, value)
	}
	return c.byPosition, nil
}

// describe decides whether a page of rows needs its columns described, which it
// does unless the client asks otherwise and is sure to know them.
func (c *call) describe(result *protocol.Result) {
	if c.Opcode != protocol.OpExecute {
		result.NoMetadata = c.Opcode == protocol.OpQuery && c.params.SkipMetadata
		return
	}
	switch st := c.statements[0]; {
	case !sameColumns(result, st.signature): // a conditional write
	case c.Version < protocol.V5:
		result.NoMetadata = c.params.SkipMetadata && !st.reshaped
	case string(c.execute.ResultID) == string(st.resultID[:]):
		result.NoMetadata = c.params.SkipMetadata
	default:
		result.NewResultID = st.resultID[:]
	}
}

func sameColumns(result *protocol.Result, signature *backend.Signature) bool {
	a, b := result.Columns, signature.Columns
	return len(a) == len(b) && len(a) > 0 && (&a[0] == &b[0] || slices.Equal(a, b))
}
