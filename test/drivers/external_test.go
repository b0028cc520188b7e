//go:build external

package drivers

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/test/harness"
)

// installed returns a path in the folder that test/external.sh fills.
func installed(t *testing.T, path string) string {
	t.Helper()
	dir := os.Getenv("PARTITA_DRIVERS")
	if dir == "" {
		t.Skip("PARTITA_DRIVERS is not set; run test/external.sh")
	}
	return filepath.Join(dir, path)
}

// output runs a client, and returns what it printed.
func output(t *testing.T, name string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Stderr = &stderr
	// cqlsh reads its settings from the home folder, and writes its history there.
	cmd.Env = append(os.Environ(), "HOME="+t.TempDir(), "PYTHONUTF8=1", "NODE_PATH="+installed(t, "node/node_modules"))
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}

// partita runs the program, and returns what it printed.
func partita(t *testing.T, args ...string) string {
	t.Helper()
	return output(t, program, args...)
}

func scratch(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// borrowKeyspace returns Cassandra's address, and a name that is dropped after the test.
func borrowKeyspace(t *testing.T) (address, keyspace string) {
	address, keyspace = harness.FindCassandra(t).Address(), fmt.Sprintf("tools_%08x", rand.Uint32())
	t.Cleanup(func() {
		session, err := newCluster(address).CreateSession()
		check(t, err)
		defer session.Close()
		check(t, session.Query("DROP KEYSPACE IF EXISTS "+keyspace).Exec())
	})
	return address, keyspace
}

func python(t *testing.T, script, address string, args ...string) string {
	t.Helper()
	host, port := split(address)
	return output(t, installed(t, "python/bin/python"), append([]string{script, host, port}, args...)...)
}

func cqlsh(t *testing.T, address, statements string) string {
	t.Helper()
	host, port := split(address)
	return output(t, installed(t, "python/bin/cqlsh"), host, port, "--connect-timeout=60", "--request-timeout=60", "-e", statements)
}

func TestPythonTour(t *testing.T) {
	checkTour(t, python(t, "python/tour.py", serve(t)))
	checkTour(t, python(t, "python/tour.py", serve(t), "3"))
	checkTour(t, python(t, "python/tour.py", serve(t), "4"))
}

func TestNodeTour(t *testing.T) {
	host, port := split(serve(t))
	checkTour(t, output(t, "node", "node/tour.js", host, port))
}

func TestJavaTour(t *testing.T) {
	host, port := split(serve(t))
	checkTour(t, output(t, "java", "-Dstdout.encoding=UTF-8", "-XX:TieredStopAtLevel=1",
		"-cp", installed(t, "java/*"), "java/Tour.java", host, port))
}

// The schema moves to a second server by DESCRIBE, and the rows by COPY.
func TestCqlshMovesAKeyspace(t *testing.T) {
	from, to := serve(t), serve(t)
	python(t, "python/tour.py", from)
	cqlsh(t, from, `CREATE INDEX ON tour.notes (body); UPDATE tour.notes SET body = 'say "hi", twice' WHERE owner = 'user2' AND n = 1`)

	describe := func(address string) string {
		text := cqlsh(t, address, "DESCRIBE KEYSPACE tour")
		return strings.TrimSpace(text[max(strings.Index(text, "CREATE KEYSPACE"), 0):]) // after a remark on versions
	}
	cqlsh(t, to, describe(from))
	if before, after := describe(from), describe(to); before != after || !strings.Contains(after, "CREATE INDEX") {
		t.Errorf("DESCRIBE gave\n%s\nand then\n%s", before, after)
	}

	dump := func(address string) (file string, lines []string) {
		file = filepath.Join(t.TempDir(), "notes.csv")
		cqlsh(t, address, "COPY tour.notes TO '"+file+"'")
		text, err := os.ReadFile(file)
		check(t, err)
		return file, slices.Sorted(strings.Lines(string(text)))
	}
	file, before := dump(from)
	cqlsh(t, to, "COPY tour.notes FROM '"+file+"' WITH ERRFILE = '"+file+".rejected'")
	if _, after := dump(to); len(before) != 26 || !slices.Equal(before, after) {
		t.Errorf("COPY gave\n%s\nand then\n%s", before, after)
	}
	if out := cqlsh(t, to, "PAGING 10; SELECT n FROM tour.notes"); !strings.Contains(out, "(26 rows)") {
		t.Errorf("a paged SELECT gave\n%s", out)
	}
}

func TestVehiclesThroughPython(t *testing.T) {
	testVehicles(t, func(t *testing.T, address string, statements []statement) []string {
		text, err := json.Marshal(statements)
		check(t, err)
		return strings.Fields(python(t, "python/statements.py", address, string(text)))
	})
}

// cqlshRow matches a row of a one-column table, and its header too.
var cqlshRow = regexp.MustCompile(`(?m)^ +(\w+)$`)

func TestVehiclesThroughCqlsh(t *testing.T) {
	testVehicles(t, func(t *testing.T, address string, statements []statement) (names []string) {
		var script []string
		for _, s := range statements {
			script = append(script, withLiterals(s))
		}
		for _, match := range cqlshRow.FindAllStringSubmatch(cqlsh(t, address, strings.Join(script, ";")), -1) {
			if match[1] != "name" {
				names = append(names, match[1])
			}
		}
		return names
	})
}

func withLiterals(s statement) string {
	for _, value := range s.Values {
		literal := fmt.Sprint(value)
		if _, notUUID := types.UUID.Parse(literal); notUUID != nil && value == literal {
			literal = syntax.QuoteString(literal)
		}
		s.Text = strings.Replace(s.Text, "?", literal, 1)
	}
	return s.Text
}
