package server_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/schema"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/server/client"
	"github.com/partita-db/partita/internal/server/protocol"
)

const insert = "INSERT INTO k.t (p, c, v) VALUES (?, ?, ?)"

var one, two = types.Int32(1), types.Int32(2)

func values(v ...[]byte) client.Params { return client.Params{Values: v} }

func TestValuesComeBackAsSent(t *testing.T) {
	large := make([]byte, 700_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(large[:300_000])
	sent := [][]byte{nil, {}, []byte("small"), large}
	eachDialect(t, func(t *testing.T, s session, _ client.Options) {
		write := s.prepare(insert)
		for c, v := range sent {
			s.ok(s.Execute(write, values(one, types.Int32(int32(c)), v)))
		}
		read, params := s.prepare("SELECT v FROM k.t WHERE p = 1"), client.Params{PageSize: 3, SkipMetadata: true}
		first := s.ok(s.Execute(read, params))
		params.PagingState = first.PagingState
		last := s.ok(s.Execute(read, params))
		if got := slices.Concat(append(first.Rows, last.Rows...)...); !reflect.DeepEqual(got, sent) || last.PagingState != nil {
			t.Errorf("got pages of %d and %d rows, which differ from those sent", len(first.Rows), len(last.Rows))
		}
	})
}

func TestUnsetNamesAndTimestamp(t *testing.T) {
	eachDialect(t, func(t *testing.T, s session, options client.Options) {
		named := "INSERT INTO k.t (p, c, v) VALUES (:key, :key, :value)"
		s.ok(s.Query(named, client.Params{Names: []string{"value", "key"}, Values: [][]byte{[]byte("x"), one}, Timestamp: backend.Some(-7)}))
		if row := s.exec("SELECT v, writetime(v) FROM k.t WHERE p = 1 AND c = 1").Rows[0]; string(row[0]) != "x" || types.AsInt(row[1]) != -7 {
			t.Errorf("got %v", row)
		}
		s.exec(insert, one, one, types.Unset) // which is null in version 3
		if v := s.exec("SELECT v FROM k.t").Rows[0][0]; (v == nil) != (options.Version == 3) {
			t.Errorf("after unset, v is %q", v)
		}
		_, err := s.Query(named, client.Params{Names: []string{"key"}, Values: [][]byte{one}})
		wantError(t, err, diag.Invalid, "no value is named value")
		_, err = s.Exec(insert, one)
		wantError(t, err, diag.Invalid, "3 markers(?) in CQL but 1 bound")
	})
}

func TestBatch(t *testing.T) {
	eachDialect(t, func(t *testing.T, s session, options client.Options) {
		bulky := make([]byte, 4000)
		entries := []client.BatchEntry{
			{ID: s.prepare(insert).ID, Values: [][]byte{one, one, bulky}},
			{Text: []byte(insert), Values: [][]byte{two, one, bulky}},
		}
		result := s.ok(s.Batch(syntax.Logged, entries, client.Params{}))
		if warned := len(result.Warnings) > 0; warned != (options.Version > 3) {
			t.Errorf("warnings of a large batch: %q", result.Warnings)
		}
		if rows := s.exec("SELECT p FROM k.t").Rows; len(rows) != 2 {
			t.Errorf("got %d rows", len(rows))
		}
		_, err := s.Batch(syntax.Logged, append(entries, client.BatchEntry{Text: []byte("SELECT * FROM k.t")}), client.Params{})
		wantError(t, err, diag.Invalid, "only UPDATE, INSERT and DELETE")
		_, err = s.Batch(syntax.Logged, append(entries, client.BatchEntry{ID: []byte{0xAB}}), client.Params{})
		wantError(t, err, diag.Unprepared, "ID ab not found")
	})
}

func TestPipelinedStatementsSeeEarlierOnes(t *testing.T) {
	s := serve(t, nil).dial(client.Options{})
	texts := []string{"USE k", "CREATE TABLE u (p int PRIMARY KEY)"}
	for p := range 1000 {
		texts = append(texts, fmt.Sprintf("INSERT INTO u (p) VALUES (%d)", p))
	}
	texts = append(texts, "SELECT * FROM u", "DROP TABLE u", texts[1], texts[2], "SELECT * FROM u")
	rows, errs := s.pipeline(texts...)
	check(t, errors.Join(errs...))
	if got := rows[1002:]; !slices.Equal(got, []int{1000, 0, 0, 0, 1}) {
		t.Errorf("row counts: %v", got)
	}
}

func TestKeyspaceOfOneRequest(t *testing.T) {
	s := serve(t, nil).dial(client.Options{Version: 5})
	s.ok(s.Query("SELECT * FROM t", client.Params{Keyspace: "k"}))
	prepared, err := s.PrepareIn("k", "SELECT * FROM t")
	check(t, err)
	s.ok(s.Execute(prepared, client.Params{}))
	_, err = s.Exec("SELECT * FROM t")
	wantError(t, err, diag.Invalid, "No keyspace")
}

func TestPreparedIDs(t *testing.T) {
	const qualified, bare = "SELECT * FROM k.t", "SELECT * FROM t"
	before, after := serve(t, nil).dial(client.Options{}), serve(t, nil).dial(client.Options{})
	old := before.prepare(qualified)
	_, err := after.Execute(old, client.Params{})
	wantError(t, err, diag.Unprepared, "not found")
	after.exec("USE k")
	if !bytes.Equal(after.prepare(qualified).ID, old.ID) {
		t.Error("the id changed with the server or the keyspace")
	}
	inK := after.prepare(bare)
	after.exec("CREATE KEYSPACE other WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
	after.exec("CREATE TABLE other.t (p int PRIMARY KEY)")
	after.exec("USE other")
	if bytes.Equal(after.prepare(bare).ID, inK.ID) {
		t.Error("one id stands for tables of two keyspaces")
	}
}

func TestClientsLearnOfNewColumns(t *testing.T) {
	eachDialect(t, func(t *testing.T, s session, _ client.Options) {
		const text = "SELECT * FROM k.t"
		old := s.prepare(text)
		s.exec("INSERT INTO k.t (p, c) VALUES (1, 1)")
		s.exec(text)
		s.exec("ALTER TABLE k.t ADD a int")
		if columns := s.exec(text).Columns; len(columns) != 4 {
			t.Errorf("a text gave %d columns", len(columns))
		}
		_, err := s.Execute(old, client.Params{})
		wantError(t, err, diag.Unprepared, "prepare it again")
		s.prepare(text) // as another client might
		if columns := s.ok(s.Execute(old, client.Params{SkipMetadata: true})).Columns; len(columns) != 4 {
			t.Errorf("a client that knew the old columns takes there to be %d", len(columns))
		}
	})
}

func TestMetadataIsSkippedOnlyWhenKnown(t *testing.T) {
	eachDialect(t, func(t *testing.T, s session, _ client.Options) {
		for text, want := range map[string]bool{
			"SELECT * FROM k.t": true, "INSERT INTO k.t (p, c) VALUES (1, 1) IF NOT EXISTS": false,
		} {
			p := s.prepare(text)
			params := client.Params{Consistency: backend.One, SkipMetadata: true}
			s.Send(0, &protocol.Execute{ID: p.ID, ResultID: p.ResultID, Params: params})
			var reply client.Reply
			var result protocol.Result
			check(t, s.Receive(&reply))
			check(t, reply.Result(&result))
			if result.NoMetadata != want {
				t.Errorf("%s: skipped is %v", text, result.NoMetadata)
			}
		}
	})
}

func TestTextIsPreparedAgainWhenOvertaken(t *testing.T) {
	refusals := 2
	s := serve(t, func(requests []backend.Request, next func()) {
		if refusals == 0 {
			next()
			return
		}
		refusals--
		requests[0].Err = diag.Errorf(diag.Unprepared, "overtaken")
	}).dial(client.Options{})
	s.ok(s.Batch(syntax.Logged, []client.BatchEntry{{Text: []byte(insert), Values: [][]byte{one, one, nil}}}, client.Params{}))
	if rows := s.exec("SELECT * FROM k.t").Rows; len(rows) != 1 {
		t.Errorf("got %d rows", len(rows))
	}
}

func TestStatementsInUseOutliveAFlood(t *testing.T) {
	s := serve(t, nil).dial(client.Options{})
	used, unused := s.prepare("SELECT p FROM k.t"), s.prepare("SELECT c FROM k.t")
	for i := range 20 {
		s.prepare(fmt.Sprintf("SELECT * FROM k.t WHERE p = %d%s", i, strings.Repeat(" ", 1<<20)))
		s.ok(s.Execute(used, client.Params{}))
	}
	_, err := s.Execute(unused, client.Params{})
	wantError(t, err, diag.Unprepared, "not found")
}

func TestErrorsSayWhere(t *testing.T) {
	s := serve(t, nil).dial(client.Options{})
	_, err := s.Exec("SELECT *\n  FORM k.t")
	wantError(t, err, diag.Syntax, "line 2:2 ")
	_, err = s.Exec("SELECT vv FROM k.t")
	if e := diag.From(err); e.Span != (diag.Span{Start: 7, End: 9}) {
		t.Errorf("got %+v", *e)
	}
	_, err = s.Exec("SELECT * FROM k.t WHERE v = '\xff'")
	wantError(t, err, diag.Protocol, "UTF8")
}

func TestSchemaEvents(t *testing.T) {
	f := serve(t, nil)
	var watchers []session
	for _, options := range dialects {
		watchers = append(watchers, f.dial(options))
		check(t, watchers[len(watchers)-1].WatchSchema())
	}
	want := schema.Change{Action: schema.Created, Kind: syntax.TypeObject, Keyspace: "k", Name: "pair"}
	if got := watchers[0].exec("CREATE TYPE k.pair (a int)").Change; got != want {
		t.Errorf("the reply says %+v", got)
	}
	for _, watcher := range watchers {
		if got, err := watcher.NextChange(); got != want {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func TestTracing(t *testing.T) {
	eachDialect(t, func(t *testing.T, s session, _ client.Options) {
		s.Flags = protocol.FlagTracing
		id := s.ok(s.Execute(s.prepare("SELECT * FROM k.t"), client.Params{})).TraceID
		s.Flags = 0
		trace := s.exec("SELECT parameters['query'] FROM system_traces.sessions WHERE session_id = ?", id)
		if len(trace.Rows) != 1 || string(trace.Rows[0][0]) != "SELECT * FROM k.t" || trace.TraceID != nil {
			t.Errorf("got %q", trace.Rows)
		}
	})
}

func TestClientsAreListed(t *testing.T) {
	eachDialect(t, func(t *testing.T, s session, _ client.Options) {
		s.exec("USE k")
		const text = "SELECT request_count FROM system_views.clients WHERE keyspace_name = 'k'"
		total := func() (n int64) {
			for _, row := range s.exec(text).Rows {
				n += types.AsInt(row[0])
			}
			return n
		}
		if before, after := total(), total(); before < 3 || after != before+1 {
			t.Errorf("the connection's requests went from %d to %d", before, after)
		}
	})
}

func TestSerialReadsTakeOnePartitionAtATime(t *testing.T) {
	eachDialect(t, func(t *testing.T, s session, _ client.Options) {
		const text = "SELECT * FROM k.t WHERE p IN (1, 2)"
		s.ok(s.Query(text, client.Params{Consistency: backend.Serial, PageSize: 10}))
		_, err := s.Query(text, client.Params{Consistency: backend.Serial})
		wantError(t, err, diag.Invalid, "one partition at a time")
		_, err = s.Query(text+" LIMIT 3", client.Params{Consistency: backend.LocalSerial, PageSize: 10})
		wantError(t, err, diag.Invalid, "one partition at a time")
	})
}

func TestPagingStateOfAnotherPartitionIsNoProtocolError(t *testing.T) {
	eachDialect(t, func(t *testing.T, s session, _ client.Options) {
		s.exec("INSERT INTO k.t (p, c) VALUES (1, 1)")
		first := s.ok(s.Query("SELECT * FROM k.t WHERE p = 1", client.Params{PageSize: 1}))
		_, err := s.Query("SELECT * FROM k.t WHERE p = 2", client.Params{PageSize: 1, PagingState: first.PagingState})
		wantError(t, err, diag.Invalid, "paging state")
	})
}
