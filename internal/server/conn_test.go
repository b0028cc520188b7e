package server_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/server/client"
	"github.com/partita-db/partita/internal/server/protocol"
)

// raw is a request with any opcode and body.
type raw struct {
	opcode protocol.Opcode
	body   []byte
}

func (r raw) Opcode() protocol.Opcode                      { return r.opcode }
func (r raw) Append(dst []byte, _ protocol.Version) []byte { return append(dst, r.body...) }

func (s session) ask(r protocol.Request) error {
	s.Send(0, r)
	return s.Receive(new(client.Reply))
}

// greet sends bytes on a new connection, and returns all that comes back.
func (f *fixture) greet(greeting string) []byte {
	socket, err := net.Dial("tcp", f.address)
	check(f.t, err)
	defer socket.Close()
	check(f.t, socket.SetDeadline(time.Now().Add(patience)))
	_, err = io.WriteString(socket, greeting)
	check(f.t, errors.Join(err, socket.(*net.TCPConn).CloseWrite()))
	reply, err := io.ReadAll(socket)
	check(f.t, err)
	return reply
}

func TestHandshake(t *testing.T) {
	f := serve(t, nil)
	const startup = "\x00\x00\x07\x01\x00\x00\x00"
	for _, c := range []struct{ greeting, header, phrase string }{
		{"\x42\x00\x00\x07\x05\x00\x00\x00\x00", "\x85\x00\x00\x07\x00", "Invalid or unsupported protocol version (66)"},
		{"\x02\x00\x07\x05\x00\x00\x00\x00", "\x82\x00\x07\x00", "Invalid or unsupported protocol version (2)"},
		{"\x04\x00\x00\x07\x05\x00\x00\x00\x00", "\x84\x00\x00\x07\x06", "COMPRESSION\x00\x02\x00\x06snappy\x00\x03lz4"},
		{"\x04\x00\x00\x07\x07\x00\x00\x00\x00", "\x84\x00\x00\x07\x00", "expecting STARTUP or OPTIONS"},
		{"\x04" + startup + "\x02\x00\x00", "\x84\x00\x00\x07\x00", "Missing value CQL_VERSION"},
		{"\x04" + startup + "\x12\x00\x01\x00\x0bcql_version\x00\x012", "\x84\x00\x00\x07\x00", "CQL version 2 is not"},
		{"\x05" + startup + "\x12\x00\x01\x00\x0bcql_version\x00\x013", "\x85\x00\x00\x07\x02\x00\x00\x00\x00", ""},
	} {
		if reply := f.greet(c.greeting); !bytes.HasPrefix(reply, []byte(c.header)) || !bytes.Contains(reply, []byte(c.phrase)) {
			t.Errorf("%q was answered with %q", c.greeting, reply)
		}
	}
	_, err := client.Dial(t.Context(), f.address, client.Options{Version: 5, Compression: protocol.Snappy})
	wantError(t, err, diag.Protocol, "not supported in protocol V5")
	_, err = client.Dial(t.Context(), f.address, client.Options{Compression: "zip"})
	wantError(t, err, diag.Protocol, "Unknown compression algorithm: zip")
}

func TestVersionCannotChangeMidway(t *testing.T) {
	f := serve(t, nil)
	for _, version := range []protocol.Version{2, 4} {
		var stream bytes.Buffer
		var w protocol.Writer
		w.End(protocol.Startup{protocol.OptionCQLVersion: "3"}.Append(w.Begin(protocol.Header{Version: 5, Opcode: protocol.OpStartup}), 5))
		check(t, w.Flush(&stream))
		w.Framing.Segmented = true
		frame := w.Begin(protocol.Header{Version: 5, Opcode: protocol.OpOptions})
		frame[0] = byte(version)
		w.End(frame)
		check(t, w.Flush(&stream))
		if reply := f.greet(stream.String()); !bytes.Contains(reply, []byte("Invalid")) {
			t.Errorf("version %d was answered with %q", version, reply)
		}
	}
}

func TestBadRequestsLeaveTheConnectionGood(t *testing.T) {
	eachDialect(t, func(t *testing.T, s session, options client.Options) {
		wantError(t, s.ask(protocol.Startup{}), diag.Protocol, "already initialized")
		wantError(t, s.ask(protocol.Register{"WEATHER"}), diag.Protocol, "WEATHER")
		wantError(t, s.ask(raw{opcode: 0x7F}), diag.Protocol, "Unexpected message 0x7F")
		wantError(t, s.ask(raw{protocol.OpQuery, make([]byte, 16<<20+1)}), diag.Invalid, "Request is too big")
		_, err := s.Query("SELECT * FROM k.t", client.Params{Consistency: 99})
		wantError(t, err, diag.Protocol, "consistency level")

		params := client.Params{Values: [][]byte{one, two, nil}, PageSize: 5, Timestamp: backend.Some(1)}
		random := rand.New(rand.NewPCG(1, 2))
		for _, request := range []protocol.Request{
			&protocol.Query{Text: []byte(insert), Params: params},
			&protocol.Execute{ID: s.prepare(insert).ID, Params: params},
			&protocol.Batch{Entries: []client.BatchEntry{{Text: []byte(insert), Values: params.Values}}},
		} {
			body := request.Append(nil, options.Version)
			for n := range body {
				wantError(t, s.ask(raw{request.Opcode(), body[:n]}), diag.Protocol, "Not enough bytes")
				damaged := bytes.Clone(body)
				damaged[n] = byte(random.Uint32())
				if err := s.ask(raw{request.Opcode(), damaged}); err != nil && diag.From(err).Code == diag.Server {
					t.Fatalf("%x: %v", damaged, err)
				}
			}
		}
		s.exec("SELECT * FROM k.t")
	})
}

func TestCustomPayloadIsIgnored(t *testing.T) {
	s := serve(t, nil).dial(client.Options{Version: 4})
	s.Flags = protocol.FlagCustomPayload
	check(t, s.ask(raw{protocol.OpQuery, query("SELECT * FROM k.t").Append([]byte("\x00\x01\x00\x01k\x00\x00\x00\x01v"), 4)}))
}

func TestRequestsThatArriveTogetherRunTogether(t *testing.T) {
	var largest atomic.Int64
	s := serve(t, func(requests []backend.Request, next func()) {
		largest.Store(max(largest.Load(), int64(len(requests))))
		next()
	}).dial(client.Options{})
	_, errs := s.pipeline(slices.Repeat([]string{"SELECT * FROM k.t"}, 2000)...)
	check(t, errors.Join(errs...))
	if n := largest.Load(); n < 100 || n > 256 {
		t.Errorf("the largest slice had %d requests", n)
	}
}

func TestPanicFailsOnlyWhatItMust(t *testing.T) {
	const write, harmless, fatal = "INSERT INTO k.t (p, c) VALUES (1, 1)", "SELECT p FROM k.t", "SELECT p, c FROM k.t"
	s := serve(t, func(requests []backend.Request, next func()) {
		if slices.ContainsFunc(requests, func(r backend.Request) bool { return len(r.Statement.Signature().Columns) == 2 }) {
			panic("broken")
		}
		next()
	}).dial(client.Options{})
	_, errs := s.pipeline(write, fatal, harmless)
	wantError(t, errs[0], diag.Server, "broken") // it might have been applied, so it cannot run again
	wantError(t, errs[1], diag.Server, "broken")
	check(t, errs[2])
	s.exec(write)
}

// countingSink adds up the bytes of the rows that the server accepts.
type countingSink struct {
	backend.Sink
	bytes *int
}

func (c countingSink) Row(values [][]byte) error {
	err := c.Sink.Row(values)
	if err == nil {
		*c.bytes += len(values[0])
	}
	return err
}

func TestClientThatDoesNotReadStopsOnlyItself(t *testing.T) {
	var heaviest atomic.Int64
	f := serve(t, func(requests []backend.Request, next func()) {
		n := 0
		for i := range requests {
			requests[i].Sink = countingSink{requests[i].Sink, &n}
		}
		next()
		if n > 0 {
			heaviest.Store(max(heaviest.Load(), int64(n)))
		}
	})
	slow, other := f.dial(client.Options{}), f.dial(client.Options{})
	check(t, slow.WatchSchema())
	slow.exec(insert, one, one, make([]byte, 1<<20))
	const reads = 100
	for i := range reads {
		slow.Send(int16(i), query("SELECT v FROM k.t"))
	}
	check(t, slow.Flush())
	for i := range 20 {
		other.exec(fmt.Sprintf("CREATE TABLE k.t%d (p int PRIMARY KEY)", i))
		other.exec(insert, one, one, types.Unset)
	}

	for answered := 0; answered < reads; {
		var reply client.Reply
		var result protocol.Result
		if check(t, slow.Receive(&reply)); reply.Opcode == protocol.OpResult {
			if check(t, reply.Result(&result)); result.RowCount != 1 || len(result.RowData) != 4+1<<20 {
				t.Fatalf("got %d rows in %d bytes", result.RowCount, len(result.RowData))
			}
			answered++
		}
	}
	if n := heaviest.Load(); n > 8<<20 {
		t.Errorf("one round gathered %d bytes of rows", n)
	}
}

func TestCloseAnswersRequestsInProgress(t *testing.T) {
	running, release := make(chan struct{}), make(chan struct{})
	f := serve(t, func(_ []backend.Request, next func()) {
		close(running)
		<-release
		next()
	})
	busy, idle := f.dial(client.Options{}), f.dial(client.Options{})
	busy.Send(0, query("INSERT INTO k.t (p, c) VALUES (1, 1)"))
	check(t, busy.Flush())
	<-running
	go f.Close()
	if err := idle.Receive(new(client.Reply)); !errors.Is(err, io.EOF) {
		t.Errorf("an idle connection got %v", err)
	}
	close(release)
	check(t, busy.Receive(new(client.Reply)))
}

// echo answers each request with a row of its values, and so leaves only the
// cost of the server and the client.
func echo(requests []backend.Request, _ func()) {
	for i := range requests {
		r := &requests[i]
		r.Result = backend.Result{Kind: backend.Rows, Columns: r.Statement.Signature().Columns}
		r.Err = r.Sink.Row(r.Values)
	}
}

const inFlight = 128

// roundTrips returns a function that pipelines inFlight requests to echo.
func roundTrips(t testing.TB, version protocol.Version) func() {
	s := serve(t, echo).dial(client.Options{Version: version})
	p := s.prepare("SELECT p, c, v FROM k.t WHERE p = ? AND c = ? AND v = ? ALLOW FILTERING")
	params := client.Params{Values: [][]byte{one, two, make([]byte, 92)}, SkipMetadata: true}
	request := &protocol.Execute{ID: p.ID, ResultID: p.ResultID, Params: params}
	var reply client.Reply
	return func() {
		for i := range inFlight {
			s.Send(int16(i), request)
		}
		for range inFlight {
			if err := s.Receive(&reply); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func BenchmarkRequest(b *testing.B) {
	for _, version := range []protocol.Version{4, 5} {
		b.Run(fmt.Sprint("v", version), func(b *testing.B) {
			round := roundTrips(b, version)
			b.ReportAllocs()
			for b.Loop() {
				round()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*inFlight), "ns/request")
		})
	}
}
