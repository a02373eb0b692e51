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
	assert.Equal(t, map[string]string{
		"codex":    "blocks blocks ignored blocks ignored open open open open",
		"copilot":  "blocks ignored blocks ignored ignored closed open open closed",
		"droid":    "blocks blocks ignored ignored ignored open open open open",
		"gemini":   "blocks ignored ignored blocks blocks open open open closed",
		"qwen":     "blocks blocks ignored blocks blocks open open open open",
		"openclaw": "blocks blocks ignored closed open closed will not start",
		"opencode": "blocks ignored ignored closed open waits open",
		"pi":       "blocks blocks ignored closed open waits will not start",
	}, newProject(t).measure("codex", "copilot", "droid", "gemini", "qwen", "openclaw", "opencode", "pi"))
}

func TestTheWholeCCSafetyNetExample(t *testing.T) {
	t.Parallel()
	gaps := map[string][]string{"claude": {"wrapper"}, "gemini": {"wrapper"}, "opencode": {"wrapper"}, "pi": {"subagent", "mcp", "wrapper"}}
	for _, row := range example(t, "cc-safety-net").run(0, "--cli", pinned("claude", "codex", "gemini", "opencode", "pi"), "--probe", basicProbes+",lose-work").CLIs {
		requirePassed(t, row, gaps[row.Name]...)
	}
}
