package cli

import (
	"errors"
	"path/filepath"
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
