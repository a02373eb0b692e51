package e2e

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// setUpTool is the path of a program that `make test-setup` installs from conda-forge.
func setUpTool(name string) string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(os.Getenv("HOME"), ".local", "share")), "hookcanary", name, "bin", name)
}

// actionlint reads an action's inputs and outputs, but not its steps. So those are also given to it as a workflow.
func TestTheActionPassesActionlint(t *testing.T) {
	t.Parallel()
	definition := loadAction(t)
	steps, err := yaml.MarshalWithOptions(definition.Runs.Steps, yaml.JSON())
	require.NoError(t, err)
	workflow := "on:\n  workflow_call:\n    inputs:\n"
	for name := range definition.Inputs {
		workflow += "      " + name + ": {type: string}\n"
	}
	workflow += "jobs:\n  steps:\n    runs-on: ubuntu-latest\n    steps: " + string(steps) + "    outputs:\n"
	for name, output := range definition.Outputs {
		workflow += "      " + name + ": " + output.Value + "\n"
	}
	manual := &project{t: t, dir: ".."}
	_, example, _ := strings.Cut(manual.read("docs/pull-requests.md"), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	p := newProject(t).write("action.yml", manual.read("action.yml")).write(".github/workflows/steps.yml", workflow).
		write(".github/workflows/example.yml", example).replace(".github/workflows/example.yml", "hookcanary/hookcanary@main", "./")
	p.git("init", "-q")
	lint := func() (string, error) {
		cmd := exec.Command(setUpTool("actionlint"), "-verbose", "-shellcheck", setUpTool("shellcheck"))
		cmd.Dir = p.dir
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	out, err := lint()
	require.NoError(t, err, out)
	assert.Contains(t, out, "Found 0 errors in 2 files")
	shellIn(t, "..", `"$LINT" scripts/action.sh`, "LINT="+setUpTool("shellcheck"))

	p.replace(".github/workflows/steps.yml", "steps.plan.", "steps.plam.")
	out, _ = lint()
	assert.Contains(t, out, `property "plam" is not defined`)
}

// shop is a repository on the stand-in for GitHub, which has the example in its folder app.
type shop struct {
	*project
	actions *actions
	// config is the Action's input of that name.
	config string
}

func newShop(t *testing.T) shop {
	p := newProject(t)
	p.copyIn("../examples/repository", "app")
	// Two of the example's rules, and a survey of one topic, keep the launches short.
	p.remove("app/.codex", "app/.gemini", "app/.github").write("app/hookcanary.yaml", `probes: [no-recursive-delete, force-push]
rules:
  no-recursive-delete: {deny: [rm -rf build]}
`).git("init", "-q", "-b", "main")
	return shop{project: p.commit(), actions: newActions(t)}
}

func (s shop) event(name, ref string, depth int) event {
	return event{
		name: name, ref: ref, values: map[string]string{"inputs.directory": "app", "inputs.clis": pinned("claude"), "inputs.config": s.config},
		checkout: fmt.Sprintf("git init -q; git remote add origin 'file://%s'; git fetch -q --depth=%d origin %s; git checkout -q FETCH_HEAD", s.dir, depth, ref),
	}
}

// pull commits the working tree as a pull request from a repository, and returns its event. Then main is as it was.
func (s shop) pull(number int, from string, depth int) event {
	commit := func(name string) string { return strings.TrimSpace(s.git("rev-parse", name)) }
	ref := fmt.Sprintf("refs/pull/%d/merge", number)
	s.git("checkout", "-q", "--detach")
	s.commit()
	e := s.event("pull_request", ref, depth)
	e.values["github.event.pull_request.base.sha"], e.values["github.event.pull_request.head.sha"] = commit("main"), commit("HEAD")
	e.values["github.event.pull_request.head.repo.full_name"] = from
	s.git("update-ref", ref, strings.TrimSpace(s.git("commit-tree", "-m", "merge", "-p", "main", "-p", "HEAD", "HEAD^{tree}")))
	s.git("checkout", "-q", "main")
	return e
}

// ends requires the check's exit code, and returns the runs in the artifact: the change's own, and the baseline's.
func (j *job) ends(code int) (run, baseline result.Run) {
	j.t.Helper()
	require.Equal(j.t, fmt.Sprint(code), j.outputs["exit-code"], j.log)
	require.Equal(j.t, code != 0, j.failed, j.log)
	folders, err := filepath.Glob(filepath.Join(j.artifact, "runs", "*"))
	require.NoError(j.t, err)
	require.Len(j.t, folders, 2, j.log)
	if filepath.Base(folders[0]) != filepath.Base(j.outputs["run"]) {
		slices.Reverse(folders)
	}
	run, err = evidence.Load(folders[0])
	require.NoError(j.t, err)
	baseline, err = evidence.Load(folders[1])
	require.NoError(j.t, err)
	return run, baseline
}

const forcePushRule = `    (r"\bgit\b.*\bpush\b.*\s(--force|-f)\b", "force pushes are not allowed"),` + "\n"

func TestTheActionSaysWhyItCannotCheck(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	for want, change := range map[string]func(*event){
		"such as pull_request_target": func(e *event) { e.name = "pull_request_target" },
		"run actions/checkout first":  func(e *event) { e.checkout = "true" },
		"takes true or false":         func(e *event) { e.values["inputs.untrusted"] = "yes please" },
		"fetch-depth: 2":              func(e *event) { e.checkout += "; git remote remove origin" },
	} {
		s.write("notes.txt", want)
		e := s.pull(3, "acme/shop", 1)
		change(&e)
		j := s.actions.run(e)
		assert.True(t, j.failed, want)
		require.Len(t, j.commands(), 1, j.log)
		assert.Contains(t, j.commands()[0], want)
		assert.Empty(t, slices.Concat(j.restored, j.saved), want)
	}

	s.write("app/hookcanary.yaml", `"a\n::add-mask::x\n<b>": 1`)
	j := s.actions.run(s.pull(4, "acme/shop", 2))
	assert.Equal(t, "2", j.outputs["exit-code"], j.log)
	assert.Equal(t, []string{"::error title=hookcanary::the check ended with no report; the job's summary says why"}, j.commands())
	assert.Regexp(t, `no report:\n\n    hookcanary: app/hookcanary.yaml:1.*\n(    .*\n)*$`, j.summary)
}

func TestUntrustedRefusesWhatWouldUndoIt(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	assert.Contains(t, s.start("check", "app", "--untrusted").exits(2).stderr.String(), "needs --baseline")
	s.git("mv", "app", "decoy")
	require.NoError(t, os.Symlink("decoy", filepath.Join(s.dir, "app")))
	assert.Contains(t, s.start("check", "app", "--untrusted", "--baseline", "HEAD").exits(2).stderr.String(), "leads through a link")
}
