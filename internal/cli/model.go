package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/partita-db/partita/internal/cql/diag"
	"github.com/partita-db/partita/internal/lists"
	"github.com/partita-db/partita/internal/model"
)

// compileModel reads a model file. It prints any mistakes, with their carets.
func compileModel(cmd *cobra.Command, path string) (*model.Model, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the model: %w", err)
	}
	return compileFile(cmd, diag.File{Name: path, Text: string(text)})
}

func compileFile(cmd *cobra.Command, file diag.File) (*model.Model, error) {
	m, mistakes := model.Compile(file.Name, file.Text)
	for _, mistake := range mistakes {
		fmt.Fprint(cmd.ErrOrStderr(), file.Render("error", mistake))
	}
	if len(mistakes) > 0 {
		return nil, errReported
	}
	return m, nil
}

func isModelName(arg string) bool { return strings.EqualFold(filepath.Ext(arg), ".cql") }

func entityNames(m *model.Model) []string {
	return lists.Map(m.Entities, func(e *model.Entity) string { return e.Name })
}
