//go:build external

package goapi_test

import (
	"os"
	"testing"
	"time"

	gocql "github.com/apache/cassandra-gocql-driver/v2"

	"github.com/partita-db/partita"
	"github.com/partita-db/partita/cluster"
	"github.com/partita-db/partita/examples/likes/shop"
	"github.com/partita-db/partita/test/goapi/zoo"
)

// cassandra returns the server's address and a session. The keyspace is dropped before
// and after the test.
func cassandra(t testing.TB, keyspace string) (string, *gocql.Session) {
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
	return address, session
}

func TestCassandra(t *testing.T) {
	address, _ := cassandra(t, "goapi_zoo")
	db := must(partita.Open(t.Context(), cluster.Config{Hosts: []string{address}}, zoo.Model.InKeyspace("goapi_zoo"), nil))
	defer db.Close()
	suite(t, zoo.New(db))
}

func TestTutorialOnCassandra(t *testing.T) {
	t.Parallel()
	address, _ := cassandra(t, "goapi_bookmarks")
	followTutorial(t, address, "goapi_bookmarks")
}

// BenchmarkCassandra also reads a row like an item by hand, through gocql alone.
func BenchmarkCassandra(b *testing.B) {
	const items = 1000
	address, session := cassandra(b, "goapi_likes")
	benchmark(b, cluster.Config{Hosts: []string{address}}, shop.Model.InKeyspace("goapi_likes"), items)

	ok(b, session.Query("CREATE TABLE goapi_likes.by_hand (id uuid PRIMARY KEY, title text, description text)").Exec())
	ids := make([]gocql.UUID, items)
	for i := range ids {
		ids[i] = gocql.MustRandomUUID()
		ok(b, session.Query("INSERT INTO goapi_likes.by_hand (id, title, description) VALUES (?, ?, ?)", ids[i], title, description).Exec())
	}
	b.Run("get by hand", func(b *testing.B) {
		b.ReportAllocs()
		var id gocql.UUID
		var title, description string
		for i := 0; b.Loop(); i++ {
			ok(b, session.Query("SELECT id, title, description FROM goapi_likes.by_hand WHERE id = ?", ids[i%items]).Scan(&id, &title, &description))
		}
	})
}
