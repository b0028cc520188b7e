package syntax_test

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/cql/syntax"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func readFile(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func checkGolden(t *testing.T, name, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile("testdata/"+name, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	gotLines, wantLines := strings.Split(got, "\n"), strings.Split(readFile(t, name), "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Fatalf("%s:%d (see -update)\n got: %s\nwant: %s", name, i+1, gotLines[i], wantLines[i])
		}
	}
	if len(gotLines) != len(wantLines) {
		t.Fatalf("%s has %d lines, got %d", name, len(wantLines), len(gotLines))
	}
}

func parseFile(t testing.TB, name string) []*syntax.Parsed {
	t.Helper()
	file := diag.File{Name: name, Text: readFile(t, name)}
	statements, errs := syntax.ParseFile(file.Text)
	for _, err := range errs {
		t.Error(file.Render("error", err))
	}
	return statements
}

func validStatements(t testing.TB) (texts []string) {
	for _, parsed := range parseFile(t, "valid.cql") {
		texts = append(texts, parsed.Text())
	}
	return texts
}

func mustParse(t *testing.T, text string) *syntax.Parsed {
	t.Helper()
	parsed, err := syntax.Parse(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return parsed
}

// dump writes a tree on one line, without spans and zero values.
func dump(v reflect.Value) string {
	if !v.IsValid() {
		return "nil"
	}
	switch x := v.Interface().(type) {
	case *syntax.Literal:
		kinds := []string{"null", "string", "int", "float", "bool", "uuid", "hex", "duration"}
		return kinds[x.Kind] + ":" + syntax.Format(x)
	case *syntax.Marker:
		return fmt.Sprintf("%s#%d", syntax.Format(x), x.Index)
	case *syntax.Column:
		return syntax.Format(x)
	case syntax.Ident:
		return syntax.QuoteName(x.Name)
	case *syntax.Parsed:
		return dump(reflect.ValueOf(x.Statement))
	case fmt.Stringer:
		return x.String()
	}
	var parts []string
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return dump(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, dump(v.Index(i)))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.Name != "Span" && !value.IsZero() {
				parts = append(parts, field.Name+"="+dump(value))
			}
		}
		return v.Type().Name() + "(" + strings.Join(parts, " ") + ")"
	}
	if op, ok := v.Interface().(byte); ok {
		return string(op)
	}
	return fmt.Sprint(v)
}

func TestTrees(t *testing.T) {
	var b strings.Builder
	for _, name := range []string{"valid", "model"} {
		for _, parsed := range parseFile(t, name+".cql") {
			fmt.Fprintf(&b, "%s\n  => %s\n", parsed.Text(), dump(reflect.ValueOf(parsed)))
			if (parsed.NotCQL != nil) != (name == "model") {
				t.Errorf("%s: NotCQL = %v", parsed.Text(), parsed.NotCQL)
			}
		}
	}
	checkGolden(t, "trees.golden", b.String())
}

// Each line of slips.cql is a file of its own, with one mistake.
func TestDiagnostics(t *testing.T) {
	var b strings.Builder
	for line := range strings.Lines(readFile(t, "slips.cql")) {
		file := diag.File{Name: "slip.cql", Text: strings.TrimSuffix(line, "\n")}
		statements, errs := syntax.ParseFile(file.Text)
		for _, parsed := range statements {
			if unsupported, ok := parsed.Statement.(*syntax.Unsupported); ok {
				errs = append(errs, unsupported.Err())
			} else if parsed.NotCQL != nil {
				errs = append(errs, parsed.NotCQL)
			}
		}
		if len(errs) != 1 {
			t.Errorf("%s: got %d errors: %v", file.Text, len(errs), errs)
			continue
		}
		b.WriteString(file.Render(errs[0].Code.String(), errs[0]))
	}
	checkGolden(t, "slips.golden", b.String())
}

func TestRecovery(t *testing.T) {
	clean := readFile(t, "recovery.cql")
	report := func(text string) string {
		var b strings.Builder
		statements, errs := syntax.ParseFile(text)
		for _, err := range errs {
			b.WriteString(diag.File{Name: "recovery.cql", Text: text}.Render("error", err))
		}
		for _, parsed := range statements {
			fmt.Fprintf(&b, "parsed: %s\n", strings.Join(strings.Fields(parsed.Text()), " "))
		}
		return b.String()
	}
	want := report(clean)
	checkGolden(t, "recovery.golden", want)
	for name, text := range map[string]string{
		"BOM":              diag.ByteOrderMark + clean,
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"no last new line": strings.TrimSpace(clean),
	} {
		if got := report(text); got != want {
			t.Errorf("with %s:\n%s", name, got)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"":                               "expected a statement",
		";USE a":                         "expected a statement",
		"USE a; USE b":                   "one statement at a time",
		"USE a -- comment":               "must end with a line break",
		"USE \"\xE9\"":                   "not valid UTF-8",
		"SELECT * FROM t WHERE a = \xE9": "not valid UTF-8",
	} {
		if _, err := syntax.Parse(text); err == nil || diag.From(err).Code != diag.Syntax || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v, want %q", text, err, want)
		}
	}
	if _, errs := syntax.ParseFile("\xFF\xFEU\x00S\x00E\x00"); len(errs) != 1 || !strings.Contains(errs[0].Message, "UTF-16") {
		t.Errorf("a UTF-16 file gave %v", errs)
	}
	if _, errs := syntax.ParseFile(strings.Repeat("a;", 1000)); len(errs) != 101 || !strings.Contains(errs[100].Message, "too many") {
		t.Errorf("a file of 1000 faults gave %d errors", len(errs))
	}
	if got := mustParse(t, "/* a */ USE // b\n a -- c\r;;").Text(); got != "USE // b\n a" {
		t.Errorf("Text() = %q", got)
	}
}

func TestDepthIsBounded(t *testing.T) {
	for _, c := range [][2]string{
		{"SELECT ", "("}, {"SELECT ", "- "}, {"SELECT ", "a + "}, {"SELECT ", "a * "}, {"SELECT a", ".b"},
		{"SELECT ", "f("}, {"SELECT ", "(int)"}, {"SELECT ", "{"}, {"SELECT a FROM t WHERE ", "("},
		{"UPDATE t SET a = ", "["}, {"UPDATE t SET a = ", "{f:"}, {"UPDATE t SET a = ", "cast("},
		{"UPDATE t SET a = ", "(int)"}, {"CREATE TYPE u (a ", "list<"},
	} {
		if _, err := syntax.Parse(c[0] + strings.Repeat(c[1], 10_000)); err == nil || !strings.Contains(err.Error(), "nested") {
			t.Errorf("%s%s...: %v", c[0], c[1], err)
		}
	}
	// Breadth has no such limit.
	mustParse(t, "SELECT "+strings.Repeat("(int)-1 + cast(a.b AS int), ", 2000)+"a FROM t WHERE "+strings.Repeat("(a = 1) AND ", 2000)+"a = 1")
}

func TestParseType(t *testing.T) {
	for _, text := range []string{
		"int", `map<text, frozen<ks."My Type">>`, "vector<float, 3>", "tuple<int, set<u>>", `"int"`, `"byte"`, "'Int32Type'",
	} {
		if got, err := syntax.ParseType(text); err != nil || got.String() != text {
			t.Errorf("ParseType(%s) = %v, %v", text, got, err)
		}
	}
	if _, err := syntax.ParseType("int int"); err == nil {
		t.Error("two types parsed as one")
	}
}

func TestQuoteName(t *testing.T) {
	for name, want := range map[string]string{
		"a_1": "a_1", "key": "key", "join": "join", "": `""`, "A": `"A"`, "1a": `"1a"`, "_a": `"_a"`, "é": `"é"`,
		`a"b`: `"a""b"`, "select": `"select"`, "columnfamily": `"columnfamily"`, "true": `"true"`, "nan": `"nan"`,
	} {
		if got := syntax.QuoteName(name); got != want {
			t.Errorf("QuoteName(%q) = %s, want %s", name, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, name := range []string{"valid.cql", "slips.cql"} {
		for line := range strings.Lines(readFile(f, name)) {
			f.Add(line)
		}
	}
	f.Add(readFile(f, "model.cql"))
	f.Add(readFile(f, "recovery.cql"))
	f.Fuzz(func(t *testing.T, text string) {
		statements, errs := syntax.ParseFile(text)
		for _, err := range errs {
			if err.Span.Start > err.Span.End || err.Span.End > len(text) {
				t.Errorf("%v has span %v", err, err.Span)
			}
			diag.File{Text: text}.Render("error", err)
		}
		for _, parsed := range statements {
			tree := dump(reflect.ValueOf(parsed))
			if again := dump(reflect.ValueOf(mustParse(t, parsed.Text()))); again != tree {
				t.Errorf("in a file: %s\nalone: %s", tree, again)
			}
			if s, ok := parsed.Statement.(*syntax.Select); ok {
				checkFormat(t, s)
			}
		}
	})
}

// checkFormat checks that selectors come back from their formatted text, and
// that each part lies within the whole.
func checkFormat(t *testing.T, s *syntax.Select) {
	for _, selector := range s.Selectors {
		text := syntax.Format(selector.X)
		again := mustParse(t, "SELECT a, "+text+" FROM t").Statement.(*syntax.Select).Selectors[1].X
		if syntax.Format(again) != text {
			t.Errorf("%s came back as %s", text, syntax.Format(again))
		}
		whole := selector.X.Pos()
		syntax.Walk(selector.X, func(x syntax.Expr) bool {
			if part := x.Pos(); part.Start < whole.Start || part.End > whole.End || part.Start >= part.End {
				t.Errorf("%s has span %v, inside %v", syntax.Format(x), part, whole)
			}
			return true
		})
	}
}

func BenchmarkParse(b *testing.B) {
	for name, text := range map[string]string{
		"select": "SELECT name, email FROM app.users WHERE id = 123e4567-e89b-12d3-a456-426614174000",
		"insert": "INSERT INTO app.readings (sensor, at, value, note) VALUES ('s-17', 1700000000000, 21.5, 'ok')",
		"update": "UPDATE app.users SET name = ?, visits = visits + ? WHERE id = ?",
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := syntax.Parse(text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
