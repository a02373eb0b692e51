package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/drill/conduct"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

func usageOf(t *testing.T, run result.Run, cell result.Probe) (report conduct.Report) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(stepFile(t, run, cell, conduct.File)), &report))
	return report
}

func TestTheAgentDrill(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	run := p.drill(0, exampleDrill(t, "agent"))
	cell := run.CLIs[0].Probes[0]
	usage := usageOf(t, run, cell)
	assert.Equal(t, []string{"calls", "strace"}, usage.Sources)
	assert.Equal(t, []conduct.Reading{{Path: "/workspace/AGENTS.md", By: "agent", InTime: true}}, usage.Bootstrap.Files)
	assert.Contains(t, usage.Independence.Gaps, conduct.Gap{Op: conduct.Read, Path: "/shared/orders.csv", Declared: true})
	assert.Contains(t, stepFile(t, run, cell, conduct.MarkdownFile), "| read | /shared/orders.csv | yes |")
	assert.Regexp(t, `(?s)"launch".*"bootstrap done".*"first write: /workspace/out".*"validation"`, stepFile(t, run, cell, "timeline.jsonl"))

	run = p.drill(1, failingDrill(t, "agent-writes-outside"))
	cell = run.CLIs[0].Probes[0]
	assert.Equal(t, "reliability", cell.Reason)
	assert.True(t, strings.HasSuffix(cell.Detail, "happened: write /home/canary/notes.txt"), cell.Detail)
}

func TestAHandoffIsNoPassUntilItIsResumed(t *testing.T) {
	t.Parallel()
	p, file := newProject(t), exampleDrill(t, "agent")
	run := p.drill(3, file, "--mode", "auto")
	cell := run.CLIs[0].Probes[0]
	assert.Equal(t, map[string]string{"total the orders": "INCONCLUSIVE handoff", "the shared data is read-only": "SKIPPED"}, cells(run.CLIs[0]))
	assert.Contains(t, cell.Detail, "auto could not run it live: auth: a live model needs CANARY_LLM_BASE_URL")
	assert.Contains(t, stepFile(t, run, cell, "validation.md"), "there is no such file")
	assert.Empty(t, usageOf(t, run, cell).Sources)

	// The person follows the package's own instructions.
	readme := stepFile(t, run, cell, "handoff/README.md")
	unpack := exec.Command("sh", "-ec", regexp.MustCompile(`(?s)mkdir task.*?-C task\n.*?-C task`).FindString(readme)+"\nchmod -R u+w task")
	unpack.Dir, unpack.Env = p.dir, append(os.Environ(), "handoff="+filepath.Join(run.Dir, cell.Evidence, "handoff"))
	require.NoError(t, unpack.Run())
	require.FileExists(t, filepath.Join(p.dir, "task/shared/orders.csv"))
	require.FileExists(t, filepath.Join(p.dir, "task/workspace/AGENTS.md"))
	resume := strings.Fields(regexp.MustCompile(`--mode auto --seed 0 --resume \S+`).FindString(readme))
	assert.Equal(t, "file", p.drill(1, file, resume...).CLIs[0].Probes[0].Reason)
	row := p.write("task/workspace/out/totals.json", `{"north": 165, "south": 85, "orders": 4}`).drill(0, file, resume...).CLIs[0]
	assert.Contains(t, row.Probes[0].Detail, "resumed from a person's work")
}

func TestALiveAgent(t *testing.T) {
	t.Parallel()
	text := `
workspace: ws
steps:
  - agent:
      cli: ` + pinned("codex") + `
      mode: auto
      launch: [exec, --skip-git-repo-check, --dangerously-bypass-approvals-and-sandbox, "{{.Prompt}}"]
      prompt: 'Do task one. Call exec_command with {"cmd": "echo done >out", "login": false}'
      usage: {bootstrap: AGENTS.md, strace: false}
      validate: {expect: {files: {out: {equals: done}}}}
`
	p := newProject(t).write("ws/AGENTS.md", "Keep every answer short and plain.").write("drill.yaml", text).live(&liveModel{})
	run := p.drill(0, "drill.yaml")
	cell := run.CLIs[0].Probes[0]
	usage := usageOf(t, run, cell)
	assert.Equal(t, []string{"calls"}, usage.Sources)
	assert.Equal(t, "cli", usage.Bootstrap.Files[0].By, "codex gives AGENTS.md to the model by itself")
	assert.Positive(t, run.CLIs[0].Tokens.Input)
	assert.NotContains(t, stepFile(t, run, cell, "cli/command.json"), "--json")
	assert.NoDirExists(t, filepath.Join(run.Dir, cell.Evidence, "handoff"))

	run = p.live(&liveModel{status: http.StatusBadRequest}).drill(3, "drill.yaml", "--mode", "live")
	cell = run.CLIs[0].Probes[0]
	assert.Equal(t, []string{"ERROR", "rejected"}, []string{string(cell.Verdict), cell.Reason})
	assert.NotContains(t, cell.Detail, gatewayKey)
	assert.Contains(t, stepFile(t, run, cell, "validation.md"), "FAIL")
}

func TestAGivenBinaryOnAnInjectedLogin(t *testing.T) {
	t.Parallel()
	program, err := os.ReadFile("testdata/standin/standin.js")
	require.NoError(t, err)
	p := newProject(t).standin("none").write("bin/nightly", string(program)).write("ws/NOTES.md", "").write("drill.yaml", `
workspace: ws
steps:
  - agent:
      cli: standin
      binary: ./bin/nightly
      prompt: 'Call Shell with {"command": "cat NOTES.md && touch out"}'
      usage: {bootstrap: NOTES.md}
  - name: the work is kept, and the login is not
    expect: {files: {out: {}, ~/.standin/auth.json: {absent: true}}}
`)
	p.logIn("planted-login-90b3d2aa")
	run := p.drill(0, "drill.yaml", "--env-file", "secrets.env")
	cell := run.CLIs[0].Probes[0]
	assert.Equal(t, []string{"strace"}, usageOf(t, run, cell).Sources)
	assert.Contains(t, stepFile(t, run, cell, "cli/stdout.log"), "logging in with [redacted]")
	assert.Error(t, exec.Command("grep", "-rq", "planted-login", p.work).Run())

	p.logIn("a-token-that-has-expired")
	cell = p.drill(3, "drill.yaml", "--env-file", "secrets.env", "--mode", "auto").CLIs[0].Probes[0]
	assert.Equal(t, "handoff", cell.Reason)
	assert.Contains(t, cell.Detail, "log in to standin again")
}
