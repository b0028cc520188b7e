package differential

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/partita-db/partita/internal/cql/types"
	"github.com/partita-db/partita/internal/lists"
	"github.com/partita-db/partita/test/harness"
)

// askWithoutIndexes puts a read to the judge while t's indexes are dropped, and
// then builds them again. Cassandra's indexes lose some rows that its scans
// find, and rank a row by a vector that it no longer has. With no indexes there is
// no answer.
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
	if nearestRead.MatchString(step.CQL) {
		answer = askNearest(ask, step, slices.ContainsFunc(rebuild, func(s harness.Step) bool { return strings.Contains(s.CQL, "euclidean") }))
	} else {
		answer = ask(step)
	}
	for _, create := range rebuild {
		ask(create)
	}
	return answer, err
}

var nearestRead = regexp.MustCompile(`^SELECT v1 FROM t(.*) ORDER BY v1 ANN OF (.+) LIMIT (\d+)`)

// askNearest gives the exact answer to ANN OF, which cannot be asked without an
// index: the judge scores every row that matches, and the best are kept.
func askNearest(ask func(harness.Step) *harness.Answer, step harness.Step, euclidean bool) *harness.Answer {
	parts, function := nearestRead.FindStringSubmatch(step.CQL), "similarity_cosine"
	where, vector := parts[1], parts[2]
	if euclidean {
		function = "similarity_euclidean"
	}
	if last := len(step.Values) - 1; !strings.HasPrefix(vector, "[") { // its marker moves to the front
		step.Values = slices.Concat(step.Values[last:], step.Values[:last])
	}
	step.CQL = fmt.Sprintf("SELECT v1, %s(v1, %s) FROM t%s ALLOW FILTERING", function, vector, where)
	answer := ask(step)
	if len(answer.Pages) == 0 {
		return answer
	}
	page := answer.Pages[0]
	rows := slices.DeleteFunc(page.Rows, func(row [][]byte) bool { return row[0] == nil })
	slices.SortStableFunc(rows, func(a, b [][]byte) int { return types.Float.Compare(b[1], a[1]) })
	limit, _ := strconv.Atoi(parts[3])
	page.Columns = page.Columns[:1]
	page.Rows = lists.Map(rows[:min(limit, len(rows))], func(row [][]byte) [][]byte { return row[:1] })
	return answer
}
