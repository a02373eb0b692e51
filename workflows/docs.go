package workflows

import (
	"context"
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/hookcanary/hookcanary/activities"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/stamp"
)

// The long timeouts are only a backstop, since the run's deadline ends those steps first.
var (
	checkOutStep  = step{name: "check out", timeout: time.Hour, tries: 5}
	auditStep     = step{name: "audit", timeout: time.Hour, tries: 3}
	translateStep = step{name: "translate", timeout: 30 * 24 * time.Hour, tries: 6}
	pushStep      = step{name: "push", timeout: 2 * time.Hour, tries: 6}
	proposeStep   = step{name: "open the pull request", timeout: 10 * time.Minute, tries: 10}
)

type docsStep struct {
	step
	activity func(context.Context, activities.DocsRun) (activities.DocsRun, error)
}

// DocsAudit audits the docs that the worker's config names, posts the result, and updates the tracking issue. It fails only
// if the audit could not be made.
func DocsAudit(ctx workflow.Context) (activities.DocsRun, error) {
	return docsJob(ctx, stamp.DocsAudit, docsStep{checkOutStep, home.CheckOutDocs}, docsStep{auditStep, home.AuditDocs})
}

// Translate translates the docs that the worker's config names, and opens or updates one pull request. It fails if a page is
// left untranslated, once it has published the others. Its history has the same length for any number of pages.
func Translate(ctx workflow.Context) (activities.DocsRun, error) {
	return docsJob(ctx, stamp.Translate, docsStep{checkOutStep, home.CheckOutDocs}, docsStep{translateStep, home.TranslateDocs},
		docsStep{pushStep, home.PushTranslations}, docsStep{proposeStep, home.ProposeTranslations})
}

// docsJob runs the steps in turn, and delivers the run however they end.
func docsJob(ctx workflow.Context, job string, steps ...docsStep) (activities.DocsRun, error) {
	ctx = withStatus(ctx)
	run := activities.DocsRun{ID: workflow.GetInfo(ctx).WorkflowExecution.ID}
	crash := docsSteps(ctx, job, &run, steps)
	if crash != nil && ctx.Err() != nil {
		crash.Message = "the run was cancelled"
	}
	after, _ := workflow.NewDisconnectedContext(ctx)
	deliver(after, activities.Delivery{Job: job, Run: run.ID, Crash: crash})
	switch {
	case ctx.Err() != nil:
		return run, ctx.Err()
	case crash != nil:
		return run, temporal.NewNonRetryableApplicationError(crash.Message, crash.Step, nil)
	case run.Exit != 0:
		return run, temporal.NewNonRetryableApplicationError(run.Summary, job, nil)
	}
	return run, nil
}

func docsSteps(ctx workflow.Context, job string, run *activities.DocsRun, steps []docsStep) *result.Failure {
	if err := exclusive(ctx, job); err != nil {
		return lockStep.failed(err)
	}
	if err := workflow.ExecuteActivity(planStep.on(ctx, job), home.PlanDocs, job).Get(ctx, run); err != nil {
		return planStep.failed(err)
	}
	limited, stop := withDeadline(ctx, run.Deadline)
	defer stop()
	for _, s := range steps {
		workflow.SetCurrentDetails(ctx, "At the step: "+s.name+". Its progress is in runs/"+run.ID+"/log.jsonl.")
		if failure := s.failed(workflow.ExecuteActivity(s.on(limited, ""), s.activity, *run).Get(limited, run)); failure != nil {
			if stop() {
				failure.Message = fmt.Sprintf("the run passed its deadline of %s", run.Deadline)
			}
			return failure
		}
	}
	return nil
}
