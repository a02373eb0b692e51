package workflows

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/hookcanary/hookcanary/internal/news"
	"github.com/hookcanary/hookcanary/internal/plan"
	"github.com/hookcanary/hookcanary/internal/result"
	"github.com/hookcanary/hookcanary/internal/schedule"
	"github.com/hookcanary/hookcanary/internal/stamp"
	"github.com/hookcanary/hookcanary/internal/trial"
)

// More open children than this would only wait for a launch slot, and hold memory meanwhile.
const maxOpenCases = 24

// CanaryInput starts one leg. With no Plan, the worker makes one from its own config and the options, all of
// which may be empty: {"force": true, "channel": "beta", "clis": ["codex"], "probes": ["shell"]}.
type CanaryInput struct {
	plan.Options
	Plan *plan.Plan `json:"plan,omitempty"`
	// Audience is whom a run with a Plan tells. One without tells all whom the worker can.
	Audience news.Audience `json:"audience,omitzero"`
}

type canary struct {
	trial.Ending
	// images are the sandbox images' IDs, by base.
	images map[string]string
}

// Canary is the main job: build the guard, prepare the sandbox, probe each CLI in a child workflow, clean up, and
// report. It fails only if the harness does; verdicts are its result.
func Canary(ctx workflow.Context, in CanaryInput) (result.Run, error) {
	c := &canary{Ending: trial.Ending{Lost: map[string]string{}}, images: map[string]string{}}
	if in.Plan != nil {
		c.Plan = *in.Plan
	} else if err := workflow.ExecuteActivity(planStep.on(ctx, ""), home.Plan, in.Options).Get(ctx, &c.Plan); err != nil {
		c.deliver(ctx, in, planStep.failed(err))
		return result.Run{}, err
	}
	if err := exclusive(ctx, schedule.StampOf(stamp.Canary, c.Plan.Channel)); err != nil {
		c.deliver(ctx, in, &result.Failure{Step: "wait for its turn", Message: err.Error()})
		return result.Run{}, err
	}
	deadline := c.Plan.Timeouts.Run.Or(schedule.CanaryDeadline)
	limited, stop := withDeadline(ctx, deadline)
	c.Failure = c.steps(limited)
	switch c.Late = stop(); {
	case c.Late:
		c.Failure, c.Interrupted = nil, fmt.Sprintf("the run passed its deadline of %s", deadline)
	case ctx.Err() != nil:
		c.Failure, c.Interrupted = nil, "the run was cancelled"
	}

	after, _ := workflow.NewDisconnectedContext(ctx)
	c.cleanUp(after)
	var run result.Run
	err := workflow.ExecuteActivity(reportStep.on(after, ""), home.Report, c.Ending).Get(after, &run)
	told := c.deliver(ctx, in, reportStep.failed(err))
	if err != nil {
		return run, err
	}
	c.bisectBreaks(ctx, run, told)
	if run.Failure != nil {
		return run, temporal.NewNonRetryableApplicationError(run.Failure.Message, run.Failure.Step, nil)
	}
	return run, ctx.Err()
}

func (c *canary) steps(ctx workflow.Context) *result.Failure {
	if err := workflow.ExecuteActivity(buildStep.on(ctx, c.Plan.Guard.Name), box.BuildGuard, c.Plan.Common).Get(ctx, &c.Plan.Guard); err != nil {
		return buildStep.failed(err)
	}
	var failure *result.Failure
	for _, each := range c.Plan.Cases {
		if _, tried := c.images[each.Base]; !tried {
			var image string
			err := workflow.ExecuteActivity(prepareStep.on(ctx, each.Base), box.PrepareSandbox, c.Plan.ID, each.Base).Get(ctx, &image)
			c.images[each.Base], failure = image, prepareStep.failed(err)
		}
	}
	// In a matrix, an image that fails costs only its own cases, which meet the same error.
	if failure != nil && len(c.images) == 1 {
		return failure
	}
	c.probeAll(ctx)
	return nil
}

func (c *canary) probeAll(ctx workflow.Context) {
	cases := slices.Clone(c.Plan.Cases)
	slices.SortStableFunc(cases, func(a, b plan.Case) int {
		return cmp.Compare(c.Plan.Profiles[b.Label()].Seconds, c.Plan.Profiles[a.Label()].Seconds)
	})
	children, open, done := workflow.NewSelector(ctx), 0, 0
	for i, each := range cases {
		if open == maxOpenCases {
			children.Select(ctx)
		}
		if ctx.Err() != nil {
			break
		}
		open++
		input := ProbeInput{State: trial.State{Task: c.Plan.Task(each), Image: c.images[each.Base]}, Priority: 1 + 5*i/len(cases)}
		children.AddFuture(startProbe(ctx, input), func(child workflow.Future) {
			open, done = open-1, done+1
			workflow.SetCurrentDetails(ctx, fmt.Sprintf("%d of %d CLIs are done.", done, len(cases)))
			if _, err := rowOf(ctx, child); err != nil {
				c.Lost[each.ID] = judgeStep.failed(err).Message
			}
		})
	}
	for open > 0 {
		children.Select(ctx)
	}
}

// cleanUp undoes every step at once, since all that they make carries the run's label.
func (c *canary) cleanUp(ctx workflow.Context) {
	if err := workflow.ExecuteActivity(cleanUpStep.on(ctx, ""), box.CleanUp, c.Plan.ID).Get(ctx, nil); err != nil {
		c.Warnings = append(c.Warnings, "the clean-up failed, and is left to the next start: "+cleanUpStep.failed(err).Message)
	}
}

func startProbe(ctx workflow.Context, in ProbeInput) workflow.Future {
	return workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID: in.ID + "-" + in.Case.ID, StaticSummary: fmt.Sprintf("%s on the %s leg", in.Case.ID, in.Channel),
		WaitForCancellation: true, ParentClosePolicy: enums.PARENT_CLOSE_POLICY_REQUEST_CANCEL,
	}), Probe, in)
}

// rowOf waits for a Probe, and returns its row whether or not that is green.
func rowOf(ctx workflow.Context, child workflow.Future) (row result.CLI, err error) {
	var failed *temporal.ApplicationError
	if err = child.Get(ctx, &row); errors.As(err, &failed) && failed.HasDetails() {
		err = failed.Details(&row)
	}
	return row, err
}
