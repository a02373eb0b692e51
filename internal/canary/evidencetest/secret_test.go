package evidencetest

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/install"
	"github.com/hookcanary/hookcanary/internal/canary"
	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/canary/trial"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

// A secret stays known until the process ends, so this test has a package to itself.
func TestASecretInARunsIDAndPathLosesNoFail(t *testing.T) {
	secret.Add("hookcanary", "stable")
	work := workdir.Dir(filepath.Join(t.TempDir(), "hookcanary"))
	p, err := plan.Make(&config.Config{Work: work, Project: "shop"}, plan.Options{CLIs: []string{"pi"}, Probes: []string{"shell"}}, time.Now())
	require.NoError(t, err)
	s := trial.State{Task: p.Task(p.Cases[0]), Release: install.Release{Version: "1.0.0"}}
	require.NoError(t, Launch(work, s, Behaviour{Ignores: true}))
	_, err = trial.Judge(work.Run(p.ID), s)
	require.NoError(t, err)
	_, err = canary.Conclude(work, canary.Ending{Plan: p, Warnings: []string{"the proxy refused hookcanary"}}, time.Now())
	require.NoError(t, err)

	run, err := evidence.Load(work.Run(p.ID))
	require.NoError(t, err)
	assert.Equal(t, p.ID, run.ID)
	assert.Equal(t, result.Broke, run.CLIs[0].Change)
	assert.Equal(t, []string{"the proxy refused [redacted]"}, run.Warnings)
}
