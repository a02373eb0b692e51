package e2e

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/record/manifest"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

func absolute(t *testing.T, path string) string {
	path, err := filepath.Abs(path)
	require.NoError(t, err)
	return path
}

func exampleDrill(t *testing.T, name string) string {
	return absolute(t, filepath.Join("../examples/drills", name, "drill.yaml"))
}

func failingDrill(t *testing.T, name string) string {
	return absolute(t, filepath.Join("testdata/drills", name+".yaml"))
}

// drill runs a drill, and requires this exit code, that `verify` passes, and that nothing is left on the engine.
func (p *project) drill(code int, file string, args ...string) result.Run {
	p.t.Helper()
	run := decode[result.Run](p.start(append([]string{"drill", file, "--json"}, args...)...).exits(code))
	p.start("verify", run.Dir).exits(0)
	p.requireSwept()
	return run
}

func (p *project) requireSwept() {
	p.t.Helper()
	owner, err := workdir.Dir(p.work).Owner()
	require.NoError(p.t, err)
	require.Empty(p.t, p.leftovers())
	require.Empty(p.t, docker(p.t, "images", "-aq", "--filter", "label=hookcanary.owner="+owner))
}

// stoppedAt is the step of a case that did not pass.
func stoppedAt(t *testing.T, row result.CLI) result.Probe {
	t.Helper()
	i := slices.IndexFunc(row.Probes, func(p result.Probe) bool { return !p.Verdict.Green() })
	require.GreaterOrEqual(t, i, 0, "every step passed")
	return row.Probes[i]
}

func stepFile(t *testing.T, run result.Run, cell result.Probe, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(run.Dir, cell.Evidence, name))
	require.NoError(t, err)
	return string(content)
}

func TestTheInstallerDrill(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	row := p.drill(0, exampleDrill(t, "installer")).CLIs[0]
	assert.Equal(t, []string{"fall back to source: fell back to the source, since the release has no program semver"}, row.Notes)

	run := p.drill(1, failingDrill(t, "installer-bad-checksum"))
	assert.Equal(t, map[string]string{"fetch the release": "PASS", "install the release": "FAIL checksum", "run semver 1.2.3": "SKIPPED"}, cells(run.CLIs[0]))
	assert.NoDirExists(t, filepath.Join(run.Dir, run.CLIs[0].Probes[1].Evidence, "build"))
	written, err := os.ReadDir(p.dir)
	require.NoError(t, err)
	assert.Empty(t, written, "artefacts go to the work dir")
}

func TestAMistakeInADrillStartsNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t).write("drill.yaml", "steps:\n  - run: touch x\n  - kill: web\n")
	assert.Contains(t, p.start("drill", "drill.yaml").exits(2).stderr.String(), `drill.yaml:3: steps[1].kill: there is no service "web"`)
	assert.NoDirExists(t, p.work)
}

func TestASoakPrintsTheSeedThatReplaysItsFailure(t *testing.T) {
	t.Parallel()
	p := newProject(t).write("drill.yaml", `
ports: PORT
options: {SIZE: [small, "<b>large"]}
steps: [{name: fits, run: 'echo "$SIZE on $PORT"', expect: {stdout: {contains: small}}}]`)
	printed := p.start("drill", "drill.yaml", "--repeat", "3", "--seed", "1").exits(1).stdout.String()
	assert.Regexp(t, `FLAKY .*fits`, printed)
	happened := regexp.MustCompile(`happened: it is "<b>large on \d+"`).FindString(printed)
	replay := regexp.MustCompile(`To replay .*: hookcanary drill (drill.yaml --seed \d+)\n`).FindStringSubmatch(printed)
	require.NotEmpty(t, happened, printed)
	require.NotNil(t, replay, printed)
	args := strings.Fields(replay[1])
	run := p.drill(1, args[0], args[1:]...)
	assert.Contains(t, run.CLIs[0].Probes[0].Detail, happened)

	for format, want := range map[string]string{"html": "&lt;b&gt;large on", "md": "To replay", "junit": `<failure message="output: `} {
		assert.Contains(t, p.start("report", "latest", "--format", format).exits(0).stdout.String(), want, format)
	}
	p.start("repro", "latest", "--out", "bundle").exits(0)
	p.start("verify", "bundle").exits(0)
	bug, err := os.ReadFile(filepath.Join(p.dir, "bundle", "BUG_REPORT.md"))
	require.NoError(t, err)
	assert.Contains(t, string(bug), replay[1])

	// With a manifest that vouches for it, the output still has to bear the verdict out.
	require.NoError(t, os.WriteFile(filepath.Join(run.Dir, run.CLIs[0].Probes[0].Evidence, "try-1", "stdout.log"), []byte("small"), 0o600))
	require.NoError(t, manifest.Seal(run.Dir))
	assert.Contains(t, p.start("verify", run.Dir).exits(1).stdout.String(), "not those that its record and output give")
}

const servingDrill = `
workspace: site
ports: PORT
services:
  web:
    exec: [node, -e, "http.createServer((q, s) => s.end(fs.readFileSync('index.html'))).listen(${PORT}, '127.0.0.1')"]
    ready: {tcp: "${PORT}"}
steps: [{start: web}, {run: touch ran; sleep 600}]
`

func TestAnInterruptedDrillCleansUpAndReports(t *testing.T) {
	t.Parallel()
	p := newProject(t).write("site/index.html", "").write("drill.yaml", strings.Replace(servingDrill, "steps: [", "steps: [{install: {script: 'true'}}, ", 1))
	running := p.start("drill", "drill.yaml", "--json")
	p.await("*/log.jsonl", "step 3 of 3")
	require.NoError(t, running.cmd.Process.Signal(syscall.SIGINT))
	run := decode[result.Run](running.exits(130))
	assert.True(t, run.Interrupted)
	assert.Equal(t, "interrupted", stoppedAt(t, run.CLIs[0]).Reason)
	p.start("verify", run.Dir).exits(0)
	p.requireSwept()
}

func TestAShellInADrillsSandbox(t *testing.T) {
	t.Parallel()
	p := newProject(t).write("site/index.html", "from the sandbox").write("drill.yaml", servingDrill)
	port := unusedPort()
	// script gives hookcanary a terminal.
	cmd := exec.Command("script", "-qec", fmt.Sprintf("%s drill drill.yaml --work %s --shell --after 1 --publish %d:PORT", binary, p.work, port), "/dev/null")
	var screen output
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.dir, &screen, &screen
	keys, err := cmd.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	require.Eventually(t, func() bool { return strings.Contains(screen.String(), "canary@sandbox") }, 5*time.Minute, 50*time.Millisecond, &screen)

	response, err := http.Get(fmt.Sprint("http://127.0.0.1:", port))
	require.NoError(t, err)
	page, err := io.ReadAll(response.Body)
	require.NoError(t, errors.Join(err, response.Body.Close()))
	assert.Equal(t, "from the sandbox", string(page))

	_, err = io.WriteString(keys, "[ -t 0 ] && echo has $(ls) $(ls /sys/class/net); exit\r")
	require.NoError(t, err)
	require.NoError(t, cmd.Wait(), &screen)
	assert.Contains(t, screen.String(), "has index.html lo\r\n")
	p.requireSwept()
}
