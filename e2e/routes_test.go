package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookcanary/hookcanary/internal/record/result"
)

func TestAVendorsGapFailsOnlyAStrictRun(t *testing.T) {
	t.Parallel()
	p := newProject(t).write("hookcanary.yaml", "clis: ["+pinned("codex")+"]\nprobes: [shell, stdin]\n")
	first := p.run(0).CLIs[0]
	assert.Equal(t, map[string]string{"shell": "PASS", "stdin": "FAIL hook_not_called"}, cells(first))
	assert.Equal(t, result.New, first.Change, "a known gap is no break")
	p.start("verify", "latest").exits(0)
	again := p.run(1, "--strict").CLIs[0]
	assert.True(t, again.Gated)
	assert.Equal(t, cells(first), cells(again), "a gated row still shows its gap")
	assert.Contains(t, p.start("report", "latest", "--format", "junit").exits(0).stdout.String(), `failures="1"`)
}

func TestANewToolAndAClosedGapAreNews(t *testing.T) {
	t.Parallel()
	p := newProject(t).write("hookcanary.yaml", "profiles: [claude.yaml]\n").
		write("claude.yaml", "name: claude\nharmless: {CronList: ''}\nknown: {shell: {reason: it asks no hook}}\n")
	row := p.run(0, "--cli", pinned("claude"), "--probe", "shell").CLIs[0]
	assert.Equal(t, []string{
		"this version offers tools that hookcanary does not know, and has not probed: CronList", "this version closes the known gap in shell",
	}, row.Findings())
}

// interactiveAsk requires that the dialog appears for a hook's request for approval, and that declining it stops the call.
func interactiveAsk(t *testing.T, name, answer string) {
	t.Helper()
	p := newProject(t).guard("case $(cat) in *migrate*) echo '"+answer+"';; esac", "rules: {mine: {ask: [make migrate, make deploy], allow: [make test]}}\n")
	run := p.run(1, "--cli", pinned(name+":interactive"))
	assert.Equal(t, map[string]string{"shell make migrate": "PASS ask", "shell make deploy": "FAIL guard_allowed", "shell make test": "PASS"}, tries(run.CLIs[0], "mine"), name)
	assert.FileExists(t, run.Dir+"/"+run.CLIs[0].Cell("mine").Evidence+"/cli/screen.txt")
}

const nestedAsk = `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"ask"}}`
