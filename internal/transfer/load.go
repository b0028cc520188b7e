package transfer

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/bulk"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/types"
)

// A chunk is written while the next is read. Its rows share a commit on the
// embedded database, and are in flight together on a cluster.
const (
	chunkRows  = 1000
	chunkBytes = 1 << 20
)

// Load writes a file's rows to a table. Of two with the same key, the later wins.
type Load struct {
	table  *Table
	name   string
	reader *bulk.Reader
	writer writer
	// Reject is given each row that was not loaded, as the file has it and in the
	// file's order. If it fails, the load stops after the rows already under way.
	Reject func(source []byte, why *bulk.Error) error
	// Progress is told the number of rows loaded so far.
	Progress func(rows int64)
}

// row is a record of the file.
type row struct {
	values [][]byte // by the table's columns
	line   int
	source []byte
	err    error
}

// key returns a text that rows share if they are equal in the given columns.
func (r *row) key(columns []*schema.Column) string {
	var key []byte
	for _, c := range columns {
		key = types.AppendPart(key, c.Type.AppendKey([]byte{}, r.values[c.Position]))
	}
	return string(key)
}

// writer writes rows that have been read without fault, and sets each one's err.
type writer interface {
	write(ctx context.Context, rows []*row)
}

func newWriter(ctx context.Context, t *Table) (writer, error) {
	if t.IsCounter() {
		return newCounters(ctx, t)
	}
	return newInserts(ctx, t)
}

// NewLoad reads the start of a file, and writes nothing yet.
func NewLoad(ctx context.Context, t *Table, name string, in io.Reader, o bulk.Options) (l *Load, err error) {
	l = &Load{table: t, name: name}
	if l.writer, err = newWriter(ctx, t); err != nil {
		return nil, err
	}
	// cqlsh puts the key first, and the rest in the order of their names.
	copied := slices.Clone(t.Columns)
	slices.SortFunc(copied[len(t.PartitionKey)+len(t.Clustering):], func(a, b *schema.Column) int { return cmp.Compare(a.Name, b.Name) })
	if o.Orders = [][]string{names(copied)}; t.entity != nil {
		o.Orders = append(o.Orders, names(t.fileColumns()))
	}
	l.reader, err = bulk.NewReader(name, in, t.describe(t.Columns), o)
	return l, err
}

// File returns the file's reader. Only its Header may be asked for during Run.
func (l *Load) File() *bulk.Reader { return l.reader }

// Run returns the number of rows loaded. With an error, it also returns the first
// line that was neither loaded nor rejected.
func (l *Load) Run(ctx context.Context) (loaded int64, line int, err error) {
	type chunk struct {
		rows []*row
		err  error
	}
	// The one goroutine that reads may be left waiting for its input, so it is
	// asked for each chunk and never waited for.
	chunks := make(chan chunk, 1)
	read := func() {
		rows, err := l.readChunk()
		chunks <- chunk{rows, err}
	}
	go read()
	for line = 1; ; {
		var c chunk
		select {
		case c = <-chunks:
		case <-ctx.Done():
			return loaded, line, ctx.Err()
		}
		if len(c.rows) > 0 {
			line = c.rows[0].line
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return loaded, line, err
		}
		if c.err == nil {
			go read()
		}
		var n int64
		n, err = l.writeChunk(context.WithoutCancel(ctx), c.rows)
		loaded += n
		l.Progress(loaded)
		if len(c.rows) > 0 {
			last := c.rows[len(c.rows)-1]
			line = last.line + bytes.Count(last.source, []byte("\n")) + 1
		}
		if errors.Is(c.err, io.EOF) {
			return loaded, line, err
		} else if c.err != nil {
			return loaded, line, c.err
		}
	}
}

// readChunk returns rows even with an error, which is io.EOF after the last.
func (l *Load) readChunk() (rows []*row, err error) {
	for size := 0; len(rows) < chunkRows && size < chunkBytes; {
		values, err := l.reader.Next()
		if fault, ok := errors.AsType[*bulk.Error](err); err != nil && (!ok || fault.Fatal) {
			return rows, err
		}
		r := &row{line: l.reader.Line(), source: bytes.Clone(l.reader.Source()), err: err}
		if err == nil {
			r.values = append(make([][]byte, 0, len(values)+1), values...) // with room for a timestamp
			r.err = l.completeKey(r.values)
		}
		rows, size = append(rows, r), size+len(r.source)
	}
	return rows, nil
}

// completeKey leaves to its DEFAULT what cannot be null, and refuses a row that
// still lacks part of its key.
func (l *Load) completeKey(values [][]byte) error {
	t := l.table
	for i, c := range t.Columns {
		switch {
		case !isMissing(values[i]):
		case t.needsDefault(c):
			values[i] = types.Unset
		case c.IsKey() && (c.Kind == schema.PartitionKey || !t.onlyStatics(values)):
			return l.reader.Refuse(c.Name, "the value is missing, and is part of the key", "Fill it in.")
		}
	}
	return nil
}

func isMissing(v []byte) bool { return v == nil || types.IsUnset(v) }

// onlyStatics reports whether values stand for a partition that has no rows.
func (t *Table) onlyStatics(values [][]byte) bool {
	has := func(kinds ...schema.ColumnKind) bool {
		return slices.ContainsFunc(t.Columns, func(c *schema.Column) bool {
			return !isMissing(values[c.Position]) && slices.Contains(kinds, c.Kind)
		})
	}
	return t.HasStatics() && !has(schema.Clustering, schema.Regular) && has(schema.Static)
}

func (l *Load) writeChunk(ctx context.Context, rows []*row) (loaded int64, stop error) {
	stop = l.write(ctx, slices.DeleteFunc(slices.Clone(rows), func(r *row) bool { return r.err != nil }))
	for _, r := range rows {
		if r.err == nil {
			loaded++
			continue
		}
		why, ok := errors.AsType[*bulk.Error](r.err)
		if !ok {
			refusal := diag.From(r.err)
			why = &bulk.Error{File: l.name, Line: r.line, Problem: strings.TrimSuffix(refusal.Message, "."), Fix: refusal.Hint}
			if refusal.Code == diag.Server {
				stop = cmp.Or(stop, r.err)
			} else if isTransient(r.err) {
				why.Fix = "The row may or may not have been written."
			}
		}
		stop = cmp.Or(stop, l.Reject(r.source, why))
	}
	return loaded, stop
}

// write prepares again if the schema or the design changes under the load.
func (l *Load) write(ctx context.Context, rows []*row) error {
	l.writer.write(ctx, rows)
	rows = slices.DeleteFunc(rows, func(r *row) bool { return r.err == nil || diag.From(r.err).Code != diag.Unprepared })
	if len(rows) == 0 {
		return nil
	}
	w, err := newWriter(ctx, l.table)
	if err != nil {
		return err
	}
	for _, r := range rows {
		r.err = nil
	}
	l.writer = w
	w.write(ctx, rows)
	return nil
}

// isTransient reports whether a failure is the cluster's, and not the row's.
func isTransient(err error) bool {
	if err == nil {
		return false
	}
	return slices.Contains([]diag.Code{diag.Unavailable, diag.Overloaded, diag.WriteTimeout, diag.ReadTimeout}, diag.From(err).Code)
}
