package activities

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/deliver/news"
	"github.com/hookcanary/hookcanary/internal/deliver/notify"
	"github.com/hookcanary/hookcanary/internal/jobs"
	"github.com/hookcanary/hookcanary/internal/ops/health"
	"github.com/hookcanary/hookcanary/internal/platform/build"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
	"github.com/hookcanary/hookcanary/internal/record/progress"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/stamp"
)

// Delivery is a run to be told of.
type Delivery struct {
	// Job names the stamp, and Run the folder that holds the report.
	Job string `json:"job"`
	Run string `json:"run"`
	// Project is the plan's. Without one, the run is of this worker's own project.
	Project string `json:"project,omitempty"`
	// Crash is the step that left the run with no report, if one did.
	Crash *result.Failure `json:"crash,omitempty"`
	// Manual is whom a manual run tells. Any other run tells all whom this worker can.
	Manual *news.Audience `json:"manual,omitempty"`
	// Findings is set for the second telling of a run, which is of what its bisects found.
	Findings bool `json:"findings,omitempty"`
	// Undelivered gives the cause of each delivery that has failed so far.
	Undelivered []string `json:"undelivered,omitempty"`
}

// current is the config as its files stand now, or as they last stood if they cannot be used.
func (h *Home) current() *config.Config {
	_, _ = h.Config.Reload()
	return h.Config.Latest()
}

// project is the one whose run is delivered.
func (h *Home) project(d Delivery) string { return cmp.Or(d.Project, h.Config.Latest().Project) }

// ending returns the run's report, and why it has no verdicts if it has none.
func (h *Home) ending(d Delivery) (run result.Run, crash *result.Failure) {
	if d.Crash != nil {
		return run, d.Crash
	}
	run, err := disk.ReadJSON[result.Run](h.Config.Work.Run(d.Run, evidence.ReportFile))
	switch {
	case err != nil:
		return run, &result.Failure{Step: "report", Message: err.Error()}
	case len(run.CLIs) == 0:
		return run, run.Failure
	}
	return run, nil
}

// Stamp records the run's exit as its job's latest. An experiment by hand must not pass for the job's own run.
func (h *Home) Stamp(_ context.Context, d Delivery) error {
	if d.ofDocs() {
		return h.stampDocs(d)
	}
	run, crash := h.ending(d)
	if d.Manual != nil && !d.Manual.Slack {
		h.Alarms.Release(d.Run)
	}
	s := stamp.Stamp{Project: h.project(d), Job: d.Job, Run: d.Run, Started: run.Started, Finished: cmp.Or(run.Finished, time.Now().UTC()), Exit: 3, Undelivered: d.Undelivered}
	if crash != nil {
		s.Summary = "NO REPORT: " + crash.Error()
	} else {
		s.Summary, s.Exit = news.Summary(run), map[result.Verdict]int{result.Pass: 0, result.Fail: 1, result.Inconclusive: 3}[run.Outcome()]
	}
	h.logStamp(s)
	if d.Manual != nil && crash == nil && len(d.Undelivered) == 0 && run.Experiment() {
		return nil
	}
	return stamp.Write(h.Config.Work, s)
}

func (h *Home) logStamp(s stamp.Stamp) { h.logRun(s.Run, s.Summary, "job", s.Job, "exit", s.Exit) }

// logRun logs the end of a run, once however often the run is stamped.
func (h *Home) logRun(id, summary string, attributes ...any) {
	if _, logged := h.logged.LoadOrStore(id, true); h.LogRuns && !logged {
		slog.Info(excerpt.Line(summary), append([]any{"run", id}, attributes...)...)
	}
}

// PostSlack posts the run's news, or the alarm for a run that has none.
func (h *Home) PostSlack(ctx context.Context, d Delivery) error {
	if d.Manual == nil && !notify.HasSlack() {
		return nil
	}
	if d.ofDocs() {
		return h.postDocs(ctx, d)
	}
	run, crash := h.ending(d)
	setting := h.setting(ctx, d)
	// A workflow that was terminated cannot say which run it was. Runs of one leg never overlap, so it is the one held.
	held, holding := h.Alarms.Held()
	holding = holding && (held.ID == d.Run || crash != nil && crash.Step == "workflow" && d.Job == stamp.Canary)
	var err error
	switch {
	case crash != nil && holding:
		held.Failure = crash
		err = h.Alarms.Post(ctx, held, setting)
	case crash != nil:
		err = notify.PostSlack(ctx, news.NoReport(news.Crash{Job: d.Job, Run: d.Run, Failure: *crash, Log: progress.Tail(h.Config.Work.Run(d.Run), 5)}, setting))
	case d.Findings:
		err = notify.PostSlack(ctx, news.Findings(run, setting))
	default:
		err = h.Alarms.Post(ctx, run, setting)
	}
	return h.attempted(ctx, d, err)
}

// TrackIssues opens or refreshes the issue of each CLI that is broken, and closes that of each that is well.
func (h *Home) TrackIssues(ctx context.Context, d Delivery) error {
	if d.ofDocs() {
		return h.trackAudit(ctx, d)
	}
	run, _ := h.ending(d)
	settings, issues := h.current().GitHub, news.Issues(run, h.setting(ctx, d))
	if settings.Repo == "" && d.Manual == nil || len(issues) == 0 {
		return nil
	}
	return h.attempted(ctx, d, track(ctx, settings, config.EnvCanaryToken, issues...))
}

// track opens, refreshes or closes each issue, and stops at the first that fails.
func track(ctx context.Context, where config.GitHub, tokenVar string, issues ...news.Tracking) error {
	repo, err := notify.NewGitHub(where.APIBase, where.Repo, tokenVar)
	for _, tracking := range issues {
		switch {
		case err != nil:
		case tracking.Close:
			err = repo.Close(ctx, tracking.Issue)
		default:
			_, err = repo.Upsert(ctx, tracking.Issue)
		}
	}
	return err
}

func (h *Home) setting(ctx context.Context, d Delivery) news.Setting {
	c, now := h.current(), time.Now()
	s := news.Setting{Now: now, Build: build.Version(), Built: build.Date(), StaleAfter: c.StaleAfter()}
	s.Overdue = health.OthersOverdue(jobs.All, c, strings.TrimSuffix(d.Job, "-"+string(result.Beta)), now)
	if ui, info := cmp.Or(c.WebUI(), h.Config.Temporal.UI), activity.GetInfo(ctx); ui != "" {
		s.Link = fmt.Sprintf("%s/namespaces/%s/workflows/%s/%s/history", strings.TrimSuffix(ui, "/"),
			url.PathEscape(info.Namespace), url.PathEscape(info.WorkflowExecution.ID), info.WorkflowExecution.RunID)
	}
	return s
}

// attempted stamps a failed attempt at once, so that `status` shows it while the retries go on.
func (h *Home) attempted(ctx context.Context, d Delivery, err error) error {
	if err == nil {
		return nil
	}
	d.Undelivered = append(slices.Clip(d.Undelivered), err.Error())
	_ = h.Stamp(ctx, d)
	if d.Manual != nil {
		return retryWithin(time.Minute, err)
	}
	return retryWithin(time.Hour, err)
}

// retryWithin has Temporal wait for as long as the service asked, unless that is longer than the run can wait.
func retryWithin(patience time.Duration, err error) error {
	if err == nil {
		return nil
	}
	after, worthwhile := notify.Retry(err)
	return temporal.NewApplicationErrorWithOptions(secret.Redact(err.Error()), "", temporal.ApplicationErrorOptions{
		NonRetryable: !worthwhile || after > patience, NextRetryDelay: after,
	})
}
