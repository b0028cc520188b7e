package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/pprof"
	"strconv"
	"time"

	"github.com/partita-db/partita/internal/cli"
	"github.com/partita-db/partita/internal/launch"
)

// server is a database that is running. It starts with periodic sync.
type server struct {
	name, address string
	pid           int
	started       time.Time
	isCassandra   bool
	// restartFsynced starts it again on its data, to fsync each write before its reply.
	restartFsynced func(ctx context.Context) error
	stop           func() error // also deletes its data

	profiler io.Writer // takes the commands of serveProfiled; nil for no profiles
	profiles string
}

type starter func(ctx context.Context, c *config) (*server, error)

func startPartita(ctx context.Context, c *config) (*server, error) {
	dir, err := scratchFolder()
	if err != nil {
		return nil, err
	}
	s := &server{name: "Partita", profiles: c.profiles}
	program, err := os.Executable()
	if c.profiles == "" {
		program, err = launch.Build(ctx, dir)
	}
	var process *launch.Server
	if err == nil {
		process, err = s.launchPartita(program, dir, "periodic")
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	s.restartFsynced = func(context.Context) error {
		if err := process.Stop(); err != nil {
			return err
		}
		next, err := s.launchPartita(program, dir, "commit")
		process = cmp.Or(next, process)
		return err
	}
	s.stop = func() error { return errors.Join(process.Stop(), os.RemoveAll(dir)) }
	return s, nil
}

// scratchFolder is beside Cassandra's data, so that an fsync costs both the
// same. The folder for temporary files may be in memory.
func scratchFolder() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	parent := filepath.Join(cache, "partita")
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, "bench-")
}

func (s *server) launchPartita(program, dir, sync string) (process *launch.Server, err error) {
	cmd := exec.Command(program, "serve", "--data", filepath.Join(dir, "data"), "--listen", "127.0.0.1:0", "--sync", sync)
	if s.profiles != "" {
		s.profiler, err = cmd.StdinPipe()
		if err := errors.Join(err, os.MkdirAll(s.profiles, 0o755)); err != nil {
			return nil, err
		}
	}
	s.started = time.Now()
	if process, err = launch.Start(cmd); err == nil {
		s.address, s.pid = process.Address, process.PID()
	}
	return process, err
}

func startCassandra(ctx context.Context, c *config) (*server, error) {
	root, err := launch.Root(ctx)
	if err != nil {
		return nil, err
	}
	script := func(args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(root, "test/cassandra/cassandra.sh"), append(args, "--port", strconv.Itoa(c.cassandraPort))...)
		cmd.Stderr = os.Stderr
		return cmd
	}
	if err := script("fetch").Run(); err != nil {
		return nil, fmt.Errorf("fetching Cassandra, which needs JDK 17 and Maven (-alone does without it): %w", err)
	}
	s := &server{name: "Cassandra", isCassandra: true, stop: script("stop").Run}
	start := func(args ...string) error {
		s.started = time.Now()
		out, err := script(args...).Output()
		if err == nil {
			_, err = fmt.Sscan(string(out), &s.address, &s.pid)
		}
		return err
	}
	s.restartFsynced = func(ctx context.Context) error {
		// The node is killed, so its periodic sync must have come round first.
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(11 * time.Second):
		}
		return start("restart", "--node", "1", "--sync", "batch")
	}
	log.Print("Cassandra: starting")
	if err := start("start", "--tuned"); err != nil {
		return nil, fmt.Errorf("starting Cassandra: %w", err)
	}
	return s, nil
}

func residentBytes(pid int) (int, error) {
	statm, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	var total, resident int
	if err == nil {
		_, err = fmt.Sscan(string(statm), &total, &resident)
	}
	return resident * os.Getpagesize(), err
}

// profile starts a CPU profile of the server, if those are wanted.
func (s *server) profile(name string) (stop func()) {
	if s.profiler == nil {
		return func() {}
	}
	fmt.Fprintln(s.profiler, filepath.Join(s.profiles, name+".prof"))
	return func() {
		fmt.Fprintln(s.profiler)
		time.Sleep(time.Second) // for the server to write it
	}
}

// serveProfiled is `partita serve` with a profiler, which a file's name on
// standard input starts and the next line stops.
func serveProfiled() int {
	go func() {
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			file, err := os.Create(lines.Text())
			if err == nil {
				err = pprof.StartCPUProfile(file)
			}
			lines.Scan()
			pprof.StopCPUProfile()
			if err := errors.Join(err, file.Close()); err != nil {
				log.Print(err)
			}
		}
	}()
	return cli.Run(context.Background(), os.Args[1:], nil, os.Stdout, os.Stderr)
}
