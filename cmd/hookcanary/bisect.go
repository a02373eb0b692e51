package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookcanary/hookcanary/internal/canary/bisect"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/report"
)

func init() { commands = append(commands, newBisectCommand) }

func newBisectCommand(g *globals) *cobra.Command {
	var options bisect.Options
	cmd := &cobra.Command{
		Use:   "bisect NAME[:mode] --good VERSION --bad VERSION",
		Short: "Find the first release of a CLI in which the guard stops blocking",
		Long: "Find the first release of a CLI in which the guard stops blocking. It checks both ends, and then follows\n" +
			"the probes that pass at one and fail at the other, round any release that will not install or start.\n\n" +
			"Exit codes: 0 one release was found; 2 bad usage; 3 only a range, or an end is not as given; 130 interrupted.",
		Example: "  hookcanary bisect codex:untrusted --good 0.124.0 --bad 0.132.0",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if options.CLI = args[0]; options.Good == "" || options.Bad == "" {
				return usage.Errorf("give --good, a version that blocks, and --bad, a later one that does not")
			}
			return runBisect(cmd.Context(), g, options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Good, "good", "", "a `VERSION` that blocks")
	flags.StringVar(&options.Bad, "bad", "", "a later `VERSION` that does not")
	flags.StringSliceVar(&options.Probes, "probe", nil, "probes by `NAME` (default: all)")
	return cmd
}

func runBisect(ctx context.Context, g *globals, options bisect.Options) error {
	c, err := g.load()
	if err != nil {
		return err
	}
	order, err := bisect.Make(c, options, time.Now())
	if err != nil {
		return err
	}
	session, err := openWithEngine(ctx, c)
	if err != nil {
		return err
	}
	defer session.Close()
	run, err := session.Bisect(ctx, order)
	if err != nil {
		return err
	}
	if g.json {
		err = disk.EncodeJSON(os.Stdout, struct {
			Schema int `json:"schema"`
			result.Bisect
			Exact       bool         `json:"exact"`
			Interrupted bool         `json:"interrupted,omitempty"`
			Dir         string       `json:"dir"`
			CLIs        []result.CLI `json:"clis"`
		}{result.Schema, *run.Bisect, run.Bisect.Exact(), run.Interrupted, run.Dir, run.CLIs})
	} else {
		_, err = fmt.Print("\n" + report.Terminal(run, report.Colourful(os.Stdout)))
	}
	if err == nil && !run.Bisect.Exact() {
		return errUnproven
	}
	return err
}
