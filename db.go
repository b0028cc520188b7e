package partita

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/stack"
)

// Target is where rows are kept: an embedded.Folder, an embedded.Memory or a
// cluster.Config. Only Partita's own packages can implement it.
type Target interface {
	// Deploy is called by Open.
	Deploy(ctx context.Context, l *layout.Layout) (*stack.Database, error)
}

// Options say how a [DB] reports its work.
type Options struct {
	// Logger gets the database's warnings and, at the debug level, a line for each
	// request. It is [slog.Default] when nil.
	Logger *slog.Logger
	// Trace, if set, is called before each request: a write, or the read of a row
	// or page. The request runs in the context that it returns, and then end is
	// called with the error that the caller will get.
	Trace func(ctx context.Context, call Call) (_ context.Context, end func(error))
}

// Call is what a trace knows of a request. It holds none of the bound values.
type Call struct {
	Name string // of the generated method
	CQL  string
}

// DB is a model, open on a target. A program needs only one: any number of
// goroutines may use it, and those that write at the same time share fsyncs.
type DB struct {
	database *stack.Database
	source   *Model
	model    *model.Model
	options  Options
	prepared sync.Map // from *Statement to *prepared
	closed   atomic.Bool
}

// Open opens the target, and creates what it lacks of the model's keyspace and
// tables. It refuses a model that needs other tables than those deployed before.
// The options may be nil, and ctx bounds only the opening.
func Open(ctx context.Context, target Target, m *Model, options *Options) (*DB, error) {
	if target == nil || m == nil {
		return nil, errors.New("partita.Open needs a target, such as embedded.Folder, and a generated package's Model")
	}
	l, err := m.layout()
	if err != nil {
		return nil, err
	}
	db := &DB{source: m, model: l.Model}
	if options != nil {
		db.options = *options
	}
	if db.database, err = target.Deploy(ctx, l); err != nil {
		return nil, err
	}
	return db, nil
}

// Close closes the target. Later requests fail.
func (db *DB) Close() error {
	if db.closed.Swap(true) {
		return nil
	}
	return db.database.Close()
}

// request is one run of a statement. Its rows go to the receiver.
type request struct {
	one      [1]backend.Request
	prepared *prepared
	room     [6][]byte // for the values of most statements
}

// A receiver takes a request's rows, and then judges them.
type receiver interface {
	backend.Sink
	verdict() error
}

// bind gives the request its values.
func (r *request) bind(s *Statement, args []Arg) error {
	values := r.room[:0]
	for i, arg := range args {
		if arg.Err != nil {
			return fmt.Errorf("%s: value %d: %w", s.call.Name, i+1, invalid(arg.Err))
		}
		values = append(values, arg.Bytes)
	}
	r.one[0].Values = values
	return nil
}

// run runs a request under the trace and the log.
func (db *DB) run(ctx context.Context, s *Statement, r *request, to receiver) (err error) {
	if db.options.Trace != nil {
		var end func(error)
		ctx, end = db.options.Trace(ctx, s.call)
		defer func() { end(err) }()
	}
	logger := cmp.Or(db.options.Logger, slog.Default())
	if logger.Enabled(ctx, slog.LevelDebug) {
		start := time.Now()
		defer func() {
			logger.DebugContext(ctx, "partita request", "statement", s.call.Name, "took", time.Since(start), "failed", err != nil)
		}()
	}
	r.one[0].Sink = to
	if err = db.send(ctx, s, r); err == nil {
		err = to.verdict()
	}
	for _, warning := range r.one[0].Result.Warnings {
		logger.WarnContext(ctx, warning, "statement", s.call.Name)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.call.Name, err)
	}
	return nil
}

// maxPrepares bounds how often changes of schema may overtake one request.
const maxPrepares = 8

// send runs a request, and prepares its statement again if a table has changed.
// That is found out before any row is read or written.
func (db *DB) send(ctx context.Context, s *Statement, r *request) (err error) {
	req := &r.one[0]
	for attempt := 1; ; attempt++ {
		if db.closed.Load() {
			return errClosed
		}
		if r.prepared, err = db.prepare(ctx, s); cmp.Or(err, ctx.Err()) != nil {
			return classify(cmp.Or(err, ctx.Err()), false)
		}
		req.Statement, req.Consistency = r.prepared.statement, db.database.Reads
		if r.prepared.writes {
			req.Consistency = db.database.Writes
		} else if r.prepared.unpaged {
			req.PageSize, req.PagingState = 0, nil
		}
		db.database.Run(ctx, r.one[:])
		if req.Err == nil || diag.From(req.Err).Code != diag.Unprepared || attempt == maxPrepares {
			return classify(req.Err, r.prepared.writes)
		}
		db.prepared.CompareAndDelete(s, r.prepared)
	}
}
