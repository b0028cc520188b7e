//go:build external

package store_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/cluster"
	"github.com/partita-db/partita/internal/store"
	"github.com/partita-db/partita/test/harness"
)

func init() { targets = append(targets, target{"cassandra", startCassandra, 2, 1000}) }

// keptCluster is a connection that outlives the stores opened on it.
type keptCluster struct{ backend.Distributed }

func (keptCluster) Close() error { return nil }

func connect(t testing.TB) keptCluster {
	c := must(cluster.Open(t.Context(), cluster.Options{Hosts: []string{harness.FindCassandra(t).Address()}}))
	t.Cleanup(func() { _ = c.Close() })
	return keptCluster{c}
}

func startCassandra(t testing.TB) *database {
	db := &database{t: t, inner: connect(t), keyspace: newKeyspace(), now: time.Now}
	db.wait = func(seconds int) { time.Sleep(time.Duration(seconds) * time.Second) }
	t.Cleanup(func() {
		var err error
		for range 4 { // a busy node takes longer than one request may
			if _, err = backend.Exec(context.Background(), db.inner, "", "DROP KEYSPACE IF EXISTS "+db.keyspace); err == nil {
				return
			}
		}
		t.Error(err)
	})
	return db
}

func TestRacingFirstDeploymentsOnCassandra(t *testing.T) {
	db := startCassandra(t)
	l, stores := db.design(people), make([]*store.Store, 3)
	var wg sync.WaitGroup
	for i := range stores {
		inner := connect(t)
		wg.Go(func() {
			var err error
			if stores[i], err = store.Open(t.Context(), inner, l, store.Options{SweepInterval: -1}); err != nil {
				t.Error(err)
			}
		})
	}
	if wg.Wait(); t.Failed() {
		return
	}
	db.Store = stores[0]
	db.do("INSERT INTO people (id, team) VALUES (1, 'red')")
	for _, db.Store = range stores {
		db.expect("SELECT id FROM people WHERE team = 'red'", "1")
	}
	if got := db.Catalog().Keyspaces[db.keyspace].Replication; got["datacenter1"] == "" {
		t.Errorf("the keyspace has replication %v", got)
	}
}
