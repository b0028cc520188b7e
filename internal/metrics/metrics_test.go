package metrics_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/engine"
	"github.com/partita-db/partita/internal/metrics"
	"github.com/partita-db/partita/internal/server"
	"github.com/partita-db/partita/internal/server/client"
	"github.com/partita-db/partita/internal/store"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

type fixture struct {
	metrics.Sources
	*client.Conn
	t        *testing.T
	diskFull atomic.Bool
}

func start(t *testing.T) *fixture {
	f := &fixture{t: t}
	files := errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if f.diskFull.Load() && op.Kind == errorfs.OpFileWrite {
			return syscall.ENOSPC
		}
		return nil
	}))
	f.Target = must(engine.Open(engine.Options{Dir: "folder", FS: files}))
	f.Store = must(store.Open(t.Context(), f.Target, nil, store.Options{}))
	f.Server = server.New(f.Store, server.Options{Measure: true})
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go func() { _ = f.Server.Serve(listener) }()
	f.Conn = must(client.Dial(t.Context(), listener.Addr().String(), client.Options{}))
	t.Cleanup(func() {
		f.Close()
		f.Server.Close()
		_ = f.Store.Close() // it fails on a full disk
	})
	must(f.Exec("CREATE KEYSPACE k WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1}"))
	must(f.Exec("CREATE TABLE k.t (p text, c int, PRIMARY KEY (p, c))"))
	return f
}

// serve returns a function that fetches a path, as its status and then its body.
func (f *fixture) serve(sources metrics.Sources) func(path string) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	f.t.Cleanup(metrics.Serve(listener, sources).Close)
	return func(path string) string {
		response, err := http.Get("http://" + listener.Addr().String() + path)
		if err != nil {
			f.t.Fatal(err)
		}
		defer response.Body.Close()
		return fmt.Sprintf("%d %s", response.StatusCode, must(io.ReadAll(response.Body)))
	}
}

func TestFiguresAreRightAndHoldNoData(t *testing.T) {
	f := start(t)
	for _, span := range [][2]int{{0, 60_000}, {60_000, 100_001}} {
		var keys []string
		for c := span[0]; c < span[1]; c++ {
			keys = append(keys, fmt.Sprint(c))
		}
		must(f.Exec("DELETE FROM k.t WHERE p = 'secret' AND c IN (" + strings.Join(keys, ",") + ")"))
	}
	must(f.Exec("INSERT INTO k.t (p, c) VALUES ('secret too', 1)"))
	must(f.Exec("SELECT * FROM k.t WHERE p = 'secret too'"))
	_, _ = f.Exec("SELECT secret FROM k.t")
	get := f.serve(f.Sources)
	page := get("/metrics")
	for ; !strings.Contains(page, "partita_table_rows"); page = get("/metrics") {
		time.Sleep(50 * time.Millisecond)
	}
	for line := range strings.Lines(`partita_healthy 1
partita_connections 1
partita_requests_total{kind="write"} 3
partita_request_duration_seconds_bucket{kind="read",le="+Inf"} 1
partita_errors_total{code="Invalid"} 1
partita_errors_total{code="Server"} 0
partita_intents_unfinished 0
partita_table_rows{keyspace="k",table="t"} 100002
partita_largest_partition_rows{keyspace="k",table="t"} 100001
partita_large_partitions{keyspace="k",table="t"} 1
`) {
		if !strings.Contains(page, "\n"+line) {
			t.Errorf("the page lacks %s", line)
		}
	}
	problems := must(promlint.New(strings.NewReader(strings.TrimPrefix(page, "200 "))).Lint())
	if len(problems) > 0 || strings.Contains(page, "secret") || !strings.Contains(page, "\npartita_disk_used_bytes ") || t.Failed() {
		t.Errorf("%v in\n%s", problems, page)
	}
}

func TestHealthFailsWithTheDisk(t *testing.T) {
	f := start(t)
	public := f.Sources
	public.Public = true
	get, getPublic := f.serve(f.Sources), f.serve(public)
	if got := get("/health"); got != "200 ok\n" {
		t.Errorf("at first: %s", got)
	}
	f.diskFull.Store(true)
	if _, err := f.Exec("INSERT INTO k.t (p, c) VALUES ('x', 1)"); err == nil {
		t.Fatal("a full disk took a write")
	}
	if got := get("/health"); !strings.HasPrefix(got, "503") || !strings.Contains(got, "cannot be written") {
		t.Errorf("with a full disk: %s", got)
	}
	if got := getPublic("/health"); got != "503 unavailable\n" {
		t.Errorf("to a stranger: %s", got)
	}
	if !strings.Contains(get("/metrics"), "\npartita_healthy 0\n") {
		t.Error("the metrics do not show the failure")
	}
}

// lost is a cluster that does not answer.
type lost struct{ backend.Distributed }

func (lost) Refresh(context.Context) error { return io.EOF }

func TestHealthFailsWithoutAClusterOrAServer(t *testing.T) {
	f := start(t)
	remote := f.Sources
	remote.Target = lost{}
	if got := f.serve(remote)("/health"); !strings.HasPrefix(got, "503 unavailable: the cluster") {
		t.Errorf("without the cluster: %s", got)
	}
	f.Server.Close()
	if got := f.serve(f.Sources)("/health"); !strings.HasPrefix(got, "503 unavailable: the server is stopping") {
		t.Errorf("while stopping: %s", got)
	}
}
