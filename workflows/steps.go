package workflows

import (
	"cmp"
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/hookcanary/hookcanary/activities"
	"github.com/hookcanary/hookcanary/internal/ops/queue"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// These stay nil. Their method values, such as home.Plan, name the activities without strings.
var (
	home *activities.Home
	box  *activities.Sandbox
)

// step is how one kind of activity is run.
type step struct {
	// name is shown in the UI, and is the reason of the ERROR if the step fails.
	name string
	// queue derives the task queue from the workflow's. Nil is the workflow's own.
	queue   func(string) string
	timeout time.Duration
	tries   int32
	// total limits all the tries and the waits between them. Zero leaves that to the run's deadline.
	total time.Duration
	// priority is from 1, which goes first, to 5. Zero is the middle.
	priority int
	// host, if set, is the one Docker host that is to take the step.
	host string
}

// The steps. Builds, installs and launches report their stages, and are stopped much sooner if one is stuck.
var (
	planStep       = step{name: "plan", timeout: 10 * time.Minute, tries: 3}
	buildStep      = step{name: "build guard", queue: queue.Sandbox, timeout: 6 * time.Hour, tries: 5}
	prepareStep    = step{name: "prepare sandbox", queue: queue.Sandbox, timeout: 30 * time.Minute, tries: 5}
	resolveStep    = step{name: "resolve", queue: queue.Sandbox, timeout: 5 * time.Minute, tries: 4}
	gateStep       = step{name: "gate", timeout: time.Minute, tries: 4}
	resolveAllStep = step{name: "resolve all", queue: queue.Sandbox, timeout: time.Minute, tries: 1}
	gateAllStep    = step{name: "gate all", timeout: time.Minute, tries: 1}
	installStep    = step{name: "install", queue: queue.Sandbox, timeout: 6 * time.Hour, tries: 3}
	launchStep     = step{name: "launch", queue: queue.Launch, timeout: 6 * time.Hour, tries: 5}
	judgeStep      = step{name: "judge", timeout: time.Minute, tries: 4}
	cleanUpStep    = step{name: "clean up", queue: queue.Sandbox, timeout: 2 * time.Minute, tries: 4, total: 5 * time.Minute}
	reportStep     = step{name: "report", timeout: 5 * time.Minute, tries: 6}
)

// The worker sends heartbeats for every activity, so this is how long a lost worker goes unnoticed.
const heartbeatTimeout = 20 * time.Second

// on returns a context that runs activities as this step, and makes the step the workflow's status. The subject, which
// may be empty, follows the step's name in the web UI.
func (s step) on(ctx workflow.Context, subject string) workflow.Context {
	options := workflow.ActivityOptions{
		Summary: s.name, TaskQueue: workflow.GetInfo(ctx).TaskQueueName, Priority: temporal.Priority{PriorityKey: s.priority},
		StartToCloseTimeout: s.timeout, ScheduleToCloseTimeout: s.total, HeartbeatTimeout: heartbeatTimeout,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: 2 * time.Second, MaximumInterval: 30 * time.Second, MaximumAttempts: s.tries},
		// Otherwise the clean-up could run before a cancelled step has stopped making containers.
		WaitForCancellation: true,
	}
	if subject != "" {
		options.Summary += " " + subject
	}
	statusOf(ctx).Step = options.Summary
	if s.queue != nil {
		options.TaskQueue = s.queue(options.TaskQueue)
	}
	if s.host != "" {
		options.TaskQueue, options.ScheduleToStartTimeout = queue.Host(s.host), hostTimeout
	}
	return workflow.WithActivityOptions(ctx, options)
}

// failed describes the step's error without Temporal's wrapping, or returns nil if there is none.
func (s step) failed(err error) *result.Failure {
	var application *temporal.ApplicationError
	var timeout *temporal.TimeoutError
	switch {
	case err == nil:
		return nil
	case errors.As(err, &timeout):
		return &result.Failure{Step: s.name, Message: "its worker was lost, or did not finish in time (" + timeout.TimeoutType().String() + ")"}
	case errors.As(err, &application):
		return &result.Failure{Step: cmp.Or(application.Type(), s.name), Message: application.Message()}
	}
	return &result.Failure{Step: s.name, Message: err.Error()}
}
