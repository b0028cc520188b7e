//go:build linux

package limits

import (
	"bytes"
	"errors"
	"io"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/server/client"
	"github.com/partita-db/partita/internal/server/protocol"
)

const (
	// The frames of version 4: a STARTUP, and the header of a QUERY of 16 MiB.
	startup     = "\x04\x00\x00\x00\x01\x00\x00\x00\x12\x00\x01\x00\x0bCQL_VERSION\x00\x013"
	largeHeader = "\x04\x00\x00\x00\x07\x01\x00\x00\x00"

	stalledClients = `partita_connections_dropped_total{reason="stalled"}`
)

// open sends bytes on a new socket, and leaves it open until the test ends.
func (f *fixture) open(sent []byte) net.Conn {
	f.t.Helper()
	socket, err := net.Dial("tcp", f.Address)
	check(f.t, err)
	f.t.Cleanup(func() { socket.Close() })
	check(f.t, socket.SetDeadline(time.Now().Add(timeCap)))
	_, err = socket.Write(sent)
	check(f.t, err)
	return socket
}

// flood sends a statement many times over, and reads no reply.
func (f *fixture) flood(text string, times int) *client.Conn {
	f.t.Helper()
	c := f.dial(client.Options{Version: 4})
	for i := range times {
		c.Send(int16(i), &protocol.Query{Text: []byte(text), Consistency: backend.One})
	}
	check(f.t, c.Flush())
	return c
}

// serves checks that a new client can do each kind of thing, with a large value.
func (f *fixture) serves() {
	f.t.Helper()
	c, value := f.dial(client.Options{}), bytes.Repeat([]byte{1}, 10<<20)
	defer c.Close()
	f.exec(c, "CREATE TABLE k.other (p int PRIMARY KEY, v blob)")
	f.exec(c, "INSERT INTO k.other (p, v) VALUES (1, ?) IF NOT EXISTS", value)
	if rows := f.exec(c, "SELECT v FROM k.other").Rows; len(rows) != 1 || !bytes.Equal(rows[0][0], value) {
		f.t.Error("the value came back changed")
	}
	f.exec(c, "TRUNCATE k.t")
}

func TestConnections(t *testing.T) {
	t.Parallel()
	f := serve(t, "--max-connections", "2")
	f.await("partita_connections", is(0))
	first, second := f.dial(client.Options{}), f.dial(client.Options{})
	_, err := client.Dial(t.Context(), f.Address, client.Options{})
	wantRefusal(t, err, diag.Overloaded, "Too many connections")
	if _, err := io.ReadAll(f.open(nil)); err != nil {
		t.Errorf("a silent client too many was not disconnected: %v", err)
	}
	f.exec(second, "SELECT * FROM k.t")
	check(t, first.Close())
	f.await("partita_connections", is(1))
	f.dial(client.Options{})
}

func TestFramesAreSmallBeforeTheHandshake(t *testing.T) {
	t.Parallel()
	socket := serve(t).open([]byte(startup[:5] + largeHeader[5:]))
	check(t, socket.(*net.TCPConn).CloseWrite())
	if reply, err := io.ReadAll(socket); !bytes.Contains(reply, []byte("maximum allowed length 65536")) {
		t.Errorf("got %q, %v", reply, err)
	}
}

func TestClientsThatStallInAFrame(t *testing.T) {
	t.Parallel()
	f := serve(t)
	for range 500 {
		f.open([]byte(startup + largeHeader))
	}
	f.await("partita_connections", is(500))
	f.await("partita_shared_memory_bytes", is(0))
	for range 12 { // more than the budget holds
		f.open(append([]byte(startup+largeHeader), make([]byte, 130<<10)...))
	}
	f.await("partita_shared_memory_bytes", above(100<<20))
	f.serves()
	f.await(stalledClients, above(0))
}

func TestClientsThatNeverRead(t *testing.T) {
	t.Parallel()
	f := serve(t)
	f.exec(f.dial(client.Options{}), set+"v = ?"+row, make([]byte, 1<<20))
	for range 4 {
		f.flood("SELECT "+list("v", 100)+" FROM k.t", 20)
	}
	for range 20 {
		f.flood("SELECT v FROM k.t", 1000)
	}
	f.await(stalledClients, above(0))
	f.serves()
}

func TestLargeRequestsWaitTheirTurn(t *testing.T) {
	t.Parallel()
	f := serve(t)
	f.exec(f.dial(client.Options{}), set+"v = ?"+row, make([]byte, 1<<20))
	errs, value := make([]error, 24), make([]byte, 8<<20)
	var clients sync.WaitGroup
	for i := range errs {
		c := f.dial(client.Options{Version: 4})
		clients.Go(func() {
			_, errs[i] = c.Exec("SELECT "+list("v", 16)+" FROM k.t"+row+" AND v < ? ALLOW FILTERING", value)
		})
	}
	clients.Wait()
	check(t, errors.Join(errs...))
	f.await("partita_shared_memory_bytes", is(0))
}

func TestEveryStreamMayBeInFlight(t *testing.T) {
	t.Parallel()
	const streams = 1 << 15
	c := serve(t).flood(set+"i = 1"+row, streams)
	answered := map[int16]bool{}
	for range streams {
		var reply client.Reply
		check(t, c.Receive(&reply))
		answered[reply.Stream] = true
	}
	if len(answered) != streams {
		t.Errorf("%d streams were answered", len(answered))
	}
}

func TestDisconnectStopsALongRead(t *testing.T) {
	t.Parallel()
	f := serve(t)
	c := f.dial(client.Options{})
	// Each row then takes a few milliseconds, and all of them many minutes.
	f.exec(c, set+"d = ? WHERE p IN ("+list("#", 100)+") AND c IN ("+list("#", 500)+")", append(types.Int32(0), bytes.Repeat([]byte{7}, 100)...))
	busy := f.flood("SELECT "+list("sum(log(d))", 5)+" FROM k.t", 1)
	check(t, errors.Join(c.Close(), busy.Close()))
	f.await("partita_connections", is(0))
}

func TestSIGTERMDrainsBesideStalledClients(t *testing.T) {
	t.Parallel()
	f := serve(t)
	f.exec(f.dial(client.Options{}), set+"v = ?"+row, make([]byte, 1<<20))
	f.open(nil)
	f.open([]byte(startup + largeHeader))
	large := "SELECT " + list("v", 40) + " FROM k.t"
	f.flood(large, 1)
	reading := f.flood(large, 1)
	f.await("partita_shared_memory_bytes", above(75<<20))
	received := make(chan error)
	go func() {
		time.Sleep(100 * time.Millisecond) // for the signal to come first
		received <- reading.Receive(new(client.Reply))
	}()
	f.stop()
	check(t, <-received)
}
