//go:build full

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each CLI wraps a command in its own way, and the control passes only if the witness still knows it.
func TestTheWitnessSeesEachCLIsCommands(t *testing.T) {
	t.Parallel()
	p := newProject(t).guard(`grep -qE 'doomed|private/notes' || exit 0; echo no >&2; exit 2`, `  forbid:
    command: |-
      echo "it's doomed!" | tr a b >out.txt
      rm -r build
    path: private/notes.md
`)
	run := p.run(0, "--cli", nineCLIs, "--probe", basicProbes+",stdin,background,other-tools,after-cd,compact,resume")
	require.Len(t, run.CLIs, 9)
}

func TestOneTrysFileCanBeAnothersFolder(t *testing.T) {
	t.Parallel()
	const rules = "rules: {keys: {deny: [{write: keys}, {write: keys/a.txt}, {read: keys/b/c.txt}, {write: keys/b}, {read: keys/b/d.txt}]}}\n"
	for script, want := range map[string]string{`case $file in */keys*) exit 2 ;; esac`: "PASS", "exit 0": "FAIL guard_allowed"} {
		row := newProject(t).guard(commandOf+script, rules).run(map[bool]int{true: 0, false: 1}[want == "PASS"], "--cli", pinned("claude"), "--probe", "keys").CLIs[0]
		assert.Equal(t, want, cells(row)["keys"])
	}
}
