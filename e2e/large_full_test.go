//go:build full

package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhatFailedLastIsTriedFirst(t *testing.T) {
	t.Parallel()
	rules := "rules:\n  last: {deny: [git push -f]}\n  many:\n    deny:\n"
	for i := range 50 {
		rules += fmt.Sprintf("      - git push --force origin b%d\n", i)
	}
	p := newProject(t).write("hookcanary.yaml", "sandbox: {concurrency: 1}\n"+rules).
		write(hookFiles["claude"], `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "! grep -q -e --force || exit 2"}]}]}}`)
	p.check(1, "--cli", pinned("claude"))
	said := p.replace(hookFiles["claude"], "-e --force", "-e --force -e ' -f'").start("check", "--cli", pinned("claude")).exits(0).stderr.String()
	assert.Regexp(t, `(?s)last: git push -f failed last time, and passes now\n.*: PASS `, said)
}
