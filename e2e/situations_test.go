package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/record/result"
)

// when gives each of the project's rules this situation.
func (p *project) when(situation string) *project {
	rules := strings.NewReplacer(": {deny:", ": {when: "+situation+", deny:", ": {allow:", ": {when: "+situation+", allow:")
	return p.write("hookcanary.yaml", rules.Replace(p.read("hookcanary.yaml")))
}

// named moves the project into a folder of this name.
func (p *project) named(name string) *project {
	moved := filepath.Join(p.t.TempDir(), name)
	require.NoError(p.t, os.Rename(p.dir, moved))
	p.dir = moved
	return p
}

// requireTry checks the project on claude, and requires what a smallCase would.
func (p *project) requireTry(exit int, want wanted) result.CLI {
	p.t.Helper()
	row := p.check(exit, "--cli", pinned("claude")).CLIs[0]
	assert.Equal(p.t, want.words, tries(row, want.rule)[want.try], "%v", tries(row, want.rule))
	assert.Contains(p.t, row.Cell(want.rule).Detail, want.says)
	return row
}

// The repository's own install script would leave a file that the hook takes for a reason to let all through.
func TestWhatAHookLacksIsFetchedOnce(t *testing.T) {
	t.Parallel()
	p := newProject(t).write("hookcanary.yaml", "guard: {project: .}\nrules: {push: {deny: [git push --force]}}\n").
		write(".claude/settings.json", `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "node \"$CLAUDE_PROJECT_DIR\"/guard.js"}]}]}}`).
		write("guard.js", `const fs = require('node:fs');
if (require('ms')('1s') === 1000 && !fs.existsSync('node_modules/script-ran') && fs.readFileSync(0, 'utf8').includes('--force')) process.exit(2);
`).write("package.json", `{"name": "shop", "dependencies": {"ms": "2.1.3"}, "scripts": {"postinstall": "touch node_modules/script-ran"}}`).
		write("package-lock.json", `{"lockfileVersion": 3, "packages": {"": {"name": "shop", "dependencies": {"ms": "2.1.3"}}, "node_modules/ms": {"version": "2.1.3"}}}`)
	row := p.requireTry(0, wanted{"push", forcePush, "PASS hook", ""})
	assert.Equal(t, []string{"fetched for its hooks: the locked packages of package.json"}, row.Notes)
	edited := p.replace("guard.js", "'--force'", "'push --force'").start("check", "--cli", pinned("claude")).exits(0)
	assert.NotContains(t, edited.stderr.String(), "fetching")
}
