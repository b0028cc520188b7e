package partita

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"iter"
	"math"
	"slices"

	"github.com/partita-db/partita/internal/cql/types"
)

// fetchRows is the most rows that one request asks for.
const fetchRows = 1000

// List is a query for many rows, with its values. Nothing is read until one of its
// methods is called, and each call reads afresh.
type List[T any] struct {
	db        *DB
	statement *Statement
	scan      Scanner[T]
	args      []Arg
}

// Many returns the List of a query.
func Many[T any](db *DB, s *Statement, scan Scanner[T], args ...Arg) List[T] {
	return List[T]{db, s, scan, args}
}

// All yields every row, reading a thousand at a time. After an error it
// yields no more. The loop may write to the database, and may stop early.
func (l List[T]) All(ctx context.Context) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var rows []T
		var state []byte
		for more := true; more; more = len(state) > 0 {
			var err error
			if rows, state, err = l.fetch(ctx, rows[:0], state, math.MaxInt); err != nil {
				yield(*new(T), err)
				return
			}
			for _, row := range rows {
				if !yield(row, nil) {
					return
				}
			}
		}
	}
}

// Collect returns every row.
func (l List[T]) Collect(ctx context.Context) ([]T, error) {
	page, err := l.Page(ctx, "", math.MaxInt)
	return page.Rows, err
}

// Cursor is a place in a [List]. It is good in any process that has the database
// open, for the same query with the same values, and needs no escaping in a URL.
// It is not secret or signed: it shows the key of the last row. The empty Cursor
// is the start.
type Cursor string

// Page is a part of a [List].
type Page[T any] struct {
	Rows []T `json:"rows"`
	// Next is where the next page starts, or empty after the last. If the rows end
	// just where a page does, the last page may be empty.
	Next Cursor `json:"next,omitempty"`
}

// Page returns the rows that follow a cursor: size of them, unless there are no
// more. A cursor that is damaged, or is from another list, gives [ErrInvalid].
func (l List[T]) Page(ctx context.Context, after Cursor, size int) (Page[T], error) {
	state, err := l.resume(after)
	if size < 1 {
		err = fmt.Errorf("a page needs a size of at least 1, not %d", size)
	}
	if err != nil {
		return Page[T]{}, fmt.Errorf("%s: %w", l.statement.call.Name, invalid(err))
	}
	rows := []T{}
	for more := true; more && len(rows) < size; more = len(state) > 0 {
		if rows, state, err = l.fetch(ctx, rows, state, size-len(rows)); err != nil {
			return Page[T]{}, err
		}
	}
	return Page[T]{rows, l.cursor(state)}, nil
}

// fetch appends the rows of one request, which may be fewer than size even if more
// follow. Where the database does not page, the state is a count of rows to skip.
func (l List[T]) fetch(ctx context.Context, rows []T, state []byte, size int) (_ []T, next []byte, err error) {
	r := &manyRows[T]{scan: l.scan, rows: rows}
	if err := r.bind(l.statement, l.args); err != nil {
		return nil, nil, err
	}
	r.one[0].PageSize, r.one[0].PagingState = min(size, fetchRows), state
	if err := l.db.run(ctx, l.statement, &r.request, r); err != nil || !r.prepared.unpaged {
		return r.rows, r.one[0].Result.PagingState, err
	}
	whole := r.rows[len(rows):]
	start := int(min(uint64(types.AsInt(state)), uint64(len(whole))))
	end := start + min(size, len(whole)-start)
	if end < len(whole) {
		next = types.Int64(int64(end))
	}
	return append(rows, whole[start:end]...), next, nil
}

// cursor is the database's paging state behind a checksum, since Cassandra gives
// wrong rows for a state that is from another query.
func (l List[T]) cursor(state []byte) Cursor {
	if len(state) == 0 {
		return ""
	}
	return Cursor(base64.RawURLEncoding.EncodeToString(slices.Concat(l.checksum(state), state)))
}

func (l List[T]) resume(c Cursor) (state []byte, err error) {
	if c == "" {
		return nil, nil
	}
	data, err := base64.RawURLEncoding.DecodeString(string(c))
	if err != nil || len(data) <= crc32.Size || !slices.Equal(data[:crc32.Size], l.checksum(data[crc32.Size:])) {
		return nil, errors.New("the cursor is damaged, or is not from this query with these values")
	}
	return data[crc32.Size:], nil
}

func (l List[T]) checksum(state []byte) []byte {
	data := types.AppendPart([]byte(l.statement.call.CQL), state)
	for _, arg := range l.args {
		data = types.AppendPart(data, arg.Bytes)
	}
	return binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(data))
}

// manyRows is a request for a page.
type manyRows[T any] struct {
	request
	scan Scanner[T]
	rows []T
}

func (r *manyRows[T]) Row(values [][]byte) error {
	r.rows = append(r.rows, r.scan(values))
	return nil
}

func (r *manyRows[T]) verdict() error { return nil }
