package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/hookcanary/hookcanary/internal/canary/releases"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/stamp"
)

var nextPartStep = step{name: "choose releases", timeout: 5 * time.Minute, tries: 4}

// ReleasesInput starts a Releases. With no Order, the worker makes one from its own config and the options:
// {"cli": "codex", "since": "0.124.0"}.
type ReleasesInput struct {
	releases.Options
	Order *releases.Order `json:"order,omitempty"`
}

type releasesRun struct{ releases.Order }

// Releases gives each release of a CLI a verdict, and probes those that have none under today's fingerprint. It probes
// them in parts. Each part is a run with its own report and deadline, after which the workflow continues as new, so its
// history stays short however many releases there are. It fails only if the harness does.
func Releases(ctx workflow.Context, in ReleasesInput) (found ReleasesResult, err error) {
	ctx = withStatus(ctx)
	var r releasesRun
	if in.Order != nil {
		r.Order = *in.Order
	} else if err := workflow.ExecuteActivity(planStep.on(ctx, ""), home.PlanReleases, in.Options).Get(ctx, &r.Order); err != nil {
		return found, err
	}
	after, _ := workflow.NewDisconnectedContext(ctx)
	if r.Image == "" {
		r.Failure = r.prepare(ctx)
		if r.Failure != nil {
			cleanUp(after, r.ID)
		}
	}
	if r.Failure == nil {
		r.Failure = r.probePart(ctx)
	}
	if ctx.Err() != nil {
		r.Failure, r.Interrupted = nil, "it was cancelled"
	}
	if r.Failure == nil && r.Interrupted == "" && r.Next < len(r.Versions) {
		return found, workflow.NewContinueAsNewError(ctx, Releases, ReleasesInput{Order: &r.Order})
	}
	if err := workflow.ExecuteActivity(reportStep.on(after, ""), home.ReportReleases, r.Order).Get(after, &found); err != nil {
		return found, err
	}
	if r.Failure != nil {
		return found, temporal.NewNonRetryableApplicationError(r.Failure.Message, r.Failure.Step, nil)
	}
	return found, ctx.Err()
}

// prepare pins the guard and the image, on which the fingerprints depend.
func (r *releasesRun) prepare(ctx workflow.Context) *result.Failure {
	if err := workflow.ExecuteActivity(buildStep.on(ctx, r.Guard.Name), box.BuildGuard, r.Common).Get(ctx, &r.Guard); err != nil {
		return buildStep.failed(err)
	}
	return prepareStep.failed(workflow.ExecuteActivity(prepareStep.on(ctx, r.Case.Base), box.PrepareSandbox, r.ID, r.Case.Base).Get(ctx, &r.Image))
}

func (r *releasesRun) probePart(ctx workflow.Context) *result.Failure {
	var part releases.Part
	if err := workflow.ExecuteActivity(nextPartStep.on(ctx, r.Case.Label()), home.NextReleases, r.Order).Get(ctx, &part); err != nil {
		return nextPartStep.failed(err)
	}
	if r.Next = part.Next; len(part.Versions) == 0 {
		return nil
	}
	r.Parts++
	c := newCanaryRun(stamp.Canary, CanaryInput{})
	c.Plan, c.images[r.Case.Base] = r.PlanOf(part, workflow.Now(ctx)), r.Image
	c.attempt(ctx, r.Timeouts, func(ctx workflow.Context) *result.Failure {
		c.probeAll(ctx)
		return nil
	})
	after, _ := workflow.NewDisconnectedContext(ctx)
	r.Interrupted = c.Interrupted
	_, err := c.report(after)
	return reportStep.failed(err)
}
