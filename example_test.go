package partita_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"

	"github.com/partita-db/partita"
	"github.com/partita-db/partita/embedded"
	"github.com/partita-db/partita/examples/likes/shop"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx := context.Background()
	db, err := partita.Open(ctx, embedded.Memory{}, shop.Model, nil)
	check(err)
	defer db.Close()
	q := shop.New(db)

	otter, err := q.InsertUser(ctx, shop.InsertUserParams{Name: partita.Some("otter")})
	check(err)
	kettle, err := q.InsertItem(ctx, shop.InsertItemParams{Title: partita.Some("Kettle")})
	check(err)
	check(q.InsertLike(ctx, shop.Like{UserID: otter.ID, ItemID: kettle.ID}))

	// The title is copied into the table of each user's likes, and the copy follows.
	check(q.UpdateItem(ctx, kettle.ID, shop.ItemChanges{Title: partita.Set("Urn")}))
	for item, err := range q.ItemsLikedBy(otter.ID).All(ctx) {
		check(err)
		fmt.Println(item.Title)
	}

	_, err = q.GetUser(ctx, partita.NewUUID())
	fmt.Println(errors.Is(err, partita.ErrNotFound))
	// Output:
	// Urn
	// true
}

func ExampleList_Page() {
	ctx := context.Background()
	db, err := partita.Open(ctx, embedded.Memory{}, shop.Model, nil)
	check(err)
	defer db.Close()
	q := shop.New(db)
	user := partita.NewUUID()
	for range 5 {
		item, err := q.InsertItem(ctx, shop.InsertItemParams{})
		check(err)
		check(q.InsertLike(ctx, shop.Like{UserID: user, ItemID: item.ID}))
	}

	var cursor partita.Cursor
	for {
		page, err := q.ItemsLikedBy(user).Page(ctx, cursor, 2)
		check(err)
		fmt.Println(len(page.Rows))
		if cursor = page.Next; cursor == "" {
			break
		}
	}
	// Output:
	// 2
	// 2
	// 1
}

func ExampleChange() {
	for _, patch := range []string{`{}`, `{"title": "Urn"}`, `{"title": null}`} {
		var changes shop.ItemChanges
		check(json.Unmarshal([]byte(patch), &changes))
		again, err := json.Marshal(changes)
		check(err)
		to, changed := changes.Title.Get()
		fmt.Println(changed, to, string(again))
	}
	// Output:
	// false null {}
	// true Urn {"title":"Urn"}
	// true null {"title":null}
}

func ExampleNull() {
	item := shop.Item{Title: partita.Some("")}
	fmt.Printf("%q %q\n", item.Title.Or("untitled"), item.Description.Or("undescribed"))
	// Output: "" "undescribed"
}

func ExampleOptions() {
	ctx := context.Background()
	db, err := partita.Open(ctx, embedded.Memory{}, shop.Model, &partita.Options{
		Trace: func(ctx context.Context, call partita.Call) (context.Context, func(error)) {
			fmt.Println("start:", call.CQL)
			return ctx, func(err error) { fmt.Println("end:", err) }
		},
	})
	check(err)
	defer db.Close()

	_, _ = shop.New(db).GetUser(ctx, partita.NewUUID())
	// Output:
	// start: SELECT id, name, email FROM users WHERE id = ?
	// end: GetUser: no such row
}
