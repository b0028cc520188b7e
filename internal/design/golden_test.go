package design

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/model"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func compile(t testing.TB, text string) *model.Model {
	t.Helper()
	m, errs := model.Compile("test.cql", text)
	if len(errs) > 0 {
		t.Fatalf("%v\nin\n%s", errs, text)
	}
	return m
}

func designText(t testing.TB, text string) *Result {
	t.Helper()
	r, err := Design(compile(t, text))
	if err != nil {
		t.Fatalf("%v\nin\n%s", err, text)
	}
	return r
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func example(t testing.TB, name string) string {
	return readFile(t, filepath.Join("../../examples", name, name+".cql"))
}

// workloads returns the text of every example and of each model in testdata.
func workloads(t testing.TB) map[string]string {
	texts := map[string]string{}
	examples, _ := filepath.Glob("../../examples/*/rows.cql")
	for _, path := range examples {
		name := filepath.Base(filepath.Dir(path))
		texts[name] = example(t, name)
	}
	others, _ := filepath.Glob("testdata/*.cql")
	for _, path := range others {
		texts[strings.TrimSuffix(filepath.Base(path), ".cql")] = readFile(t, path)
	}
	return texts
}

func TestGoldenDesigns(t *testing.T) {
	for name, text := range workloads(t) {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join("testdata", name+".golden")
			got := summary(designText(t, text))
			if *update {
				if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if want := readFile(t, path); got != want {
				t.Errorf("the design differs from %s; see how with -update and git diff:\n%s", path, got)
			}
		})
	}
}
