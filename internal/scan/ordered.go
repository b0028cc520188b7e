package scan

import (
	"context"
	"math"
	"sync"
	"sync/atomic"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/types"
)

const (
	rangesAhead = 8
	// The first ranges are narrow and their pages short, since nothing is known yet
	// of the table's size or its rows'.
	firstWidth, firstPage = 1 << 52, 16
	pageBytes, mostRows   = 512 << 10, 5000
)

// InOrder visits every row in the order of the ring, on the caller's goroutine,
// while several ranges ahead are being read. So the outcome is that of one long
// scan, to the last bit of a sum of floats.
//
// A range that waits its turn holds at most two pages, and so each is cut to be
// about one, going by the rows so far. PageSize is not used: a page is as many
// rows as fit a fixed size.
//
// The visitor borrows the rows, and may change them. It is also told the share
// of the ring that lies behind.
func (s Scan) InOrder(ctx context.Context, visit func(rows [][][]byte, share float64) error) error {
	ctx, cancel := context.WithCancel(ctx)
	o := &orderedScan{Scan: s}
	defer o.readers.Wait()
	defer cancel()
	o.pageSize.Store(firstPage)

	var queue []*reading
	var rows, behind float64
	next, width, more := int64(math.MinInt64), uint64(firstWidth), true
	for more || len(queue) > 0 {
		for more && len(queue) < rangesAhead {
			r := Range{next, next + int64(min(width, uint64(math.MaxInt64-next)))}
			queue, next, more = append(queue, o.start(ctx, r)), r.Last+1, r.Last < math.MaxInt64
		}
		for p := range queue[0].pages {
			if err := visit(p.rows, behind/(1<<64)); err != nil {
				return err
			}
			rows += float64(len(p.rows))
			o.spare.Put(p)
		}
		if err := queue[0].err; err != nil {
			return err
		}
		behind, queue = float64(queue[0].Last)-math.MinInt64, queue[1:]
		width = uint64(min(0.8*float64(o.pageSize.Load())*behind/(rows+1), 1<<63))
		if rows == 0 {
			width = 1 << 62
		}
	}
	return nil
}

type orderedScan struct {
	Scan
	readers  sync.WaitGroup
	pageSize atomic.Int64
	spare    sync.Pool // of *page
}

// reading is a range under way. Its err is set once pages is closed.
type reading struct {
	Range
	pages chan *page
	err   error
}

func (o *orderedScan) start(ctx context.Context, r Range) *reading {
	started := &reading{Range: r, pages: make(chan *page, 1)}
	o.readers.Go(func() {
		defer close(started.pages)
		started.err = o.read(ctx, started)
	})
	return started
}

func (o *orderedScan) read(ctx context.Context, r *reading) error {
	bound := backend.Bound{Statement: o.Statement, Values: [][]byte{types.Int64(r.First), types.Int64(r.Last)}}
	for state := []byte(nil); ctx.Err() == nil; {
		p, ok := o.spare.Get().(*page)
		if !ok {
			p = &page{bytes: []byte{}}
		}
		p.bytes, p.values, p.rows, p.size = p.bytes[:0], p.values[:0], p.rows[:0], 0
		requests := []backend.Request{{Bound: bound, Consistency: o.Consistency, PageSize: int(o.pageSize.Load()), PagingState: state, Sink: p}}
		if o.Runner.Run(ctx, requests); requests[0].Err != nil {
			return requests[0].Err
		}
		if len(p.rows) > 0 {
			o.pageSize.Store(int64(max(1, min(mostRows, pageBytes*len(p.rows)/p.size))))
			select {
			case r.pages <- p:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		if state = requests[0].Result.PagingState; len(state) == 0 {
			return nil
		}
	}
	return ctx.Err()
}

// page is a Sink that copies rows into buffers which later pages use again.
type page struct {
	bytes  []byte
	values [][]byte
	rows   [][][]byte
	size   int
}

func (p *page) Row(values [][]byte) error {
	const sliceHeader = 24
	first := len(p.values)
	for _, v := range values {
		if start := len(p.bytes); v != nil {
			p.bytes = append(p.bytes, v...)
			v = p.bytes[start:len(p.bytes):len(p.bytes)]
		}
		p.values, p.size = append(p.values, v), p.size+len(v)+sliceHeader
	}
	p.rows = append(p.rows, p.values[first:len(p.values):len(p.values)])
	return nil
}
