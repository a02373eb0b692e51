package canary

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/agent/install"
	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/canary/trial"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

func stateOf(p plan.Plan, digest string) trial.State {
	return trial.State{Task: p.Task(p.Cases[0]), Image: "image", Release: install.Release{Version: "1.0.0", Digest: digest}}
}

func planned(t *testing.T, work workdir.Dir, options plan.Options) plan.Plan {
	p, err := plan.Make(&config.Config{Work: work, Project: "shop"}, options, time.Now())
	require.NoError(t, err)
	return p
}

// concluded ends a run in which every probe of every case had the verdict.
func concluded(t *testing.T, work workdir.Dir, p plan.Plan, verdict result.Verdict) result.Run {
	for _, c := range p.Cases {
		s := stateOf(p, "")
		s.Task = p.Task(c)
		row := s.Row()
		for _, name := range p.ProbeNames() {
			row.Verdict, row.Probes = verdict, append(row.Probes, result.Probe{Name: name, Verdict: verdict})
		}
		_, err := trial.Save(work.Run(p.ID), c, row)
		require.NoError(t, err)
	}
	run, err := Conclude(work, Ending{Plan: p}, time.Now())
	require.NoError(t, err)
	return run
}

func TestAFailOutsideTheLedgerCancelsTheProof(t *testing.T) {
	daily := plan.Options{CLIs: []string{"pi"}}
	for name, byHand := range map[string]plan.Options{
		"repeats":            {CLIs: []string{"pi"}, Repeat: 2},
		"a pin of one probe": {CLIs: []string{"pi@1.0.0"}, Probes: []string{"read"}},
	} {
		work := workdir.Dir(t.TempDir())
		gated := func() bool {
			row, err := Gate(work, stateOf(planned(t, work, daily), ""), time.Now())
			require.NoError(t, err)
			return row != nil
		}
		concluded(t, work, planned(t, work, daily), result.Pass)
		require.True(t, gated())
		concluded(t, work, planned(t, work, byHand), result.Fail)
		assert.False(t, gated(), name)
	}
}

func TestAScriptsInstallIsKnownByItsDigest(t *testing.T) {
	p := planned(t, workdir.Dir(t.TempDir()), plan.Options{CLIs: []string{"cursor"}})
	assert.Empty(t, stateOf(p, "").Row().Fingerprint)
	assert.NotEmpty(t, stateOf(p, "a").Row().Fingerprint)
	assert.NotEqual(t, stateOf(p, "a").Row().Fingerprint, stateOf(p, "b").Row().Fingerprint)
}

func TestAnotherWorkerTakesTheSameSnapshot(t *testing.T) {
	dir := t.TempDir()
	c := &config.Config{Work: workdir.Dir(filepath.Join(dir, "work")), EnvFile: filepath.Join(dir, "prod.env")}
	c.Guard = guard.Config{Dir: dir, Hook: guard.Hook{Command: "true"}}
	require.NoError(t, os.WriteFile(c.EnvFile, []byte("KEY=private"), 0o600))
	p, err := plan.Make(c, plan.Options{}, time.Now())
	require.NoError(t, err)
	assert.Equal(t, []string{"prod.env", "work"}, p.Guard.LeftOut)
	again, err := guard.Snapshot(workdir.Dir(c.Work.Path("workers", "1")), p.Guard.Dir, p.Guard.LeftOut...)
	require.NoError(t, err)
	assert.Equal(t, p.Guard.Snapshot, again)
}
