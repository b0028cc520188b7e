package metrics

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/engine"
	"github.com/partita-db/partita/internal/server"
)

// usualErrors are shown from zero, so that a rate sees the first of each.
var usualErrors = []diag.Code{diag.Server, diag.Protocol, diag.Overloaded, diag.Syntax, diag.Invalid, diag.Unauthorized, diag.BadCredentials}

// collector reads the figures when they are asked for. docs/metrics.md lists them.
type collector struct{ *Endpoint }

// Describe sends nothing, which tells Prometheus's library to take what comes.
func (collector) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (c collector) Collect(out chan<- prometheus.Metric) {
	page := page(out)
	healthy := int64(0)
	if c.check(context.Background()) == nil {
		healthy = 1
	}
	page.gauge("healthy", "Whether the health check passes.", healthy, nil)
	page.addServer(c.Server.Stats())

	open, stalled := c.Store.Intents()
	page.gauge("intents_unfinished", "Writes to entities that the cluster's journal held when it was last read.", int64(open), nil)
	page.gauge("intents_stalled", "Those of them that had not moved since the reading before.", int64(stalled), nil)

	if embedded, ok := c.Target.(*engine.Engine); ok {
		page.addDisk(embedded)
	}
	if tables := c.tables.Load(); tables != nil {
		page.addTables(*tables)
	}
}

type labels = prometheus.Labels

// page is one scrape's figures.
type page chan<- prometheus.Metric

func describe(name, help string, l labels) *prometheus.Desc {
	return prometheus.NewDesc("partita_"+name, help, nil, l)
}

func (p page) gauge(name, help string, value int64, l labels) {
	p <- prometheus.MustNewConstMetric(describe(name, help, l), prometheus.GaugeValue, float64(value))
}

func (p page) counter(name, help string, value uint64, l labels) {
	p <- prometheus.MustNewConstMetric(describe(name, help, l), prometheus.CounterValue, float64(value))
}

func (p page) addServer(stats server.Stats) {
	for kind, latencies := range stats.Requests {
		p.addRequests(labels{"kind": server.RequestKinds[kind]}, latencies)
	}
	for _, code := range usualErrors {
		stats.Errors[code] += 0
	}
	for code, n := range stats.Errors {
		p.counter("errors_total", "Error replies, by the protocol's code.", n, labels{"code": code.String()})
	}
	p.gauge("connections", "Open connections.", int64(stats.Connections), nil)
	p.counter("connections_accepted_total", "Connections accepted.", stats.Accepted, nil)
	for reason, n := range stats.Dropped {
		p.counter("connections_dropped_total", "Connections that the server refused or ended.", n, labels{"reason": string(reason)})
	}
	p.gauge("prepared_statements", "Prepared statements in the cache.", int64(stats.Prepared), nil)
	for purpose, n := range stats.Memory {
		p.gauge("shared_memory_bytes", "What large requests and results hold of the memory kept for them.", n, labels{"purpose": purpose})
	}
}

func (p page) addRequests(l labels, latencies server.Latencies) {
	var count uint64
	buckets := map[float64]uint64{}
	for i, n := range latencies.Counts {
		if count += n; i < len(server.LatencyBounds) {
			buckets[server.LatencyBounds[i].Seconds()] = count
		}
	}
	p.counter("requests_total", "Requests answered, with a result or an error.", count, l)
	duration := describe("request_duration_seconds", "The time from reading a request to having its reply ready.", l)
	p <- prometheus.MustNewConstHistogram(duration, count, latencies.Total.Seconds(), buckets)
}

func (p page) addDisk(db *engine.Engine) {
	usage, err := db.Usage()
	if err != nil {
		return // it is closed
	}
	p.gauge("disk_used_bytes", "The size of the database's files.", usage.Used, nil)
	p.gauge("compaction_debt_bytes", "What compactions have yet to rewrite.", usage.Debt, nil)
	if usage.Free >= 0 {
		p.gauge("disk_free_bytes", "The room left on the data folder's file system.", usage.Free, nil)
	}
}

func (p page) addTables(tables []engine.TableSize) {
	for _, t := range tables {
		l := labels{"keyspace": t.Keyspace, "table": t.Name}
		p.gauge("table_rows", "Stored rows, with deleted and expired ones until they are swept.", t.Total.Rows, l)
		p.gauge("table_bytes", "Their size before compression.", t.Total.Bytes, l)
		p.gauge("largest_partition_rows", "The most rows in one partition.", t.Largest.Rows, l)
		p.gauge("largest_partition_bytes", "The most bytes in one partition.", t.Largest.Bytes, l)
		p.gauge("large_partitions", "Partitions with more rows or bytes than the designer allows.", t.Large, l)
	}
}
