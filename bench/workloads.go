package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/server/client"
	"github.com/partita-db/partita/internal/server/protocol"
)

// workload is one row of the report. To add one, list it in workloads.
type workload struct {
	key, title string
	goal       float64 // the ratio wanted, if above 1
	fsync      bool    // each write is on disk before its reply
	statements []string
	// serial allows one request in flight on a connection. The client does not read
	// while it writes, so with large ones both ends would wait for the other.
	serial     bool
	unprepared bool // the statements are sent as text each time
	// setup creates and fills the workload's own tables, if it has any.
	setup func(conn *client.Conn, d *dataset) error
	// audit checks what a run of the given amount of work has left in them.
	audit func(conn *client.Conn, work int) error
	// callers returns one caller for each of n requests in flight.
	callers func(d *dataset, n int) []caller
}

// step sets the values of a request, says which statement it runs, and returns
// the check of its cells. It is the short way to write a caller.
type step func(params *client.Params) (statement int, check func(cells [][]byte) error)

// stepper is a caller each of whose requests is one unit of work.
type stepper struct {
	step    step
	pending func(cells [][]byte) error
}

func (s *stepper) next(params *client.Params) (statement int) {
	statement, s.pending = s.step(params)
	return statement
}

func (s *stepper) check(_ *protocol.Result, cells [][]byte) (int, error) {
	if s.pending == nil {
		return 1, nil
	}
	return 1, s.pending(cells)
}

// steppers makes a workload's callers from a function of each one's number, out
// of n, and its own random numbers.
func steppers(each func(d *dataset, i, n int, random *rand.Rand) step) func(*dataset, int) []caller {
	return func(d *dataset, n int) (callers []caller) {
		for i := range n {
			callers = append(callers, &stepper{step: each(d, i, n, rand.New(rand.NewPCG(uint64(d.runs), uint64(i))))})
		}
		d.runs++
		return callers
	}
}

// caller makes requests, one after the other.
type caller interface {
	// next sets the values of the next request, and says which of the
	// workload's statements it runs.
	next(params *client.Params) (statement int)
	// check checks the reply to it, and returns the units of work that it did.
	check(reply *protocol.Result, cells [][]byte) (work int, err error)
}

const (
	insertRow  = "INSERT INTO items (" + columns + ") VALUES (?, ?, ?, ?, ?)"
	selectRows = "SELECT " + columns + " FROM items WHERE "
)

var (
	writes = &workload{key: "write", goal: 5, title: "Writes, periodic sync", statements: []string{insertRow}, callers: writers}
	scans  = &workload{
		key: "scan", goal: 5, title: "Full scans (rows)",
		statements: []string{selectRows + "token(p) >= ? AND token(p) <= ?"}, callers: scanners,
	}
)

var workloads = slices.Concat(basics, mixes, features, extremes)

var basics = []*workload{
	writes,
	{key: "fsync", goal: 10, title: "Writes, fsynced", fsync: true, statements: []string{insertRow}, callers: writers},
	{key: "read", goal: 3, title: "Point reads", statements: []string{selectRows + "p = ? AND c = ?"}, callers: readers(1)},
	{
		key: "slice", goal: 5, title: "20-row slices",
		statements: []string{selectRows + "p = ? AND c >= ? LIMIT 20"}, callers: readers(partitionRows),
	},
	scans,
}

func workloadKeys() (keys []string) {
	for _, w := range workloads {
		keys = append(keys, w.key)
	}
	return keys
}

// writer rewrites rows in a scattered order. A scan checks them afterwards.
type writer struct {
	data *dataset
	row  row
}

func writers(d *dataset, n int) (callers []caller) {
	for range n {
		callers = append(callers, &writer{data: d})
	}
	return callers
}

func (w *writer) next(params *client.Params) int {
	w.data.rewrite(w.data.nextInTurn(), &w.row, params)
	return 0
}

func (*writer) check(*protocol.Result, [][]byte) (int, error) { return 1, nil }

// reader reads runs of rows, chosen uniformly, by the key of the first.
type reader struct {
	data          *dataset
	random        *rand.Rand
	first, length int
	row           row
}

func readers(length int) func(*dataset, int) []caller {
	return func(d *dataset, n int) (callers []caller) {
		for i := range n {
			callers = append(callers, &reader{data: d, random: rand.New(rand.NewPCG(2, uint64(i))), length: length})
		}
		return callers
	}
}

func (r *reader) next(params *client.Params) int {
	r.first = r.random.IntN(r.data.rows/r.length) * r.length
	params.Values = r.data.get(r.first, &r.row)[:2]
	return 0
}

func (r *reader) check(_ *protocol.Result, cells [][]byte) (int, error) {
	return 1, r.data.expect(cells, r.first, r.length)
}

// scanner pages through its share of the token ring, again and again.
type scanner struct {
	data        *dataset
	partitions  []int // in token order
	bounds      [][]byte
	seen        int // rows of this pass
	pagingState []byte
}

func scanners(d *dataset, n int) (callers []caller) {
	ring := make([]int, d.rows/partitionRows)
	tokens := make([]int64, len(ring))
	for p := range ring {
		ring[p], tokens[p] = p, partitionToken(p)
	}
	slices.SortFunc(ring, func(a, b int) int { return cmp.Compare(tokens[a], tokens[b]) })
	for i := range n {
		from := i * len(ring) / n
		share := ring[from:max((i+1)*len(ring)/n, from+1)]
		bounds := [][]byte{types.Int64(tokens[share[0]]), types.Int64(tokens[share[len(share)-1]])}
		callers = append(callers, &scanner{data: d, partitions: share, bounds: bounds})
	}
	return callers
}

func (s *scanner) next(params *client.Params) int {
	params.Values, params.PagingState = s.bounds, s.pagingState
	return 0
}

func (s *scanner) check(reply *protocol.Result, cells [][]byte) (int, error) {
	total := len(s.partitions) * partitionRows
	if after := s.seen + reply.RowCount; after > total || after < total && reply.PagingState == nil {
		return 0, fmt.Errorf("a scan gave %d rows, and not %d", after, total)
	}
	for values := range slices.Chunk(cells, width) {
		if err := s.data.expect(values, s.partitions[s.seen/partitionRows]*partitionRows+s.seen%partitionRows, 1); err != nil {
			return 0, err
		}
		s.seen++
	}
	if s.pagingState = slices.Clone(reply.PagingState); s.pagingState == nil {
		s.seen = 0
	}
	return reply.RowCount, nil
}
