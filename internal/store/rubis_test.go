package store_test

import (
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/design"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/store"
)

// TestRUBiSRequests runs the bidding mix on a hundredth of the model's rows, which
// keeps its fan-outs, and compares the requests sent with the designer's count.
func TestRUBiSRequests(t *testing.T) {
	const transactions, calls = 69.13, 10
	eachTarget(t, func(t *testing.T, target target) {
		db := target.start(t)
		if _, local := db.inner.(backend.Local); local {
			t.Skip("the count is of what a cluster is sent")
		}
		m := db.design(string(must(os.ReadFile("../../examples/rubis/rubis.cql")))).Model
		result, sent := must(design.Design(m)), new(atomic.Int64)
		db.deploy(result.Layout)
		options := store.Simulated(store.Options{Clock: db.now, SweepInterval: -1}, func() {})
		db.Store = must(store.Open(t.Context(), watching{db.inner, func(*backend.Request) { sent.Add(1) }}, result.Layout, options))
		a := &auction{database: db, r: rand.New(rand.NewPCG(1, 1)), model: m, ids: map[string][][]byte{}}
		for _, e := range m.Entities {
			a.load(e)
		}
		var counted, measured float64
		for _, q := range result.Queries {
			before := sent.Load()
			a.call(q.Parsed.Text(), calls)
			mean := float64(sent.Load()-before) / calls
			if counted, measured = counted+q.Requests*q.PerSecond.Value, measured+mean*q.PerSecond.Value; math.Abs(mean-q.Requests) > 0.05 {
				t.Logf("%s sent %.2f requests, and was counted as %.2f", q.Name, mean, q.Requests)
			}
		}
		t.Logf("%.2f requests a transaction, counted as %.2f", measured/transactions, counted/transactions)
		if math.Abs(measured/counted-1) > 0.1 {
			t.Error("they differ by more than 10%")
		}
	})
}

// auction makes up values for RUBiS.
type auction struct {
	*database
	r     *rand.Rand
	model *model.Model
	ids   map[string][][]byte // by entity
}

func (a *auction) load(e *model.Entity) {
	rows := int(e.Rows.Value)
	if rows > 100 {
		rows /= 100
	}
	columns := only(e.Columns, func(c *model.Column) bool { return c.Default == nil })
	list := strings.Join(each(columns, func(c *model.Column) string { return c.Name }), ", ")
	a.call("INSERT INTO "+e.Name+" ("+list+") VALUES (?"+strings.Repeat(", ?", len(columns)-1)+")", rows)
	for _, row := range must(a.send(backend.Request{}, "SELECT id FROM "+e.Name)) {
		a.ids[e.Name] = append(a.ids[e.Name], row[0])
	}
}

// call runs a statement so many times.
func (a *auction) call(text string, times int) {
	stmt, requests := must(a.prepare(text)), make([]backend.Request, times)
	for i := range requests {
		values := each(stmt.Signature().Params, func(p schema.ColumnSpec) []byte { return a.value(p, strings.HasPrefix(text, "SELECT")) })
		requests[i] = backend.Request{Statement: stmt, Values: values, Consistency: backend.LocalQuorum, PageSize: 5000}
	}
	a.Run(a.t.Context(), requests)
	a.Poll(a.t.Context())
	for _, r := range requests {
		if r.Err != nil {
			a.t.Fatalf("%s: %v", text, r.Err)
		}
	}
}

func (a *auction) value(p schema.ColumnSpec, reading bool) []byte {
	entity := p.Table
	for _, e := range a.model.Entities {
		for _, ref := range e.References {
			if ref.Columns[0].Name == p.Name {
				entity = ref.Parent.Name
			}
		}
	}
	switch n := a.r.Int64N(1e9); {
	case p.Type == types.UUID && a.ids[entity] == nil:
		return types.NewUUID()
	case p.Type == types.UUID:
		return oneOf(a.r, a.ids[entity])
	case p.Type == types.Text:
		return []byte("words")
	case p.Type == types.Double:
		return types.Float64(float64(n))
	case reading: // a range that holds every row
		return types.Int64(0)
	default:
		return types.Int64(n)
	}
}
