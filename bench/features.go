package main

import (
	"math/rand/v2"

	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/server/client"
)

// featureKeys is the number of rows in the tables of features.
const featureKeys = 50_000

// own returns a random one of the keys that caller i of n has to itself.
func own(random *rand.Rand, i, n int) int { return i + n*random.IntN(featureKeys/n) }

var features = []*workload{
	{
		key: "conditional", title: "Conditional writes",
		setup: creates([]string{"CREATE TABLE bench.locks (id int PRIMARY KEY, state int, holder int)"},
			"INSERT INTO bench.locks (id, state) VALUES (?, 0)", featureKeys, func(i int) [][]byte { return ints(i) }),
		statements: []string{"UPDATE bench.locks SET holder = ? WHERE id = ? IF state = 0"},
		callers: steppers(func(_ *dataset, i, n int, random *rand.Rand) step {
			applied := gives(types.Bool(true))
			return func(params *client.Params) (int, func([][]byte) error) {
				params.Values, params.SkipMetadata = ints(i, own(random, i, n)), false
				return 0, applied
			}
		}),
	},
	{
		key: "counter", title: "Counters",
		setup:      creates([]string{"CREATE TABLE bench.counts (id int PRIMARY KEY, n counter)"}, "", 0, nil),
		statements: []string{"UPDATE bench.counts SET n = n + 1 WHERE id = ?"},
		audit:      totals("SELECT sum(n) FROM bench.counts"),
		callers: steppers(func(_ *dataset, _, _ int, random *rand.Rand) step {
			return func(params *client.Params) (int, func([][]byte) error) {
				params.Values = ints(random.IntN(featureKeys))
				return 0, nil
			}
		}),
	},
	{
		key: "collection", title: "Collections: set one of a map's 20 keys, then read it back",
		setup: creates([]string{"CREATE TABLE bench.profiles (id int PRIMARY KEY, scores map<int, int>)"},
			"UPDATE bench.profiles SET scores = ? WHERE id = ?", featureKeys, func(i int) [][]byte {
				var entries [][]byte
				for k := range 20 {
					entries = append(entries, ints(k, 0)...)
				}
				return append([][]byte{types.MapOf(types.Int, types.Int).Join(nil, entries)}, ints(i)...)
			}),
		statements: []string{"UPDATE bench.profiles SET scores[?] = ? WHERE id = ?", "SELECT scores[?], collection_count(scores) FROM bench.profiles WHERE id = ?"},
		callers: steppers(func(_ *dataset, i, n int, random *rand.Rand) step {
			var written [][]byte
			return func(params *client.Params) (int, func([][]byte) error) {
				if written == nil {
					written = ints(random.IntN(20), random.IntN(1<<30), own(random, i, n))
					params.Values = written
					return 0, nil
				}
				check := gives(written[1], types.Int32(20))
				params.Values, written = [][]byte{written[0], written[2]}, nil
				return 1, check
			}
		}),
	},
	{
		key: "index", title: "Reads by a storage-attached index",
		setup: creates([]string{"CREATE TABLE bench.members (id int PRIMARY KEY, badge int)", "CREATE INDEX ON bench.members (badge) USING 'sai'"},
			"INSERT INTO bench.members (id, badge) VALUES (?, ?)", featureKeys, func(i int) [][]byte { return ints(i, 7*i) }),
		statements: []string{"SELECT id FROM bench.members WHERE badge = ?"},
		callers: steppers(func(_ *dataset, _, _ int, random *rand.Rand) step {
			return func(params *client.Params) (int, func([][]byte) error) {
				id := random.IntN(featureKeys)
				params.Values = ints(7 * id)
				return 0, gives(ints(id)...)
			}
		}),
	},
}
