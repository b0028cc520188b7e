//go:build !race

package server_test

import "testing"

// The race detector makes sync.Pool drop what it is given, hence the build tag.
func TestRequestsAllocateNothing(t *testing.T) {
	round := roundTrips(t, 5)
	for range 10 {
		round()
	}
	// The count covers the whole process, and a round that moves to another
	// core takes new buffers once.
	if n := testing.AllocsPerRun(200, round) / inFlight; n > 0.1 {
		t.Errorf("%.2f allocations a request", n)
	}
}
