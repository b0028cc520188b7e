package server

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/backend/system"
	"github.com/partita-db/partita/internal/cql/syntax"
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

var levelNames = map[backend.Consistency]string{
	backend.Any: "ANY", backend.One: "ONE", backend.Two: "TWO", backend.Three: "THREE", backend.Quorum: "QUORUM",
	backend.All: "ALL", backend.LocalQuorum: "LOCAL_QUORUM", backend.EachQuorum: "EACH_QUORUM",
	backend.Serial: "SERIAL", backend.LocalSerial: "LOCAL_SERIAL", backend.LocalOne: "LOCAL_ONE",
}

// trace records a call that is about to be answered, and returns the trace's id.
func (c *conn) trace(call *call) []byte {
	t := system.Trace{
		ID:       types.NewTimeUUID(call.traceStart),
		Client:   addrPort(c.socket.RemoteAddr()),
		Role:     c.client.Role,
		Started:  call.traceStart,
		Duration: time.Since(call.traceStart),
		Request:  tracedRequests[call.Opcode],
		Parameters: map[string]string{
			"consistency_level":        levelNames[call.params.Consistency],
			"serial_consistency_level": levelNames[cmp.Or(call.params.SerialConsistency, backend.Serial)],
		},
	}
	if call.params.PageSize > 0 {
		t.Parameters["page_size"] = strconv.Itoa(call.params.PageSize)
	}
	if len(call.statements) == 1 {
		text := syntax.WithoutPasswords(call.statements[0].text)
		text = strings.ToValidUTF8(text[:min(len(text), longestTracedText)], "")
		t.Parameters["query"] = strings.Clone(text)
	}
	c.server.traces.Add(t)
	return t.ID
}
