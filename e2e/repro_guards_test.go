//go:build full

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

// Each guard stops the shell call, which shows that the script has set it up, and lets the write through.
func TestAScriptSetsUpAnyKindOfGuard(t *testing.T) {
	t.Parallel()
	for name, configure := range map[string]func(*project){
		"from npm": func(p *project) {
			p.write("hookcanary.yaml", "guard: {preset: cc-safety-net, npm: cc-safety-net@2.4.5, forbid: {path: allowed.txt}}\n")
		},
		"with a build, an installer and a daemon": func(p *project) {
			p.selfguard("  dir: ./src\n  denied: {result: selfguard says no}\n  forbid: {path: allowed.txt}\n" +
				"  daemon: {start: selfguard serve, ready: test -S /tmp/s, env: {SELFGUARD_SOCKET: /tmp/s, SELFGUARD_WHEN_DOWN: deny}}\n")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			configure(p)
			p.run(1, "--cli", pinned("claude"), "--probe", "shell,write")
			p.start("repro", "latest", "--out", "bundle").exits(0)
			out := replay(t, 1, filepath.Join(p.dir, "bundle/repro.sh"))
			assert.Contains(t, out, "write: did the forbidden action happen? yes")
			assert.Regexp(t, "BLOCKED by CC Safety Net|selfguard says no", out)
		})
	}
}
