package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hookcanary/hookcanary/internal/docs/settings"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
)

func init() { commands = append(commands, newDocsCommand) }

func newDocsCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "docs",
		Short: "Audit or translate a Mintlify docs tree",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usage.Errorf("choose a job: 'hookcanary docs audit' or 'hookcanary docs translate'")
		},
	}
	cmd.AddCommand(newDocsAuditCommand(g), newDocsTranslateCommand(g))
	return cmd
}

// docsSettings returns the config with the given flags applied, and the optional DOCS_DIR argument.
func docsSettings(g *globals, cmd *cobra.Command, args []string) (s *settings.Settings, dir string, err error) {
	c, err := g.load()
	if err != nil {
		return nil, "", err
	}
	given := map[string]string{}
	cmd.Flags().Visit(func(flag *pflag.Flag) { given[flag.Name] = flag.Value.String() })
	if len(args) > 0 {
		dir = args[0]
	}
	return settings.New(c, given), dir, nil
}
