// Package bulk reads and writes files of rows, CSV or JSON Lines, as typed values.
//
// Files come from spreadsheets and from cqlsh's COPY as well as from programs,
// so one value has many spellings. Where a spelling has two meanings, as 01/02/2024
// does, the rest of the file decides: its start is read twice, first only to learn
// its habits. What that leaves open is an error, and never a guess.
package bulk

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/types"
)

const (
	lookahead = 1 << 20
	// maxRecord holds Cassandra's largest write, of 16 MiB, spelled in hex.
	maxRecord = 33 << 20
	maxNotes  = 20
)

// Column is a column that a file may have.
type Column struct {
	Name string
	Type *types.Type
	Key  bool // no row can do without it
}

// Options settle what a file may leave open. With the zero value, the file's own
// contents must.
type Options struct {
	Dates      DateOrder
	Decimal    DecimalMark
	Backslash  Backslash
	Apostrophe Apostrophe
	// Strict refuses a name that is no column's, which is otherwise passed over.
	Strict bool
	// Fields, if set, name the fields of a CSV file without a header.
	Fields []string
	// Orders are the orders, by name, that the columns may have in a CSV file
	// without a header. Exactly one must fit the file's values.
	Orders [][]string
}

// Error is a fault at a place in a file.
type Error struct {
	File    string
	Line    int    // 0 for the whole file
	Column  string // empty for the whole record
	Problem string
	Fix     string
	// Fatal is set when the rest of the file cannot be read.
	Fatal bool
}

func (e *Error) Error() string {
	place := e.File
	if e.Line > 0 {
		place += fmt.Sprint(":", e.Line)
	}
	if e.Column != "" {
		place += ": column " + e.Column
	}
	return strings.TrimSpace(fmt.Sprintf("%s: %s. %s", place, e.Problem, e.Fix))
}

func fault(fix, format string, args ...any) *Error {
	return &Error{Problem: fmt.Sprintf(format, args...), Fix: fix}
}

func (e *Error) fatal() *Error {
	e.Fatal = true
	return e
}

// records is a file's format.
type records interface {
	// next sets the values of the columns that the next record has. It returns the
	// line on which that starts, even with an error, and io.EOF after the last.
	next(values [][]byte) (line int, err error)
	// source returns the last record as it was written.
	source() []byte
}

// Reader reads a file one row at a time, in memory that does not grow with it.
type Reader struct {
	name    string
	records records
	values  [][]byte
	line    int
	file    *file
}

// file is what the two formats share.
type file struct {
	habits
	columns []Column
	byName  map[string]int // by their exact names and their simplified ones
	header  []byte         // a line that names the fields of a CSV file
}

// NewReader starts to read a file, whose name is for messages. Its format is told
// from its contents.
func NewReader(name string, in io.Reader, columns []Column, o Options) (*Reader, error) {
	buffered := bufio.NewReaderSize(transform.NewReader(in, textunicode.BOMOverride(transform.Nop)), lookahead)
	start, err := buffered.Peek(lookahead)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	isJSON := looksLikeJSON.Match(start) || len(start) == 0 && FormatOf(name) == JSONLines
	if err == nil && !isJSON { // the last line is cut short, and would mislead
		start = start[:bytes.LastIndexAny(start, "\r\n")+1]
	}
	f := &file{Options: o, columns: columns, byName: map[string]int{}}
	for i, c := range columns {
		f.byName[simplify(c.Name)] = i
	}
	for i, c := range columns {
		f.byName[c.Name] = i
	}
	r := &Reader{name: name, values: make([][]byte, len(columns)), file: f}
	open := func(in *bufio.Reader) records { return &jsonRecords{file: f, in: in, line: 1} }
	if !isJSON {
		if open, err = f.sniffCSV(start); err != nil {
			return nil, r.place(err)
		}
	}
	for rehearsal := open(rereader(start)); ; {
		_, err := rehearsal.next(r.values)
		if e, ok := errors.AsType[*Error](err); err != nil && (!ok || e.Fatal) {
			break
		}
	}
	r.records = open(buffered)
	return r, nil
}

func rereader(start []byte) *bufio.Reader {
	return bufio.NewReaderSize(bytes.NewReader(start), len(start))
}

// Next returns the next row, with a value for each column: nil for null, and
// types.Unset where the file does not have the column. The slice is borrowed
// until the next call. After the last row the error is io.EOF, and after an *Error
// that is not Fatal, reading may go on.
func (r *Reader) Next() ([][]byte, error) {
	for i := range r.values {
		r.values[i] = types.Unset
	}
	var err error
	if r.line, err = r.records.next(r.values); err != nil {
		return nil, r.place(err)
	}
	return r.values, nil
}

// Refuse returns the caller's own objection to a value of the last row.
func (r *Reader) Refuse(column, problem, fix string) error {
	return r.place(&Error{Column: column, Problem: problem, Fix: fix})
}

// Line returns the line on which the last record starts.
func (r *Reader) Line() int { return r.line }

// Source returns the last record as it was written, without its line end. It is
// borrowed until the next call of Next.
func (r *Reader) Source() []byte { return bytes.TrimRight(r.records.source(), "\r\n") }

// Header returns the line that a file of such records must start with, or nil
// if they are JSON.
func (r *Reader) Header() []byte { return r.file.header }

// Habits returns the options under which a part of the file reads as it does
// within the whole.
func (r *Reader) Habits() Options {
	o := r.file.Options
	o.Dates, o.Decimal = cmp.Or(o.Dates, r.file.seenOrders.only()), cmp.Or(o.Decimal, r.file.seenMarks.only())
	return o
}

// Notes returns sentences on what has been passed over or inferred so far.
func (r *Reader) Notes() []string { return r.file.notes }

func (r *Reader) place(err error) error {
	if e, ok := errors.AsType[*Error](err); ok {
		e.File, e.Line = r.name, r.line
	}
	return err
}

// simplify makes "User Name ", "user_name" and "userName" the same.
func simplify(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKC.String(name))
}

// find returns the index of the column that a header or key names, or -1.
func (f *file) find(name string) int {
	if i, ok := f.byName[name]; ok {
		return i
	}
	if i, ok := f.byName[simplify(name)]; ok && simplify(name) != "" {
		return i
	}
	return -1
}

func (f *file) names() []string {
	names := make([]string, len(f.columns))
	for i, c := range f.columns {
		names[i] = c.Name
	}
	return names
}

// unknown notes a name that is no column's, or refuses it.
func (f *file) unknown(name string) error {
	if !f.Strict && len(f.notes) >= maxNotes {
		return nil
	}
	near := diag.Suggest(strings.ToLower(name), f.names())
	switch {
	case f.Strict && near != "":
		return fault("If it is "+near+", rename it; to leave it out, pass --skip-unknown.", "there is no column %s", quote(name))
	case f.Strict:
		return fault("The columns are "+strings.Join(f.names(), ", ")+". To leave it out, pass --skip-unknown.", "there is no column %s", quote(name))
	case near != "":
		f.note("Column %s is ignored; if it is %s, rename it.", quote(name), near)
	default:
		f.note("Column %s is ignored.", quote(name))
	}
	return nil
}

// habits are how one file spells its values.
type habits struct {
	Options
	semicolons bool // it comes from a place where the decimal mark may be a comma
	dumped     bool // its header is as a Writer's
	seenOrders seen[DateOrder]
	seenMarks  seen[DecimalMark]
	notes      []string
}

func (h *habits) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); len(h.notes) < maxNotes && !slices.Contains(h.notes, note) {
		h.notes = append(h.notes, note)
	}
}

// seen holds the conventions that a file's unambiguous values have followed.
type seen[T comparable] []T

func (s *seen[T]) add(convention T) {
	if !slices.Contains(*s, convention) {
		*s = append(*s, convention)
	}
}

// only returns the one convention, or the zero value if there are none or two.
func (s seen[T]) only() (convention T) {
	if len(s) == 1 {
		return s[0]
	}
	return convention
}

// quote makes a value fit to stand in a message.
func quote(text string) string {
	const limit = 60
	if runes := []rune(text[:min(len(text), 4*limit+4)]); len(runes) > limit {
		text = string(runes[:limit]) + "..."
	}
	return fmt.Sprintf("%q", text)
}

// lines reads bytes, and counts lines that end in LF, CRLF or CR.
type lines struct {
	in       *bufio.Reader
	line     int
	previous byte
	raw      []byte // what has been read of the record
}

func (l *lines) read() (byte, error) {
	b, err := l.in.ReadByte()
	if b == '\r' || b == '\n' && l.previous != '\r' {
		l.line++
	}
	if l.previous = b; err == nil && len(l.raw) <= maxRecord {
		l.raw = append(l.raw, b)
	}
	return b, err
}

// byteSet holds the bytes at which readPlain stops, line ends among them.
type byteSet [256]bool

func stopAt(marks string) *byteSet {
	var set byteSet
	for _, b := range []byte(marks + "\r\n") {
		set[b] = true
	}
	return &set
}

// readPlain reads in one step the bytes at hand that need no attention. They are
// borrowed until the next read.
func (l *lines) readPlain(stops *byteSet) []byte {
	plain, _ := l.in.Peek(l.in.Buffered())
	if end := slices.IndexFunc(plain, func(b byte) bool { return stops[b] }); end >= 0 {
		plain = plain[:end]
	}
	if len(plain) > 0 {
		l.previous, l.raw = 0, append(l.raw, plain...)
		_, _ = l.in.Discard(len(plain)) // they are in the buffer
	}
	return plain
}

// accept reads the next byte if it is b.
func (l *lines) accept(b byte) bool {
	if next, _ := l.in.Peek(1); len(next) == 0 || next[0] != b {
		return false
	}
	_, err := l.read()
	return err == nil
}

func isLineEnd(b byte) bool { return b == '\n' || b == '\r' }
