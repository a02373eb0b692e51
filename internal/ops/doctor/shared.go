package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/hookcanary/hookcanary/internal/deliver/message"
	"github.com/hookcanary/hookcanary/internal/deliver/notify"
	"github.com/hookcanary/hookcanary/internal/ops/schedule"
	"github.com/hookcanary/hookcanary/internal/platform/build"
)

// Machine checks what every job depends on: the work dir, Temporal, the env file and the build's age.
func (e *Exam) Machine(ctx context.Context) {
	c := e.Config
	e.Check("work dir", string(c.Work), c.Work.Writable())
	e.Try(ctx, "Temporal", 20*time.Second, func(ctx context.Context) (string, error) { return e.Temporal(ctx, c) })
	if os.Getenv("TEMPORAL_ADDRESS") != "" && c.WebUI() == "" && len(e.Jobs) > 0 && len(e.Scheduled) > 0 {
		e.Check("web UI", "", Warning{errors.New("messages will have no link to their run; set temporal.ui or CANARY_TEMPORAL_UI to the web UI's address")})
	}
	e.secretsFile()

	var stale error
	if built := build.Date(); built.IsZero() {
		stale = Warning{errors.New("this build has no date, so reports will call it stale; build it with `make build`")}
	} else if age := time.Since(built); age > c.StaleAfter() {
		stale = Warning{fmt.Errorf("this build is %s old, so reports will call it stale; deploy a newer one", message.Age(age))}
	}
	e.Check("build", build.Version(), stale)
}

func (e *Exam) secretsFile() {
	path := cmp.Or(e.Config.EnvFile, "secrets.env")
	info, err := os.Stat(path)
	switch {
	case err != nil:
	case info.Mode().IsRegular() && info.Mode().Perm()&0o044 != 0:
		e.Check("secrets file", "", fmt.Errorf("others can read %s (mode %04o); run: chmod 600 %[1]s", path, info.Mode().Perm()))
	case e.Config.EnvFile == "":
		e.Check("secrets file", "", Warning{errors.New("secrets.env is here, but is read only with --env-file secrets.env")})
	default:
		e.Check("secrets file", path+" is private", nil)
	}
}

// Reporting checks the job's schedule, its heartbeat URL, and that it has a channel to post to.
func (e *Exam) Reporting() {
	jobs, err := e.Schedules(e.Config)
	i := slices.IndexFunc(jobs, func(job schedule.Job) bool { return job.Name == e.Job })
	if i < 0 {
		e.Check("schedule", "off", err)
	} else {
		times, err := jobs[i].Times()
		e.Check("schedule", fmt.Sprintf("%s; next at %s", jobs[i], times.Next(time.Now().UTC()).Format("2006-01-02 15:04 UTC")), err)
	}

	scheduled, none := slices.Contains(e.Scheduled, e.Job), len(notify.Configured()) == 0
	for n, channel := range notify.Channels {
		// A scheduled job needs one channel, of any kind. If none is set, the first is listed as required.
		if e.list(Variable{Name: channel.Vars[0], Purpose: channel.Purpose, Required: scheduled && n == 0 && (none || channel.IsSet()), Set: channel.IsSet()}) {
			e.Check(channel.Name, "the webhook is set; only a run tries it", channel.Check())
		}
	}
	first := notify.Channels[0]
	switch nowhere := errors.New("its schedule has nowhere to report; set " + first.Vars[0]); {
	case none && scheduled:
		e.Check(first.Name, "", nowhere)
	case none && i >= 0:
		e.Check(first.Name, "", Warning{fmt.Errorf("under `hookcanary serve`, %w", nowhere)})
	}
	if e.ListOptional(notify.HeartbeatVar(e.Job), "pinged after each scheduled run, for a dead-man's switch") {
		e.Check("heartbeat", "the URL is set", notify.CheckHeartbeat(e.Job))
	}
}

// GitHub checks that the token can read the repository's issues. Only a write would show that it can write.
func (e *Exam) GitHub(ctx context.Context, apiBase, name, tokenVar string) {
	e.Try(ctx, "GitHub", 20*time.Second, func(ctx context.Context) (string, error) {
		repo, err := notify.NewGitHub(apiBase, name, tokenVar)
		if err == nil {
			err = repo.Check(ctx)
		}
		if _, temporary := notify.Retry(err); err != nil && temporary {
			err = Warning{err}
		}
		return tokenVar + " can read " + name, err
	})
}
