package check_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/check"
	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func load(t *testing.T, path string) *diag.File {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return &diag.File{Name: filepath.Base(path), Text: string(text)}
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	return paths
}

func run(t *testing.T, o check.Options, files ...*diag.File) []check.Finding {
	t.Helper()
	findings, err := check.Files(t.Context(), files, o)
	if err != nil {
		t.Fatal(err)
	}
	return findings
}

func render(findings []check.Finding) string {
	var b strings.Builder
	for _, f := range findings {
		fmt.Fprintln(&b, f)
	}
	return b.String()
}

func errorsOf(findings []check.Finding) []check.Finding {
	return slices.DeleteFunc(findings, func(f check.Finding) bool { return f.Severity != check.Error })
}

func TestGolden(t *testing.T) {
	cases := map[string][]*diag.File{"testdata/faults/vehicles.golden": {
		load(t, "../../examples/handmade/handmade.cql"), load(t, "../../examples/handmade/mistakes.cql"),
	}}
	for _, path := range glob(t, "testdata/faults/*.cql") {
		cases[strings.TrimSuffix(path, ".cql")+".golden"] = []*diag.File{load(t, path)}
	}
	for golden, files := range cases {
		got := render(run(t, check.Options{}, files...))
		if *update {
			if err := os.WriteFile(golden, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got != load(t, golden).Text {
			t.Errorf("%s differs (run with -update, and read the diff):\n%s", golden, got)
		}
	}
}

func TestSoundSchemasPassInSilence(t *testing.T) {
	for _, path := range append(glob(t, "testdata/sound/*.cql"), "../../examples/hotel/hotel.cql") {
		if findings := run(t, check.Options{}, load(t, path)); len(findings) > 0 {
			t.Error(render(findings))
		}
	}
}

// requireFixes demands advice for each error in a script, and that the script's
// schema accepts all of it together.
func requireFixes(t *testing.T, schema, queries string) (advised int) {
	t.Helper()
	var fixes []string
	for _, f := range errorsOf(run(t, check.Options{}, &diag.File{Name: "a.cql", Text: schema + queries})) {
		if advised++; len(f.Fix) == 0 {
			t.Errorf("no advice:\n%s%s", schema, f)
		}
		fixes = append(fixes, f.Fix...)
	}
	requireAccepted(t, schema, fixes)
	return advised
}

func requireAccepted(t *testing.T, schema string, fixes []string) {
	t.Helper()
	script, seen := schema, map[string]bool{}
	for _, statement := range fixes {
		if !seen[statement] {
			script, seen[statement] = script+statement+";\n", true
		}
	}
	if found := errorsOf(run(t, check.Options{}, &diag.File{Name: "a.cql", Text: script})); len(found) > 0 {
		t.Errorf("the advice is refused:\n%s%s", schema, render(found))
	}
}

func TestAdviceWorks(t *testing.T) {
	schema, queries, _ := strings.Cut(load(t, "testdata/faults/keys.cql").Text, "\n\n")
	if advised, want := requireFixes(t, schema, queries), strings.Count(queries, ";"); advised != want {
		t.Errorf("%d of %d statements were refused", advised, want)
	}
}

func TestEveryRefusedShapeOfQueryGetsATable(t *testing.T) {
	random, advised := rand.New(rand.NewPCG(1, 2)), 0
	for _, key := range []string{"a", "a, b", "(a, b)", "(a, b), c", "a, b, c, d"} {
		var queries strings.Builder
		for range 60 {
			var where, order []string
			for _, i := range random.Perm(5) {
				column := "abcde"[i : i+1]
				switch n := random.IntN(9); {
				case n < 4:
					where = append(where, column+[]string{" = ?", " = 1", " IN (1, 2)", " > 3"}[n])
				case n == 4:
					order = append(order, column+[]string{"", " DESC"}[random.IntN(2)])
				}
			}
			queries.WriteString("SELECT * FROM t")
			if len(where) > 0 {
				queries.WriteString(" WHERE " + strings.Join(where, " AND "))
			}
			if len(order) > 0 {
				queries.WriteString(" ORDER BY " + strings.Join(order, ", "))
			}
			queries.WriteString(";\n")
		}
		advised += requireFixes(t, "CREATE TABLE t (a int, b int, c int, d int, e int, PRIMARY KEY ("+key+"));\n", queries.String())
	}
	if advised < 200 {
		t.Errorf("only %d queries were refused", advised)
	}
}

func TestScripts(t *testing.T) {
	const (
		keyspace = "CREATE KEYSPACE shop WITH replication = {'class': 'SimpleStrategy', 'replication_factor': 1};"
		columns  = " (p int PRIMARY KEY, v int);"
		view     = "CREATE TABLE t" + columns + "CREATE MATERIALIZED VIEW IF NOT EXISTS w AS SELECT * FROM t\n" +
			"WHERE v IS NOT NULL AND p IS NOT NULL PRIMARY KEY ((v), p) WITH CLUSTERING ORDER BY (p DESC);"
	)
	for name, c := range map[string]struct {
		options check.Options
		files   []string
		want    []string // the start of each finding
	}{
		"queries before the schema": {files: []string{"SELECT v FROM t WHERE p = 1", "CREATE TABLE shop.t" + columns}},
		"USE ends with its file": {files: []string{
			"USE a; CREATE TABLE t" + columns, "USE b; CREATE TABLE u" + columns, "TRUNCATE t; TRUNCATE u;\nUSE b; TRUNCATE t",
		}, want: []string{"2.cql:2:17: error: table t does not exist"}},
		"a misspelt keyspace":              {files: []string{keyspace + "\nCREATE TABLE shpo.t" + columns}, want: []string{"0.cql:2:14: error"}},
		"a keyspace, no USE":               {files: []string{keyspace + "CREATE TABLE t" + columns, "TRUNCATE shop.t"}},
		"a bad replica count":              {files: []string{"CREATE KEYSPACE k WITH replication = {'class': 'NetworkTopologyStrategy', 'east': 'x'}"}, want: []string{"0.cql:1:"}},
		"a dropped bad table":              {files: []string{"CREATE TABLE t (status text, id uuid, PRIMARY KEY (status, id)); DROP TABLE t"}},
		"an unknown list":                  {files: []string{"CREATE TABLE t (p int PRIMARY KEY, l list<int>); UPDATE t SET l[2] = 1 WHERE p = 1"}},
		"as Windows saves it":              {files: []string{"\uFEFFCREATE TABLE t" + columns + "\r\n\tTRUNCATE u"}, want: []string{"0.cql:2:11: error"}},
		"CR line ends":                     {files: []string{"CREATE TABLE t" + columns + "\rSELECT v FROM t\rWHERE p = '1'"}, want: []string{"0.cql:3:11: error"}},
		"no advice that is itself refused": {files: []string{"CREATE TABLE t" + columns + "SELECT p FROM t WHERE v = ? LIMIT 0"}, want: []string{"0.cql:1:65: error"}},
		"an empty file":                    {files: []string{""}},
		"roles":                            {files: []string{"CREATE ROLE reader"}, want: []string{"0.cql:1:1: warning: not checked"}},
		"views, when enabled":              {check.Options{Views: true}, []string{view + "SELECT p FROM w WHERE v = ?;\nSELECT x FROM w; DROP MATERIALIZED VIEW w; DROP TABLE t"}, []string{"0.cql:3:8: error: Undefined"}},
		"views, when disabled":             {files: []string{view}, want: []string{"0.cql:1:43: error: Materialized views are disabled"}},
		"functions, when enabled": {check.Options{Functions: true}, []string{"CREATE TABLE t" + columns +
			"CREATE FUNCTION f(a int) CALLED ON NULL INPUT RETURNS int LANGUAGE java AS $$ return a; $$;" +
			"SELECT f(v) FROM t WHERE p = 1;\nSELECT g(v) FROM t WHERE p = 1"}, []string{"0.cql:2:8: error"}},
		"a model's mistakes": {files: []string{"CREATE ENTITY e (id int PRIMARY KEY);\nCREATE QUERY q AS SELECT x FROM e;\n" +
			"CREATE QUERY r AS SELECT * FROM t WHERE v = ?;\nCREATE TABLE t" + columns}, want: []string{"0.cql:2:26: error", "0.cql:3:41: error"}},
	} {
		t.Run(name, func(t *testing.T) {
			var files []*diag.File
			for i, text := range c.files {
				files = append(files, &diag.File{Name: fmt.Sprint(i, ".cql"), Text: text})
			}
			findings := run(t, c.options, files...)
			for _, f := range findings {
				if strings.Contains(strings.Join(f.Fix, ";"), "LIMIT 0") {
					t.Errorf("the advice would be refused:\n%s", f)
				}
			}
			if !slices.EqualFunc(findings, c.want, func(f check.Finding, want string) bool { return strings.HasPrefix(f.String(), want) }) {
				t.Errorf("want %q, got:\n%s", c.want, render(findings))
			}
		})
	}
}

// Statements spliced from halves of others reach odd corners of the advice.
func TestSplicedStatementsNeverStopTheCheck(t *testing.T) {
	schema, queries, _ := strings.Cut(load(t, "testdata/faults/keys.cql").Text, "\n\n")
	lines, random := strings.Split(strings.TrimSpace(queries), "\n"), rand.New(rand.NewPCG(3, 4))
	var script strings.Builder
	for kept := 0; kept < 2000; {
		words := strings.Fields(strings.TrimSuffix(lines[random.IntN(len(lines))], ";"))
		other := strings.Fields(strings.TrimSuffix(lines[random.IntN(len(lines))], ";"))
		words = append(words[:1+random.IntN(len(words))], other[random.IntN(len(other)):]...)
		words[random.IntN(len(words))] = other[random.IntN(len(other))]
		if _, err := syntax.Parse(strings.Join(words, " ")); err == nil {
			kept++
			script.WriteString(strings.Join(words, " ") + ";\n")
		}
	}
	var fixes []string
	for _, f := range run(t, check.Options{}, &diag.File{Name: "a.cql", Text: schema + script.String()}) {
		fixes = append(fixes, f.Fix...)
	}
	requireAccepted(t, schema, fixes)
}
