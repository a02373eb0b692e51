package workflows

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/record/stamp"
)

var lookStep = step{name: "look for releases", timeout: 10 * time.Minute, tries: 4}

// WatchInput names the leg to watch; by default, stable.
type WatchInput struct {
	Channel Channel `json:"channel,omitempty"`
}

// watchRun is a canary run that was planned before it began.
type watchRun struct {
	*canaryRun
	unplanned error
}

func (w watchRun) plan(workflow.Context) error { return w.unplanned }

// Watch asks the registry for the releases that are new on one leg, and runs the canary on those alone. With none, its
// result is empty.
func Watch(ctx workflow.Context, in WatchInput) (Run, error) {
	ctx = withStatus(ctx)
	w := watchRun{canaryRun: newCanaryRun(stamp.Watch, CanaryInput{Options: CanaryOptions{Channel: string(in.Channel)}})}
	w.unplanned = workflow.ExecuteActivity(lookStep.on(ctx, ""), home.PlanWatch, plan.Options{Channel: string(in.Channel)}).Get(ctx, &w.Plan)
	if w.unplanned == nil && len(w.Plan.Cases) == 0 {
		return Run{}, nil
	}
	return w.run(ctx, w)
}
