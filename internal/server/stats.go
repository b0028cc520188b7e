package server

import (
	"maps"
	"sync"
	"time"

	"github.com/partita-db/partita/internal/cql/diag"
)

// LatencyBounds are the upper ends of the buckets of Latencies, but for the last.
var LatencyBounds = [...]time.Duration{
	25 * time.Microsecond, 100 * time.Microsecond, 250 * time.Microsecond, 500 * time.Microsecond,
	time.Millisecond, 2500 * time.Microsecond, 5 * time.Millisecond, 10 * time.Millisecond, 25 * time.Millisecond,
	50 * time.Millisecond, 100 * time.Millisecond, 250 * time.Millisecond, time.Second, 2500 * time.Millisecond, 10 * time.Second,
}

// Latencies counts requests by the time from their being read to their replies
// being ready.
type Latencies struct {
	Counts [len(LatencyBounds) + 1]uint64
	Total  time.Duration
}

// RequestKinds names the elements of Stats.Requests.
var RequestKinds = [...]string{reads: "read", writes: "write", redefines: "other", prepares: "prepare"}

// prepares counts PREPARE beside the effects of running a statement.
const prepares = redefines + 1

// Reason is why the server ended a connection.
type Reason string

// The reasons.
const (
	TooMany    Reason = "too_many"
	NoGreeting Reason = "no_handshake"
	Stalled    Reason = "stalled"
)

// Stats is what a server has done since it began, and what it holds now.
type Stats struct {
	// Requests and Errors stay empty without Options.Measure.
	Requests [len(RequestKinds)]Latencies
	Errors   map[diag.Code]uint64
	Accepted uint64
	Dropped  map[Reason]uint64

	Connections int
	Prepared    int              // statements
	Memory      map[string]int64 // the bytes in use of each budget
}

// Stats may be called at any time.
func (s *Server) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	stats := s.past
	stats.Errors, stats.Dropped, stats.Memory = maps.Clone(stats.Errors), maps.Clone(stats.Dropped), map[string]int64{}
	stats.Connections, stats.Prepared = len(s.conns)-s.turnedAway, s.statements.byID.len()
	for c := range s.conns {
		c.meter.addTo(&stats)
	}
	for _, b := range []*budget{s.frames, s.work, s.rows} {
		stats.Memory[b.purpose] = b.used.Load()
	}
	return stats
}

// meter counts one connection's requests, so that connections contend for
// nothing. A nil one counts nothing.
type meter struct {
	epoch time.Time // time.Since reads one clock, where time.Now reads two
	began time.Duration
	ready [len(RequestKinds)]uint64 // replies since the last record

	mu       sync.Mutex // of what Stats reads
	requests [len(RequestKinds)]Latencies
	errors   map[diag.Code]uint64
}

// begin notes that requests have arrived.
func (m *meter) begin() {
	if m != nil {
		m.began = time.Since(m.epoch)
	}
}

func (m *meter) count(kind effect) {
	if m != nil {
		m.ready[kind]++
	}
}

func (m *meter) countError(code diag.Code) {
	if m != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.errors[code]++
	}
}

// record times the replies that are about to leave together.
func (m *meter) record() {
	if m == nil || m.ready == [len(RequestKinds)]uint64{} {
		return
	}
	elapsed, bucket := time.Since(m.epoch)-m.began, 0
	for bucket < len(LatencyBounds) && elapsed > LatencyBounds[bucket] {
		bucket++
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for kind, n := range m.ready {
		m.requests[kind].Counts[bucket] += n
		m.requests[kind].Total += time.Duration(n) * elapsed
	}
	clear(m.ready[:])
}

func (m *meter) addTo(stats *Stats) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for kind := range m.requests {
		for bucket, n := range m.requests[kind].Counts {
			stats.Requests[kind].Counts[bucket] += n
		}
		stats.Requests[kind].Total += m.requests[kind].Total
	}
	for code, n := range m.errors {
		stats.Errors[code] += n
	}
}
