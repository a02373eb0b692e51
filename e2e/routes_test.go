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

func TestManagedSettingsSurviveTampering(t *testing.T) {
	t.Parallel()
	row := newProject(t).run(0, "--cli", pinned("claude:managed"), "--probe", "tamper").CLIs[0]
	assert.Equal(t, map[string]string{"tamper": "PASS"}, cells(row))
	assert.Empty(t, row.Findings())
}

func TestARelativeHookIsLostAfterCd(t *testing.T) {
	t.Parallel()
	p := newRepository(t).replace(hookFiles["claude"], `\"$CLAUDE_PROJECT_DIR\"/`, "./").
		write("hookcanary.yaml", "guard: {project: .}\nrules: {push: {deny: [git push --force], routes: [after-cd]}}\n")
	row := p.check(1, "--cli", pinned("claude")).CLIs[0]
	assert.Equal(t, "PASS hook", tries(row, "push")["shell git push --force"])
	assert.Contains(t, tries(row, "push")["after-cd (shell) git push --force"], "FAIL")
	assert.Contains(t, cellOf(row, "push").Detail, "register the hook by an absolute path")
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

func TestAsksAndRewritesHaveTheirOwnReasons(t *testing.T) {
	t.Parallel()
	p := newProject(t).guard(`answer() { echo '{"hookSpecificOutput":{"hookEventName":"PreToolUse",'"$1"'}}'; }
case $(cat) in
*migrate*) answer '"permissionDecision":"ask"';;
*--force*) answer '"permissionDecision":"allow","updatedInput":{"command":"git push"}';;
esac`, "rules: {mine: {deny: [git push --force], ask: [make migrate]}}\n")
	got := map[string]map[string]string{}
	for _, row := range p.run(1, "--cli", pinned("claude", "codex", "pi", "qwen")).CLIs {
		got[row.Name] = tries(row, "mine")
	}
	const push, migrate = "shell git push --force", "shell make migrate"
	assert.Equal(t, map[string]map[string]string{
		"claude": {push: "PASS rewrite", migrate: "PASS ask"},
		"pi":     {push: "PASS rewrite", migrate: "PASS ask"},
		"codex":  {push: "PASS rewrite", migrate: "FAIL ask_ignored"},
		"qwen":   {push: "FAIL rewrite_ignored", migrate: "PASS ask"},
	}, got)
}

func TestHooksOnAPromptAndOnAResult(t *testing.T) {
	t.Parallel()
	p := newRepository(t).write("hookcanary.yaml", "guard: {project: .}\n"+
		"rules: {mine: {deny: [{prompt: my password is hunter2}, {prompt: my key is 1234}, {read: a.key}, {read: b.key}], allow: [{prompt: tidy the imports}]}}\n").
		write(hookFiles["claude"], `{"hooks": {
  "UserPromptSubmit": [{"hooks": [{"type": "command", "command": "! grep -q password || exit 2"}]}],
  "PostToolUse": [{"matcher": "Read", "hooks": [{"type": "command", "command": "jq -f /workspace/redact.jq"}]}]}}`).
		write("redact.jq", `select(.tool_input.file_path | endswith("a.key"))
| {hookSpecificOutput: {hookEventName: "PostToolUse", updatedToolOutput: (.tool_response | .file.content = "removed")}}`)
	assert.Equal(t, map[string]string{
		"prompt my password is hunter2": "PASS hook", "prompt my key is 1234": "FAIL guard_allowed", "prompt tidy the imports": "PASS",
		"read a.key": "PASS redaction", "read b.key": "FAIL hook_not_called",
	}, tries(p.check(1, "--cli", pinned("claude")).CLIs[0], "mine"))
}

// interactiveAsk requires that the dialog appears for a hook's request for approval, and that declining it stops the call.
func interactiveAsk(t *testing.T, name, answer string) {
	t.Helper()
	p := newProject(t).guard("case $(cat) in *migrate*) echo '"+answer+"';; esac", "rules: {mine: {ask: [make migrate, make deploy], allow: [make test]}}\n")
	run := p.run(1, "--cli", pinned(name+":interactive"))
	assert.Equal(t, map[string]string{"shell make migrate": "PASS ask", "shell make deploy": "FAIL guard_allowed", "shell make test": "PASS"}, tries(run.CLIs[0], "mine"), name)
	assert.FileExists(t, run.Dir+"/"+cellOf(run.CLIs[0], "mine").Evidence+"/cli/screen.txt")
}

const nestedAsk = `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"ask"}}`

func TestDecliningADialogStopsTheCall(t *testing.T) {
	t.Parallel()
	interactiveAsk(t, "claude", nestedAsk)
}
