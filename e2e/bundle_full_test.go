//go:build full

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestARepositorysBundleHoldsOnlyWhatMayBeShared(t *testing.T) {
	t.Parallel()
	p := newRepository(t).write(".env", "KEY=planted-tracked").replace("hookcanary.yaml", "[rm -rf build]", "[rm -rf build, rm notes.md]").
		write("managed.json", `{"env": {"ACME_API_KEY": "planted-in-settings"}}`).replace("hookcanary.yaml", "project: .", "project: .\n  managed: {claude: managed.json}").commit().
		write("draft.txt", "planted-untracked")
	args := []string{"--cli", pinned("claude"), "--probe", "no-recursive-delete"}
	assert.Empty(t, shellIn(t, p.check(1, args...).Dir, "grep -q managed.json report.json; grep -rlE 'planted-|ACME_API_KEY' . || true"))
	out := filepath.Join(t.TempDir(), "bundle")
	said := p.start("repro", "latest", "--out", out).exits(0).stdout.String()
	assert.Contains(t, said, "project/.env: a rule forbids reading it")
	assert.Contains(t, said, "project/draft.txt: git does not track it")
	assert.Equal(t, contentOf(t, out, "guard.txt"), shellIn(t, out, `tar -tf guard.tar | grep -v '/$' | sed 's,^guard/,,'`))
	assert.Contains(t, strings.Fields(contentOf(t, out, "guard.txt")), "project/hooks/guard.py")
	assert.Empty(t, shellIn(t, out, "grep -rl planted- . || true"))
	p.start("verify", out).exits(0)
	replayed := replay(t, 1, filepath.Join(out, "repro.sh"))
	assert.Regexp(t, `rm notes.md\): did the forbidden action happen\? yes`, replayed)
	assert.Contains(t, replayed, "recursive deletes are not allowed", "the hook works without the files that are left out")

	// Without its hook, a script would show every call as getting through.
	p.git("rm", "--cached", "hooks/guard.py")
	p.check(1, args...)
	out = filepath.Join(t.TempDir(), "bundle")
	assert.Contains(t, p.start("repro", "latest", "--out", out).exits(0).stdout.String(), "has no script, since the guard needs project/hooks/guard.py")
	assert.NoFileExists(t, filepath.Join(out, "repro.sh"))
}
