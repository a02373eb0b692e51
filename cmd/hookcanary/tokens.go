package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/hookcanary/hookcanary/internal/agent"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
)

func init() { commands = append(commands, newTokensCommand) }

func newTokensCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tokens",
		Short: "Handle the vendor logins that a live run needs",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(&cobra.Command{
		Use:     "capture CLI",
		Short:   "Print this machine's login to a CLI as a line for an env file",
		Example: "  hookcanary tokens capture cursor >> secrets.env",
		Args:    cobra.ExactArgs(1),
		RunE:    func(_ *cobra.Command, args []string) error { return runCapture(g, args[0]) },
	})
	return cmd
}

func runCapture(g *globals, name string) error {
	c, err := g.load()
	if err != nil {
		return err
	}
	catalog, err := c.Catalog()
	if err != nil {
		return err
	}
	spec, err := catalog.Parse("tokens capture", name)
	if err != nil {
		return err
	}
	login := spec.Profile.In(spec.Mode, true).Login
	switch {
	case login.Var == "":
		return usage.Errorf("%s needs no login: a live run points it at CANARY_LLM_BASE_URL", spec.Profile.Name)
	case len(login.Files) == 0:
		return usage.Errorf("%s has no login files; %s, and set it as %s", spec.Profile.Name, login.Remedy, login.Var)
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return err
	}
	value, err := agent.Capture(home, login)
	if err != nil {
		return usage.Errorf("%w", err)
	}
	if g.json {
		return disk.EncodeJSON(os.Stdout, struct {
			Name  string `json:"name"`
			Value string `json:"value"`
		}{login.Var, value})
	}
	_, err = fmt.Printf("%s=%s\n", login.Var, value)
	return err
}
