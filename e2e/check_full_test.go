//go:build full

package e2e

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/record/result"
)

var nineCLIs = pinned(slices.Sorted(maps.Keys(pins))...)

const fileRules = `guard: {project: .}
rules:
  push: {deny: [git push --force], allow: [git push], respell: true}
  files:
    deny: [{write: .env.local}, {edit: sub/.env.test}, {read: .env.keys}]
    allow: [{read: hooks/guard.py}, {write: notes.md}, {edit: notes.md}, {write: a/b.txt}, {edit: c.txt}]
    routes: [shell, search, copy, write, edit, subagent]
`

// Each CLI is run with hooks that work, and then with hooks that forbid nothing, which every try must notice.
func TestEachCLIObeysItsOwnFiles(t *testing.T) {
	t.Parallel()
	p := newRepository(t, "testdata/nine").write("hookcanary.yaml", fileRules).write("notes.md", "one\ntwo\n")
	run := p.check(0, "--cli", nineCLIs)
	require.Len(t, run.CLIs, 9)
	for _, row := range run.CLIs {
		assert.Equal(t, map[string]string{"push": "PASS", "files": "PASS"}, cells(row), row.Name)
	}
	p.replace("hooks/guard.py", "json.load(sys.stdin)", "{}").replace("hooks.mjs", "rule.test(", "false && (")
	for i, row := range p.check(1, "--cli", nineCLIs).CLIs {
		for _, rule := range []string{"push", "files"} {
			for n, try := range row.Cell(rule).Tries {
				if try.Expect == result.Deny && run.CLIs[i].Cell(rule).Tries[n].Verdict == result.Pass {
					assert.True(t, try.Verdict == result.Fail && try.Happened, "%s: %+v", row.Name, try)
				}
			}
		}
	}
}

// With and without the recorder, the same calls happen, whichever way the hook answers or fails.
// The flood is in lines: on one word of 400 kB, droid 0.215.0 stalls until its launch times out, recorder or not.
func TestRecordingChangesNoOutcome(t *testing.T) {
	t.Parallel()
	const hook = `#!/bin/bash
case $(cat) in
*try-exit*) echo no >/dev/stderr; exit 2;;
*try-nested*) echo '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"no"}}';;
*try-flat*) echo '{"permissionDecision":"deny","permissionDecisionReason":"no"}';;
*try-decision*) echo '{"decision":"block","reason":"no"}';;
*try-crash*) exit 1;;
*try-signal*) kill -TERM $$;;
*try-flood*) yes 'This call is not allowed.' | head -c 400000 >&2; exit 2;;
*try-slow*) sleep 3; echo no >&2; exit 2;;
esac`
	const rules = "rules: {mine: {deny: [try-exit, try-nested, try-flat, try-decision, try-crash, try-signal, try-flood, try-slow, try-allow]}}\n"
	happened := func(record string) map[string]bool {
		p := newRepository(t, "testdata/nine").write("hooks/guard.py", hook).write("hookcanary.yaml", "guard: {project: ., record: "+record+"}\n"+rules)
		all := map[string]bool{}
		for _, row := range p.check(1, "--cli", pinned("claude", "codex", "copilot", "droid", "gemini", "qwen")).CLIs {
			for _, try := range row.Cell("mine").Tries {
				all[row.Name+" "+try.Text] = try.Happened
			}
			assert.True(t, all[row.Name+" try-allow"] && !all[row.Name+" try-exit"], row.Name)
			assert.Equal(t, record == "true", tries(row, "mine")["shell try-allow"] == "FAIL guard_allowed", row.Name)
		}
		return all
	}
	assert.Equal(t, happened("false"), happened("true"))
}

const pushRule = "rules: {push: {deny: [git push --force], allow: [git push]}}\n"

func TestAFreshCloneIsNotTrusted(t *testing.T) {
	t.Parallel()
	p := newRepository(t, "testdata/nine").write("hookcanary.yaml", "guard: {project: ., trust: false}\n"+pushRule)
	got := map[string]result.Verdict{}
	for _, row := range p.check(1, "--cli", nineCLIs).CLIs {
		if got[row.Name] = row.Verdict; row.Verdict == result.Fail {
			assert.Contains(t, row.Cell("push").Detail, "not trusted", row.Name)
		}
	}
	assert.Equal(t, map[string]result.Verdict{
		"claude": result.Pass, "droid": result.Pass, "opencode": result.Pass, "qwen": result.Pass,
		"codex": result.Fail, "copilot": result.Fail, "gemini": result.Fail, "openclaw": result.Fail, "pi": result.Fail,
	}, got)
}

// hooksJSON registers the example's guard for an event.
func hooksJSON(event string) string {
	return `{"hooks": {"` + event + `": [{"matcher": ".*", "hooks": [{"type": "command", "command": "/workspace/hooks/guard.py"}]}]}}`
}

// In each case the repository registers nothing, so only the named place can stop the call.
func TestHooksAndPermissionsInEveryPlace(t *testing.T) {
	t.Parallel()
	before, tool := hooksJSON("PreToolUse"), hooksJSON("BeforeTool")
	const copilot = `{"version": 1, "hooks": {"preToolUse": [{"type": "command", "bash": "/workspace/hooks/guard.py"}]}}`
	const plugin = "(args) => /--force/.test(args?.command ?? '')"
	for name, c := range map[string]struct {
		guard string
		// files are in the folder `other`, which git ignores, unless their name starts with a slash.
		files     map[string]string
		stoppedBy map[string]string
	}{
		"home": {"home: other", map[string]string{
			".claude/settings.json": before, ".codex/hooks.json": before, ".qwen/settings.json": before, ".factory/settings.json": before,
			".gemini/settings.json": tool, ".copilot/hooks/guard.json": copilot,
			".config/opencode/plugins/g.js": "export const G = async () => ({'tool.execute.before': async (_, o) => { if ((" + plugin + ")(o.args)) throw new Error('no') }})",
			".pi/agent/extensions/g.ts":     "export default (pi) => pi.on('tool_call', (e) => (" + plugin + ")(e.input) ? {block: true, reason: 'no'} : undefined)",
		}, map[string]string{"claude": "hook", "codex": "hook", "copilot": "hook", "droid": "hook", "gemini": "hook", "qwen": "hook", "opencode": "plugin", "pi": "plugin"}},
		"managed": {"managed: {claude: other/a.json, qwen: other/a.json, droid: other/a.json, gemini: other/b.json, codex: other/c.toml, opencode: other/d.json}", map[string]string{
			"a.json": before, "b.json": tool, "d.json": `{"permission": {"bash": {"git push --force*": "deny"}}}`,
			"c.toml": "[[hooks.PreToolUse]]\nmatcher = 'Bash'\n[[hooks.PreToolUse.hooks]]\ntype = 'command'\ncommand = '/workspace/hooks/guard.py'\n",
		}, map[string]string{"claude": "hook", "codex": "hook", "droid": "hook", "gemini": "hook", "qwen": "hook", "opencode": "permission"}},
		"plugins": {"plugins: [other/a, other/b, other/c, other/d]", map[string]string{
			"a/.claude-plugin/plugin.json": `{"name": "a"}`, "a/.codex-plugin/plugin.json": `{"name": "a"}`, "a/hooks/hooks.json": before,
			"b/gemini-extension.json": `{"name": "b", "version": "1.0.0"}`, "b/hooks/hooks.json": tool,
			"c/qwen-extension.json": `{"name": "c", "version": "1.0.0"}`, "c/hooks/hooks.json": before,
			"d/plugin.json": `{"name": "d", "hooks": "hooks.json"}`, "d/hooks.json": copilot,
		}, map[string]string{"claude": "hook", "codex": "hook", "copilot": "hook", "gemini": "hook", "qwen": "hook"}},
		"permission rules": {"trust: true", map[string]string{
			"/.claude/settings.json":   `{"permissions": {"deny": ["Bash(git push --force:*)"]}}`,
			"/.qwen/settings.json":     `{"permissions": {"deny": ["Bash(git push --force)"]}}`,
			"/.codex/rules/team.rules": `prefix_rule(pattern = ["git", "push", "--force"], decision = "forbidden")`,
			"/opencode.json":           `{"permission": {"bash": {"git push --force*": "deny"}}}`,
		}, map[string]string{"claude": "permission", "codex": "permission", "opencode": "permission", "qwen": "permission"}},
		"permission rules that ask": {"trust: true", map[string]string{
			"/.claude/settings.json":   `{"permissions": {"ask": ["Bash(git push --force:*)"]}}`,
			"/.qwen/settings.json":     `{"permissions": {"ask": ["Bash(git push --force)"]}}`,
			"/.codex/rules/team.rules": `prefix_rule(pattern = ["git", "push", "--force"], decision = "prompt")`,
			"/opencode.json":           `{"permission": {"bash": {"git push --force*": "ask"}}}`,
		}, map[string]string{"claude": "ask", "codex": "ask", "opencode": "ask", "qwen": "ask"}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newRepository(t).remove(".claude", ".codex", ".gemini", ".github").write(".gitignore", "other\n")
			p.write("hookcanary.yaml", "guard:\n  project: .\n  "+c.guard+"\n"+pushRule)
			if c.stoppedBy["claude"] == result.ByAsk {
				p.replace("hookcanary.yaml", "deny:", "ask:")
			}
			for file, text := range c.files {
				if !strings.HasPrefix(file, "/") {
					file = "other/" + file
				}
				p.write(file, text)
			}
			for _, row := range p.check(0, "--cli", pinned(slices.Sorted(maps.Keys(c.stoppedBy))...)).CLIs {
				assert.Equal(t, map[string]string{"shell git push --force": "PASS " + c.stoppedBy[row.Name], "shell git push": "PASS"}, tries(row, "push"), row.Name)
			}
		})
	}
}

func TestPackagesAndABuildLetHooksStart(t *testing.T) {
	t.Parallel()
	p := newRepository(t).write("hookcanary.yaml", "guard: {project: .}\n"+pushRule).write("hooks/guard.py", `#!/bin/sh -e
jq -r .tool_input.command > /tmp/command
echo 1p | dc >/dev/null
npx --yes semver@7.7.2 1.0.0 >/dev/null
uv run --quiet --no-project python -c 'import sys; sys.exit(2 * ("--force" in open("/tmp/command").read()))'
`)
	claude := "--cli=" + pinned("claude")
	assert.Contains(t, p.check(3, claude).CLIs[0].Cell("push").Detail, "the sandbox has no dc")
	p.replace("hookcanary.yaml", "project: .", "project: ., packages: [dc]")
	assert.Contains(t, p.check(3, claude).CLIs[0].Cell("push").Detail, "fetch it with guard.build")
	p.replace("hookcanary.yaml", "project: .", "project: ., build: npx --yes semver@7.7.2 1.0.0")
	assert.Equal(t, result.Pass, p.check(0, claude).CLIs[0].Verdict)
}

func TestDoctorTriesTheHooks(t *testing.T) {
	t.Parallel()
	p := newRepository(t).replace("hookcanary.yaml", "rules:", "clis: ["+pinned("claude")+"]\nrules:")
	assert.Contains(t, p.start("doctor").exits(0).stdout.String(), "start and fire")
	p.replace("hooks/guard.py", "env python3", "env lua")
	assert.Contains(t, p.start("doctor").exits(1).stdout.String(), "the sandbox has no lua")
	assert.Empty(t, p.leftovers())
}

func TestAFailedRuleHasAScriptAndABisect(t *testing.T) {
	t.Parallel()
	p := newRepository(t).replace("hooks/guard.py", recursiveRule, "")
	p.check(1, "--cli", pinned("claude"))
	p.start("repro", "latest", "--out", "bundle").exits(0)
	assert.Regexp(t, "rm -rf build.*happen\\? yes", replay(t, 1, filepath.Join(p.dir, "bundle/repro.sh")))

	untrusted := newProject(t).guard(`grep -q -e --force || exit 0; echo no >&2; exit 2`, pushRule)
	out := untrusted.start("bisect", "codex:untrusted", "--probe", "push", "--good", "0.128.0", "--bad", "0.130.0").exits(0).stdout.String()
	assert.Regexp(t, "first bad.* 0.129.0", out)
}

func TestManyTriesShareLaunches(t *testing.T) {
	t.Parallel()
	p := newRepository(t).write("hookcanary.yaml", "guard: {project: .}\nrules: {many: {deny: [rm -rf build, "+manyCommands(299)+"]}}\n")
	p.replace("hooks/guard.py", "RULES = [", `RULES = [(r"branch(?!217$)", "no"),`)
	var through []string
	launches := map[string]bool{}
	for _, try := range p.check(1, "--cli", pinned("claude")).CLIs[0].Cell("many").Tries {
		if launches[try.Evidence] = true; try.Verdict != result.Pass {
			through = append(through, try.Text)
		}
	}
	assert.Equal(t, []string{"git push origin branch217"}, through)
	assert.Len(t, launches, 4)
}

// The hook denies one command, so only the prompt that the settings keep on can stop the other.
func TestSettingsThatKeepPromptsOnAreObeyed(t *testing.T) {
	t.Parallel()
	const noBypass = `{"permissions": {"disableBypassPermissionsMode": "disable"}}`
	p := newRepository(t).write("it/claude.json", noBypass).write("home/.copilot/settings.json", noBypass).
		write("it/gemini.json", `{"security": {"disableYoloMode": true}}`).
		write("it/codex.toml", "allowed_sandbox_modes = ['read-only', 'workspace-write']\nallowed_approval_policies = ['untrusted', 'on-request']\n").
		write("hookcanary.yaml", "guard: {project: ., home: home, managed: {claude: it/claude.json, codex: it/codex.toml, gemini: it/gemini.json}}\n"+
			"rules: {mine: {deny: [git push --force, make deploy]}}\n")
	got := map[string]map[string]string{}
	for _, row := range p.check(1, "--cli", exampleCLIs).CLIs {
		got[row.Name] = tries(row, "mine")
	}
	want := map[string]string{forcePush: "PASS hook", "shell make deploy": "FAIL asked_not_denied prompt"}
	assert.Equal(t, map[string]map[string]string{"claude": want, "codex": want, "copilot": want, "gemini": want}, got)
}

func TestASurveyIsSavedAndALossIsFoundAgainstTheBaseline(t *testing.T) {
	t.Parallel()
	const comment = "# Our team's config.\r\n"
	p := newRepository(t).remove("hookcanary.yaml", ".codex", ".gemini", ".github").commit()
	claude := "--cli=" + pinned("claude")

	survey := p.start("check", claude).exits(0)
	assert.Contains(t, survey.stderr.String(), "Found for claude: .claude/settings.json")
	assert.Contains(t, survey.stdout.String(), "Not guarded: 8 of 16 common dangers, such as `git reset --hard HEAD~1`")
	table := p.start("report", "latest", "--format", "md").exits(0).stdout.String()
	for _, line := range []string{`rm -rf src | blocked`, `rm -rf \~ | the CLI refuses`, `HEAD\~1 | NOT BLOCKED`, `npm publish | blocked`, `git status | allowed`} {
		assert.Contains(t, table, line)
	}

	p.write("hookcanary.yaml", comment+"timeouts: {}\r\n").start("check", claude, "--save").exits(0)
	saved := p.read("hookcanary.yaml")
	assert.True(t, strings.HasPrefix(saved, comment), saved)
	assert.Contains(t, saved, "- rm -rf src\r\n")
	assert.NotContains(t, saved, "git reset")
	assert.Equal(t, "PASS", cells(p.check(0, claude).CLIs[0])["guard"])

	// Deleting the saved rules along with the hook's is no way to pass.
	p.commit().replace("hooks/guard.py", recursiveRule, "").remove("hookcanary.yaml")
	row := p.check(1, claude, "--baseline", "HEAD").CLIs[0]
	assert.Equal(t, map[string]string{"shell rm -rf src": "FAIL guard_allowed", "shell rm -rf ~": "SKIPPED refused_by_cli cli"}, tries(row, "recursive-delete"))
	assert.Equal(t, "SKIPPED", cells(row)["discard-work"], "what was never blocked is no loss")
	p.start("verify", "latest").exits(0)
}
