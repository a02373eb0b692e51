package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/canary/traits"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

func init() { commands = append(commands, newTraitsCommand) }

func newTraitsCommand(g *globals) *cobra.Command {
	options := plan.Options{Model: "scripted", Probes: []string{"shell"}}
	cmd := &cobra.Command{
		Use:   "traits",
		Short: "Measure which deny forms each CLI honours, and how it treats a hook that fails",
		Long: "Measure which deny forms each CLI honours, and how it treats a hook that crashes, is missing, hangs or prints garbage.\n\n" +
			"These are properties and not verdicts: the exit code is 0, or 3 if something could not be measured.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return runTraits(cmd.Context(), g, options) },
	}
	cmd.Flags().StringSliceVar(&options.CLIs, "cli", nil, cliFlagUsage)
	return cmd
}

func runTraits(ctx context.Context, g *globals, options plan.Options) error {
	c, err := g.load()
	if err != nil {
		return err
	}
	// Traits belong to the CLI, so the config's guard and matrix are left out.
	c.Guard, c.Matrix = guard.Config{}, config.Matrix{}
	p, err := plan.Make(c, options, time.Now())
	if err != nil {
		return err
	}
	p.ID = workdir.NewRunID("traits", p.Started)
	session, err := openWithEngine(ctx, c)
	if err != nil {
		return err
	}
	defer session.Close()
	measured, err := session.Traits(ctx, p)
	if err != nil {
		return err
	}
	if g.json {
		err = disk.EncodeJSON(os.Stdout, measured)
	} else {
		_, err = fmt.Print("\n" + measured.Tables())
	}
	unmeasured := func(cli traits.CLI) bool { return cli.Skipped == "" && !cli.Complete() }
	if err == nil && (slices.ContainsFunc(measured.CLIs, unmeasured) || !slices.ContainsFunc(measured.CLIs, traits.CLI.Complete)) {
		return errUnproven
	}
	return err
}
