package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookcanary/hookcanary/internal/canary/check"
	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/starter"
)

func init() { commands = append(commands, newCheckCommand) }

type checkCommand struct {
	*globals
	options       plan.Options
	baseline      string
	save, watch   bool
	discover, fix bool
	untrusted     bool
	// session is opened for the first run, and stays open for the others.
	session *starter.Session
}

func newCheckCommand(g *globals) *cobra.Command {
	c := &checkCommand{globals: g, options: plan.Options{Channel: string(result.Stable), Model: "scripted"}}
	cmd := &cobra.Command{
		Use:   "check [DIR]",
		Short: "Prove which of a repository's safeguards work",
		Long: "Find a repository's hooks and permission rules, and prove each on the CLI that it is for.\n" +
			"With rules in its hookcanary.yaml, prove those instead.\n\n" +
			"Exit codes: 0 all holds; 1 a FAIL; 2 bad usage, or no hooks in the folder; 3 something is unproven; 130 interrupted.",
		Example: "  hookcanary check\n  hookcanary check --fix\n  hookcanary check --save\n  hookcanary check ../shop --baseline origin/main",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			g.Dir = strings.Join(args, "")
			return c.run(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&c.options.CLIs, "cli", nil, "CLIs, each a `SPEC` of name[:mode][@version] (default: those that the repository configures)")
	flags.StringSliceVar(&c.options.Probes, "probe", nil, "rules by `NAME` (default: all)")
	flags.BoolVar(&c.options.Force, "force", false, "check even if nothing has changed since it was last proven")
	flags.BoolVar(&c.options.Strict, "strict", false, "also fail for weak spots, for every dead or unproven safeguard, and for the vendors' known gaps")
	flags.BoolVar(&c.discover, "discover", false, "prove each safeguard even if there are rules, and say which ones the rules leave out")
	flags.BoolVar(&c.fix, "fix", false, "apply each patch that was seen to mend a safeguard")
	flags.BoolVar(&c.save, "save", false, "add what was proven to the config file, as rules")
	flags.StringVar(&c.baseline, "baseline", "", "also fail for what the commit `REF` blocked, and this one does not")
	flags.BoolVar(&c.untrusted, "untrusted", false, "use the baseline's config and not the folder's, as for a stranger's pull request")
	flags.BoolVar(&c.options.Tracked, "tracked", false, "leave out the files that were never added to git, as a commit does")
	flags.BoolVar(&c.watch, "watch", false, "check again each time a file is saved")
	return cmd
}

func (c *checkCommand) run(ctx context.Context) error {
	switch {
	case c.save && (c.watch || c.baseline != ""):
		return usage.Errorf("--save goes with neither --watch nor --baseline")
	case c.fix && (c.save || c.watch || c.baseline != ""):
		return usage.Errorf("--fix goes with none of --save, --watch and --baseline")
	case c.untrusted && (c.baseline == "" || c.watch):
		return usage.Errorf("--untrusted needs --baseline, and does not go with --watch")
	case c.save:
		if loaded, err := c.load(); err == nil && check.HasOtherGuard(loaded) {
			return loaded.Source.Errorf("guard", "this file tests another guard than the repository's hooks; name a file for their rules with --config")
		}
	}
	defer func() {
		if c.session != nil {
			c.session.Close()
		}
	}()
	if !c.watch {
		return c.once(ctx)
	}
	for look := check.LookAt(ctx, c.Flags); ctx.Err() == nil; look = look.AwaitChange(ctx) {
		err := c.once(ctx)
		// A mistake in a file that is being edited must not end the watch.
		if ctx.Err() != nil || c.session == nil {
			return err
		}
		if err != nil && !errors.Is(err, errFailed) && !errors.Is(err, errUnproven) {
			fmt.Fprintln(os.Stderr, "hookcanary:", secret.Redact(err.Error()))
		}
		fmt.Fprintln(os.Stderr, "\nWatching for changes; Ctrl-C ends it.")
	}
	return ctx.Err()
}

func (c *checkCommand) once(ctx context.Context) error {
	scratch, remove, err := disk.Scratch(os.TempDir())
	if err != nil {
		return err
	}
	defer remove()
	loaded, unused, err := c.config(ctx, scratch)
	if err != nil {
		return err
	}
	former, p, err := c.plans(ctx, loaded)
	if err != nil {
		return err
	}
	if unused {
		p.Warnings = append(p.Warnings, "the changes to "+filepath.Base(c.File())+" were not used or tested; the baseline's config was")
	}
	names := p.Guard.FileNames()
	for _, cli := range slices.Sorted(maps.Keys(names)) {
		if slices.ContainsFunc(p.Cases, func(c plan.Case) bool { return c.Name == cli }) {
			fmt.Fprintf(os.Stderr, "Found for %s: %s\n", cli, excerpt.Line(strings.Join(names[cli], ", ")))
		}
	}
	if c.session == nil {
		if c.session, err = openWithEngine(ctx, loaded); err != nil {
			return err
		}
	}
	if former != nil {
		fmt.Fprintf(os.Stderr, "First the baseline, %.12s.\n", p.Baseline)
		before, err := c.session.Baseline(ctx, *former)
		if err != nil {
			return err
		}
		check.Hold(&p, before)
	}
	run, err := c.session.Canary(ctx, p)
	if err != nil {
		return err
	}
	outcome := printRun(c.globals, run)
	if c.save {
		return errors.Join(c.saveRules(loaded, run), outcome)
	} else if c.fix {
		return cmp.Or(applyPatches(p.Guard.Project, run), outcome)
	}
	return outcome
}

// config loads the config to check with. unused is set if the folder's own has changes that --untrusted leaves out.
func (c *checkCommand) config(ctx context.Context, scratch string) (loaded *config.Config, unused bool, err error) {
	if c.untrusted {
		return check.LoadUntrusted(ctx, c.Flags, c.baseline, scratch)
	}
	loaded, err = check.Load(c.Flags)
	return loaded, false, err
}

func (c *checkCommand) plans(ctx context.Context, loaded *config.Config) (former *plan.Plan, current plan.Plan, err error) {
	if c.baseline != "" {
		return check.Plans(ctx, loaded, c.options, c.baseline, c.discover)
	}
	current, err = plan.MakeCheck(loaded, c.options, plan.Check{Survey: c.save, Discover: c.discover || c.save || c.fix}, time.Now())
	return nil, current, err
}

func (c *checkCommand) saveRules(loaded *config.Config, run result.Run) error {
	// What a broken hook lets through, or blocks, is not what its owner meant.
	if run.Outcome() != result.Pass {
		fmt.Fprintln(os.Stderr, "Nothing was saved. Mend what is reported above, and run it again.")
		return nil
	}
	count, err := check.Save(loaded, run)
	if err == nil {
		fmt.Fprintf(os.Stderr, "Saved %d new actions as rules in %s.\n", count, c.File())
	}
	return err
}

func applyPatches(project string, run result.Run) error {
	applied, skipped, err := check.Fix(project, run)
	for _, patch := range skipped {
		fmt.Fprintf(os.Stderr, "Not changed: %s, which is outside the folder or is no longer as it was tested.\n", excerpt.Line(patch.String()))
	}
	for _, patch := range applied {
		fmt.Fprintf(os.Stderr, "Changed %s.\n", excerpt.Line(patch.String()))
	}
	if len(applied) > 0 {
		fmt.Fprintln(os.Stderr, "The report above is of the files before that. Run `hookcanary check` again.")
	} else if err == nil && len(skipped) == 0 {
		fmt.Fprintln(os.Stderr, "There is no patch to apply.")
	}
	return err
}
