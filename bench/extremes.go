package main

import (
	"math/rand/v2"
	"slices"
	"strings"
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
		setup: creates([]string{"CREATE TABLE wide (p int, c int, PRIMARY KEY (p, c))"},
			"INSERT INTO wide (p, c) VALUES (0, ?)", wideRows, func(i int) [][]byte { return ints(i) }),
		statements: []string{"SELECT c FROM wide WHERE p = 0 AND c <= ? ORDER BY c DESC LIMIT 20"},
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
		setup: func(conn *client.Conn, _ *dataset) error {
			err := create(conn, []string{"CREATE TABLE queue (p int, c int, PRIMARY KEY (p, c))"},
				"INSERT INTO queue (p, c) VALUES (0, ?)", queueDepth+1, func(i int) [][]byte { return ints(i) })
			if err != nil {
				return err
			}
			return fill(conn, "DELETE FROM queue WHERE p = 0 AND c = ?", queueDepth, func(i int) [][]byte { return ints(i) })
		},
		statements: []string{"SELECT c FROM queue WHERE p = 0 LIMIT 1"},
		callers: steppers(func(*dataset, int, int, *rand.Rand) step {
			return func(*client.Params) (int, func([][]byte) error) { return 0, gives(ints(queueDepth)...) }
		}),
	},
	{
		key: "trim", title: "Queues of 10: append, read the head, delete up to it",
		setup: creates([]string{"CREATE TABLE trimmed (p int, c int, PRIMARY KEY (p, c))"}, "", 0, nil),
		statements: []string{
			"INSERT INTO trimmed (p, c) VALUES (?, ?)", "SELECT c FROM trimmed WHERE p = ? LIMIT 1", "DELETE FROM trimmed WHERE p = ? AND c <= ?",
		},
		callers: steppers(func(_ *dataset, i, _ int, _ *rand.Rand) step {
			head, tail, seen := 0, 0, false
			return func(params *client.Params) (int, func([][]byte) error) {
				switch {
				case tail-head < 10:
					params.Values, tail = ints(i, tail), tail+1
					return 0, nil
				case !seen:
					params.Values, seen = ints(i), true
					return 1, gives(ints(head)...)
				}
				params.Values, head, seen = ints(i, head), head+1, false
				return 2, nil
			}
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
		statements: []string{"SELECT p FROM items WHERE p IN ? AND c = 0"},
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
		key: "churn", title: "Write 5 rows with a TTL, read, delete their partition",
		setup: creates([]string{"CREATE TABLE carts (p int, c int, PRIMARY KEY (p, c))"}, "", 0, nil),
		statements: []string{
			"BEGIN UNLOGGED BATCH " + strings.Repeat("INSERT INTO carts (p, c) VALUES (?, ?) USING TTL 3600; ", 5) + "APPLY BATCH",
			"SELECT c FROM carts WHERE p = ?", "DELETE FROM carts WHERE p = ?",
		},
		callers: steppers(func(_ *dataset, i, n int, _ *rand.Rand) step {
			turn := -1
			return func(params *client.Params) (int, func([][]byte) error) {
				turn++
				p := i + n*(turn/3)
				switch params.Values = ints(p); turn % 3 {
				case 0:
					params.Values = ints(p, 0, p, 1, p, 2, p, 3, p, 4)
				case 1:
					return 1, gives(ints(0, 1, 2, 3, 4)...)
				}
				return turn % 3, nil
			}
		}),
	},
	{
		key: "text", title: "Point reads, unprepared", unprepared: true,
		statements: []string{selectRows + "p = ? AND c = ?"}, callers: readers(1),
	},
	{
		key: "large", title: "1 MB values, one in flight: reads, 10% writes", serial: true,
		setup: creates([]string{"CREATE TABLE large (id int PRIMARY KEY, body blob)"},
			"INSERT INTO large (id, body) VALUES (?, ?)", largeRows, func(i int) [][]byte { return append(ints(i), largeValue()[i:]) }),
		statements: []string{"SELECT body FROM large WHERE id = ?", "INSERT INTO large (id, body) VALUES (?, ?)"},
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
