//go:build external

package drivers

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// terminal is a tmux server of the test's own, with one pane of 80 by 24.
type terminal struct {
	t            *testing.T
	socket, home string
}

// openTerminal runs the program, and then shows its exit code.
func openTerminal(t *testing.T, home string, args ...string) *terminal {
	dir, err := os.MkdirTemp("", "tmux") //nolint:usetesting // a socket's path must be short
	check(t, err)
	s := &terminal{t, filepath.Join(dir, "socket"), home}
	t.Cleanup(func() {
		s.tmux("kill-server")
		os.RemoveAll(dir)
	})
	script := `trap : INT; "$0" "$@"; echo "exit code $?"; stty -a | grep -o -e -echo\\b -e -icanon; echo end; read line`
	s.tmux(append([]string{"new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", script, program}, args...)...)
	return s
}

func (s *terminal) tmux(args ...string) string {
	s.t.Helper()
	cmd := exec.Command("tmux", append([]string{"-u", "-f", os.DevNull, "-S", s.socket}, args...)...)
	cmd.Env = []string{"HOME=" + s.home, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

// send types text as it is, and then presses the named keys.
func (s *terminal) send(text string, keys ...string) {
	s.t.Helper()
	if text != "" { // to tmux, a last semicolon would end its own command
		s.tmux("send-keys", "-l", "--", strings.TrimSuffix(text, ";")+strings.Repeat(`\;`, len(text)-len(strings.TrimSuffix(text, ";"))))
	}
	s.tmux(append([]string{"send-keys"}, keys...)...)
}

// await waits until the screen ends with a text, and returns all of it.
func (s *terminal) await(ending string) string {
	s.t.Helper()
	return s.until(ending, func(screen string) bool { return strings.HasSuffix(screen, ending) })
}

func (s *terminal) until(what string, shows func(screen string) bool) (screen string) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(30 * time.Millisecond) {
		if screen = strings.TrimSpace(s.tmux("capture-pane", "-p")); shows(screen) {
			s.t.Logf("\n%s", screen)
			return screen
		}
	}
	s.t.Fatalf("the screen never showed\n%s\nIt shows\n%s", what, screen)
	return ""
}

const tripsModel = `
CREATE ENTITY trips (id int PRIMARY KEY, city text, fare int);
CREATE QUERY in_city AS SELECT * FROM trips WHERE city = ?;`

func TestShellInATerminal(t *testing.T) {
	for _, target := range []string{"embedded", "connect", "cluster"} {
		t.Run(target, func(t *testing.T) {
			keyspace, flag := "travel", "--data="+t.TempDir()
			if target == "cluster" {
				flag, keyspace = borrowKeyspace(t)
				flag = "--cluster=" + flag
			}
			rows := "id,city,fare\n0,東京,1200\n1,Zürich,7\n"
			for i := 2; i < 200; i++ {
				rows += fmt.Sprintf("%d,elsewhere,%[1]d\n", i)
			}
			model, home := scratch(t, keyspace+".cql", tripsModel), t.TempDir()
			loading := openTerminal(t, home, "load", flag, model, "--into=trips", scratch(t, "trips.csv", rows))
			if screen := loading.await("\nend"); !strings.HasPrefix(screen, "Loaded 200 rows") {
				t.Fatalf("the load failed, or its progress bar stayed:\n%s", screen)
			}
			if target == "connect" {
				flag = "--connect=" + start(t, flag).Address
			}
			driveShell(t, home, "partita:"+keyspace+">", "shell", flag, model)
		})
	}
}

func driveShell(t *testing.T, home, prompt string, args ...string) {
	s := openTerminal(t, home, args...)
	s.await(prompt)
	s.send("SELECT city, fare FROM tri", "Tab")
	s.await("FROM trips")
	s.send(" -- two of them", "Enter")
	s.await("...")
	s.send("WHERE id IN (0, 1);", "Enter")
	s.await(" city   | fare\n--------+------\n 東京   | 1200\n Zürich |    7\n(2 rows)\n" + prompt)

	s.send("", "C-l", "Up", "Home")
	s.await("(0, 1);")
	s.send("EXPLAIN ", "Enter")
	s.await(" Partitions  2\n Step 1      Read trips_by_id by id.\n" + prompt)

	const more = "-- Enter for more, q to stop --"
	s.send("SELECT id FROM trips;", "Enter")
	first := s.await(more)
	s.send("", "Enter")
	s.send("q", "Enter")
	if second := s.await(more + " q\n" + prompt); strings.Count(second, more) != 1 || !strings.Contains(first, "SELECT id") {
		t.Errorf("the pages were\n%s\nand\n%s", first, second)
	}

	s.send("TRUNCATE trips", "Enter")
	s.await("...")
	s.send("", "C-c")
	s.await("^C\n" + prompt)

	// These take far longer than Ctrl-C does to come, and the TRUNCATE must never run.
	s.send(strings.Repeat("DESC FULL SCHEMA;", 200)+"TRUNCATE trips;", "Enter")
	s.until("a definition", func(screen string) bool { return strings.Contains(screen, " AND ") })
	s.send("", "C-c")
	s.await("Cancelled. A write that was under way may still take effect.\n" + prompt)
	s.send("SELECT count(*) FROM trips;", "Enter")
	s.await(" 200\n(1 row)\n" + prompt)
	s.send("", "C-d")
	s.await("exit code 0\nend")

	if info, err := os.Stat(filepath.Join(home, ".partita_history")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the history is %v, %v", info, err)
	}
	s = openTerminal(t, home, args...)
	s.await(prompt)
	s.send("", "Up")
	s.await(prompt + " SELECT count(*) FROM trips;")
}
