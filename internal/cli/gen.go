package cli

import (
	"github.com/spf13/cobra"

	"github.com/partita-db/partita/internal/codegen"
)

type genCommand struct{ out, packageName string }

func newGenCommand() *cobra.Command {
	var c genCommand
	cmd := &cobra.Command{
		Use:   "gen MODEL --out DIR",
		Short: "Generate a typed Go package from a model",
		Long: `Write a Go package with a struct for each entity and table, methods that insert, get,
update and delete a row, and a method for each named query.

It writes model.gen.go, queries.gen.go and types.gen.go, and replaces no file that it
did not write itself.`,
		Example: `  partita gen shop.cql --out internal/shop

  //go:generate go tool partita gen shop.cql --out .`,
		Args: takes("a MODEL file", 1),
		RunE: c.run,
	}
	cmd.Flags().StringVar(&c.out, "out", "", "write the package into this `folder`")
	cmd.Flags().StringVar(&c.packageName, "package", "", "the package's `name` (default: that of the Go files there, or the folder's)")
	return cmd
}

func (c *genCommand) run(cmd *cobra.Command, args []string) error {
	if c.out == "" {
		return usagef("name the package's folder with --out")
	}
	name, err := codegen.PackageName(c.out, c.packageName)
	if err != nil {
		return usageError{err}
	}
	m, err := compileModel(cmd, args[0])
	if err != nil {
		return err
	}
	files, err := codegen.Generate(cmd.Context(), m, name)
	if err != nil {
		return err
	}
	return codegen.Write(c.out, files)
}
