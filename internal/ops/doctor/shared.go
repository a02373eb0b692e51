package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/hookcanary/hookcanary/internal/deliver/notify"
	"github.com/hookcanary/hookcanary/internal/ops/schedule"
	"github.com/hookcanary/hookcanary/internal/platform/build"
)

func (e *exam) shared(ctx context.Context) {
	c := e.config
	e.check("work dir", string(c.Work), c.Work.Writable())
	e.try(ctx, "Temporal", 20*time.Second, func(ctx context.Context) (string, error) { return e.Temporal(ctx, c) })
	if os.Getenv("TEMPORAL_ADDRESS") != "" && c.WebUI() == "" && len(e.Jobs) > 0 && len(e.Scheduled) > 0 {
		e.check("web UI", "", warning{errors.New("messages will have no link to their run; set temporal.ui or CANARY_TEMPORAL_UI to the web UI's address")})
	}
	e.secretsFile()

	var stale error
	if built := build.Date(); built.IsZero() {
		stale = warning{errors.New("this build has no date, so reports will call it stale; build it with `make build`")}
	} else if age := time.Since(built); age > c.StaleAfter() {
		stale = warning{fmt.Errorf("this build is %s old, so reports will call it stale; deploy a newer one", schedule.Age(age))}
	}
	e.check("build", build.Version(), stale)
}

func (e *exam) secretsFile() {
	path := cmp.Or(e.config.EnvFile, "secrets.env")
	info, err := os.Stat(path)
	switch {
	case err != nil:
	case info.Mode().IsRegular() && info.Mode().Perm()&0o044 != 0:
		e.check("secrets file", "", fmt.Errorf("others can read %s (mode %04o); run: chmod 600 %[1]s", path, info.Mode().Perm()))
	case e.config.EnvFile == "":
		e.check("secrets file", "", warning{errors.New("secrets.env is here, but is read only with --env-file secrets.env")})
	default:
		e.check("secrets file", path+" is private", nil)
	}
}

// reporting checks the job's time, and that somebody would hear of it.
func (e *exam) reporting() {
	jobs, err := schedule.Jobs(e.config)
	i := slices.IndexFunc(jobs, func(job schedule.Job) bool { return job.Name == e.job })
	if i < 0 {
		e.check("schedule", "off", err)
	} else {
		times, err := jobs[i].Times()
		e.check("schedule", fmt.Sprintf("%s; next at %s", jobs[i], times.Next(time.Now().UTC()).Format("2006-01-02 15:04 UTC")), err)
	}

	scheduled := slices.Contains(e.Scheduled, e.job)
	nowhere := errors.New("its schedule has nowhere to report; set " + notify.EnvSlack)
	switch slack := (Variable{Name: notify.EnvSlack, Purpose: "the Slack webhook (or " + notify.EnvSlackLegacy + ")", Required: scheduled, Set: notify.HasSlack()}); {
	case e.list(slack):
		e.check("Slack", "the webhook is set; only a run tries it", notify.CheckSlack())
	case scheduled:
		e.check("Slack", "", nowhere)
	case i >= 0:
		e.check("Slack", "", warning{fmt.Errorf("under `hookcanary serve`, %w", nowhere)})
	}
	if e.may(notify.HeartbeatVar(e.job), "pinged after each scheduled run, for a dead-man's switch") {
		e.check("heartbeat", "the URL is set", notify.CheckHeartbeat(e.job))
	}
}

// github checks that the token can read the repository's issues. Only a write would show that it can write.
func (e *exam) github(ctx context.Context, apiBase, name, tokenVar string) {
	e.try(ctx, "GitHub", 20*time.Second, func(ctx context.Context) (string, error) {
		repo, err := notify.NewGitHub(apiBase, name, tokenVar)
		if err == nil {
			err = repo.Check(ctx)
		}
		if _, passing := notify.Retry(err); err != nil && passing {
			err = warning{err}
		}
		return tokenVar + " can read " + name, err
	})
}
