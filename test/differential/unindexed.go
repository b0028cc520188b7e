package differential

import (
	"strings"

	"github.com/partita-db/partita/test/harness"
)

// askWithoutIndexes puts a read to the judge while t's indexes are dropped, and
// then builds them again. Cassandra's indexes lose some rows that its scans
// find, and rank a row by a vector that it no longer has. ANN cannot do without
// its index, so it is asked afterwards. With no indexes there is no answer.
func (p *pair) askWithoutIndexes(step harness.Step) (answer *harness.Answer, err error) {
	ask := func(s harness.Step) *harness.Answer {
		a := new(harness.Answer)
		if err == nil {
			a, err = p.judge.Play(s)
		}
		if err != nil {
			return new(harness.Answer)
		}
		return a
	}
	names := ask(harness.Step{CQL: "SELECT index_name FROM system_schema.indexes WHERE keyspace_name = '$ks' AND table_name = 't'"})
	var rebuild []harness.Step
	for _, name := range cells(names) {
		if described := cells(ask(harness.Step{CQL: "DESCRIBE INDEX " + string(name)})); len(described) > 0 {
			rebuild = append(rebuild, harness.Step{CQL: string(described[len(described)-1])})
			ask(harness.Step{CQL: "DROP INDEX " + string(name)})
		}
	}
	if len(rebuild) == 0 {
		return nil, err
	}
	step.PageSize, step.Wait = 0, 0
	step.CQL = strings.TrimSuffix(strings.TrimSuffix(step.CQL, ";"), " ALLOW FILTERING") + " ALLOW FILTERING"
	answer = ask(step)
	for _, create := range rebuild {
		ask(create)
	}
	if strings.Contains(step.CQL, " ANN OF ") {
		answer = ask(step)
	}
	return answer, err
}
