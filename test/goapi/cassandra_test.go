//go:build external

package goapi_test

import (
	"os"
	"testing"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/partita-db/partita"
	"github.com/partita-db/partita/cluster"
	"github.com/partita-db/partita/test/goapi/zoo"
)

// cassandra returns the server's address. The keyspace is dropped before
// and after the test.
func cassandra(t testing.TB, keyspace string) string {
	address := os.Getenv("PARTITA_CASSANDRA")
	if address == "" {
		t.Skip("PARTITA_CASSANDRA is not set")
	}
	config := gocql.NewCluster(address)
	config.Timeout, config.WriteCoalesceWaitTime = time.Minute, 0
	session := must(config.CreateSession())
	drop := func() { ok(t, session.Query("DROP KEYSPACE IF EXISTS "+keyspace).Exec()) }
	drop()
	t.Cleanup(session.Close)
	t.Cleanup(drop)
	return address
}

func TestCassandra(t *testing.T) {
	address := cassandra(t, "goapi_zoo")
	db := must(partita.Open(t.Context(), cluster.Config{Hosts: []string{address}}, zoo.Model.InKeyspace("goapi_zoo"), nil))
	defer db.Close()
	suite(t, zoo.New(db))
}

func TestTutorialOnCassandra(t *testing.T) {
	address := cassandra(t, "goapi_bookmarks")
	followTutorial(t, t.TempDir(), "off", address, "goapi_bookmarks")
}
