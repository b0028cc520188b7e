package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/read"
	"github.com/partita-db/partita/internal/engine/storage"
)

// session runs one goroutine's requests. Writes in a row are staged and then
// committed together, and reads in a row share one snapshot. Sessions are
// pooled for the sake of their buffers.
type session struct {
	engine *Engine
	store  *storage.Session
	state  *state // matches the snapshot, or the hold on writers
	atomic bool
	// err is a failure to commit, which voids every request of the session.
	err error

	env    eval.Env
	now    int64 // the request's time, in seconds
	reader read.Reader
	cursor cursor
	writer writer
}

// Begin implements backend.Local.
func (e *Engine) Begin() backend.Session { return e.begin() }

func (e *Engine) begin() *session {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return &session{err: ErrClosed}
	}
	e.active.Add(1)
	if s, ok := e.sessions.Get().(*session); ok {
		return s
	}
	s := &session{engine: e, store: e.db.NewSession()}
	s.writer.session, s.cursor.session = s, s
	return s
}

// End implements backend.Session.
func (s *session) End() error {
	e := s.engine
	if e == nil {
		return s.err
	}
	defer e.active.Done()
	_ = s.store.Refresh() // a failed read has been reported by its cursor
	if err := cmp.Or(s.err, s.store.Settle()); err != nil {
		return e.db.Explain(err)
	}
	e.sessions.Put(s)
	return nil
}

// Run implements backend.Session.
func (s *session) Run(ctx context.Context, requests []backend.Request) {
	for i := range requests {
		req := &requests[i]
		req.Result = backend.Result{}
		if req.Err = cmp.Or(s.err, ctx.Err()); req.Err == nil {
			req.Err = s.run(ctx, req)
		}
	}
	if s.engine != nil {
		_ = s.commit() // End reports it
	}
}

func (s *session) run(ctx context.Context, req *backend.Request) (err error) {
	defer func() {
		if problem := recover(); problem != nil {
			slog.Error("a request met a bug in the engine", "panic", problem, "stack", string(debug.Stack()))
			err = fmt.Errorf("a bug in Partita stopped this request: %v", problem)
		} else if err != nil {
			err = s.engine.db.Explain(err)
		}
	}()
	s.env.Values, s.env.Now = req.Values, s.engine.clock()
	if s.now = s.env.Now.Unix(); req.NowSeconds.Set {
		s.now = req.NowSeconds.Value
	}
	if req.Batch != nil {
		return s.writer.runAssembled(req)
	}
	if err := req.Check(); err != nil {
		return err
	}
	switch stmt := req.Statement.(type) {
	case *selectStatement:
		return s.read(ctx, stmt, req)
	case *writeStatement:
		return s.writer.run(&stmt.batch, stmt.single, req)
	case *schemaStatement:
		return s.changeSchema(ctx, stmt, req)
	}
	return errors.New("the statement was prepared by another backend")
}

func (s *session) read(ctx context.Context, stmt *selectStatement, req *backend.Request) error {
	// A read of named rows leaves other partitions' writes staged, so that in a
	// mixed load they still share a commit, and the reads a snapshot.
	where := stmt.Plan().Where
	if !where.Exact() || where.Scans() || where.ListsPartitions() {
		_ = s.commit() // s.err has its failure
	}
	if err := cmp.Or(s.err, s.snapshot()); err != nil {
		return err
	}
	t, err := s.state.find(stmt.Table())
	if err != nil {
		return err
	}
	s.reader.Unguarded = s.atomic || req.Ordered
	return s.reader.Run(ctx, stmt.Statement, s.open(t, stmt.loader), &s.env, req)
}

// Find implements read.Cursor, having committed any staged write to the key's
// partition.
func (c *cursor) Find(key []byte) bool {
	if s := c.session; s.store.MayHaveStaged(key) && !s.store.Exclusive() {
		if err := cmp.Or(s.commit(), s.snapshot()); err != nil {
			c.Fail(err)
			return false
		}
		t, err := s.state.find(c.table.Table)
		if err != nil {
			c.Fail(err)
			return false
		}
		s.open(t, c.loader)
	}
	return c.Cursor.Find(key)
}

// snapshot makes sure of a snapshot that matches s.state.
func (s *session) snapshot() error {
	e := s.engine
	if s.store.Exclusive() || s.store.HasSnapshot() && s.state == e.state.Load() {
		return s.store.Snapshot()
	}
	e.switching.RLock()
	defer e.switching.RUnlock()
	s.state = e.state.Load()
	return cmp.Or(s.store.Refresh(), s.store.Snapshot())
}

// open points the session's cursor at a table in its snapshot.
func (s *session) open(t *table, l *loader) *cursor {
	s.store.Open(&s.cursor.Cursor, t.space)
	s.cursor.table, s.cursor.loader, s.cursor.now = t, l, s.now
	return &s.cursor
}

// commit makes staged writes visible, unless they are part of an atomic write.
func (s *session) commit() error {
	if !s.atomic {
		s.err = cmp.Or(s.err, s.store.Commit())
	}
	return s.err
}

// share readies the session for writes that read nothing.
func (s *session) share() error {
	s.err = cmp.Or(s.err, s.store.Share())
	if st := s.engine.state.Load(); st != s.state {
		s.state = st
		return cmp.Or(s.err, s.store.Refresh())
	}
	return s.err
}

// exclude holds off all other writers.
func (s *session) exclude() error {
	if s.err = cmp.Or(s.err, s.store.Exclude()); s.err != nil {
		s.store.Abort()
	}
	s.state = s.engine.state.Load()
	return s.err
}

// Atomically implements backend.Session.
func (s *session) Atomically(ctx context.Context, fn func() error) error {
	if err := cmp.Or(s.err, ctx.Err()); err != nil {
		return err
	}
	if s.atomic {
		return errors.New("atomic writes cannot nest")
	}
	s.atomic = true
	defer func() { s.atomic = false }()
	return s.exclusively(fn)
}

// exclusively calls fn with all other writers held off, and commits what it
// staged unless it fails.
func (s *session) exclusively(fn func() error) error {
	if s.store.Exclusive() {
		return fn()
	}
	if err := s.exclude(); err != nil {
		return err
	}
	defer s.store.Abort()
	if err := cmp.Or(fn(), s.err); err != nil {
		return err
	}
	s.err = s.store.Commit()
	return s.err
}
