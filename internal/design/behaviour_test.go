package design

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

func TestDecisions(t *testing.T) {
	const orders = `CREATE ENTITY orders (id uuid PRIMARY KEY, customer uuid DISTINCT 100000 LARGEST %d, status text DISTINCT 4, note text)
		WITH rows = 1000000;
		CREATE QUERY place WITH per_second = 10 AS INSERT INTO orders (id, customer, status, note) VALUES (?, ?, ?, ?);
		CREATE QUERY newest WITH per_second = 100 AS SELECT * FROM orders WHERE customer = ? ORDER BY note;
		CREATE QUERY waiting WITH per_second = 0.1 AS SELECT * FROM orders WHERE customer = ? AND status = ? ORDER BY note;`
	const prices = `CREATE ENTITY items (id uuid PRIMARY KEY, price int) WITH rows = 1000;
		CREATE ENTITY lines (cart uuid DISTINCT 100000, item uuid REFERENCES items, PRIMARY KEY (cart, item)) WITH rows = 1000000;
		CREATE QUERY cart WITH per_second = 100 AS SELECT price FROM lines JOIN items ON item = id WHERE cart = ?;
		CREATE QUERY reprice WITH per_second = %g AS UPDATE items SET price = ? WHERE id = ?;`
	const readings = `CREATE ENTITY readings (meter int DISTINCT 10 LARGEST 1000, at timestamp, v int, PRIMARY KEY (meter, at))
		WITH rows = 10000 AND rows_per_day = 10000 %s;
		CREATE QUERY since AS SELECT v FROM readings WHERE meter = ? AND at > ?;`
	const series = `CREATE ENTITY ticks (meter int DISTINCT 10, n bigint %s, v int, PRIMARY KEY (meter, n)) WITH rows_per_day = 500000;
		CREATE QUERY q AS SELECT v FROM ticks WHERE meter = ? ORDER BY n DESC LIMIT 10;`
	for _, c := range []struct{ name, model, want string }{
		{"a small partition is filtered", fmt.Sprintf(orders, 200), "waiting: orders_by_customer;"},
		{"a large one is not", fmt.Sprintf(orders, 5000), "waiting: orders_by_customer_and_status;"},
		{"nor is one of unknown size", strings.NewReplacer("DISTINCT 100000 LARGEST %d", "", "WITH rows = 1000000", "").Replace(orders),
			"waiting: orders_by_customer_and_status;"},
		{"a steady column is copied", fmt.Sprintf(prices, 0.001), "cart: lines_by_cart; 1 request"},
		{"a changing one is fetched", fmt.Sprintf(prices, 5.0), "cart: lines_by_cart, items_by_id; 2 requests"},
		{"growth brings time buckets", fmt.Sprintf(readings, ""), "((meter, at_month), at)"},
		{"expiry spares them", fmt.Sprintf(readings, "AND default_time_to_live = 864000"), "((meter), at)"},
		{"an entity that starts empty is sized by its growth", `CREATE ENTITY events (id uuid PRIMARY KEY, owner uuid, at timestamp)
			WITH rows = 0 AND rows_per_day = 100000; CREATE QUERY q AS SELECT id FROM events WHERE owner = ?;`, "events_by_owner ((owner), id)"},
		{"few values and many writes bring hash buckets", `CREATE ENTITY jobs (id uuid PRIMARY KEY, queue text DISTINCT 3 LARGEST 5000) WITH rows = 10000;
			CREATE QUERY q AS SELECT id FROM jobs WHERE queue = ?;
			CREATE QUERY move WITH per_second = 8000 AS UPDATE jobs SET queue = ? WHERE id = ?;`, "too many writes for one partition"},
		{"wide rows meet the limit on bytes", `CREATE ENTITY files (id uuid PRIMARY KEY, folder int DISTINCT 100 LARGEST 900, body blob BYTES 500000)
			WITH rows = 10000; CREATE QUERY q WITH layout = 'copy' AS SELECT body FROM files WHERE folder = ?;`, "((folder, bucket/6), id)"},
		{"a series with no figures is bounded", `CREATE ENTITY temps (station text, at timestamp, v float, PRIMARY KEY (station, at));
			CREATE QUERY q AS SELECT v FROM temps WHERE station = ? ORDER BY at DESC LIMIT 10;`, "((station, at_month), at desc)"},
		{"one table serves both directions", `CREATE ENTITY notes (id uuid PRIMARY KEY, owner uuid, title text);
			CREATE QUERY up AS SELECT id FROM notes WHERE owner = ? ORDER BY title;
			CREATE QUERY down AS SELECT id FROM notes WHERE owner = ? ORDER BY title DESC;`, "down: notes_by_owner;"},
		{"entities that join each other are not both copied", `CREATE ENTITY teams (id int PRIMARY KEY, name text, lead int REFERENCES staff);
			CREATE ENTITY staff (id int PRIMARY KEY, name text, team int REFERENCES teams);
			CREATE QUERY a AS SELECT t.name FROM staff s JOIN teams t ON s.team = t.id WHERE s.id = ?;
			CREATE QUERY b AS SELECT s.name FROM teams t JOIN staff s ON t.lead = s.id WHERE t.id = ?;`, "b: teams_by_id, staff_by_id; 2 requests"},
		{"a pin that breaks the limits is kept, with a warning", edited(t, "groups", pin("members", "bucket = 2")...),
			"warning: the largest partition of users_by_group_name will hold"},
		{"figures that disagree get a warning", `CREATE ENTITY e (id int PRIMARY KEY, a int LARGEST 5000) WITH rows = 100;`,
			"warning: the LARGEST of a is more than the 100 rows of e"},
		{"a long name keeps its key", `CREATE ENTITY international_wholesale_purchase_order_line_item (id int PRIMARY KEY, buyer_id int);
			CREATE QUERY q AS SELECT * FROM international_wholesale_purchase_order_line_item WHERE buyer_id = ?;`,
			"q: international_wholesale_purchase_order_by_buyer;"},
		{"a name that is taken or illegal gives way", `CREATE TABLE e_by_id (k int PRIMARY KEY); CREATE ENTITY e (id int PRIMARY KEY, "größe" int);
			CREATE QUERY "groß" AS SELECT * FROM e WHERE "größe" = ?;`, "source e_by_key ((id))"},
		{"too many rows for hash buckets are cut by time", `CREATE ENTITY events (id uuid PRIMARY KEY, tenant text DISTINCT 100, at timestamp)
			WITH rows_per_day = 1000000; CREATE QUERY q AS SELECT * FROM events WHERE tenant = ? LIMIT 100;`, "((tenant, at_day), at, id)"},
		{"a busy count gets a narrow table", `CREATE ENTITY docs (id uuid PRIMARY KEY, owner int DISTINCT 1000, body text BYTES 5000) WITH rows = 500000;
			CREATE QUERY bodies AS SELECT body FROM docs WHERE owner = ?;
			CREATE QUERY total AS SELECT count(*) FROM docs WHERE owner = ?;`, "total: docs_for_total;"},
		{"a query with a key is not sent to one list", `CREATE ENTITY cars (id uuid PRIMARY KEY, brand text, size int);
			CREATE QUERY each AS SELECT brand, avg(size) FROM cars GROUP BY brand;
			CREATE QUERY one AS SELECT avg(size) FROM cars WHERE brand = ?;`, "one: cars_by_brand;"},
		{"a row a day needs no buckets", `CREATE ENTITY weather (station text DISTINCT 10000, day date, low float, high float, PRIMARY KEY (station, day))
			WITH rows = 100000000 AND rows_per_day = 10000;
			CREATE QUERY q AS SELECT * FROM weather WHERE station = ? AND day >= ?;`, "((station), day)"},
		{"hours too many to list give way to hash buckets", `CREATE ENTITY events (id uuid PRIMARY KEY, kind text DISTINCT 2 LARGEST 600000000, at timestamp)
			WITH rows = 1000000000 AND rows_per_day = 200000;
			CREATE QUERY q AS SELECT id FROM events WHERE kind = ? ORDER BY at LIMIT 10;`, "((kind, at_day, bucket/2), at, id)"},
		{"one busy list gets a warning", `CREATE ENTITY flags (name text PRIMARY KEY) WITH rows = 5;
			CREATE QUERY q WITH per_second = 5000 AS SELECT * FROM flags;`, "warning: q reads the same partition 5,000 times a second"},
		{"a ranking reads past its limit", `CREATE ENTITY cars (id uuid PRIMARY KEY, brand text) WITH rows = 500000;
			CREATE QUERY q AS SELECT brand FROM cars GROUP BY brand ORDER BY count(*) DESC LIMIT 3;`, "warning: q reads all 500,000 rows"},
		{"a query's name can finish a table's", `CREATE ENTITY cars (id uuid PRIMARY KEY, a int, b int, c int, d int);
			CREATE QUERY by_spec AS SELECT id FROM cars WHERE a = ? AND b = ? AND c = ? AND d = ?;`, "by_spec: cars_by_spec;"},
		{"two references to one parent are told apart", `CREATE ENTITY ports (id int PRIMARY KEY, country text);
			CREATE ENTITY trips (id int PRIMARY KEY, origin int REFERENCES ports, goal int REFERENCES ports);
			CREATE QUERY q AS SELECT t.id FROM trips t JOIN ports a ON t.origin = a.id JOIN ports b ON t.goal = b.id
			WHERE a.country = ? AND b.country = ?;`, "q: trips_by_origin_country_and_goal_country;"},
		{"an entity with no query has a source", `CREATE ENTITY "Odd" (a int, b int, PRIMARY KEY (a, b));`, "source Odd_by_a_and_b ((a, b))"},
		{"extreme figures stay finite", `CREATE ENTITY e (id int PRIMARY KEY, a int DISTINCT 1 LARGEST 1000000000000000000, b text BYTES 0)
			WITH rows = 1e18 AND rows_per_day = 1e18; CREATE QUERY q WITH per_second = 0 AS SELECT * FROM e WHERE a = ?;`, "bucket/16384"},
		{"a huge series of numbers keeps the limits", fmt.Sprintf(series, ""), "hash buckets are the fewest that keep the limits"},
		{"and is warned of", fmt.Sprintf(series, ""), "warning: each call of q asks all"},
		{"one that follows time is cut by it", fmt.Sprintf(series, "PER_DAY 86400000"), "((meter, n_day), n desc)"},
		{"a day's number is not cut into hours", strings.Replace(fmt.Sprintf(series, "PER_DAY 1"), "= 500000", "= 5000000", 1), "((meter, n_day, bucket/"},
		{"nor is a date", `CREATE ENTITY visits (id uuid PRIMARY KEY, site int DISTINCT 1, day date) WITH rows_per_day = 1000000;
			CREATE QUERY q AS SELECT id FROM visits WHERE site = ? ORDER BY day LIMIT 10;`, "((site, day_day, bucket/11), day, id)"},
		{"too many rows for a list are scanned", `CREATE ENTITY cars (id uuid PRIMARY KEY, brand text DISTINCT 50) WITH rows = 500000000;
			CREATE QUERY q AS SELECT brand, count(*) FROM cars GROUP BY brand;`, "q: cars_by_id;"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := summary(designText(t, c.model)); !strings.Contains(got, c.want) || strings.Contains(got, "NaN") {
				t.Errorf("want %q in\n%s", c.want, got)
			}
		})
	}
}

func TestWriteSteps(t *testing.T) {
	for _, c := range []struct{ example, query, want string }{
		{"sensor", "record_measurement", "1 write the row"},
		{"rubis", "store_bid_insert", "1 journal the row; 1 write every table; 0.1 delete the journal entry, with those of other writes"},
		{"hotel", "reserve", "1 read the source row; 1 journal an intent; 1 link to new parents; 1 read parents; 1 claim unique values; " +
			"1 compare-and-set the source row; 1 write the copies, and delete those left; 1 delete the intent"},
		{"groups", "join_group", "1 read the source row; 1 journal an intent; 1 see whether the row's last write finished; " +
			"1 compare-and-set the source row; 1 write the copies, and delete those left; 1 delete the intent"},
		{"likes", "retitle_item", "1 read the source row; 1 journal an intent; 1 see whether the row's last write finished; " +
			"1 compare-and-set the source row; 1 delete the intent; 1 find the likes that copy it; 800 touch each of them, at 8 requests"},
	} {
		q := queryNamed(designText(t, example(t, c.example)), c.query)
		var steps []string
		var total float64
		for _, s := range q.Writing.Steps {
			steps, total = append(steps, fmt.Sprintf("%g %s", s.Requests, s.What)), total+s.Requests
		}
		if got := strings.Join(steps, "; "); got != c.want || math.Abs(total-q.Requests) > 1e-9 {
			t.Errorf("%s takes %g requests:\n got %s\nwant %s", c.query, q.Requests, got, c.want)
		}
	}
}

func TestAssumptionsAreThoseThatMatter(t *testing.T) {
	r := designText(t, `CREATE ENTITY e (id uuid PRIMARY KEY, a int DISTINCT 7, b int, c text, at timestamp) WITH rows = 7000;
		CREATE QUERY q AS SELECT * FROM e WHERE a = ? AND at > ?;`)
	var got []string
	for _, a := range r.Assumptions {
		got = append(got, a.Subject+" "+a.Figure+" "+a.Value)
	}
	if want := []string{"e rows_per_day 0", "e.a LARGEST 2,646", "e.c BYTES 20", "q per_second 100", "q span 1d"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestParentsAreNotAssumedToHaveOneChild(t *testing.T) {
	for text, want := range map[string]float64{
		`CREATE ENTITY e (id int PRIMARY KEY, parent int REFERENCES e) WITH rows = 50000;`: 100,
		`CREATE ENTITY p (id int PRIMARY KEY) WITH rows = 90000;
		CREATE ENTITY e (id int PRIMARY KEY, parent int REFERENCES p) WITH rows = 50000;`: 10,
	} {
		result := designText(t, text+"CREATE QUERY q AS SELECT id FROM e WHERE parent = ?;")
		i := slices.IndexFunc(result.Tables, func(table *Table) bool { return table.Name == "e_by_parent" })
		if got := result.Tables[i].Largest.Rows; got != want {
			t.Errorf("the largest partition has %g rows, want %g, in\n%s", got, want, text)
		}
	}
}
