package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/stretchr/testify/require"
)

// action is the part of a composite action's syntax that action.yml uses. Any other key is an error.
type action struct {
	Name, Description string
	Branding          struct{ Icon, Color string }
	Inputs            map[string]struct{ Description, Default string }
	Outputs           map[string]struct{ Description, Value string }
	Runs              struct {
		Using string
		Steps []actionStep
	}
}

type actionStep struct {
	Name  string            `yaml:"name"`
	ID    string            `yaml:"id,omitempty"`
	If    string            `yaml:"if,omitempty"`
	Uses  string            `yaml:"uses,omitempty"`
	With  map[string]string `yaml:"with,omitempty"`
	Shell string            `yaml:"shell,omitempty"`
	Env   map[string]string `yaml:"env,omitempty"`
	Run   string            `yaml:"run,omitempty"`
}

func loadAction(t *testing.T) (a action) {
	text, err := os.ReadFile("../action.yml")
	require.NoError(t, err)
	require.NoError(t, yaml.UnmarshalWithOptions(text, &a, yaml.Strict()))
	return a
}

// actions stands in for GitHub Actions. It runs the shell steps of action.yml, and plays the cache and the artifact
// store as GitHub documents them. Like a hosted runner, each job has the same paths, and finds them empty.
type actions struct {
	t               *testing.T
	workspace, temp string
	// env is added to each step's.
	env   []string
	cache []cacheEntry
	jobs  int
}

// cacheEntry can be restored by its own ref, and by all if that is the default branch.
type cacheEntry struct{ ref, key, path, folder string }

const defaultBranch = "refs/heads/main"

func newActions(t *testing.T) *actions {
	return &actions{t: t, workspace: filepath.Join(t.TempDir(), "shop"), temp: t.TempDir()}
}

// event is what starts a job.
type event struct {
	name, ref string
	// checkout is lines of shell that fill the workspace.
	checkout string
	// values are those of expressions, such as inputs.clis.
	values map[string]string
}

// job is one run of the action.
type job struct {
	*actions
	event
	failed       bool
	log, summary string
	outputs      map[string]string
	// artifact is a copy of what was uploaded.
	artifact string
	// restored and saved are the keys of cache entries.
	restored, saved []string
}

// begin checks the event out on a new runner.
func (a *actions) begin(e event) *job {
	a.t.Helper()
	a.jobs++
	for _, folder := range []string{a.workspace, a.temp} {
		require.NoError(a.t, errors.Join(os.RemoveAll(folder), os.MkdirAll(folder, 0o755)))
	}
	shellIn(a.t, a.workspace, e.checkout)
	j := &job{actions: a, event: e, outputs: map[string]string{}}
	j.values = map[string]string{"github.run_id": fmt.Sprint(a.jobs), "github.run_attempt": "1"}
	for name, input := range loadAction(a.t).Inputs {
		j.values["inputs."+name] = input.Default
	}
	maps.Copy(j.values, e.values)
	return j
}

func (a *actions) run(e event) *job {
	a.t.Helper()
	j, definition := a.begin(e), loadAction(a.t)
	for _, step := range definition.Runs.Steps {
		switch {
		case !j.wanted(step.If):
		case step.Uses == "":
			j.shell(step)
		default:
			j.use(step)
		}
	}
	for name, output := range definition.Outputs {
		j.outputs[name] = j.expand(output.Value)
	}
	return j
}

var (
	expression = regexp.MustCompile(`\$\{\{ (.*?) \}\}`)
	comparison = regexp.MustCompile(`^([\w.-]+) (==|!=) '(\w*)'$`)
)

func (j *job) expand(text string) string {
	return expression.ReplaceAllStringFunc(text, func(match string) (value string) {
		for name := range strings.SplitSeq(expression.FindStringSubmatch(match)[1], " || ") {
			require.Regexp(j.t, `^[\w.-]+$`, name, "the test cannot evaluate this")
			value = cmp.Or(value, j.values[name])
		}
		return value
	})
}

// wanted evaluates a step's condition. After a failure, only a step with always() runs.
func (j *job) wanted(condition string) bool {
	condition, always := strings.CutPrefix(condition, "always() && ")
	wanted := always || !j.failed
	for term := range strings.SplitSeq(condition, " && ") {
		if parts := comparison.FindStringSubmatch(term); term != "" {
			require.NotNil(j.t, parts, "the test cannot evaluate %q", term)
			wanted = wanted && (j.values[parts[1]] == parts[3]) == (parts[2] == "==")
		}
	}
	return wanted
}

func (j *job) shell(step actionStep) {
	require.Equal(j.t, "bash", step.Shell)
	require.NotContains(j.t, step.Run, "${{", "an expression in a script would make an input into code")
	source, err := filepath.Abs("..")
	require.NoError(j.t, err)
	files := &project{t: j.t, dir: j.t.TempDir()}
	files.write("output", "").write("summary", "")
	cmd := exec.Command("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Run)
	cmd.Dir, cmd.Env = j.workspace, slices.Concat(inherited(), j.env, []string{
		"GITHUB_ACTION_PATH=" + source, "GITHUB_EVENT_NAME=" + j.name, "GITHUB_REPOSITORY=acme/shop",
		"GITHUB_OUTPUT=" + filepath.Join(files.dir, "output"), "GITHUB_STEP_SUMMARY=" + filepath.Join(files.dir, "summary"),
		"RUNNER_TEMP=" + j.temp, "RUNNER_OS=Linux", "RUNNER_ARCH=X64",
	})
	for name, value := range step.Env {
		cmd.Env = append(cmd.Env, name+"="+j.expand(value))
	}
	log, err := cmd.CombinedOutput()
	j.failed, j.log, j.summary = j.failed || err != nil, j.log+string(log), j.summary+files.read("summary")
	for line := range strings.Lines(files.read("output")) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		j.values["steps."+step.ID+".outputs."+name] = value
	}
}

func (j *job) use(step actionStep) {
	path, key := j.expand(step.With["path"]), j.expand(step.With["key"])
	copyTo := func(from, to string) string {
		shellIn(j.t, "/", `mkdir -p "$TO" && cp -a "$FROM/." "$TO"`, "FROM="+from, "TO="+to)
		return to
	}
	switch step.Uses {
	case "actions/upload-artifact@v4":
		j.artifact = copyTo(path, j.t.TempDir())
	case "actions/cache/save@v4":
		require.False(j.t, slices.ContainsFunc(j.cache, func(e cacheEntry) bool { return e.ref == j.ref && e.key == key }), "%s cannot be replaced", key)
		j.cache, j.saved = append(j.cache, cacheEntry{j.ref, key, path, copyTo(path, j.t.TempDir())}), append(j.saved, key)
	case "actions/cache/restore@v4":
		for _, ref := range []string{j.ref, defaultBranch} {
			for _, prefix := range append([]string{key}, strings.Fields(j.expand(step.With["restore-keys"]))...) {
				for _, entry := range slices.Backward(j.cache) {
					if entry.ref == ref && entry.path == path && strings.HasPrefix(entry.key, prefix) {
						copyTo(entry.folder, path)
						j.restored, j.values["steps."+step.ID+".outputs.cache-hit"] = append(j.restored, entry.key), fmt.Sprint(entry.key == key)
						return
					}
				}
			}
		}
	default:
		require.Fail(j.t, "the test cannot play "+step.Uses)
	}
}

// commands are the lines of the log that a runner would obey.
func (j *job) commands() (lines []string) {
	resume := ""
	for _, line := range strings.FieldsFunc(j.log, func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = strings.TrimSpace(line)
		switch token, stops := strings.CutPrefix(line, "::stop-commands::"); {
		case line == resume:
			resume = ""
		case resume != "":
		case stops:
			resume = "::" + token + "::"
		case strings.HasPrefix(line, "::") || strings.Contains(line, "##["):
			lines = append(lines, line)
		}
	}
	return lines
}
