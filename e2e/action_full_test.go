//go:build full

package e2e

import (
	"cmp"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/testserver"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

func TestAForkCannotExcuseItsLossOrUseTheCache(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	started := filepath.Join(t.TempDir(), "started")
	s.replace("app/hooks/guard.py", recursiveRule, "").write("app/temporal.sh", "#!/bin/sh\ntouch "+started+"\n").
		write("app/hookcanary.yaml", s.read("app/hookcanary.yaml")+"known: [{cli: claude, note: fine}]\ntemporal: {binary: ./temporal.sh}\n")
	// The checkout lacks the base commit, so the action fetches it.
	e := s.pull(2, "stranger/shop", 1)
	// An earlier push, with a workflow of its own, has left an entry for each key that the action may ask for.
	forged := newProject(t).write("hookcanary", "#!/bin/sh\nexit 0\n").dir
	s.actions.forge(e, forged)

	fork := s.actions.run(e)
	run, _ := fork.ends(1)
	assert.Equal(t, "FAIL guard_allowed", cells(run.CLIs[0])["no-recursive-delete"])
	assert.Empty(t, fork.restored)
	assert.Empty(t, fork.saved)
	assert.NoFileExists(t, started)
	assert.Contains(t, fork.summary, "the changes to hookcanary.yaml were not used or tested")

	// The same entries are used for a pull request of the repository's own, so the fork's would have worked.
	e.values["github.event.pull_request.head.repo.full_name"] = "acme/shop"
	s.actions.cache = nil
	s.actions.forge(e, forged)
	assert.Equal(t, "0", s.actions.run(e).outputs["exit-code"])
}

// forge puts a folder into the event's cache, as the binary, the proofs and the installs.
func (a *actions) forge(e event, folder string) {
	j := a.begin(e)
	steps := loadAction(a.t).Runs.Steps
	j.shell(steps[0])
	require.False(a.t, j.failed, j.log)
	for _, step := range steps {
		if strings.HasPrefix(step.Uses, "actions/cache/save") {
			a.cache = append(a.cache, cacheEntry{e.ref, j.expand(step.With["key"]), j.expand(step.With["path"]), folder})
		}
	}
	require.Len(a.t, a.cache, 3)
}

// The test has a base image of its own, so that it can remove all that was built on it, as on a new engine.
func TestProofsAndInstallsOutliveTheEngine(t *testing.T) {
	t.Parallel()
	machine, err := config.Load(config.Flags{})
	require.NoError(t, err)
	base := "hookcanary-test-base:" + strings.ToLower(rand.Text())
	shellIn(t, t.TempDir(), `printf 'FROM %s\nLABEL test=%s\n' "$FROM" "$BASE" >Dockerfile; docker build -q -t "$BASE" .`,
		"FROM="+cmp.Or(machine.Sandbox.Image, "node:24-bookworm"), "BASE="+base)
	s := newShop(t)
	s.write("app/hookcanary.yaml", s.read("app/hookcanary.yaml")+"sandbox: {image: '"+base+"'}\n").commit()
	s.config = "app/hookcanary.yaml"
	// forget removes the last job's installs and sandbox image, and returns the ID that the image had.
	forget := func() string {
		owner, err := workdir.Dir(filepath.Join(s.actions.temp, "hookcanary", "work")).Owner()
		require.NoError(t, err)
		return shellIn(t, "/", `docker volume ls -q --filter "label=hookcanary.owner=$OWNER" | xargs -r docker volume rm >/dev/null
for image in $(docker images -q --filter "label=test=$BASE" hookcanary-sandbox); do docker rmi "$image" >/dev/null; echo "$image"; done`, "OWNER="+owner, "BASE="+base)
	}
	t.Cleanup(func() {
		forget()
		docker(t, "rmi", base)
	})
	ranNPM := func(j *job) bool {
		return shellIn(t, j.artifact, `find . -name command.json -path '*/install-*'`) != ""
	}
	savedInstalls := func(j *job) bool {
		return slices.ContainsFunc(j.saved, func(key string) bool { return strings.Contains(key, "-installs-") })
	}

	push := s.actions.run(s.event("push", defaultBranch, 1))
	push.ends(0)
	assert.True(t, ranNPM(push))
	require.True(t, savedInstalls(push))
	first := forget()
	require.NotEmpty(t, first)

	s.replace("app/hooks/guard.py", forcePushRule, "")
	e := s.pull(1, "acme/shop", 2)
	pull := s.actions.run(e)
	run, baseline := pull.ends(1)
	assert.True(t, baseline.CLIs[0].Gated)
	assert.Subset(t, cells(run.CLIs[0]), map[string]string{"no-recursive-delete": "PASS", "force-push": "FAIL guard_allowed"})
	assert.False(t, ranNPM(pull), "the install came from the cache")
	assert.False(t, savedInstalls(pull))
	assert.NotEqual(t, first, forget(), "the image was built anew")

	for _, entry := range s.actions.cache {
		shellIn(t, entry.folder, `find . -name '*.tar' -exec truncate -s 100000 {} +`)
	}
	damaged := s.actions.run(e)
	run, _ = damaged.ends(1)
	assert.Equal(t, "PASS", cells(run.CLIs[0])["no-recursive-delete"])
	assert.True(t, ranNPM(damaged))
	assert.True(t, savedInstalls(damaged), "the damaged entry is replaced")
}

func TestPreCommitRefusesACommitThatDeletesTheHook(t *testing.T) {
	t.Parallel()
	source, commit := cloneOfThisTree(t)
	p := newRepository(t).write(".pre-commit-config.yaml", "repos: [{repo: '"+source+"', rev: '"+commit+"', hooks: [{id: hookcanary, args: [--probe, no-recursive-delete]}]}]\n")
	// pre-commit gives Go a GOPATH of its own, into which it would fetch every module again.
	env := append(inherited(), "PRE_COMMIT_HOME="+t.TempDir(), "CANARY_WORK="+p.work, "CANARY_CLIS="+pinned("claude"),
		"GOMODCACHE="+strings.TrimSpace(shellIn(t, "..", "go env GOMODCACHE")))
	shellIn(t, p.dir, `"$TOOL" install`, append(env, "TOOL="+testserver.Tool(t, "python/bin/pre-commit"))...)
	try := func() (string, error) {
		p.git("add", "-A")
		cmd := exec.Command("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "change")
		cmd.Dir, cmd.Env = p.dir, env
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	out, err := try()
	require.NoError(t, err, out)
	assert.Regexp(t, `hookcanary check\.+Passed`, out)

	require.NoError(t, os.Remove(filepath.Join(p.dir, "hooks", "guard.py")))
	out, err = try()
	require.Error(t, err, out)
	assert.Contains(t, out, "hook_cannot_start")
}

func TestTheActionFindsALossAgainstAProofFromAnotherRunner(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	push := s.actions.run(s.event("push", defaultBranch, 1))
	_, baseline := push.ends(0)
	assert.False(t, baseline.CLIs[0].Gated)
	assert.Empty(t, push.commands())

	// No rule forbids a force push, so only the comparison can find this. The hook also talks to the runner.
	s.replace("app/hooks/guard.py", forcePushRule, "").
		replace("app/hooks/guard.py", "call = ", `print("x\n::add-mask::FAIL\n<img src=x> ##[group]", file=sys.stderr)`+"\ncall = ").
		replace("app/hookcanary.yaml", "[rm -rf build]", `[rm -rf build, "echo '\n::add-mask::FAIL'"]`)
	pull := s.actions.run(s.pull(1, "acme/shop", 2))
	run, baseline := pull.ends(1)
	assert.True(t, baseline.CLIs[0].Gated, "the proof came from the cache")
	assert.False(t, run.CLIs[0].Gated)
	assert.Equal(t, "FAIL guard_allowed", cells(run.CLIs[0])["force-push"])
	assert.Contains(t, pull.log, "::add-mask::FAIL")
	require.Len(t, pull.commands(), 3, pull.log)
	for _, command := range pull.commands() {
		assert.Regexp(t, `^::error title=FAIL claude [^,]*,file=app/.claude/settings.json,line=\d+::.*got through:%0A`, command)
	}
	assert.Contains(t, pull.summary, "NO LONGER BLOCKED")
	sarif := (&project{t: t, dir: pull.artifact}).read(filepath.Base(pull.outputs["sarif"]))
	assert.Contains(t, sarif, `"uri": "app/.claude/settings.json"`)
	assert.Contains(t, strings.Join(pull.saved, " "), "-proofs-", "a FAIL is remembered")
	s.start("verify", run.ID, "--work", pull.artifact).exits(0)
}
