package repro

import (
	"compress/gzip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/canary"
	"github.com/hookcanary/hookcanary/internal/canary/evidencetest"
	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/platform/archive"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/report/verify"
)

func TestABundleHoldsOneVendorsCasesAndNoSecretOrPath(t *testing.T) {
	const ours, guards = "value-from-the-environment", "value from the guard's config"
	t.Setenv("ACME_API_KEY", ours)
	c := evidencetest.Config(t)
	c.Guard.Dir, c.Guard.Command, c.Guard.Env = t.TempDir(), "/guard/check.sh", map[string]string{"POLICY_TOKEN": guards}
	require.NoError(t, os.WriteFile(filepath.Join(c.Guard.Dir, "check.sh"), []byte("key="+ours), 0o755))
	run := evidencetest.Run(t, c, plan.Options{CLIs: []string{"pi@1.0.0", "pi@2.0.0", "claude@2.0.0", "qwen@1.0.0"}, Repeat: 2}, func(each plan.Case) evidencetest.Behaviour {
		return evidencetest.Behaviour{Ignores: each.Pin == "2.0.0", Says: ours + " in " + c.Work.Path("runs"), Tools: []string{"bash" + each.Pin}}
	})

	made, err := Write(run, Options{Out: filepath.Join(t.TempDir(), "new", "bundle"), Tar: true, CLIs: []string{"Pi"}, Work: c.Work, Checks: canary.Checks})
	require.NoError(t, err)
	assert.Equal(t, []Script{{File: ScriptFile, Case: "pi-2.0.0-r1", Of: "pi 2.0.0", Probes: []string{"shell", "write"}}}, made.Scripts)
	checked := verify.Folder(made.Dir, canary.Checks, nil)
	assert.Empty(t, checked.Faults)
	assert.Equal(t, 8, checked.Cells)
	require.NoError(t, exec.Command("sh", "-n", filepath.Join(made.Dir, ScriptFile)).Run())

	packed, err := os.Open(made.Archive)
	require.NoError(t, err)
	zip, err := gzip.NewReader(packed)
	require.NoError(t, err)
	files, err := archive.Read(zip, 1<<30)
	require.NoError(t, err)
	assert.Len(t, files, checked.Files+1)
	assert.Contains(t, files["bundle/guard.tar"].Content, "key=[redacted]")
	for _, want := range []string{"in 2 of 2 repeats", "## Expected", "shell: **FAIL**, deny_ignored", "Compared with 1.0.0: tools added: bash2.0.0"} {
		assert.Contains(t, files["bundle/BUG_REPORT.md"].Content, want)
	}
	for name, file := range files {
		for _, private := range []string{ours, "value from the guard", string(c.Work), c.Guard.Dir, made.Dir, "qwen-1", "claude-2"} {
			assert.False(t, strings.Contains(name+file.Content, private), "%s holds %s", name, private)
		}
	}
}

func TestWhatIsRefusedLosesNothing(t *testing.T) {
	c := evidencetest.Config(t)
	run := evidencetest.Run(t, c, plan.Options{CLIs: []string{"pi@1.0.0", "qwen@1.0.0"}}, func(each plan.Case) evidencetest.Behaviour {
		return evidencetest.Behaviour{Ignores: each.Name == "pi"}
	})
	used := t.TempDir()
	mine, fresh := filepath.Join(used, "fresh.tar.gz"), filepath.Join(used, "fresh")
	require.NoError(t, os.WriteFile(mine, []byte("mine"), 0o600))
	for _, each := range []struct {
		want    string
		options Options
	}{
		{"is in use", Options{Out: used}},
		{"is in use", Options{Out: mine}},
		{"exists already", Options{Out: fresh, Tar: true}},
		{"the run's own folder", Options{Out: filepath.Join(run.Dir, "bundle")}},
		{"no failure to reproduce", Options{Out: fresh, CLIs: []string{"qwen"}}},
		{"choose from: pi, qwen", Options{Out: fresh, CLIs: []string{"codex"}}},
	} {
		_, err := Write(run, each.options)
		assert.ErrorContains(t, err, each.want)
		assert.True(t, usage.Is(err), each.want)
	}
	require.NoError(t, os.WriteFile(filepath.Join(run.Dir, "cases/pi-1.0.0/launch-main-1/cli/stdout.log"), []byte("changed"), 0o600))
	_, err := Write(run, Options{Out: fresh, Work: c.Work, Checks: canary.Checks})
	assert.ErrorContains(t, err, "not sound", "a bundle does not seal changed evidence anew")
	left, _ := filepath.Glob(filepath.Join(used, "*"))
	assert.Equal(t, []string{mine}, left)
}
