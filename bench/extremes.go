package main

import (
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/server/client"
)

const (
	wideRows   = 1_000_000
	queueDepth = 900 // below the tombstones at which Cassandra warns of every read
	listedKeys = 500
	largeRows  = 64
)

var largeValue = sync.OnceValue(func() []byte {
	value := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(value) // it cannot fail
	return value
})

// extremes are the shapes of data and of requests that a store is seldom tuned to.
var extremes = []*workload{
	{
		key: "reversed", title: "Reversed 20-row slices of a million-row partition",
		setup: creates([]string{"CREATE TABLE bench.wide (p int, c int, PRIMARY KEY (p, c))"},
			"INSERT INTO bench.wide (p, c) VALUES (0, ?)", wideRows, func(i int) [][]byte { return ints(i) }),
		statements: []string{"SELECT c FROM bench.wide WHERE p = 0 AND c <= ? ORDER BY c DESC LIMIT 20"},
		callers: steppers(func(_ *dataset, _, _ int, random *rand.Rand) step {
			return func(params *client.Params) (int, func([][]byte) error) {
				want := make([]int, 20)
				for i, last := 0, 20+random.IntN(wideRows-20); i < len(want); i++ {
					want[i] = last - i
				}
				params.Values = ints(want[0])
				return 0, gives(ints(want...)...)
			}
		}),
	},
	{
		key: "queue", title: "The head of a queue, behind 900 tombstones",
		setup: func(conn *client.Conn) error {
			err := creates([]string{"CREATE TABLE bench.queue (p int, c int, PRIMARY KEY (p, c))"},
				"INSERT INTO bench.queue (p, c) VALUES (0, ?)", queueDepth+1, func(i int) [][]byte { return ints(i) })(conn)
			if err != nil {
				return err
			}
			return fill(conn, "DELETE FROM bench.queue WHERE p = 0 AND c = ?", queueDepth, func(i int) [][]byte { return ints(i) })
		},
		statements: []string{"SELECT c FROM bench.queue WHERE p = 0 LIMIT 1"},
		callers: steppers(func(*dataset, int, int, *rand.Rand) step {
			return func(*client.Params) (int, func([][]byte) error) { return 0, gives(ints(queueDepth)...) }
		}),
	},
	{
		key: "hot", title: "One hot row: half writes, half reads of its partition",
		statements: []string{selectRows + "p = 0", insertRow},
		callers: steppers(func(d *dataset, _, _ int, random *rand.Rand) step {
			var r row
			wrote := map[int]int64{}
			return func(params *client.Params) (int, func([][]byte) error) {
				if random.IntN(2) == 0 {
					wrote[0] = d.rewrite(0, &r, params)
					return 1, nil
				}
				return 0, func(cells [][]byte) error { return d.expectSince(cells, 0, partitionRows, wrote) }
			}
		}),
	},
	{
		key: "in", title: "IN over 500 partitions",
		statements: []string{"SELECT p FROM bench.items WHERE p IN ? AND c = 0"},
		callers: steppers(func(d *dataset, _, _ int, random *rand.Rand) step {
			return func(params *client.Params) (int, func([][]byte) error) {
				partitions := d.rows / partitionRows
				picked := make([]int, min(listedKeys, partitions))
				for i := range picked {
					picked[i] = random.IntN(partitions)
				}
				slices.Sort(picked)
				var keys [][]byte
				for _, p := range slices.Compact(picked) {
					keys = append(keys, types.Int64(int64(p)))
				}
				params.Values = [][]byte{types.ListOf(types.Bigint).Join(nil, keys)}
				return 0, gives(keys...)
			}
		}),
	},
	{
		key: "text", title: "Point reads, unprepared", unprepared: true,
		statements: []string{selectRows + "p = ? AND c = ?"}, callers: readers(1),
	},
	{
		key: "large", title: "1 MB values, one in flight: reads, 10% writes", serial: true,
		setup: creates([]string{"CREATE TABLE bench.large (id int PRIMARY KEY, body blob)"},
			"INSERT INTO bench.large (id, body) VALUES (?, ?)", largeRows, func(i int) [][]byte { return append(ints(i), largeValue()[i:]) }),
		statements: []string{"SELECT body FROM bench.large WHERE id = ?", "INSERT INTO bench.large (id, body) VALUES (?, ?)"},
		callers: steppers(func(_ *dataset, _, _ int, random *rand.Rand) step {
			return func(params *client.Params) (int, func([][]byte) error) {
				id := random.IntN(largeRows)
				if params.Values = ints(id); random.IntN(10) == 0 {
					params.Values = append(params.Values, largeValue()[id:])
					return 1, nil
				}
				return 0, gives(largeValue()[id:])
			}
		}),
	},
}
