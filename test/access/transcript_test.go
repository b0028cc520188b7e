package access

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/test/harness"
)

const transcriptFile, transcriptKeyspace = "roles.txt", "guarded"

func TestTranscript(t *testing.T) {
	t.Parallel()
	play(t, secure(t), false)
}

// play checks the transcript's answers or, with record, replaces them. It has the
// form that package harness describes, and two more kinds of step:
//
//	AS ROLE                the steps below use that role's connection, which stays open
//	SIGN IN ROLE PASSWORD  tries a new connection
func play(t *testing.T, n node, record bool) {
	text, err := os.ReadFile(transcriptFile)
	check(t, err)
	steps, err := harness.Parse(string(text))
	check(t, err)
	var session *harness.Session
	sessions := map[string]*harness.Session{}
	for i := range steps {
		step := &steps[i]
		var got []string
		var mismatch func() error
		if role, ok := strings.CutPrefix(step.CQL, "AS "); ok {
			if sessions[role] == nil {
				sessions[role] = harness.Join(t.Context(), harness.Cassandra(n.address()), n.as(t, role), transcriptKeyspace)
			}
			session = sessions[role]
			continue
		} else if both, ok := strings.CutPrefix(step.CQL, "SIGN IN "); ok {
			got, mismatch = signIn(t, n, both, step)
		} else {
			answer, err := session.Play(*step)
			check(t, err)
			got, mismatch = answer.Lines(*step), func() error { return answer.Check(*step) }
		}
		if record {
			step.Want = got
		}
		if err := mismatch(); err != nil {
			t.Errorf("%s:%d:\n%s%v", transcriptFile, step.Line, harness.Format(*step), err)
		}
	}
	if record {
		check(t, os.WriteFile(transcriptFile, []byte(harness.Format(steps...)), 0o644))
	}
}

func signIn(t *testing.T, n node, both string, step *harness.Step) (got []string, mismatch func() error) {
	role, password, _ := strings.Cut(both, " ")
	message := ""
	if _, err := n.dial(t, n.options(t, role, password)); err != nil {
		got, message = []string{"! " + diag.From(err).Code.String()}, err.Error()
	}
	return got, func() error {
		if strings.Join(got, "") != strings.Join(step.Want, "") || !strings.Contains(message, step.Phrase) {
			return errors.New("got: " + strings.Join(got, "") + " " + message)
		}
		return nil
	}
}
