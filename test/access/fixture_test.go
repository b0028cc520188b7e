// Package access tests sign-in, roles and TLS from outside. What a client or a
// transcript expects of a server, it expects both of Partita and, with the tag
// external, of a Cassandra that has passwords, permissions and TLS.
package access

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/partita-db/partita/internal/cli"
	"github.com/partita-db/partita/internal/server/client"
	"github.com/partita-db/partita/test/harness"
)

// A new Cassandra has this superuser, so the tests give Partita the same.
const superuser, superPassword = "cassandra", "cassandra"

func passwordOf(role string) string {
	if role == superuser {
		return superPassword
	}
	return role + "-secret"
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func file(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func credentials(t testing.TB, role, password string) string {
	return file(t, "credentials", "username = "+role+"\npassword = "+password+"\n")
}

// node is a running server.
type node struct {
	port        string
	certificate string // the file of the one that it shows, if it has TLS
	printed     *transcript
	stop        func()
}

func (n node) address() string { return "localhost:" + n.port }

func (n node) options(t testing.TB, role, password string) client.Options {
	o := client.Options{Role: role, Password: password}
	if n.certificate != "" {
		text, err := os.ReadFile(n.certificate)
		check(t, err)
		o.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
		o.TLS.RootCAs.AppendCertsFromPEM(text)
	}
	return o
}

func (n node) dial(t testing.TB, o client.Options) (*client.Conn, error) {
	conn, err := client.Dial(t.Context(), n.address(), o)
	if err == nil {
		t.Cleanup(func() { conn.Close() })
		check(t, conn.SetDeadline(time.Now().Add(5*time.Minute)))
	}
	return conn, err
}

// as signs in, and runs statements that must succeed.
func (n node) as(t testing.TB, role string, statements ...string) *client.Conn {
	t.Helper()
	conn, err := n.dial(t, n.options(t, role, passwordOf(role)))
	check(t, err)
	run(t, conn, statements...)
	return conn
}

func run(t testing.TB, conn *client.Conn, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if _, err := conn.Exec(statement); err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
	}
}

func createRole(name string) string {
	return "CREATE ROLE " + name + " WITH LOGIN = true AND PASSWORD = '" + passwordOf(name) + "'"
}

// transcript gathers what a command prints.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (tr *transcript) Write(p []byte) (int, error) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return tr.text.Write(p)
}

func (tr *transcript) String() string {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return tr.text.String()
}

var listening = regexp.MustCompile(`Listening on (\S+),`)

// serve runs partita serve until the test ends, on a free port of loopback unless
// the arguments say otherwise.
func serve(t testing.TB, args ...string) node {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	n, exited := node{printed: new(transcript)}, make(chan int, 1)
	go func() {
		exited <- cli.Run(ctx, append([]string{"serve", "--listen", "127.0.0.1:0"}, args...), nil, n.printed, n.printed)
	}()
	n.stop = sync.OnceFunc(func() {
		cancel()
		if code := <-exited; code != 0 {
			t.Errorf("serve exited with %d:\n%s", code, n.printed)
		}
	})
	t.Cleanup(n.stop)
	for ; len(exited) == 0; time.Sleep(time.Millisecond) {
		if match := listening.FindStringSubmatch(n.printed.String()); match != nil {
			_, n.port, _ = net.SplitHostPort(match[1])
			return n
		}
	}
	t.FailNow()
	return n
}

// serveTLS is serve with a certificate.
func serveTLS(t testing.TB, args ...string) node {
	t.Helper()
	cert, key := harness.Certify(t)
	n := serve(t, append(args, "--listen-cert", cert, "--listen-key", key)...)
	n.certificate = cert
	return n
}

// secure serves an empty database with sign-in and TLS.
func secure(t testing.TB, args ...string) node {
	t.Helper()
	return serveTLS(t, append(args, "--memory", "--first-superuser", credentials(t, superuser, superPassword))...)
}

// command runs partita, which must exit with the code and print the phrase. It
// returns all that was printed.
func command(t testing.TB, stdin string, code int, phrase string, args ...string) string {
	t.Helper()
	var printed transcript
	if got := cli.Run(t.Context(), args, strings.NewReader(stdin), &printed, &printed); got != code || !strings.Contains(printed.String(), phrase) {
		t.Errorf("%q exited with %d, and printed\n%s\nwant %d and %q", args, got, &printed, code, phrase)
	}
	return printed.String()
}

func wantError(t testing.TB, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %v; want an error with %q", err, phrase)
	}
}

func refused(t testing.TB, conn *client.Conn, phrase string, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if _, err := conn.Exec(statement); err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("%s: got %v; want an error with %q", statement, err, phrase)
		}
	}
}

// column returns the first column of a query's rows, as text with commas between.
func column(t testing.TB, conn *client.Conn, query string) string {
	t.Helper()
	result, err := conn.Exec(query)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	var values []string
	for _, row := range result.Rows {
		values = append(values, string(row[0]))
	}
	return strings.Join(values, ",")
}
