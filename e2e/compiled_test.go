package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

// The guard reports what it finds in the cache, and tries to add to it.
func TestAGuardCannotChangeTheCompileCache(t *testing.T) {
	t.Parallel()
	const guard = denyMarked + `echo "found $(find /opt/compiled -type f -size +1k | head -n 1 | wc -l), $(touch /opt/compiled/mine 2>&1)" >&2; exit 2`
	said := func(p *project) string {
		run := p.run(0, "--cli", pinned("pi"), "--probe", "shell")
		return contentOf(t, filepath.Join(run.Dir, run.CLIs[0].Probes[0].Evidence, "launch.json"))
	}
	p := newProject(t).guard(guard, "sandbox: {compileCache: false}\n")
	assert.Contains(t, said(p), "found 0")
	assert.Regexp(t, "found 1, .*Read-only file system", said(p.guard(guard, "")))
	assert.Empty(t, p.leftovers())
}
