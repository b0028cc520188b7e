package store

import (
	"bytes"
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/layout"
)

// stream is the rows of one slice of a partition or, where the table has time
// buckets, of that slice in one bucket after another.
//
// CQL cannot say "the rows after (a, b, c)" when the columns are sorted in
// different directions. So a stream resumes in segments, the deepest first: the
// rows with a, b and a later c, then with a and a later b, then with a later a.
type stream struct {
	level    *level
	key      [][]byte // as stored
	from     start
	periods  *timeline
	visited  int // partitions begun
	segments int // left in this partition

	statement backend.Statement
	arguments [][]byte
	page      []byte // where the statement goes on, if it has more
	chunk     int

	arena arena
	rows  [][][]byte
	at    int
}

func (s *stream) reset(l *level, key [][]byte, from start, periods *timeline) {
	s.level, s.key, s.from, s.periods = l, key, from, periods
	s.visited, s.segments, s.page, s.chunk, s.rows, s.at = 0, 0, nil, 0, s.rows[:0], 0
}

func (s *stream) drained() bool { return s.at == len(s.rows) }

// ask adds the request for the stream's next rows, unless it has ended. Each
// asks for more than the last, since the rows so far were not enough.
func (s *stream) ask() error {
	l := s.level
	if s.page == nil {
		if more, err := s.advance(); err != nil || !more {
			return err
		}
	}
	if s.page != nil || s.chunk == 0 {
		s.chunk = max(l.chunk, min(2*s.chunk, bufferRows/len(l.streams)))
	}
	s.arena.reset()
	s.rows, s.at = s.rows[:0], 0
	request := l.run.subrequest(s.statement, s.arguments, s)
	request.PageSize, request.PagingState = s.chunk, s.page
	l.requests = append(l.requests, request)
	return nil
}

// advance moves to the next segment or partition.
func (s *stream) advance() (more bool, err error) {
	l := s.level
	if s.segments == 0 {
		resumes := len(s.from.values) > 0
		if more = s.visited == 0; s.periods != nil {
			s.key[l.period], err = s.periods.at(s.visited)
			more, resumes = s.key[l.period] != nil, resumes && bytes.Equal(s.key[l.period], s.periods.resumed)
		}
		if err != nil || !more {
			return false, err
		}
		if s.visited++; !resumes {
			s.statement, s.arguments = l.whole, l.appendBounds(append(s.arguments[:0], s.key...), l.bounds, l.run.values)
			return true, nil
		}
		s.segments = len(s.from.values)
	}
	s.segments--
	s.statement, err = l.run.home.prepare(l.run.ctx, l.text(l.columns, s.segment(s.segments)))
	return true, err
}

// segment sets the arguments, and returns the conditions, for the rows that
// agree with the start up to a free column and pass it there.
func (s *stream) segment(depth int) []string {
	l, partition := s.level, s.level.Table.Partition
	if l.Scan && depth < len(partition) {
		return s.laterPartitions(partition)
	}
	s.arguments = append(s.arguments[:0], s.key...)
	for i, v := range s.from.values[:depth+1] {
		s.arguments = append(s.arguments, l.free[i].Encode(v))
	}
	c := &l.free[depth]
	op, far := syntax.Greater, []syntax.Operator{syntax.Less, syntax.LessEq}
	if l.descends(depth) {
		op, far = syntax.Less, []syntax.Operator{syntax.Greater, syntax.GreaterEq}
	}
	if s.from.inclusive && depth == len(s.from.values)-1 {
		op = orEqual[op]
	}
	conditions := append(slices.Concat(l.keyConditions(), equalities(l.free[:depth])), condition(c, op))
	for i, b := range l.bounds {
		if depth == 0 && slices.Contains(far, b.op) {
			conditions, s.arguments = append(conditions, condition(c, b.op)), l.appendBounds(s.arguments, l.bounds[i:i+1], l.run.values)
		}
	}
	return conditions
}

var orEqual = map[syntax.Operator]syntax.Operator{syntax.Greater: syntax.GreaterEq, syntax.Less: syntax.LessEq}

// laterPartitions is the last segment of a scan.
func (s *stream) laterPartitions(key []layout.Column) []string {
	s.segments, s.arguments = 0, append(s.arguments[:0], s.from.values[:len(key)]...)
	l := s.level
	conditions := []string{l.bounded() + " > token(?" + strings.Repeat(", ?", len(key)-1) + ")"}
	for i, b := range l.bounds {
		if b.op == syntax.Less || b.op == syntax.LessEq {
			conditions, s.arguments = append(conditions, l.bounded()+" "+b.op.String()+" ?"), l.appendBounds(s.arguments, l.bounds[i:i+1], l.run.values)
		}
	}
	return conditions
}

// Row takes one row of the table. A lone stream pushes it on without a copy,
// unless that would send more requests while this one is running.
func (s *stream) Row(values [][]byte) error {
	l := s.level
	if slices.ContainsFunc(values[l.presence:len(l.columns)], isNull) {
		return nil
	}
	lone := len(l.streams) == 1 && l.index+1 == len(l.run.readers) && len(l.run.fetchers) == 0
	if values = values[:l.presence]; lone {
		l.decoded = append(l.decoded[:0], values...)
		values = l.decoded
	} else {
		values = s.arena.keepRow(values)
	}
	for i, v := range values {
		values[i] = l.columns[i].Decode(v)
	}
	if lone {
		return l.yield(values)
	}
	s.rows = append(s.rows, values)
	return nil
}
