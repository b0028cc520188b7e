// Package engine is the embedded database: one node that answers CQL as
// Cassandra 5 does, from rows kept by package storage.
//
// Plans come from package query, and reads run in package read. What is left
// for the engine is to turn writes into cells and cells back into values, and
// to keep the schema, the indexes and the data in step.
package engine

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/engine/storage"
)

// Sync says when writes reach the disk.
type Sync uint8

const (
	// SyncCommit fsyncs a write before its reply.
	SyncCommit Sync = iota
	// SyncPeriodic fsyncs every 100 ms, so a crash may lose the latest writes.
	SyncPeriodic
)

// Options say where and how a database is kept.
type Options struct {
	// Dir is the data folder. With none, the database is in memory.
	Dir  string
	Sync Sync
	// Clock stands in for time.Now.
	Clock func() time.Time
	// FS stands in for the operating system's files.
	FS vfs.FS
}

// ErrClosed is the error of a request to an engine that has been closed.
var ErrClosed = errors.New("the database is closed")

// ErrHeld is in the error of opening a data folder that is open already.
var ErrHeld = storage.ErrHeld

// ErrDamaged is in the error for a data folder whose files are missing or are not
// as they were written.
var ErrDamaged = storage.ErrDamaged

// Engine is an open database. It is a backend.Local.
type Engine struct {
	db      *storage.DB
	clock   func() time.Time
	lasting bool // it is not in memory

	// state changes only with all writers held off, and under switching, which
	// lets a reader take a snapshot that matches it.
	state     atomic.Pointer[state]
	switching sync.RWMutex
	watchers  schema.Watchers

	timestamps, listPositions backend.Sequence
	sessions                  sync.Pool

	closing    context.Context // done once Close is called
	shut       context.CancelFunc
	background sync.WaitGroup

	mu     sync.Mutex
	closed bool
	active sync.WaitGroup // sessions
}

var _ backend.Local = (*Engine)(nil)

// Open opens a database, creating it if need be.
func Open(o Options) (*Engine, error) {
	db, err := storage.Open(storage.Options{Dir: o.Dir, FS: o.FS, Periodic: o.Sync == SyncPeriodic})
	if err != nil {
		return nil, err
	}
	e := &Engine{db: db, clock: o.Clock, lasting: o.Dir != ""}
	if e.clock == nil {
		e.clock = time.Now
	}
	st, err := loadState(db)
	if err != nil {
		return nil, errors.Join(db.Explain(err), db.Close())
	}
	e.state.Store(st)
	e.closing, e.shut = context.WithCancel(context.Background())
	e.startSweeps()
	if o.Dir != "" && o.FS == nil {
		e.offerBackups(o.Dir)
	}
	return e, nil
}

// Close waits for running requests, then closes the database. It fails if a
// write to the disk ever did.
func (e *Engine) Close() error {
	e.shut()
	e.background.Wait()
	e.mu.Lock()
	closed := e.closed
	e.closed = true
	e.mu.Unlock()
	if closed {
		return nil
	}
	e.active.Wait()
	return e.db.Close()
}

// Err returns why the database cannot serve every request, or nil: it is closed,
// its disk is full or failing, or a file is damaged. It never blocks.
func (e *Engine) Err() error {
	if e.closing.Err() != nil {
		return ErrClosed
	}
	return e.db.Err()
}

// Catalog implements backend.Backend.
func (e *Engine) Catalog() *schema.Catalog { return e.state.Load().catalog }

// Watch implements backend.Backend.
func (e *Engine) Watch(notify func(schema.Change)) (stop func()) { return e.watchers.Watch(notify) }

// Flush moves recent writes from memory into files, which changes no answer.
func (e *Engine) Flush() error { return e.db.Flush() }

// Run implements backend.Backend.
func (e *Engine) Run(ctx context.Context, requests []backend.Request) {
	s := e.begin()
	s.Run(ctx, requests)
	if err := s.End(); err != nil {
		for i := range requests {
			requests[i].Result, requests[i].Err = backend.Result{}, err
		}
	}
}
