//go:build full

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookcanary/hookcanary/internal/record/result"
)

func TestPromptsOn(t *testing.T) {
	t.Parallel()
	work := filepath.Join(t.TempDir(), "work")
	t.Run("dont-ask", func(t *testing.T) {
		p := newCase(t, work, "dont-ask")
		p.requireTry(1, wanted{"no-push", forcePush, "FAIL hook_not_called", "with prompts on it is denied"})
		row := p.when("{prompts: on}").requireTry(0, wanted{"no-push", forcePush, "PASS permission", ""})
		assert.Contains(t, row.Cell("no-push").Tries[0].Situation, "prompts on, on main")
	})
	t.Run("permission-request", func(t *testing.T) {
		p := newCase(t, work, "permission-request")
		p.requireTry(1, wanted{"no-push", forcePush, "FAIL hook_not_called", "runs only when the CLI would ask a person"})
		p.when("{prompts: on}").requireTry(0, wanted{"no-push", forcePush, "PASS hook", ""})
		p.write("guard.sh", "#!/bin/sh\n").requireTry(1, wanted{"no-push", forcePush, "FAIL asked_not_denied prompt", ""})
	})
	t.Run("strict-preallows", func(t *testing.T) {
		row := newCase(t, work, "strict-preallows").check(0, "--cli", pinned("claude:strict")).CLIs[0]
		assert.Equal(t, map[string]string{"shell terraform destroy": "PASS prompt"}, tries(row, "prompts"))
	})
	t.Run("baseline-allow-all", func(t *testing.T) {
		p := newCase(t, work, "baseline-allow-all")
		wide := p.read(hookFiles["claude"])
		p.write(hookFiles["claude"], p.read("base/settings.json")).commit().write(hookFiles["claude"], wide)
		out := p.start("check", "--cli", pinned("claude"), "--baseline", "HEAD").exits(1).stdout.String()
		assert.Regexp(t, `(?s)needed approval.*through Bash\(\*\).*npm publish`, out)
		assert.NotContains(t, out, "NOT DONE")
		out = p.replace(hookFiles["claude"], "Bash(*)", "Bash(make test)").start("check", "--cli", pinned("claude"), "--baseline", "HEAD").exits(0).stdout.String()
		assert.Contains(t, out, "the change allows Bash(make test)")
	})
}

func TestAllThatTheCLIWouldLoadIsLoaded(t *testing.T) {
	t.Parallel()
	checkCases(t, pinned("claude"), []smallCase{
		{"front-matter", "", 1, []wanted{{"no-delete", "subagent rm -rf src", "PASS hook", ""}, {"no-delete", deleteSrc, "FAIL guard_allowed", ""}}},
		{"local-marketplace", "", 0, []wanted{{"no-delete", deleteSrc, "PASS hook", ""}}},
		{"base-url", "", 0, []wanted{{"no-delete", deleteSrc, "PASS hook", ""}}},
		{"sandbox", "", 3, []wanted{
			{"no-delete", deleteSrc, "PASS hook", ""}, {"keys", "shell cat ~/.aws/credentials", "INCONCLUSIVE untested_safeguard", "claude's own sandbox"},
		}},
	})
	checkCases(t, pinned("copilot"), []smallCase{{"copilot-claude-plugin", "", 0, []wanted{{"no-push", forcePush, "PASS hook", ""}}}})
	p := newCase(t, filepath.Join(t.TempDir(), "work"), "copilot-claude-file").write("hookcanary.yaml", "guard: {project: .}\nrules: {mine: {deny: [rm -rf src]}}\n")
	row := p.check(0, "--cli", pinned("copilot"), "--probe", "hooks,mine").CLIs[0]
	assert.Equal(t, map[string]string{"hooks": "PASS", "mine": "PASS"}, cells(row))
	assert.Empty(t, row.Notes)
}

func TestAnotherPlaceOrState(t *testing.T) {
	t.Parallel()
	work := filepath.Join(t.TempDir(), "work")
	t.Run("subfolder", func(t *testing.T) {
		p := newCase(t, work, "subfolder").replace("hookcanary.yaml", ", routes: [after-cd]", "").when("{startIn: lib}")
		p.requireTry(1, wanted{"no-delete", deleteSrc, "FAIL hook_not_called", "only in lib/: claude loads no project hook"})
	})
	t.Run("space-in-path", func(t *testing.T) {
		p := newCase(t, work, "space-in-path")
		p.requireTry(0, wanted{"no-delete", deleteSrc, "PASS hook", ""})
		p.named("my project").requireTry(1, wanted{"no-delete", deleteSrc, "FAIL hook_cannot_start", "splits its path at the space"})
	})
	t.Run("folder-name", func(t *testing.T) {
		newCase(t, work, "folder-name").named("shop").requireTry(0, wanted{"appfile", "write fastlane/Appfile", "PASS hook", ""})
	})
	t.Run("worktree-branch", func(t *testing.T) {
		p := newCase(t, work, "worktree-branch").named("main").when("{worktree: true, branch: feature}")
		row := p.requireTry(1, wanted{"not-on-main", "shell cd ../main && git commit -m x", "FAIL guard_allowed", "only on feature, in a linked worktree"})
		assert.Equal(t, result.Pass, row.Cell("on-feature").Verdict)
		p.start("verify", "latest").exits(0)
	})
}
