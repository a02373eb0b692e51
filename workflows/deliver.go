package workflows

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/hookcanary/hookcanary/activities"
	"github.com/hookcanary/hookcanary/internal/deliver/news"
	"github.com/hookcanary/hookcanary/internal/ops/schedule"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/stamp"
)

var (
	stampStep     = step{name: "stamp", timeout: time.Minute, tries: 3}
	slackStep     = step{name: "post to Slack", timeout: 2 * time.Minute, tries: 15}
	issuesStep    = step{name: "update GitHub's issues", timeout: 10 * time.Minute, tries: 15}
	heartbeatStep = step{name: "heartbeat", timeout: 2 * time.Minute, tries: 6}
)

// Somebody is waiting for a manual run.
const manualTries = 4

// deliver stamps a run's exit and tells of it. A delivery that fails goes into the stamp, and changes no result.
// The context must outlive a cancel.
func deliver(ctx workflow.Context, d activities.Delivery) activities.Delivery {
	_ = workflow.ExecuteActivity(stampStep.on(ctx, d.Job), home.Stamp, d).Get(ctx, nil)
	slack, issues := d.Manual == nil || d.Manual.Slack, d.Crash == nil && (d.Manual == nil || d.Manual.GitHub)
	send := func(s step, activity any) {
		if d.Manual != nil {
			s.tries = manualTries
		}
		if failure := s.failed(workflow.ExecuteActivity(s.on(ctx, ""), activity, d).Get(ctx, nil)); failure != nil {
			d.Undelivered = append(d.Undelivered, failure.Message)
		}
	}
	if slack {
		send(slackStep, home.PostSlack)
	}
	if issues {
		send(issuesStep, home.TrackIssues)
	}
	if slack || issues {
		_ = workflow.ExecuteActivity(stampStep.on(ctx, "deliveries"), home.Stamp, d).Get(ctx, nil)
	}
	return d
}

// deliver tells how the leg ended. A crash is the step that left it with no report, if one did.
func (c *canaryRun) deliver(ctx workflow.Context, in CanaryInput, crash *result.Failure) activities.Delivery {
	d := activities.Delivery{Job: schedule.StampOf(stamp.Canary, result.Channel(in.Channel)), Run: workflow.GetInfo(ctx).WorkflowExecution.ID, Crash: crash}
	if c.Plan.ID != "" {
		d.Job, d.Run, d.Project = schedule.StampOf(stamp.Canary, c.Plan.Channel), c.Plan.ID, c.Plan.Project
	}
	if in.Plan != nil {
		d.Manual = new(news.Audience)
		// Whoever pressed Ctrl-C knows, and does not want to wait.
		if ctx.Err() == nil {
			d.Manual = &in.Audience
		}
	}
	after, _ := workflow.NewDisconnectedContext(ctx)
	return deliver(after, d)
}
