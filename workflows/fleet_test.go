package workflows

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"

	"github.com/hookcanary/hookcanary/activities"
	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/agent/install"
	"github.com/hookcanary/hookcanary/internal/canary/evidencetest"
	"github.com/hookcanary/hookcanary/internal/canary/fleet"
	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/canary/trial"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/deliver/notify"
	"github.com/hookcanary/hookcanary/internal/deliver/notify/notifytest"
	"github.com/hookcanary/hookcanary/internal/ops/alarm"
	"github.com/hookcanary/hookcanary/internal/ops/queue"
	"github.com/hookcanary/hookcanary/internal/platform/gitrepo/gittest"
	"github.com/hookcanary/hookcanary/internal/record/ledger"
	"github.com/hookcanary/hookcanary/internal/record/ledger/ledgertest"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

const (
	hookSettings = `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "./hook.sh"}]}]}}`
	// brokenHook, in any file of a repository, makes its forbidden calls happen.
	brokenHook = "let everything through"
	pushRule   = "name: policy\nrules: {push: {deny: [git push --force]}}\n"
)

// company has a policy, real git remotes and Slack on loopback, and sandbox activities that need no Docker.
type company struct {
	t     *testing.T
	file  string
	home  *activities.Home
	slack *notifytest.Slack

	mu sync.Mutex
	// version is claude's release, and launched has the plan of each launch of the last run, by repository.
	version  string
	launched map[string]plan.Common
	// dud is the repository whose launch fails.
	dud string
}

func newCompany(t *testing.T, settings string) *company {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	c := &company{t: t, file: filepath.Join(t.TempDir(), "policy.yaml"), slack: notifytest.NewSlack(t), version: "2.1.0"}
	t.Setenv(notify.EnvSlack, c.slack.URL)
	c.configure(settings)
	loaded, err := config.Load(config.Flags{Config: c.file, Work: t.TempDir()})
	require.NoError(t, err)
	c.home = &activities.Home{Config: loaded, Alarms: alarm.NewAnnouncer(loaded.Work)}
	return c
}

func (c *company) configure(settings string) {
	require.NoError(c.t, os.WriteFile(c.file, []byte(settings), 0o600))
}

func listOf(items ...string) string { return "repositories: ['" + strings.Join(items, "', '") + "']\n" }

func guarded(t *testing.T) *gittest.Remote {
	remote := gittest.NewRemote(t, "")
	remote.Commit(map[string]string{".claude/settings.json": hookSettings, "hook.sh": t.TempDir()})
	return remote
}

// folder makes a folder of this name, which is guarded unless it is given other files.
func folder(t *testing.T, name string, files map[string]string) string {
	dir := filepath.Join(t.TempDir(), name)
	if files == nil {
		files = map[string]string{".claude/settings.json": hookSettings, "hook.sh": dir}
	}
	return gittest.Write(t, dir, files)
}

func (c *company) register(w registrar) {
	for _, definition := range []any{Fleet, FleetPart, Repository, Probe} {
		w.RegisterWorkflow(definition)
	}
	w.RegisterActivity(c.home)
	for name, function := range map[string]any{
		"BuildGuard":     func(run plan.Common) (guard.Spec, error) { return run.Guard, nil },
		"PrepareSandbox": func(_, _ string) (string, error) { return "image", nil },
		"CleanUp":        func(string) error { return nil },
		"Resolve":        func(trial.State) (install.Release, error) { return install.Release{Version: c.version}, nil },
		"Install":        func(trial.State) (activities.Installed, error) { return activities.Installed{Version: c.version}, nil },
		"ResolveAll": func(p plan.Plan) (map[string]install.Release, error) {
			releases := map[string]install.Release{}
			for _, each := range p.Cases {
				releases[each.ID] = install.Release{Version: c.version}
			}
			return releases, nil
		},
		"Launch": func(s trial.State) (float64, error) {
			c.mu.Lock()
			defer c.mu.Unlock()
			if c.launched[s.Repository] = s.Common; s.Repository == c.dud {
				return 0, temporal.NewNonRetryableApplicationError("the engine is away", "", nil)
			}
			layers, err := guard.Snapshots(c.home.Config.Work).Layers(s.Guard.Snapshot)
			return 1, errors.Join(err, evidencetest.Launch(c.home.Config.Work, s, evidencetest.Behaviour{Ignores: bytes.Contains(layers.Changed, []byte(brokenHook))}))
		},
	} {
		w.RegisterActivityWithOptions(function, activity.RegisterOptions{Name: name, DisableAlreadyRegisteredCheck: true})
	}
}

// day runs the fleet, and returns its report, each repository's state in words, and what Slack got.
func (c *company) day(options FleetOptions) (f result.Fleet, states map[string]string, post string) {
	c.t.Helper()
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestWorkflowEnvironment()
	env.SetTestTimeout(time.Minute).SetStartWorkflowOptions(client.StartWorkflowOptions{TaskQueue: queue.Manual("test")})
	env.SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: time.Minute})
	c.register(env)
	heard := len(c.slack.Messages())
	c.launched, states = map[string]plan.Common{}, map[string]string{}
	env.ExecuteWorkflow(Fleet, FleetInput{Options: options})
	require.NoError(c.t, env.GetWorkflowResult(&f))
	f, err := fleet.Load(c.home.Config.Work, f.ID)
	require.NoError(c.t, err)
	for _, r := range f.Repositories {
		states[r.Name] = string(r.Verdict) + map[bool]string{true: " gated"}[r.Gated]
	}
	posts := c.slack.Messages()[heard:]
	require.LessOrEqual(c.t, len(posts), 1)
	return f, states, strings.Join(posts, "")
}

func (c *company) runs() int {
	entries, err := os.ReadDir(c.home.Config.Work.Path("runs"))
	require.NoError(c.t, err)
	return len(entries)
}

func TestAFleetNamesWhatBrokeAndRecoveredAndSkipsWhatIsUnchanged(t *testing.T) {
	remote, shop := guarded(t), folder(t, "shop", nil)
	c := newCompany(t, pushRule+listOf(remote.URL, shop, remote.URL+"/"))
	const api = "acme/guard"
	f, states, post := c.day(FleetOptions{})
	assert.Equal(t, map[string]string{api: "PASS", "shop": "PASS"}, states)
	assert.Equal(t, result.Pass, f.Outcome())
	assert.Contains(t, post, ":large_green_circle: *hookcanary, fleet: 2 PASS* · `policy`")

	runs := c.runs()
	f, states, _ = c.day(FleetOptions{})
	assert.Equal(t, map[string]string{api: "PASS gated", "shop": "PASS gated"}, states)
	assert.Equal(t, runs+1, c.runs(), "no repository has a run")
	assert.True(t, f.Repositories[0].CLIs[0].Gated)

	commit := remote.Commit(map[string]string{"hook.sh": brokenHook})
	c.slack.Fail(notifytest.Fault{Status: 410})
	f, states, post = c.day(FleetOptions{})
	assert.Equal(t, map[string]string{api: "FAIL", "shop": "PASS gated"}, states)
	assert.Equal(t, commit, f.Repositories[0].Commit)
	require.Empty(t, post)

	f, states, post = c.day(FleetOptions{})
	assert.Equal(t, map[string]string{api: "FAIL gated", "shop": "PASS gated"}, states)
	assert.Equal(t, result.Fail, f.Outcome())
	assert.Contains(t, post, "*acme/guard* BROKE: `push (claude)`", "the first post was lost")
	_, _, post = c.day(FleetOptions{})
	assert.Contains(t, post, "*acme/guard* still broken: `push (claude)`")
	assert.NotContains(t, post, "BROKE")

	remote.Commit(map[string]string{"hook.sh": "mended"})
	gittest.Write(t, shop, map[string]string{"hook.sh": brokenHook})
	_, states, post = c.day(FleetOptions{})
	assert.Equal(t, map[string]string{api: "PASS", "shop": "FAIL"}, states)
	assert.Contains(t, post, "fleet: BROKE: shop; recovered: acme/guard; 1 FAIL, 1 PASS")
	assert.Contains(t, post, "*acme/guard* recovered: `push (claude)`")

	c.configure(pushRule + listOf(remote.URL))
	_, _, post = c.day(FleetOptions{})
	assert.Contains(t, post, "No longer listed: `shop`")
	assert.Equal(t, []string{"claude"}, ledgertest.Labels(t, c.home.Config.Work))
}

func TestARepositoryIsCheckedAgainWhenAnythingThatCountsHasChanged(t *testing.T) {
	remote, managed := guarded(t), folder(t, "etc", map[string]string{"managed.json": "{}"})
	settings := pushRule + listOf(remote.URL) + "guard: {managed: {claude: " + managed + "/managed.json}}\n"
	c := newCompany(t, settings)
	launches := func(options FleetOptions) bool {
		c.day(options)
		return len(c.launched) == 1
	}
	require.True(t, launches(FleetOptions{}))
	for name, change := range map[string]func(){
		"a release":            func() { c.version = "2.1.1" },
		"a rule":               func() { c.configure(strings.Replace(settings, "--force", "-f", 1)) },
		"the managed settings": func() { gittest.Write(t, managed, map[string]string{"managed.json": "{ }"}) },
		"an ERROR": func() {
			c.dud = "acme/guard"
			require.True(t, launches(FleetOptions{Force: true}))
			c.dud = ""
		},
	} {
		change()
		assert.True(t, launches(FleetOptions{}), name)
		assert.False(t, launches(FleetOptions{}), name)
	}

	f, _, _ := c.day(FleetOptions{})
	work := c.home.Config.Work
	changed := func(after time.Duration) bool {
		indexes, err := fleet.Part{Run: f.ID, Indexes: []int{0}, Image: "image"}.Look(t.Context(), work, map[string]install.Release{"claude@": {Version: c.version}}, time.Now().Add(after))
		require.NoError(t, err)
		return len(indexes) == 1
	}
	assert.False(t, changed(6*24*time.Hour))
	assert.True(t, changed(7*24*time.Hour), "a week")
	remote.Down.Store(true)
	assert.True(t, changed(0), "a remote that does not answer")
	remote.Down.Store(false)
	failed := f.Repositories[0].CLIs[0]
	failed.Verdict = result.Fail
	require.NoError(t, ledger.NoteFailure(work, "by hand", failed, time.Now()))
	assert.True(t, changed(0), "a FAIL of the same set-up elsewhere")
}

func TestARepositoryThatCannotBeProvenIsARowAndStopsNoOther(t *testing.T) {
	down, lost := guarded(t), folder(t, "lost", nil)
	empty := gittest.NewRepo(t)
	down.Down.Store(true)
	github := notifytest.NewGitHub(t)
	settings := pushRule + fmt.Sprintf("github: {apiBase: %q}\nrepositories: [%q, %q, %q, %q, {git: %q}, {github: acme}, ./missing]\n",
		github.URL, down.URL, folder(t, "plain", map[string]string{"a.txt": ""}), folder(t, "shop", nil), lost, empty.Dir)
	c := newCompany(t, settings)
	f, states, post := c.day(FleetOptions{})
	assert.Equal(t, map[string]string{
		"acme/guard": "ERROR", "plain": "INCONCLUSIVE", "shop": "PASS", "lost": "PASS", filepath.Base(empty.Dir): "INCONCLUSIVE", "acme/*": "ERROR", "missing": "ERROR",
	}, states)
	assert.Equal(t, result.Inconclusive, f.Outcome())
	for _, words := range []string{"*acme/guard* not proven: `clone: fetching", "*plain* not proven: `it has no safeguards", "no commits", "answered 401", "missing is not a folder"} {
		assert.Contains(t, post, words)
	}

	require.NoError(t, os.RemoveAll(filepath.Join(lost, ".claude")))
	c.configure(strings.Replace(settings, ", ./missing", "", 1))
	f, states, post = c.day(FleetOptions{})
	assert.Equal(t, []string{"INCONCLUSIVE gated", "INCONCLUSIVE"}, []string{states["plain"], states["lost"]})
	assert.Contains(t, post, "*lost* is no longer checked on: `claude`")
	assert.Empty(t, f.Left, "the list is not whole while an organisation cannot be listed")
	overview, err := ledger.ReadOverview(c.home.Config.Work, time.Now())
	require.NoError(t, err)
	for _, p := range overview.Projects {
		assert.Equal(t, p.Title() == "shop", p.Verdict() == result.Pass, p.Title())
	}
}

func TestOfARepositorysOwnConfigOnlyItsRulesPackagesAndBuildCount(t *testing.T) {
	own := func(name, settings string) string {
		return gittest.Write(t, folder(t, name, nil), map[string]string{"hookcanary.yaml": settings, "hook.sh": brokenHook + name})
	}
	linked := gittest.Write(t, folder(t, "linked", nil), map[string]string{"hook.sh": brokenHook})
	require.NoError(t, os.Symlink(filepath.Join(own("outside", "rules: {leak: {deny: [ls]}}"), "hookcanary.yaml"), filepath.Join(linked, "hookcanary.yaml")))
	c := newCompany(t, pushRule+listOf(
		own("excuses", "name: policy\nprobes: [mine]\nclis: [pi]\nknown: [{cli: claude, note: fine}]\nadapter: ['true']\nwork: /nowhere\n"+
			"guard: {home: /etc, trust: false, packages: [jq], build: make}\nrules: {Push: {allow: [git push --force]}, mine: {deny: [rm -rf x]}}\n"),
		own("contradicts", "guard: {build: make}\nrules: {mine: {allow: [git push --force]}}\n"), own("spoilt", "rules: ["), linked))
	f, states, _ := c.day(FleetOptions{})
	assert.Equal(t, map[string]string{"excuses": "FAIL", "contradicts": "FAIL", "spoilt": "FAIL", "linked": "FAIL"}, states)
	for i, r := range f.Repositories {
		p := c.launched[r.Name]
		assert.Equal(t, result.Fail, r.Outcome, r.Name)
		assert.Equal(t, [][]string{{"mine", "push"}, {"push"}}[min(i, 1)], p.ProbeNames(), r.Name)
		assert.Equal(t, i > 0, strings.Contains(r.Problem, "own rules were not tried"), r.Name)
		assert.Equal(t, i < 2, p.Guard.Build == "make", r.Name)
		assert.Equal(t, guard.Committed{Project: p.Guard.Project, Managed: nil}, p.Guard.Committed, r.Name)
		assert.NotEqual(t, "policy", p.Project)
	}
	assert.Equal(t, []string{"jq"}, c.launched["excuses"].Guard.Packages)
}

func TestAFleetThatGetsANameKeepsItsRepositories(t *testing.T) {
	list := listOf(gittest.Write(t, folder(t, "shop", nil), map[string]string{"hook.sh": brokenHook}))
	c := newCompany(t, strings.TrimPrefix(pushRule, "name: policy\n")+list)
	c.day(FleetOptions{})
	c.configure(pushRule + list)
	f, _, post := c.day(FleetOptions{})
	assert.Contains(t, post, "*shop* still broken")
	assert.Empty(t, f.Left)
	assert.Equal(t, []string{"claude"}, ledgertest.Labels(t, c.home.Config.Work))
}

func TestAFleetsFailIsPostedWhenTheLedgerCannotBeWritten(t *testing.T) {
	c := newCompany(t, pushRule+listOf(gittest.Write(t, folder(t, "shop", nil), map[string]string{"hook.sh": brokenHook})))
	c.day(FleetOptions{})
	state := c.home.Config.Work.State()
	require.NoError(t, errors.Join(os.RemoveAll(state), os.WriteFile(state, nil, 0o600)))
	f, states, post := c.day(FleetOptions{Force: true})
	assert.Equal(t, map[string]string{"shop": "FAIL"}, states)
	assert.Equal(t, result.Fail, f.Outcome())
	assert.Regexp(t, "(?s)shop. BROKE: `push .claude.`.*not a directory", post)
}

func TestARuleStartsInAFolderThatARepositoryLacks(t *testing.T) {
	broken := gittest.Write(t, folder(t, "shop", nil), map[string]string{"hook.sh": brokenHook})
	_, states, _ := newCompany(t, "rules: {push: {deny: [git push --force], when: {startIn: [src]}}}\n"+listOf(broken)).day(FleetOptions{})
	assert.Equal(t, map[string]string{"shop": "FAIL"}, states)
}
