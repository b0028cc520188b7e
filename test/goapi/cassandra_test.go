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
	address, _ := cassandra(t, "goapi_bookmarks")
	followTutorial(t, t.TempDir(), "off", address, "goapi_bookmarks")
}

// BenchmarkCassandra reads an item through generated code, and a row like it through
// gocql alone.
func BenchmarkCassandra(b *testing.B) {
	address, session := cassandra(b, "goapi_likes")
	q, ids := stockShop(b, cluster.Config{Hosts: []string{address}}, shop.Model.InKeyspace("goapi_likes"), 1000)
	ok(b, session.Query("CREATE TABLE goapi_likes.by_hand (id uuid PRIMARY KEY, title text, description text)").Exec())
	for _, id := range ids {
		ok(b, session.Query("INSERT INTO goapi_likes.by_hand (id, title, description) VALUES (?, ?, ?)", gocql.UUID(id), title, description).Exec())
	}
	race(b, map[string]func(int){
		"generated": func(i int) { must(q.GetItem(b.Context(), ids[i%len(ids)])) },
		"by-hand": func(i int) {
			id, title, description := gocql.UUID(ids[i%len(ids)]), "", ""
			ok(b, session.Query("SELECT id, title, description FROM goapi_likes.by_hand WHERE id = ?", id).Scan(&id, &title, &description))
		},
	})
}
