package canary

import (
	"context"
	"fmt"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/canary/fleet"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/deliver/message"
	"github.com/hookcanary/hookcanary/internal/deliver/notify"
	"github.com/hookcanary/hookcanary/internal/ops/doctor"
	"github.com/hookcanary/hookcanary/internal/ops/job"
	"github.com/hookcanary/hookcanary/internal/ops/schedule"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/stamp"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
	"github.com/hookcanary/hookcanary/internal/report"
)

// FleetJob describes the fleet: the config's policy, proven on each of its repositories.
var FleetJob = job.Job{
	Name:      stamp.Fleet,
	Sandboxes: true,
	Schedules: func(c *config.Config) ([]schedule.Setting, error) {
		setting := schedule.Setting{Name: stamp.Fleet, Key: "schedules.fleet", When: c.Schedules.Fleet, Default: dailyAt}
		if len(c.Repositories) == 0 {
			setting.Missing = "repositories"
		}
		return []schedule.Setting{setting}, nil
	},
	Deadline: func(c *config.Config, _ string) time.Duration { return c.Timeouts.FleetDeadline() },
	Validate: func(c *config.Config) error {
		if _, err := fleet.Make(c, fleet.Options{}, nil, time.Now()); usage.Is(err) {
			return err
		}
		return nil
	},
	Doctor: func(ctx context.Context, e *doctor.Exam) {
		exam{e}.reporting(ctx)
		exam{e}.ledger(result.Stable)
		e.ListOptional(guard.TokenVar, "the token for the fleet's repositories, if any is private")
		order, err := fleet.Make(e.Config, fleet.Options{}, nil, time.Now())
		e.Check("policy", fmt.Sprintf("%d rules, for %d items of repositories", len(order.Rules), len(order.Sources)), err)
	},
	Outcome: fleetOutcome,
	Post: func(e job.Ending, send func(message.Message) error) error {
		if e.Crash != nil {
			return send(e.NoReport())
		}
		return fleet.Announce(e.Config.Work, e.Run, e.Footer, send)
	},
	Issues: fleetIssues,
}

func fleetOutcome(work workdir.Dir, id string) job.Outcome {
	f, err := fleet.Load(work, id)
	if err != nil {
		return job.Outcome{Crash: &result.Failure{Step: "report", Message: err.Error()}}
	}
	return job.Outcome{Started: f.Started, Finished: f.Finished, Summary: report.FleetHeadline(f), Exit: job.ExitCode(f.Outcome())}
}

// fleetIssues are those of each repository's own run.
func fleetIssues(e job.Ending) notify.Issues {
	all := issues(e)
	f, _ := fleet.Load(e.Config.Work, e.Run)
	for _, r := range f.Repositories {
		if run, err := evidence.Load(e.Config.Work.Run(r.Run)); err == nil && all.Repo != "" {
			all.List = append(all.List, issuesOf(run)...)
		}
	}
	return all
}
