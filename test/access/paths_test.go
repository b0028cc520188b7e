package access

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/server/client"
	"github.com/partita-db/partita/internal/server/protocol"
)

const createKeyspace = "CREATE KEYSPACE " + transcriptKeyspace + " WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}"

func TestPrepared(t *testing.T) {
	t.Parallel()
	checkPrepared(t, secure(t))
}

// checkPrepared runs as one role the statements that another has prepared and run.
func checkPrepared(t *testing.T, n node) {
	admin := n.as(t, superuser, createKeyspace, "USE guarded", createRole("ann"),
		"CREATE TABLE t (k int PRIMARY KEY, v text)", "CREATE TABLE u (k int PRIMARY KEY, v text)",
		"INSERT INTO t (k, v) VALUES (1, 'a')", "INSERT INTO t (k, v) VALUES (2, 'b')")
	prepare := func(text string) *client.Prepared {
		statement, err := admin.Prepare(text)
		check(t, err)
		_, err = admin.Execute(statement, client.Params{})
		check(t, err)
		return statement
	}
	read, writeT, writeU := prepare("SELECT v FROM guarded.t"), prepare("DELETE FROM guarded.t WHERE k = 3"), prepare("DELETE FROM guarded.u WHERE k = 3")
	ann := n.as(t, "ann")
	_, err := ann.Execute(read, client.Params{})
	wantError(t, err, "no SELECT permission")

	run(t, admin, "GRANT SELECT, MODIFY ON t TO ann")
	first, err := ann.Execute(read, client.Params{PageSize: 1})
	check(t, err)
	mine := client.BatchEntry{Text: []byte("DELETE FROM guarded.t WHERE k = 1")}
	for _, forbidden := range []client.BatchEntry{{ID: writeU.ID}, {Text: []byte("DELETE FROM guarded.u WHERE k = 1")}} {
		_, err = ann.Batch(syntax.Logged, []client.BatchEntry{mine, forbidden}, client.Params{})
		wantError(t, err, "no MODIFY permission on <table guarded.u>")
	}
	_, err = ann.Batch(syntax.Unlogged, []client.BatchEntry{{ID: writeT.ID}, {ID: writeT.ID}}, client.Params{})
	check(t, err)
	if got := column(t, admin, "SELECT v FROM t"); got != "a,b" {
		t.Errorf("after refused batches the table has %s", got)
	}

	run(t, admin, "REVOKE SELECT ON t FROM ann")
	_, err = ann.Execute(read, client.Params{PageSize: 1, PagingState: first.PagingState})
	wantError(t, err, "no SELECT permission")
	_, err = ann.Batch(syntax.Logged, []client.BatchEntry{{Text: []byte("DELETE FROM guarded.t WHERE k = 1 IF v = 'z'")}}, client.Params{})
	wantError(t, err, "no SELECT permission")
	run(t, admin, "DROP ROLE ann")
	if _, err = ann.Execute(writeT, client.Params{}); err == nil || diag.From(err).Code != diag.Unauthorized {
		t.Errorf("a dropped role got %v", err)
	}
}

func TestRequestsSentTogetherAreJudgedApart(t *testing.T) {
	t.Parallel()
	n := secure(t)
	admin := n.as(t, superuser, createKeyspace, "USE guarded", createRole("ann"),
		"CREATE TABLE t (k int PRIMARY KEY, v text)", "CREATE TABLE u (k int PRIMARY KEY, v text)", "GRANT MODIFY ON t TO ann")
	ann, tables := n.as(t, "ann"), "tuuttu"
	for i, table := range tables {
		text := fmt.Appendf(nil, "INSERT INTO guarded.%c (k, v) VALUES (%d, 'x')", table, i)
		ann.Send(int16(i), &protocol.Query{Text: text, Consistency: ann.Consistency})
	}
	for range tables {
		var reply client.Reply
		if err := ann.Receive(&reply); (err == nil) != (tables[reply.Stream] == 't') {
			t.Errorf("request %d got %v", reply.Stream, err)
		}
	}
	if got := column(t, admin, "SELECT v FROM t") + ";" + column(t, admin, "SELECT v FROM u"); got != "x,x,x;" {
		t.Errorf("the tables have %s", got)
	}
}

func TestNothingBeforeSignIn(t *testing.T) {
	t.Parallel()
	n := serve(t, "--memory", "--first-superuser", credentials(t, superuser, superPassword))
	admin := n.as(t, superuser)
	prepared, err := admin.Prepare("SELECT * FROM system.local")
	check(t, err)
	socket, err := net.Dial("tcp", n.address())
	check(t, err)
	defer socket.Close()
	reader := protocol.NewReader(socket, 1<<20)
	// ask also fails if an event comes before the reply.
	ask := func(request protocol.Request, want protocol.Opcode) {
		t.Helper()
		var w protocol.Writer
		w.End(request.Append(w.Begin(protocol.Header{Version: protocol.V4, Opcode: request.Opcode()}), protocol.V4))
		check(t, w.Flush(socket))
		var frame protocol.Frame
		for ok, err := reader.Next(&frame); !ok; ok, err = reader.Next(&frame) {
			check(t, err)
			check(t, reader.Fill())
		}
		if frame.Opcode != want {
			t.Errorf("%s got %s, not %s: %q", request.Opcode(), frame.Opcode, want, frame.Body)
		}
	}
	one := client.Params{Consistency: admin.Consistency}
	query := &protocol.Query{Text: []byte("SELECT * FROM system.local"), Params: one}
	right := &protocol.AuthResponse{Role: superuser, Password: superPassword}
	ask(right, protocol.OpError)
	ask(protocol.Startup{protocol.OptionCQLVersion: "3.0.0"}, protocol.OpAuthenticate)
	for _, request := range []protocol.Request{
		&protocol.AuthResponse{Role: superuser, Password: wrongPassword}, &protocol.AuthResponse{Password: superPassword},
		&protocol.AuthResponse{Role: superuser, Password: superPassword + "\x00"}, protocol.Startup{protocol.OptionCQLVersion: "3.0.0"},
		query, &protocol.Prepare{Text: query.Text}, &protocol.Execute{ID: prepared.ID, Params: one}, &protocol.Batch{Params: one},
		protocol.Register{protocol.SchemaChangeEvent},
	} {
		ask(request, protocol.OpError)
	}
	run(t, admin, createKeyspace)
	ask(right, protocol.OpAuthSuccess)
	ask(query, protocol.OpResult)
	ask(right, protocol.OpError)
}

func TestEntities(t *testing.T) {
	t.Parallel()
	n := secure(t, file(t, "blog.cql", blogModel))
	admin := n.as(t, superuser, "USE blog", createRole("ann"),
		"INSERT INTO users (id, name, team) VALUES (1, 'handle1', 'hidden')", "INSERT INTO users (id, name, team) VALUES (2, 'handle2', 'hidden')",
		"INSERT INTO posts (id, user_id, topic, at) VALUES (1, 1, 'go', 0)")
	ann := n.as(t, "ann", "USE blog")
	refused(t, ann, "no MODIFY permission on <table blog.users>", "DELETE FROM users WHERE id = 1", "TRUNCATE users",
		"BEGIN BATCH UPDATE users SET name = 'x' WHERE id = 1; APPLY BATCH")
	refused(t, ann, "no SELECT permission on <table blog.users>", "SELECT * FROM users WHERE id = 1", "SELECT * FROM users ALLOW FILTERING")

	// A write reaches the copies in other entities' tables with no right to those.
	run(t, admin, "GRANT MODIFY ON users TO ann")
	run(t, ann, "UPDATE users SET name = 'handle3' WHERE id = 1")
	refused(t, ann, "no SELECT permission", "UPDATE users SET name = 'x' WHERE id = 1 IF team = 'a'")
	const clash = "UPDATE users SET name = 'handle2' WHERE id = 1"
	refused(t, admin, "'hidden'", clash)
	if _, err := ann.Exec(clash); err == nil || !strings.Contains(err.Error(), "UNIQUE") || strings.Contains(err.Error(), "hidden") {
		t.Errorf("a role that may not read got %v", err)
	}

	// readable lists the tables that ann may read directly.
	readable := func() (names []string) {
		for name := range strings.SplitSeq(column(t, admin, "SELECT table_name FROM system_schema.tables WHERE keyspace_name = 'blog'"), ",") {
			if _, err := ann.Exec("SELECT * FROM " + name + " ALLOW FILTERING"); err == nil {
				names = append(names, name)
			} else if diag.From(err).Code != diag.Unauthorized {
				t.Errorf("%s: %v", name, err)
			}
		}
		return names
	}
	const posts, users = "posts posts_user_id_links ", "users users_by_id users_name_team_claims "
	const mixed = "posts_by_id posts_by_topic posts_by_topic_buckets " // hold, or follow from, users' names
	for _, step := range []struct {
		grant, readable string
		joins           bool
	}{
		{"GRANT SELECT ON posts TO ann", posts, false},
		{"GRANT SELECT ON users TO ann", posts + users + mixed, true},
		{"REVOKE SELECT ON posts FROM ann", users, false},
		{"GRANT SELECT ON KEYSPACE blog TO ann", posts + users + mixed + "notes partita_design partita_journal", true},
	} {
		run(t, admin, step.grant)
		if got := readable(); !slices.Equal(got, slices.Sorted(strings.FieldsSeq(step.readable))) {
			t.Errorf("after %s, ann may read %s", step.grant, got)
		}
		if _, err := ann.Exec(inTopic); (err == nil) != step.joins {
			t.Errorf("after %s, the join gets %v", step.grant, err)
		}
	}
	refused(t, admin, "Grant them on the entities", "GRANT SELECT ON posts_by_topic TO ann", "GRANT SELECT ON partita_design TO ann")
}

func TestOnlyASuperuserStoresADesign(t *testing.T) {
	t.Parallel()
	n := secure(t)
	admin := n.as(t, superuser, createKeyspace, createRole("ann"), "GRANT ALL ON KEYSPACE guarded TO ann")
	ann := n.as(t, "ann", "USE guarded")
	const create = "CREATE TABLE guarded.partita_design (name text PRIMARY KEY, value text)"
	refused(t, ann, "only a superuser", create)
	run(t, admin, create, "CREATE TABLE guarded.partita_turns (k int PRIMARY KEY)")
	refused(t, ann, "only a superuser", "INSERT INTO partita_design (name, value) VALUES ('a', 'b')", "DROP TABLE partita_turns")
}

// Cassandra allows each of these.
func TestStricterThanCassandra(t *testing.T) {
	t.Parallel()
	n := secure(t)
	admin := n.as(t, superuser, createRole("ann"), createRole("bob"), "GRANT ALL ON ALL ROLES TO ann", "GRANT SELECT ON system_auth.roles TO ann")
	ann, bob := n.as(t, "ann"), n.as(t, "bob")
	refused(t, ann, "Only superusers", "ALTER ROLE cassandra WITH PASSWORD = 'taken'", "GRANT cassandra TO ann")
	const hashes = "SELECT salted_hash FROM system_auth.roles"
	if got := column(t, ann, hashes); got != ",," {
		t.Errorf("an ordinary role sees the hashes %s", got)
	}
	if got := column(t, admin, hashes); strings.Count(got, "$2a$10$") != 3 {
		t.Errorf("a superuser sees the hashes %s", got)
	}
	refused(t, admin, "at most 72 bytes", "ALTER ROLE ann WITH PASSWORD = '"+strings.Repeat("x", 73)+"'")
	refused(t, admin, "the most is 14", "ALTER ROLE ann WITH HASHED PASSWORD = '$2a$31$"+strings.Repeat("a", 53)+"'")

	run(t, admin, "ALTER ROLE ann WITH LOGIN = false", "DROP ROLE bob", createRole("bob")+" AND SUPERUSER = true")
	refused(t, ann, "may no longer log in", "LIST ROLES", "SELECT * FROM system.local")
	refused(t, bob, "has been dropped", "LIST ROLES", "DESCRIBE SCHEMA")
}

func TestTracesAndClients(t *testing.T) {
	t.Parallel()
	n := secure(t)
	admin := n.as(t, superuser)
	admin.Flags = protocol.FlagTracing
	run(t, admin, createRole("ann"))
	admin.Flags = 0
	const traces = "SELECT toJson(parameters) FROM system_traces.sessions"
	if got := column(t, admin, traces); !strings.Contains(got, "CREATE ROLE ann") || strings.Contains(got, passwordOf("ann")) {
		t.Errorf("the trace is %s", got)
	}
	if got := column(t, n.as(t, "ann"), traces); got != "" {
		t.Errorf("another role sees %s", got)
	}
	result, err := admin.Exec("SELECT ssl_enabled, ssl_protocol FROM system_views.clients WHERE username = 'ann'")
	check(t, err)
	if len(result.Rows) != 1 || types.AsInt(result.Rows[0][0]) != 1 || string(result.Rows[0][1]) != "TLSv1.3" {
		t.Errorf("the client is listed as %q", result.Rows)
	}
}
