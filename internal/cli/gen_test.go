package cli_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/cli"
)

func TestGen(t *testing.T) {
	t.Chdir(t.TempDir())
	gen := func(code int, message string, args ...string) {
		t.Helper()
		var out bytes.Buffer
		if got := cli.Run(t.Context(), append([]string{"gen"}, args...), nil, &out, &out); got != code || !strings.Contains(out.String(), message) {
			t.Fatalf("gen %q exits %d with %q, want %d with %q", args, got, &out, code, message)
		}
	}
	put := func(path, text string) {
		t.Helper()
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	holds := func(path, text string) {
		t.Helper()
		if content, err := os.ReadFile(path); err != nil || !strings.Contains(string(content), text) {
			t.Fatalf("%s lacks %q: %v\n%s", path, text, err, content)
		}
	}

	put("app.cql", "CREATE ENTITY users (id int PRIMARY KEY)")
	gen(0, "", "app.cql", "--out", "new/My-Store")
	holds("new/My-Store/types.gen.go", "package mystore\n")
	gen(0, "", "app.cql", "--out", "func")
	holds("func/types.gen.go", "package dbfunc\n")

	// A package keeps its name, and follows the model.
	gen(0, "", "app.cql", "--out", "func", "--package", "chosen")
	put("app.cql", "CREATE ENTITY items (id int PRIMARY KEY)")
	gen(0, "", "app.cql", "--out", "func")
	holds("func/types.gen.go", "package chosen\n")
	holds("func/types.gen.go", "type Item struct")

	put("program/main.go", "package main")
	put("program/tool.go", "//go:build ignore\n\npackage tool")
	gen(0, "", "app.cql", "--out", "program")
	holds("program/model.gen.go", "package main\n")
	gen(2, "already holds package main", "app.cql", "--out", "program", "--package", "other")
	gen(2, "cannot be the name", "app.cql", "--out", "other", "--package", "a;b")
	gen(2, "--out", "app.cql")

	put("mine/types.gen.go", "package mine // by hand")
	gen(1, "is not a file that partita gen wrote", "app.cql", "--out", "mine")
	holds("mine/types.gen.go", "by hand")
	if entries, _ := os.ReadDir("mine"); len(entries) != 1 {
		t.Errorf("a refused run left %v", entries)
	}

	put("app.cql", "CREATE ENTITY items (id int)")
	gen(1, "app.cql:1:15: error", "app.cql", "--out", "func")
	holds("func/types.gen.go", "type Item struct")
}
