package system

import (
	"math"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/types"
)

// Trace records a request for which the client asked for tracing. A driver that
// is given its ID waits until it appears in system_traces.
type Trace struct {
	ID         []byte // a timeuuid
	Client     netip.AddrPort
	Role       string // empty without sign-in
	Started    time.Time
	Duration   time.Duration
	Request    string // such as "Execute CQL3 query"
	Parameters map[string]string
}

const keptTraces = 1000

// Traces holds the latest traces. Its zero value is ready for concurrent use.
type Traces struct {
	mu     sync.Mutex
	latest []Trace
}

// Add keeps t, with its ID and Parameters, and forgets the oldest if need be.
func (ts *Traces) Add(t Trace) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if len(ts.latest) == keptTraces {
		ts.latest = ts.latest[1:]
	}
	ts.latest = append(ts.latest, t)
}

func (ts *Traces) of(role string) []Trace {
	if ts == nil {
		return nil
	}
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(ts.latest), func(t Trace) bool { return t.Role != role })
}

func (t Trace) micros() []byte {
	return types.Int32(int32(min(t.Duration.Microseconds(), math.MaxInt32)))
}

func (s *sheet) addTraceSessions() {
	for _, t := range s.Traces.of(s.role()) {
		row := cells{
			"session_id": t.ID, "client": t.Client.Addr().Unmap().AsSlice(), "command": text("QUERY"),
			"coordinator": s.ip(), "coordinator_port": s.port(), "request": text(t.Request),
			"started_at": types.Int64(t.Started.UnixMilli()), "duration": t.micros(),
		}
		if len(t.Parameters) > 0 {
			row["parameters"] = schema.TextMap(t.Parameters)
		}
		s.add(row)
	}
}

func (s *sheet) addTraceEvents() {
	for _, t := range s.Traces.of(s.role()) {
		s.add(cells{
			"session_id": t.ID, "event_id": t.ID, "activity": text("Request answered"), "thread": text("server"),
			"source": s.ip(), "source_port": s.port(), "source_elapsed": t.micros(),
		})
	}
}
