// Command soak runs a mixed load with checked answers against a partita serve of
// its own. It fails on any error or wrong answer, and unless the server's memory
// and goroutines stay flat.
//
//	go run ./test/soak
package main

import (
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/partita-db/partita/internal/launch"
)

//go:embed soak.cql
var model []byte

type settings struct {
	duration    time.Duration
	connections int
	rate        int // operations a second, over all connections
	program     string
}

func main() {
	var s settings
	flag.DurationVar(&s.duration, "for", 30*time.Minute, "how long the load lasts")
	flag.IntVar(&s.connections, "connections", 500, "how many clients there are")
	flag.IntVar(&s.rate, "rate", 600, "operations a second in all, of one to five requests each")
	flag.StringVar(&s.program, "partita", "", "the `program` to run, in place of one built from this tree")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := soak(ctx, s, os.Stdout)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "soak:", err)
		os.Exit(1)
	}
}

func soak(ctx context.Context, s settings, out io.Writer) error {
	if s.duration <= 0 || s.connections <= 0 || s.rate <= 0 {
		return errors.New("-for, -connections and -rate must be above zero")
	}
	dir, err := os.MkdirTemp("", "soak")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	server, err := start(ctx, s.program, dir)
	if err != nil {
		return err
	}
	return errors.Join(run(ctx, s, server, out), server.Stop())
}

func start(ctx context.Context, program, dir string) (_ *launch.Server, err error) {
	if program == "" {
		if program, err = launch.Build(ctx, dir); err != nil {
			return nil, err
		}
	}
	file := filepath.Join(dir, "soak.cql")
	if err := os.WriteFile(file, model, 0o600); err != nil {
		return nil, err
	}
	return launch.Start(exec.Command(program, "serve", file,
		"--data", filepath.Join(dir, "data"), "--listen", "127.0.0.1:0", "--metrics", "127.0.0.1:0"))
}

func run(ctx context.Context, s settings, server *launch.Server, out io.Writer) error {
	judgesMemory := s.duration >= shortestJudged
	if judgesMemory {
		if err := fillBuffers(ctx, server.Address); err != nil {
			return err
		}
	}
	before, err := sampleOf(ctx, server)
	if err != nil {
		return err
	}
	workers := make([]*worker, s.connections)
	group, loading := errgroup.WithContext(ctx)
	end := time.Now().Add(s.duration)
	for i := range workers {
		workers[i] = newWorker(server.Address, i)
		group.Go(func() error {
			return workers[i].run(loading, end, time.Duration(s.connections)*time.Second/time.Duration(s.rate))
		})
	}
	var samples []sample
	group.Go(func() (err error) {
		samples, err = watch(loading, server, end, out)
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	if err := checkTotal(ctx, server.Address, workers); err != nil {
		return err
	}
	after, err := settle(ctx, server, before)
	report(out, workers, before, after)
	return errors.Join(err, judge(out, samples, judgesMemory))
}

func report(out io.Writer, workers []*worker, before, after sample) {
	for i, op := range operations {
		n := 0
		for _, w := range workers {
			n += w.done[i]
		}
		fmt.Fprintf(out, "%-12s %9d\n", op.name, n)
	}
	fmt.Fprintf(out, "%.0f requests over %.0f connections took %.0f s of the server's CPU, with %.0f errors.\n",
		after.requests-before.requests, after.accepted-before.accepted, after.cpu-before.cpu, after.errors)
	fmt.Fprintf(out, "It had %.0f goroutines before the first client, and %.0f after the last.\n", before.goroutines, after.goroutines)
}
