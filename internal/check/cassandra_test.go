//go:build external

package check_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/check"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/test/harness"
)

// The statements with markers, and values with which Cassandra runs them.
var bindings = map[string][]string{
	"INSERT INTO t (p, c, v) VALUES (?, null, ?)":         {`"a"`, "1"},
	"SELECT v FROM t WHERE p = ? LIMIT 0":                 {`"a"`},
	"DELETE v FROM t WHERE p = ? AND c > ?":               {`"a"`, "1"},
	"UPDATE t SET v = 1 WHERE p IN ? AND c = 1 IF EXISTS": {`["a", "b"]`},
}

func TestErrorsAreCassandrasRefusalsAndAdviceRuns(t *testing.T) {
	server := harness.FindCassandra(t)
	for _, name := range []string{"keys", "statements"} {
		t.Run(name, func(t *testing.T) {
			session, err := harness.Open(t.Context(), server, harness.NewKeyspaceName())
			if err != nil {
				t.Fatal(err)
			}
			defer session.Close()
			file := load(t, "testdata/faults/"+name+".cql")
			findings := errorsOf(run(t, check.Options{}, file))
			statements, _ := syntax.ParseFile(file.Text)
			for _, p := range statements {
				at := p.Statement.Pos()
				reported := slices.ContainsFunc(findings, func(f check.Finding) bool {
					return at.Start <= f.Problem.Span.Start && f.Problem.Span.Start < at.End
				})
				if refusal := refusal(t, session, p.Text()); reported != (refusal != "") {
					t.Errorf("%s\nreported: %t; Cassandra says %q", p.Text(), reported, refusal)
				}
			}
			var played []string
			for _, f := range findings {
				for _, fix := range f.Fix {
					if slices.Contains(played, fix) {
						continue
					}
					if played = append(played, fix); refusal(t, session, fix) != "" {
						t.Errorf("Cassandra refuses the advice %s", fix)
					}
				}
			}
		})
	}
}

// refusal runs a statement, or only prepares one whose markers have no values,
// and returns Cassandra's objection.
func refusal(t *testing.T, session *harness.Session, text string) string {
	t.Helper()
	step := harness.Step{CQL: text, Prepare: strings.Contains(text, "?"), Values: bindings[text], PageSize: 100}
	answer, err := session.Play(step)
	if err != nil {
		t.Fatal(text, err)
	}
	if answer.Signature != nil && step.Values == nil {
		return ""
	}
	return answer.Message()
}
