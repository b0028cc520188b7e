//go:build external

package report_test

import (
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/report"
	"github.com/partita-db/partita/test/harness"
)

func TestCassandraAcceptsTheCQL(t *testing.T) {
	server := harness.FindCassandra(t)
	for _, path := range append(examples(t), awkward) {
		session, err := harness.Open(t.Context(), server, harness.NewKeyspaceName())
		if err != nil {
			t.Fatal(err)
		}
		// The session drops the keyspaces whose names start with its own.
		name := model.KeyspaceFor(path)
		own := strings.NewReplacer("KEYSPACE "+name, "KEYSPACE $ks_design", "USE "+name, "USE $ks_design", "TABLE "+name+".", "TABLE $ks_design.")
		statements, _ := syntax.ParseFile(render(t, path, report.CQL))
		for _, p := range statements {
			if answer, err := session.Play(harness.Step{CQL: own.Replace(p.Text())}); err != nil || answer.Err != nil {
				t.Errorf("%s: %s: %v %+v", path, p.Text(), err, answer)
			}
		}
		if err := session.Close(); err != nil {
			t.Error(err)
		}
	}
}
