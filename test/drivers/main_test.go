// Package drivers tests the real partita program through unmodified clients.
// gocql needs only Go; the other clients' tests carry the tag external, and
// test/external.sh installs what they need.
package drivers

import (
	"context"
	"log"
	"net"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/partita-db/partita/internal/launch"
)

var program string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "partita-drivers-")
	if err != nil {
		log.Fatal(err)
	}
	code := 1
	if program, err = launch.Build(context.Background(), dir); err != nil {
		log.Print(err)
	} else {
		code = m.Run()
	}
	os.RemoveAll(dir)
	os.Exit(code)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start starts `partita serve`, on a free port unless the arguments name one.
func start(t *testing.T, args ...string) *launch.Server {
	t.Helper()
	s, err := launch.Start(exec.Command(program, append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...))
	check(t, err)
	t.Cleanup(s.Kill)
	return s
}

// serve starts an empty database, which must exit cleanly after the test.
func serve(t *testing.T, args ...string) (address string) {
	t.Helper()
	s := start(t, append(args, "--memory")...)
	t.Cleanup(func() { check(t, s.Stop()) })
	return s.Address
}

func split(address string) (host, port string) {
	host, port, _ = net.SplitHostPort(address)
	return host, port
}

func newCluster(address string) *gocql.ClusterConfig {
	host, port := split(address)
	cluster := gocql.NewCluster(host)
	cluster.Port, _ = strconv.Atoi(port)
	cluster.Timeout = time.Minute
	return cluster
}
