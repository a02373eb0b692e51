package main

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
)

//go:embed init.yaml
var initialConfig string

func init() { commands = append(commands, newInitCommand) }

func newInitCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Write a commented " + config.DefaultFile,
		Long: "Write a commented " + config.DefaultFile + ", or the file that --config names. It replaces nothing.\n\n" +
			"It writes no template for credentials, which would go out of date; `hookcanary doctor` lists those that you need.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			path := cmp.Or(g.Config, config.DefaultFile)
			file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
			if errors.Is(err, fs.ErrExist) {
				return usage.Errorf("%s exists, and is left as it is; name another file with --config", path)
			} else if err != nil {
				return usage.Errorf("%w", err)
			}
			_, err = file.WriteString(initialConfig)
			if err := errors.Join(err, file.Close()); err != nil {
				return err
			}
			if g.json {
				return disk.EncodeJSON(cmd.OutOrStdout(), map[string]string{"config": path})
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. Edit it, check it with `hookcanary doctor`, then try `hookcanary run`.\n", path)
			return err
		},
	}
}
