package workflows

import (
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/hookcanary/hookcanary/activities"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/canary/bisect"
	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/canary/trial"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

var (
	releasesStep = step{name: "list releases", queue: resolveStep.queue, timeout: 5 * time.Minute, tries: 4}
	suspectsStep = step{name: "choose bisects", timeout: time.Minute, tries: 3}
	explainStep  = step{name: "add findings", timeout: 5 * time.Minute, tries: 3}
)

// BisectInput starts a bisect. With no Order, the worker makes one from its own config and the options:
// {"cli": "codex:untrusted", "good": "0.124.0", "bad": "0.132.0"}.
type BisectInput struct {
	bisect.Options
	Order *bisect.Order `json:"order,omitempty"`
}

type bisector struct {
	canaryRun
	order  bisect.Order
	search *bisect.Search
}

// Bisect finds the first bad release between two. Each release that it tries is a Probe, and a row of its report.
// It fails only if the harness does.
func Bisect(ctx workflow.Context, in BisectInput) (BisectResult, error) {
	ctx = withStatus(ctx)
	b := &bisector{}
	if in.Order != nil {
		b.order = *in.Order
	} else if err := workflow.ExecuteActivity(planStep.on(ctx, ""), home.PlanBisect, in.Options).Get(ctx, &b.order); err != nil {
		return result.Bisect{}, err
	}
	b.Lost = map[string]string{}
	b.attempt(ctx, b.order.Timeouts, b.steps)
	b.conclude()

	after, _ := workflow.NewDisconnectedContext(ctx)
	b.Warnings = cleanUp(after, b.Plan.ID)
	if err := workflow.ExecuteActivity(reportStep.on(after, ""), home.Report, b.Ending).Get(after, nil); err != nil {
		return *b.Bisect, err
	}
	if b.Failure != nil {
		return *b.Bisect, temporal.NewNonRetryableApplicationError(b.Failure.Message, b.Failure.Step, nil)
	}
	return *b.Bisect, ctx.Err()
}

func (b *bisector) steps(ctx workflow.Context) *result.Failure {
	o := &b.order
	if !o.Pinned {
		if err := workflow.ExecuteActivity(buildStep.on(ctx, o.Guard.Name), box.BuildGuard, o.Common).Get(ctx, &o.Guard); err != nil {
			return buildStep.failed(err)
		}
	}
	var image string
	if err := workflow.ExecuteActivity(prepareStep.on(ctx, o.Case.Base), box.PrepareSandbox, o.ID, o.Case.Base).Get(ctx, &image); err != nil {
		return prepareStep.failed(err)
	}
	var between []string
	if err := workflow.ExecuteActivity(releasesStep.on(ctx, o.Case.Label()), box.Releases, *o).Get(ctx, &between); err != nil {
		return releasesStep.failed(err)
	}
	b.search = bisect.Begin(*o, between)
	for next := b.search.Next(); next != nil && ctx.Err() == nil; next = b.search.Next() {
		b.try(ctx, image, next)
	}
	return nil
}

func (b *bisector) try(ctx workflow.Context, image string, versions []string) {
	workflow.SetCurrentDetails(ctx, fmt.Sprintf("Trying %v, after %d others.", versions, len(b.Plan.Cases)))
	status := statusOf(ctx)
	status.Step, status.Cases = "run the cases", status.Cases+len(versions)
	var children []workflow.Future
	for _, version := range versions {
		task := b.order.Task
		task.Case = b.order.CaseOf(version)
		b.Plan.Cases = append(b.Plan.Cases, task.Case)
		children = append(children, startProbe(ctx, ProbeInput{State: trial.State{Task: task, Image: image}}))
	}
	for i, version := range versions {
		row, err := rowOf(ctx, children[i])
		if err != nil {
			b.Lost[b.order.CaseOf(version).ID] = judgeStep.failed(err).Message
		}
		b.search.Note(version, row)
		status.Done++
	}
}

// conclude fills in the plan with the releases that were tried, and works out the finding.
func (b *bisector) conclude() {
	b.Plan.Common, b.Plan.Profiles = b.order.Common, map[string]profile.Profile{b.order.Case.Label(): b.order.Profile}
	slices.SortFunc(b.Plan.Cases, func(x, y plan.Case) int { return b.order.Profile.Install.Numbering().Compare(x.Pin, y.Pin) })
	switch {
	case b.Failure != nil:
		b.Bisect = new(b.order.Nothing(b.Failure.Error()))
	case b.search == nil:
		b.Bisect = new(b.order.Nothing(b.Interrupted))
	default:
		b.Bisect = new(b.search.Finding(b.Interrupted))
	}
}

// bisectBreaks bisects each CLI that broke on the stable leg, and posts the findings as a second message.
// Nothing here changes the leg's result.
func (c *canaryRun) bisectBreaks(ctx workflow.Context, run result.Run, delivered activities.Delivery) {
	if ctx.Err() != nil || run.Channel != result.Stable || !slices.ContainsFunc(run.CLIs, func(row result.CLI) bool { return row.Change == result.Broke }) {
		return
	}
	var orders []bisect.Order
	if workflow.ExecuteActivity(suspectsStep.on(ctx, ""), home.Suspects, c.Plan).Get(ctx, &orders) != nil || len(orders) == 0 {
		return
	}
	statusOf(ctx).Step = "bisect"
	var children []workflow.Future
	for _, order := range orders {
		children = append(children, workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
			WorkflowID: order.ID, StaticSummary: fmt.Sprintf("bisect of %s from %s to %s", order.Case.Label(), order.Good, order.Bad),
			WaitForCancellation: true, ParentClosePolicy: enums.PARENT_CLOSE_POLICY_REQUEST_CANCEL,
		}), Bisect, BisectInput{Order: &order}))
	}
	findings := make([]result.Bisect, len(orders))
	for i, child := range children {
		if failure := releasesStep.failed(child.Get(ctx, &findings[i])); failure != nil {
			findings[i] = orders[i].Nothing(failure.Message)
		}
	}
	if ctx.Err() == nil && workflow.ExecuteActivity(explainStep.on(ctx, ""), home.Explain, run.ID, findings).Get(ctx, nil) == nil {
		delivered.Findings = true
		after, _ := workflow.NewDisconnectedContext(ctx)
		deliver(after, delivered)
	}
}
