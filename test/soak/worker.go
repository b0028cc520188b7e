package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/server/client"
	"github.com/partita-db/partita/internal/server/protocol"
)

// patience is how long one operation may take before it counts as an error.
const patience = time.Minute

var dialects = []client.Options{
	{Version: 4}, {Version: 5}, {Version: 4, Compression: protocol.LZ4}, {Version: 5, Compression: protocol.LZ4},
	{Version: 3, Compression: protocol.Snappy},
}

// worker is one client, and what it knows the database to hold of its rows. Its
// first failure is kept, and makes the requests that follow do nothing.
type worker struct {
	address  string
	id       int64
	random   *rand.Rand
	conn     *client.Conn
	prepared map[string]*client.Prepared
	err      error
	done     []int // by operation

	items, badges   map[int64]int64
	serial, version int64
	count           int64
	lease           int64
	leaseAsked      time.Time
	leaseGiven      time.Time
}

func newWorker(address string, id int) *worker {
	return &worker{
		address: address, id: int64(id), random: rand.New(rand.NewPCG(1, uint64(id))),
		done: make([]int, len(operations)), items: map[int64]int64{}, badges: map[int64]int64{},
	}
}

// run does an operation in each period, on average, until the end.
func (w *worker) run(ctx context.Context, end time.Time, period time.Duration) error {
	defer w.disconnect()
	if w.connect(ctx); w.err != nil {
		return fmt.Errorf("client %d: %w", w.id, w.err)
	}
	for next := time.Now(); ; {
		next = next.Add(time.Duration(w.random.Int64N(2*int64(period) + 1)))
		if next.After(end) || time.Now().After(end) {
			sleep(ctx, time.Until(end))
			return ctx.Err()
		}
		if !sleep(ctx, time.Until(next)) {
			return ctx.Err()
		}
		i := w.choose()
		w.err = w.conn.SetDeadline(time.Now().Add(patience))
		if operations[i].do(w, ctx); w.err != nil {
			return fmt.Errorf("client %d, %s: %w", w.id, operations[i].name, w.err)
		}
		w.done[i]++
	}
}

func (w *worker) choose() (i int) {
	for n := w.random.IntN(1000); n >= operations[i].perMille; i++ {
		n -= operations[i].perMille
	}
	return i
}

// connect opens a connection in any dialect. Some register for events, as a
// driver's control connection does.
func (w *worker) connect(ctx context.Context) {
	w.disconnect()
	w.prepared = map[string]*client.Prepared{}
	if w.conn, w.err = client.Dial(ctx, w.address, dialects[w.random.IntN(len(dialects))]); w.err == nil {
		_, w.err = w.conn.Exec("USE soak")
	}
	if w.err == nil && w.id%10 == 0 {
		w.err = w.conn.WatchSchema()
	}
}

func (w *worker) disconnect() {
	if w.conn != nil {
		w.conn.Close()
	}
}

// fresh returns a number that no client has used.
func (w *worker) fresh() int64 {
	w.serial++
	return w.id<<32 | w.serial
}

func (w *worker) statement(text string) *client.Prepared {
	if w.prepared[text] == nil && w.err == nil {
		w.prepared[text], w.err = w.conn.Prepare(text)
	}
	return w.prepared[text]
}

// bind gives each number the type of its marker.
func bind(statement *client.Prepared, numbers []int64) (values [][]byte) {
	for i, n := range numbers {
		values = append(values, statement.Params[i].Type.FromInt(n))
	}
	return values
}

// exec runs a prepared statement, and returns the numbers in all its pages.
func (w *worker) exec(text string, numbers ...int64) (found []int64) {
	const pageSize = 5
	statement := w.statement(text)
	for state := []byte(nil); w.err == nil; {
		var page *client.Result
		params := client.Params{Values: bind(statement, numbers), PageSize: pageSize, PagingState: state, SkipMetadata: true}
		if page, w.err = w.conn.Execute(statement, params); w.err != nil {
			break
		}
		if found, state = append(found, numbersIn(page)...), page.PagingState; state == nil {
			break
		}
	}
	return found
}

func numbersIn(result *client.Result) (numbers []int64) {
	for _, v := range slices.Concat(result.Rows...) {
		numbers = append(numbers, types.AsInt(v))
	}
	return numbers
}

func (w *worker) expect(got []int64, want ...int64) {
	if w.err == nil && !slices.Equal(got, want) {
		w.err = fmt.Errorf("the answer is %v, and should be %v", got, want)
	}
}
