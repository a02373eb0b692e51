package canary

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/canary/watch"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/deliver/message"
	"github.com/hookcanary/hookcanary/internal/ops/doctor"
	"github.com/hookcanary/hookcanary/internal/ops/job"
	"github.com/hookcanary/hookcanary/internal/ops/schedule"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/stamp"
)

// WatchJob describes the watch: a canary run of new releases alone, which posts only what has changed.
var WatchJob = job.Job{
	Name:      stamp.Watch,
	Sandboxes: true,
	Schedules: func(c *config.Config) ([]schedule.Setting, error) {
		return []schedule.Setting{{Name: stamp.Watch, Key: "schedules.watch", When: c.Schedules.Watch, Default: "off"}}, nil
	},
	Legs:     schedule.Legs,
	Deadline: Job.Deadline,
	Validate: func(c *config.Config) error {
		if p, err := plan.Make(c, plan.Options{}, time.Now()); err == nil {
			return watch.Watchable(c, p)
		}
		return validate(c)
	},
	Doctor: func(ctx context.Context, e *doctor.Exam) {
		if slices.Contains(e.Jobs, stamp.Canary) {
			e.Reporting()
		} else {
			exam{e}.canary(ctx)
		}
	},
	Outcome: outcome,
	Post:    postReleaseChanges,
	Issues:  issues,
}

func postReleaseChanges(e job.Ending, send func(message.Message) error) error {
	if e.Crash != nil {
		leg := result.Stable
		if strings.HasSuffix(e.Job, string(result.Beta)) {
			leg = result.Beta
		}
		if _, failed := e.Alarms.Held(e.Project); !failed {
			return watch.OncePerOutage(e.Config.Work, e.Project, leg, func() error { return post(e, send) })
		}
	}
	// Without its plan, nothing shows that the run found no change.
	p, err := disk.ReadJSON[plan.Plan](e.Config.Work.Run(e.Run, evidence.PlanFile))
	if e.Crash != nil || e.Findings || err != nil {
		return post(e, send)
	}
	return e.Alarms.Announce(e.Report, func(run result.Run) error {
		changes := watch.ReleaseChanges(p, run)
		changed := slices.ContainsFunc(run.CLIs, func(row result.CLI) bool {
			return row.Change == result.Broke || row.Change == result.Recovered || len(row.Removed) > 0
		})
		if len(changes) == 0 && !changed && run.Failure == nil && !run.Interrupted && !p.Incomplete {
			return nil
		}
		run.CLIs = slices.DeleteFunc(slices.Clone(run.CLIs), func(row result.CLI) bool {
			return !row.Ledgered && !slices.ContainsFunc(changes, func(n watch.ReleaseChange) bool { return n.Case == row.Case })
		})
		m := Message(run, e.Footer)
		for i, each := range changes {
			m.Lines = slices.Insert(m.Lines, i, message.Format("New release: %s", message.Code(each.Text)))
		}
		return send(m)
	})
}
