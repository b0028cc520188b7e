package goapi_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/partita-db/partita/partitatest"
)

// block matches a fenced block: the file that it is to be saved as, if any, its
// language and its text.
var block = regexp.MustCompile("(?s)(?:Save\\sthis\\sas\\s`([^`]+)`:\n\n)?```(\\w+)\n(.*?)```")

// A Partita server stands in for Cassandra, and a workspace lets the new module use what
// is already compiled. The test on Cassandra has neither.
func TestTutorial(t *testing.T) {
	dir, workspace := t.TempDir(), filepath.Join(t.TempDir(), "go.work")
	release := strings.TrimPrefix(strings.Fields(runtime.Version())[0], "go")
	ok(t, os.WriteFile(workspace, fmt.Appendf(nil, "go %s\nuse %q\nuse %q\n", release, dir, must(filepath.Abs("../.."))), 0o666))
	followTutorial(t, dir, workspace, partitatest.New(t, nil).Addr(), "bookmarks")
}

// followTutorial saves each file and runs each command of the page, in a new module.
// The lines shown after a command must start lines of its output, in order.
func followTutorial(t *testing.T, dir, workspace, cassandra, keyspace string) {
	page := string(must(os.ReadFile("../../docs/tutorial.md")))
	page = strings.NewReplacer("127.0.0.1:9042", cassandra, "bookmarks.cql", keyspace+".cql", "mod tidy", "mod tidy -e").Replace(page)
	cache := goEnv("GOMODCACHE")
	// What this module was built from is all that the new one may use, so tidy has to
	// pass over what only the tests of dependencies import.
	env := append(os.Environ(), "PARTITA="+must(filepath.Abs("../..")), "GOWORK="+workspace,
		"GOSUMDB=off", "GOPROXY=file://"+filepath.ToSlash(filepath.Join(cache, "cache", "download")))
	env = append(env, "GOFLAGS="+goEnv("GOFLAGS")+" -vet=off -ldflags=-w") // which only saves time
	ranOnCluster := false
	for _, b := range block.FindAllStringSubmatch(page, -1) {
		file, language, text := b[1], b[2], b[3]
		if file != "" {
			ok(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, file)), 0o777))
			ok(t, os.WriteFile(filepath.Join(dir, file), []byte(text), 0o666))
			continue
		}
		if language != "console" {
			t.Fatalf("a block is neither saved nor run:\n%s", text)
		}
		for _, step := range strings.Split("\n"+text, "\n$ ")[1:] {
			command, shown, _ := strings.Cut(strings.TrimSpace(step), "\n")
			shell := exec.CommandContext(t.Context(), "sh", "-c", command)
			shell.Dir, shell.Env = dir, env
			out, err := shell.CombinedOutput()
			want := "(?ms)^" + strings.ReplaceAll(regexp.QuoteMeta(shown), "\n", ".*^")
			if err != nil || !regexp.MustCompile(want).Match(out) {
				t.Fatalf("$ %s\n%s(%v) The page shows:\n%s", command, out, err, shown)
			}
			ranOnCluster = ranOnCluster || strings.Contains(command, cassandra)
		}
	}
	same(t, ranOnCluster, true)
}

func goEnv(name string) string {
	return strings.TrimSpace(string(must(exec.Command("go", "env", name).Output())))
}
