package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hookcanary/hookcanary/internal/doctor"
	"github.com/hookcanary/hookcanary/internal/schedule"
	"github.com/hookcanary/hookcanary/internal/stamp"
	"github.com/hookcanary/hookcanary/internal/usage"
	"github.com/hookcanary/hookcanary/starter"
)

// delegable is what a worker can do for `serve`.
var delegable = []string{starter.Sandboxes, stamp.Translate, stamp.DocsAudit}

func init() { commands = append(commands, newWorkerCommand) }

func newWorkerCommand(g *globals) *cobra.Command {
	var what string
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Add this Docker host to a running `hookcanary serve`",
		Long: "Add this Docker host to the `hookcanary serve` that uses the server at TEMPORAL_ADDRESS.\n\n" +
			"The worker builds and installs for itself, reads credentials from its own environment, and sends its evidence\n" +
			"home. With --for, it runs a docs job that `serve --delegate` leaves to it, and needs the work dir of `serve`.",
		Example: "  TEMPORAL_ADDRESS=temporal.internal:7233 hookcanary worker",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			if what = strings.ToLower(strings.TrimSpace(what)); !slices.Contains(delegable, what) {
				return usage.Unknown("--for", "work", what, delegable)
			}
			c, err := g.load()
			if err != nil {
				return err
			}
			checks := doctor.Options{Temporal: starter.CheckTemporal, Sandboxes: what == starter.Sandboxes}
			if checks.Sandboxes {
				// Without an engine it would take work from those that have one, only to fail it.
				if err := pingEngine(ctx); err != nil {
					return err
				}
			} else if jobs, _ := schedule.Jobs(c); slices.ContainsFunc(jobs, func(job schedule.Job) bool { return job.Name == what }) {
				checks.Jobs, checks.Scheduled = []string{what}, []string{what}
			}
			return stopped(ctx, starter.Work(ctx, c, what, func() { logChecks(ctx, c, checks) }))
		},
	}
	cmd.Flags().StringVar(&what, "for", starter.Sandboxes, "the `WORK` to do: "+strings.Join(delegable, ", "))
	return cmd
}
