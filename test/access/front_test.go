package access

import "testing"

const blogModel = `CREATE ENTITY users (id int PRIMARY KEY, name text, team text, UNIQUE (name, team));
CREATE ENTITY posts (id int PRIMARY KEY, user_id int REFERENCES users, topic text, at timestamp);
CREATE TABLE notes (id int PRIMARY KEY, body text);
CREATE QUERY in_topic WITH layout = 'copy' AND bucket = 'day' AS
    SELECT u.name FROM posts p JOIN users u ON p.user_id = u.id WHERE p.topic = ? ORDER BY p.at;`

const inTopic = "SELECT u.name FROM blog.posts p JOIN users u ON p.user_id = u.id WHERE p.topic = 'go' ORDER BY p.at"

func TestServingACluster(t *testing.T) {
	t.Parallel()
	checkFront(t, secure(t), superuser)
}

// checkFront serves a model from a cluster on which serve's own role may read and write it.
func checkFront(t *testing.T, cluster node, role string) {
	front := serveTLS(t, file(t, "blog.cql", blogModel), "--cluster", cluster.address(), "--tls-ca", cluster.certificate,
		"--credentials", credentials(t, role, passwordOf(role)))
	_, err := front.dial(t, front.options(t, "", ""))
	wantError(t, err, "none was given")
	_, err = front.dial(t, front.options(t, superuser, wrongPassword))
	wantError(t, err, "password are incorrect")

	admin := front.as(t, superuser, "USE blog", createRole("writer"), createRole("reader"), createRole("guest"),
		"GRANT SELECT, MODIFY ON KEYSPACE blog TO writer", "GRANT SELECT ON KEYSPACE blog TO reader", "GRANT SELECT ON notes TO guest")
	front.as(t, "writer", "INSERT INTO blog.users (id, name, team) VALUES (1, 'handle1', 'a')",
		"INSERT INTO blog.posts (id, user_id, topic, at) VALUES (1, 1, 'go', 0)")
	reader, guest := front.as(t, "reader"), front.as(t, "guest", "SELECT * FROM blog.notes")
	refused(t, reader, "User reader has no MODIFY permission",
		"UPDATE blog.users SET name = 'handle2' WHERE id = 1", "DELETE FROM blog.posts WHERE id = 1", "TRUNCATE blog.posts",
		"INSERT INTO blog.notes (id) VALUES (1)", "BEGIN BATCH DELETE FROM blog.users WHERE id = 1; DELETE FROM blog.notes WHERE id = 1; APPLY BATCH")
	refused(t, guest, "User guest has no SELECT permission", inTopic,
		"SELECT * FROM blog.users WHERE id = 1", "SELECT * FROM blog.users ALLOW FILTERING", "SELECT * FROM blog.users_by_id")
	refused(t, guest, "User guest", "DROP TABLE blog.notes", "CREATE ROLE more", "GRANT SELECT ON KEYSPACE blog TO guest")
	if got := column(t, guest, "SELECT username FROM system_views.clients"); got != "" {
		t.Errorf("a guest sees the clients %s", got)
	}
	if got := column(t, reader, inTopic); got != "handle1" {
		t.Errorf("the reader got %q", got)
	}
	run(t, admin, "REVOKE SELECT ON KEYSPACE blog FROM reader")
	refused(t, reader, "User reader has no SELECT permission", inTopic)
}
