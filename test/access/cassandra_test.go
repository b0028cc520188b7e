//go:build external

package access

import (
	"flag"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/partita-db/partita/test/harness"
)

var update = flag.Bool("update", false, "record Cassandra's answers in the transcript")

// secureCassandra starts a Cassandra beside the usual one, which has no passwords,
// unless PARTITA_SECURE_CASSANDRA holds the line that cassandra.sh start --secure printed.
func secureCassandra(t *testing.T) node {
	line := os.Getenv("PARTITA_SECURE_CASSANDRA")
	if line == "" {
		_, usual, _ := net.SplitHostPort(harness.FindCassandra(t).Address())
		number, err := strconv.Atoi(usual)
		check(t, err)
		const script = "../cassandra/cassandra.sh"
		port := strconv.Itoa(number + 2)
		start := exec.Command(script, "start", "--secure", "--port", port)
		start.Stderr = os.Stderr
		printed, err := start.Output()
		check(t, err)
		t.Cleanup(func() { check(t, exec.Command(script, "stop", "--port", port).Run()) })
		line = string(printed)
	}
	fields := strings.SplitN(strings.TrimSpace(line), " ", 3)
	_, port, _ := net.SplitHostPort(fields[0])
	return node{port: port, certificate: fields[2]}
}

// empty drops what a test has made.
func empty(t *testing.T, n node) {
	conn := n.as(t, superuser)
	for _, keyspace := range []string{transcriptKeyspace, transcriptKeyspace + "_2", "blog"} {
		run(t, conn, "DROP KEYSPACE IF EXISTS "+keyspace)
	}
	for role := range strings.SplitSeq(column(t, conn, "LIST ROLES"), ",") {
		if role != superuser {
			run(t, conn, `DROP ROLE "`+role+`"`)
		}
	}
}

func TestCassandra(t *testing.T) {
	n := secureCassandra(t)
	for name, test := range map[string]func(*testing.T, node){
		"transcript": func(t *testing.T, n node) { play(t, n, *update) },
		"clients":    checkClients,
		"prepared":   checkPrepared,
		"front": func(t *testing.T, n node) {
			n.as(t, superuser, strings.Replace(createKeyspace, transcriptKeyspace, "blog", 1),
				createRole("server"), "GRANT CREATE, SELECT, MODIFY ON KEYSPACE blog TO server")
			checkFront(t, n, "server")
		},
	} {
		t.Run(name, func(t *testing.T) { test(t, n) })
		empty(t, n)
	}
}
