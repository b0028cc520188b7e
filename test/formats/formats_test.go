// Package formats checks that data folders written by earlier releases still
// open whole. Each numbered folder in testdata has the model and the writes that
// made its data, and the answers that it must give. The data is never remade.
package formats

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/cli"
)

func TestStoredDataStillOpens(t *testing.T) {
	versions, err := filepath.Glob("testdata/*")
	if err != nil || len(versions) == 0 {
		t.Fatalf("no fixtures: %v", err)
	}
	for _, dir := range versions {
		want, err := os.ReadFile(filepath.Join(dir, "answers.txt"))
		if err != nil {
			t.Fatal(err)
		}
		// It must open from its stored design alone, and under its model.
		for _, model := range [][]string{nil, {filepath.Join(dir, "library.cql")}} {
			data := filepath.Join(t.TempDir(), "data")
			if err := os.CopyFS(data, os.DirFS(filepath.Join(dir, "data"))); err != nil {
				t.Fatal(err)
			}
			var out strings.Builder
			args := append([]string{"shell", "--data", data, "--format", "json", "-f", filepath.Join(dir, "questions.cql")}, model...)
			if code := cli.Run(t.Context(), args, nil, &out, &out); code != 0 || out.String() != string(want) {
				t.Errorf("%s %v: exit %d, with\n%s", dir, model, code, out.String())
			}
		}
	}
}
