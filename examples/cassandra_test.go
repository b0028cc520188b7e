//go:build external

package examples

import (
	"testing"

	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/test/harness"
)

func TestCassandraAcceptsTheTables(t *testing.T) {
	cassandra := harness.FindCassandra(t)
	accepted := map[string]bool{} // several examples have some tables in common
	forEach(t, func(t *testing.T, _ string, m *model.Model) {
		keyspace := harness.NewKeyspaceName()
		session := open(t, cassandra, keyspace)
		for _, plain := range m.Plain {
			play(t, session, plain.Text())
		}
		for _, table := range designOf(t, m).Layout.Tables {
			if text := table.CQL(""); !accepted[text] {
				play(t, session, table.CQL(keyspace))
				accepted[text] = true
			}
		}
	})
}
