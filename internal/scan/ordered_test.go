package scan

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/types"
)

// ring is a table whose rows are their own sorted tokens.
type ring []int64

func (tokens ring) Run(_ context.Context, requests []backend.Request) {
	r := &requests[0]
	at, _ := slices.BinarySearch(tokens, types.AsInt(r.Values[0]))
	if r.PagingState != nil {
		at = int(types.AsInt(r.PagingState))
	}
	for sent := 0; at < len(tokens) && tokens[at] <= types.AsInt(r.Values[1]); at, sent = at+1, sent+1 {
		if sent == r.PageSize {
			r.Result.PagingState = types.Int64(int64(at))
			return
		}
		r.Err = r.Sink.Row([][]byte{types.Int64(tokens[at]), nil, {}})
	}
}

func TestInOrderVisitsEachRowOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	spread := ring{math.MinInt64, math.MaxInt64}
	for range 50_000 {
		spread = append(spread, int64(random.Uint64()))
	}
	slices.Sort(spread)
	for name, want := range map[string]ring{
		"empty": nil, "spread": spread, "last": {math.MaxInt64}, "one wide partition": slices.Repeat(ring{math.MinInt64 + 1}, 20_000),
	} {
		var got ring
		err := Scan{Runner: want}.InOrder(t.Context(), func(rows [][][]byte, _ float64) error {
			for _, row := range rows {
				if got = append(got, types.AsInt(row[0])); row[1] != nil || row[2] == nil {
					t.Fatal("null and empty were confused")
				}
			}
			return nil
		})
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: %d rows of %d, and %v", name, len(got), len(want), err)
		}
	}
	stop := errors.New("stop")
	if err := (Scan{Runner: spread}).InOrder(t.Context(), func([][][]byte, float64) error { return stop }); !errors.Is(err, stop) {
		t.Errorf("a visitor's failure became %v", err)
	}
}
