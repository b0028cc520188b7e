package server

import (
	"errors"
	"sync/atomic"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/server/protocol"
)

// errPutOff stops a read that will run again once earlier replies have left.
var errPutOff = errors.New("put off to bound the memory of a round")

const (
	// claimStep is how many bytes a sink takes from its round at a time.
	claimStep = 16 << 10
	// A round's first few calls keep room for a large page, and the rest for a
	// small one.
	largeCalls, largePage, smallPage = 16, 2 << 20, 64 << 10
)

// rowSink encodes one call's rows.
type rowSink struct {
	data  []byte
	count int

	roundBytes *atomic.Int64
	claimed    int  // this sink's part of roundBytes
	mayWait    bool // the call can be put off
}

func (s *rowSink) reset() { s.data, s.count, s.claimed = s.data[:0], 0, 0 }

// Row implements backend.Sink.
func (s *rowSink) Row(values [][]byte) error {
	s.data = protocol.AppendRow(s.data, values)
	s.count++
	if len(s.data) > s.claimed {
		return s.claim()
	}
	return nil
}

func (s *rowSink) claim() error {
	if len(s.data) > maxResult {
		return diag.Invalidf("The result is larger than the %d MiB that one reply can hold", maxResult>>20).
			Hintf("Ask for it in smaller pages")
	}
	more := len(s.data) - s.claimed + claimStep
	s.claimed += more
	if s.roundBytes.Add(int64(more)) > roundRows && s.mayWait {
		s.release(largeCalls)
		return errPutOff
	}
	return nil
}

// release gives up a buffer too large for the given place in a round to keep.
func (s *rowSink) release(place int) {
	if cap(s.data) > largePage || cap(s.data) > smallPage && place >= largeCalls {
		s.data = nil
	}
}
