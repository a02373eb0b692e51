package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hookcanary/hookcanary/internal/config/schema"
)

func init() { commands = append(commands, newSchemaCommand) }

func newSchemaCommand(*globals) *cobra.Command {
	return &cobra.Command{
		Use:       "schema " + strings.Join(schema.Kinds, "|"),
		Short:     "Print the JSON Schema of a kind of file, for an editor",
		Example:   "  hookcanary schema config > hookcanary.schema.json",
		Args:      cobra.ExactArgs(1),
		ValidArgs: schema.Kinds,
		RunE: func(_ *cobra.Command, args []string) error {
			text, err := schema.Of(args[0])
			if err == nil {
				_, err = os.Stdout.Write(text)
			}
			return err
		},
	}
}
