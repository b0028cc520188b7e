package model

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/cql/diag"
)

// FuzzCompile holds that a text gives either a model or mistakes that point into
// it, and that layout, which means nothing, changes neither.
func FuzzCompile(f *testing.F) {
	f.Add(library)
	for _, pattern := range []string{"testdata/*.cql", "../../examples/*/*.cql"} {
		for _, path := range must[[]string](f)(filepath.Glob(pattern)) {
			if filepath.Base(path) != "rows.cql" {
				f.Add(string(must[[]byte](f)(os.ReadFile(path))))
			}
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, errs := Compile("test.cql", text)
		if (m == nil) == (len(errs) == 0) {
			t.Fatalf("got the model %v and the mistakes %v", m, errs)
		}
		for _, e := range errs {
			if e.Code == diag.Server || e.Span.Start < 0 || e.Span.Start > e.Span.End || e.Span.End > len(text) {
				t.Errorf("%v has the code %s and the span %v", e, e.Code, e.Span)
			}
			if shown := (diag.File{Text: text}).Render("error", e); strings.Contains(shown, "%!") && !strings.Contains(text, "%") {
				t.Errorf("a message is garbled: %s", shown)
			}
		}
		if m != nil {
			checkModel(t, m, compile(t, text+"\n\t-- the end\n"))
		}
	})
}

func checkModel(t *testing.T, m, again *Model) {
	if len(again.Entities) != len(m.Entities) || len(again.Queries) != len(m.Queries) {
		t.Fatal("a comment changed the model")
	}
	for _, e := range m.Entities {
		figures := []Figure{e.Rows, e.RowsPerDay}
		for _, c := range e.Columns {
			figures = append(figures, c.Bytes, c.Distinct, c.Largest)
		}
		for _, figure := range figures {
			if !(figure.Value >= 0 && figure.Value < 1e100) {
				t.Errorf("%s has the figure %v, which cannot be costed", e.Name, figure)
			}
		}
	}
	for i, q := range m.Queries {
		if q.Select != nil && describeSelect(q.Select) != describeSelect(again.Queries[i].Select) {
			t.Errorf("%s compiled to %s, and then to %s", q.Name, describeSelect(q.Select), describeSelect(again.Queries[i].Select))
		}
	}
}
