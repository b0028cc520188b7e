package access

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/partita-db/partita/internal/server/client"
	"github.com/partita-db/partita/test/harness"
)

func TestOnlyLoopbackWithoutSignInAndTLS(t *testing.T) {
	t.Parallel()
	cert, key := harness.Certify(t)
	first := credentials(t, superuser, superPassword)
	for _, address := range []string{"0.0.0.0:0", ":0"} {
		exposed := []string{"serve", "--listen", address}
		command(t, "", 2, "there is no TLS", append(exposed, "--memory")...)
		command(t, "", 2, "there is no TLS", append(exposed, "--memory", "--first-superuser", first)...)
		command(t, "", 2, "there is no sign-in", append(exposed, "--memory", "--listen-cert", cert, "--listen-key", key)...)
	}
	command(t, "", 2, "there is no sign-in", "serve", "--listen", ":0", "--cluster", serve(t, "--memory").address(), "--listen-cert", cert, "--listen-key", key)
	command(t, "", 1, "--listen-cert and --listen-key: tls:", "serve", "--memory", "--listen-cert", key, "--listen-key", cert)
	command(t, "", 2, "is --listen-cert", "serve", "--memory", "--tls-cert", cert, "--tls-key", key)

	// Drivers go on to the address that the server gives for itself.
	conn := secure(t, "--listen", "0.0.0.0:0").as(t, superuser)
	if got := column(t, conn, "SELECT CAST(rpc_address AS text) FROM system.local"); got != "127.0.0.1" {
		t.Errorf("the server's address is %s", got)
	}
}

func TestAFolderKeepsItsRoles(t *testing.T) {
	t.Parallel()
	data, backup := filepath.Join(t.TempDir(), "data"), filepath.Join(t.TempDir(), "backup")
	command(t, "", 1, "partita superuser NAME", "shell", "--data", data, "-e", "CREATE ROLE ann")
	command(t, "\n", 1, "the password is empty", "superuser", "root", "--data", data)
	command(t, "root-secret \n", 1, "ends with a space", "superuser", "root", "--data", data)
	command(t, "\uFEFFroot-secret\r\n", 0, "Created the superuser root", "superuser", "root", "--data", data)

	n := serve(t, "--data", data)
	n.as(t, "root", createKeyspace, "CREATE TABLE guarded.t (k int PRIMARY KEY)", "CREATE TABLE guarded.u (k int PRIMARY KEY)",
		createRole("ann"), "CREATE ROLE team", "GRANT team TO ann", "GRANT SELECT ON guarded.t TO team", "GRANT SELECT ON guarded.u TO team")
	command(t, "x", 1, "another process holds", "superuser", "root", "--data", data)
	command(t, "", 0, "Backed up", "backup", "--data", data, "--to", backup)
	n.stop()

	for _, folder := range []string{data, backup} {
		command(t, "", 0, "", "shell", "--data", folder, "-e", "DROP TABLE guarded.u; CREATE TABLE guarded.u (k int PRIMARY KEY)")
		n = serve(t, "--data", folder, "--first-superuser", credentials(t, "late", "late-secret"))
		_, err := n.dial(t, client.Options{})
		wantError(t, err, "none was given")
		for _, role := range []string{"late", superuser} {
			_, err = n.dial(t, client.Options{Role: role, Password: passwordOf(role)})
			wantError(t, err, "password are incorrect")
		}
		refused(t, n.as(t, "ann", "SELECT * FROM guarded.t"), "no SELECT permission", "SELECT * FROM guarded.u")
		n.stop()
		checkPrivate(t, folder)
	}

	command(t, "newer", 0, "Set the password of the superuser root", "superuser", "root", "--data", data)
	n = serve(t, "--data", data)
	_, err := n.dial(t, client.Options{Role: "root", Password: passwordOf("root")})
	wantError(t, err, "password are incorrect")
	_, err = n.dial(t, client.Options{Role: "root", Password: "newer"})
	check(t, err)
	n.stop()

	command(t, "", 0, "", "shell", "--data", data, "-e", "DROP ROLE root; DROP ROLE ann; DROP ROLE team")
	_, err = serve(t, "--data", data).dial(t, client.Options{})
	check(t, err)
}

func TestTheOwnerReachesARunningServer(t *testing.T) {
	t.Parallel()
	const users = "CREATE ENTITY users (id int PRIMARY KEY, name text);"
	data := filepath.Join(t.TempDir(), "data")
	n := serve(t, file(t, "blog.cql", users), "--data", data, "--first-superuser", credentials(t, "root", "lost"))
	command(t, "", 0, "", "shell", "--data", data, "-e", "ALTER ROLE root WITH PASSWORD = '"+passwordOf("root")+"'")
	root := n.as(t, "root", createRole("ann"), "GRANT SELECT ON blog.users TO ann")

	command(t, "", 0, "", "migrate", file(t, "blog.cql", users+"CREATE ENTITY tags (id int PRIMARY KEY);"), "--data", data)
	ann := n.as(t, "ann", "SELECT * FROM blog.users_by_id")
	refused(t, ann, "no SELECT permission on <table blog.tags>", "SELECT * FROM blog.tags WHERE id = 1", "SELECT * FROM blog.tags_by_id")
	run(t, root, "GRANT SELECT ON blog.tags TO ann")
	run(t, ann, "SELECT * FROM blog.tags_by_id")
}

// checkPrivate looks at every file of a data folder.
func checkPrivate(t *testing.T, folder string) {
	check(t, filepath.Walk(folder, func(path string, info fs.FileInfo, err error) error {
		check(t, err)
		if info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has the mode %s", path, info.Mode())
		}
		if info.Mode().IsRegular() {
			content, err := os.ReadFile(path)
			if check(t, err); bytes.Contains(content, []byte("-secret")) {
				t.Errorf("%s holds a password", path)
			}
		}
		return nil
	}))
}

func TestNothingPrintedHoldsASecretOrAValue(t *testing.T) {
	t.Parallel()
	const secret = "plum-pudding"
	model, data := file(t, "blog.cql", blogModel), filepath.Join(t.TempDir(), "data")
	command(t, "", 0, "", "shell", model, "--data", data, "-e", "INSERT INTO users (id, name, team) VALUES (1, '"+secret+"', 'a')")
	n := serve(t, model, "--data", data, "--first-superuser", credentials(t, "root", secret))
	_, err := n.dial(t, client.Options{Role: secret, Password: secret})
	wantError(t, err, "incorrect")
	conn, err := n.dial(t, client.Options{Role: "root", Password: secret})
	check(t, err)
	refused(t, conn, "", "INSERT INTO blog.users (id, name, team) VALUES (2, '"+secret+"', 'a')", "INSERT INTO blog.notes (id) VALUES ('"+secret+"')", secret)
	printed := ""
	for _, statement := range []string{
		"CREATE ROLE root WITH PASSWORD = '%s'", "ALTER ROLE root WITH PASSWORD '%s'", "ALTER ROLE root WITH PASSWORD = %s",
		`ALTER USER root WITH PASSWORD "%s"`, "ALTER ROLE root WITH PASSWORD = '%s", "ALTER ROLE root WITH HASHED PASSWORD = $$%s$$",
		"ALTER ROLE root WITH PASSWORD = 'it's %s'", "ALTER ROLE root PASSWORD '%s'", "ALTER ROLE root WITH PASWORD = '%s'",
		"CREATE USER ann IDENTIFIED BY '%s'",
	} {
		printed += command(t, "", 1, "error", "shell", "--connect", n.address(), "--credentials", credentials(t, "root", secret),
			"-e", strings.ReplaceAll(statement, "%s", secret))
	}
	n.stop()
	if printed += n.printed.String(); strings.Contains(printed, "plum") || strings.Contains(printed, "pudding") {
		t.Errorf("these were printed:\n%s", printed)
	}
}

// BenchmarkPoolSignIn opens 500 TLS connections at once, with a password that the
// server has not seen before.
func BenchmarkPoolSignIn(b *testing.B) {
	n := secure(b)
	admin, options := n.as(b, superuser), n.options(b, superuser, superPassword)
	for b.Loop() {
		b.StopTimer()
		run(b, admin, "ALTER ROLE "+superuser+" WITH PASSWORD = '"+superPassword+"'")
		b.StartTimer()
		var pool errgroup.Group
		for range 500 {
			pool.Go(func() error {
				conn, err := client.Dial(b.Context(), n.address(), options)
				if err != nil {
					return err
				}
				return conn.Close()
			})
		}
		check(b, pool.Wait())
	}
}
