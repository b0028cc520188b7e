package server

import (
	"strings"
	"time"

	"github.com/partita-db/partita/internal/backend/system"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/server/protocol"
)

// longestTracedText bounds what the kept traces hold.
const longestTracedText = 1000

var tracedRequests = map[protocol.Opcode]string{
	protocol.OpQuery:   "Execute CQL3 query",
	protocol.OpExecute: "Execute CQL3 prepared query",
	protocol.OpBatch:   "Execute batch of CQL3 queries",
}

// trace records a call that is about to be answered, and returns the trace's id.
func (c *conn) trace(call *call) []byte {
	t := system.Trace{
		ID:       types.NewTimeUUID(call.traceStart),
		Client:   addrPort(c.socket.RemoteAddr()),
		Started:  call.traceStart,
		Duration: time.Since(call.traceStart),
		Request:  tracedRequests[call.Opcode],
	}
	if len(call.statements) == 1 {
		text := call.statements[0].text
		text = strings.ToValidUTF8(text[:min(len(text), longestTracedText)], "")
		t.Parameters = map[string]string{"query": strings.Clone(text)}
	}
	c.server.traces.Add(t)
	return t.ID
}
