package activities

import (
	"context"
	"errors"
	"time"

	"github.com/hookcanary/hookcanary/internal/docs"
	"github.com/hookcanary/hookcanary/internal/jobs"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// DocsRun is all that a workflow knows of a docs job's run. The rest is in the run's folder.
type DocsRun struct {
	ID       string        `json:"id"`
	Deadline time.Duration `json:"deadline"`
	Summary  string        `json:"summary,omitempty"`
	// Exit is the code with which the job's command would exit.
	Exit int `json:"exit"`
}

// PlanDocs reloads this worker's config, and starts a run of a docs job from it.
func (h *Home) PlanDocs(ctx context.Context, name string) (DocsRun, error) {
	c, err := h.Config.Reload()
	if err != nil {
		return DocsRun{}, classify(ctx, err)
	}
	run, err := docs.Plan(c, name, time.Now())
	if err != nil {
		return DocsRun{}, classify(ctx, err)
	}
	return DocsRun{ID: run.ID, Deadline: jobs.All.Find(name).Deadline(c, name)}, classify(ctx, run.Save())
}

// CheckOutDocs gets the repository, if the job has one.
func (h *Home) CheckOutDocs(ctx context.Context, in DocsRun) (DocsRun, error) {
	return h.docsStep(ctx, in, (*docs.Run).CheckOut)
}

// AuditDocs audits the docs.
func (h *Home) AuditDocs(ctx context.Context, in DocsRun) (DocsRun, error) {
	return h.docsStep(ctx, in, (*docs.Run).RunAudit)
}

// TranslateDocs translates what has changed, and commits it.
func (h *Home) TranslateDocs(ctx context.Context, in DocsRun) (DocsRun, error) {
	return h.docsStep(ctx, in, (*docs.Run).Translate)
}

// PushTranslations validates the commit and pushes it.
func (h *Home) PushTranslations(ctx context.Context, in DocsRun) (DocsRun, error) {
	return h.docsStep(ctx, in, (*docs.Run).Push)
}

// ProposeTranslations opens or refreshes the pull request.
func (h *Home) ProposeTranslations(ctx context.Context, in DocsRun) (DocsRun, error) {
	return h.docsStep(ctx, in, (*docs.Run).Propose)
}

func (h *Home) docsStep(ctx context.Context, in DocsRun, step func(*docs.Run, context.Context) error) (DocsRun, error) {
	run, err := docs.Load(h.Config.Work, in.ID)
	if err == nil {
		err = step(run, ctx)
	}
	if err == nil {
		in.Summary, in.Exit = secret.Redact(run.Summary()), run.Exit()
		err = run.Save()
	}
	if ctx.Err() != nil || usage.Is(err) || errors.As(err, new(*result.Failure)) {
		return in, classify(ctx, err)
	}
	return in, retryWithin(time.Hour, err)
}
