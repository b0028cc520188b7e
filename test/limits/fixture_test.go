//go:build linux

// Package limits tries each limit of docs/limits.md on a real partita serve, which
// the system stops if it passes a cap on memory.
package limits

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/launch"
	"github.com/partita-db/partita/internal/server/client"
)

const (
	memoryCap = 1536 << 20
	// timeCap is for a busy machine. What a limit prevents takes minutes or more.
	timeCap = 30 * time.Second
)

var program string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "limits")
	if err == nil {
		program, err = launch.Build(context.Background(), dir)
	}
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type fixture struct {
	*launch.Server
	t       *testing.T
	stopped bool
}

// serve starts a server with the table k.t. It must end well, having logged nothing.
func serve(t *testing.T, flags ...string) *fixture {
	t.Helper()
	args := append([]string{
		"-c", fmt.Sprintf(`ulimit -d %d && exec "$@"`, memoryCap>>10), "sh",
		program, "serve", "--data", t.TempDir(), "--listen", "127.0.0.1:0", "--metrics", "127.0.0.1:0",
	}, flags...)
	server, err := launch.Start(exec.Command("sh", args...))
	check(t, err)
	f := &fixture{Server: server, t: t}
	t.Cleanup(f.stop)
	c := f.dial(client.Options{})
	defer c.Close()
	f.exec(c, "CREATE KEYSPACE k WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}")
	f.exec(c, "CREATE TABLE k.t (p int, c int, v blob, s text, i varint, d decimal, l list<int>, PRIMARY KEY (p, c))")
	return f
}

func (f *fixture) stop() {
	if f.stopped {
		return
	}
	f.stopped = true
	if status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", f.PID())); err == nil {
		if peak := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status); peak != nil {
			kib, _ := strconv.Atoi(string(peak[1]))
			f.t.Logf("the server's peak was %d MiB", kib>>10)
		}
	}
	late := time.AfterFunc(timeCap, func() { _ = syscall.Kill(f.PID(), syscall.SIGKILL) })
	defer late.Stop()
	if err := f.Stop(); err != nil {
		f.t.Errorf("%.2000v", err)
	}
}

func (f *fixture) dial(options client.Options) *client.Conn {
	f.t.Helper()
	c, err := client.Dial(f.t.Context(), f.Address, options)
	check(f.t, err)
	f.t.Cleanup(func() { c.Close() })
	check(f.t, c.SetDeadline(time.Now().Add(timeCap)))
	return c
}

func (f *fixture) exec(c *client.Conn, text string, values ...[]byte) *client.Result {
	f.t.Helper()
	result, err := c.Exec(text, values...)
	check(f.t, err)
	return result
}

// await waits until a metric passes a test.
func (f *fixture) await(name string, passes func(float64) bool) {
	f.t.Helper()
	for end := time.Now().Add(timeCap); ; time.Sleep(20 * time.Millisecond) {
		metrics, err := f.Metrics(f.t.Context())
		check(f.t, err)
		if value, ok := metrics[name]; ok && passes(value) {
			return
		} else if time.Now().After(end) {
			f.t.Fatalf("%s stays at %v", name, value)
		}
	}
}

func above(floor float64) func(float64) bool { return func(v float64) bool { return v > floor } }
func is(want float64) func(float64) bool     { return func(v float64) bool { return v == want } }

func wantRefusal(t *testing.T, err error, code diag.Code, phrase string) {
	t.Helper()
	if err == nil || diag.From(err).Code != code || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got %.300v; want %s with %q", err, code, phrase)
	}
}
