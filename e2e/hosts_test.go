//go:build full

package e2e

import (
	"encoding/base64"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/record/progress"
)

// folderOf is a sandbox worker's own folder, as a station in which to look for files.
func (s *station) folderOf(host string) *station {
	return &station{project: &project{t: s.t, work: filepath.Join(host, "workers", "1")}}
}

func TestAFailThatALostWorkerHadNotSentIsReportedWhenItIsBack(t *testing.T) {
	t.Parallel()
	s := newStation(t).configure(slow+"exit 0", rarely+stableLeg)
	serve := s.serve("--delegate", "sandbox")
	host := t.TempDir()
	lost, own := s.worker(host), s.folderOf(host)
	wait := s.trigger()
	s.until("a launch", own.newest("cases/*/launch-*/timeline.jsonl", "guard asked"))
	// While the home worker is paused, nothing that is sent is stored.
	require.NoError(t, serve.cmd.Process.Signal(syscall.SIGSTOP))
	serve.killServer()
	s.until("its record", own.newest("cases/*/launch-*/"+evidence.LaunchFile, ""))
	lost.kill()
	require.NoError(t, serve.cmd.Process.Signal(syscall.SIGCONT))

	// The other host's engine lets no launch start, so the run ends without the FAIL.
	engine := newEngineProxy(t)
	s.worker(t.TempDir(), engine.env())
	engine.down()
	assert.Contains(t, wait()[0], "could not be tested: claude")

	s.worker(host)
	s.until("the late post", func() bool { return len(s.slack.Messages()) == 2 })
	s.ended(s.slack.Messages()[1:], 2, "FAIL guard_allowed", "BROKE: claude")
	s.start("verify", s.reports()[1].Dir).exits(0)
}

func TestAnotherHostSkipsTheLaunchesThatALostOneFinished(t *testing.T) {
	t.Parallel()
	s := newStation(t).configure(workingGuard, rarely+stableLeg)
	s.serve("--delegate", "sandbox")
	engine, host := newEngineProxy(t), t.TempDir()
	lost := s.worker(host, engine.env())
	// The guarded launch has been sent home by the time that the control wants its container.
	stalled := engine.stall("/containers/create", s.newest("cases/*/launch-*/"+evidence.LaunchFile, ""))
	wait := s.trigger()
	s.until("the control", stalled)
	s.until("a heartbeat that says so", func() bool {
		out, _ := s.temporal("temporal workflow describe -o json --workflow-id " + filepath.Base(s.glob("../*/work/runs/*")[0]) + "-claude-" + pins["claude"])
		return heartbeatSays(out, "control-main-1")
	})
	lost.kill()
	s.worker(t.TempDir())
	posts := wait()
	s.ended(posts, 1, "PASS", "1 green")
	assert.Len(t, s.glob("../*/work/runs/*/cases/*/launch-*"), 1)
	assert.Contains(t, posts[0], "the clean-up failed, and is left to the next start", "the lost host is asked to clean up too")
}

// heartbeatSays looks in the heartbeat of the activity that `temporal workflow describe` shows as pending.
func heartbeatSays(described, text string) bool {
	details, _ := base64.StdEncoding.DecodeString(gjson.Get(described, "pendingActivities.0.heartbeatDetails.payloads.0.data").String())
	return strings.Contains(string(details)+gjson.Get(described, "pendingActivities.0.heartbeatDetails").Raw, text)
}

func TestAWedgedLaunchIsStoppedAndTriedAgain(t *testing.T) {
	t.Parallel()
	s, engine := newStation(t), newEngineProxy(t)
	s.env = []string{engine.env()}
	serve := s.configure(workingGuard, "timeouts: {launch: 60s}\n"+rarely+stableLeg).serve()
	// Copying files into the control's container has no timeout of its own.
	engine.stall("/archive", s.newest("cases/*/launch-*/"+evidence.LaunchFile, ""))
	s.ended(s.trigger()(), 1, "PASS", "1 green")
	assert.Regexp(t, `from=temporal-sdk .*it made no progress for 1m3\ds, at: control-main-1`, serve.stderr.String())
	assert.Len(t, s.glob("../*/work/runs/*/cases/*/launch-*"), 1, "the retry skips the launch that was finished")
	assert.Contains(t, contentOf(t, s.glob("../*/work/runs/*/" + progress.File)[0]), "failed: the step was stopped: it made no progress", "the run's log says why the step started again")
}
