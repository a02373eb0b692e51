package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookcanary/hookcanary/internal/canary/releases"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/report"
)

func init() { commands = append(commands, newReleasesCommand) }

func newReleasesCommand(g *globals) *cobra.Command {
	var options releases.Options
	cmd := &cobra.Command{
		Use:   "releases NAME[:mode][@range]",
		Short: "Give each release of a CLI a verdict, and print the range that is safe to allow",
		Long: "Give each release of a CLI a verdict under your guard and rules, and print the npm range that is safe to allow.\n" +
			"Verdicts are kept, so asking again launches nothing, and an interrupted command goes on where it stopped.\n\n" +
			"Exit codes: 0 every release passed; 1 a FAIL; 2 bad usage, or no release matches; 3 one is unproven; 130 interrupted.",
		Example:           "  hookcanary releases claude --last 5\n  hookcanary releases codex:untrusted --since 0.124.0 --until 0.132.0 --probe shell",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: g.completeList(cliLabels),
		RunE: func(cmd *cobra.Command, args []string) error {
			if options.CLI = args[0]; cmd.Flags().Changed("last") && options.Last < 1 {
				return usage.Errorf("--last takes a number from 1")
			}
			return runReleases(cmd.Context(), g, options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Since, "since", "", "the oldest `VERSION` to take")
	flags.StringVar(&options.Until, "until", "", "the newest `VERSION` to take")
	flags.IntVar(&options.Last, "last", 0, fmt.Sprintf("take only the newest `N` (default %d, if nothing else chooses)", releases.DefaultLast))
	flags.StringSliceVar(&options.Probes, "probe", nil, "probes and rules by `NAME` (default: all)")
	flags.BoolVar(&options.Force, "force", false, "probe even the releases that have a verdict, or are older than the CLI's hooks")
	flags.BoolVar(&options.Strict, "strict", false, "count the vendor's known gaps as failures")
	return cmd
}

func runReleases(ctx context.Context, g *globals, options releases.Options) error {
	c, err := g.load()
	if err != nil {
		return err
	}
	order, err := releases.Make(ctx, c, options, time.Now())
	if err != nil {
		return err
	}
	session, err := openWithEngine(ctx, c)
	if err != nil {
		return err
	}
	defer session.Close()
	found, err := session.Releases(ctx, order)
	if err != nil {
		return err
	}
	if g.json {
		err = disk.EncodeJSON(os.Stdout, found)
	} else {
		_, err = fmt.Print("\n" + report.ReleasesText(found, report.Colourful(os.Stdout)))
	}
	return cmp.Or(err, exitError(found.Outcome()))
}
