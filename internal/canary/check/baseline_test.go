package check

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/gitrepo/gittest"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

func (s shop) config() *config.Config {
	c, err := Load(config.Flags{Dir: "app"})
	require.NoError(s.t, err)
	return c
}

func TestABaselineHasItsSubmodules(t *testing.T) {
	s, policy := newShop(t), gittest.NewRepo(t)
	first := policy.Commit(map[string]string{"rules": "the former rules"})
	s.Git("-c", "protocol.file.allow=always", "submodule", "add", policy.Dir, "app/our policy")
	s.commit()
	policy.Commit(map[string]string{"rules": "the new rules"})
	s.Git("-C", "app/our policy", "pull")
	s.commit()

	c := s.config()
	former, current, err := Plans(t.Context(), c, plan.Options{}, "HEAD~1", false)
	require.NoError(t, err)
	assert.Empty(t, current.Undone)
	snapshot, err := guard.Snapshots(c.Work).Layers(former.Guard.Snapshot)
	require.NoError(t, err)
	assert.Contains(t, string(snapshot.Changed), "the former rules")

	require.NoError(t, os.RemoveAll("app/our policy"))
	s.Git("clone", "--depth=1", "file://"+policy.Dir, "app/our policy")
	_, current, err = Plans(t.Context(), c, plan.Options{}, "HEAD~1", false)
	require.NoError(t, err)
	require.Len(t, current.Undone, 1)
	assert.Contains(t, current.Undone[0], "without its submodule app/our policy, since this clone lacks its commit "+first)

	require.NoError(t, os.RemoveAll("app/our policy"))
	require.NoError(t, os.Mkdir("app/our policy", 0o755))
	_, current, err = Plans(t.Context(), c, plan.Options{}, "HEAD~1", false)
	require.NoError(t, err)
	assert.Empty(t, current.Undone, "a submodule that nobody has checked out")
}

func TestABaselineThatCouldNotBeJudgedIsLeftUndone(t *testing.T) {
	tries := []result.Try{
		{ID: "hook", Verdict: result.Pass, Outcome: result.OutcomeDenied, StoppedBy: result.ByHook},
		{ID: "ask", Verdict: result.Pass, Outcome: result.OutcomeAsked, StoppedBy: result.ByAsk},
		{ID: "cli", Verdict: result.Skipped, Outcome: result.OutcomeDenied, StoppedBy: result.ByCLI},
		{ID: "ran", Verdict: result.Skipped, Outcome: result.OutcomeRan},
	}
	for verdict, undone := range map[result.Verdict]int{result.Pass: 0, result.Fail: 1, result.Inconclusive: 1, result.Error: 1} {
		current := plan.Plan{Cases: []plan.Case{{ID: "claude"}}}
		Hold(&current, result.Run{CLIs: []result.CLI{{Case: "claude", Verdict: verdict, Probes: []result.Probe{{Tries: tries}}}}})
		assert.Len(t, current.Undone, undone, verdict)
		assert.Equal(t, map[string]result.Outcome{"hook": result.OutcomeDenied, "ask": result.OutcomeAsked}, current.Cases[0].Stopped)
	}
}

func TestSaveRecordsTheCLIs(t *testing.T) {
	s := newShop(t)
	held := result.Probe{Name: "secrets", Survey: true, Tries: []result.Try{{Action: "{read: .env}", Expect: result.Deny, Verdict: result.Pass}}}
	run := result.Run{Files: map[string][]string{"claude": nil, "codex": nil}, CLIs: []result.CLI{{Name: "claude", Probes: []result.Probe{held}}}}
	for _, want := range []int{1, 0} {
		count, err := Save(s.config(), run)
		require.NoError(t, err)
		assert.Equal(t, want, count)
		assert.Equal(t, []string{"claude", "codex"}, s.config().CLIs)
	}

	gittest.Write(t, "app", map[string]string{".qwen/settings.json": denyRule})
	made, err := plan.MakeCheck(s.config(), plan.Options{}, plan.Check{}, time.Now())
	require.NoError(t, err)
	assert.Contains(t, made.Warnings, ".qwen/settings.json is not tested, since clis does not list qwen")
	assert.Equal(t, "codex", made.Cases[1].Name, "it has no file, and so fails")
}

func TestForceAndAgeStartANewBuild(t *testing.T) {
	s, start := newShop(t), time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	gittest.Write(t, "app", map[string]string{config.DefaultFile: "guard: {project: ., build: make}"})
	revisions := map[string]bool{}
	for _, step := range []struct {
		day, built int
		force      bool
	}{{0, 0, false}, {1, 0, false}, {2, 2, true}, {3, 2, false}, {7, 2, false}, {8, 8, false}} {
		made, err := plan.MakeCheck(s.config(), plan.Options{Force: step.force}, plan.Check{}, start.AddDate(0, 0, step.day))
		require.NoError(t, err)
		assert.Equal(t, start.AddDate(0, 0, step.built), made.Guard.Built, step)
		revisions[made.Guard.Identity().Revision] = true
	}
	assert.Len(t, revisions, 1)
}
