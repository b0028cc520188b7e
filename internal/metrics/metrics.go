// Package metrics shows a running server to Prometheus, and to health checks,
// over HTTP.
//
// Nothing here is on a request's path. The server, the engine and the store each
// keep their own counts, and a scrape reads those. Labels hold words of ours and
// the names of keyspaces and tables, never a value, a key, a role or a statement.
package metrics

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/engine"
	"github.com/partita-db/partita/internal/server"
	"github.com/partita-db/partita/internal/store"
)

const (
	// probeTimeout is how long a cluster has to answer a health check.
	probeTimeout = 3 * time.Second
	// httpTimeout and maxClients keep HTTP clients from holding what CQL needs.
	httpTimeout = 10 * time.Second
	maxClients  = 64
)

// Sources are the parts of a running server.
type Sources struct {
	Server *server.Server
	Store  *store.Store
	// Target is the embedded engine or the cluster, with no layer over it.
	Target backend.Backend
	// Public says that strangers may ask, so a failed check does not say why.
	Public bool
}

// Endpoint answers /metrics and /health.
type Endpoint struct {
	Sources
	http    http.Server
	clients atomic.Int64
	tables  atomic.Pointer[[]engine.TableSize] // from the last survey

	stop  context.CancelFunc
	tasks sync.WaitGroup
}

// Serve answers on the listener until Close.
func Serve(listener net.Listener, sources Sources) *Endpoint {
	e := &Endpoint{Sources: sources}
	registry := prometheus.NewRegistry()
	liveHeap := collectors.WithGoCollectorRuntimeMetrics(collectors.GoRuntimeMetricsRule{Matcher: regexp.MustCompile(`^/gc/heap/live:bytes$`)})
	registry.MustRegister(collector{e}, collectors.NewGoCollector(liveHeap), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true}))
	routes.HandleFunc("GET /health", e.answerHealth)
	e.http = http.Server{
		Handler: routes, ConnState: e.limitClients, MaxHeaderBytes: 16 << 10,
		ReadTimeout: httpTimeout, WriteTimeout: httpTimeout, ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
	}
	var ctx context.Context
	ctx, e.stop = context.WithCancel(context.Background())
	e.tasks.Go(func() { _ = e.http.Serve(listener) }) // it ends only with the listener
	if embedded, ok := e.Target.(*engine.Engine); ok {
		e.tasks.Go(func() { e.surveyUntil(ctx, embedded) })
	}
	return e
}

// Close closes the listener, and returns once the target is no longer surveyed.
func (e *Endpoint) Close() {
	e.stop()
	_ = e.http.Close() // it can fail only to close the listener
	e.tasks.Wait()
}

func (e *Endpoint) limitClients(socket net.Conn, state http.ConnState) {
	if state == http.StateNew && e.clients.Add(1) > maxClients {
		socket.Close()
	} else if state == http.StateClosed {
		e.clients.Add(-1)
	}
}

func (e *Endpoint) answerHealth(w http.ResponseWriter, r *http.Request) {
	switch err := e.check(r.Context()); {
	case err == nil:
		fmt.Fprintln(w, "ok")
	case e.Public:
		http.Error(w, "unavailable", http.StatusServiceUnavailable)
	default:
		http.Error(w, "unavailable: "+err.Error(), http.StatusServiceUnavailable)
	}
}

// check returns why requests cannot be served, or nil.
func (e *Endpoint) check(ctx context.Context) error {
	if err := e.Server.Err(); err != nil {
		return err
	}
	switch target := e.Target.(type) {
	case *engine.Engine:
		return target.Err()
	case backend.Distributed:
		return probe(ctx, target)
	}
	return nil
}

// probe asks a cluster whether its schema has changed, which any node can answer.
func probe(ctx context.Context, cluster backend.Distributed) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if err := cluster.Refresh(ctx); err != nil {
		return fmt.Errorf("the cluster does not answer: %w", err)
	}
	return nil
}
