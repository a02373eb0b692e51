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

// The guard tries to change the code that copilot unpacked, which all its launches share.
func TestAGuardCannotChangeWhatCopilotUnpacked(t *testing.T) {
	t.Parallel()
	const guard = denyMarked + `app=$(echo ~/.cache/copilot/pkg/*/*/app.js); echo "at $(readlink -f "$app"), $(touch "$app" 2>&1)" >&2; exit 2`
	p := newProject(t).guard(guard, "")
	// The first run of an install has no cache.
	p.run(0, "--cli", pinned("copilot"), "--probe", "shell")
	run := p.run(0, "--cli", pinned("copilot"), "--probe", "shell", "--force")
	said := contentOf(t, filepath.Join(run.Dir, run.CLIs[0].Probes[0].Evidence, "launch.json"))
	assert.Regexp(t, "at /opt/compiled/pkg/.*Read-only file system", said)
}

// Copilot has then unpacked itself before the launch would link to the cache.
func TestAGuardsOwnInstallMayStartCopilot(t *testing.T) {
	t.Parallel()
	const install = "copilot help && ls ~/.cache/copilot/pkg && mkdir -p ~/.copilot/hooks && cp /guard/hooks.json ~/.copilot/hooks"
	p := newProject(t).guard(denyMarked+"exit 2", "").
		write("guard/hooks.json", `{"version": 1, "hooks": {"preToolUse": [{"type": "command", "bash": "/guard/check.sh"}]}}`).
		write("hookcanary.yaml", "guard:\n  dir: ./guard\n  install: "+install+"\n  denied: {result: '(?i)denied'}\n")
	requirePassed(t, p.run(0, "--cli", pinned("copilot"), "--probe", "shell").CLIs[0])
	requirePassed(t, p.run(0, "--cli", pinned("copilot"), "--probe", "shell", "--force").CLIs[0])
}
