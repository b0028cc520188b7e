package goapi_test

import (
	"slices"
	"testing"
	"time"

	"github.com/partita-db/partita"
	"github.com/partita-db/partita/embedded"
	"github.com/partita-db/partita/examples/likes/shop"
)

const title, description = "Kettle", "Boils a litre of water in about three minutes."

var kettle = shop.InsertItemParams{Title: some(title), Description: some(description)}

// stockShop returns the likes shop, with the keys of so many items.
func stockShop(b *testing.B, target partita.Target, model *partita.Model, items int) (*shop.Queries, []partita.UUID) {
	db := must(partita.Open(b.Context(), target, model, nil))
	b.Cleanup(func() { ok(b, db.Close()) })
	q, ids := shop.New(db), make([]partita.UUID, items)
	for i := range ids {
		ids[i] = must(q.InsertItem(b.Context(), kettle)).ID
	}
	return q, ids
}

// race makes the calls in turn, and reports each one's median time, which other work on
// the machine disturbs less than a mean.
func race(b *testing.B, calls map[string]func(i int)) {
	b.ReportAllocs()
	times := map[string][]time.Duration{}
	for i := 0; b.Loop(); i++ {
		for name, call := range calls {
			start := time.Now()
			call(i)
			took := time.Since(start)
			times[name] = append(times[name], took)
		}
	}
	for name, all := range times {
		slices.Sort(all)
		b.ReportMetric(float64(all[len(all)/2]), name+"-median-ns")
	}
}

func BenchmarkEmbedded(b *testing.B) {
	ctx := b.Context()
	q, ids := stockShop(b, embedded.Folder{Path: b.TempDir(), PeriodicSync: true}, shop.Model, 10_000)
	user := must(q.InsertUser(ctx, shop.InsertUserParams{Name: some("otter")})).ID
	for _, id := range ids[:20] {
		ok(b, q.InsertLike(ctx, shop.Like{UserID: user, ItemID: id}))
	}
	run := func(name string, call func(int)) {
		b.Run(name, func(b *testing.B) { race(b, map[string]func(int){name: call}) })
	}
	run("get", func(i int) { must(q.GetItem(ctx, ids[i%len(ids)])) })
	run("list", func(int) { must(q.ItemsLikedBy(user).Collect(ctx)) })
	run("insert", func(int) { must(q.InsertItem(ctx, kettle)) })
}
