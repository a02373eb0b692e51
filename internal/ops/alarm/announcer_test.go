package alarm

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hookcanary/hookcanary/internal/deliver/message"
	"github.com/hookcanary/hookcanary/internal/deliver/notify"
	"github.com/hookcanary/hookcanary/internal/deliver/notify/notifytest"
	"github.com/hookcanary/hookcanary/internal/record/ledger"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

func newSlack(t *testing.T) *notifytest.Slack {
	slack := notifytest.NewSlack(t)
	t.Setenv(notify.EnvSlack, slack.URL)
	return slack
}

func runOf(id string, verdict result.Verdict) result.Run {
	return result.Run{ID: id, Project: "p", Channel: result.Stable, Finished: time.Now().UTC(), CLIs: []result.CLI{{
		Name: "pi", Case: "pi", Version: "1.0.0", Verdict: verdict, Probes: []result.Probe{{Name: "shell", Verdict: verdict}},
		Standing: result.Standing{Ledgered: true, Change: result.New},
	}}}
}

func record(t require.TestingT, work workdir.Dir, run *result.Run) {
	book, _, err := ledger.Open(work, result.Stable, ledger.Owner{Project: run.Project})
	require.NoError(t, err)
	require.NoError(t, book.Record(run))
}

// describe has only what the announcer decides: whether the first row is new or an old break.
func describe(run result.Run) message.Message {
	words := map[result.Change]string{result.Broke: "BROKE: pi", result.Same: "still broken: pi"}
	if row := run.CLIs[0]; row.Verdict == result.Fail {
		return message.Message{Title: words[row.Change]}
	}
	return message.Message{Title: "green"}
}

func post(t *testing.T) func(result.Run) error {
	return func(run result.Run) error {
		_, err := notify.Post(t.Context(), describe(run), notify.Configured())
		return err
	}
}

func lastPost(slack *notifytest.Slack) string {
	posts := slack.Messages()
	return posts[len(posts)-1]
}

func TestEachBreakIsCalledBrokeOnceWhateverIsLost(t *testing.T) {
	slack, root, cases := newSlack(t), t.TempDir(), 0
	rapid.Check(t, func(r *rapid.T) {
		cases++
		work := workdir.Dir(filepath.Join(root, fmt.Sprint(cases)))
		alarms, announced := NewAnnouncer(work), false
		days := []string{"pass", "fail", "fail, post lost", "fail, ledger lost", "fail, posted early", "restart"}
		for i, day := range rapid.SliceOfN(rapid.SampledFrom(days), 1, 6).Draw(r, "days") {
			run, heard := runOf(fmt.Sprint("run-", i), result.Fail), len(slack.Messages())
			switch day {
			case "restart":
				alarms = NewAnnouncer(work)
				continue
			case "pass":
				run, announced = runOf(run.ID, result.Pass), false
			}
			alarms.Hold(run)
			if day == "fail, posted early" {
				require.NoError(r, alarms.postEarly(t.Context(), errors.New("the disk is full"), describe))
			}
			if day != "fail, ledger lost" {
				record(r, work, &run)
			}
			if day != "fail, post lost" {
				require.NoError(r, alarms.Announce(run, post(t)))
			}
			for _, post := range slack.Messages()[heard:] {
				require.Equal(r, day != "pass" && !announced, strings.Contains(post, "BROKE: pi"), "day %d: %s", i, post)
				require.Equal(r, announced, strings.Contains(post, "still broken: pi"), "day %d: %s", i, post)
				announced = day != "pass"
			}
		}
	})
}

func TestABreakFromBeforeTheRecordIsNotAnnouncedAgain(t *testing.T) {
	slack, work := newSlack(t), workdir.Dir(t.TempDir())
	record(t, work, new(runOf("before the upgrade", result.Fail)))
	alarms, run := NewAnnouncer(work), runOf("after it", result.Fail)
	record(t, work, &run)
	require.NoError(t, alarms.Announce(run, post(t)))
	assert.Contains(t, lastPost(slack), "still broken: pi")
}

func TestAFailThatTheReportLacksIsPosted(t *testing.T) {
	slack, alarms := newSlack(t), NewAnnouncer(workdir.Dir(t.TempDir()))
	alarms.Hold(runOf("run", result.Fail))
	require.NoError(t, alarms.Announce(runOf("run", result.Error), post(t)))
	assert.Contains(t, lastPost(slack), "BROKE: pi")
	_, held := alarms.Held("p")
	assert.False(t, held)
}

func TestAServerThatStaysDownIsPostedOnceWithTheFailsThatWait(t *testing.T) {
	slack, work := newSlack(t), workdir.Dir(t.TempDir())
	alarms, watchdog := NewAnnouncer(work), NewWatchdog(work, describe)
	watchdog.Follow(alarms, func(context.Context) error { return errors.New("the server does not answer") })
	alarms.Hold(runOf("run", result.Fail))
	watchdog.check(t.Context())
	assert.Empty(t, slack.Messages(), "a restart is no outage")

	watchdog.lastPing = time.Now().Add(-temporalGrace)
	slack.Fail(notifytest.Fault{Status: 500})
	watchdog.check(t.Context())
	watchdog.check(t.Context())
	assert.Empty(t, slack.Messages(), "it waits after a refusal")

	watchdog.nextTry = time.Now()
	watchdog.check(t.Context())
	watchdog.check(t.Context())
	require.Len(t, slack.Messages(), 2)
	assert.Regexp(t, "(?s)cannot do its work.*the server does not answer", slack.Messages()[0])
	assert.Contains(t, slack.Messages()[1], "BROKE: pi")
}

func TestAChannelThatIsDownCostsTheOthersNoPostAndAddsNone(t *testing.T) {
	slack, work := newSlack(t), workdir.Dir(t.TempDir())
	t.Setenv(notify.EnvWebhook, "not a URL")
	alarms, watchdog := NewAnnouncer(work), NewWatchdog(work, describe)
	watchdog.Follow(alarms, nil)
	alarms.Hold(runOf("run", result.Fail))
	for range 3 {
		watchdog.nextTry = time.Time{}
		watchdog.postOutage(t.Context(), errors.New("the disk is full"))
	}
	require.Len(t, slack.Messages(), 2)
	assert.Contains(t, lastPost(slack), "BROKE: pi")
	assert.Equal(t, []string{"webhook"}, watchdog.unposted)
	assert.WithinDuration(t, time.Now(), watchdog.nextTry, time.Minute)
}
