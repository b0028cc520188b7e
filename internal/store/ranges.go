package store

import (
	"context"
	"slices"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/scan"
)

// prepareRanges readies a scan that can read several ranges of tokens at a time.
func (s *selectStatement) prepareRanges(ctx context.Context) (err error) {
	if r := s.readers[0]; s.plan.ScansAtOnce() && len(r.bounds) == 0 {
		s.ranges, err = s.home.prepare(ctx, r.text(r.columns, []string{scan.Condition(layout.QuotedNames(r.Table.Partition))}))
	}
	return err
}

// readRanges pushes on every row of the table.
func (r *selectRun) readRanges() error {
	l := &r.levels[0]
	l.reader, l.run = r.readers[0], r
	s := scan.Scan{Runner: rangeRunner{r}, Statement: r.ranges}
	return unplaced(s.InOrder(r.ctx, func(rows [][][]byte, _ float64) error {
		for _, row := range rows {
			if slices.ContainsFunc(row[l.presence:len(l.columns)], isNull) {
				continue
			}
			for i, v := range row[:l.presence] {
				row[i] = l.columns[i].Decode(v)
			}
			if err := l.yield(row); err != nil {
				return err
			}
		}
		return nil
	}))
}

// rangeRunner sends requests on a run's behalf, but past its session, which is
// for one goroutine.
type rangeRunner struct{ run *selectRun }

func (rr rangeRunner) Run(ctx context.Context, requests []backend.Request) {
	terms := rr.run.subrequest(nil, nil, nil)
	for i := range requests {
		requests[i].Consistency, requests[i].NowSeconds, requests[i].Ordered = terms.Consistency, terms.NowSeconds, terms.Ordered
	}
	rr.run.home.inner.Run(ctx, requests)
}
