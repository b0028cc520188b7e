package cli

import (
	"runtime"
	"strings"
	"testing"
)

func TestVersion(t *testing.T) {
	want := "partita " + version() + " (" + runtime.Version()
	for _, i := range []invocation{
		{args: words("--version"), stdout: want},
		{args: words("version"), stdout: want},
		{args: words("version"), stdout: "data folders up to format "},
	} {
		i.verify(t)
	}
}

func TestCompletionScripts(t *testing.T) {
	for shell := range completionScripts {
		invocation{args: words("completion", shell), stdout: "__complete"}.verify(t)
	}
	invocation{args: words("completion csh"), code: 2, stderr: "csh"}.verify(t)
}

func TestCompletions(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "zoo.cql", "CREATE ENTITY otters (id int PRIMARY KEY); CREATE TABLE ponds (id int PRIMARY KEY)")
	const files, nothing, extensions, folders = ":0", ":4", ":8", ":16"
	for line, want := range map[string]string{
		"design":                    "cql " + extensions,
		"design zoo.cql":            nothing,
		"design zoo.cql --format":   "text cql json html " + nothing,
		"design zoo.cql --sample":   "otters= :6",
		"check a.cql":               files,
		"serve --data":              folders,
		"serve --listen":            nothing,
		"shell -f":                  files,
		"load zoo.cql --into":       "otters ponds " + nothing,
		"load zoo.cql --into ponds": files,
		"dump absent.cql --from":    nothing,
		"gen zoo.cql --out":         folders,
		"completion":                "bash fish powershell zsh " + nothing,
	} {
		var out, log strings.Builder
		Run(t.Context(), words("__complete "+line, ""), nil, &out, &log)
		if got := strings.Join(strings.Fields(out.String()), " "); got != want {
			t.Errorf("partita %s completes with %q, want %q", line, got, want)
		}
	}
}
