package cli

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// invocation is a command line, and what it must do.
type invocation struct {
	args   []string
	stdin  string
	code   int
	stdout string // a part of it
	stderr string // a part of it; with none, it must be empty
}

func (i invocation) verify(t *testing.T) {
	t.Helper()
	var stdout, stderr strings.Builder
	code := Run(t.Context(), i.args, strings.NewReader(i.stdin), &stdout, &stderr)
	if code != i.code || !strings.Contains(stdout.String(), i.stdout) ||
		!strings.Contains(stderr.String(), i.stderr) || i.stderr == "" && stderr.Len() > 0 {
		t.Errorf("%q exited with %d, and printed\n%s%s\nwant %d, %q and %q", i.args, code, &stdout, &stderr, i.code, i.stdout, i.stderr)
	}
}

func words(line string, more ...string) []string { return append(strings.Fields(line), more...) }

func scratchFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// serving runs serve until the test ends, and returns its address and all that it printed.
func serving(t *testing.T, args ...string) (address, banner string) {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	reader, writer := io.Pipe()
	exited := make(chan int, 1)
	go func() {
		exited <- Run(ctx, words("serve --listen localhost:0", args...), nil, writer, writer)
		writer.Close()
	}()
	t.Cleanup(func() {
		stop()
		reader.Close()
		if code := <-exited; code != exitOK {
			t.Errorf("serve exited with %d", code)
		}
	})
	for lines := bufio.NewScanner(reader); lines.Scan(); banner += lines.Text() + "\n" {
		if rest, ok := strings.CutPrefix(lines.Text(), "Listening on "); ok {
			address, _, _ = strings.Cut(rest, ",")
			return address, banner
		}
	}
	t.Fatal(banner)
	return "", ""
}

const notesModel = `CREATE ENTITY notes (id int PRIMARY KEY, topic text);
CREATE QUERY on_topic AS SELECT * FROM notes WHERE topic = ?;`

func TestMistakesOnTheCommandLine(t *testing.T) {
	for line, phrase := range map[string]string{
		"serv": "Did you mean this?\n\tserve",
		"serve --memory --listen 0 --metrics :9180":     "add --metrics-public",
		"serve --memory --listen 0 --metrics localhost": "has no port",
		"serve --memory --listen 0 --metrics-public":    "needs --metrics",
		"serve --memory --max-connections 0":            "at least 1",
		"serve a b":                                     `"b" is one too many`,
		"serve --memory --sync never":                   "choose one of commit|periodic",
		"serve --memory --data d":                       "[data memory]",
		"serve --memory --listen 0.0.0.0:9042":          "needs sign-in and TLS",
		"serve --memory --listen :9043":                 "there is no TLS",
		"serve --memory --listen [::]":                  "not a loopback address",
		"serve --memory --listen 127.0.0.1:x":           "port must be a number",
		"shell --memory -e a -f b":                      "[execute file]",
		"shell --data= -e ;":                            "needs the name of a folder",
	} {
		invocation{args: words(line), code: exitUsage, stderr: phrase}.verify(t)
	}
}

func TestShellKeepsDataAndDesign(t *testing.T) {
	model, data := scratchFile(t, "app.cql", notesModel), filepath.Join(t.TempDir(), "data")
	script := scratchFile(t, "rows.cql", "\uFEFFINSERT INTO notes (id, topic) VALUES (1, 'a');\r\n")
	broken := scratchFile(t, "app.cql", "CREATE ENTITY notes (id itn PRIMARY KEY);")
	for _, i := range []invocation{
		{args: words("shell", model, "--data", data, "-f", script)},
		{args: words("shell --format csv --data", data), stdin: "SELECT * FROM app.notes WHERE topic = 'a'", stdout: "id,topic\n1,a\n"},
		{args: words("shell --data", data, "-e", "SELECT x FROM app.notes"), code: exitFailed, stderr: "<command>:1:8: error:"},
		{args: words("shell --memory -f", script+"x"), code: exitFailed, stderr: "rows.cqlx"},
		{args: words("shell --memory", script), code: exitFailed, stderr: "partita shell -f"},
		{args: words("serve --memory", broken), code: exitFailed, stderr: "app.cql:1:25: error:"},
	} {
		i.verify(t)
	}
}

func TestServerHoldsItsFolderAndPort(t *testing.T) {
	model, data := scratchFile(t, "app.cql", notesModel), filepath.Join(t.TempDir(), "data")
	address, banner := serving(t, model, "--data", data)
	if !strings.Contains(banner, "notes_by_topic") || !strings.Contains(banner, "WHERE topic = 'demo'") {
		t.Errorf("serve printed\n%s", banner)
	}
	for _, i := range []invocation{
		{args: words("serve --listen localhost:0 --data", data), code: exitFailed, stderr: "another process holds the data folder"},
		{args: words("serve --memory --listen", address), code: exitFailed, stderr: "already listens on " + address},
		{args: words("shell --connect", address, model, "-e", "SELECT * FROM notes WHERE id = 1"), stdout: "(0 rows)"},
		{args: words("shell --connect", address, scratchFile(t, "other.cql", notesModel)), code: exitFailed, stderr: "is not serving"},
	} {
		i.verify(t)
	}
}

func TestShellWord(t *testing.T) {
	for text, want := range map[string]string{
		"./partita": "./partita", "[::1]:9042": `"[::1]:9042"`, "a = 'b'": `"a = 'b'"`,
		`"$(x)" = 'b'`: `'"$(x)" = '\''b'\'''`, "a != 1": "'a != 1'",
	} {
		if got := shellWord(text); got != want {
			t.Errorf("%s became %s", text, got)
		}
	}
}
