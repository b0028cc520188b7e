package design

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/layout"
)

// edited returns an example with each of some texts replaced by the one after it.
func edited(t *testing.T, name string, edits ...string) string {
	t.Helper()
	text := example(t, name)
	for edit := range slices.Chunk(edits, 2) {
		if !strings.Contains(text, edit[0]) {
			t.Fatalf("%s has no %q", name, edit[0])
		}
		text = strings.ReplaceAll(text, edit[0], edit[1])
	}
	return text
}

func pin(query, option string) []string {
	return []string{"QUERY " + query + " WITH", "QUERY " + query + " WITH " + option + " AND"}
}

func dataTables(r *Result) (outlines []string) {
	for _, t := range r.Tables {
		if t.Role != layout.Support {
			outlines = append(outlines, string(t.Role)+" "+outline(t.Table))
		}
	}
	return outlines
}

func queryNamed(r *Result, name string) *Query {
	return r.Queries[slices.IndexFunc(r.Queries, func(q *Query) bool { return q.Name == name })]
}

func TestClassicModels(t *testing.T) {
	const (
		usersSource = `source users_by_username \(\(username\)\)`
		usersCopy   = `copy users_by_email \(\(email\), username\) age, bio$`
		usersLookup = `lookup users_by_email \(\(email\), username\)$`
	)
	vehicles := func(color string) []string {
		return []string{
			`source vehicles_by_id`, color, `copy vehicles_by_body_type \(\(body_type, bucket/\d+\)`, `copy vehicles_by_year \(\(year\)`,
			`copy vehicles_by_model \(\(model\)`, `copy vehicles_by_brand \(\(brand`, `copy vehicles_sorted_by_brand .* wheel_size$`,
		}
	}
	wideAndRewritten := []string{"BYTES 200", "BYTES 20000", "edit_bio WITH per_second = 1", "edit_bio WITH per_second = 200"}
	for _, c := range []struct {
		name, example string
		edits         []string
		tables        []string // a pattern for each data table
		query         string
		requests      float64 // of that query, rounded
	}{
		{"a table for each attribute", "vehicles", nil, vehicles(`copy vehicles_by_color \(\(color, bucket/\d+\)`), "vehicles_matching", 1},
		{"an inverted index, pinned", "vehicles", pin("vehicles_of_color", "layout = 'lookup'"),
			vehicles(`lookup vehicles_by_color \(\(color\), id\)$`), "vehicle_by_id", 1},
		{"two copies", "users", nil, []string{usersSource, usersCopy}, "user_by_email", 1},
		{"wide rows alone are still copied", "users", wideAndRewritten[:2], []string{usersSource, usersCopy}, "user_by_email", 1},
		{"a reference table for wide, rewritten rows", "users", wideAndRewritten, []string{usersSource, usersLookup}, "user_by_email", 2},
		{"a reference table, pinned", "users", pin("user_by_email", "layout = 'lookup'"), []string{usersSource, usersLookup}, "user_by_email", 2},
		{"a copy, pinned", "users", append(pin("user_by_email", "layout = 'copy'"), wideAndRewritten...),
			[]string{usersSource, usersCopy}, "user_by_email", 1},
		{"hash buckets for a huge group", "groups", nil,
			[]string{usersSource, `copy users_by_group_name \(\(group_name, bucket/4\), username\) email, age$`}, "members", 4},
		{"none for small groups", "groups", []string{"LARGEST 180000", "LARGEST 20000"},
			[]string{usersSource, `\(\(group_name\), username\)`}, "members", 1},
		{"no buckets, pinned", "groups", pin("members", "bucket = 1"), []string{usersSource, `\(\(group_name\), username\)`}, "members", 1},
		{"more buckets, pinned", "groups", pin("members", "bucket = 16"), []string{usersSource, `bucket/16\), username\)`}, "members", 16},
		{"time buckets", "newest", nil, []string{usersSource, `\(\(group_name, joined_month\), joined desc, username\) email$`}, "newest_members", 2},
		{"daily buckets, pinned", "newest", pin("newest_members", "bucket = 'day'"), []string{usersSource, `joined_day\), joined desc`}, "newest_members", 2},
		{"hash buckets, pinned", "newest", pin("newest_members", "bucket = 64"), []string{usersSource, `bucket/64\), joined desc`}, "newest_members", 64},
		{"one table", "posts", nil, []string{`source posts_by_username \(\(username\), id desc\) body$`}, "recent_posts", 1},
		{"yearly buckets, pinned", "posts", pin("recent_posts", "bucket = 'year'"), []string{`source .*\(\(username, id_year\), id desc\)`}, "publish", 1},
		{"four tables", "likes", nil, []string{
			`source users_by_id`, `source items_by_id`,
			`source likes_by_user \(\(user_id\), item_id\) liked_at, item_title, user_name$`, `copy likes_by_item \(\(item_id\), user_id\) user_name$`,
		}, "items_liked_by", 1},
		{"keys alone, pinned", "likes", append(pin("items_liked_by", "layout = 'lookup'"), pin("users_who_like", "layout = 'lookup'")...), []string{
			`source users_by_id`, `source items_by_id`, `source likes_by_\w+ \(.*\) liked_at$`, `likes_by_\w+ \(.*\)$`,
		}, "items_liked_by", 2},
	} {
		t.Run(c.example+"/"+c.name, func(t *testing.T) {
			r := designText(t, edited(t, c.example, c.edits...))
			matches := func(table, pattern string) bool { return regexp.MustCompile(pattern).MatchString(table) }
			if got := dataTables(r); !slices.EqualFunc(got, c.tables, matches) {
				t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(c.tables, "\n"))
			}
			if got := queryNamed(r, c.query).Requests; math.Round(got) != c.requests {
				t.Errorf("%s takes %g requests, want %g", c.query, got, c.requests)
			}
		})
	}
}

func TestHotelAndSensorReadFewPartitionsWithinTheLimits(t *testing.T) {
	// The commonest surname has 747,500 reservations at the horizon, and the query
	// has no time to cut them by: one partition cannot also keep the limits.
	most := map[string]float64{"reservations_by_guest_name": 31, "network_temperatures": 2, "sensor_temperatures": 2}
	for _, name := range []string{"hotel", "sensor"} {
		r := designText(t, example(t, name))
		for _, q := range r.Queries {
			if q.Reading != nil && q.Reading.Partitions > max(1, most[q.Name]) {
				t.Errorf("%s reads %g partitions", q.Name, q.Reading.Partitions)
			}
		}
		for _, table := range r.Tables {
			if table.Largest.Exceeds(Limits) {
				t.Errorf("%s has a partition of %+v", table.Name, table.Largest)
			}
		}
	}
}

// Cassandra's documentation works this example out by hand.
func TestPartitionSizeFormula(t *testing.T) {
	r := designText(t, example(t, "hotel"))
	i := slices.IndexFunc(r.Tables, func(t *Table) bool { return t.Name == "availability_by_hotel" })
	if got, want := r.Tables[i].Largest, (Size{Rows: 73_000, Cells: 73_000, Bytes: 1_095_005}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestRUBiSRequestsPerTransaction(t *testing.T) {
	const transactionsPerSecond = 69.13
	r := designText(t, example(t, "rubis"))
	got := r.Requests / transactionsPerSecond
	if t.Logf("%.2f requests a transaction (proven best: %t)", got, r.Proven); got > 3.5 {
		t.Error("want at most 3.5")
	}
	unbatched := r.Requests
	for _, q := range r.Queries {
		if q.Reading != nil {
			unbatched += q.PerSecond.Value * (q.Reading.Partitions - q.Requests)
		}
	}
	t.Logf("%.2f if each fetched row counts as a request", unbatched/transactionsPerSecond)
}
