package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const moreNotes = `CREATE ENTITY notes (id int PRIMARY KEY, topic text, page int);
CREATE QUERY on_page AS SELECT id FROM notes WHERE page = ?;
CREATE QUERY on_topic AS SELECT * FROM notes WHERE topic = ?;`

// testMigration edits a model that has rows in the target that flags name.
func testMigration(t *testing.T, flags ...string) {
	model := scratchFile(t, "app.cql", notesModel)
	run := func(verb string, more ...string) []string {
		return append(words(verb, model), append(more, flags...)...)
	}
	edit := func(text string) {
		if err := os.WriteFile(model, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	invocation{args: run("shell", "-e", "INSERT INTO notes (id, topic) VALUES (1, 'a')")}.verify(t)
	invocation{args: run("migrate"), stdout: "already runs this model"}.verify(t)

	edit(strings.Replace(notesModel, "topic text", "topic int", 1))
	invocation{args: run("migrate"), code: exitFailed, stderr: "no longer has column topic text"}.verify(t)

	edit(moreNotes)
	invocation{args: run("migrate", "--dry-run"), stdout: "create table notes_by_page, keyed by (page), id"}.verify(t)
	invocation{args: run("shell", "-e", ";"), code: exitFailed, stderr: "run: partita " + strings.Join(run("migrate"), " ")}.verify(t)
	invocation{args: run("migrate"), stdout: "now runs"}.verify(t)
	invocation{
		args:   run("shell", "--format", "csv", "-e", "UPDATE notes SET page = 2 WHERE id = 1; SELECT * FROM notes WHERE topic = 'a'"),
		stdout: "id,topic,page\n1,a,2\n",
	}.verify(t)

	edit(moreNotes[:strings.LastIndex(moreNotes, "CREATE")])
	invocation{args: run("migrate"), stdout: "No query of this model reads notes_by_topic"}.verify(t)
	invocation{args: run("migrate", "--drop"), stdout: "Dropping notes_by_topic"}.verify(t)
	invocation{args: run("verify"), stdout: "No mismatch."}.verify(t)
}

func TestMigrateAFolder(t *testing.T) {
	testMigration(t, "--data", filepath.Join(t.TempDir(), "data"))
}

// A server without a model stands in for the cluster.
func TestMigrateACluster(t *testing.T) {
	address, _ := serving(t, "--memory")
	testMigration(t, "--cluster", address)
}

func TestVerifyFindsAndRepairsDamage(t *testing.T) {
	address, _ := serving(t, "--memory")
	model := scratchFile(t, "app.cql", notesModel)
	for _, i := range []invocation{
		{args: words("verify --cluster", address, model), code: exitFailed, stderr: "has no deployed design"},
		{args: words("shell --cluster", address, model, "-e", "INSERT INTO notes (id, topic) VALUES (1, 'a')")},
		{args: words("shell --connect", address, "-e", "DELETE FROM app.notes_by_topic WHERE topic = 'a'")},
		{args: words("verify --cluster", address, model), code: exitFailed, stdout: "notes_by_topic: missing for notes (1)"},
		{args: words("verify --repair --cluster", address, model), stdout: "No mismatch."},
	} {
		i.verify(t)
	}
}

func TestClusterSettings(t *testing.T) {
	address, _ := serving(t, "--memory")
	shell := func(more ...string) []string { return append(words("shell -e ; --cluster", address), more...) }
	good, bad := scratchFile(t, "good", "\uFEFF[PlainTextAuthProvider]\r\nusername = u\r\npassword = a=b\r\n"), scratchFile(t, "bad", "u:hunter2")
	for _, i := range []invocation{
		{args: shell("--credentials", good)},
		{args: shell("--credentials", bad), code: exitFailed, stderr: "bad needs two lines"},
		{args: shell("--tls-ca", bad), code: exitFailed, stderr: "holds no PEM certificate"},
		{args: shell("--datacenter", "far"), code: exitFailed, stderr: "it has datacenter1"},
		{args: shell("--consistency", "one"), code: exitUsage, stderr: "choose one of local_quorum"},
		{args: shell("--memory"), code: exitUsage, stderr: "[cluster memory]"},
		{args: words("shell -e ; --cluster", "u:hunter2@"+address), code: exitUsage, stderr: "takes no user or password"},
		{args: words("shell -e ; --memory --tls"), code: exitUsage, stderr: "needs --cluster"},
		{args: words("serve --listen 0 --cluster", address, "--credentials", good), code: exitFailed, stderr: "will not lend them its own credentials"},
		{args: words("verify --data", bad+".none", scratchFile(t, "app.cql", notesModel)), code: exitFailed, stderr: "there is no data folder"},
	} {
		i.verify(t)
	}
	t.Setenv(passwordVariable, "hunter2")
	invocation{args: shell(), code: exitFailed, stderr: "set both"}.verify(t)
}
