package report_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/backend/system"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/design"
	"github.com/partita-db/partita/internal/engine"
	"github.com/partita-db/partita/internal/model"
	"github.com/partita-db/partita/internal/report"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const awkward = "testdata/awkward.cql"

func example(name string) string { return "../../examples/" + name + "/" + name + ".cql" }

func examples(t *testing.T) []string {
	t.Helper()
	rows, _ := filepath.Glob("../../examples/*/rows.cql")
	if len(rows) == 0 {
		t.Fatal("no examples")
	}
	for i, path := range rows {
		rows[i] = example(filepath.Base(filepath.Dir(path)))
	}
	return rows
}

func render(t *testing.T, path string, format report.Format) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	m, errs := model.Compile(path, string(text))
	if errs != nil {
		t.Fatal(errs)
	}
	result, err := design.Design(m)
	if err != nil {
		t.Fatal(err)
	}
	var b strings.Builder
	if err := (report.Report{Result: result}).Write(&b, format); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestGolden(t *testing.T) {
	for _, format := range []report.Format{report.Text, report.CQL, report.JSON} {
		golden, got := "testdata/library."+string(format)+".golden", render(t, "testdata/library.cql", format)
		if *update {
			if err := os.WriteFile(golden, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, _ := os.ReadFile(golden); got != string(want) {
			t.Errorf("%s differs: run with -update, and read the diff", golden)
		}
	}
}

func TestTextFitsItsWidth(t *testing.T) {
	for _, path := range append(examples(t), awkward) {
		for line := range strings.SplitSeq(render(t, path, report.Text), "\n") {
			if text, cells := diag.Printable(line); text != line || cells > 100 && path != awkward {
				t.Errorf("%s: %q", path, line)
			}
		}
	}
}

func TestTheCQLRunsAndOnlyCreates(t *testing.T) {
	for _, path := range append(examples(t), awkward) {
		e, err := engine.Open(engine.Options{})
		if err != nil {
			t.Fatal(err)
		}
		db, keyspace := system.Wrap(e, system.Node{}), ""
		statements, errs := syntax.ParseFile(render(t, path, report.CQL))
		if errs != nil || len(statements) < 3 {
			t.Errorf("%s: %d statements: %v", path, len(statements), errs)
		}
		for _, p := range statements {
			if use, ok := p.Statement.(*syntax.Use); ok {
				keyspace = use.Keyspace.Name
			} else if _, err := backend.Exec(t.Context(), db, keyspace, p.Text()); err != nil || !strings.HasPrefix(p.Text(), "CREATE") {
				t.Errorf("%s: %s: %v", path, p.Text(), err)
			}
		}
		e.Close()
	}
}

func TestThePageEscapesNamesAndNeedsNothingElse(t *testing.T) {
	page := render(t, awkward, report.HTML)
	for _, unwanted := range []string{"<script", "<img", "<h1>'", "<b>&amp;", "<link", "://", "url(", "ZgotmplZ"} {
		if strings.Contains(page, unwanted) {
			t.Errorf("the page holds %s", unwanted)
		}
	}
	for _, wanted := range []string{"&lt;img src=x", "メールアドレス", `"mark">K<`, `"mark">C↑<`, `"mark">C↓<`, `"mark">S<`, "is past the limit"} {
		if !strings.Contains(page, wanted) {
			t.Errorf("the page lacks %s", wanted)
		}
	}
}
