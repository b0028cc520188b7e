package store_test

import (
	"errors"
	"testing"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
)

const shop = `
CREATE ENTITY shops (id int PRIMARY KEY, name text UNIQUE);
CREATE ENTITY sales (id int PRIMARY KEY, shop int REFERENCES shops, at timestamp, price int) WITH rows = 5000;
CREATE ENTITY likes (who int, what int, stars int, PRIMARY KEY (who, what)) WITH rows = 5000;
CREATE QUERY of_shop WITH layout = 'copy' AND bucket = 'day' AS
  SELECT s.id, s.price, p.name FROM sales s JOIN shops p ON s.shop = p.id WHERE s.shop = ? ORDER BY s.at;
CREATE QUERY liked AS SELECT * FROM likes WHERE who = ?;
CREATE QUERY likers WITH layout = 'copy' AS SELECT * FROM likes WHERE what = ?;
`

func TestDamageIsFoundAndRepaired(t *testing.T) {
	const sale = " WHERE shop = 1 AND at_day = '2025-01-01+0000' AND at = '2025-01-01+0000' AND id = 1"
	eachTarget(t, func(t *testing.T, target target) {
		db := startLive(t, target)
		db = db.process(db.inner, db.design(shop))
		db.do("INSERT INTO shops (id, name) VALUES (1, 'corner')")
		db.do("INSERT INTO sales (id, shop, at, price) VALUES (1, 1, '2025-01-01+0000', 5)")
		db.do("INSERT INTO likes (who, what, stars) VALUES (1, 2, 3)")
		db.expectClean()
		_, local := db.inner.(backend.Local)
		ifLocal := map[bool]func(string) string{true: func(s string) string { return s }, false: func(string) string { return "" }}[local]
		for _, c := range []struct{ damage, want string }{
			{"DELETE FROM sales_by_shop" + sale, "sales_by_shop missing 1"},
			{"UPDATE sales_by_shop SET price = 6" + sale, "sales_by_shop stale 1"},
			{"INSERT INTO sales_by_shop (shop, at_day, at, id) VALUES (1, '2025-01-01+0000', 5, 1)", "sales_by_shop orphaned 1"},
			{"INSERT INTO sales_by_shop (shop, at_day, at, id) VALUES (1, '2025-01-01+0000', 5, 9)", "sales_by_shop orphaned 1"},
			{"UPDATE sales_by_id SET shop_name = 'other' WHERE id = 1", "sales_by_id stale 1, sales_by_shop stale 1"},
			{"TRUNCATE sales_by_shop_buckets", "sales_by_shop_buckets missing 1"},
			{"DELETE FROM sales_shop_links WHERE shop = 1", "sales_shop_links missing 1"},
			{"INSERT INTO sales_shop_links (shop, id) VALUES (2, 1)", ifLocal("sales_shop_links orphaned 1")},
			{"DELETE FROM shops_name_claims WHERE name = 'corner'", "shops_name_claims missing 1"},
			{"UPDATE shops_name_claims SET id = 2 WHERE name = 'corner'", "shops_name_claims stale 1" + ifLocal(", shops_name_claims orphaned 1")},
			{"DELETE FROM likes_by_what WHERE what = 2", "likes_by_what missing 1"},
			{"UPDATE likes_by_what SET stars = null WHERE what = 2 AND who = 1", "likes_by_what stale 1"},
			{"INSERT INTO likes_by_what (what, who) VALUES (2, 9)", "likes_by_what orphaned 1"},
		} {
			must(backend.Exec(t.Context(), db.inner, db.keyspace, c.damage))
			if found := db.faults(false); found != c.want {
				t.Errorf("after %s\n got: %s\nwant: %s", c.damage, found, c.want)
			}
			db.faults(true)
			db.expectClean()
			db.expect("SELECT s.id, s.price, p.name FROM sales s JOIN shops p ON s.shop = p.id WHERE s.shop = 1 ORDER BY s.at", "1 5 'corner'")
			db.expect("SELECT who, stars FROM likes WHERE what = 2", "1 3")
		}
		if _, err := db.send(backend.Request{}, "INSERT INTO shops (id, name) VALUES (3, 'corner')"); !errors.Is(err, diag.ErrNotUnique) {
			t.Errorf("a repaired claim: %v", err)
		}
	})
}

func TestRepairBesideWriters(t *testing.T) {
	eachTarget(t, func(t *testing.T, target target) {
		db := startLive(t, target)
		db = db.process(db.inner, db.design(biggerClub))
		rows := underLoad([]*database{db}, func() {
			db.expectClean()
			for _, table := range db.Layouts()[0].Tables {
				if table.Role == "copy" {
					must(backend.Exec(t.Context(), db.inner, db.keyspace, "TRUNCATE "+table.Name))
				}
			}
			if db.faults(true) == "" {
				t.Error("emptied tables were found to be right")
			}
		})
		db.faults(true) // for the rows that were too busy to judge
		rows.check(db)
		db.expectClean()
	})
}

func TestKeyWithAnotherSpellingIsNoMismatch(t *testing.T) {
	db := startEmbedded(t)
	db.deploy(db.design("CREATE ENTITY users (id varint PRIMARY KEY, name text UNIQUE);"))
	db.do("INSERT INTO users (id, name) VALUES (blobAsVarint(0x0001), 'a')")
	db.expectClean()
}
