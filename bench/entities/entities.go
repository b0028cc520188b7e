// Package entities measures what entities cost: on the embedded database, and on
// Cassandra beside the code that a careful person would write by hand.
//
// Every figure is a time, so less is better. The two sides of a comparison take
// turns, so that neither has the warmer server, and every answer is checked.
package entities

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"slices"
	"strings"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"
)

// Options say what to measure, and for how long.
type Options struct {
	Cassandra    string // HOST:PORT of a node that nothing else is using
	CassandraPID int
	Partita      string // the built program
	Dir          string // an empty folder, on the disk that Cassandra uses
	// Each side of a comparison is warmed for Warm at most, and measured for Measure.
	Warm, Measure time.Duration
	Quick         bool     // takes a tenth of the rows
	Only          []string // some of Keys; all if empty
}

// Row is one comparison.
type Row struct {
	Work, Unit   string
	Ours, Theirs float64
	Against      string // what Theirs is of
	Goal         string // empty if there is none
	Met          bool
}

// goal bounds the ratio of our time to theirs. The zero goal is none.
type goal struct {
	words string
	ratio float64
}

var (
	withinTenth = goal{"within 10%", 1.1}
	withinHalf  = goal{"within 1.5x", 1.5}
)

func timesLess(n int) goal { return goal{fmt.Sprintf("%dx less", n), 1 / float64(n)} }

var parts = []struct {
	key string
	run func(*bench, context.Context) error
}{
	{"entity-reads", (*bench).servedReads},
	{"entity-writes", (*bench).servedWrites},
	{"in-process", (*bench).inProcess},
	{"cluster-reads", (*bench).clusterReads},
	{"cluster-inserts", (*bench).clusterInserts},
	{"cluster-updates", (*bench).clusterUpdates},
	{"rubis", (*bench).rubis},
	{"growth", (*bench).growth},
}

// Keys names the parts of the benchmark.
func Keys() (keys []string) {
	for _, p := range parts {
		keys = append(keys, p.key)
	}
	return keys
}

// bench is one part while it runs.
type bench struct {
	Options
	session *gocql.Session
	rows    []Row
	undo    []func() error
}

// Run measures. It drops the keyspaces that it makes, whose names begin with entities_.
func Run(ctx context.Context, o Options) ([]Row, error) {
	config := gocql.NewCluster(o.Cassandra)
	config.Timeout, config.Consistency, config.WriteCoalesceWaitTime, config.ProtoVersion = time.Minute, gocql.LocalQuorum, 0, 4
	config.PoolConfig.HostSelectionPolicy = gocql.TokenAwareHostPolicy(gocql.RoundRobinHostPolicy())
	session, err := config.CreateSession()
	if err != nil {
		return nil, err
	}
	defer session.Close()
	var rows []Row
	for _, p := range parts {
		if len(o.Only) > 0 && !slices.Contains(o.Only, p.key) {
			continue
		}
		b := &bench{Options: o, session: session}
		err := p.run(b, ctx)
		for _, undo := range slices.Backward(b.undo) {
			err = errors.Join(err, undo())
		}
		if rows = append(rows, b.rows...); err != nil {
			return rows, fmt.Errorf("%s: %w", p.key, err)
		}
	}
	return rows, nil
}

// later has fn called when the part ends.
func (b *bench) later(fn func() error) { b.undo = append(b.undo, fn) }

// keyspace returns the name of one that Cassandra does not have, now or after the part.
func (b *bench) keyspace(name string) (string, error) {
	name = "entities_" + name
	drop := func() error { return b.session.Query("DROP KEYSPACE IF EXISTS " + name).Exec() }
	b.later(drop)
	return name, drop()
}

// sized returns a number of rows, or a tenth of it in a quick run.
func (b *bench) sized(rows int) int {
	if b.Quick {
		return rows / 10
	}
	return rows
}

func (b *bench) report(work, unit string, ours, theirs float64, against string, g goal) {
	log.Printf("entities: %s: %.1f against %.1f %s", work, ours, theirs, unit)
	b.rows = append(b.rows, Row{work, unit, ours, theirs, against, g.words, ours <= theirs*g.ratio})
}

// Print writes the rows as a Markdown table.
func Print(w io.Writer, rows []Row) {
	fmt.Fprint(w, "| Work | Against | Unit | Partita | Other | Ratio | Goal |\n|---|---|---|--:|--:|--:|---|\n")
	for _, r := range rows {
		ratio, goal := fmt.Sprintf("%.2fx", r.Ours/r.Theirs), r.Goal
		if r.Ours < r.Theirs/1.5 {
			ratio = fmt.Sprintf("%.1fx less", r.Theirs/r.Ours)
		}
		if goal != "" && !r.Met {
			goal += ": **missed**"
		}
		cells := []string{r.Work, r.Against, r.Unit, fmt.Sprintf("%.1f", r.Ours), fmt.Sprintf("%.1f", r.Theirs), ratio, goal}
		fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | "))
	}
}
