package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/partita-db/partita/internal/engine"
	"github.com/partita-db/partita/internal/layout"
)

// release is set by the linker, in scripts/release.sh.
var release string

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the release, and the formats of data that it reads",
		Example: "  partita version",
		Args:    takes("", 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "partita", cmd.Root().Version)
			return err
		},
	}
}

func describeVersion() string {
	return fmt.Sprintf("%s (%s, %s/%s)\nIt reads data folders up to format %d, and stored designs up to format %d.",
		version(), runtime.Version(), runtime.GOOS, runtime.GOARCH, engine.Format, layout.Format)
}

// version falls back on what the go command knows: the module's version, or the
// tag or commit of the checkout.
func version() string {
	if release != "" {
		return release
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" && build.Main.Version != "(devel)" {
		return build.Main.Version
	}
	return "devel"
}
