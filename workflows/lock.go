package workflows

import (
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/hookcanary/hookcanary/internal/ops/queue"
)

// lockStep is no activity. It names the failure of a run that could not get its lock.
var lockStep = step{name: "wait for its turn"}

// Lock is a mutex for its parent workflow: Temporal allows only one open workflow for each ID, and cancels this one
// however the parent ends.
func Lock(ctx workflow.Context) error {
	ctx.Done().Receive(ctx, nil)
	return nil
}

// exclusive waits until no other run holds the name, which this workflow then holds until it ends. The wait needs no
// limit, since the holder has a deadline. Without `serve`, the work dir's own lock already keeps runs apart.
// An empty name takes no lock.
func exclusive(ctx workflow.Context, name string) error {
	if name == "" || !queue.Served(workflow.GetInfo(ctx).TaskQueueName) {
		return nil
	}
	statusOf(ctx).Step = lockStep.name
	// A cancel must not let go of the lock before the clean-up and the report are done.
	held, _ := workflow.NewDisconnectedContext(ctx)
	held = workflow.WithChildOptions(held, workflow.ChildWorkflowOptions{
		WorkflowID: "lock-" + name, TaskQueue: queue.Default, StaticSummary: "keeps other runs of " + name + " waiting",
		ParentClosePolicy: enums.PARENT_CLOSE_POLICY_REQUEST_CANCEL,
	})
	for waited := time.Duration(0); ; {
		err := workflow.ExecuteChildWorkflow(held, Lock).GetChildWorkflowExecution().Get(held, nil)
		if !temporal.IsWorkflowExecutionAlreadyStartedError(err) {
			workflow.SetCurrentDetails(ctx, "")
			return err
		}
		workflow.SetCurrentDetails(ctx, "Waiting for another run of "+name+" to end.")
		// Asking less often as time passes keeps the history short.
		pause := max(time.Second, waited/10)
		if err := workflow.Sleep(ctx, pause); err != nil {
			return err
		}
		waited += pause
	}
}
