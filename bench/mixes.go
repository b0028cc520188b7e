package main

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/server/client"
)

// mixes follow the core workloads of the Yahoo! Cloud Serving Benchmark in their
// shares of reads and writes, and in the skew of their keys.
var mixes = []*workload{
	mix("a", "Mix A: half point reads, half writes", 0.5, false),
	mix("b", "Mix B: point reads, 5% writes", 0.05, false),
	mix("c", "Mix C: skewed point reads", 0, false),
	mix("e", "Mix E: short slices, 5% writes", 0.05, true),
}

// skewed returns a number below n, the k-th about as often as 1/k.
func skewed(random *rand.Rand, n int) int { return int(math.Pow(float64(n), random.Float64())) - 1 }

func mix(key, title string, writeShare float64, slice bool) *workload {
	read := selectRows + "p = ? AND c = ?"
	if slice {
		read = selectRows + "p = ? AND c >= ?"
	}
	return &workload{key: key, goal: 3, title: title, statements: []string{read, insertRow}, callers: steppers(
		func(d *dataset, _, _ int, random *rand.Rand) step {
			var r row
			wrote := map[int]int64{} // the latest version of each row that this caller has had acknowledged
			return func(params *client.Params) (int, func([][]byte) error) {
				i := d.order[skewed(random, d.rows)]
				if random.Float64() < writeShare {
					wrote[i] = d.rewrite(i, &r, params)
					return 1, nil
				}
				params.Values = d.get(i, &r)[:2]
				n := 1
				if slice {
					n = partitionRows - i%partitionRows
				}
				return 0, func(cells [][]byte) error { return d.expectSince(cells, i, n, wrote) }
			}
		})}
}

// expectSince is expect for rows that others are writing meanwhile.
func (d *dataset) expectSince(cells [][]byte, first, n int, atLeast map[int]int64) error {
	if len(cells) != n*width {
		return fmt.Errorf("got %d rows, and not %d", len(cells)/width, n)
	}
	var r row
	i := first
	for got := range slices.Chunk(cells, width) {
		want := d.get(i, &r)
		version, latest := types.AsInt(got[versionColumn]), types.AsInt(want[versionColumn])
		want[versionColumn] = got[versionColumn]
		if version < atLeast[i] || version > latest || !slices.EqualFunc(got, want, bytes.Equal) {
			return fmt.Errorf("row %d is %x; its version should be from %d to %d", i, got, atLeast[i], latest)
		}
		i++
	}
	return nil
}
