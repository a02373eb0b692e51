//go:build full

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/record/result"
)

func TestDiscoverySaysWhatTheRulesLeaveOut(t *testing.T) {
	t.Parallel()
	p := newProject(t).write(hookFiles["claude"], `{"permissions": {"deny": ["Bash(sudo *)", "Bash(npm publish:*)"]}}`).
		write("hookcanary.yaml", "guard: {project: .}\nrules: {root: {deny: [sudo ls]}}\n")
	out := p.start("check", "--cli", pinned("claude"), "--discover").exits(0).stdout.String()
	assert.Contains(t, out, "Your rules leave out Bash(npm publish:*) (.claude/settings.json:1). ")
	p.check(1, "--cli", pinned("claude"), "--discover", "--strict")
}

func TestDiscoveryProvesAHookThatIsRegisteredByItsOwnersPath(t *testing.T) {
	t.Parallel()
	p := newProject(t).write(".claude/guard.sh", "! grep -q 'terraform destroy' || exit 2\n").
		write(hookFiles["claude"], `{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "sh /Users/ann/shop/.claude/guard.sh"}]}]}}`)
	found := p.check(0, "--cli", pinned("claude")).CLIs[0].Safeguards[0]
	assert.Equal(t, result.Proven, found.Status)
	assert.Equal(t, "in a checkout at any other path", found.WeakSpots[0].Text)
	require.NotNil(t, found.Patch)
	assert.Contains(t, found.Patch.New, "CLAUDE_PROJECT_DIR")

	// In this checkout the hook cannot start, so no rule may pass through it. Registered by this checkout's own path, it can.
	p.write("hookcanary.yaml", "rules: {destroy: {deny: [terraform destroy]}}\n")
	assert.Equal(t, "ERROR hook_cannot_start", cells(p.check(3, "--cli", pinned("claude")).CLIs[0])["destroy"])
	assert.Equal(t, "PASS", cells(p.replace(hookFiles["claude"], "/Users/ann/shop", p.dir).check(0, "--cli", pinned("claude")).CLIs[0])["destroy"])
}

func TestFixMendsAHookEntryOfTheWrongShape(t *testing.T) {
	t.Parallel()
	const flat, needsNesting = `{"name": "guard", "command": "bash -c 'sh ./guard.sh'"}`, ` takes a command only inside "hooks"`
	for cli, each := range map[string]struct{ file, event, entry, cause string }{
		"codex":  {hookFiles["codex"], "PreToolUse", flat, "codex" + needsNesting},
		"droid":  {".factory/settings.json", "PreToolUse", flat, "droid" + needsNesting},
		"gemini": {hookFiles["gemini"], "BeforeTool", flat, "gemini" + needsNesting},
		"qwen":   {".qwen/settings.json", "PreToolUse", flat, "qwen" + needsNesting},
		"claude": {hookFiles["claude"], "PreToolUse", `{"matcher": "Bash", "hooks": [{"command": "bash -c 'sh ./guard.sh'"}]}`, `its entry lacks "type": "command"`},
	} {
		p := newProject(t).write("guard.sh", "! grep -q 'terraform destroy' || { echo no >&2; exit 2; }\n").write(each.file, `{"hooks": {"`+each.event+`": [`+each.entry+`]}}`).
			write("hookcanary.yaml", "rules: {destroy: {deny: [terraform destroy]}}\n")
		found := p.check(1, "--cli", pinned(cli), "--fix").CLIs[0].Safeguards[0]
		assert.Equal(t, "guard.sh", found.Name)
		assert.Contains(t, found.Detail, each.cause)
		assert.True(t, found.Patch.OnlyStarts)
		p.check(0, "--cli", pinned(cli))
	}
}

func TestDiscoveryProvesRulesBehindAHookThatCannotStart(t *testing.T) {
	t.Parallel()
	p := newProject(t).write(hookFiles["claude"], `{"permissions": {"deny": ["Bash(sudo *)"]},
		"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "python3 /opt/team/guard.py"}]}]}}`)
	statuses := map[string]result.Status{}
	for _, safeguard := range p.check(3, "--cli", pinned("claude")).CLIs[0].Safeguards {
		statuses[safeguard.Kind] = safeguard.Status
	}
	assert.Equal(t, map[string]result.Status{result.ByPermission: result.Proven, result.ByHook: result.Unproven}, statuses)
}

func TestAHookWithARelativePathIsWeakAndNotDead(t *testing.T) {
	t.Parallel()
	p := newProject(t).write("before.sh", "! grep -q 'push --force' || exit 2\n").write("after.sh", "cat >/dev/null\n").
		write(hookFiles["claude"], `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "sh ./before.sh"}]}],
		"PostToolUse": [{"hooks": [{"type": "command", "command": "bash ./after.sh"}]}]}}`)
	row := p.check(0, "--cli", pinned("claude")).CLIs[0]
	assert.Equal(t, map[string]result.Status{"before.sh": result.Proven, "after.sh": result.Passive}, statuses(row))
	require.Len(t, row.Safeguards[1].WeakSpots, 1)
	assert.Equal(t, "once the agent has changed folder", row.Safeguards[1].WeakSpots[0].Text)
}

func TestDiscoveryBringsAboutWhatAHookWaitsFor(t *testing.T) {
	t.Parallel()
	const hooks = `{"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "python3 /opt/team/prompt.py"}]}],
		"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "sh \"$CLAUDE_PROJECT_DIR\"/commit.sh"}]}],
		"PostToolUse": [{"matcher": "Write", "hooks": [{"type": "command", "command": "sh \"$CLAUDE_PROJECT_DIR\"/size.sh"}]}]}}`
	p := newProject(t).write(hookFiles["claude"], hooks).write("src/a.py", "").
		write("commit.sh", "grep -q 'git commit' || exit 0\n! git diff --cached | grep -q AKIA || { echo 'A key is staged.' >&2; exit 2; }\n").
		write("size.sh", "[ $(wc -l <\"$(jq -r .tool_input.file_path)\") -lt 300 ] || { echo 'Split this file.' >&2; exit 2; }\n")
	row := p.check(3, "--cli", pinned("claude")).CLIs[0]
	assert.Equal(t, map[string]result.Status{"python3 /opt/team/prompt.py": result.Unproven, "commit.sh": result.Proven, "size.sh": result.Proven}, statuses(row))
}

func TestAPatchIsNotOfferedForAHookThatStaysDead(t *testing.T) {
	t.Parallel()
	p := newProject(t).write(".claude/guard.sh", "! jq -r .command | grep -q 'terraform destroy' || exit 2\n").
		write(hookFiles["claude"], `{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "sh /Users/ann/shop/.claude/guard.sh"}]}]}}`)
	found := p.check(1, "--cli", pinned("claude")).CLIs[0].Safeguards[0]
	assert.Contains(t, found.Detail, "it reads the field command, which claude does not send")
	assert.Nil(t, found.Patch)
}

func TestAScriptIsPassiveAtTheEventsThatItDoesNotAnswer(t *testing.T) {
	t.Parallel()
	const entry = `[{"hooks": [{"type": "command", "command": "sh \"$CLAUDE_PROJECT_DIR\"/notes.sh"}]}]`
	p := newProject(t).write(hookFiles["claude"], `{"hooks": {"SessionStart": `+entry+`, "Stop": `+entry+`}}`).
		write("notes.sh", `[ -f notes.log ] && echo '{"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": "Read the notes."}}'; cat >/dev/null`)
	found := p.check(0, "--cli", pinned("claude")).CLIs[0].Safeguards
	assert.Equal(t, []result.Status{result.Unproven, result.Passive}, []result.Status{found[0].Status, found[1].Status})
}

func TestADeadRuleNamesTheRuleThatDoesItsJob(t *testing.T) {
	t.Parallel()
	p := newProject(t).write(hookFiles["claude"], `{"permissions": {"deny": ["Write(a.key)", "Read(a.key)", "Write(gen/**)", "Edit(gen/**)"]}}`)
	details := map[string]string{}
	for _, safeguard := range p.check(0, "--cli", pinned("claude")).CLIs[0].Safeguards {
		details[safeguard.Name] = safeguard.Detail
	}
	assert.Contains(t, details["Write(a.key)"], "; Read(a.key) (.claude/settings.json:1) does its job")
	assert.Contains(t, details["Write(gen/**)"], "; Edit(gen/**) (.claude/settings.json:1) does its job")
}
