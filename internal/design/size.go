package design

import (
	"math"
	"slices"

	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
)

const (
	cellOverhead = 8 // bytes, for a cell's timestamp
	// A partition is hot past these rates, a second. Compare-and-sets on one
	// partition wait for each other, whichever rows they are for.
	hotRequests       = 1000
	hotCompareAndSets = 50
	// A read asks every hash bucket, so a table has more than manyBuckets only if
	// nothing else keeps the limits.
	manyBuckets = model.MaxHashBuckets
	mostBuckets = 16 * manyBuckets
)

// width is the size of a table's rows.
type width struct {
	key   float64 // bytes of the partition key
	bytes float64 // of a row's clustering and regular values
	cells float64
}

func (w width) rowBytes() float64 { return w.bytes + cellOverhead*w.cells }

// written returns the bytes that one row takes with its partition key.
func (w width) written() float64 { return w.key + w.rowBytes() }

func (w width) size(rows float64) Size {
	return Size{Rows: rows, Cells: rows * w.cells, Bytes: w.key + rows*w.rowBytes()}
}

// capacity returns the most rows that a partition can hold within the limits.
func (w width) capacity() float64 {
	return max(1, math.Floor(min(Limits.Rows, Limits.Cells/w.cells, (Limits.Bytes-w.key)/w.rowBytes())))
}

func (w width) with(c layout.Column) width {
	w.bytes += columnBytes(c)
	w.cells++
	return w
}

// widthOf measures a table, leaving out the columns that are normally null.
func widthOf(t *layout.Table) width {
	var w width
	for _, c := range t.Partition {
		w.key += columnBytes(c)
	}
	for _, c := range t.Clustering {
		w.bytes += columnBytes(c)
	}
	for _, c := range t.Columns {
		unused := c.Kind == layout.Expiry && t.Entity.TTL == 0 ||
			c.Kind == layout.Protocol && (c.Name == layout.OldKeysColumn || c.Name == layout.PendingColumn)
		if !unused {
			w = w.with(c)
		}
	}
	return w
}

func columnBytes(c layout.Column) float64 {
	switch c.Kind {
	case layout.Value, layout.Element, layout.MapKey:
		return c.Field.Column.Bytes.Value / elements(c)
	case layout.HashBucket, layout.Constant:
		return 4
	case layout.Live, layout.Protocol:
		return float64(c.Type.Width())
	default:
		return 8
	}
}

// buckets says how a table's partitions are cut.
type buckets struct {
	period model.Period
	hash   int // 1 for none
}

func bucketsOf(t *layout.Table) buckets {
	b := buckets{hash: 1}
	if c := t.Bucket(layout.TimeBucket); c != nil {
		b.period = c.Period
	}
	if c := t.Bucket(layout.HashBucket); c != nil {
		b.hash = c.Buckets
	}
	return b
}

// spread is how a table's rows fall into partitions, before any bucket.
type spread struct {
	total float64  // rows of the table
	rows  estimate // of a partition
	// days is the time that the first clustering column covers, if the table may
	// have time buckets of it, and otherwise 0.
	days float64
	// step is the days from one value of that column to the next, within which no
	// bucket can cut.
	step float64
	// peak is the least share of a partition that the fullest time bucket has,
	// because that many rows have one and the same time.
	peak float64
}

func isBucket(c layout.Column) bool {
	return c.Kind == layout.TimeBucket || c.Kind == layout.HashBucket || c.Kind == layout.Constant
}

// naturalKey returns the partition key without its buckets.
func naturalKey(t *layout.Table) []layout.Column {
	return slices.DeleteFunc(slices.Clone(t.Partition), isBucket)
}

func spreadOver(t *layout.Table, timed bool) spread {
	key := naturalKey(t)
	s := spread{total: totalRows(t.Entity), rows: rowsSharing(t.Entity, key)}
	for _, c := range key {
		s.total *= elements(c)
	}
	if timed {
		f := t.Clustering[0].Field
		s.days = daysCovered(f, key)
		if f.Column.Type.Kind == types.KindDate {
			s.step = 1
		} else if f.Column.PerDay > 0 {
			s.step = 1 / f.Column.PerDay
		}
		if !f.Column.Largest.Assumed {
			s.peak = share(f.Column)
		}
	}
	return s
}

// cut returns the rows of one bucket.
func (s spread) cut(b buckets) estimate {
	rows := s.rows
	if b.period != "" {
		part := min(1, max(b.period.Days(), s.step)/s.days)
		rows = estimate{rows.mean * part, rows.worst * max(part, s.peak)}
	}
	if b.hash > 1 {
		// A hash does not divide evenly: allow three standard deviations.
		even := rows.scaled(1 / float64(b.hash))
		rows = estimate{even.mean, min(rows.worst, even.worst+3*math.Sqrt(even.worst))}
	}
	return estimate{max(1, rows.mean), max(1, math.Ceil(rows.worst-1e-6))}
}

// heat returns how many times over the busiest partition is hot, when the table
// takes so many requests a second and a partition can take limit.
func (s spread) heat(perSecond, limit float64) float64 {
	return perSecond * s.rows.worst / s.total / limit
}

// fit returns the fewest buckets that keep a table within the limits and cool.
// Time buckets come first where they are possible, because they go on bounding a
// partition after the horizon and a read visits only those that it needs.
func (s spread) fit(w width, heat float64) buckets {
	capacity := w.capacity()
	b := buckets{hash: 1}
	if s.days > 0 {
		for _, p := range model.Periods {
			if s.cut(b).worst <= capacity || p.Days() < s.step || p == model.Hour && s.tooManyHours(capacity) {
				break
			}
			b.period = p
		}
	}
	if rows := s.cut(b).worst; rows > capacity {
		// Solve even + 3*sqrt(even) = capacity for the rows of an even share.
		root := (math.Sqrt(9+4*capacity) - 3) / 2
		b.hash = int(min(mostBuckets, math.Ceil(rows/(root*root))))
	}
	b.hash = max(b.hash, int(math.Ceil(min(heat, s.rows.worst, manyBuckets))))
	return b
}

// tooManyHours reports whether the directory of hourly buckets would itself pass
// the limits, where hash buckets within each day would keep them.
func (s spread) tooManyHours(capacity float64) bool {
	return min(s.days*24, s.rows.worst) > Limits.Rows && s.cut(buckets{model.Day, manyBuckets}).worst <= capacity
}

// bucketed returns a copy of a table with the given buckets.
func bucketed(t layout.Table, b buckets) *layout.Table {
	t.Partition = naturalKey(&t)
	if b.period != "" {
		t.Partition = append(t.Partition, layout.TimeBucketOf(t.Clustering[0].Field, b.period))
	}
	if b.hash > 1 {
		t.Partition = append(t.Partition, layout.Column{Kind: layout.HashBucket, Buckets: b.hash})
	}
	return &t
}

// linkSpread returns how the links of a reference fall into partitions.
func linkSpread(r *model.Reference) spread {
	return spreadOver(&layout.Table{Entity: r.Child, Partition: layout.Values(model.Fields(r.Columns)...)}, false)
}

// linkWidth returns the size of a link, which holds only the child's key.
func linkWidth(r *model.Reference) width {
	return widthOf(&layout.Table{Clustering: layout.Values(model.Fields(r.Child.Key)...)})
}
