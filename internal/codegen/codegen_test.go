package codegen

import (
	"bytes"
	"go/ast"
	"go/constant"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/partita-db/partita/internal/model"
)

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func generate(t *testing.T, path, text, packageName string) []File {
	t.Helper()
	m, mistakes := model.Compile(path, text)
	if len(mistakes) > 0 {
		t.Fatal(path, mistakes)
	}
	files, err := Generate(t.Context(), m, packageName)
	if err != nil {
		t.Fatal(path, err)
	}
	return files
}

// The golden output is the generated code that the other tests and the example run.
func TestGolden(t *testing.T) {
	for dir, path := range map[string]string{
		"../../test/goapi/zoo":      "../../test/goapi/zoo/zoo.cql",
		"../../examples/likes/shop": "../../examples/likes/likes.cql",
	} {
		text := read(t, path)
		for _, saved := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")} {
			for _, f := range generate(t, path, saved, filepath.Base(dir)) {
				if string(f.Content) != read(t, filepath.Join(dir, f.Name)) {
					t.Errorf("%s/%s is not what partita gen writes: run go generate there, and read the difference", dir, f.Name)
				}
			}
		}
	}
}

var directive = regexp.MustCompile(`(?m)^\s*//(go:|line|export|\s*\+build)`)

func TestEveryModelPassesVet(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	workspace := t.TempDir()
	run := func(args ...string) {
		command := exec.Command("go", args...)
		command.Dir, command.Env = workspace, append(os.Environ(), "GOWORK="+filepath.Join(workspace, "go.work"))
		if out, err := command.CombinedOutput(); err != nil {
			t.Fatalf("go %s: %v\n%s", args[0], err, out)
		}
	}
	run("mod", "init", "generated")
	run("work", "init", ".", root)
	models := map[string]string{"empty.cql": "", "awkward`\"\n+build.cql": read(t, "testdata/awkward.cql") + "-- \x00 \uFEFF \u202E \xff\r"}
	paths, _ := filepath.Glob("../../examples/*/*.cql")
	for _, path := range paths {
		if name := filepath.Base(path); name == filepath.Base(filepath.Dir(path))+".cql" {
			models[name] = read(t, path)
		}
	}
	if len(models) < 10 {
		t.Fatal("the examples have moved")
	}
	for name, text := range models {
		dir := model.KeyspaceFor(name)
		files := generate(t, name, text, dir)
		for _, f := range files {
			if formatted, _ := format.Source(f.Content); !bytes.Equal(formatted, f.Content) {
				t.Errorf("gofmt would change %s/%s", dir, f.Name)
			}
			if found := directive.Find(f.Content); found != nil {
				t.Errorf("%s/%s has the directive %s", dir, f.Name, found)
			}
		}
		if err := Write(filepath.Join(workspace, dir), files); err != nil {
			t.Fatal(err)
		}
	}
	run("vet", "./...")
}

var troublesomeText = rapid.Custom(func(t *rapid.T) string {
	return strings.Join(rapid.SliceOf(rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"`", `"`, `\`, "\n", "\r", "\t", " ", "//", "go:generate x", "+build x", "*/", "\x00", "\xff", "\uFEFF", "\u2028", "ID", "s",
	}))).Draw(t, "pieces"), "")
})

func TestTextStaysText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := troublesomeText.Draw(t, "text")
		value, err := types.Eval(token.NewFileSet(), nil, token.NoPos, literal(text))
		if err != nil || constant.StringVal(value.Value) != text {
			t.Fatalf("%s is %v: %v", literal(text), value.Value, err)
		}
		source, err := format.Source([]byte("package p\n\n" + comment(text) + "\nconst c = " + literal(text)))
		if err != nil || regexp.MustCompile(`(?m)^//(go:|\s*\+build\s)`).Match(source) {
			t.Fatalf("%v in:\n%s", err, source)
		}
		if file, _ := parser.ParseFile(token.NewFileSet(), "", source, 0); len(file.Decls) != 1 {
			t.Fatalf("more than one declaration in:\n%s", source)
		}
		name := exported(text)
		if small := unexported(name); !token.IsIdentifier(name) || !ast.IsExported(name) || !token.IsIdentifier(small+"_") || ast.IsExported(small) {
			t.Fatalf("%q gives %q and %q", text, name, small)
		}
	})
}

func TestNames(t *testing.T) {
	for table, want := range map[string]string{
		"users": "User user", "categories": "Category category", "addresses": "Address address", "status": "Status status",
		"url_ids": "URLID urlid", "ids_by_url": "IDsByURL idsByURL", "api_keys": "APIKey apiKey", "people": "Person person",
		"posts_by_users": "PostByUsers postByUsers", "größen": "Größen größen", "名前": "X名前 x名前", "2fa": "X2fa x2fa",
	} {
		if name := exported(singular(table)); name+" "+unexported(name) != want {
			t.Errorf("%s gives %s and %s, want %s", table, name, unexported(name), want)
		}
	}
}

func TestLineEndingsInQuotesAreKept(t *testing.T) {
	got := plainEndings("-- it's\r\n'a\r\n''b' /* \" \r\n */ $$\r\n$$\r\n")
	if want := "-- it's\n'a\r\n''b' /* \" \n */ $$\r\n$$\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
