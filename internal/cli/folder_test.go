package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/partita-db/partita/internal/backend"
	"github.com/partita-db/partita/internal/engine"
)

func TestBackupAndRestore(t *testing.T) {
	model, data, to := scratchFile(t, "app.cql", notesModel), filepath.Join(t.TempDir(), "data"), filepath.Join(t.TempDir(), "copy")
	for _, i := range []invocation{
		{args: words("backup --data", data, "--to", to), code: exitFailed, stderr: "there is no database in"},
		{args: words("shell", model, "--data", data, "-e", "INSERT INTO notes (id, topic) VALUES (1, 'a')")},
		{args: words("backup --data", data), code: exitUsage, stderr: `"to" not set`},
		{args: words("backup --data", data, "there"), code: exitUsage, stderr: `the argument "there" is one too many`},
		{args: words("verify --data", data), code: exitUsage, stderr: "verify needs a MODEL file: partita verify MODEL"},
		{args: words("backup --data", data, "--to", to), stdout: "Backed up"},
		{args: words("backup --data", data, "--to", to), code: exitFailed, stderr: "overwrites nothing"},
		{args: words("shell --format csv --data", to, "-e", "SELECT id FROM app.notes WHERE topic = 'a'"), stdout: "id\n1\n"},
	} {
		i.verify(t)
	}
}

func TestANewerStoredDesignIsRefusedByName(t *testing.T) {
	model, data := scratchFile(t, "app.cql", notesModel), filepath.Join(t.TempDir(), "data")
	invocation{args: words("shell", model, "--data", data, "-e", "")}.verify(t)
	e, err := engine.Open(engine.Options{Dir: data})
	if err != nil {
		t.Fatal(err)
	}
	_, err = backend.Exec(t.Context(), e, "app", `UPDATE partita_design SET value = '{"format": 1000}' WHERE name = 'layout'`)
	if err := errors.Join(err, e.Close()); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{words("shell -e ;"), words("shell -e ;", model), words("migrate", model)} {
		invocation{args: append(args, "--data", data), code: exitFailed, stderr: "the stored design has format 1000, and this release reads up to"}.verify(t)
	}
}

func TestCommandsReachAFolderThatServeHolds(t *testing.T) {
	model, data := scratchFile(t, "app.cql", notesModel), filepath.Join(t.TempDir(), "data")
	wider := scratchFile(t, "app.cql", strings.Replace(notesModel, "topic text", "topic text, author text", 1)+
		"CREATE QUERY by_author AS SELECT id FROM notes WHERE author = ?;")
	var rows strings.Builder
	for id := range 3000 {
		fmt.Fprintf(&rows, "%d,topic %d\n", id, id%7)
	}
	// The folder's owner is asked for no password.
	address, _ := serving(t, model, "--data", data, "--first-superuser", scratchFile(t, "credentials", "username = root\npassword = a made-up password\n"))
	for _, i := range []invocation{
		{args: words("load", model, "--into", "notes", "--columns", "id,topic", "-"), stdin: rows.String(), stdout: "Loaded 3,000 rows"},
		{args: words("dump --from notes"), stdout: "\n2999,topic 3\n"},
		{args: words("shell --format csv -e", "SELECT count(*) FROM notes WHERE topic = 'topic 1'", model), stdout: "count\n429\n"},
		{args: words("shell -e", "SELECT x FROM app.notes"), code: exitFailed, stderr: "<command>:1:8: error:"},
		{args: words("verify", model), stdout: "No mismatch."},
		{args: words("shell -e ;", wider), code: exitFailed, stderr: "first run: partita migrate"},
		{args: words("dump --from notes", scratchFile(t, "other.cql", notesModel)), code: exitFailed, stderr: "no design for keyspace other"},
		{args: words("verify", scratchFile(t, "other.cql", notesModel)), code: exitFailed, stderr: "keyspace other has no deployed design"},
		{args: words("migrate --dry-run", wider), stdout: "Nothing was changed"},
		{args: words("migrate", wider), stdout: "now runs"},
		{args: words("shell --format csv", wider), stdin: "UPDATE notes SET author = 'x' WHERE id = 5; SELECT id FROM notes WHERE author = 'x'", stdout: "id\n5\n"},
		{args: words("dump --from notes"), stdout: "\n5,topic 5,x\n"},
	} {
		i.args = append(i.args, "--data", data)
		i.verify(t)
	}
	invocation{args: words("shell -e ; --connect", address), code: exitFailed, stderr: "cannot sign in"}.verify(t)
}
