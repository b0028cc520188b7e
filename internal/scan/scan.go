// Package scan reads whole tables by ranges of tokens, several ranges at a time
// and a page at a time, so that memory does not grow with the table.
package scan

import (
	"context"
	"math"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/types"
)

// Range is the partitions whose tokens lie from First to Last, both included.
type Range struct{ First, Last int64 }

// Split divides the ring into n ranges of equal width, in order.
func Split(n int) []Range {
	ranges, width := make([]Range, n), math.MaxUint64/uint64(n)
	for i := range ranges {
		first := math.MinInt64 + int64(uint64(i)*width)
		ranges[i] = Range{first, first + int64(width) - 1}
	}
	ranges[n-1].Last = math.MaxInt64
	return ranges
}

// Condition returns the text of the WHERE conditions that a Scan binds to a
// Range, given the quoted names of a table's partition key.
func Condition(partitionKey []string) string {
	token := "token(" + strings.Join(partitionKey, ", ") + ")"
	return token + " >= ? AND " + token + " <= ?"
}

// Scan is a SELECT whose only markers are those of Condition.
type Scan struct {
	Runner      backend.Runner
	Statement   backend.Statement
	Consistency backend.Consistency
	PageSize    int
}

// Pages visits a range's rows in order. The visitor may keep them.
func (s Scan) Pages(ctx context.Context, r Range, visit func(rows [][][]byte) error) error {
	bound := backend.Bound{Statement: s.Statement, Values: [][]byte{types.Int64(r.First), types.Int64(r.Last)}}
	for state := []byte(nil); ctx.Err() == nil; {
		var page backend.Table
		requests := []backend.Request{{Bound: bound, Consistency: s.Consistency, PageSize: s.PageSize, PagingState: state, Sink: &page}}
		s.Runner.Run(ctx, requests)
		err := requests[0].Err
		if err == nil && len(page.Rows) > 0 { // an empty page need not be the last
			err = visit(page.Rows)
		}
		if state = requests[0].Result.PagingState; err != nil || state == nil {
			return err
		}
	}
	return ctx.Err()
}

// Each visits the pages of all the ranges, with so many ranges under way at a
// time. The first failure ends them all.
func (s Scan) Each(ctx context.Context, ranges []Range, atOnce int, visit func(rows [][][]byte) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for _, r := range ranges {
		group.Go(func() error { return s.Pages(ctx, r, visit) })
	}
	return group.Wait()
}
