package main

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/deliver/news"
	"github.com/hookcanary/hookcanary/internal/deliver/notify"
	"github.com/hookcanary/hookcanary/internal/platform/build"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/record/progress"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/stamp"
)

// unreported stamps and tells of a run that its workflow could not tell of, and returns the cause. A run from cron
// that finds no engine would otherwise end in silence. The run's ID is empty if it has none yet.
func unreported(ctx context.Context, c *config.Config, job, id, step string, cause error) error {
	now := time.Now()
	crash := news.Crash{Job: job, Run: cmp.Or(id, "not started"), Failure: result.Failure{Step: step, Message: cause.Error()}}
	if last, _, _ := stamp.Read(c.Work, c.Project, job); ctx.Err() != nil || usage.Is(cause) || id != "" && last.Run == id {
		return cause
	}
	exit := stamp.Stamp{Project: c.Project, Job: job, Run: crash.Run, Finished: now.UTC(), Exit: 3, Summary: "NO REPORT: " + crash.Error()}
	if notify.HasSlack() {
		crash.Log = progress.Tail(c.Work.Run(crash.Run), 5)
		message := news.NoReport(crash, settingOf(c))
		if err := postPatiently(ctx, message); err != nil {
			exit.Undelivered, cause = []string{err.Error()}, errors.Join(cause, err)
		}
	}
	// The work dir may be the very thing that failed.
	_ = stamp.Write(c.Work, exit)
	return cause
}

// settingOf is the footer of a message that is posted outside any workflow.
func settingOf(c *config.Config) news.Setting {
	return news.Setting{Now: time.Now(), Build: build.Version(), Built: build.Date(), StaleAfter: c.StaleAfter()}
}

func postPatiently(ctx context.Context, message notify.Message) error {
	for try := 1; ; try++ {
		err := notify.PostSlack(ctx, message)
		after, worthwhile := notify.Retry(err)
		if err == nil || !worthwhile || try == 4 || after > time.Minute {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(max(after, time.Second<<try)):
		}
	}
}
