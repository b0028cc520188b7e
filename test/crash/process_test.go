package crash

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/partita-db/partita/embedded"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/launch"
	"github.com/partita-db/partita/internal/server/client"
)

var kills = flag.Int("kills", 5, "how many times a server is killed at work")

var (
	programDir string
	program    = sync.OnceValues(func() (path string, err error) {
		if programDir, err = os.MkdirTemp("", "partita"); err != nil {
			return "", err
		}
		return launch.Build(context.Background(), programDir)
	})
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// site is a data folder that real processes use.
type site struct {
	t      *testing.T
	dir    string
	models [2]string
	lanes  []*lane
	server *launch.Server

	mu    sync.Mutex
	conns []*client.Conn
}

func newSite(t *testing.T) *site {
	if runtime.GOOS == "windows" {
		t.Skip("this test sends Unix signals")
	}
	s := &site{t: t, dir: filepath.Join(t.TempDir(), "data"), lanes: newLanes(*firstSeed)}
	for i, text := range models {
		s.models[i] = filepath.Join(t.TempDir(), "app.cql")
		must(t, os.WriteFile(s.models[i], []byte(text), 0o600))
	}
	s.start(s.serve(s.models[0]))
	must(t, runAll(s.session(), plainSchema))
	return s
}

func (s *site) command(args ...string) *exec.Cmd {
	path, err := program()
	must(s.t, err)
	return exec.Command(path, append(args, "--data", s.dir)...)
}

func (s *site) serve(args ...string) *exec.Cmd {
	return s.command(append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
}

func (s *site) start(serve *exec.Cmd) {
	s.hangUp()
	server, err := launch.Start(serve)
	must(s.t, err)
	s.server = server
	s.t.Cleanup(func() { s.hangUp(); server.Kill() })
}

func (s *site) hangUp() {
	for _, conn := range s.conns {
		conn.Close()
	}
	s.conns = nil
}

func (s *site) connect() (session, error) {
	conn, err := client.Dial(s.t.Context(), s.server.Address, client.Options{})
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.conns = append(s.conns, conn)
	return func(cql string) ([][]string, error) {
		_ = conn.SetDeadline(time.Now().Add(time.Minute)) // a hang is a failure
		result, err := conn.Exec(cql)
		if err != nil {
			return nil, err
		}
		return literals(result.Columns, result.Rows), nil
	}, nil
}

func (s *site) session() session {
	opened, err := s.connect()
	must(s.t, err)
	return opened
}

// restart starts a server, and checks all that it holds.
func (s *site) restart() {
	s.t.Helper()
	s.start(s.serve())
	conn := s.session()
	_, err := checkAddedTable(conn)
	must(s.t, err, check(s.lanes, conn, always))
}

// workUntil runs the lanes until end has ended the server, which must refuse nothing.
func (s *site) workUntil(pause time.Duration, end func() error) {
	s.t.Helper()
	var failure error
	errs := load{connect: s.connect, over: func() bool { return false }, counts: always}.run(s.lanes, func() error {
		time.Sleep(pause)
		failure = end()
		return nil
	})
	for _, err := range errs {
		if _, refused := errors.AsType[*diag.Error](err); refused || errors.Is(err, errLost) || errors.Is(err, errHalfDone) || errors.Is(err, os.ErrDeadlineExceeded) {
			s.t.Fatal(err)
		}
	}
	must(s.t, failure)
}

// cutShort kills a command after a pause, and reports whether it was still running.
func (s *site) cutShort(cmd *exec.Cmd, pause time.Duration) bool {
	var output strings.Builder
	cmd.Stderr = &output
	must(s.t, cmd.Start())
	timer := time.AfterFunc(pause, func() { _ = cmd.Process.Kill() })
	defer timer.Stop()
	if err := cmd.Wait(); err != nil && cmd.ProcessState.Exited() {
		s.t.Fatalf("%v: %v\n%s", cmd.Args, err, &output)
	}
	return !cmd.ProcessState.Exited()
}

func TestKill(t *testing.T) {
	s, rng := newSite(t), rand.New(rand.NewPCG(*firstSeed, 0))
	within := func(d time.Duration) time.Duration { return time.Duration(rng.Int64N(int64(d))) }
	tally := map[string]int{}
	opening := 50 * time.Millisecond
	for i := range *kills {
		s.workUntil(10*time.Millisecond+within(150*time.Millisecond), func() error { s.server.Kill(); return nil })
		tally["servers killed at work"]++
		switch {
		case i%4 == 1 && s.cutShort(s.serve(), within(opening)):
			tally["servers killed while starting"]++
		case i%4 == 3 && s.cutShort(s.command("migrate", "--drop", s.models[1-i/4%2]), within(2*opening)):
			tally["migrations killed"]++
		}
		start := time.Now()
		s.restart()
		opening = time.Since(start)
	}
	tally["statements acknowledged"] = acknowledged(s.lanes)
	t.Log(tally)
	must(t, s.server.Stop())
}

// A server that drains answers every request that it carries out, so here a
// statement without a reply must have had no effect.
func TestSIGTERMDrainsAndExits(t *testing.T) {
	s := newSite(t)
	for range 3 {
		s.workUntil(100*time.Millisecond, s.server.Stop)
		for _, l := range s.lanes {
			l.history = l.history[:l.replied+1]
		}
		s.restart()
	}
}

// The server's own statements, prepared long before, must keep the new table in step.
func TestAServerIsMigratedUnderLoad(t *testing.T) {
	s := newSite(t)
	for _, to := range []int{1, 0, 1} {
		var over atomic.Bool
		must(t, load{connect: s.connect, over: over.Load, counts: always}.run(s.lanes, func() error {
			defer over.Store(true)
			for _, args := range [][]string{{"migrate", "--drop", s.models[to]}, {"verify", s.models[to]}} {
				if out, err := s.command(args...).CombinedOutput(); err != nil {
					return fmt.Errorf("%v: %w\n%s", args, err, out)
				}
			}
			return nil
		})...)
		switched, err := checkAddedTable(s.session())
		if must(t, err, check(s.lanes, s.session(), always)); switched != (to == 1) {
			t.Fatalf("reads do not follow model %d", to)
		}
	}
	must(t, s.server.Stop())
}

func TestAServerOutlivesAFullDisk(t *testing.T) {
	s := newSite(t)
	must(t, s.server.Stop())
	const phrase = "cannot be written: file too large"
	limited := func(blocks int) *exec.Cmd {
		return exec.Command("sh", append([]string{"-c", fmt.Sprintf(`ulimit -f %d && exec "$@"`, blocks), "sh"}, s.serve().Args...)...)
	}
	s.start(limited(300))
	errs := load{connect: s.connect, over: func() bool { return false }, counts: always}.run(s.lanes)
	_, refusal := s.session()("SELECT * FROM plain.counts")
	exit := s.server.Stop()
	_, unopened := launch.Start(limited(0))
	for _, err := range append(errs, refusal, exit, unopened) {
		if err == nil || !strings.Contains(err.Error(), phrase) || strings.Contains(err.Error(), "goroutine") {
			t.Errorf("got %v", err)
		}
	}
	s.restart()
}

func TestAnotherProcessIsRefusedTheFolder(t *testing.T) {
	s := newSite(t)
	if _, err := launch.Start(s.serve()); err == nil || !strings.Contains(err.Error(), "another process holds the data folder") {
		t.Errorf("a second server: %v", err)
	}
	if _, err := (embedded.Folder{Path: s.dir}).Deploy(t.Context(), nil); !errors.Is(err, embedded.ErrHeld) {
		t.Errorf("a Go program: %v", err)
	}
}

// A copy must hold all that was acknowledged before its backup began.
func TestBackupsUnderLoadRestore(t *testing.T) {
	s := newSite(t)
	type backup struct {
		dir    string
		floors []int
	}
	var backups []backup
	var over atomic.Bool
	must(t, load{connect: s.connect, over: over.Load, counts: always}.run(s.lanes, func() error {
		defer over.Store(true)
		for _, take := range []func(to string) error{
			func(to string) error { return s.command("backup", "--to", to).Run() },
			func(to string) error { return embedded.Folder{Path: s.dir}.Backup(t.Context(), to) },
		} {
			time.Sleep(100 * time.Millisecond)
			b := backup{dir: filepath.Join(t.TempDir(), "copy")}
			for _, l := range s.lanes {
				b.floors = append(b.floors, l.raise(0))
			}
			if err := take(b.dir); err != nil {
				return err
			}
			backups = append(backups, b)
		}
		return nil
	})...)
	must(t, s.server.Stop(), os.RemoveAll(s.dir))
	original := s.lanes
	for _, b := range backups {
		s.dir, s.lanes = b.dir, newLanes(*firstSeed)
		for i, l := range s.lanes {
			l.history, l.floor = original[i].history, b.floors[i]
		}
		s.restart()
		s.workUntil(30*time.Millisecond, s.server.Stop)
	}
}
