package workflows

import (
	"cmp"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/hookcanary/hookcanary/activities"
	"github.com/hookcanary/hookcanary/internal/drill"
	"github.com/hookcanary/hookcanary/internal/drill/runner"
	"github.com/hookcanary/hookcanary/internal/ops/queue"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/stamp"
)

// A case that is tried again starts from its first step, in a new sandbox.
var caseStep = step{name: "drill", queue: queue.Launch, tries: runner.Attempts}

// DrillInput starts a drill. With no Plan, the worker makes one from the options, with paths relative to its own
// config: {"file": "drills/etcd/drill.yaml", "repeat": 5}, or {"job": "drill-etcd"} for one under schedules.drills.
type DrillInput struct {
	drill.Options
	Plan *drill.Plan `json:"plan,omitempty"`
	// Audience lists where a run with a Plan posts. A run without a Plan posts wherever the worker can.
	Audience Audience `json:"audience,omitzero"`
}

type drillRun struct {
	runner.Ending
	in DrillInput
}

// Drill runs each case of a drill, cleans up, and reports. It fails only if the harness does; verdicts are its result.
func Drill(ctx workflow.Context, in DrillInput) (Run, error) {
	run, _, err := runAndDeliver(withStatus(ctx), &drillRun{in: in, Ending: runner.Ending{Lost: map[string]*result.Failure{}}})
	return run, cmp.Or(err, ctx.Err())
}

func (d *drillRun) plan(ctx workflow.Context) error {
	if d.in.Plan != nil {
		d.Plan = *d.in.Plan
		return nil
	}
	return workflow.ExecuteActivity(planStep.on(ctx, ""), home.PlanDrill, d.in.Options).Get(ctx, &d.Plan)
}

// lockName is empty for the drills that have no schedule. They share one job's name, and need not wait for each other.
func (d *drillRun) lockName() string {
	if d.Plan.Job == stamp.Drill {
		return ""
	}
	return d.Plan.Job
}

func (d *drillRun) runCases(ctx workflow.Context) {
	d.Interrupted, _ = within(ctx, d.Plan.Deadline, d.runAll)
}

func (d *drillRun) runAll(ctx workflow.Context) {
	s := caseStep
	s.timeout = d.Plan.Deadline + time.Minute
	cases := d.Plan.Cases
	eachCase(ctx, len(cases), func() int { return maxOpenCases }, func(i int) workflow.Future {
		return workflow.ExecuteActivity(s.on(ctx, cases[i].ID), box.DrillCase, d.Plan.Task(cases[i]))
	}, func(i int, ended workflow.Future) {
		if failure := s.failed(ended.Get(ctx, nil)); failure != nil {
			d.Lost[cases[i].ID] = failure
		}
	})
}

func (d *drillRun) report(ctx workflow.Context) (run Run, err error) {
	d.Warnings = cleanUp(ctx, d.Plan.ID)
	err = workflow.ExecuteActivity(reportStep.on(ctx, ""), home.ReportDrill, d.Ending).Get(ctx, &run)
	return run, err
}

func (d *drillRun) delivery() activities.Delivery {
	request := activities.Delivery{Job: cmp.Or(d.Plan.Job, d.in.Job, stamp.Drill), Run: d.Plan.ID}
	if d.in.Plan != nil {
		// A drill keeps no issues.
		request.Manual = &Audience{Slack: d.in.Audience.Slack, Others: d.in.Audience.Others}
	}
	return request
}
