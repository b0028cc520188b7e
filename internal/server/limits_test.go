package server_test

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/server"
	"github.com/partita-db/partita/internal/server/client"
)

// endless is a backend whose requests last until their context ends.
type endless struct {
	backend.Backend
	running, cancelled chan struct{}
}

func (e endless) Run(ctx context.Context, requests []backend.Request) {
	e.running <- struct{}{}
	<-ctx.Done()
	requests[0].Err = ctx.Err()
	close(e.cancelled)
}

func TestDisconnectCancelsTheRunningRequest(t *testing.T) {
	t.Parallel()
	b := endless{running: make(chan struct{}), cancelled: make(chan struct{})}
	s := serveWith(t, server.Options{}, func(inner backend.Backend) backend.Backend {
		b.Backend = inner
		return b
	}).dial(client.Options{})
	s.Send(0, query("SELECT * FROM k.t"))
	check(t, s.Flush())
	<-b.running
	s.Send(1, query("SELECT * FROM k.t")) // the end of the stream lies behind this
	check(t, errors.Join(s.Flush(), s.Close()))
	<-b.cancelled
}

func TestPagesOfAnySizeComeWhole(t *testing.T) {
	eachDialect(t, func(t *testing.T, s session, _ client.Options) {
		var values [][]byte
		for i, size := range []int{0, 1, 65_528, 65_533, 300_000, 7, 2 << 20} {
			values = append(values, make([]byte, size))
			_, _ = rand.NewChaCha8([32]byte{}).Read(values[i][:size/2])
			s.exec(insert, one, types.Int32(int32(i)), values[i])
			rows := s.exec("SELECT v FROM k.t").Rows
			if !slices.EqualFunc(rows, values, func(row [][]byte, v []byte) bool { return bytes.Equal(row[0], v) }) {
				t.Fatalf("the rows differ after one of %d bytes", size)
			}
		}
	})
}

func TestReadThatIsPutOffKeepsItsKeyspace(t *testing.T) {
	s := serve(t, nil).dial(client.Options{})
	s.exec("USE k")
	s.exec(insert, one, one, make([]byte, 5<<20))
	rows, errs := s.pipeline("SELECT v FROM t", "SELECT v FROM t", "SELECT v FROM t", "USE system")
	if check(t, errors.Join(errs...)); !slices.Equal(rows, []int{1, 1, 1, 0}) {
		t.Errorf("got %v rows", rows)
	}
}

func TestStatsOutliveTheirConnection(t *testing.T) {
	f := serve(t, nil)
	s := f.dial(client.Options{})
	s.prepare(insert)
	s.pipeline("SELECT * FROM k.t", "SELECT * FROM k.t", "DELETE FROM k.t WHERE p = 1", "SELEKT", "USE k")
	open := f.Stats()
	f.Close()
	for connections, stats := range []server.Stats{f.Stats(), open} {
		counts := map[string]uint64{}
		for kind, latencies := range stats.Requests {
			for _, n := range latencies.Counts {
				counts[server.RequestKinds[kind]] += n
			}
		}
		if !maps.Equal(counts, map[string]uint64{"read": 2, "write": 1, "other": 2, "prepare": 1}) ||
			!maps.Equal(stats.Errors, map[diag.Code]uint64{diag.Syntax: 1}) || stats.Connections != connections || stats.Prepared != 1 {
			t.Errorf("got %+v", stats)
		}
	}
}
