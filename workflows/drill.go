package workflows

import (
	"cmp"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/hookcanary/hookcanary/activities"
	"github.com/hookcanary/hookcanary/internal/deliver/news"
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
	// Audience is whom a run with a Plan tells. One without tells all whom the worker can.
	Audience news.Audience `json:"audience,omitzero"`
}

type driller struct{ runner.Ending }

// Drill runs each case of a drill, cleans up, and reports. It fails only if the harness does; verdicts are its result.
func Drill(ctx workflow.Context, in DrillInput) (result.Run, error) {
	d := &driller{runner.Ending{Lost: map[string]*result.Failure{}}}
	if in.Plan != nil {
		d.Plan = *in.Plan
	} else if err := workflow.ExecuteActivity(planStep.on(ctx, ""), home.PlanDrill, in.Options).Get(ctx, &d.Plan); err != nil {
		d.deliver(ctx, in, planStep.failed(err))
		return result.Run{}, err
	}
	// Drills that have no schedule share one job's name, and need not wait for each other.
	if d.Plan.Job != stamp.Drill {
		if err := exclusive(ctx, d.Plan.Job); err != nil {
			d.deliver(ctx, in, &result.Failure{Step: "wait for its turn", Message: err.Error()})
			return result.Run{}, err
		}
	}
	d.Interrupted, _ = within(ctx, d.Plan.Deadline, d.runAll)

	after, _ := workflow.NewDisconnectedContext(ctx)
	d.Warnings = cleanUp(after, d.Plan.ID)
	var run result.Run
	err := workflow.ExecuteActivity(reportStep.on(after, ""), home.ReportDrill, d.Ending).Get(after, &run)
	d.deliver(ctx, in, reportStep.failed(err))
	return run, cmp.Or(err, ctx.Err())
}

func (d *driller) runAll(ctx workflow.Context) {
	s := caseStep
	s.timeout = d.Plan.Deadline + time.Minute
	cases := d.Plan.Cases
	eachCase(ctx, len(cases), func(i int) workflow.Future {
		return workflow.ExecuteActivity(s.on(ctx, cases[i].ID), box.DrillCase, d.Plan.Task(cases[i]))
	}, func(i int, ended workflow.Future) {
		if failure := s.failed(ended.Get(ctx, nil)); failure != nil {
			d.Lost[cases[i].ID] = failure
		}
	})
}

// deliver tells how the drill ended. A crash is the step that left it with no report, if one did.
func (d *driller) deliver(ctx workflow.Context, in DrillInput, crash *result.Failure) {
	delivery := activities.Delivery{
		Job: cmp.Or(d.Plan.Job, in.Job, stamp.Drill), Run: cmp.Or(d.Plan.ID, workflow.GetInfo(ctx).WorkflowExecution.ID), Crash: crash,
	}
	if in.Plan != nil {
		// Whoever pressed Ctrl-C knows, and does not want to wait.
		delivery.Manual = &news.Audience{Slack: in.Audience.Slack && ctx.Err() == nil}
	}
	after, _ := workflow.NewDisconnectedContext(ctx)
	deliver(after, delivery)
}
