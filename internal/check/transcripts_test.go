package check_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/check"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/test/harness"
)

// unpaged reports whether a step was spared a refusal by turning paging off, which
// drivers do not.
func unpaged(step harness.Step, f check.Finding) bool {
	return step.PageSize == 0 && strings.HasPrefix(f.Problem.Message, "Cannot page")
}

// The transcripts hold what Cassandra answered, so each one's statements of
// literals are a script whose errors are known.
func TestErrorsAreTheTranscriptsRefusals(t *testing.T) {
	checked, keyspace := 0, harness.NewKeyspaceName()
	for _, path := range glob(t, "../../test/transcripts/*.txt") {
		steps, err := harness.Parse(load(t, path).Text)
		if err != nil {
			t.Fatal(err)
		}
		steps = slices.DeleteFunc(steps, func(step harness.Step) bool {
			parsed, err := syntax.Parse(strings.ReplaceAll(step.CQL, "$ks", keyspace))
			if err != nil {
				return true
			}
			_, aboutRoles := parsed.Statement.(syntax.Access) // whose answer depends on who asks
			return aboutRoles || len(parsed.Markers) > 0
		})
		var script strings.Builder
		script.WriteString("CREATE KEYSPACE " + keyspace + " WITH replication = {'class': 'SimpleStrategy'}; USE " + keyspace + ";\n")
		starts := []int{script.Len()}
		for _, step := range steps {
			script.WriteString(strings.ReplaceAll(step.CQL, "$ks", keyspace) + "\n;\n")
			starts = append(starts, script.Len())
		}
		reported := map[int]check.Finding{}
		for _, f := range errorsOf(run(t, check.Options{}, &diag.File{Name: path, Text: script.String()})) {
			next, _ := slices.BinarySearch(starts, f.Problem.Span.Start+1)
			reported[next-1] = f
		}
		for i, step := range steps {
			checked++
			refused := len(step.Want) > 0 && strings.HasPrefix(step.Want[len(step.Want)-1], "!")
			if f, found := reported[i]; found != refused && !unpaged(step, f) {
				t.Errorf("%s:%d: %s\nCassandra: %q; check: %q", path, step.Line, step.CQL, step.Want, f.Problem.Message)
			}
		}
	}
	t.Log(checked, "statements")
}
