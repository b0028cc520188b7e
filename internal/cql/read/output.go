package read

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/eval"
	"github.com/partita-db/partita/internal/cql/query"
	"github.com/partita-db/partita/internal/cql/rowkey"
)

// output turns the rows that pass a statement's tests into one page of results.
type output struct {
	stmt      *Statement
	env       *eval.Env
	req       *backend.Request
	projector *eval.Projector
	sorter    sorter
	resume    position

	aggregating bool
	pageSize    int // zero for none
	accepted    int // rows taken in

	// Counts of result rows, which with GROUP BY are groups.
	remaining, delivered      int
	perPartition, inPartition int

	// The group being aggregated, and the position of its latest row.
	open              bool
	group, next, last []byte
	lastInPartition   int
}

func (o *output) begin(stmt *Statement, env *eval.Env, req *backend.Request, empty bool) (err error) {
	plan := stmt.plan
	o.stmt, o.env, o.req = stmt, env, req
	o.aggregating = plan.Selection.Aggregates || plan.Group != nil
	o.pageSize, o.accepted, o.delivered, o.open = max(req.PageSize, 0), 0, 0, false
	if o.remaining, o.perPartition, err = plan.Limits(env); err != nil {
		return err
	}
	if err := cmp.Or(plan.CheckSelectors(env), o.sorter.begin(o, empty)); err != nil {
		return err
	}
	o.resume = position{}
	if len(req.PagingState) > 0 && !o.sorter.active {
		if o.resume, err = decodePosition(plan.Table, req.PagingState); err != nil {
			return err
		}
		o.remaining = min(o.remaining, o.resume.remaining)
	}
	if o.aggregating && plan.Where.Scans() {
		o.warn("Aggregation query used without partition key")
	} else if o.aggregating && plan.Where.ListsPartitions() {
		o.warn("Aggregation query used on multiple partition keys (IN restriction)")
	}
	if o.projector = stmt.idle.Swap(nil); o.projector == nil {
		o.projector = plan.Selection.NewProjector()
	}
	if o.aggregating {
		o.projector.Reset()
	}
	return nil
}

// serialOverSeveral reports whether Cassandra would have to make one serial read
// of several partitions. When it pages or aggregates, it takes them one by one.
func (o *output) serialOverSeveral(t *query.Target) bool {
	level := o.req.Consistency
	return (level == backend.Serial || level == backend.LocalSerial) && len(t.Partitions) > 1 && !t.Idle &&
		!o.aggregating && (o.pageSize == 0 || o.resume.partition == nil && o.remaining <= o.pageSize)
}

func (o *output) warn(text string) { o.req.Result.Warnings = append(o.req.Result.Warnings, text) }

// enter starts a partition, and returns the last suffix that an earlier page
// read from it, if any.
func (o *output) enter(partition []byte) []byte {
	if o.resume.partition != nil && bytes.Equal(partition, o.resume.partition) {
		o.inPartition = o.resume.inPartition
		return o.resume.suffix
	}
	o.inPartition = 0
	return nil
}

func (o *output) partitionFull() bool { return o.inPartition >= o.perPartition }

// accept takes one row. It returns errPartitionDone or errDone when it wants no
// more from the partition, or at all.
func (o *output) accept(row *eval.Row, partition, suffix []byte) error {
	o.accepted++
	if o.aggregating {
		return o.aggregate(row, partition, suffix)
	}
	if o.sorter.active {
		if ranked, err := o.sorter.rank(row); !ranked {
			return err
		}
	}
	values, err := o.projector.Project(o.env, row)
	if err != nil {
		return err
	}
	o.inPartition++
	if err := o.deliver(values, o.inPartition, partition, suffix); err != nil {
		return err
	}
	if o.partitionFull() || o.stmt.plan.Distinct {
		return errPartitionDone
	}
	return nil
}

func (o *output) aggregate(row *eval.Row, partition, suffix []byte) error {
	if group := o.stmt.plan.Group; group != nil {
		if err := o.groupKey(group, row, partition, suffix); err != nil {
			return err
		}
		if !o.open || !bytes.Equal(o.next, o.group) {
			if err := o.startGroup(row); err != nil {
				return err
			}
		}
		o.last, o.lastInPartition = append(append(o.last[:0], partition...), suffix...), o.inPartition
	}
	if err := o.projector.Add(o.env, row); err != nil || !o.stmt.plan.Distinct {
		return err
	}
	return errPartitionDone
}

// groupKey sets o.next to bytes that all rows of this row's group share.
func (o *output) groupKey(group *query.Group, row *eval.Row, partition, suffix []byte) (err error) {
	o.next = append(o.next[:0], partition...)
	if suffix[0] == rowkey.StaticMark {
		return nil
	}
	for i, c := range o.stmt.plan.Table.Clustering[:group.Depth] {
		if i < group.Depth-1 || group.Last == nil {
			o.next = c.Type.AppendKey(o.next, row.Values[c.Position])
			continue
		}
		v, err := group.Last.Eval(o.env, row)
		o.next = append(o.next, v...)
		return err
	}
	return nil
}

func (o *output) startGroup(first *eval.Row) error {
	if o.open {
		if err := o.finishGroup(); err != nil {
			return err
		}
	}
	if o.partitionFull() {
		return errPartitionDone
	}
	o.inPartition++
	o.open, o.group, o.next = true, o.next, o.group
	if o.sorter.active {
		_, err := o.sorter.rank(first)
		return err
	}
	return nil
}

func (o *output) finishGroup() error {
	o.open = false
	values, err := o.projector.Finish(o.env)
	if err == nil {
		err = o.deliver(values, o.lastInPartition, o.last, nil)
	}
	o.projector.Reset()
	return err
}

// deliver sends one result row, made from the rows up to a given key.
func (o *output) deliver(values [][]byte, inPartition int, key, rest []byte) error {
	if o.sorter.active {
		return o.sorter.add(values)
	}
	if err := o.send(values); err != nil {
		return err
	}
	o.delivered++
	switch o.remaining--; {
	case o.remaining == 0:
		return errDone
	case o.delivered == o.pageSize:
		o.req.Result.PagingState = encodePosition(o.remaining, inPartition, key, rest)
		return errDone
	}
	return nil
}

func (o *output) send(values [][]byte) error {
	if o.req.Sink == nil {
		return nil
	}
	return o.req.Sink.Row(values)
}

// end sends what was held back until the walk was over.
func (o *output) end() (err error) {
	if o.open || o.aggregating && o.stmt.plan.Group == nil {
		o.pageSize = 0 // nothing follows
		if err = o.finishGroup(); errors.Is(err, errDone) {
			err = nil
		}
	}
	o.stmt.idle.Store(o.projector)
	if err == nil && o.sorter.active {
		err = o.sorter.flush(o)
	}
	return err
}
