package main

import (
	"bufio"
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

// server is a database that is running.
type server struct {
	name, address string
	pid           int
	warm          time.Duration // how long it needs of each workload to reach its pace
	stop          func() error  // also deletes its data

	profiler io.Writer // takes the commands of serveProfiled; nil for no profiles
	profiles string
}

type starter func(ctx context.Context, c *config, fsync bool) (*server, error)

func startPartita(ctx context.Context, c *config, fsync bool) (*server, error) {
	dir, err := scratchFolder()
	if err != nil {
		return nil, err
	}
	// Having no compiler to warm, Partita needs only to fill its caches and to
	// get its compactions going.
	s := &server{name: "Partita", warm: c.warm / 3, profiles: c.profiles}
	process, err := s.launchPartita(ctx, dir, fsync)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	s.address, s.pid = process.Address, process.PID()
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

func (s *server) launchPartita(ctx context.Context, dir string, fsync bool) (*launch.Server, error) {
	sync := "periodic"
	if fsync {
		sync = "commit"
	}
	args := []string{"serve", "--data", filepath.Join(dir, "data"), "--listen", "127.0.0.1:0", "--sync", sync}
	if s.profiles == "" {
		program, err := launch.Build(ctx, dir)
		if err != nil {
			return nil, err
		}
		return launch.Start(exec.Command(program, args...))
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, args...)
	s.profiler, err = cmd.StdinPipe()
	if err := errors.Join(err, os.MkdirAll(s.profiles, 0o755)); err != nil {
		return nil, err
	}
	return launch.Start(cmd)
}

func startCassandra(ctx context.Context, c *config, fsync bool) (*server, error) {
	root, err := launch.Root(ctx)
	if err != nil {
		return nil, err
	}
	script, port, sync := filepath.Join(root, "test/cassandra/cassandra.sh"), strconv.Itoa(c.cassandraPort), "periodic"
	if fsync {
		sync = "batch"
	}
	log.Print("Cassandra: starting")
	start := exec.Command(script, "start", "--tuned", "--port", port, "--sync", sync)
	start.Stderr = os.Stderr
	out, err := start.Output()
	if err != nil {
		return nil, fmt.Errorf("starting Cassandra, which needs JDK 17 and Maven (-alone does without it): %w", err)
	}
	s := &server{name: "Cassandra", warm: c.warm, stop: exec.Command(script, "stop", "--port", port).Run}
	if _, err := fmt.Sscan(string(out), &s.address, &s.pid); err != nil {
		return nil, errors.Join(err, s.stop())
	}
	return s, nil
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
