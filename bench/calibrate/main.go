// Command calibrate measures the constants of the designer's cost model on a
// Cassandra node that nothing else is using. It runs on Linux.
//
//	go run ./bench/calibrate $(test/cassandra/cassandra.sh start --tuned --port 19342)
//
// Each probe is one kind of request, and its figure is the server process's CPU
// time for each. The constants are differences between probes.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/launch"
	"github.com/partita-db/partita/internal/server/client"
	"github.com/partita-db/partita/internal/server/protocol"
)

const (
	warmRounds = 3
	inFlight   = 32
	partitions = 2000
	manyRows   = 50 // in each partition that is read as a slice
	manyKeys   = 25 // in an IN
	manyWrites = 4  // in a batch
	narrow     = 50 // bytes of a value
	wide       = 10_000
)

// probe makes the nth request of one kind.
type probe struct {
	name    string
	request func(n int) protocol.Request
}

func main() {
	each := flag.Duration("each", 4*time.Second, "how long each probe runs in a round")
	rounds := flag.Int("rounds", 3, "rounds that are measured, after those that warm the server")
	flag.Parse()
	pid, err := strconv.Atoi(flag.Arg(1))
	if err != nil || *rounds < 1 {
		log.Fatal("usage: calibrate [-each 4s] [-rounds 3] HOST:PORT PID")
	}
	if err := run(context.Background(), flag.Arg(0), pid, *each, *rounds); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, address string, pid int, each time.Duration, rounds int) error {
	conn, err := client.Dial(ctx, address, client.Options{})
	if err != nil {
		return err
	}
	defer conn.Close()
	s := &session{Conn: conn}
	defer s.exec("DROP KEYSPACE partita_calibrate")
	probes := s.setUp()
	samples := map[string][]float64{}
	for round := -warmRounds; round < rounds && s.err == nil; round++ {
		for _, p := range probes {
			cpu := s.measure(ctx, pid, p, each)
			log.Printf("round %d: %s: %.1f µs", round+1, p.name, cpu)
			if round >= 0 {
				samples[p.name] = append(samples[p.name], cpu)
			}
		}
	}
	if s.err == nil {
		printConstants(probes, samples)
	}
	return s.err
}

func printConstants(probes []probe, samples map[string][]float64) {
	cpu := map[string]float64{}
	for _, p := range probes {
		sorted := slices.Sorted(slices.Values(samples[p.name]))
		cpu[p.name] = sorted[len(sorted)/2]
		fmt.Printf("%-16s %8.1f µs (%.1f to %.1f)\n", p.name, cpu[p.name], sorted[0], sorted[len(sorted)-1])
	}
	row := (cpu["slice"] - cpu["read"]) / (manyRows - 1)
	key := (cpu["read IN"] - cpu["read"]) / (manyKeys - 1)
	write := (cpu["unlogged batch"] - cpu["write"]) / (manyWrites - 1)
	fmt.Printf("\ncpuRequest = %.1f by reads, %.1f by writes\n", cpu["read"]-key, cpu["write"]-write)
	fmt.Printf("cpuPartition = %.1f\ncpuRow = %.2f\ncpuWrite = %.1f\n", key-row, row, write)
	fmt.Printf("cpuByteRead = %.4f\n", (cpu["wide read"]-cpu["read"])/(wide-narrow))
	fmt.Printf("cpuByteWrite = %.4f\n", (cpu["wide write"]-cpu["write"])/(wide-narrow))
	fmt.Printf("cpuLogged = %.1f\n", cpu["logged batch"]-cpu["unlogged batch"])
	fmt.Printf("cpuCAS = %.1f\n", cpu["compare-and-set"]-cpu["write"])
}

// session is a connection that does nothing more after its first error.
type session struct {
	*client.Conn
	err error
}

func (s *session) exec(text string) {
	if s.err == nil {
		_, s.err = s.Exec(text)
	}
}

func (s *session) prepare(text string) *client.Prepared {
	statement := new(client.Prepared)
	if s.err == nil {
		statement, s.err = s.Prepare(text)
	}
	return statement
}

func execute(statement *client.Prepared, values ...[]byte) protocol.Request {
	params := client.Params{Values: values, Consistency: backend.Quorum, SkipMetadata: true}
	return &protocol.Execute{ID: statement.ID, ResultID: statement.ResultID, Params: params}
}

func number(n int) []byte { return types.Int32(int32(n)) }
func anyKey() []byte      { return number(rand.IntN(partitions)) }

func noise(size int) []byte {
	v := make([]byte, size)
	for i := range v {
		v[i] = byte(rand.Uint32())
	}
	return v
}

// setUp makes and fills the tables, and returns the probes.
func (s *session) setUp() []probe {
	s.exec("CREATE KEYSPACE partita_calibrate WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
	s.exec("USE partita_calibrate")
	table := func(name string, rows, size int, options string) (insert, read *client.Prepared) {
		s.exec("CREATE TABLE " + name + " (p int, c int, v blob, PRIMARY KEY (p, c))" + options)
		insert, value := s.prepare("INSERT INTO "+name+" (p, c, v) VALUES (?, ?, ?)"), noise(size)
		s.drive(func(n int) protocol.Request { return execute(insert, number(n/rows), number(n%rows), value) },
			func(sent int) bool { return sent < partitions*rows })
		return insert, s.prepare("SELECT * FROM " + name + " WHERE p = ?")
	}
	// The rows that are read must be in files, as most of a real table's are.
	const flushed = " WITH memtable_flush_period_in_ms = 60000"
	_, readOne := table("single", 1, narrow, flushed)
	_, readSlice := table("sliced", manyRows, narrow, flushed)
	_, readWide := table("wide", 1, wide, flushed)
	insert, _ := table("written", 1, narrow, "")
	table("versioned", 1, narrow, "")
	readIn := s.prepare("SELECT * FROM single WHERE p IN ?")
	swap := s.prepare("UPDATE versioned SET v = ? WHERE p = ? AND c = 0 IF v != null")

	small, large := noise(narrow), noise(wide)
	fresh := func() []byte { return number(int(rand.Int32())) }
	batch := func(kind syntax.BatchKind) func(int) protocol.Request {
		return func(int) protocol.Request {
			b := &protocol.Batch{Kind: kind, Consistency: backend.Quorum}
			for range manyWrites {
				b.Entries = append(b.Entries, client.BatchEntry{ID: insert.ID, Values: [][]byte{fresh(), number(0), small}})
			}
			return b
		}
	}
	return []probe{
		{"read", func(int) protocol.Request { return execute(readOne, anyKey()) }},
		{"read IN", func(int) protocol.Request {
			keys, first := make([][]byte, manyKeys), rand.IntN(partitions-manyKeys)
			for i := range keys {
				keys[i] = number(first + i)
			}
			return execute(readIn, types.ListOf(types.Int).Join(nil, keys))
		}},
		{"slice", func(int) protocol.Request { return execute(readSlice, anyKey()) }},
		{"wide read", func(int) protocol.Request { return execute(readWide, anyKey()) }},
		{"write", func(int) protocol.Request { return execute(insert, fresh(), number(0), small) }},
		{"unlogged batch", batch(syntax.Unlogged)},
		{"logged batch", batch(syntax.Logged)},
		{"wide write", func(int) protocol.Request { return execute(insert, fresh(), number(0), large) }},
		{"compare-and-set", func(n int) protocol.Request { return execute(swap, small, number(n%partitions)) }},
	}
}

// measure returns the server's CPU time for each request of a probe, in µs.
func (s *session) measure(ctx context.Context, pid int, p probe, length time.Duration) float64 {
	before, err1 := launch.SettledCPU(ctx, pid)
	end := time.Now().Add(length)
	sent := s.drive(p.request, func(int) bool { return time.Now().Before(end) })
	after, err2 := launch.SettledCPU(ctx, pid)
	s.exec("TRUNCATE written") // so that no probe pays for flushing another's rows
	s.err = errors.Join(s.err, err1, err2)
	return float64((after - before).Microseconds()) / float64(sent)
}

// drive keeps requests in flight while more holds, and returns how many it sent.
func (s *session) drive(request func(n int) protocol.Request, more func(sent int) bool) (sent int) {
	for ; sent < inFlight && s.err == nil; sent++ {
		s.Send(int16(sent), request(sent))
	}
	var reply client.Reply
	for received := 0; received < sent && s.err == nil; received++ {
		if s.err = s.Receive(&reply); s.err == nil && more(sent) {
			s.Send(reply.Stream, request(sent))
			sent++
		}
	}
	return sent
}
