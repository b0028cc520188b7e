package store

import (
	"slices"
	"strings"

	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
)

// slicer turns a layout.Read into the clauses and values of a statement that
// reads one slice of one partition.
type slicer struct {
	*layout.Read
	// inputs has, for each bucket that is computed, where its inputs are in Key.
	inputs [][]int
	bounds []bound // on the first free column, or of a scan on the token
}

// bound is one end of a range.
type bound struct {
	op syntax.Operator
	// predicate has the bound's value. If it is -1 the value is null: a range
	// that is open below must still leave out the rows that have null.
	predicate int
}

func newSlicer(q *model.Select, read *layout.Read) slicer {
	s := slicer{Read: read, inputs: make([][]int, len(read.Key))}
	for i, b := range read.Key {
		switch c := read.Column(i); {
		case b != layout.Computed:
		case c.Kind == layout.TimeBucket:
			s.inputs[i] = []int{s.keyIndex(c.Field)}
		case c.Kind == layout.HashBucket:
			for _, f := range model.Fields(read.Table.Entity.Key) {
				s.inputs[i] = append(s.inputs[i], s.keyIndex(f))
			}
		}
	}
	for _, i := range []int{read.Lower, read.Upper} {
		if i >= 0 {
			s.bounds = append(s.bounds, bound{q.Where[i].Op, i})
		}
	}
	for i, r := range q.Tokens {
		s.bounds = append(s.bounds, bound{r.Op, len(q.Where) + i})
	}
	if read.Lower < 0 && read.Upper >= 0 && read.Free()[0].KeepsNull() {
		s.bounds = append(s.bounds, bound{syntax.Greater, -1})
	}
	return s
}

// keyIndex returns where Key has one of the table's fields, or -1.
func (s *slicer) keyIndex(f model.Field) int {
	for i := range s.Key {
		if c := s.Column(i); c.Kind == layout.Value && c.Field == f {
			return i
		}
	}
	return -1
}

func (s *slicer) keyConditions() []string { return equalities(s.Table.Key()[:len(s.Key)]) }

// conditions returns the WHERE clause of the whole slice.
func (s *slicer) conditions() []string {
	conditions := s.keyConditions()
	for _, b := range s.bounds {
		conditions = append(conditions, s.bounded()+" "+b.op.String()+" ?")
	}
	return conditions
}

// bounded returns the text of what the bounds are on.
func (s *slicer) bounded() string {
	if s.Scan {
		return "token(" + strings.Join(layout.QuotedNames(s.Table.Partition), ", ") + ")"
	}
	return syntax.QuoteName(s.Free()[0].Name)
}

func (s *slicer) text(columns []*layout.Column, conditions []string) string {
	text := selectText(s.Table, columns, conditions)
	if s.Reversed {
		first := s.Table.Clustering[0]
		text += " ORDER BY " + syntax.QuoteName(first.Name) + " " + layout.Direction(!first.Descending)
	}
	return text
}

// appendKey appends the stored form of a key whose fields have the given
// values. It leaves null the buckets that are each to be visited.
func (s *slicer) appendKey(dst, values [][]byte) [][]byte {
	for i, b := range s.Key {
		var v []byte
		switch c := s.Column(i); {
		case b == layout.Every:
		case b != layout.Computed:
			v = c.Encode(values[i])
		case c.Kind == layout.TimeBucket:
			v = c.Start(values[s.inputs[i][0]])
		case c.Kind == layout.HashBucket:
			identity := make([][]byte, 0, 4)
			for _, at := range s.inputs[i] {
				identity = append(identity, values[at])
			}
			v = c.Hash(s.Table.Entity, identity)
		default:
			v = zero
		}
		dst = append(dst, v)
	}
	return dst
}

func (s *slicer) appendBounds(dst [][]byte, bounds []bound, values [][][]byte) [][]byte {
	for _, b := range bounds {
		var v []byte
		if b.predicate >= 0 {
			v = values[b.predicate][0]
		}
		if !s.Scan {
			v = s.Free()[0].Encode(v)
		}
		dst = append(dst, v)
	}
	return dst
}

// presences returns the columns that are null in the rows to pass over: those
// that lack an ancestor which the query joins and, on a cluster, the markers of
// rows that are gone.
func (k *keyspace) presences(q *model.Select, read *layout.Read) []*layout.Column {
	columns := k.liveness(read.Table)
	for i := range read.Table.Columns {
		if c := &read.Table.Columns[i]; c.Kind == layout.Presence && slices.ContainsFunc(q.Joins, func(p model.Path) bool {
			local, ok := read.Within(p)
			return ok && local == c.Field.Path
		}) {
			columns = append(columns, c)
		}
	}
	return columns
}

// liveness returns the column that tells a table's rows from markers, if it can
// hold any.
func (k *keyspace) liveness(t *layout.Table) []*layout.Column {
	if c := t.Regular(layout.Live); c != nil && k.protocol != nil && k.layout.Upkeeps[t.Entity].Path != layout.Plain {
		return []*layout.Column{c}
	}
	return nil
}
