package main

import (
	"math/rand/v2"

	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/server/client"
)

var features = []*workload{
	{
		key: "conditional", goal: 3, title: "Conditional writes",
		setup: creates([]string{"CREATE TABLE locks (id int PRIMARY KEY, state int, holder int)"},
			"INSERT INTO locks (id, state) VALUES (?, 0)", eachFeatureKey, func(i int) [][]byte { return ints(i) }),
		statements: []string{"UPDATE locks SET holder = ? WHERE id = ? IF state = 0"},
		callers: steppers(func(d *dataset, i, n int, random *rand.Rand) step {
			applied := gives(types.Bool(true))
			return func(params *client.Params) (int, func([][]byte) error) {
				params.Values, params.SkipMetadata = ints(i, d.own(random, i, n)), false
				return 0, applied
			}
		}),
	},
	{
		key: "counter", goal: 3, title: "Counters",
		setup:      creates([]string{"CREATE TABLE counts (id int PRIMARY KEY, n counter)"}, "", 0, nil),
		statements: []string{"UPDATE counts SET n = n + 1 WHERE id = ?"},
		audit:      totals("SELECT sum(n) FROM counts"),
		callers: steppers(func(d *dataset, _, _ int, random *rand.Rand) step {
			return func(params *client.Params) (int, func([][]byte) error) {
				params.Values = ints(random.IntN(d.featureKeys()))
				return 0, nil
			}
		}),
	},
	{
		key: "collection", goal: 3, title: "Collections: set one of a map's 20 keys, then read it back",
		setup: creates([]string{"CREATE TABLE profiles (id int PRIMARY KEY, scores map<int, int>)"},
			"UPDATE profiles SET scores = ? WHERE id = ?", eachFeatureKey, func(i int) [][]byte {
				var entries [][]byte
				for k := range 20 {
					entries = append(entries, ints(k, 0)...)
				}
				return append([][]byte{types.MapOf(types.Int, types.Int).Join(nil, entries)}, ints(i)...)
			}),
		statements: []string{"UPDATE profiles SET scores[?] = ? WHERE id = ?", "SELECT scores[?], collection_count(scores) FROM profiles WHERE id = ?"},
		callers: steppers(func(d *dataset, i, n int, random *rand.Rand) step {
			var written [][]byte
			return func(params *client.Params) (int, func([][]byte) error) {
				if written == nil {
					written = ints(random.IntN(20), random.IntN(1<<30), d.own(random, i, n))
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
		key: "index", goal: 3, title: "Reads by a storage-attached index",
		setup: creates([]string{"CREATE TABLE members (id int PRIMARY KEY, badge int)", "CREATE INDEX ON members (badge) USING 'sai'"},
			"INSERT INTO members (id, badge) VALUES (?, ?)", eachFeatureKey, func(i int) [][]byte { return ints(i, 7*i) }),
		statements: []string{"SELECT id FROM members WHERE badge = ?"},
		callers: steppers(func(d *dataset, _, _ int, random *rand.Rand) step {
			return func(params *client.Params) (int, func([][]byte) error) {
				id := random.IntN(d.featureKeys())
				params.Values = ints(7 * id)
				return 0, gives(ints(id)...)
			}
		}),
	},
}
