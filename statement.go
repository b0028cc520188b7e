package partita

import (
	"context"
	"fmt"
	"slices"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/types"
)

// Statement is a piece of CQL from [Model.Statement]. It, [Arg], [Scanner] and the
// functions that take them are for generated code.
type Statement struct {
	model *Model
	call  Call
}

// Arg is the value of one marker as package codec encodes it, or why there is none.
type Arg struct {
	Bytes []byte
	Err   error
}

// Scanner decodes a row. It borrows the values until it returns.
type Scanner[T any] func(row [][]byte) T

// Exec runs a write.
func Exec(ctx context.Context, db *DB, s *Statement, args ...Arg) error {
	_, err := db.write(ctx, s, args)
	return err
}

// One returns the first row of a query, or [ErrNotFound].
func One[T any](ctx context.Context, db *DB, s *Statement, scan Scanner[T], args ...Arg) (row T, err error) {
	r := &firstRow[T]{scan: scan}
	if err := r.bind(s, args); err != nil {
		return row, err
	}
	if err := db.run(ctx, s, &r.request, r); err != nil {
		return row, err
	}
	return r.row, nil
}

// Generate runs an INSERT, and returns the DEFAULT values that it gave to the named
// columns. It gives none to a row that was already there.
func Generate[T any](ctx context.Context, db *DB, s *Statement, columns []string, scan Scanner[T], args ...Arg) (row T, err error) {
	w, err := db.write(ctx, s, args)
	if err != nil {
		return row, err
	}
	values := make([][]byte, len(columns))
	for i, name := range columns {
		values[i], _ = w.generated(name)
	}
	return scan(values), nil
}

// Insert runs an INSERT that has a marker for each column of an entity, and returns
// the row. If that was already there, and so kept a value that was left to its
// DEFAULT, it is read by get, which takes the key.
func Insert[T any](ctx context.Context, db *DB, s, get *Statement, scan Scanner[T], args ...Arg) (row T, err error) {
	w, err := db.write(ctx, s, args)
	if err != nil {
		return row, err
	}
	columns, values := w.prepared.statement.Signature().Params, w.one[0].Values
	for i, c := range columns {
		if v, ok := w.generated(c.Name); ok {
			values[i] = v
		}
	}
	if !slices.ContainsFunc(values, types.IsUnset) {
		return scan(values), nil
	}
	var key []Arg
	for _, c := range db.model.Entity(columns[0].Table).Key {
		key = append(key, Arg{Bytes: values[c.Index]})
	}
	if row, err = One(ctx, db, get, scan, key...); err != nil {
		return row, fmt.Errorf("%s: the row was written, but not read back: %w", s.call.Name, err)
	}
	return row, nil
}

// firstRow is a request for one row.
type firstRow[T any] struct {
	request
	scan  Scanner[T]
	row   T
	found bool
}

func (r *firstRow[T]) Row(values [][]byte) error {
	if !r.found {
		r.row, r.found = r.scan(values), true
	}
	return nil
}

func (r *firstRow[T]) verdict() error {
	if !r.found {
		return ErrNotFound
	}
	return nil
}

// write is a request whose reply, if any, says whether it was applied and what
// values it generated.
type write struct {
	request
	reply [][]byte
}

func (db *DB) write(ctx context.Context, s *Statement, args []Arg) (*write, error) {
	w := &write{}
	if err := w.bind(s, args); err != nil {
		return nil, err
	}
	return w, db.run(ctx, s, &w.request, w)
}

func (w *write) Row(values [][]byte) error {
	w.reply = backend.CloneRow(values)
	return nil
}

func (w *write) verdict() error {
	if w.prepared.conditional && len(w.reply) > 0 && types.AsInt(w.reply[0]) == 0 {
		return ErrConditionFailed
	}
	return nil
}

func (w *write) generated(column string) ([]byte, bool) {
	i := slices.IndexFunc(w.one[0].Result.Columns, func(c schema.ColumnSpec) bool { return c.Name == column })
	if i < 0 || i >= len(w.reply) {
		return nil, false
	}
	return w.reply[i], true
}
