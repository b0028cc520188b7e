package store

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/rowkey"
)

// sorter picks a page's results from rows that come in no useful order. It
// keeps the lowest keys above the last page's, and never more than twice a page.
//
// That works for groups too. A group is dropped only when a page of lower keys
// is known, so none that is finally sent has missed a row.
type sorter struct {
	output       *output
	size         int
	after, below []byte // the keys that may be in the page lie between; below may be nil
	results      map[string]sorted
	key          []byte
	held         holding
}

// sorted is a result row, or a group that is being folded into one.
type sorted struct {
	values [][]byte
	group  *eval.Projector
}

// groupOverhead is about what a group's running aggregates take.
const groupOverhead = 512

func (r sorted) size(key int) int {
	if r.group != nil {
		return key + groupOverhead
	}
	return key + sizeOf(r.values)
}

func (s *sorter) begin(o *output, after []byte) {
	s.held = 0
	s.output, s.size, s.after, s.below, s.results = o, min(o.remaining, o.room), after, nil, map[string]sorted{}
}

func (s *sorter) add(row *eval.Row) error {
	r := s.output.run
	if s.key = appendSortKey(s.key[:0], r.sortBy, row.Values); !s.wantsKey() {
		return nil
	}
	result, known := s.results[string(s.key)]
	if !r.plan.Query.Aggregates {
		values, err := r.projector.Project(&r.env, row)
		return cmp.Or(err, s.keep(sorted{values: backend.CloneRow(values)}))
	}
	if !known {
		result.group = r.selection.NewProjector()
		if err := s.keep(result); err != nil {
			return err
		}
	}
	return result.group.Add(&r.env, row)
}

// appendSortKey appends bytes that sort as the row does under an order.
func appendSortKey(key []byte, order []sortKey, row [][]byte) []byte {
	for _, part := range order {
		start := len(key)
		if key = part.typ.AppendKey(key, row[part.slot]); part.descending {
			rowkey.Invert(key[start:])
		}
	}
	return key
}

// wantsKey reports whether a result with the current key may be in the page.
func (s *sorter) wantsKey() bool {
	return bytes.Compare(s.key, s.after) > 0 && (s.below == nil || bytes.Compare(s.key, s.below) < 0)
}

func (s *sorter) keep(result sorted) error {
	if s.results[string(s.key)] = result; len(s.results)/2 >= s.size {
		dropped := slices.Sorted(maps.Keys(s.results))[s.size:]
		s.below = []byte(dropped[0])
		for _, key := range dropped {
			s.held -= holding(s.results[key].size(len(key)))
			delete(s.results, key)
		}
	}
	return s.held.add(result.size(len(s.key)))
}

func (s *sorter) flush() (err error) {
	results := s.results
	s.results = nil
	for _, key := range slices.Sorted(maps.Keys(results)) {
		result := results[key]
		if result.group != nil {
			if result.values, err = result.group.Finish(&s.output.run.env); err != nil {
				return err
			}
		}
		if err := s.output.emit(result.values, func(state []byte) []byte { return append(state, key...) }); err != nil {
			return err
		}
	}
	return nil
}
