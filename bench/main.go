// Command bench measures Partita beside a tuned Apache Cassandra, and prints
// Markdown tables. It runs on Linux.
//
//	go run ./bench -plot docs/performance.svg        the full comparison
//	go run ./bench -quick                            a short one, too cold to quote
//	go run ./bench -alone -only read -profile DIR    Partita alone, with CPU profiles
//
// The servers run one at a time, as processes of their own, with the same rows
// on the same disk, and every answer is checked. The client shares the machine
// with them, so the main measure is work per second of the server's CPU time.
// That time runs on until the server is idle again, and so includes the flushes
// and compactions that a workload set off.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/partita-db/partita/bench/entities"
	"github.com/partita-db/partita/internal/server/protocol"
)

type config struct {
	shapes         []*shape
	workloads      []*workload
	entityKeys     []string
	jobs, quick    bool
	version        protocol.Version
	warm, measure  time.Duration
	alone          bool
	profiles, plot string
	cassandraPort  int
}

func main() {
	log.SetFlags(log.Ltime)
	if len(os.Args) > 1 && os.Args[1] == "serve" {
		os.Exit(serveProfiled())
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	c, err := parseFlags()
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	ours, err := measureAll(ctx, c, startPartita)
	theirs := new(results)
	if err == nil && !c.alone {
		theirs, err = measureAll(ctx, c, startCassandra)
	}
	// What was measured before a failure is still worth having.
	printReport(os.Stdout, c, ours, theirs)
	if c.plot != "" {
		err = errors.Join(err, os.WriteFile(c.plot, plot(c, ours, theirs), 0o644))
	}
	return err
}

func parseFlags() (*config, error) {
	c, own := new(config), &shape{title: "Results"}
	flag.IntVar(&own.rows, "rows", 400_000, "in place of -shapes: rows in the table, of about 100 bytes each")
	flag.IntVar(&own.inFlight, "in-flight", 128, "in place of -shapes: requests in flight, over all connections")
	flag.IntVar(&own.connections, "connections", 1, "in place of -shapes: connections")
	flag.DurationVar(&c.warm, "warm", time.Minute, "the longest warm-up for a workload, which ends once Cassandra's compiler is idle")
	flag.DurationVar(&c.measure, "measure", 5*time.Second, "how long each workload is measured")
	flag.BoolVar(&c.alone, "alone", false, "measure Partita only, and no entities")
	flag.StringVar(&c.profiles, "profile", "", "write a CPU profile of Partita for each workload into this `folder`")
	flag.StringVar(&c.plot, "plot", "", "draw the ratios into this SVG `file`")
	flag.IntVar(&c.cassandraPort, "cassandra-port", 19242, "the port for Cassandra, which takes the next one too")
	version := flag.Int("protocol", 5, "the version of the native protocol")
	flag.BoolVar(&c.quick, "quick", false, "warm up and measure for 2 s, in the base shape unless -shapes names others, with a million rows for large")
	allKeys := slices.Concat(workloadKeys(), []string{jobsKey}, entities.Keys())
	only := flag.String("only", "", "run only these, of "+strings.Join(allKeys, ","))
	shapes := flag.String("shapes", "", "run only these, of base,single,many,large")
	flag.Parse()

	c.version = protocol.Version(*version)
	c.shapes = standardShapes(10_000_000)
	if c.quick {
		c.warm, c.measure, c.shapes = 2*time.Second, 2*time.Second, standardShapes(1_000_000)
		if *shapes == "" {
			*shapes = "base"
		}
	}
	var err error
	if c.shapes, err = pick(c.shapes, *shapes, func(s *shape) string { return s.key }); err != nil {
		return nil, err
	}
	flag.Visit(func(f *flag.Flag) {
		if slices.Contains([]string{"rows", "in-flight", "connections"}, f.Name) {
			c.shapes = []*shape{own}
		}
	})
	own.rows -= own.rows % partitionRows
	own.inFlight = max(own.inFlight, own.connections)
	if own.rows <= 0 || own.connections < 1 || own.inFlight > 32_000 {
		return nil, fmt.Errorf("need -rows of %d or more, -connections of 1 or more, and -in-flight up to 32000", partitionRows)
	}
	keys, err := pick(allKeys, *only, func(key string) string { return key })
	c.workloads = slices.DeleteFunc(slices.Clone(workloads), func(w *workload) bool { return !slices.Contains(keys, w.key) })
	c.entityKeys = slices.DeleteFunc(entities.Keys(), func(key string) bool { return !slices.Contains(keys, key) })
	c.jobs = slices.Contains(keys, jobsKey)
	return c, err
}

// pick returns the items whose keys are in a list with commas, or all for an empty one.
func pick[T any](all []T, list string, key func(T) string) (picked []T, err error) {
	if list == "" {
		return all, nil
	}
	for wanted := range strings.SplitSeq(list, ",") {
		i := slices.IndexFunc(all, func(item T) bool { return key(item) == wanted })
		if i < 0 {
			return nil, fmt.Errorf("nothing is called %q; -help lists the names", wanted)
		}
		picked = append(picked, all[i])
	}
	return picked, nil
}
