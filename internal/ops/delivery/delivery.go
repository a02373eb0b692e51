// Package delivery finishes a run of any job: it writes the stamp (the record of how the job last ended), posts the message and
// updates the GitHub issues. A workflow calls each of these as a step, and a command calls Crashed for a run that never got a
// workflow.
package delivery

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/deliver/message"
	"github.com/hookcanary/hookcanary/internal/deliver/notify"
	"github.com/hookcanary/hookcanary/internal/ops/alarm"
	"github.com/hookcanary/hookcanary/internal/ops/health"
	"github.com/hookcanary/hookcanary/internal/ops/job"
	"github.com/hookcanary/hookcanary/internal/platform/build"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/ledger"
	"github.com/hookcanary/hookcanary/internal/record/progress"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/stamp"
)

// ManualTries is how often a manual run tries each delivery. It is low because somebody is waiting.
const ManualTries = 4

// Request names a run to deliver.
type Request struct {
	// Job is the job's name, such as canary-beta, and Run the ID of the run.
	Job string `json:"job"`
	Run string `json:"run"`
	// Project is the project that the run was planned for. It defaults to this worker's own.
	Project string `json:"project,omitempty"`
	// Crash is the step that left the run with no report, if one did.
	Crash *result.Failure `json:"crash,omitempty"`
	// Manual lists where a manual run posts. Any other run posts wherever this worker can.
	Manual *notify.Audience `json:"manual,omitempty"`
	// Findings is set for a run's second message, which says what its bisects found.
	Findings bool `json:"findings,omitempty"`
	// Undelivered gives the cause of each delivery that has failed so far.
	Undelivered []string `json:"undelivered,omitempty"`
}

// Deliverer delivers the runs of one work dir.
type Deliverer struct {
	Jobs   job.List
	Config *config.Config
	Alarms *alarm.Announcer
}

// Footer is this build's footer, without a link and without the overdue jobs. It reads no file.
func Footer(c *config.Config) message.Footer {
	return message.Footer{Now: time.Now(), Build: build.Version(), Built: build.Date(), StaleAfter: c.StaleAfter()}
}

func (d Deliverer) ending(r Request) job.Ending {
	e := job.Ending{
		Outcome: d.Jobs.Find(r.Job).Outcome(d.Config.Work, r.Run), Project: cmp.Or(r.Project, d.Config.Project), Job: r.Job, Run: r.Run,
		Findings: r.Findings, Config: d.Config, Footer: Footer(d.Config), Alarms: d.Alarms,
	}
	if r.Crash != nil {
		e.Outcome = job.Outcome{Started: e.Started, Crash: r.Crash}
	}
	return e
}

// Stamp records how the run ended as its job's latest result, and returns the stamp. A manual run of only pinned versions or
// repeats is not recorded, since `status` would show it as the job's regular run.
func (d Deliverer) Stamp(r Request) (stamp.Stamp, error) {
	e := d.ending(r)
	if r.Manual != nil && len(r.Manual.Channels()) == 0 {
		d.Alarms.Release(r.Run)
	}
	s := stamp.Stamp{
		Project: e.Project, Job: r.Job, Run: r.Run, Started: e.Started, Finished: cmp.Or(e.Finished, time.Now().UTC()),
		Exit: e.Exit, Summary: e.Summary, Undelivered: r.Undelivered,
	}
	if e.Crash != nil {
		s.Exit, s.Summary = 3, "NO REPORT: "+e.Crash.Error()
	} else if r.Manual != nil && len(r.Undelivered) == 0 && e.Report.ID != "" && e.Report.Experiment() {
		return s, nil
	}
	return s, ledger.WriteStamp(d.Config.Work, s)
}

// Post makes one attempt to post the run's message. link is the run's address in Temporal's web UI, if that is known. Each channel
// that succeeds is noted in the context's progress, so that a retry skips it.
func (d Deliverer) Post(ctx context.Context, r Request, link string) error {
	channels := notify.Configured()
	if r.Manual != nil {
		channels = r.Manual.Channels()
	}
	if len(channels) == 0 {
		return nil
	}
	channels = slices.DeleteFunc(slices.Clone(channels), func(name string) bool { return progress.Finished(ctx, name) })
	e := d.ending(r)
	e.Footer.Link, e.Footer.Overdue = link, health.OthersOverdue(d.Jobs, d.Config, strings.TrimSuffix(r.Job, "-"+string(result.Beta)), e.Footer.Now)
	return d.Jobs.Find(r.Job).Post(e, func(m message.Message) error {
		m.Project, m.Job, m.Run = cmp.Or(m.Project, e.Project), r.Job, cmp.Or(m.Run, r.Run)
		failed, err := notify.Post(ctx, m, channels)
		progress.Finish(ctx, slices.DeleteFunc(channels, func(name string) bool { return slices.Contains(failed, name) })...)
		return err
	})
}

// Track makes one attempt to update the run's issues on GitHub. A run that crashed leaves them as they are.
func (d Deliverer) Track(ctx context.Context, r Request) error {
	e, list := d.ending(r), d.Jobs.Find(r.Job).Issues
	if e.Crash != nil || list == nil {
		return nil
	}
	issues := list(e)
	if issues.Repo == "" && r.Manual == nil || len(issues.List) == 0 {
		return nil
	}
	for i, issue := range issues.List {
		if !issue.Resolved {
			issues.List[i].Body += "\nProject: " + excerpt.CodeSpan(e.Project) + "\n"
		}
	}
	return issues.Track(ctx)
}

// Crashed posts and stamps a crash that no workflow has delivered, as when a run from cron finds Docker down. It returns an error
// if the post still fails after retries.
func (d Deliverer) Crashed(ctx context.Context, r Request) error {
	if last, _, _ := ledger.ReadStamp(d.Config.Work, d.Config.Project, r.Job); r.Run != "" && last.Run == r.Run {
		return nil
	}
	r.Run = cmp.Or(r.Run, "not started")
	err := d.postWithRetries(ctx, r)
	if err != nil {
		r.Undelivered = []string{err.Error()}
	}
	// The error is ignored, since an unwritable work dir may be the cause of the crash.
	_, _ = d.Stamp(r)
	return err
}

func (d Deliverer) postWithRetries(ctx context.Context, r Request) error {
	ctx, _ = progress.Track(ctx, nil)
	for try := 1; ; try++ {
		err := d.Post(ctx, r, "")
		after, retryable := notify.Retry(err)
		if err == nil || !retryable || try == ManualTries || after > time.Minute {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(max(after, time.Second<<try)):
		}
	}
}
