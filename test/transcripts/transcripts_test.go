// Package transcripts holds CQL statements with Cassandra's answers, one topic
// a file, in the form that package harness describes. The plain test plays
// them to Partita, and the external one to Cassandra, which alone may record:
//
//	go test -tags external ./test/transcripts -run Cassandra/NAME -update
package transcripts

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/partita-db/partita/test/harness"
)

func eachFile(t *testing.T, test func(t *testing.T, file string)) {
	files, err := filepath.Glob("*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("no transcripts: %v", err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(file, ".txt"), func(t *testing.T) {
			t.Parallel()
			test(t, file)
		})
	}
}

// play checks a file's answers or, with record, replaces them. Phrases are
// written by hand, and so are checked either way.
func play(t *testing.T, server harness.Server, file string, record bool) {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	steps, err := harness.Parse(string(text))
	if err != nil {
		t.Fatalf("%s: %v", file, err)
	}
	session, err := harness.Open(t.Context(), server, harness.NewKeyspaceName())
	if err != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := session.Close(); err != nil {
			t.Error(err)
		}
	}()
	for i, step := range steps {
		answer, err := session.Play(step)
		if err != nil {
			t.Fatalf("%s:%d: %v", file, step.Line, err)
		}
		if record {
			steps[i].Want = answer.Lines(step)
			if answer.Err != nil && step.Phrase == "" {
				t.Logf("%s:%d: %s: %s", file, step.Line, answer.Err.Code, answer.Message())
			}
		}
		if err := answer.Check(steps[i]); err != nil {
			step.Comments = nil
			t.Errorf("%s:%d:\n%s%v", file, step.Line, harness.Format(step), err)
		}
	}
	if record {
		if err := os.WriteFile(file, []byte(harness.Format(steps...)), 0o644); err != nil {
			t.Error(err)
		}
	}
}
