package workflows

import (
	"errors"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/hookcanary/hookcanary/activities"
	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/drill"
	"github.com/hookcanary/hookcanary/internal/ops/schedule"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/stamp"
)

var (
	// Nothing can be run or reported without it, so it waits for as long as that takes.
	beginStep = step{name: "begin", timeout: time.Minute}
	endStep   = step{name: "end", timeout: time.Minute, tries: 3}
)

// The workflow of each job. All take an empty input.
var workflowOf = map[string]string{stamp.Canary: "Canary", stamp.DocsAudit: "DocsAudit", stamp.Translate: "Translate"}

// Scheduled is what a schedule starts. It runs each leg of the job as a child, and speaks for a child that could not:
// one that was terminated, panicked, or found no worker.
func Scheduled(ctx workflow.Context, job schedule.Job) error {
	after, _ := workflow.NewDisconnectedContext(ctx)
	var shift activities.Shift
	if err := workflow.ExecuteActivity(beginStep.on(ctx, job.Name), home.Begin, job.Name).Get(ctx, &shift); err != nil {
		return err
	}
	var failures []error
	for _, leg := range shift.Legs {
		if ctx.Err() != nil {
			break
		}
		started := workflow.Now(ctx)
		finished, err := runLeg(ctx, shift, leg, "")
		// Only downtime takes a leg this far past its deadline. The schedule skips its times while this workflow is
		// open, so the missed run is made up for here.
		if !finished && ctx.Err() == nil && workflow.Now(ctx).Sub(started) > shift.Deadline+schedule.Margin {
			_, err = runLeg(ctx, shift, leg, "again")
		}
		failures = append(failures, err)
	}
	failure := errors.Join(failures...)
	var undelivered []string
	if failure == nil && ctx.Err() == nil {
		if lost := heartbeatStep.failed(workflow.ExecuteActivity(heartbeatStep.on(after, ""), home.Heartbeat, shift).Get(after, nil)); lost != nil {
			undelivered = append(undelivered, lost.Message)
		}
	}
	err := workflow.ExecuteActivity(endStep.on(after, job.Name), home.End, shift, undelivered).Get(after, nil)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return errors.Join(failure, err)
}

// runLeg reports whether the leg came to its own end, and returns the error of a leg whose harness failed.
func runLeg(ctx workflow.Context, shift activities.Shift, leg result.Channel, suffix string) (finished bool, err error) {
	id := strings.Join(strings.Fields(workflow.GetInfo(ctx).WorkflowExecution.ID+" "+string(leg)+" "+suffix), "-")
	var input []any
	if shift.Job == stamp.Canary {
		input = append(input, CanaryInput{Options: plan.Options{Channel: string(leg)}})
	} else {
		id += "-run"
	}
	child := workflowOf[shift.Job]
	if drill.IsJob(shift.Job) {
		child, input = "Drill", append(input, DrillInput{Options: drill.Options{Job: shift.Job}})
	}
	var outcome struct {
		Interrupted bool `json:"interrupted"`
	}
	err = workflow.ExecuteChildWorkflow(workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID: id, TaskQueue: shift.Queue, StaticSummary: strings.TrimSpace("scheduled " + shift.Job + " " + string(leg)),
		// This is behind the child's own deadline, and leaves time to wait for a manual run first.
		WorkflowExecutionTimeout: 2 * (shift.Deadline + schedule.Margin),
		WaitForCancellation:      true, ParentClosePolicy: enums.PARENT_CLOSE_POLICY_REQUEST_CANCEL,
	}), child, input...).Get(ctx, &outcome)
	if crash := unannounced(err); crash != nil {
		after, _ := workflow.NewDisconnectedContext(ctx)
		deliver(after, activities.Delivery{Job: schedule.StampOf(shift.Job, leg), Run: id, Crash: crash})
	}
	return err == nil && !outcome.Interrupted, err
}

// unannounced describes a child's end unless the child returned, in which case it has done its own telling.
func unannounced(err error) *result.Failure {
	if err == nil {
		return nil
	}
	// The child's own error is the first cause. Deeper ones are those of its activities.
	switch cause := errors.Unwrap(err).(type) { //nolint:errorlint
	case *temporal.ActivityError, *temporal.CanceledError:
		return nil
	case *temporal.ApplicationError:
		// A job's own errors are final. The SDK's, for a panic or a history that this build cannot replay, are not.
		if cause.NonRetryable() {
			return nil
		}
		return &result.Failure{Step: "workflow", Message: cause.Error()}
	case *temporal.TerminatedError:
		return &result.Failure{Step: "workflow", Message: "the workflow was terminated"}
	case *temporal.TimeoutError:
		return &result.Failure{Step: "workflow", Message: "the workflow did not end by itself: its worker was down, or there is none"}
	case nil:
		return &result.Failure{Step: "workflow", Message: err.Error()}
	default:
		return &result.Failure{Step: "workflow", Message: cause.Error()}
	}
}
