package e2e

import (
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/deliver/notify/notifytest"
	"github.com/hookcanary/hookcanary/internal/docs/gateway/gatewaytest"
	"github.com/hookcanary/hookcanary/internal/ops/health"
	"github.com/hookcanary/hookcanary/internal/ops/localserver"
	"github.com/hookcanary/hookcanary/internal/ops/queue"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

func temporalBinary(t *testing.T) string {
	machine, err := config.Load(config.Flags{})
	require.NoError(t, err)
	path, _, err := localserver.Find(t.Context(), machine.Temporal.Binary)
	require.NoError(t, err)
	return path
}

func TestDaysOfTheCanarysSchedule(t *testing.T) {
	t.Parallel()
	s := newStation(t).configure(workingGuard, rarely)
	serve := s.serve()
	assert.NotContains(t, serve.stderr.String(), "ERROR")

	posts := s.trigger()()
	require.Len(t, posts, 2)
	assert.Contains(t, posts[0], "hookcanary, stable: 1 green*")
	assert.Regexp(t, `<http://127.0.0.1:\d+/namespaces/default/workflows/canary-.*-stable/.*\|open in Temporal>`, posts[0])
	assert.Contains(t, posts[1], "beta (advisory): no pre-release to test")
	assert.EqualValues(t, 1, s.heartbeats.Load())

	// A quiet day posts too, and launches nothing.
	s.configure(workingGuard, rarely+stableLeg)
	assert.Contains(t, s.trigger()()[0], "gated, last proven")
	assert.NoDirExists(t, filepath.Join(s.reports()[2].Dir, "cases", s.reports()[2].CLIs[0].Case, "launch-main-1"))
	s.must(`temporal workflow execute --type Canary --task-queue hookcanary --input '{"force":true}'`)
	assert.False(t, s.reports()[3].CLIs[0].Gated)

	// The guard breaks, on a day when Slack and GitHub are unwell.
	s.configure("exit 0", rarely+stableLeg)
	s.slack.Fail(notifytest.Fault{Status: 429, RetryAfter: "1"}, notifytest.Fault{Status: 500})
	s.github.Fail(notifytest.Fault{Status: 429, RetryAfter: "1"}, notifytest.Fault{Status: 500, Method: http.MethodPost, Applied: true})
	posts = s.trigger()()
	require.Len(t, posts, 1)
	assert.Contains(t, posts[0], "BROKE: claude")
	require.Len(t, s.github.Issues(), 1)
	assert.Contains(t, s.github.Issues()[0].Body, result.GuardAllowed)
	assert.Regexp(t, `canary .* 1 +BROKE: claude`, s.start("status").exits(0).stdout.String())
	_, metrics := s.get("/metrics")
	assert.Contains(t, metrics, `hookcanary_cli_broken{channel="stable",cli="claude"} 1`)

	// A person mends it and tries it by hand, which tells nobody. The next day's run closes the issue all the same.
	s.configure(workingGuard, rarely+stableLeg)
	heard := len(s.slack.Messages())
	byHand := s.start("run", "--json").exits(0)
	assert.Contains(t, byHand.stderr.String(), "using the running `hookcanary serve`")
	assert.Equal(t, result.Recovered, decode[result.Run](byHand).CLIs[0].Change)
	assert.Len(t, s.slack.Messages(), heard)

	// On that day, Slack's channel has been archived.
	beats := s.heartbeats.Load()
	s.slack.Fail(notifytest.Fault{Status: 410})
	assert.Empty(t, s.trigger()())
	assert.Equal(t, "closed", s.github.Issues()[0].State)
	assert.Contains(t, s.start("status").exits(3).stdout.String(), "failed delivery: Slack: answered 410")
	assert.Equal(t, beats, s.heartbeats.Load(), "news that nobody heard must trip the dead-man's switch")
	status, _ := s.get("/healthz")
	assert.Equal(t, http.StatusServiceUnavailable, status)

	assert.Contains(t, s.start("serve").exits(2).stderr.String(), "already running")
	for _, run := range s.reports() {
		assert.Equal(t, 1, strings.Count(serve.stderr.String(), " run="+run.ID+" "), "the log has each run once, however close together they end")
	}
	assert.Regexp(t, "ERROR Activity error.* from=temporal-sdk .*Slack: answered 410", serve.stderr.String())
	assert.Contains(t, metrics, "temporal_activity_execution_failed_total{")
	serve.stop()
	assert.Empty(t, s.leftovers())
	require.NoError(t, filepath.WalkDir(s.work, func(path string, _ os.DirEntry, err error) error {
		content, _ := os.ReadFile(path)
		assert.False(t, regexp.MustCompile("fakewebhooksecret|"+notifytest.Token).Match(content), "%s holds a secret", path)
		return err
	}))
}

func TestSchedulesFollowTheConfigAndKeepAPause(t *testing.T) {
	t.Parallel()
	s := newStation(t).configure(workingGuard, "schedules: {timezone: asia/tokyo, canary: 30 6 13 * fri}\ndocs: {audit: {dir: docs}}\n")
	s.write("docs/docs.json", "{}")
	describe := func(id string) gjson.Result {
		return gjson.Parse(s.must("temporal schedule describe -o json --schedule-id " + id))
	}
	serve := s.serve()
	for _, job := range decode[health.Report](s.start("status", "--json").exits(0)).Jobs {
		assert.Equal(t, job.Next, describe(job.Name).Get("info.futureActionTimes.0").Time(), job.Name)
	}
	assert.Contains(t, describe("docs-audit").Get("info.futureActionTimes.0").String(), "T19:00:00Z")
	s.must("temporal schedule toggle --schedule-id canary --pause --reason holiday")
	serve.stop()
	assert.Contains(t, s.start("status").exits(0).stderr.String(), "`hookcanary serve` is not running")

	s.configure(workingGuard, "schedules: {canary: '12:15'}\n").serve()
	canary := describe("canary")
	assert.Equal(t, "holiday", canary.Get("schedule.state.notes").String())
	assert.True(t, canary.Get("schedule.state.paused").Bool())
	assert.EqualValues(t, 12, canary.Get("schedule.spec.structuredCalendar.0.hour.0.start").Int())
	assert.Contains(t, s.start("status").exits(0).stdout.String(), "paused")
	_, err := s.temporal("temporal schedule describe --schedule-id docs-audit")
	assert.Error(t, err)
}

func TestAfterDowntimeAJobIsOverdueAndThenRunsOnce(t *testing.T) {
	t.Parallel()
	s := newStation(t).configure(workingGuard, "schedules: {canary: every 4s}\nlegs: beta\n")
	serve := s.serve()
	s.until("a first run", func() bool { return !s.tick().Ended.IsZero() && s.tick().BusyUntil.IsZero() })
	serve.stop()
	down := time.Now()
	if !s.tick().BusyUntil.IsZero() {
		// The next run had just begun, and would excuse the job until its deadline.
		require.NoError(t, os.RemoveAll(filepath.Join(s.work, "state", "ticks")))
	}
	time.Sleep(13 * time.Second)
	assert.Contains(t, s.start("status").exits(3).stdout.String(), "canary is overdue")

	up := time.Now()
	s.serve()
	var missed int
	s.until("the schedule to be back on time", func() bool {
		actions := gjson.Get(s.must("temporal schedule describe --schedule-id canary -o json"), "info.recentActions.#.scheduleTime").Array()
		missed = len(slices.DeleteFunc(slices.Clone(actions), func(at gjson.Result) bool { return at.Time().Before(down) || at.Time().After(up) }))
		return actions[len(actions)-1].Time().After(up)
	})
	assert.LessOrEqual(t, missed, 1)
	s.until("its end", func() bool { return s.tick().Ended.After(up) })
	s.start("status").exits(0)
}

func TestRunsOfOneLegNeverOverlap(t *testing.T) {
	t.Parallel()
	s := newStation(t).configure("sleep 1\n"+workingGuard, rarely+stableLeg)
	s.env = []string{"CANARY_VERSION_GATED=none"}
	s.serve()
	first, second := s.start("run"), s.start("run")
	s.trigger()()
	first.exits(0)
	second.exits(0)
	runs := s.reports()
	require.Len(t, runs, 3)
	for i, run := range runs[1:] {
		launches, err := evidence.Launches(run.Dir, run.CLIs[0].Case)
		require.NoError(t, err)
		assert.True(t, launches[len(launches)-1].Started.After(runs[i].Finished))
	}
}

func TestARunThatEndsBadlyIsNeverSilent(t *testing.T) {
	t.Parallel()
	s := newStation(t).configure(workingGuard, "  build: echo the compiler broke >&2; false\n"+rarely+stableLeg)
	s.serve()
	alarm := func(posts []string, texts ...string) {
		t.Helper()
		require.Len(t, posts, 1)
		for _, text := range append(texts, "NO REPORT") {
			assert.Contains(t, posts[0], text)
		}
	}
	alarm(s.trigger()(), "`build guard`", "the compiler broke")

	s.configure(workingGuard, rarely+stableLeg+"klis: []\n")
	alarm(s.trigger()(), "`plan`", "klis")

	const hangs = "sleep 300"
	s.configure(hangs, "  timeout: 5m\n"+rarely+stableLeg)
	wait := s.trigger()
	s.until("a launch", func() bool { return len(s.leftovers()) > 0 })
	s.must("temporal workflow terminate --workflow-id " + s.openLeg())
	alarm(wait(), "terminated")
	assert.Contains(t, s.start("status").exits(3).stdout.String(), "NO REPORT")
	assert.Zero(t, s.heartbeats.Load())

	// The lock went with the terminated run, and this one meets its own deadline.
	s.configure(hangs, "  timeout: 5m\ntimeouts: {run: 4s}\n"+rarely+stableLeg)
	posts := s.trigger()()
	require.Len(t, posts, 1)
	assert.Contains(t, posts[0], "passed its deadline")
	s.until("nothing to be left", func() bool { return len(s.leftovers()) == 0 })
}

func TestASandboxWorkerSendsItsEvidenceHome(t *testing.T) {
	t.Parallel()
	s := newStation(t).configure("exit 0", rarely)
	s.env = []string{"DOCKER_HOST=unix://" + filepath.Join(s.dir, "no-engine")}
	s.serve("--delegate", "sandbox")
	host, listen := &project{t: t, dir: s.dir, work: t.TempDir(), env: []string{"TEMPORAL_ADDRESS=" + s.address()}}, unusedPort()
	worker := s.says(host.start("worker", "--listen", strconv.Itoa(listen)), "INFO working")
	s.start("doctor", "--env-file", "secrets.env").exits(0)
	byHand := s.start("run", "--json").exits(1)
	assert.Contains(t, byHand.stderr.String(), "probing "+pins["claude"], "the worker's progress is shown")
	run := decode[result.Run](byHand)
	assert.Equal(t, map[string]string{"shell": "FAIL guard_allowed"}, cells(run.CLIs[0]))
	assert.FileExists(t, filepath.Join(run.Dir, run.CLIs[0].Probes[0].Evidence, "cli", "command.json"))

	s.configure(workingGuard, rarely)
	assert.True(t, strings.HasPrefix(s.trigger()()[0], ":white_check_mark:"))

	assert.Contains(t, worker.stderr.String(), "from=temporal-sdk")
	s.listen = listen
	_, metrics := s.get("/metrics")
	for _, step := range []string{"Install", "Launch", "CleanUp"} {
		assert.Regexp(t, `temporal_activity_execution_latency_seconds_count{activity_type="`+step+`".*task_queue="hookcanary_host_`, metrics)
	}
}

func TestAWedgedCanaryCostsNoTranslation(t *testing.T) {
	t.Parallel()
	s := newStation(t).configure("sleep 300", "  timeout: 5m\ndocs: {translate: {dir: docs, languages: [de]}}\n"+rarely+stableLeg)
	s.write("docs/docs.json", `{"navigation": {"pages": ["index"]}}`).write("docs/index.mdx", "---\ntitle: Home\n---\n\nHello.\n")
	for name, value := range gatewaytest.New(t).Env() {
		s.env = append(s.env, name+"="+value)
	}
	serve := s.serve()
	s.trigger()
	s.until("a launch", func() bool { return len(s.leftovers()) > 0 })
	s.must("temporal schedule trigger --schedule-id translate")
	var jobs []health.Job
	s.until("the translation", func() bool {
		jobs = decode[health.Report](s.start("status", "--json").exits(0)).Jobs
		return jobs[1].Last != nil
	})
	assert.True(t, jobs[0].Running)
	assert.Zero(t, jobs[1].Last.Exit, jobs[1].Last.Summary)
	assert.FileExists(t, filepath.Join(s.dir, "docs", "de", "index.mdx"))
	serve.stop()
	assert.Empty(t, s.leftovers())
}

// A history that a new build cannot replay ends the same way.
func TestAJobThatPanicsIsNeverSilent(t *testing.T) {
	t.Parallel()
	s := newStation(t).configure(workingGuard, "docs: {translate: {dir: docs}}\n"+rarely)
	s.serve("--delegate", "translate")
	temporal, err := client.Dial(client.Options{HostPort: s.address(), Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
	require.NoError(t, err)
	defer temporal.Close()
	faulty := worker.New(temporal, queue.Job("translate"), worker.Options{WorkflowPanicPolicy: worker.FailWorkflow})
	faulty.RegisterWorkflowWithOptions(func(workflow.Context) error { panic("out of range") }, workflow.RegisterOptions{Name: "Translate"})
	require.NoError(t, faulty.Start())
	defer faulty.Stop()
	s.must("temporal schedule trigger --schedule-id translate")
	s.until("the alarm", func() bool { return len(s.slack.Messages()) > 0 })
	assert.Regexp(t, "(?s)NO REPORT.*out of range", s.slack.Messages()[0])
}
