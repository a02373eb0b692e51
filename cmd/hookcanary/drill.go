package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookcanary/hookcanary/internal/drill"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/report"
)

func init() { commands = append(commands, newDrillCommand) }

type drillOptions struct {
	drill.Options
	shellOptions
	check bool
}

func newDrillCommand(g *globals) *cobra.Command {
	var options drillOptions
	var seed int64
	cmd := &cobra.Command{
		Use:   "drill FILE",
		Short: "Run a drill: installs, services, faults and agent tasks in a disposable sandbox",
		Long: "Run a drill: installs, services, faults and agent tasks in a disposable sandbox. See docs/drills.md.\n\n" +
			"Exit codes: 0 every step passed; 1 a step failed; 2 bad usage, or a mistake in the file;\n" +
			"3 something is unproven, such as a step that was handed off to a person; 130 interrupted.",
		Example: "  hookcanary drill examples/drills/etcd/drill.yaml\n  hookcanary drill drill.yaml --repeat 20\n" +
			"  hookcanary drill drill.yaml --shell --after 2 --publish 8080:PORT",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			changed := cmd.Flags().Changed
			if options.File = args[0]; changed("seed") {
				options.Seed = &seed
			}
			switch {
			case changed("repeat") && options.Repeat < 1:
				return usage.Errorf("--repeat takes a number from 1")
			case options.shell && (changed("repeat") || g.json || options.check):
				return usage.Errorf("--shell takes neither --repeat, --json nor --check")
			case !options.shell && (changed("publish") || changed("after") || changed("root") || changed("network")):
				return usage.Errorf("--publish, --after, --root and --network are for --shell")
			}
			return runDrill(cmd.Context(), g, options)
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&options.Repeat, "repeat", 0, "run it `N` times, each with the next seed")
	flags.Int64Var(&seed, "seed", 0, "the `SEED` that picks the ports and options (default 0, or random with --repeat)")
	flags.StringVar(&options.Mode, "mode", "", "`MODE` of every agent step: scripted, live, manual or auto")
	flags.StringArrayVar(&options.Resume, "resume", nil, "take an agent step's work from a person's workspace, as `[STEP=]DIR`")
	flags.BoolVar(&options.check, "check", false, "check the file and list its steps, and run nothing")
	flags.BoolVar(&options.shell, "shell", false, "open a shell in the drill's clean sandbox, and remove that on exit")
	flags.StringVar(&options.after, "after", "", "with --shell, first run the steps up to this `STEP`, by name or number")
	flags.StringSliceVar(&options.publish, "publish", nil, "with --shell, serve a port on this machine's loopback, as `[LOCAL:]PORT`; PORT may be a name from ports")
	flags.BoolVar(&options.root, "root", false, "with --shell, be root")
	flags.BoolVar(&options.network, "network", false, "with --shell, have the network of installs")
	return cmd
}

func runDrill(ctx context.Context, g *globals, options drillOptions) error {
	c, err := g.load()
	if err != nil {
		return err
	}
	p, err := drill.Make(c, options.Options, time.Now())
	switch {
	case err != nil:
		return err
	case options.check:
		return listSteps(g, p)
	case options.shell:
		return openShell(ctx, c, p, options.shellOptions)
	}
	session, err := openWithEngine(ctx, c)
	if err != nil {
		return unreported(ctx, c, p.Job, p.ID, "start", err)
	}
	defer session.Close()
	run, err := session.Drill(ctx, p)
	if err != nil {
		return unreported(ctx, c, p.Job, p.ID, "workflow", err)
	}
	if g.json {
		for _, replay := range report.Replays(run) {
			fmt.Fprintln(os.Stderr, replay)
		}
	}
	return printRun(g, run)
}

func listSteps(g *globals, p drill.Plan) error {
	if g.json {
		return disk.EncodeJSON(os.Stdout, p.File)
	}
	fmt.Printf("The drill %s has no mistakes. Cases: %d. Steps:\n", p.Drill.Name, len(p.Cases))
	for i, name := range p.StepNames() {
		if name = excerpt.Line(name); p.Stages[i].Network != drill.Offline {
			name += " [network]"
		}
		fmt.Printf("%3d. %s\n", i+1, name)
	}
	return nil
}
