package goapi_test

import (
	"slices"
	"testing"
	"time"

	"github.com/partita-db/partita"
	"github.com/partita-db/partita/embedded"
	"github.com/partita-db/partita/examples/likes/shop"
)

// median reports a call's median time, which other work on the machine disturbs less
// than a mean.
func median(call func()) func(*testing.B) {
	return func(b *testing.B) {
		b.ReportAllocs()
		var times []time.Duration
		for b.Loop() {
			start := time.Now()
			call()
			times = append(times, time.Since(start))
		}
		slices.Sort(times)
		b.ReportMetric(float64(times[len(times)/2]), "median-ns")
	}
}

func BenchmarkEmbedded(b *testing.B) {
	ctx := b.Context()
	db := must(partita.Open(ctx, embedded.Folder{Path: b.TempDir(), PeriodicSync: true}, shop.Model, nil))
	b.Cleanup(func() { ok(b, db.Close()) })
	q := shop.New(db)
	user := must(q.InsertUser(ctx, shop.InsertUserParams{Name: some("otter")})).ID
	kettle := shop.InsertItemParams{Title: some("Kettle"), Description: some("Boils a litre of water in about three minutes.")}
	for i := range 10_000 {
		if item := must(q.InsertItem(ctx, kettle)); i < 20 {
			ok(b, q.InsertLike(ctx, shop.Like{UserID: user, ItemID: item.ID}))
		}
	}
	b.Run("list", median(func() { must(q.ItemsLikedBy(user).Collect(ctx)) }))
	b.Run("insert", median(func() { must(q.InsertItem(ctx, kettle)) }))
}
