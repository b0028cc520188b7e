// Command bench measures Partita beside a tuned Apache Cassandra, through the
// native protocol, and prints a Markdown table. It runs on Linux.
//
//	go run ./bench                                   the full comparison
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
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/partita-db/partita/internal/server/protocol"
)

type config struct {
	rows          int
	inFlight      int
	connections   int
	version       protocol.Version
	warm, measure time.Duration
	workloads     []*workload
	alone         bool
	profiles      string
	cassandraPort int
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

	starters := []starter{startPartita}
	if !c.alone {
		starters = append(starters, startCassandra)
	}
	var results []map[*workload]figures
	for _, start := range starters {
		measured, err := measureAll(ctx, c, start)
		if err != nil {
			return err
		}
		results = append(results, measured)
	}
	printReport(os.Stdout, c, results)
	return nil
}

func parseFlags() (*config, error) {
	c := new(config)
	flag.IntVar(&c.rows, "rows", 400_000, "rows in the table, of about 100 bytes each")
	flag.IntVar(&c.inFlight, "in-flight", 128, "requests in flight, over all connections")
	flag.IntVar(&c.connections, "connections", 1, "connections")
	flag.DurationVar(&c.warm, "warm", 30*time.Second, "Cassandra's warm-up for each workload, doubled for its first")
	flag.DurationVar(&c.measure, "measure", 15*time.Second, "how long each workload is measured")
	flag.BoolVar(&c.alone, "alone", false, "measure Partita only")
	flag.StringVar(&c.profiles, "profile", "", "write a CPU profile of Partita for each workload into this `folder`")
	flag.IntVar(&c.cassandraPort, "cassandra-port", 19242, "the port for Cassandra, which takes the next one too")
	version := flag.Int("protocol", 5, "the version of the native protocol")
	quick := flag.Bool("quick", false, "warm up and measure for 3 s")
	only := flag.String("only", "", "run only these workloads, of "+strings.Join(workloadKeys(), ","))
	flag.Parse()

	c.version = protocol.Version(*version)
	c.rows -= c.rows % partitionRows
	if *quick {
		c.warm, c.measure = 3*time.Second, 3*time.Second
	}
	if c.rows <= 0 || c.connections < 1 || c.inFlight < c.connections || c.inFlight > 32_000 {
		return nil, fmt.Errorf("need -rows of %d or more, and 1 <= -connections <= -in-flight <= 32000", partitionRows)
	}
	if *only == "" {
		c.workloads = workloads
		return c, nil
	}
	for key := range strings.SplitSeq(*only, ",") {
		i := slices.Index(workloadKeys(), key)
		if i < 0 {
			return nil, fmt.Errorf("no workload is called %q; there are %s", key, strings.Join(workloadKeys(), ", "))
		}
		c.workloads = append(c.workloads, workloads[i])
	}
	return c, nil
}
