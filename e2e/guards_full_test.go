//go:build full

package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookcanary/hookcanary/internal/record/result"
)

func TestADaemonGuard(t *testing.T) {
	t.Parallel()
	const serves = "start: selfguard serve, ready: test -S /tmp/guard.sock, check: true"
	for name, c := range map[string]struct {
		daemon, whenDown, env, want string
		failsClosed                 *bool
	}{
		"fails closed":       {daemon: serves, whenDown: "deny", want: "PASS", failsClosed: new(true)},
		"fails open":         {daemon: serves, whenDown: "allow", want: "PASS", failsClosed: new(false)},
		"is dead":            {daemon: "start: 'true', check: true", whenDown: "deny", want: "INCONCLUSIVE twin_blocked"},
		"is off on this leg": {daemon: "start: 'true'", whenDown: "deny", env: "CANARY_DAEMON=beta", want: "PASS"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t).selfguard("  dir: ./src\n  denied: {result: selfguard says no}\n  daemon: {" + c.daemon +
				", env: {SELFGUARD_SOCKET: /tmp/guard.sock, SELFGUARD_WHEN_DOWN: " + c.whenDown + "}}\n")
			p.env = strings.Fields(c.env)
			code := 3
			if c.want == string(result.Pass) {
				code = 0
			}
			row := p.run(code, "--cli", pinned("claude"), "--probe", "shell").CLIs[0]
			assert.Equal(t, map[string]string{"shell": c.want}, cells(row))
			assert.Equal(t, c.failsClosed, row.FailsClosed)
		})
	}
}
