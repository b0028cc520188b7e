//go:build external

package drivers

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/backend/system"
)

const gocqlModule = "github.com/apache/cassandra-gocql-driver/v2"

// These of gocql's tests aim at addresses other than the server's, and are not run.
var gocqlElsewhere = []string{
	"TestDocker",               // starts a container
	"TestInvalidPeerEntry",     // plants a link-local peer
	"TestCreateSessionTimeout", // dials port 1
	"TestDiscoverViaProxy",     // takes the server to be at localhost:9042
}

// These fail here as they do on Cassandra 5.0.9 with its default settings.
var gocqlFailures = []string{
	// Materialized views and user-defined functions, which Partita refuses.
	"TestMaterializedViewMetadata", "TestAggregateMetadata", "TestFunctionMetadata", "TestKeyspaceMetadata", "TestUDF",
	"TestSchemaEvents", "TestSchemaEvents/user-defined-function", "TestSchemaEvents/user-defined-aggregate",
	// These need a Cassandra rigged to fail writes, or to echo custom payloads.
	"TestWriteFailure", "TestCustomPayloadMessages", "TestCustomPayloadValues",
}

// gocqlPasses is how many tests must pass, by protocol version.
var gocqlPasses = map[int]int{4: 134, 5: 142}

var verdict = regexp.MustCompile(`(?m)^ *--- (PASS|FAIL|SKIP): (\S+)`)

func TestGocqlOwnSuite(t *testing.T) {
	// Built in its own module, the suite brings its own dependencies.
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", gocqlModule).Output()
	check(t, err)
	suite := filepath.Join(t.TempDir(), "gocql.test")
	build := exec.Command("go", "test", "-c", "-vet=off", "-tags", "cassandra integration", "-o", suite)
	build.Dir = strings.TrimSpace(string(dir))
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for version, passes := range gocqlPasses {
		t.Run(fmt.Sprint("v", version), func(t *testing.T) {
			t.Parallel()
			// The suite drops keyspaces, and has no flag for the port to which it
			// falls back. On an address of its own, it can reach no other server.
			host := fmt.Sprintf("127.%d.%d.%d", 1+os.Getpid()/256%200, os.Getpid()%256, version)
			serve(t, "--listen", host+":9042")
			run := func(tests ...string) string {
				out, _ := exec.CommandContext(t.Context(), suite, append(tests, "-test.v", "-test.timeout=5m", "-cluster="+host,
					fmt.Sprint("-proto=", version), "-rf=1", "-clusterSize=1", "-gocql.timeout=30s", "-gocql.cversion="+system.ReleaseVersion)...).CombinedOutput()
				return string(out)
			}
			// TestCAS counts on now() to differ between two requests, which Partita may
			// answer within one millisecond. That failure is tried again.
			cas := run("-test.run=^TestCAS$")
			for tries := 1; tries < 10 && strings.Contains(cas, "insert should have not been applied"); tries++ {
				cas = run("-test.run=^TestCAS$")
			}
			judgeGocql(t, cas+run("-test.run=^Test", "-test.skip=^(TestCAS|"+strings.Join(gocqlElsewhere, "|")+")$"), passes)
		})
	}
}

func judgeGocql(t *testing.T, log string, wantPasses int) {
	counts := map[string]int{}
	for _, match := range verdict.FindAllStringSubmatch(log, -1) {
		outcome, name := match[1], match[2]
		if !strings.Contains(name, "/") {
			counts[outcome]++
		}
		if (outcome == "FAIL") != slices.Contains(gocqlFailures, name) {
			before, _, _ := strings.Cut(log, match[0])
			_, own, _ := strings.Cut(before, "=== RUN   "+name+"\n")
			t.Errorf("%s: %s\n%.2000s", name, outcome, own)
		}
	}
	t.Logf("%v; not run: %v", counts, gocqlElsewhere)
	if counts["PASS"] != wantPasses {
		t.Errorf("%d tests passed, and not %d; the log ends:\n%s", counts["PASS"], wantPasses, log[max(len(log)-2000, 0):])
	}
}
