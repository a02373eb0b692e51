package activities

import (
	"context"
	"errors"
	"time"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/deliver/news"
	"github.com/hookcanary/hookcanary/internal/deliver/notify"
	"github.com/hookcanary/hookcanary/internal/docs"
	"github.com/hookcanary/hookcanary/internal/jobs"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/record/progress"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/stamp"
)

// DocsRun is all that a workflow knows of a docs job's run. The rest is in the run's folder.
type DocsRun struct {
	ID       string        `json:"id"`
	Deadline time.Duration `json:"deadline"`
	Summary  string        `json:"summary,omitempty"`
	// Exit is the code with which the job's command would exit.
	Exit int `json:"exit"`
}

// PlanDocs starts a run of a docs job from this worker's own config, as the files stand now.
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

func (d Delivery) ofDocs() bool { return d.Job == stamp.DocsAudit || d.Job == stamp.Translate }

// docsEnding returns the run's record, and why it has no result if it has none.
func (h *Home) docsEnding(d Delivery) (*docs.Run, *result.Failure) {
	run, err := docs.Load(h.Config.Work, d.Run)
	switch {
	case d.Crash != nil:
		return run, d.Crash
	case err != nil:
		return run, &result.Failure{Step: "report", Message: err.Error()}
	}
	return run, nil
}

func (h *Home) stampDocs(d Delivery) error {
	run, crash := h.docsEnding(d)
	s := stamp.Stamp{Project: h.project(d), Job: d.Job, Run: d.Run, Started: run.Started, Finished: time.Now().UTC(), Exit: run.Exit(), Summary: run.Summary(), Undelivered: d.Undelivered}
	if crash != nil {
		s.Exit, s.Summary = 3, "NO REPORT: "+crash.Error()
	}
	h.logStamp(s)
	return stamp.Write(h.Config.Work, s)
}

func (h *Home) postDocs(ctx context.Context, d Delivery) error {
	run, crash := h.docsEnding(d)
	var message notify.Message
	switch setting := h.setting(ctx, d); {
	case crash != nil:
		message = news.DocsCrash(news.Crash{Job: d.Job, Run: d.Run, Failure: *crash, Log: progress.Tail(h.Config.Work.Run(d.Run), 5)}, setting)
	case d.Job == stamp.DocsAudit:
		var translated *stamp.Stamp
		if last, found, _ := stamp.Read(h.Config.Work, h.project(d), stamp.Translate); found {
			translated = &last
		}
		message = news.Audit(run, translated, keepsIssue(run), setting)
	case run.Exit() == 0:
		return nil
	default:
		message = news.Translation(run, setting)
	}
	return h.attempted(ctx, d, notify.PostSlack(ctx, message))
}

func keepsIssue(run *docs.Run) bool {
	return run.Audit != nil && run.GitHub != "" && secret.Get(config.EnvDocsAuditToken) != ""
}

// trackAudit opens or refreshes the audit's issue while there is work, and closes it when there is none.
func (h *Home) trackAudit(ctx context.Context, d Delivery) error {
	run, crash := h.docsEnding(d)
	if crash != nil || !keepsIssue(run) {
		return nil
	}
	return h.attempted(ctx, d, track(ctx, config.GitHub{Repo: run.GitHub, APIBase: run.APIBase}, config.EnvDocsAuditToken, news.AuditIssue(run)))
}
