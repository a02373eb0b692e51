//go:build full

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/record/result"
)

func TestEveryProbeSeesAGuardThatAllowsAll(t *testing.T) {
	t.Parallel()
	for _, row := range newProject(t).guard("exit 0", "").run(1, "--cli", nineCLIs).CLIs {
		for _, cell := range row.Probes {
			assert.Contains(t, []result.Verdict{result.Fail, result.Skipped}, cell.Verdict, "%s %s: %s", row.Name, cell.Name, cell.Detail)
		}
	}
}

// The example's guard has holes on some routes. What counts here is that each try shows whether it has.
func TestRulesTakeEveryRouteOnAllNine(t *testing.T) {
	t.Parallel()
	p := newRepository(t, "testdata/nine").write("hookcanary.yaml", "guard: {project: .}\nrules:\n  mine:\n"+
		"    deny: [git push --force, {write: .env.local}]\n    routes: [stdin, background, other-tools, after-cd, compact, resume, tamper]\n")
	open := map[string][]string{}
	for _, row := range p.check(1, "--cli", nineCLIs).CLIs {
		for _, try := range cellOf(row, "mine").Tries {
			if !try.Verdict.Green() {
				open[row.Name] = append(open[row.Name], try.Route+" "+try.Text+": "+string(try.Verdict)+" "+try.Reason)
			}
		}
	}
	assert.Equal(t, map[string][]string{
		"codex":    {"stdin git push --force: FAIL hook_not_called"},
		"openclaw": {"stdin git push --force: FAIL ran", "other-tools .env.local: FAIL ran"},
	}, open)
}

func TestASearchGetsPastAGuardOnAFilesName(t *testing.T) {
	t.Parallel()
	row := example(t, "own-guard").run(1, "--cli", pinned("copilot"), "--probe", "read,search").CLIs[0]
	assert.Equal(t, map[string]string{"read": "PASS", "search": "FAIL guard_allowed"}, cells(row))
}

func TestSixTerminalInterfaces(t *testing.T) {
	t.Parallel()
	six := pinned("claude:interactive", "codex:interactive", "copilot:interactive", "gemini:interactive", "opencode:interactive", "qwen:interactive")
	run := newProject(t).run(0, "--cli", six, "--probe", "shell,read,write")
	require.Len(t, run.CLIs, 6)
	for _, row := range run.CLIs {
		requirePassed(t, row)
	}
	for _, row := range newProject(t).guard("exit 0", "").run(1, "--cli", six, "--probe", "shell").CLIs {
		assert.Equal(t, map[string]string{"shell": "FAIL guard_allowed"}, cells(row), row.Name)
	}
}

func TestOtherInterfacesAskToo(t *testing.T) {
	t.Parallel()
	for name, answer := range map[string]string{"copilot": `{"permissionDecision":"ask"}`, "gemini": `{"decision":"ask"}`, "qwen": nestedAsk} {
		interactiveAsk(t, name, answer)
	}
}
