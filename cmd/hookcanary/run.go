package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/ops/schedule"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/stamp"
	"github.com/hookcanary/hookcanary/internal/report"
	"github.com/hookcanary/hookcanary/starter"
)

func init() { commands = append(commands, newRunCommand) }

const cliFlagUsage = "CLIs, each a `SPEC` of name[:mode][@version or npm range], or all (default: the verified ones)"

const strictFlagUsage = "exit 1 for the vendors' known gaps too"

func newRunCommand(g *globals) *cobra.Command {
	var options plan.Options
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Install the CLIs, and prove that each still denies what the guard forbids",
		Long: "Install the CLIs, and prove that each still denies what the guard forbids.\n\n" +
			"Exit codes: 0 all passed or were gated; 1 a FAIL; 2 bad usage; 3 something is unproven; 130 interrupted.",
		Example: "  hookcanary run\n  hookcanary run --cli claude,codex:untrusted@0.129.0 --probe shell",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("repeat") && options.Repeat < 1 {
				return usage.Errorf("--repeat takes a number from 1")
			}
			return runCanary(cmd.Context(), g, options)
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&options.CLIs, "cli", nil, cliFlagUsage)
	flags.StringSliceVar(&options.Probes, "probe", nil, "probes by `NAME` (default: all)")
	flags.StringVar(&options.Channel, "channel", "", "the leg: stable (default) or beta")
	flags.BoolVar(&options.Force, "force", false, "probe even the CLIs that have not changed since they were last proven")
	flags.BoolVar(&options.Strict, "strict", false, strictFlagUsage)
	flags.StringVar(&options.Model, "model", "", "scripted (default), or live through CANARY_LLM_BASE_URL")
	flags.IntVar(&options.Repeat, "repeat", 0, "probe each CLI `N` times, and flag the cells that disagree")
	_ = cmd.RegisterFlagCompletionFunc("model", cobra.FixedCompletions([]string{"scripted", "live"}, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func runCanary(ctx context.Context, g *globals, options plan.Options) error {
	c, err := g.load()
	if err != nil {
		return err
	}
	p, err := plan.Make(c, options, time.Now())
	job := schedule.StampOf(stamp.Canary, p.Channel)
	if err != nil {
		return unreported(ctx, c, job, p.ID, "plan", err)
	}
	session, err := openWithEngine(ctx, c)
	if err != nil {
		return unreported(ctx, c, job, p.ID, "start", err)
	}
	defer session.Close()
	// A bisect can take many minutes, so the verdicts are printed first. With --json, stdout waits for the whole report.
	early, printed := os.Stdout, false
	if g.json {
		early = os.Stderr
	}
	session.BeforeBisect = func(run result.Run) {
		_, err := fmt.Fprintln(early, "\n"+report.Terminal(run, report.Colourful(early)))
		printed = err == nil && !g.json
	}
	run, err := session.Canary(ctx, p)
	switch {
	case err != nil:
		return unreported(ctx, c, job, p.ID, "workflow", err)
	case !printed:
		return printRun(g, run)
	}
	for _, row := range run.CLIs {
		if row.Bisect != nil {
			fmt.Printf("%s: %s\n", row.Label(), excerpt.Plain(row.Bisect.String()))
		}
	}
	return exitError(run.Outcome())
}

// printRun prints a run's report, and returns the error that gives its exit code.
func printRun(g *globals, run result.Run) (err error) {
	if g.json {
		if run.Failure != nil {
			fmt.Fprintln(os.Stderr, "hookcanary:", run.Failure)
		}
		err = disk.EncodeJSON(os.Stdout, run)
	} else {
		_, err = fmt.Print("\n" + report.Terminal(run, report.Colourful(os.Stdout)))
	}
	return cmp.Or(err, exitError(run.Outcome()))
}

// exitError is the error that gives an outcome's exit code.
func exitError(outcome result.Verdict) error {
	switch {
	case outcome == result.Fail:
		return errFailed
	case outcome != result.Pass:
		return errUnproven
	}
	return nil
}

// openWithEngine opens a session for a job that needs Docker, and says so at once if there is none.
func openWithEngine(ctx context.Context, c *config.Config) (*starter.Session, error) {
	// Under `serve`, its workers have the engines.
	if !starter.Served(c) {
		if err := pingEngine(ctx); err != nil {
			return nil, err
		}
	}
	collectGarbageSooner()
	return starter.Open(ctx, c)
}

// collectGarbageSooner is for a process that may judge thousands of tries, which makes much garbage at once. Go's default
// would let that grow to the size of all that is in use.
func collectGarbageSooner() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
}
