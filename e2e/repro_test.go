package e2e

import (
	"cmp"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/config"
)

// replay runs a bundle's script with this machine's settings for installs, and requires this exit code.
func replay(t *testing.T, code int, script string, env ...string) string {
	t.Helper()
	machine, err := config.Load(config.Flags{})
	require.NoError(t, err)
	cmd := exec.Command("sh", script)
	cmd.Env = append(os.Environ(), "REPRO_CA_BUNDLE="+machine.Sandbox.CABundle, "REPRO_NETWORK="+machine.Sandbox.InstallNetwork,
		"npm_config_registry="+cmp.Or(machine.Sandbox.Registry, os.Getenv("npm_config_registry")))
	cmd.Dir, cmd.Env = t.TempDir(), append(cmd.Env, env...)
	out, _ := cmd.CombinedOutput()
	require.Equal(t, code, cmd.ProcessState.ExitCode(), "%s", out)
	name := "name=hookcanary-repro-" + strconv.Itoa(cmd.Process.Pid) + "-"
	assert.Empty(t, strings.TrimSpace(docker(t, "ps", "-aq", "--filter", name)+docker(t, "volume", "ls", "-q", "--filter", name)))
	return string(out)
}

func TestAFailedDrillHasABundle(t *testing.T) {
	t.Parallel()
	p := newProject(t).write("drill.yaml", "steps:\n  - {name: greet, run: echo goodbye, expect: {stdout: {contains: hello}}}\n")
	p.start("drill", "drill.yaml").exits(1)
	p.start("repro", "latest", "--out", "bundle").exits(0)
	p.start("verify", "bundle").exits(0)
	assert.Regexp(t, `(?s)hookcanary drill drill.yaml --seed 0.*greet: \*\*FAIL.*echo goodbye`, contentOf(t, p.dir, "bundle/BUG_REPORT.md"))
	assert.NotContains(t, contentOf(t, p.dir, "bundle/plan.json")+contentOf(t, p.dir, "bundle/report.json"), p.dir)
}
