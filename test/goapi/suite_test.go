// Package goapi_test runs generated code on each kind of target.
package goapi_test

import (
	"errors"
	"math"
	"math/big"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/partita-db/partita"
	"github.com/partita-db/partita/cluster"
	"github.com/partita-db/partita/embedded"
	"github.com/partita-db/partita/partitatest"
	"github.com/partita-db/partita/test/goapi/zoo"
)

func TestEmbedded(t *testing.T) {
	suite(t, zoo.New(open(t, embedded.Folder{Path: t.TempDir(), PeriodicSync: true}, nil)))
}

// A Partita server stands in for the cluster.
func TestCluster(t *testing.T) {
	suite(t, zoo.New(open(t, cluster.Config{Hosts: []string{partitatest.New(t, nil).Addr()}}, nil)))
}

func open(t testing.TB, target partita.Target, options *partita.Options) *partita.DB {
	t.Helper()
	db, err := partita.Open(t.Context(), target, zoo.Model, options)
	ok(t, err)
	t.Cleanup(func() { ok(t, db.Close()) })
	return db
}

func suite(t *testing.T, q *zoo.Queries) {
	for name, test := range map[string]func(*testing.T, *zoo.Queries){
		"types": roundTrips, "refused values": refusedValues, "changes": changes, "defaults": defaults,
		"rules": rules, "joins": joins, "lists": lists, "plain tables": plainTables,
	} {
		t.Run(name, func(t *testing.T) { test(t, q) })
	}
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

// fails checks that err matches the given public errors, and no other.
func fails(t *testing.T, err error, want ...error) {
	t.Helper()
	for _, kind := range []error{
		partita.ErrNotFound, partita.ErrNotUnique, partita.ErrConditionFailed,
		partita.ErrInvalid, partita.ErrUnavailable, partita.ErrOutcomeUnknown,
	} {
		if err == nil || errors.Is(err, kind) != slices.Contains(want, kind) {
			t.Fatalf("got %v, want one that matches just %q", err, want)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }

func some[T any](v T) partita.Null[T] { return partita.Some(v) }

func fullSpecimen(id int32) zoo.Specimen {
	point := zoo.Point{X: some[int32](-1)}
	place := zoo.Place{Name: some("pond"), At: some(point), Tags: []string{"", "deep"}, Photo: []byte{}}
	return zoo.Specimen{
		ID: id, A: some("ascii"), Big: some[int64](math.MinInt64), Bytes: []byte{0, 255}, Flag: some(true),
		Day:   some(partita.Date{Year: -5_000_000, Month: time.February, Day: 29}),
		Price: some(must(partita.ParseDecimal("-12345678901234567890.50"))), Precise: some(math.Inf(-1)),
		Span:  some(partita.Duration{Months: -1, Days: -2, Nanoseconds: math.MinInt64}),
		Rough: some[float32](math.SmallestNonzeroFloat32), Address: some(netip.MustParseAddr("2001:db8::1")),
		N: some[int32](math.MaxInt32), Small: some[int16](math.MinInt16), Words: some("žlutý\x00'水"),
		Clock: some(24*time.Hour - 1), Moment: some(time.Date(1969, 12, 31, 23, 59, 59, 999e6, time.UTC)),
		Tick: some(partita.NewTimeUUID()), Tiny: some[int8](-128), TokenID: some(partita.NewUUID()),
		Huge:    new(big.Int).Lsh(big.NewInt(-1), 127),
		Numbers: []int32{3, 1, 3}, Tags: []string{"a", "b"}, Scores: map[string]int32{"": 0, "b": -2}, Fixed: []string{"z", ""},
		ByBlob:  []partita.Entry[[]byte, string]{{Key: []byte{}, Value: "none"}, {Key: []byte{128}, Value: ""}},
		ByPoint: []partita.Entry[zoo.Point, [][]byte]{{Key: zoo.Point{}, Value: [][]byte{}}, {Key: point, Value: [][]byte{{}, {1}}}},
		Nested:  []map[int32][]partita.UUID{{}, {-1: {partita.NewTimeUUID(), partita.NewTimeUUID()}, 1: {}, 2: {}}},
		Pair:    some(zoo.IntTextBooleanTupleTuple{V2: some(""), V3: some(zoo.BooleanTuple{V1: some(false)})}),
		Home:    some(place), Visited: some(place),
		Embedding: []float32{1, -0.5, 0}, Labels: []string{"a", strings.Repeat("b", 200)},
	}
}

func roundTrips(t *testing.T, q *zoo.Queries) {
	zeros := zoo.Specimen{
		ID: 3, A: some(""), Big: some[int64](0), Bytes: []byte{}, Flag: some(false), Precise: some(0.0),
		Span: some(partita.Duration{}), Rough: some[float32](0), N: some[int32](0), Small: some[int16](0), Words: some(""),
		Clock: some[time.Duration](0), Moment: some(time.Time{}), Tiny: some[int8](0), TokenID: some(partita.UUID{}),
		Huge: big.NewInt(0), Fixed: []string{}, Address: some(netip.IPv4Unspecified()),
		Pair: some(zoo.IntTextBooleanTupleTuple{}), Visited: some(zoo.Place{}),
	}
	for _, want := range []zoo.Specimen{fullSpecimen(1), {ID: 2}, zeros, {ID: 1}} {
		ok(t, q.InsertSpecimen(t.Context(), want))
		same(t, must(q.GetSpecimen(t.Context(), want.ID)), want)
	}

	ok(t, q.InsertSpecimen(t.Context(), zoo.Specimen{
		ID: 4, Numbers: []int32{}, Tags: []string{"b", "a", "b"}, Visited: some(zoo.Place{Tags: []string{"y", "x", "y"}}),
		Moment: some(time.Date(2025, 3, 1, 12, 0, 0, 1_999_999, time.FixedZone("", 3600))),
	}))
	same(t, must(q.GetSpecimen(t.Context(), 4)), zoo.Specimen{
		ID: 4, Tags: []string{"a", "b"}, Visited: some(zoo.Place{Tags: []string{"x", "y"}}),
		Moment: some(time.Date(2025, 3, 1, 11, 0, 0, 1e6, time.UTC)),
	})
}

func refusedValues(t *testing.T, q *zoo.Queries) {
	for _, bad := range []zoo.Specimen{
		{A: some("é")}, {Words: some("\xff")}, {Day: some(partita.Date{})},
		{Day: some(partita.Date{Year: 2025, Month: time.February, Day: 29})},
		{Day: some(partita.Date{Year: 6_000_000, Month: time.May, Day: 1})},
		{Span: some(partita.Duration{Months: 1, Days: -1})}, {Address: some(netip.Addr{})},
		{Address: some(netip.MustParseAddr("fe80::1%eth0"))}, {Moment: some(time.Unix(1<<60, 0))},
		{Clock: some(24 * time.Hour)}, {Clock: some(-time.Second)}, {Tick: some(partita.NewUUID())},
		{Embedding: []float32{}}, {Labels: []string{"a", "b", "c"}},
	} {
		bad.ID = 5
		fails(t, q.InsertSpecimen(t.Context(), bad), partita.ErrInvalid)
	}
	fails(t, errorOf(q.GetSpecimen(t.Context(), 5)), partita.ErrNotFound)
}

func changes(t *testing.T, q *zoo.Queries) {
	want := fullSpecimen(6)
	ok(t, q.InsertSpecimen(t.Context(), want))
	ok(t, q.UpdateSpecimen(t.Context(), 6, zoo.SpecimenChanges{
		N: partita.Set[int32](0), Words: partita.Clear[string](), Numbers: partita.Set([]int32{9}),
		Fixed: partita.Set[[]string](nil), Home: partita.Clear[zoo.Place](),
	}))
	ok(t, q.UpdateSpecimen(t.Context(), 6, zoo.SpecimenChanges{}))
	want.N, want.Words, want.Numbers, want.Fixed, want.Home = some[int32](0), partita.Null[string]{}, []int32{9}, nil, partita.Null[zoo.Place]{}
	same(t, must(q.GetSpecimen(t.Context(), 6)), want)

	ok(t, q.DeleteSpecimen(t.Context(), 6))
	ok(t, q.DeleteSpecimen(t.Context(), 6))
	fails(t, errorOf(q.GetSpecimen(t.Context(), 6)), partita.ErrNotFound)
}

func defaults(t *testing.T, q *zoo.Queries) {
	ctx := t.Context()
	user := must(q.InsertUser(ctx, zoo.InsertUserParams{Name: "otter"}))
	if user.ID == (partita.UUID{}) || user.Credits != some[int32](10) || !user.Joined.Valid {
		t.Errorf("no defaults in %+v", user)
	}
	same(t, must(q.GetUser(ctx, user.ID)), user)

	ok(t, q.Spend(ctx, 3, user.ID))
	user.Name, user.Credits = "stoat", some[int32](7)
	same(t, must(q.InsertUser(ctx, zoo.InsertUserParams{ID: partita.Set(user.ID), Name: "stoat"})), user)

	same(t, must(q.InsertUser(ctx, zoo.InsertUserParams{Name: "vole", Credits: partita.Clear[int32]()})).Credits.Valid, false)

	made := must(q.SignUp(ctx, "heron", some("heron@example.com")))
	heron := must(q.UserByEmail(ctx, "heron@example.com"))
	same(t, made, zoo.SignUpRow{ID: heron.ID, Joined: heron.Joined})
}

func rules(t *testing.T, q *zoo.Queries) {
	ctx := t.Context()
	id := must(q.SignUp(ctx, "lynx", some("lynx@example.com"))).ID
	fails(t, errorOf(q.SignUp(ctx, "other", some("lynx@example.com"))), partita.ErrNotUnique, partita.ErrInvalid)
	fails(t, q.UpdateUser(ctx, id, zoo.UserChanges{Name: partita.Clear[string]()}), partita.ErrInvalid)
	fails(t, errorOf(q.UserByEmail(ctx, "nobody@example.com")), partita.ErrNotFound)

	ok(t, q.Spend(ctx, 10, id))
	fails(t, q.Spend(ctx, 1, id), partita.ErrConditionFailed)
	ok(t, q.SwapBio(ctx, some("new"), id, partita.Null[string]{}))
	fails(t, q.SwapBio(ctx, some("newer"), id, partita.Null[string]{}), partita.ErrConditionFailed)

	same(t, must(q.NamesOf([]partita.UUID{id, partita.NewUUID()}).Collect(ctx)), []string{"lynx"})
	same(t, must(q.NamesOf(nil).Collect(ctx)), []string{})
}

func addPosts(t *testing.T, q *zoo.Queries, author partita.UUID, n int32) (posts []zoo.Post) {
	for rank := range n {
		posts = append(posts, must(q.InsertPost(t.Context(), zoo.InsertPostParams{Author: some(author), Rank: some(rank)})))
	}
	return posts
}

func joins(t *testing.T, q *zoo.Queries) {
	ctx := t.Context()
	user := must(q.InsertUser(ctx, zoo.InsertUserParams{Name: "wren"}))
	same(t, must(q.PostTotals(ctx, user.ID)), zoo.PostTotalsRow{})
	fails(t, errorOf(q.BestPost(ctx, user.ID)), partita.ErrNotFound)

	posts := addPosts(t, q, user.ID, 4)
	same(t, must(q.PostTotals(ctx, user.ID)), zoo.PostTotalsRow{Count: 4, MaxRank: some[int32](3)})
	same(t, must(q.BestPost(ctx, user.ID)), posts[3])
	same(t, must(q.AuthorOf(ctx, posts[0].ID)), user)
	same(t, must(q.PostInFull(ctx, posts[1].ID)), zoo.PostInFullRow{
		ID: user.ID, Name: "wren", Credits: user.Credits, Joined: user.Joined, PostID: posts[1].ID, Author: user.ID, Rank: some[int32](1),
	})
	same(t, must(q.PostsRanked(zoo.PostsRankedParams{Author: user.ID, RankFrom: 2, RankTo: 9, Limit: 1}).Collect(ctx)),
		[]zoo.PostsRankedRow{{ID: posts[2].ID, UserID: user.ID, Name: "wren", Rank: some[int32](2)}})

	ok(t, q.UpdatePost(ctx, posts[0].ID, zoo.PostChanges{Tags: partita.Set([]string{"birds"})}))
	same(t, must(q.PostsTagged("birds").Collect(ctx)), []partita.UUID{posts[0].ID})
}

func lists(t *testing.T, q *zoo.Queries) {
	ctx, author := t.Context(), partita.NewUUID()
	posts, list := addPosts(t, q, author, 5), q.PostsBy(author)
	first := must(list.Page(ctx, "", 2))
	second := must(q.PostsBy(author).Page(ctx, first.Next, 9))
	same(t, first.Rows, posts[:2])
	same(t, second, partita.Page[zoo.Post]{Rows: posts[2:]})

	fails(t, errorOf(list.Page(ctx, "", 0)), partita.ErrInvalid)
	fails(t, errorOf(q.PostsBy(partita.NewUUID()).Page(ctx, first.Next, 2)), partita.ErrInvalid)
	for _, damaged := range []partita.Cursor{"?", "AAAA", first.Next[:len(first.Next)-4], "AAAA" + first.Next} {
		fails(t, errorOf(list.Page(ctx, damaged, 2)), partita.ErrInvalid)
	}

	for post, err := range list.All(ctx) {
		ok(t, err)
		if post.Rank.Value == 3 {
			break
		}
		ok(t, q.DeletePost(ctx, post.ID))
	}
	same(t, must(list.Collect(ctx)), posts[3:])
}

func plainTables(t *testing.T, q *zoo.Queries) {
	ctx := t.Context()
	ok(t, q.SetUnit(ctx, some("°C"), "pond"))
	same(t, must(q.ReadingsOf("pond").Collect(ctx)), []zoo.ReadingsOfRow{{Sensor: "pond", Unit: some("°C")}})

	record := zoo.RecordOnceParams{Sensor: "pond", At: 1, Value: some(4.5), TTL: 600}
	ok(t, q.RecordOnce(ctx, record))
	fails(t, q.RecordOnce(ctx, record), partita.ErrConditionFailed)
	same(t, must(q.ReadingAsJSON(ctx, "pond", 1)), `{"at": 1, "value": 4.5}`)

	ok(t, q.InsertReading(ctx, zoo.InsertReadingParams{Sensor: "pond", At: 2}))
	ok(t, q.UpdateReading(ctx, "pond", 2, zoo.ReadingChanges{Value: partita.Set(0.0)}))
	reading := zoo.Reading{Sensor: "pond", At: 2, Unit: some("°C"), Value: some(0.0)}
	same(t, must(q.ReadingsSince("pond", 2).Collect(ctx)), []zoo.Reading{reading})

	// Cassandra does not page this query.
	ok(t, q.InsertReading(ctx, zoo.InsertReadingParams{Sensor: "weir", At: 3}))
	times, want := q.LatestTimes([]string{"pond", "weir"}), []partita.Null[int32]{some[int32](3), some[int32](2), some[int32](1)}
	same(t, must(times.Collect(ctx)), want)
	first := must(times.Page(ctx, "", 2))
	same(t, first.Rows, want[:2])
	same(t, must(times.Page(ctx, first.Next, 1)), partita.Page[partita.Null[int32]]{Rows: want[2:]})

	ok(t, q.DeleteReading(ctx, "pond", 2))
	fails(t, errorOf(q.GetReading(ctx, "pond", 2)), partita.ErrNotFound)

	ok(t, q.Hit(ctx, 2, "/"))
	ok(t, q.Hit(ctx, 3, "/"))
	same(t, must(q.GetHit(ctx, "/")), zoo.Hit{Page: "/", N: some[int64](5)})
}
