package main

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/server/client"
	"github.com/partita-db/partita/internal/server/protocol"
)

const pageSize = 5000

// tally is what a run of a workload did.
type tally struct {
	work      int
	elapsed   time.Duration
	latencies []time.Duration
}

// driver keeps a server busy.
type driver struct {
	*shape
	version protocol.Version
	address string
	data    *dataset
}

// enough says whether a caller stops, given the result that it has just checked.
type enough func(last *protocol.Result) bool

func after(d time.Duration) enough {
	end := time.Now().Add(d)
	return func(*protocol.Result) bool { return time.Until(end) <= 0 }
}

// drive runs a workload once, on connections of its own.
func (d *driver) drive(ctx context.Context, w *workload, done enough) (tally, error) {
	lanes, err := d.connect(ctx, w)
	defer lanes.close()
	if err != nil {
		return tally{}, err
	}
	return lanes.run(done)
}

// lanes are the connections of a workload.
type lanes []*lane

// connect returns lanes that must be closed, even with an error.
func (d *driver) connect(ctx context.Context, w *workload) (all lanes, err error) {
	inFlight := d.inFlight
	if w.serial {
		inFlight = d.connections
	}
	callers := w.callers(d.data, inFlight)
	for i := range d.connections {
		conn, err := client.Dial(ctx, d.address, client.Options{Version: d.version})
		if err != nil {
			return all, err
		}
		l := &lane{workload: w, conn: conn, callers: callers[i*inFlight/d.connections : (i+1)*inFlight/d.connections]}
		l.unwatch = context.AfterFunc(ctx, func() { conn.Close() })
		all = append(all, l)
		if err := cmp.Or(d.data.use(conn), l.prepare(w.statements)); err != nil {
			return all, err
		}
	}
	return all, nil
}

func (all lanes) close() {
	for _, l := range all {
		l.unwatch()
		l.conn.Close()
	}
}

// firstCaller returns lanes that have one request in flight.
func (all lanes) firstCaller() lanes {
	first := *all[0]
	first.callers = first.callers[:1]
	return lanes{&first}
}

// run goes on until each caller has had enough.
func (all lanes) run(done enough) (tally, error) {
	var running sync.WaitGroup
	errs := make([]error, len(all))
	start := time.Now()
	for i, l := range all {
		running.Go(func() { errs[i] = l.run(done) })
	}
	running.Wait()
	total := tally{elapsed: time.Since(start)}
	for _, l := range all {
		total.work += l.work
		total.latencies = append(total.latencies, l.latencies...)
	}
	return total, cmp.Or(errs...)
}

// lane is one connection, with a stream for each of its callers.
type lane struct {
	tally
	workload   *workload
	conn       *client.Conn
	unwatch    func() bool
	callers    []caller
	statements []*client.Prepared
	sent       []time.Time // beside callers
	request    protocol.Execute
}

func (l *lane) prepare(texts []string) error {
	for _, text := range texts {
		statement, err := l.conn.Prepare(text)
		if err != nil {
			return err
		}
		l.statements = append(l.statements, statement)
	}
	return nil
}

func (l *lane) send(stream int16, now time.Time) {
	l.request.Params = client.Params{Consistency: backend.One, SkipMetadata: true, PageSize: pageSize}
	i := l.callers[stream].next(&l.request.Params)
	l.sent[stream] = now
	if l.workload.unprepared {
		l.request.SkipMetadata = false
		l.conn.Send(stream, &protocol.Query{Text: inline(l.workload.statements[i], l.statements[i], &l.request.Params), Params: l.request.Params})
		return
	}
	l.request.ID, l.request.ResultID = l.statements[i].ID, l.statements[i].ResultID
	l.conn.Send(stream, &l.request)
}

// inline moves a request's values into its text.
func inline(text string, statement *client.Prepared, params *client.Params) []byte {
	var out []byte
	for i, part := range strings.Split(text, "?") {
		if out = append(out, part...); i < len(params.Values) {
			out = statement.Params[i].Type.AppendLiteral(out, params.Values[i])
		}
	}
	params.Values = nil
	return out
}

func (l *lane) run(done enough) error {
	l.tally, l.sent = tally{}, make([]time.Time, len(l.callers))
	for stream := range l.callers {
		l.send(int16(stream), time.Now())
	}
	var (
		reply  client.Reply
		result protocol.Result
		cells  [][]byte
	)
	for waiting := len(l.callers); waiting > 0; {
		err := l.conn.Receive(&reply)
		now := time.Now()
		if err == nil {
			err = reply.Result(&result)
		}
		if err == nil {
			cells, err = result.Cells(cells[:0])
		}
		if err != nil {
			return err
		}
		work, err := l.callers[reply.Stream].check(&result, cells)
		if err != nil {
			return err
		}
		l.work += work
		l.latencies = append(l.latencies, now.Sub(l.sent[reply.Stream]))
		if done(&result) {
			waiting--
		} else {
			l.send(reply.Stream, now)
		}
	}
	return nil
}

func (t tally) p99() time.Duration {
	slices.Sort(t.latencies)
	return t.latencies[len(t.latencies)*99/100]
}
