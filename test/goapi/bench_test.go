package goapi_test

import (
	"testing"

	"github.com/partita-db/partita"
	"github.com/partita-db/partita/embedded"
	"github.com/partita-db/partita/examples/likes/shop"
)

const title, description = "Kettle", "Boils a litre of water in about three minutes."

// benchmark measures the likes shop's generated code, on so many items.
func benchmark(b *testing.B, target partita.Target, model *partita.Model, items int) {
	ctx := b.Context()
	db := must(partita.Open(ctx, target, model, nil))
	defer db.Close()
	q := shop.New(db)
	item := shop.InsertItemParams{Title: some(title), Description: some(description)}
	ids := make([]partita.UUID, items)
	for i := range ids {
		ids[i] = must(q.InsertItem(ctx, item)).ID
	}
	user := must(q.InsertUser(ctx, shop.InsertUserParams{Name: some("otter")})).ID
	for _, id := range ids[:20] {
		ok(b, q.InsertLike(ctx, shop.Like{UserID: user, ItemID: id}))
	}
	run := func(name string, call func(i int)) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				call(i)
			}
		})
	}
	run("get", func(i int) { must(q.GetItem(ctx, ids[i%items])) })
	run("list of 20", func(int) { must(q.ItemsLikedBy(user).Collect(ctx)) })
	run("insert", func(int) { must(q.InsertItem(ctx, item)) })
}

func BenchmarkEmbedded(b *testing.B) {
	benchmark(b, embedded.Folder{Path: b.TempDir(), PeriodicSync: true}, shop.Model, 10_000)
}
