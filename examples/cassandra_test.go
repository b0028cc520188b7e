//go:build external

package examples

import (
	"testing"

	"github.com/partita-db/partita/internal/cluster"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/test/harness"
)

// TestAnswersOnCassandra deploys each example, which also shows that Cassandra
// accepts the CQL of its tables.
func TestAnswersOnCassandra(t *testing.T) {
	cassandra := harness.FindCassandra(t)
	forEach(t, func(t *testing.T, name string, declared *model.Model) {
		t.Parallel()
		keyspace := harness.NewKeyspaceName()
		open(t, cassandra, keyspace) // which drops it in the end
		m, errs := model.Declare(keyspace+".cql", declared.Text)
		if errs != nil {
			t.Fatal(errs)
		}
		db, err := cluster.Open(t.Context(), cluster.Options{Hosts: []string{cassandra.Address()}})
		check(t, err)
		checkAnswers(t, name, m, deployOn(t, db, designOf(t, m)))
	})
}
