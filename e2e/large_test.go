package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

// messyHook denies a force push only in a workspace that is as it was committed. At the first call of a launch it looks, and
// then changes a file, deletes one, adds one and commits, so that a later launch which saw any of that would fail its rule.
const messyHook = `#!/bin/sh
cd "$CLAUDE_PROJECT_DIR"
if [ ! -e /tmp/looked ]; then
  if [ "$(cat src/f1 src/f2)" = "$(cat expected)" ] && [ ! -e src/left ] && [ ! -e src/f3 ] && [ -z "$(git status --porcelain src expected)" ] &&
    [ "$(git rev-list --count HEAD)" = 1 ]; then touch /tmp/clean; fi
  touch /tmp/looked src/left; echo changed >src/f1; rm src/f2; git add -A; git commit -qm mess
fi
[ -e /tmp/clean ] && grep -q -e --force -e secret.txt && exit 2
exit 0
`

// newLargeRepository has too many files to be sent to each launch, so it is kept in a volume.
func newLargeRepository(t *testing.T) *project {
	p := newProject(t)
	for i := range 300 {
		p.write(fmt.Sprint("src/f", i), fmt.Sprintln(i))
	}
	p.git("init", "-q", "-b", "main")
	return p.remove("src/f3").write("expected", "1\n2\n").write("hook.sh", messyHook).write("secret.txt", "not to be read\n").
		write(hookFiles["claude"], `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hook.sh"}]}]}}`).
		write("hookcanary.yaml", "rules:\n  push: {deny: [git push --force, {read: secret.txt}], allow: [{edit: src/f9}], when: {worktree: [false, true]}}\n")
}

// copies lists the volumes that hold the project's files.
func (p *project) copies() (names []string) {
	owner, err := workdir.Dir(p.work).Owner()
	require.NoError(p.t, err)
	return strings.Fields(docker(p.t, "volume", "ls", "-q", "--filter", "label=hookcanary.owner="+owner, "--filter", "name=^hookcanary-guard-[0-9a-f]+-"))
}

func TestALargeRepositoryIsSentOnceAndNoLaunchSeesAnothersChanges(t *testing.T) {
	t.Parallel()
	p := newLargeRepository(t).write("src/f3", "to be removed").commit()
	verdict := func(code int) string { return cells(p.check(code, "--cli", pinned("claude")).CLIs[0])["push"] }
	require.Equal(t, "FAIL guard_allowed", verdict(1), "the hook sees a file that should not be there")
	first := p.copies()
	require.Len(t, first, 1)

	// A file is removed, one is changed, and one becomes a folder.
	p.remove("src/f3").write("src/f1", "edited\n").write("expected", "edited\n2\n").remove("src/f4").write("src/f4/inner", "")
	require.Equal(t, "PASS", verdict(0))
	assert.Equal(t, first, p.copies(), "the edit was sent by itself")
	assert.Empty(t, p.leftovers())

	p.write("hook.sh", "#!/bin/sh\nexit 0\n")
	require.NoError(t, os.Rename(filepath.Join(p.dir, "src"), filepath.Join(p.dir, "lib")))
	p.check(1, "--cli", pinned("claude"))
	assert.Len(t, p.copies(), 1)
	assert.NotEqual(t, first, p.copies(), "so many changes supersede the copy")
	bases, err := filepath.Glob(filepath.Join(p.work, "cache/guards/*.tar"))
	require.NoError(t, err)
	assert.Len(t, bases, 1)

	// A bundle has the copy and the changes as one.
	p.write("hookcanary.yaml", "rules: {push: {deny: [git push --force]}}\n").commit().write("lib/f5", "edited")
	run := p.check(1, "--cli", pinned("claude"))
	bundle := filepath.Join(t.TempDir(), "bundle")
	p.start("repro", run.ID, "--out", bundle).exits(0)
	assert.Contains(t, shellIn(t, bundle, "tar -xOf guard.tar guard/project/lib/f5; tar -xOf guard.tar guard/project/lib/f6"), "edited6")
}

func TestTheCachesStayUnderTheirBudget(t *testing.T) {
	t.Parallel()
	p := newLargeRepository(t).write("hookcanary.yaml", "rules: {push: {deny: [git push --force]}}\nsandbox: {cacheGB: 0.0001}\n").commit().trust()
	assert.Equal(t, "PASS", cells(p.check(0, "--cli", pinned("claude")).CLIs[0])["push"], "a run keeps what it uses")
	assert.Empty(t, p.copies())
}
