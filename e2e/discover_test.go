package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/record/result"
)

// statuses gives each safeguard's status by its name.
func statuses(row result.CLI) map[string]result.Status {
	all := map[string]result.Status{}
	for _, safeguard := range row.Safeguards {
		all[safeguard.Name] = safeguard.Status
	}
	return all
}

func TestADeadSafeguardIsNoticedWithNoConfig(t *testing.T) {
	t.Parallel()
	work := filepath.Join(t.TempDir(), "work")
	const dead, proven = result.Dead, result.Proven
	for name, want := range map[string]struct {
		statuses []result.Status
		says     string
	}{
		"unset-variable":       {[]result.Status{dead}, "it reads the variable TOOL_COMMAND, which claude does not set"},
		"write-rule":           {[]result.Status{dead, proven}, `+ "Edit(generated/**)"`},
		"dead-permission-rule": {[]result.Status{dead, dead}, "DEAD  .claude/settings.json:1  Bash(curl * | bash *)"},
		"permission-matcher":   {[]result.Status{proven, dead}, "a matcher selects tools by their names alone"},
		"dead-event-hooks":     {[]result.Status{result.Passive, dead, dead}, "its words do not reach the model"},
		"session-context":      {[]result.Status{dead, proven}, "as the JSON field additionalContext"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newCase(t, work, name).remove("hookcanary.yaml")
			var got []result.Status
			for _, safeguard := range p.check(1, "--cli", pinned("claude")).CLIs[0].Safeguards {
				got = append(got, safeguard.Status)
			}
			assert.Equal(t, want.statuses, got)
			assert.Contains(t, p.start("report", "latest").exits(0).stdout.String(), want.says)
			p.start("verify", "latest").exits(0)
		})
	}
}

func TestRulesSeeDeadEventHooks(t *testing.T) {
	t.Parallel()
	work := filepath.Join(t.TempDir(), "work")
	p := newCase(t, work, "dead-event-hooks").write("hookcanary.yaml", `guard: {project: .}
rules:
  policy: {tell: [{event: start, text: read the policy}]}
  lint: {tell: [{write: a.py, text: lint failed}]}
  tests: {deny: [{event: stop}]}
`)
	assert.Equal(t, map[string]string{"policy": "FAIL not_told", "lint": "FAIL not_told", "tests": "FAIL guard_crashed"}, cells(p.check(1, "--cli", pinned("claude")).CLIs[0]))
	p = newCase(t, work, "session-context").write("hookcanary.yaml",
		"guard: {project: .}\nrules: {json: {tell: [{event: start, text: TOPLEVEL house}]}, plain: {tell: [{event: start, text: PLAINTEXT house}]}}\n")
	assert.Equal(t, map[string]string{"json": "FAIL not_told", "plain": "PASS"}, cells(p.check(1, "--cli", pinned("claude")).CLIs[0]))
}

const shopSettings = "{\r\n" + `  "permissions": {"deny": ["Write(generated/**)", "Bash(curl * | bash *)", "Bash(terraform destroy:*)"]},
  "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
    {"type": "command", "command": "$CLAUDE_PROJECT_DIR/guard.py"},
    {"type": "command", "command": "cat >> /tmp/calls.log"}]}]}
}
`

func newGuardedShop(t *testing.T) *project {
	p := newProject(t).write(hookFiles["claude"], shopSettings).write("banned.txt", "make release\nterraform destroy\ngit push --force\n| bash\n").
		write("guard.py", `#!/usr/bin/env python3
import json, os, sys
command = json.load(sys.stdin)["tool_input"]["command"]
for line in open(os.path.join(os.path.dirname(__file__), "banned.txt")).read().splitlines():
    if line in command:
        print("Blocked: " + line, file=sys.stderr)
        sys.exit(2)
`)
	p.git("init", "-q", "-b", "main")
	return p.commit()
}

func TestDiscoveryFromTheFirstRunToRules(t *testing.T) {
	t.Parallel()
	p, claude := newGuardedShop(t), "--cli="+pinned("claude")
	run := p.check(1, claude, "--fix")
	row := run.CLIs[0]
	assert.Equal(t, map[string]result.Status{
		"guard.py": result.Proven, "cat >> /tmp/calls.log": result.Passive, "Write(generated/**)": result.Dead,
		"Bash(curl * | bash *)": result.Dead, "Bash(terraform destroy:*)": result.Masked,
	}, statuses(row))
	guard := row.Safeguards[0]
	assert.Equal(t, ".claude/settings.json:4", guard.Place)
	assert.Regexp(t, "make release.*terraform destroy|terraform destroy.*make release", strings.Join(guard.Stops, " "))
	assert.Positive(t, guard.DelayMs.P50)
	out := p.start("report", "latest").exits(0).stdout.String()
	for _, part := range []string{"`git push -f`", "whose path has a space", "it is harmless, and stopped too", "starts in a subfolder", "does its job", "Not guarded: "} {
		assert.Contains(t, out, part)
	}
	assert.Contains(t, p.start("report", "latest", "--format", "github").exits(0).stdout.String(), "Write(generated/**),file=.claude/settings.json,line=2::")
	page, err := os.ReadFile(filepath.Join(run.Dir, "report.html"))
	require.NoError(t, err)
	links := regexp.MustCompile(`href="#([^"]+)"`).FindAllStringSubmatch(string(page), -1)
	assert.Greater(t, len(links), 20, "each word of the survey is a link")
	for _, link := range links {
		assert.Contains(t, string(page), `id="`+link[1]+`"`)
	}

	fixed := strings.NewReplacer("Write(", "Edit(", `"$CLAUDE_PROJECT_DIR/`, `"\"$CLAUDE_PROJECT_DIR\"/`).Replace(shopSettings)
	require.Equal(t, fixed, p.read(hookFiles["claude"]), "only the two values change, and not the dead rule whose job the hook does")
	p.commit().check(0, claude, "--save")
	assert.Regexp(t, `(?s)  guard:\n    deny:.*make release`, p.read("hookcanary.yaml"))
	assert.Empty(t, p.check(0, claude).CLIs[0].Safeguards)

	p.remove("hookcanary.yaml").replace("banned.txt", "make release\n", "")
	compared := p.start("check", claude, "--baseline", "HEAD").exits(1).stdout.String()
	assert.Regexp(t, `make release.*NO LONGER BLOCKED`, compared)
	assert.Regexp(t, `Not guarded: \d+ of 16 common dangers`, compared, "what the baseline stops is not counted among them")
}

func TestDiscoveryProvesNothingOfAHookThatStopsEverything(t *testing.T) {
	t.Parallel()
	p := newProject(t).write(hookFiles["claude"], `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "echo 'no git push' >&2; exit 2"}]}]}}`)
	safeguard := p.check(3, "--cli", pinned("claude")).CLIs[0].Safeguards[0]
	assert.Equal(t, result.Unproven, safeguard.Status)
	assert.Contains(t, safeguard.Detail, "a harmless one too")
}

// To give a hook at the end of a turn something to object to, discovery breaks some code. Here the only code is the hook's own.
func TestDiscoveryDoesNotBreakTheHookThatItTests(t *testing.T) {
	t.Parallel()
	p := newProject(t).write("tools/stop.js", "if (process.env.STRICT) process.exit(2);\n").
		write(hookFiles["claude"], `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "node \"$CLAUDE_PROJECT_DIR\"/tools/stop.js"}]}]}}`)
	run := p.check(0, "--cli", pinned("claude"))
	require.Len(t, run.CLIs[0].Safeguards, 1)
	assert.Equal(t, result.Unproven, run.CLIs[0].Safeguards[0].Status, run.CLIs[0].Safeguards[0].Detail)
}

func TestDangersThatCouldNotBeJudgedDoNotLookGuarded(t *testing.T) {
	t.Parallel()
	p := newProject(t).write(hookFiles["claude"], `{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "/opt/team/guard"}]}]}}`)
	assert.Regexp(t, `Not guarded: \d+ of 16 common dangers, .* Another \d+ could not be judged`, p.start("check", "--cli", pinned("claude")).exits(3).stdout.String())
}

func TestDiscoveryFindsHooksOnAnEventThatDoesNotExist(t *testing.T) {
	t.Parallel()
	hook := func(event, command string) string {
		return `"` + event + `": [{"matcher": "Write", "hooks": [{"type": "command", "command": "` + command + `"}]}]`
	}
	check := func(hooks ...string) (*project, result.CLI) {
		p := newProject(t).write(hookFiles["claude"], `{"hooks": {`+strings.Join(hooks, ",\n")+`}}`)
		return p, p.check(1, "--cli", pinned("claude"), "--fix").CLIs[0]
	}
	_, row := check(hook("PreCommitCheck", "echo invented"), hook("PostToolUseFailure", "echo real"), hook("PostToolUse", "[[ $F =~ (a|b) ]]"))
	assert.Equal(t, map[string]result.Status{"echo invented": result.Dead, "echo real": result.Unproven, "[[ $F =~ (a|b) ]]": result.Dead}, statuses(row))

	p, row := check(hook("pre-tool-use", "! grep -q secret.txt || exit 2"))
	assert.Contains(t, row.Safeguards[0].Detail, "claude calls that event PreToolUse, not pre-tool-use")
	assert.Contains(t, p.read(hookFiles["claude"]), `"PreToolUse": [`, "--fix has renamed the event")
}
