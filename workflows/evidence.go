package workflows

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/hookcanary/hookcanary/internal/courier"
)

var storeStep = step{name: "store evidence", timeout: 2 * time.Minute, tries: 4}

// Evidence hands one parcel from a sandbox worker to the home worker. It is a workflow of its own, and not a step's
// result, so that the evidence of a try that fails arrives too, and so that a run's history stays small.
func Evidence(ctx workflow.Context, parcel courier.Parcel) error {
	return workflow.ExecuteActivity(storeStep.on(ctx, ""), home.Store, parcel).Get(ctx, nil)
}
