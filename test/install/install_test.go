//go:build external

// Package install puts partita on a machine as its users do, and gives it its
// main job once the source is gone.
package install

import (
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/launch"
)

const (
	module = "github.com/partita-db/partita"
	tag    = "v0.99.0"
)

// place is a folder and an environment to run commands in.
type place struct {
	*testing.T
	dir string
	env []string
}

func (p place) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = p.dir, p.env
	return cmd
}

// run returns what a command printed, which must hold the wanted text.
func (p place) run(want, name string, args ...string) string {
	p.Helper()
	out, err := p.command(name, args...).CombinedOutput()
	if err != nil || !strings.Contains(string(out), want) {
		p.Fatalf("%s %q: %v, and no %q in\n%s", name, args, err, want, out)
	}
	return strings.TrimSpace(string(out))
}

func (p place) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

// workshop has the developer's tools, and a Git that can reach only this machine's files.
func workshop(t *testing.T) place {
	return place{t, t.TempDir(), append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file")}
}

// publish commits the working tree to a new repository, tags it, and returns its URL.
func (p place) publish() string {
	root, err := launch.Root(p.Context())
	p.check(err)
	p.run("", "git", "init", "--quiet", "--bare", "origin.git")
	git := []string{"--git-dir=origin.git", "--work-tree=" + root, "-c", "user.name=test", "-c", "user.email=test@example.test"}
	for _, args := range [][]string{{"add", "--all"}, {"commit", "--quiet", "--message=Release"}, {"tag", tag}} {
		p.run("", "git", slices.Concat(git, args)...)
	}
	return "file://" + filepath.ToSlash(filepath.Join(p.dir, "origin.git"))
}

func TestGoInstallFromAGitURL(t *testing.T) {
	w, bin := workshop(t), t.TempDir()
	// A module cache of the test's own is filled from the usual one, which so never sees the made-up tag.
	downloads := filepath.Join(w.run("", "go", "env", "GOMODCACHE"), "cache", "download")
	proxies := "file://" + filepath.ToSlash(downloads) + "," + w.run("", "go", "env", "GOPROXY")
	w.env = append(w.env, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url."+w.publish()+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module,
		"GOPRIVATE="+module, "GOPROXY="+proxies, "GOSUMDB=off",
		"GOMODCACHE="+filepath.Join(w.dir, "modules"), "GOBIN="+bin, "CGO_ENABLED=0")
	w.run("", "go", "install", "-modcacherw", "-trimpath", module+"/cmd/partita@"+tag)
	w.check(os.RemoveAll(w.dir))
	doMainJob(t, filepath.Join(bin, "partita"))
}

func TestReleaseArchive(t *testing.T) {
	w, user := workshop(t), place{t, t.TempDir(), os.Environ()}
	w.run("", "git", "clone", "--quiet", w.publish(), "clone")
	w.env = append(w.env, "CGO_ENABLED=1") // as on a machine with a C compiler
	w.run("", "clone/scripts/release.sh", user.dir, runtime.GOOS+"/"+runtime.GOARCH)
	w.check(os.RemoveAll(w.dir))

	name := strings.Join([]string{"partita", tag, runtime.GOOS, runtime.GOARCH}, "-")
	archive, err := os.ReadFile(filepath.Join(user.dir, name+".tar.gz"))
	user.check(err)
	user.run(fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(archive), name), "cat", "SHA256SUMS")
	user.run("", "tar", "-xzf", name+".tar.gz")
	user.dir = filepath.Join(user.dir, name)
	user.run("", "ls", "README.md", "CHANGELOG.md", "LICENSE", "docs/tutorial.md")
	user.run("vehicles_by_color", "./partita", "design", "examples/vehicles/vehicles.cql")

	program := filepath.Join(user.dir, "partita")
	build, err := buildinfo.ReadFile(program)
	user.check(err)
	if !slices.Contains(build.Settings, debug.BuildSetting{Key: "CGO_ENABLED", Value: "0"}) {
		t.Errorf("the release was built with %v", build.Settings)
	}
	for _, linked := range build.Deps {
		user.run("", "grep", "-qF", "==== "+linked.Path+": ", "THIRD_PARTY_LICENSES")
	}
	doMainJob(t, program)
}

const model = `
CREATE ENTITY ponds (id int PRIMARY KEY, name text UNIQUE);
CREATE ENTITY otters (id int PRIMARY KEY, handle text, pond_id int REFERENCES ponds);
CREATE QUERY in_pond AS SELECT o.handle FROM otters o JOIN ponds p ON o.pond_id = p.id WHERE p.name = ?;`

// doMainJob designs a model, serves it, writes, queries and restarts, in an empty
// folder and with no PATH.
func doMainJob(t *testing.T, program string) {
	p := place{T: t, dir: t.TempDir()}
	p.env = []string{"HOME=" + p.dir}
	p.check(os.WriteFile(filepath.Join(p.dir, "river.cql"), []byte(model), 0o600))
	p.run("partita "+tag+" (", program, "--version")
	p.run("complete -o default", program, "completion", "bash")
	p.run("No faults", program, "check", "river.cql")
	p.run("otters_by_id", program, "design", "river.cql")
	p.run("</html>", program, "design", "river.cql", "--format=html")
	p.run("", program, "gen", "river.cql", "--out=river")

	const ask = "SELECT o.handle FROM otters o JOIN ponds p ON o.pond_id = p.id WHERE p.name = 'weir'"
	for _, script := range []string{
		`INSERT INTO ponds (id, name) VALUES (1, 'mill'); INSERT INTO otters (id, handle, pond_id) VALUES (1, 'otter1', 1);
		UPDATE ponds SET name = 'weir' WHERE id = 1;` + ask,
		ask,
	} {
		server, err := launch.Start(p.command(program, "serve", "river.cql", "--listen=127.0.0.1:0"))
		p.check(err)
		t.Cleanup(server.Kill)
		p.run("handle\notter1\n", program, "shell", "river.cql", "--connect="+server.Address, "--format=csv", "-e", script)
		p.check(server.Stop())
	}
	p.run("No mismatch", program, "verify", "river.cql")
}
