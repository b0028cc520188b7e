package sample_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/partita-db/partita/internal/bulk"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/sample"
)

func measure(t *testing.T, entity, file string) (*model.Entity, string) {
	t.Helper()
	m, errs := model.Declare("m.cql", entity)
	if errs != nil {
		t.Fatal(errs)
	}
	s, err := sample.Read(t.Context(), m.Entities[0], "f.csv", strings.NewReader(file), bulk.Options{})
	if err != nil {
		t.Fatal(err)
	}
	notes := sample.Apply([]*sample.Sample{s})
	m.AssumeFigures()
	return m.Entities[0], notes[0]
}

func near(t *testing.T, name string, got model.Figure, want, tolerance float64) {
	t.Helper()
	if !got.Sampled || math.Abs(got.Value-want) > want*tolerance {
		t.Errorf("%s is %+v, want a sampled %g", name, got, want)
	}
}

func TestAWholeFileIsCountedExactly(t *testing.T) {
	e, _ := measure(t, "CREATE ENTITY e (id int PRIMARY KEY, city text, tags set<text>, bio text, born date)",
		"id,city,tags,born\n1,ab,\"{'x', 'yy'}\",1990-01-01\n2,ab,{'x'},2000-01-01\n3,abcde,,\n4,,,\n")
	city, tags := e.Column("city"), e.Column("tags")
	near(t, "rows", e.Rows, 4, 0)
	near(t, "bytes", city.Bytes, 3, 0)
	near(t, "distinct", city.Distinct, 2, 0)
	near(t, "largest", city.Largest, 2, 0)
	near(t, "a set's bytes", tags.Bytes, 2, 0)
	near(t, "distinct elements", tags.Distinct, 2, 0)
	near(t, "the commonest element", tags.Largest, 2, 0)
	if !e.Column("bio").Bytes.Assumed || !e.RowsPerDay.Assumed {
		t.Error("a figure was taken from a column that does not show it")
	}
}

// population returns every step-th of 200,000 rows made over 200 days, and the
// true figures of their skewed column.
func population(step int) (file string, distinct, largest float64) {
	random := rand.New(rand.NewPCG(1, 2))
	zipf, counts := rand.NewZipf(random, 1.2, 1, 499), map[uint64]float64{}
	var b strings.Builder
	b.WriteString("id,skewed,even,lone,created\n")
	for i := range 200_000 {
		skewed := zipf.Uint64()
		counts[skewed]++
		largest = max(largest, counts[skewed])
		if random.IntN(step) == 0 {
			lone := i
			if i > 150_000 && i%10 == 0 {
				lone = -1 // common, but only after the tally has filled
			}
			fmt.Fprintf(&b, "%d,%d,%d,%d,%d\n", i, skewed, i%50_000, lone, time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli()+int64(i)*86_400)
		}
	}
	return b.String(), float64(len(counts)), largest
}

const events = "CREATE ENTITY e (id int PRIMARY KEY, skewed int, even int, lone int, created timestamp)"

func TestMoreValuesThanAreRemembered(t *testing.T) {
	file, distinct, largest := population(1)
	e, _ := measure(t, events, file)
	near(t, "growth", e.RowsPerDay, 1000, 0.02)
	near(t, "skewed distinct", e.Column("skewed").Distinct, distinct, 0)
	near(t, "skewed largest", e.Column("skewed").Largest, largest, 0)
	near(t, "even distinct", e.Column("even").Distinct, 50_000, 0.03)
	near(t, "even largest", e.Column("even").Largest, 4, 0)
	near(t, "a late value", e.Column("lone").Largest, 5000, 0.01)
}

func TestASampleScalesToTheStatedRows(t *testing.T) {
	file, distinct, largest := population(50)
	e, note := measure(t, events+" WITH rows = 200000", file)
	near(t, "growth", e.RowsPerDay, 1000, 0.05)
	near(t, "skewed distinct", e.Column("skewed").Distinct, distinct, 0.15)
	near(t, "skewed largest", e.Column("skewed").Largest, largest, 0.1)
	near(t, "even distinct", e.Column("even").Distinct, 50_000, 0.25)
	if got := e.Column("even").Largest; !got.Assumed {
		t.Errorf("chance repeats were scaled up as skew: %+v", got)
	}
	if e.Rows.Sampled || !strings.Contains(note, "random sample of the 200,000") {
		t.Errorf("rows %+v: %s", e.Rows, note)
	}
}

func TestStatedFiguresAreOnlyRaised(t *testing.T) {
	e, note := measure(t, "CREATE ENTITY e (id int PRIMARY KEY, a text BYTES 50 DISTINCT 9 LARGEST 1)", "id,a\n1,x\n2,x\n")
	a := e.Column("a")
	near(t, "largest", a.Largest, 2, 0)
	if a.Bytes.Value != 50 || a.Distinct.Value != 9 || !strings.Contains(note, "DISTINCT 1 for a") || !strings.Contains(note, "raises the stated LARGEST 1") {
		t.Errorf("%+v %+v: %s", a.Bytes, a.Distinct, note)
	}
}

func TestBadFiles(t *testing.T) {
	m, _ := model.Declare("m.cql", events)
	for file, want := range map[string]string{
		"id,even\n":          "f.csv has no rows",
		"id,even\n,1\n2,x\n": "f.csv:2: column id: the value is missing, and the column is part of the key. Fill it in, or remove a line that holds units or notes.\nf.csv:3: column even",
	} {
		if _, err := sample.Read(t.Context(), m.Entities[0], "f.csv", strings.NewReader(file), bulk.Options{}); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: %v", file, err)
		}
	}
}
