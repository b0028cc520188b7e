// Package partitatest gives a test a database of its own, in memory.
//
//	q := shop.New(partitatest.New(t, shop.Model).DB)
//
// An application that has its own driver connects to [Database.Addr] instead. The
// database is closed when the test ends, and shares nothing with any other, so tests
// may run in parallel.
package partitatest

import (
	"context"
	"io"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/partita-db/partita"
	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/backend/system"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/engine"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/server"
	"github.com/partita-db/partita/internal/stack"
	"github.com/partita-db/partita/internal/store"
)

// Database is one test's database. Its methods may be called concurrently.
type Database struct {
	// DB is for a generated package's New. It is nil without a model.
	DB *partita.DB

	t        testing.TB
	keyspace string // the model's
	clock    clock
	saboteur saboteur

	mu      sync.Mutex
	server  *server.Server // nil until Addr is called
	address string
	serving sync.WaitGroup
}

// New returns a database that holds the model's tables, and no rows. With a nil
// model it has no keyspace either, like a new Cassandra node.
func New(t testing.TB, m *partita.Model) *Database {
	t.Helper()
	d := &Database{t: t}
	var err error
	if m == nil {
		err = d.openPlain()
	} else {
		d.DB, err = partita.Open(context.Background(), (*target)(d), m, nil)
	}
	if err != nil {
		t.Fatalf("partitatest: %v", err)
	}
	t.Cleanup(d.close)
	return d
}

// openPlain leaves the store out, so that a cluster.Config can bring its own.
func (d *Database) openPlain() error {
	e, err := engine.Open(engine.Options{Clock: d.clock.now})
	d.saboteur.Backend = system.Wrap(e, system.Node{})
	return err
}

// target is a Database as a partita.Target.
type target Database

func (d *target) Deploy(ctx context.Context, l *layout.Layout) (*stack.Database, error) {
	e, err := engine.Open(engine.Options{Clock: d.clock.now})
	if err != nil {
		return nil, err
	}
	database, err := stack.Open(ctx, e, stack.Options{Layout: l, Store: store.Options{Clock: d.clock.now}})
	if err != nil {
		return nil, err
	}
	d.keyspace = l.Model.Keyspace
	d.saboteur.Backend, database.Backend = database.Backend, &d.saboteur
	return database, nil
}

func (d *Database) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.server != nil {
		d.server.Close()
		d.serving.Wait()
	}
	var database io.Closer = &d.saboteur
	if d.DB != nil {
		database = d.DB
	}
	if err := database.Close(); err != nil {
		d.t.Errorf("partitatest: closing the database: %v", err)
	}
}

// Addr returns the HOST:PORT, on loopback, where any CQL driver reaches the same rows
// as DB. The first call starts the server.
func (d *Database) Addr() string {
	d.t.Helper()
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.server != nil {
		return d.address
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		d.t.Fatalf("partitatest: %v", err)
	}
	address := listener.Addr().(*net.TCPAddr).AddrPort()
	s := server.New(remote{&d.saboteur, &d.clock, address}, server.Options{})
	d.server, d.address = s, address.String()
	d.serving.Go(func() { _ = s.Serve(listener) }) // only Close ends it
	return d.address
}

// Exec runs a script of CQL, such as a schema or some rows to start from, and fails the
// test if a statement is refused. It starts in the model's keyspace, and may USE
// another. No [Fault] strikes it.
func (d *Database) Exec(script string) {
	d.t.Helper()
	file := diag.File{Name: "script", Text: script}
	statements, mistakes := syntax.ParseFile(script)
	if len(mistakes) > 0 {
		d.t.Fatalf("partitatest: %s", file.Render("error", mistakes[0]))
	}
	keyspace := d.keyspace
	for _, parsed := range statements {
		if _, err := backend.Exec(context.Background(), d.saboteur.Backend, keyspace, parsed.Text()); err != nil {
			d.t.Fatalf("partitatest: %s", file.Render("error", diag.From(err).At(parsed.Statement)))
		}
		if use, ok := parsed.Statement.(*syntax.Use); ok {
			keyspace = use.Keyspace.Name
		}
	}
}

// Now returns the time by the database's clock, which runs as the machine's does.
func (d *Database) Now() time.Time { return d.clock.now() }

// Advance moves the database's clock ahead, so that TTLs run out and now() is later.
// Time also passes by itself, and a TTL counts whole seconds: leave a second to
// spare when a row must still be there.
func (d *Database) Advance(by time.Duration) {
	d.t.Helper()
	if by < 0 {
		d.t.Fatalf("partitatest: the clock cannot go back, as Advance(%v) would have it", by)
	}
	d.clock.lead.Add(int64(by))
}
