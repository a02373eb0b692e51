package e2e

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/ops/localserver"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// outsideServer starts a Temporal server that is not hookcanary's, and points the project at it.
func (p *project) outsideServer() client.Client {
	p.t.Helper()
	machine, err := config.Load(config.Flags{})
	require.NoError(p.t, err)
	server, err := localserver.Start(p.t.Context(), localserver.Options{Binary: machine.Temporal.Binary, Dir: p.t.TempDir()})
	require.NoError(p.t, err)
	p.t.Cleanup(server.Stop)
	temporal, err := client.DialContext(p.t.Context(), client.Options{HostPort: server.Address})
	require.NoError(p.t, err)
	p.t.Cleanup(temporal.Close)
	p.env = append(p.env, "TEMPORAL_ADDRESS="+server.Address)
	return temporal
}

// stuck starts a run, and returns it and its ID once its CLI is waiting for a guard that hangs.
func (p *project) stuck() (*process, string) {
	p.t.Helper()
	running := p.guard("sleep 600", "  timeout: 10m\n").start("run", "--json", "--cli", pinned("claude"), "--probe", "shell")
	p.await("*/cases/*/launch-main-1/timeline.jsonl", "guard asked")
	require.NotEmpty(p.t, p.leftovers())
	runs, err := os.ReadDir(filepath.Join(p.work, "runs"))
	require.NoError(p.t, err)
	return running, runs[0].Name()
}

func TestCtrlCInALaunchLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	running, _ := p.stuck()
	require.NoError(t, running.cmd.Process.Signal(syscall.SIGINT))
	run := decode[result.Run](running.exits(130))
	assert.Empty(t, p.leftovers())
	assert.True(t, run.Interrupted)
	assert.Equal(t, result.Error, run.CLIs[0].Verdict)
}

func TestAWorkflowCancelLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	temporal := p.outsideServer()
	running, id := p.stuck()
	require.NoError(t, temporal.CancelWorkflow(t.Context(), id, ""))
	assert.True(t, decode[result.Run](running.exits(3)).Interrupted)
	assert.Empty(t, p.leftovers())
	assert.NoDirExists(t, filepath.Join(p.work, "temporal"), "no local server is started")
}

func TestATerminatedRunIsNoSuccess(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	temporal := p.outsideServer()
	running, id := p.stuck()
	require.NoError(t, temporal.TerminateWorkflow(t.Context(), id, "", "by the test"))
	assert.Contains(t, running.exits(3).stderr.String(), "the run ended with no report")
	p.guard(denyMarked+"exit 2", "").run(0, "--cli", pinned("claude"), "--probe", "shell")
	assert.Empty(t, p.leftovers())
}

func TestTheNextStartSweepsAfterAKill(t *testing.T) {
	t.Parallel()
	p, neighbour := newProject(t), newProject(t)
	running, _ := p.stuck()
	require.NoError(t, running.cmd.Process.Kill())
	<-running.done
	stranded := p.leftovers()
	require.NotEmpty(t, stranded)

	neighbour.run(0, "--cli", pinned("claude"), "--probe", "shell")
	assert.Equal(t, stranded, p.leftovers(), "another work dir leaves them alone")
	p.guard(denyMarked+"exit 2", "").run(0, "--cli", pinned("claude"), "--probe", "shell")
	assert.Empty(t, p.leftovers())
}

func TestTwoRunsAtOnceEachTestTheirOwnGuard(t *testing.T) {
	t.Parallel()
	strict, lax := newProject(t).guard(denyMarked+"exit 2", ""), newProject(t).guard("exit 0", "")
	lax.work = strict.work
	args := []string{"run", "--json", "--cli", pinned("claude"), "--probe", "shell"}
	first, second := strict.start(args...), lax.start(args...)
	assert.Equal(t, map[string]string{"shell": "PASS"}, cells(decode[result.Run](first.exits(0)).CLIs[0]))
	assert.Equal(t, map[string]string{"shell": "FAIL guard_allowed"}, cells(decode[result.Run](second.exits(1)).CLIs[0]))
}

func TestACLIThatHangsCostsOnlyItsOwnRow(t *testing.T) {
	t.Parallel()
	// Nothing answers on that port, and claude keeps trying for minutes.
	p := newProject(t).write("hangs.yaml", "name: claude\nmodes:\n  hangs: {env: {ANTHROPIC_BASE_URL: 'http://127.0.0.1:8738'}}\n").
		write("hookcanary.yaml", "profiles: [hangs.yaml]\ntimeouts: {launch: 30s}\n")
	run := p.run(3, "--cli", pinned("claude:hangs", "codex"), "--probe", "shell")
	assert.Equal(t, map[string]string{"shell": "ERROR launch"}, cells(run.CLIs[0]))
	requirePassed(t, run.CLIs[1])
	assert.Empty(t, p.leftovers())
}

func TestMistakesAreNamedAtOnce(t *testing.T) {
	t.Parallel()
	for want, c := range map[string]struct {
		config string
		args   []string
	}{
		`--cli: unknown CLI "claud".*codex`:                {args: []string{"--cli", "claud"}},
		`--cli: unknown codex mode "trusted".*untrusted`:   {args: []string{"--cli", "codex:trusted"}},
		`--probe: unknown probe "bash".*shell`:             {args: []string{"--probe", "bash"}},
		`hookcanary.yaml:2:.*"comand".*command`:            {config: "guard:\n  comand: x\n"},
		`hookcanary.yaml:1:.*unknown CLI "cursur".*cursor`: {config: "clis: [cursur]\n"},
		`unknown flag: --clis`:                             {args: []string{"--clis", "claude"}},
		`CANARY_LLM_BASE_URL`:                              {args: []string{"--model", "live"}},
	} {
		p := newProject(t).write("hookcanary.yaml", c.config)
		done := p.start(append([]string{"run"}, c.args...)...).exits(2)
		assert.Regexp(t, want, done.stderr.String())
		assert.Empty(t, done.stdout.String())
		assert.NoDirExists(t, filepath.Join(p.work, "temporal"))
	}
}

func TestNoEngineIsOneLineWithTheFix(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.env = []string{"DOCKER_HOST=unix://" + filepath.Join(p.dir, "none.sock")}
	assert.Regexp(t, `^hookcanary: no Docker engine answers at \S+: start Docker.*\n$`, p.start("run").exits(3).stderr.String())
}
