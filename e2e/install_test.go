package e2e

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// shellIn runs lines of shell in a folder, and returns what they print.
func shellIn(t *testing.T, dir, lines string, env ...string) string {
	t.Helper()
	cmd := exec.Command("bash", "-euo", "pipefail", "-c", lines)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s\n%s", lines, out)
	return string(out)
}

// cloneOfThisTree commits the sources as they stand to a new repository, and clones that.
func cloneOfThisTree(t *testing.T) (dir, commit string) {
	origin, dir := t.TempDir(), t.TempDir()
	return dir, shellIn(t, "..", `git init -q "$ORIGIN"
git --git-dir="$ORIGIN/.git" --work-tree=. add .
git -C "$ORIGIN" -c user.name=test -c user.email=test@example.invalid commit -qm sources
git clone -q "file://$ORIGIN" "$CLONE"
git -C "$CLONE" log -1 --abbrev=12 --format=format:%h`, "ORIGIN="+origin, "CLONE="+dir)
}

// requireRunsFromAnEmptyFolder runs the main job and `check` with an installed binary.
func requireRunsFromAnEmptyFolder(t *testing.T, installed, commit string) {
	out := shellIn(t, t.TempDir(), `"$HC" --version; "$HC" run --probe shell --cli $CLI; "$HC" check "$REPOSITORY" --probe no-publish --cli $CLI`,
		"HC="+installed, "CANARY_WORK="+t.TempDir(), "CLI="+pinned("claude"), "REPOSITORY="+newRepository(t).dir)
	assert.Regexp(t, `no-publish +PASS`, out)
	assert.Regexp(t, `hookcanary version `+commit+` \(20\d\d-\d\d-\d\d\)`, out)
	assert.Regexp(t, `claude +\S+ +PASS +PASS`, out)
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	p := example(t, "own-guard")
	assert.Equal(t, "pi,codex:untrusted\n:4\n", p.start("__complete", "run", "--cli", "pi,codex:u").exits(0).stdout.String())
	assert.Equal(t, "lose-work\n:4\n", p.start("__complete", "run", "--probe", "l").exits(0).stdout.String())
	assert.Contains(t, shellIn(t, p.dir, `source <("$HC" completion bash); complete -p hookcanary`, "HC="+binary), "__start_hookcanary")
}
