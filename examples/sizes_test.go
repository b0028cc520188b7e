package examples

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/design"
	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/store"
)

// The examples have up to billions of rows. So that this test takes seconds, it
// shrinks each entity and the limits, keeps the growth, and sharpens the skew.
const (
	rowsAtHorizon = 2000
	shortList     = 100 // an entity of no more rows keeps them
	// Smaller partitions than this differ from any estimate by chance alone.
	leastCompared = 40
)

var shrunkLimits = design.Size{Rows: 300, Cells: 500, Bytes: 100e6}

func TestLargestPartitionsMatchTheEstimates(t *testing.T) {
	defer func(real design.Size) { design.Limits = real }(design.Limits)
	design.Limits = shrunkLimits
	compared, worst := 0, 0.0
	forEach(t, func(t *testing.T, _ string, m *model.Model) {
		g := &generator{Rand: rand.New(rand.NewPCG(1, 2)), plans: shrink(m), rows: map[*model.Entity][][][]byte{}}
		r := designOf(t, m)
		s := deploy(t, r)
		for _, e := range m.ParentsFirst() {
			insert(t, s, m, e, g.generate(t, e))
		}
		for _, table := range r.Tables {
			if table.Largest.Rows < leastCompared || table.Purpose == layout.Directory {
				continue
			}
			want, got := table.Largest, largestPartition(t, s, m, table.Table)
			off := max(apart(got.Rows, want.Rows), apart(got.Cells, want.Cells), apart(got.Bytes, want.Bytes))
			if compared, worst = compared+1, max(worst, off); off > 0.25 {
				t.Errorf("%s: the largest partition is %+v, and the estimate %+v", table.Name, got, want)
			}
		}
	})
	t.Logf("%d tables compared; the furthest is %.0f%% from its estimate", compared, 100*worst)
}

func apart(got, want float64) float64 { return math.Abs(got-want) / max(1, want) }

// plan says what to generate for an entity.
type plan struct {
	rows   int
	days   float64                   // that its times cover
	common map[*model.Column]float64 // the share of the rows that have the commonest value
}

func shrink(m *model.Model) map[*model.Entity]*plan {
	const horizon = design.HorizonYears * 365
	plans := map[*model.Entity]*plan{}
	for _, e := range m.ParentsFirst() {
		p := &plan{rows: int(e.Rows.Value), days: horizon, common: map[*model.Column]float64{}}
		plans[e] = p
		if p.rows > shortList {
			final := e.Rows.Value + e.RowsPerDay.Value*horizon
			if e.TTL > 0 {
				final = e.Rows.Value
			}
			if e.RowsPerDay.Value > 0 {
				p.days = final / e.RowsPerDay.Value
			}
			p.rows = rowsAtHorizon
			e.Rows.Value *= rowsAtHorizon / final
			e.RowsPerDay.Value *= rowsAtHorizon / final
		}
		for _, c := range e.Columns {
			switch r, _ := c.Reference(); {
			case r != nil && plans[r.Parent].rows > shortList:
				p.common[c] = 0.1
			case r != nil, !c.Distinct.Assumed && !c.IsTime() && slices.Index(e.Key, c) <= 0:
				p.common[c] = 0.4
				c.Distinct.Value = min(c.Distinct.Value, 100)
			default: // it gets a value for each row
				c.Distinct = model.Figure{Assumed: true}
				continue
			}
			c.Largest = model.Figure{Value: p.common[c] * e.Rows.Value}
		}
	}
	return plans
}

type generator struct {
	*rand.Rand
	plans map[*model.Entity]*plan
	rows  map[*model.Entity][][][]byte // values by Column.Index
}

// generate draws each column by itself, then swaps values between rows until no
// key repeats. That keeps every value's count.
func (g *generator) generate(t *testing.T, e *model.Entity) [][][]byte {
	rows := make([][][]byte, g.plans[e].rows)
	for _, c := range e.Columns {
		for i, n := range g.Perm(len(rows)) {
			rows[i] = append(rows[i], g.draw(c, n))
		}
	}
	keys := [][]*model.Column{e.Key}
	for _, u := range e.Uniques {
		keys = append(keys, u.Columns)
	}
	for _, key := range keys {
		for tries := 0; g.separate(rows, key); tries++ {
			if tries == 1000 {
				t.Fatalf("%s has too few values to keep its keys apart", e.Name)
			}
		}
	}
	g.rows[e] = rows
	return rows
}

// separate reports whether it found a repeated key.
func (g *generator) separate(rows [][][]byte, key []*model.Column) (found bool) {
	seen := map[string]bool{}
	for _, row := range rows {
		var id []byte
		for _, c := range key {
			id = types.AppendPart(id, row[c.Index])
		}
		if seen[string(id)] {
			other, i := rows[g.IntN(len(rows))], key[g.IntN(len(key))].Index
			row[i], other[i], found = other[i], row[i], true
		}
		seen[string(id)] = true
	}
	return found
}

// draw returns the nth of a column's values. A skewed column gives its share to one
// value, and the rest to the others, each less likely than the one before.
func (g *generator) draw(c *model.Column, n int) []byte {
	p := g.plans[c.Entity]
	share, skewed := p.common[c]
	if !skewed {
		return value(c.Type, n, int(c.Bytes.Value), time.Duration(float64(n)/float64(p.rows)*p.days*24*float64(time.Hour)))
	}
	r, key := c.Reference()
	choices := int(c.Distinct.Value)
	if r != nil {
		choices = len(g.rows[r.Parent])
	}
	rank := 0
	if float64(n) >= share*float64(p.rows) {
		rank = 1 + int(math.Pow(g.Float64(), 1.5)*float64(choices-1))
	}
	if r != nil {
		return g.rows[r.Parent][rank][key.Index]
	}
	return value(c.Type, rank, int(c.Bytes.Value), 0)
}

var epoch = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

// value makes the nth value of a type, near the given size, and for a time at the
// given distance from the epoch.
func value(t *types.Type, n, size int, since time.Duration) []byte {
	at := epoch.Add(since)
	switch t.Kind {
	case types.KindText:
		return fmt.Appendf(nil, "%0*d", size, n)
	case types.KindTimestamp:
		return types.Int64(at.UnixMilli())
	case types.KindDate:
		return binary.BigEndian.AppendUint32(nil, uint32(1<<31+at.Unix()/model.SecondsPerDay))
	case types.KindTimeUUID:
		return types.MinTimeUUID(at.UnixMilli())
	case types.KindUUID:
		return binary.BigEndian.AppendUint64([]byte{0, 0, 0, 0, 0, 0, 0x40, 0}, 1<<63|uint64(n))
	}
	if t.Width() > 0 {
		return types.Int64(int64(n))[8-t.Width():]
	}
	var parts [][]byte
	for _, part := range t.Elems {
		parts = append(parts, value(part, n, size/len(t.Elems)-4, since))
	}
	return t.Join(nil, parts)
}

func insert(t *testing.T, s *store.Store, m *model.Model, e *model.Entity, rows [][][]byte) {
	var names []string
	for _, c := range e.Columns {
		names = append(names, syntax.QuoteName(c.Name))
	}
	parsed, err := syntax.Parse(fmt.Sprintf("INSERT INTO %s (%s) VALUES (?%s)", e.Name, strings.Join(names, ", "), strings.Repeat(", ?", len(names)-1)))
	check(t, err)
	statement, err := s.Prepare(t.Context(), m.Keyspace, parsed)
	check(t, err)
	requests := make([]backend.Request, len(rows))
	for i, row := range rows {
		requests[i] = backend.Request{Statement: statement, Values: row, Consistency: backend.One}
	}
	s.Run(t.Context(), requests)
	for _, r := range requests {
		check(t, r.Err)
	}
}

// largestPartition reads a table back and applies the size formula to what it holds.
func largestPartition(t *testing.T, s *store.Store, m *model.Model, table *layout.Table) (largest design.Size) {
	columns := strings.Join(layout.QuotedNames(table.All()), ", ")
	stored, err := backend.Exec(t.Context(), s, m.Keyspace, "SELECT "+columns+" FROM "+table.Name)
	check(t, err)
	sizes := map[string]design.Size{}
	for _, row := range stored.Rows {
		key := string(slices.Concat(row[:len(table.Partition)]...))
		size := sizes[key]
		size.Rows++
		for i, c := range table.All() {
			if c.Name == layout.VersionColumn || c.Name == layout.IntentColumn { // which only a cluster fills
				row[i] = make([]byte, c.Type.Width())
			}
		}
		size.Bytes += float64(len(slices.Concat(row[len(table.Partition):]...)))
		for _, v := range row[len(table.Key()):] {
			if v != nil {
				size.Cells, size.Bytes = size.Cells+1, size.Bytes+8
			}
		}
		if sizes[key] = size; size.Rows > largest.Rows {
			largest = size
			largest.Bytes += float64(len(key))
		}
	}
	return largest
}
