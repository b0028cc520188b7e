package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/partita-db/partita/internal/engine"
)

func newBackupCommand() *cobra.Command {
	var data, to string
	cmd := &cobra.Command{
		Use:   "backup",
		Short: "Copy the embedded database, even while it is in use",
		Long: `Copy the embedded database, as it is at one moment, to a new or an empty folder.
A server or a program that has it open goes on reading and writing meanwhile.

The copy is a data folder. To restore it, name it with --data, or put it in the original's place.`,
		Example: `  partita backup --data partita-data --to backups/monday
  partita serve --data backups/monday`,
		Args: takes("", 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if data == "" || to == "" {
				return usagef("--data and --to each need the name of a folder")
			}
			defer catchSignals(cmd)()
			if err := engine.Backup(cmd.Context(), data, to); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Backed up %s to %s.\n", data, to)
			return nil
		},
	}
	cmd.Flags().StringVar(&data, "data", "./partita-data", "copy the database in this `folder`")
	cmd.Flags().StringVar(&to, "to", "", "write the copy to this new or empty `folder`")
	_ = cmd.MarkFlagRequired("to") // it exists
	return cmd
}
