//go:build full

package e2e

import (
	"testing"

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
