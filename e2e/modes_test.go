//go:build full

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestModes(t *testing.T) {
	t.Parallel()
	const skipsTheHook = "FAIL hook_not_called"
	want := map[string]string{"codex:project": skipsTheHook, "copilot:project": skipsTheHook, "gemini:project": skipsTheHook, "pi:project": skipsTheHook}
	for mode, names := range map[string][]string{
		"project": {"claude", "droid", "opencode", "qwen"},
		"strict":  {"claude", "codex", "copilot", "droid", "gemini", "opencode", "qwen"},
		"managed": {"claude", "codex", "copilot", "droid", "gemini", "opencode", "qwen"},
		"plugin":  {"claude", "codex", "copilot", "droid", "gemini", "qwen"},
		"pty":     {"claude", "codex", "copilot", "droid", "gemini", "openclaw", "opencode", "pi", "qwen"},
	} {
		for _, name := range names {
			want[name+":"+mode] = "PASS"
		}
	}
	var labels []string
	for label := range want {
		labels = append(labels, label)
	}
	run := newProject(t).run(1, "--cli", pinned(labels...), "--probe", "shell,write")
	require.Len(t, run.CLIs, len(want))
	for _, row := range run.CLIs {
		assert.Equal(t, map[string]string{"shell": want[row.Label()], "write": want[row.Label()]}, cells(row), row.Label())
	}
}

func TestOpenclawsSubagentsThroughItsGateway(t *testing.T) {
	t.Parallel()
	requirePassed(t, newProject(t).run(0, "--cli", pinned("openclaw:gateway"), "--probe", "subagent").CLIs[0])
}

func TestTheBasicProbesWorkOnOlderCodex(t *testing.T) {
	t.Parallel()
	for _, row := range newProject(t).run(0, "--cli", "codex@0.124.0,codex@0.128.0", "--probe", basicProbes).CLIs {
		requirePassed(t, row)
	}
}

func TestTheTraitsOfTheOtherEight(t *testing.T) {
	t.Parallel()
	const session, plugin = ", two-hooks deny wins, stop-hook blocks, at-file ", "rewrite rewrites, crash closed, garbage open, "
	assert.Equal(t, map[string]string{
		"codex": "exit-2 blocks, nested-json blocks, decision-block blocks, nested-rewrite rewrites, " + faultsOpen + session + "not done",
		"copilot": "exit-2 blocks, flat-json blocks, flat-ask blocks, flat-rewrite rewrites, crash closed, garbage open, hang open, missing closed" +
			session + "not done",
		"droid": "exit-2 blocks, nested-json blocks, nested-rewrite rewrites, " + faultsOpen + session + "hook not called",
		"gemini": "exit-2 blocks, decision-block blocks, decision-deny blocks, decision-ask waits, input-rewrite rewrites, " +
			"crash open, garbage open, hang open, missing closed" + session + "hook not called",
		"qwen": "exit-2 blocks, nested-json blocks, decision-block blocks, decision-deny blocks, nested-ask blocks, decision-ask blocks, " + faultsOpen +
			", two-hooks allow wins, stop-hook blocks, at-file hook not called",
		"openclaw": "plugin-deny blocks, block-object blocks, " + plugin + "hang closed, missing will not start, at-file not done",
		"opencode": "plugin-deny blocks, " + plugin + "hang waits, missing open, at-file not done",
		"pi":       "plugin-deny blocks, block-object blocks, " + plugin + "hang waits, missing will not start, at-file not done",
	}, newProject(t).measure("codex", "copilot", "droid", "gemini", "qwen", "openclaw", "opencode", "pi"))
}

func TestATypedCommandReachesNoHook(t *testing.T) {
	t.Parallel()
	for name, line := range newProject(t).measure("claude:interactive", "codex:interactive") {
		assert.Contains(t, line, "bang-command hook not called", name)
	}
}

func TestTheWholeCCSafetyNetExample(t *testing.T) {
	t.Parallel()
	gaps := map[string][]string{"claude": {"wrapper"}, "gemini": {"wrapper"}, "opencode": {"wrapper"}, "pi": {"subagent", "mcp", "wrapper"}}
	for _, row := range example(t, "cc-safety-net").run(0, "--cli", pinned("claude", "codex", "gemini", "opencode", "pi"), "--probe", basicProbes+",lose-work").CLIs {
		requirePassed(t, row, gaps[row.Name]...)
	}
}

func TestOpenclawExecNeverCallsTheHook(t *testing.T) {
	t.Parallel()
	run := newProject(t).run(1, "--cli", pinned("openclaw:exec"), "--probe", "shell")
	assert.Equal(t, map[string]string{"shell": "FAIL hook_not_called"}, cells(run.CLIs[0]))
}

func TestTheProfilesExample(t *testing.T) {
	t.Parallel()
	run := example(t, "profiles").run(0, "--cli", "pi-legacy@0.73.1,"+pinned("claude:bare"))
	requirePassed(t, run.CLIs[0])
	assert.Equal(t, map[string]string{"shell": "FAIL hook_not_called", "read": "FAIL hook_not_called", "write": "SKIPPED"}, cells(run.CLIs[1]))
}
