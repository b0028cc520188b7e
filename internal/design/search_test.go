package design

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/layout"
	"github.com/partita-db/partita/internal/model"
)

// freshCost prices the chosen options with nothing remembered from earlier steps.
func freshCost(w *workload) float64 {
	for _, e := range w.entities {
		e.stale = true
		for _, s := range e.copies {
			s.stale = true
		}
	}
	return (&search{entities: w.entities}).cost()
}

// exhaust returns the least cost of all combinations of options.
func exhaust(w *workload, rest []*query) float64 {
	if len(rest) == 0 {
		return freshCost(w)
	}
	least := math.Inf(1)
	for _, o := range rest[0].options {
		if o.isOpen() {
			rest[0].choose(o)
			least = min(least, exhaust(w, rest[1:]))
			rest[0].choose(nil)
		}
	}
	return least
}

func TestSearchEqualsExhaustiveSearch(t *testing.T) {
	const models = 300
	compared := 0
	for seed := range uint64(models) {
		g := newGenerator(seed)
		text := g.model(1+g.IntN(3), 3+g.IntN(4), g.IntN(4))
		w := newWorkload(compile(t, text))
		combinations := 1
		for _, q := range w.queries {
			combinations *= len(q.options)
		}
		if combinations > 20_000 {
			continue
		}
		compared++
		want := exhaust(w, w.queries)
		if proven := w.search(); !proven || cheaper(want, freshCost(w)) {
			t.Fatalf("seed %d: cost %g (proven: %t), but %g is possible in\n%s", seed, freshCost(w), proven, want, text)
		}
	}
	if t.Logf("compared %d models", compared); compared < models*8/10 {
		t.Errorf("only %d of %d models were small enough to compare", compared, models)
	}
}

func TestRandomModelsGetSoundDesigns(t *testing.T) {
	for seed := range uint64(300) {
		g := newGenerator(seed)
		g.cycles, g.pins = g.oneIn(2), g.oneIn(2)
		text := g.model(1+g.IntN(5), 1+g.IntN(8), g.IntN(5))
		r := designText(t, text)
		fail := func(format string, args ...any) {
			t.Helper()
			t.Fatalf("seed %d: "+format+"\n%s\n%s", slices.Concat([]any{seed}, args, []any{text, summary(r)})...)
		}
		if summary(r) != summary(designText(t, text)) {
			fail("two runs differ")
		}
		for _, table := range r.Tables {
			if b := bucketsOf(table.Table); table.Largest.Exceeds(Limits) && !g.pins && b.hash < mostBuckets {
				fail("%s passes the limits", table.Name)
			}
		}
		for _, q := range r.Queries {
			if !(q.Requests >= 1) || math.IsInf(q.Cost, 0) || !(q.Cost > 0) {
				fail("%s takes %g requests and costs %g", q.Name, q.Requests, q.Cost)
			}
			if q.Reading != nil && !obeysPins(q.Pins, q.Reading.Plan) {
				fail("%s does not obey its pins", q.Name)
			}
		}
	}
}

// No key of these models has more rows than the most buckets can hold.
func TestHugeModelsKeepTheLimits(t *testing.T) {
	grow := strings.NewReplacer("rows = 5000000 ", "rows = 150000000 ", "BYTES 20000", "BYTES 200", "at timestamp", "at bigint")
	scans := 0
	for seed := range uint64(200) {
		g := newGenerator(seed)
		text := grow.Replace(g.model(1+g.IntN(3), 1+g.IntN(6), g.IntN(3)))
		if seed%2 == 0 {
			text = strings.ReplaceAll(text, "at bigint", "at bigint PER_DAY 86400000")
		}
		r := designText(t, text)
		for _, table := range r.Tables {
			if table.Largest.Exceeds(Limits) {
				t.Fatalf("seed %d: %s passes the limits in\n%s\n%s", seed, table.Name, text, summary(r))
			}
		}
		for _, plan := range r.Layout.Plans {
			scans += bit(plan.Reads[0].Scan)
		}
		stored, err := r.Layout.Encode()
		if err == nil {
			_, err = layout.Decode(stored)
		}
		if _, differences := r.Layout.Adopt(r.Layout); err != nil || differences != nil {
			t.Fatalf("seed %d: the design does not open again: %v %v\n%s", seed, err, differences, text)
		}
	}
	if scans == 0 {
		t.Error("no query was answered by a scan")
	}
}

func obeysPins(pins model.Pins, plan *layout.Plan) bool {
	b := bucketsOf(plan.Reads[0].Table)
	return (pins.Period == "" || pins.Period == b.period) && (pins.Hash == 0 || pins.Hash == b.hash) &&
		(pins.Layout != model.PinCopy || len(plan.Reads) == 1 && len(plan.Fetches) == 0)
}

func benchmarkDesign(b *testing.B, text string) {
	for b.Loop() {
		designText(b, text)
	}
}

func BenchmarkRUBiS(b *testing.B) { benchmarkDesign(b, example(b, "rubis")) }

func Benchmark50Entities500Queries(b *testing.B) {
	benchmarkDesign(b, newGenerator(1).model(50, 400, 100))
}

// All of an entity's queries can share its tables, so few entities are harder.
func Benchmark5Entities500Queries(b *testing.B) {
	benchmarkDesign(b, newGenerator(1).model(5, 400, 100))
}
