package entities

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/launch"
	"github.com/partita-db/partita/internal/server/client"
	"github.com/partita-db/partita/internal/server/protocol"
)

// This file drives servers through the native protocol, as the rest of the benchmark does.

const inFlight = 128

// server is a connection to Partita or Cassandra.
type server struct {
	*client.Conn
	pid int
}

// serve starts Partita on the club's model, with the periodic sync that Cassandra has.
func (b *bench) serve(ctx context.Context) (*server, error) {
	root, err := launch.Root(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := b.folder()
	if err != nil {
		return nil, err
	}
	process, err := launch.Start(exec.Command(b.Partita, "serve", filepath.Join(root, "bench/entities/club/club.cql"),
		"--data", dir, "--listen", "127.0.0.1:0", "--sync", "periodic"))
	if err != nil {
		return nil, err
	}
	b.later(process.Stop)
	return b.connect(ctx, process.Address, process.PID())
}

func (b *bench) folder() (string, error) {
	dir, err := os.MkdirTemp(b.Dir, "entities-")
	b.later(func() error { return os.RemoveAll(dir) })
	return dir, err
}

func (b *bench) connect(ctx context.Context, address string, pid int) (*server, error) {
	conn, err := client.Dial(ctx, address, client.Options{})
	if err != nil {
		return nil, err
	}
	b.later(conn.Close)
	return &server{conn, pid}, nil
}

// exchange is a series of numbered requests: one statement, or a logged batch of
// several that take the same values.
type exchange struct {
	texts  []string
	values func(i int) [][]byte
	check  func(i int, cells [][]byte) error // may be nil
}

func (s *server) side(x exchange) *side {
	return &side{pid: s.pid, run: func(ctx context.Context, d time.Duration, light bool, next *atomic.Int64) error {
		end := time.Now().Add(d)
		return s.pipe(x, atOnce(inFlight, light), next, func() bool { return time.Until(end) > 0 && ctx.Err() == nil })
	}}
}

// pipe keeps n requests in flight for as long as more says.
func (s *server) pipe(x exchange, n int, next *atomic.Int64, more func() bool) error {
	request, err := s.requests(x)
	if err != nil {
		return err
	}
	var asked [inFlight]int
	waiting := 0
	send := func(stream int16) {
		if more() {
			asked[stream], waiting = int(next.Add(1)-1), waiting+1
			s.Send(stream, request(asked[stream]))
		}
	}
	for stream := range int16(n) {
		send(stream)
	}
	var reply client.Reply
	var result protocol.Result
	for cells := [][]byte(nil); waiting > 0; waiting-- {
		if err = s.Receive(&reply); err == nil {
			err = reply.Result(&result)
		}
		if err == nil && x.check != nil {
			if cells, err = result.Cells(cells[:0]); err == nil {
				err = x.check(asked[reply.Stream], cells)
			}
		}
		if err != nil {
			return err
		}
		send(reply.Stream)
	}
	return nil
}

// requests prepares an exchange, and returns what makes its requests.
func (s *server) requests(x exchange) (func(i int) protocol.Request, error) {
	params := client.Params{Consistency: backend.LocalQuorum, SkipMetadata: true, PageSize: 5000}
	single, batch := &protocol.Execute{Params: params}, &protocol.Batch{Kind: syntax.Logged, Consistency: params.Consistency}
	for _, text := range x.texts {
		statement, err := s.Prepare(text)
		if err != nil {
			return nil, err
		}
		single.ID, single.ResultID = statement.ID, statement.ResultID
		batch.Entries = append(batch.Entries, client.BatchEntry{ID: statement.ID})
	}
	return func(i int) protocol.Request {
		if single.Values = x.values(i); len(x.texts) == 1 {
			return single
		}
		for n := range batch.Entries {
			batch.Entries[n].Values = single.Values
		}
		return batch
	}, nil
}

func wireValues(i int) [][]byte {
	r := recordOf(i)
	return [][]byte{types.Int32(r.id), types.Int32(r.a), types.Int32(r.b), []byte(r.note)}
}

func wireRecords(cells [][]byte) (all []record) {
	for row := range slices.Chunk(cells, 4) {
		all = append(all, record{int32(types.AsInt(row[0])), int32(types.AsInt(row[1])), int32(types.AsInt(row[2])), string(row[3])})
	}
	return all
}

const (
	insertUser  = "INSERT INTO club.users (id, team, city, note) VALUES (?, ?, ?, ?)"
	insertScore = "INSERT INTO club.scores (player, game, round, note) VALUES (?, ?, ?, ?)"
	selectUser  = "SELECT id, team, city, note FROM club."
)

// groups reads whole groups among the first n records, by a statement that takes a.
func groups(text string, n int) exchange {
	first := func(i int) int { return scattered(i, n/group) * group }
	return exchange{
		texts:  []string{text},
		values: func(i int) [][]byte { return [][]byte{types.Int32(recordOf(first(i)).a)} },
		check:  func(i int, cells [][]byte) error { return isGroup(wireRecords(cells), first(i)) },
	}
}

func points(text string, n int) exchange {
	return exchange{
		texts:  []string{text},
		values: func(i int) [][]byte { return [][]byte{types.Int32(int32(scattered(i, n)))} },
		check: func(i int, cells [][]byte) error {
			if len(cells) != 4 {
				return fmt.Errorf("row %d has %d values", scattered(i, n), len(cells))
			}
			return wireRecords(cells)[0].is(recordOf(scattered(i, n)))
		},
	}
}

// times runs the first n requests of an exchange.
func (s *server) times(n int, x exchange) error {
	var next atomic.Int64
	return s.pipe(x, inFlight, &next, func() bool { return int(next.Load()) < n })
}

func (b *bench) servedReads(ctx context.Context) error {
	s, err := b.serve(ctx)
	if err != nil {
		return err
	}
	n := b.sized(200_000)
	if err := s.times(n, exchange{texts: []string{insertUser}, values: wireValues}); err != nil {
		return err
	}
	costs, err := b.compare(ctx,
		s.side(points(selectUser+"users WHERE id = ?", n)), s.side(points(selectUser+"users_by_id WHERE id = ?", n)),
		s.side(groups(selectUser+"users WHERE team = ?", n)), s.side(groups(selectUser+"users_by_team WHERE team = ?", n)))
	if err != nil {
		return err
	}
	b.report("Embedded: read one row of an entity", serverCPU, costs[0].cpu, costs[1].cpu, "its designed table", withinTenth)
	b.report("Embedded: read 20 rows of an entity", serverCPU, costs[2].cpu, costs[3].cpu, "its designed table", withinTenth)
	return nil
}

func (b *bench) servedWrites(ctx context.Context) error {
	s, err := b.serve(ctx)
	if err != nil {
		return err
	}
	h, err := b.byHand("int")
	if err != nil {
		return err
	}
	cassandra, err := b.connect(ctx, b.Cassandra, b.CassandraPID)
	if err != nil {
		return err
	}
	logged := cassandra.side(exchange{texts: h.inserts[:], values: wireValues})
	scores := s.side(exchange{texts: []string{insertScore}, values: wireValues})
	users := s.side(exchange{texts: []string{insertUser}, values: wireValues})
	costs, err := b.compare(ctx, scores, users, logged)
	if err != nil {
		return err
	}
	const against = "a logged batch of the three on Cassandra"
	b.report("Embedded: insert into three tables, rows that cannot move", serverCPU, costs[0].cpu, costs[2].cpu, against, timesLess(5))
	b.report("Embedded: insert into three tables, rows that can move", serverCPU, costs[1].cpu, costs[2].cpu, against, timesLess(5))
	if err := s.times(500, groups("SELECT player, game, round, note FROM club.scores WHERE game = ?", scores.done())); err != nil {
		return err
	}
	if err := s.times(500, groups(selectUser+"users WHERE team = ?", users.done())); err != nil {
		return err
	}
	return cassandra.times(500, groups("SELECT id, a, b, note FROM "+h.tables[1]+" WHERE a = ?", logged.done()))
}
