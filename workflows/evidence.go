package workflows

import (
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/hookcanary/hookcanary/activities"
	"github.com/hookcanary/hookcanary/internal/canary"
	"github.com/hookcanary/hookcanary/internal/canary/trial"
	"github.com/hookcanary/hookcanary/internal/deliver/notify"
	"github.com/hookcanary/hookcanary/internal/ops/schedule"
	"github.com/hookcanary/hookcanary/internal/record/stamp"
	"github.com/hookcanary/hookcanary/internal/record/transfer"
)

var storeStep = step{name: "store evidence", timeout: 2 * time.Minute, tries: 4}

// Evidence hands one parcel from a sandbox worker to the home worker. It is a workflow of its own, and not a step's
// result, so that the evidence of a try that fails arrives too, and so that a run's history stays small.
// Its success is the acknowledgement that the sandbox worker waits for.
func Evidence(ctx workflow.Context, parcel transfer.Parcel) error {
	var late []trial.State
	if err := workflow.ExecuteActivity(storeStep.on(ctx, ""), home.Store, parcel).Get(ctx, &late); err != nil {
		return err
	}
	for _, state := range late {
		err := workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
			WorkflowID: state.ID, StaticSummary: "a FAIL of " + state.Case.ID + " that arrived late",
			ParentClosePolicy: enums.PARENT_CLOSE_POLICY_ABANDON, WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE_FAILED_ONLY,
		}), LateFailure, state).GetChildWorkflowExecution().Get(ctx, nil)
		if err != nil && !temporal.IsWorkflowExecutionAlreadyStartedError(err) {
			return err
		}
	}
	return nil
}

// LateFailure reports a FAIL that a lost sandbox worker sent when it came back, after another host had redone its case.
// The first run's report is sealed, so the FAIL becomes a run of its own, which follows it in the ledger.
func LateFailure(ctx workflow.Context, state trial.State) error {
	d := activities.Delivery{Job: schedule.StampOf(stamp.Canary, state.Channel), Run: state.ID, Project: state.Project}
	if !state.Case.Ledgered {
		d.Manual = new(notify.Audience)
	}
	err := exclusive(ctx, d.Job)
	if err == nil {
		err = workflow.ExecuteActivity(reportStep.on(ctx, state.Case.ID), home.Judge, state).Get(ctx, nil)
	}
	if err == nil {
		err = workflow.ExecuteActivity(reportStep.on(ctx, ""), home.Report, canary.LateEnding(state)).Get(ctx, nil)
	}
	d.Crash = reportStep.failed(err)
	after, _ := workflow.NewDisconnectedContext(ctx)
	deliver(after, d)
	return err
}
