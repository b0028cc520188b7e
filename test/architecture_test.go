// Package test holds the checks that span the whole tree.
package test

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/partita-db/partita"

// documentedOrder reads the packages out of the table in docs/architecture.md.
func documentedOrder(t *testing.T) (order []string) {
	page, err := os.ReadFile("../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range regexp.MustCompile(`(?m)^\| [^|]+ \| (.+?) \|`).FindAllStringSubmatch(string(page), -1) {
		for _, name := range regexp.MustCompile("`(.+?)`").FindAllStringSubmatch(row[1], -1) {
			if strings.HasPrefix(name[1], "/") {
				order = append(order, strings.TrimSuffix(module+name[1], "/"))
			} else {
				order = append(order, module+"/internal/"+name[1])
			}
		}
	}
	return order
}

func TestImportsRunOneWay(t *testing.T) {
	order := documentedOrder(t)
	// A package that the page does not name ranks with the one that it is under.
	rank := func(path string) int {
		if i := slices.Index(order, path); i >= 0 {
			return i
		}
		return slices.IndexFunc(order, func(named string) bool { return named != module && strings.HasPrefix(path, named+"/") })
	}
	list := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`,
		".", "./internal/...", "./codec", "./embedded", "./cluster", "./partitatest")
	list.Dir = ".."
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		if rank(paths[0]) < 0 {
			t.Errorf("the page does not name %s", paths[0])
			continue
		}
		for _, imported := range paths[1:] {
			if rank(imported) > rank(paths[0]) {
				t.Errorf("%s imports %s, which the page puts after it", paths[0], imported)
			}
		}
	}
}
