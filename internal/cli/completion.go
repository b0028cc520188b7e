package cli

import (
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/partita-db/partita/internal/cql/syntax"
	"github.com/partita-db/partita/internal/model"
)

var completionScripts = map[string]func(root *cobra.Command, out io.Writer) error{
	"bash":       func(root *cobra.Command, out io.Writer) error { return root.GenBashCompletionV2(out, true) },
	"zsh":        (*cobra.Command).GenZshCompletion,
	"fish":       func(root *cobra.Command, out io.Writer) error { return root.GenFishCompletion(out, true) },
	"powershell": (*cobra.Command).GenPowerShellCompletionWithDesc,
}

func newCompletionCommand() *cobra.Command {
	shells := slices.Sorted(maps.Keys(completionScripts))
	return &cobra.Command{
		Use:   "completion " + strings.Join(shells, "|"),
		Short: "Print the script that makes Tab complete partita's commands",
		Long: `Print a script that completes commands, flags and their values, models, and the names of
a model's entities. Put the line for your shell in its start-up file.`,
		Example: `  source <(partita completion bash)    # needs the package bash-completion
  source <(partita completion zsh)     # after compinit
  partita completion fish | source
  partita completion powershell | Out-String | Invoke-Expression`,
		ValidArgs: shells,
		Args:      cobra.MatchAll(takes("a shell's name", 1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			return completionScripts[args[0]](cmd.Root(), cmd.OutOrStdout())
		},
	}
}

var (
	completeFolders = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	completeFiles   = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	completeModels  = cobra.FixedCompletions([]string{"cql"}, cobra.ShellCompDirectiveFilterFileExt)
)

// addCompletions derives a command's completions from what its help calls each
// argument and value, so that the two cannot disagree.
func addCompletions(cmd *cobra.Command) {
	if cmd.ValidArgs == nil {
		cmd.ValidArgsFunction = completeArguments
	}
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		_ = cmd.RegisterFlagCompletionFunc(f.Name, flagCompletion(f)) // it exists, and has none yet
	})
}

func completeArguments(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	switch {
	case strings.Contains(cmd.Use, " FILE"):
		return completeFiles(cmd, args, typed)
	case strings.Contains(cmd.Use, "MODEL") && len(args) == 0:
		return completeModels(cmd, args, typed)
	case strings.HasSuffix(cmd.Use, " DIR") && !strings.Contains(cmd.Use, "--"):
		return completeFolders(cmd, args, typed)
	}
	return cobra.NoFileCompletions(cmd, args, typed)
}

func flagCompletion(f *pflag.Flag) cobra.CompletionFunc {
	switch value, _ := pflag.UnquoteUsage(f); {
	case value == "file":
		return completeFiles
	case value == "folder":
		return completeFolders
	case value == "ENTITY=FILE":
		return completeSamples
	case f.Name == "into" || f.Name == "from":
		return completeTables
	case strings.Contains(f.Value.Type(), "|"): // a choice
		return cobra.FixedCompletions(strings.Split(f.Value.Type(), "|"), cobra.ShellCompDirectiveNoFileComp)
	}
	return cobra.NoFileCompletions
}

// completeTables opens no database, which could be slow, or held by a server.
func completeTables(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if m := typedModel(args); m != nil {
		for _, name := range append(entityNames(m), plainTables(m)...) {
			names = append(names, syntax.QuoteName(name))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func completeSamples(_ *cobra.Command, args []string, typed string) (starts []string, _ cobra.ShellCompDirective) {
	m := typedModel(args)
	if m == nil || strings.Contains(typed, "=") {
		return nil, cobra.ShellCompDirectiveDefault
	}
	for _, name := range entityNames(m) {
		starts = append(starts, name+"=")
	}
	return starts, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}

// typedModel returns the model on an unfinished command line, or nil.
func typedModel(args []string) *model.Model {
	if len(args) == 0 || !isModelName(args[0]) {
		return nil
	}
	text, err := os.ReadFile(args[0])
	if err != nil {
		return nil
	}
	m, _ := model.Declare(args[0], string(text))
	return m
}
