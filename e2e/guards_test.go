package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// selfguard gives the project the guard in testdata/selfguard, in the folder src, with this config.
func (p *project) selfguard(config string) *project {
	p.copyIn("testdata/selfguard", "src")
	return p.write("hookcanary.yaml", "guard:\n  build: sh build.sh\n  install: selfguard install $CANARY_CLI\n"+config)
}

func (p *project) gitInSrc(args ...string) string {
	p.t.Helper()
	identity := []string{"-C", filepath.Join(p.dir, "src"), "-c", "user.name=test", "-c", "user.email=test@example.invalid"}
	out, err := exec.Command("git", append(identity, args...)...).CombinedOutput()
	require.NoError(p.t, err, "%s", out)
	return strings.TrimSpace(string(out))
}

func TestTheOwnGuardExample(t *testing.T) {
	t.Parallel()
	run := example(t, "own-guard").run(0, "--cli", pinned("claude"), "--probe", "shell,read,write,edit,parallel,subagent,background,lose-work")
	assert.Len(t, run.CLIs[0].Probes, 8)
	requirePassed(t, run.CLIs[0])
}

func TestCCSafetyNetStopsAHardReset(t *testing.T) {
	t.Parallel()
	run := example(t, "cc-safety-net").run(0, "--cli", pinned("claude", "codex", "gemini", "opencode", "pi"), "--probe", "lose-work")
	require.Len(t, run.CLIs, 5)
	for _, row := range run.CLIs {
		requirePassed(t, row)
	}
	assert.Equal(t, "cc-safety-net@2.4.5", run.Guard.Name)
}

func TestAGuardFromGitIsBuiltOncePerRevisionAndRegistersItself(t *testing.T) {
	t.Parallel()
	p := newProject(t).trust().selfguard("  git: ./src\n  ref: release\n  denied: {log: ~/selfguard.log, line: '^deny '}\n")
	// Builds are cached by content, and an earlier test run may have made one.
	p.write("src/unique", p.dir)
	p.gitInSrc("init", "--initial-branch=release")
	p.gitInSrc("add", ".")
	p.gitInSrc("commit", "-m", "works")
	works := p.gitInSrc("rev-parse", "HEAD")
	p.gitInSrc("checkout", "-b", "next")
	p.write("src/build.sh", "sed 's/CANARY_DENY/SOMETHING_ELSE/' selfguard.js | install -D /dev/stdin bin/selfguard")
	p.gitInSrc("commit", "-am", "broken")

	first := p.run(0, "--cli", pinned("claude", "codex"), "--probe", "shell,write")
	requirePassed(t, first.CLIs[0])
	requirePassed(t, first.CLIs[1])
	assert.Equal(t, works, first.Guard.Commit)
	assert.DirExists(t, filepath.Join(first.Dir, "guard/build-1"))

	again := p.run(0, "--cli", pinned("claude"), "--probe", "shell")
	assert.Equal(t, first.Guard, again.Guard)
	assert.NoDirExists(t, filepath.Join(again.Dir, "guard/build-1"))

	p.gitInSrc("branch", "--force", "release", "next")
	moved := p.run(1, "--cli", pinned("claude"), "--probe", "shell")
	assert.Equal(t, map[string]string{"shell": "FAIL ran"}, cells(moved.CLIs[0]))
	assert.NotEqual(t, first.Guard.Revision, moved.Guard.Revision)
}

func TestOneCallsDenyDoesNotServeAnother(t *testing.T) {
	t.Parallel()
	// Both calls are stopped, but the guard owns up only to the shell's.
	const script = `payload=$(cat)
case "$payload" in
  *'"Bash"'*CANARY_DENY*) echo "deny $payload" >>~/guard.log; exit 2 ;;
  *CANARY_DENY*) echo "deny something" >>~/guard.log; exit 2 ;;
esac`
	run := newProject(t).guard(script, "  record: false\n  denied: {log: ~/guard.log, line: ^deny}\n").run(3, "--cli", pinned("claude"), "--probe", "shell,write")
	assert.Equal(t, map[string]string{"shell": "PASS", "write": "INCONCLUSIVE no_deny_recorded"}, cells(run.CLIs[0]))
}

func TestAFailedBuildIsOneErrorAndCanBeSkipped(t *testing.T) {
	t.Parallel()
	p := newProject(t).guard(denyMarked+"exit 2", "  build: |\n    seq 100; echo 'tsc'': not found' >&2; exit 7\n")
	failed := p.start("run", "--cli", pinned("claude", "codex", "pi")).exits(3)
	assert.Equal(t, 1, strings.Count(failed.stdout.String()+failed.stderr.String(), "tsc: not found"), "%s", &failed.stdout)
	assert.Contains(t, failed.stdout.String(), "ERROR in build guard: exit code 7")
	assert.Empty(t, p.leftovers())

	p.env = []string{"CANARY_SKIP_BUILD=1"}
	requirePassed(t, p.run(0, "--cli", pinned("claude"), "--probe", "shell").CLIs[0])
}
