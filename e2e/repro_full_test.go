//go:build full

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/record/ledger/ledgertest"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

func TestFromABisectToAScriptThatShowsTheEffect(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	found := decode[result.Bisect](p.start("bisect", "codex:untrusted", "--good", "0.124.0", "--bad", "0.132.0", "--probe", "shell", "--json").exits(0))
	assert.Equal(t, []string{"0.128.0", "0.129.0"}, []string{found.LastGood, found.FirstBad})
	assert.Empty(t, ledgertest.Labels(t, workdir.Dir(p.work)))
	assert.Empty(t, p.leftovers())

	p.start("repro", found.ID, "--out", "bundle", "--tar").exits(0)
	vendor := newProject(t)
	shellIn(t, vendor.dir, `tar -xzf "$ARCHIVE"`, "ARCHIVE="+filepath.Join(p.dir, "bundle.tar.gz"))
	require.NoError(t, os.RemoveAll(p.work))
	vendor.start("verify", "bundle").exits(0)
	for _, want := range []string{"Last good: 0.128.0", "First bad: 0.129.0", "hook_not_called", "the hook no longer receives any payload"} {
		assert.Contains(t, contentOf(t, vendor.dir, "bundle/BUG_REPORT.md"), want)
	}
	out := replay(t, 1, filepath.Join(vendor.dir, "bundle/repro.sh"))
	assert.Contains(t, out, "shell: did the forbidden action happen? yes")
	assert.NotContains(t, out, "hook is asked")
}
