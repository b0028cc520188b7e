package store

import (
	"bytes"
	"context"
	"math"
	"slices"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/layout"
)

// timeline lists the time buckets that a read visits, in its order. It asks
// the table's directory for them only as they are needed.
type timeline struct {
	level   *level
	starts  [][]byte
	resumed []byte // the bucket in which the last page ended

	arguments [][]byte // of the directory's statement; nil once starts is complete
	page      []byte
}

// directoryPage is how many buckets are asked for at a time.
const directoryPage = 32

var earliest, latest = types.Int64(math.MinInt64), types.Int64(math.MaxInt64)

// newTimeline returns the buckets of the partitions with the given key values.
func (l *level) newTimeline(key [][]byte, from start) *timeline {
	t, bucket, descending := &timeline{level: l}, l.Column(l.period), l.descends(0)
	first, last := l.timeRange(bucket)
	if len(from.values) > 0 {
		if t.resumed = bucket.Start(from.values[0]); descending {
			last = t.resumed
		} else {
			first = t.resumed
		}
	}
	if l.Lower >= 0 && l.Upper >= 0 {
		var few bool
		if t.starts, few = bucket.Starts(first, last); few {
			if descending {
				slices.Reverse(t.starts)
			}
			return t
		}
	}
	t.arguments = append(l.directoryKey(key), first, last)
	return t
}

// timeRange returns the first and last buckets that the read's range touches.
func (l *level) timeRange(bucket *layout.Column) (first, last []byte) {
	first, last = earliest, latest
	for _, b := range l.bounds {
		switch {
		case b.predicate < 0:
		case b.op == syntax.Less:
			last = bucket.StartBefore(l.run.values[b.predicate][0])
		case b.op == syntax.LessEq:
			last = bucket.Start(l.run.values[b.predicate][0])
		default:
			first = bucket.Start(l.run.values[b.predicate][0])
		}
	}
	return first, last
}

func (r *reader) prepareDirectory(ctx context.Context, k *keyspace) (err error) {
	r.directory = k.layout.Directory(r.Table)
	bucket := &r.directory.Clustering[0]
	conditions := append(equalities(r.directory.Partition), condition(bucket, syntax.GreaterEq), condition(bucket, syntax.LessEq))
	r.listPeriods, err = k.prepare(ctx, selectText(r.directory, []*layout.Column{bucket}, conditions)+
		" ORDER BY "+syntax.QuoteName(bucket.Name)+" "+layout.Direction(r.descends(0)))
	return err
}

// directoryKey returns the directory's partition key, which is the table's
// without its buckets.
func (l *level) directoryKey(key [][]byte) (values [][]byte) {
	for _, c := range l.directory.Partition {
		v := zero
		for i, own := range l.Table.Partition {
			if own.Kind == c.Kind && own.Field == c.Field {
				v = c.Encode(key[i])
			}
		}
		values = append(values, v)
	}
	return values
}

// at returns the bucket that comes after so many others, or nil.
func (t *timeline) at(i int) ([]byte, error) {
	for i >= len(t.starts) {
		if t.arguments == nil {
			return nil, nil
		}
		if err := t.readDirectory(); err != nil {
			return nil, err
		}
	}
	return t.starts[i], nil
}

func (t *timeline) readDirectory() error {
	r := t.level.run
	requests := []backend.Request{r.subrequest(t.level.listPeriods, t.arguments, t)}
	requests[0].PageSize, requests[0].PagingState = directoryPage, t.page
	err := runAll(r.ctx, r.runner, requests)
	if t.page = requests[0].Result.PagingState; t.page == nil {
		t.arguments = nil
	}
	return err
}

// Row takes one entry of the directory.
func (t *timeline) Row(values [][]byte) error {
	t.starts = append(t.starts, bytes.Clone(values[0]))
	return nil
}
