//go:build full

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// lastRelease is the commit of the latest release.
const lastRelease = "8109595"

// buildRelease builds the last release from git's history, once on each machine.
func buildRelease(t *testing.T) string {
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	path := filepath.Join(cache, "hookcanary-tests", "release-"+lastRelease)
	shellIn(t, "..", `[ -x "$OUT" ] && exit; git archive -o "$DIR/source.tar" "$COMMIT"; cd "$DIR"; tar -xf source.tar
		go build -o "$OUT.$$" ./cmd/hookcanary; mv "$OUT.$$" "$OUT"`, "DIR="+t.TempDir(), "COMMIT="+lastRelease, "OUT="+path)
	return path
}

// A schedule's run is open under the old binary, which has seen a FAIL. The guard is mended before the new binary starts,
// so only the old run can have that FAIL.
func upgradeDuringAScheduledRun(t *testing.T, old string) {
	// The rule makes the plan large enough to travel by reference.
	settings := rarely + stableLeg + "clis: [" + pinned("claude") + "]\nrules: {long: {clis: [pi], deny: [echo " + strings.Repeat("x", 32_500) + "]}}\n"
	s, engine := newStation(t), newEngineProxy(t)
	configure := func(guard string) {
		s.configure(guard, settings).replace("hookcanary.yaml", "probes: [shell]", "probes: [shell, long]")
	}
	configure("exit 0")
	s.env = []string{engine.env()}
	// The run's clean-up never gets an answer, so the run stays open, with a row and no report.
	stalled := engine.stall("/containers/json", s.newest("cases/*/"+evidence.RowFile, "FAIL"))
	serve := s.says(s.startProgram(old, "serve", "--env-file", "secrets.env"), "INFO serving")
	wait := s.trigger()
	s.until("the clean-up", stalled)
	serve.kill()
	require.Empty(t, s.reports())

	s.env = nil
	configure(workingGuard)
	s.serve()
	posts := wait()
	reports := s.reports()
	require.Len(t, reports, 2)
	assert.Equal(t, "hookcanary was upgraded", reports[0].Reason)
	assert.Equal(t, "FAIL guard_allowed", cells(reports[0].CLIs[0])["shell"])
	assert.Equal(t, result.Recovered, reports[1].CLIs[0].Change, "the ledger has the FAIL, and then the run that was started again")
	require.Len(t, posts, 2)
	assert.Contains(t, posts[0], "BROKE: claude")
	assert.Contains(t, posts[1], "recovered")

	assert.Len(t, s.trigger()(), 1, "the stored schedule works")
	s.start("status").exits(0)
	s.until("nothing to be open", func() bool {
		return !strings.Contains(s.must(`temporal workflow list --query 'ExecutionStatus="Running"'`), "Running")
	})
	assert.Empty(t, s.leftovers())
}

// anotherBuild is today's binary with a byte added, which changes its identity and nothing else.
func anotherBuild(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "hookcanary")
	require.NoError(t, os.WriteFile(path, []byte(contentOf(t, binary)+"\n"), 0o755))
	return path
}

func TestAnUpgradeFromTodaysBuildLosesNoFail(t *testing.T) {
	t.Parallel()
	upgradeDuringAScheduledRun(t, anotherBuild(t))
}

func TestAnUpgradeFromTheLastReleaseLosesNoFail(t *testing.T) {
	t.Parallel()
	old := buildRelease(t)
	t.Run("a scheduled run", func(t *testing.T) { upgradeDuringAScheduledRun(t, old) })
	t.Run("a manual run, killed before its FAIL was judged", func(t *testing.T) {
		// The guard lets the shell through and stops the read, so a control follows the guarded launch.
		const half = `call=$(cat); case $call in *'"Bash"'*) exit 0 ;; esac; printf %s "$call" | { ` + workingGuard + "; }"
		s, engine := newStation(t).configure(half, "sandbox: {concurrency: 1}\n"), newEngineProxy(t)
		s.env = []string{engine.env()}
		stalled := engine.stall("/containers/create", s.newest("cases/*/launch-*/"+evidence.LaunchFile, ""))
		killed := s.startProgram(old, "run", "--probe", "shell,read")
		s.until("the control", stalled)
		killed.kill()
		require.False(t, s.newest("cases/*/"+evidence.RowFile, "")())

		s.env = nil
		s.configure(workingGuard, "").run(0)
		reports := s.reports()
		require.Len(t, reports, 2)
		assert.Contains(t, strings.Join(reports[0].Warnings, "\n"), "before the upgrade, this run saw a FAIL on 1 of its CLIs")
		assert.Equal(t, "FAIL guard_allowed", cells(reports[0].CLIs[0])["shell"])
		assert.Empty(t, s.leftovers())
	})
}
