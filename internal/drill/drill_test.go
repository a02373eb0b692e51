package drill

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

// The property tests are seeded, unless -rapid.seed says otherwise.
func init() { _ = flag.Set("rapid.seed", "6") }

func planOf(t *testing.T, text string, options Options) (Plan, error) {
	options.File = filepath.Join(t.TempDir(), "d.yaml")
	require.NoError(t, os.WriteFile(options.File, []byte(text), 0o600))
	return Make(&config.Config{Work: workdir.Dir(t.TempDir())}, options, time.Now())
}

const web = "services:\n  web: {run: serve, ready: {tcp: 80}}\nsteps:\n"

func TestAMistakeIsRefusedWithItsLine(t *testing.T) {
	const agent = "steps:\n  - agent:\n      prompt: Go.\n"
	for text, want := range map[string]string{
		"":                                    "d.yaml: steps: give between 1 and 200 steps",
		"steps:\n  - run: a\n  - rnu: b":      `d.yaml:3: unknown key "rnu"`,
		"steps:\n  - run: a\n  - name: empty": "d.yaml:3: steps[1]: give one of",
		"steps:\n  - run: a\n    start: b":    "d.yaml:3: steps[0].start: a step does one thing",
		"steps:\n  - run: a\n  - run: if true; then":                                                         "d.yaml:3: steps[1].run: in the script",
		"steps:\n  - run: '# later'":                                                                         "the script has no command",
		"steps:\n  - run: |\n      ! a\n      b":                                                             "d.yaml:2: steps[0].run: bash goes on after a command with !",
		"env:\n  PATH: $PATH:/x\nsteps: {run: a}":                                                            "d.yaml:2: env.PATH: no shell reads this, so write ${PATH}",
		"steps:\n  - exec: ls -l":                                                                            "d.yaml:2: steps[0].exec: write the program and each argument as an item",
		"steps:\n  - exec: [a, '${LATER}']\n  - {run: a, capture: {LATER: {}}}":                              `d.yaml:2: steps[0].exec: no variable "LATER" is set by now`,
		"steps:\n  - run: a\n    expect:\n      stdout: {}":                                                  "d.yaml:4: steps[0].expect.stdout: give equals",
		"steps:\n  - run: a\n    expect:\n      stdout: {contains: ''}":                                      "d.yaml:4: steps[0].expect.stdout: an empty text",
		"steps:\n  - run: a\n    expect:\n      stdout: {matches: '('}":                                      "d.yaml:4: steps[0].expect.stdout.matches: error parsing regexp",
		"steps:\n  - run: a\n    expect: {stdout: {lacks: $HOME}}":                                           "d.yaml:3: steps[0].expect.stdout.lacks: no shell reads this, so write ${HOME}",
		"steps:\n  - run: a\n    pty: true\n    expect: {stderr: {lacks: x}}":                                "d.yaml:4: steps[0].expect.stderr: a terminal has one stream",
		"steps:\n  - run: a\n    within: 5":                                                                  "d.yaml:3: within:",
		"steps:\n  - run: a\n    expect:":                                                                    "d.yaml:3: steps[0].expect: it has no value",
		"steps:\n  - run: a\n    expect:\n      stdout:\n        lacks: #fail":                               "d.yaml:5: steps[0].expect.stdout.lacks: it has no value",
		"steps:\n  - install:\n      binaries: a\n      release:\n        url: https://a/b\n        sha256:": "d.yaml:6: steps[0].install.release.sha256: it has no value",
		"steps:\n  - install:\n      binaries: a\n      release: {url: 'https://a/b', sha256: abc}":          "d.yaml:4: steps[0].install.release.sha256: give the 64 hex digits",
		"steps:\n  - install:\n      release: {url: 'https://a/b'}":                                          "d.yaml:3: steps[0].install: give binaries",
		"steps:\n  - install:\n      script: a\n      mode: auto":                                            `d.yaml:4: unknown mode "auto"`,
		"steps:\n  - install:\n      source: {dir: gone, build: make}":                                       "d.yaml:3: steps[0].install.source.dir: stat ",
		"capabilities: [FUSE]\nsteps: {run: a}":                                                              `d.yaml:1: unknown capability "FUSE"`,
		"ports: [A, A]\nsteps: {run: a}":                                                                     "d.yaml:1: ports[1]: there is already a variable A",
		"adapter: [strace]\nsteps: {run: a}":                                                                 "d.yaml:1: adapter: an adapter wraps an exec or an agent",
		web + "  - start: wbe":                                                                               `d.yaml:4: steps[0].start: there is no service "wbe"`,
		web + "  - start: web\n  - kill: web\n  - stop: web":                                                 "d.yaml:6: steps[2].stop: web is not running by now",
		web + "  - start: web\n    expect: {exit: 1}":                                                        "d.yaml:5: steps[0].expect: a start step takes no expect",
		web + "  - start: web\n  - install: {script: a}":                                                     "d.yaml:5: steps[1]: this step needs a new container, so stop web first",
		web + "  - run: a": "d.yaml:2: services.web: no step starts this service",
		"services:\n  web:\n    run: a\nsteps: {start: web}": "d.yaml:3: services.web.ready: give exactly one of: http, run, tcp",
		agent + "      cli: codx":                            `d.yaml:4: unknown CLI "codx"`,
		agent + "      cli: codex\n      mode: scripted":     "steps[0].agent: the scripted model needs a script",
		agent + "      cli: codex\n      launch: [exec]":     "d.yaml:5: steps[0].agent.launch: give the CLI's arguments",
		agent + "      cli: cursor\n      script: {read: a}": "d.yaml:4: steps[0].agent.cli: cursor takes only its vendor's own model",
		"steps:\n  - run: " + strings.Repeat("$(", 9000):     "past the limit",
	} {
		_, err := planOf(t, text, Options{})
		if assert.ErrorContains(t, err, want, text) {
			assert.True(t, usage.Is(err), text)
		}
	}
}

func TestAFileAsPeopleSaveIt(t *testing.T) {
	const clean = "capabilities: [SYS_ADMIN]\n" + web + "  - install: {mode: script, script: a}\n  - start: [web]\n  - run: |\n      a\n      b\n"
	want, err := planOf(t, clean, Options{})
	require.NoError(t, err)
	typed := strings.NewReplacer("[SYS_ADMIN]", "cap_sys_admin", "steps", "\nSteps", "mode: script", "Mode: 'Script'", "[web]", "web", "\n", "\r\n").Replace(clean)
	got, err := planOf(t, "\uFEFF"+typed, Options{})
	require.NoError(t, err)
	assert.Equal(t, want.File, got.File)
}

func TestOnlyInstallsHaveANetwork(t *testing.T) {
	p, err := planOf(t, "steps: [{install: {script: a}}, {install: {script: a}}, {run: a}, {install: {script: a}, network: false}, {run: a, network: true}]", Options{})
	require.NoError(t, err)
	var got []string
	for _, stage := range p.Stages {
		got = append(got, fmt.Sprint(stage.Box, string(stage.Network)))
	}
	assert.Equal(t, []string{"0install", "0install", "1", "1", "2install"}, got)
	assert.Equal(t, []string{"install", "install (2)", "run a", "install (3)", "run a (2)"}, p.StepNames())
}

func TestASeedReplaysARepeat(t *testing.T) {
	const text = "ports: [A, B]\noptions: {N: [1, 2, 3]}\nsteps: {run: a}"
	soak, err := planOf(t, text, Options{Repeat: 60})
	require.NoError(t, err)
	ports, values := map[string]bool{}, map[string]bool{}
	for _, c := range soak.Cases {
		v := soak.Task(c).Variation()
		ports[v.Ports["A"]], values[v.Options["N"]] = true, true
		again, err := planOf(t, text, Options{Seed: &v.Seed})
		require.NoError(t, err)
		assert.Equal(t, v, again.Task(again.Cases[0]).Variation())
	}
	assert.Greater(t, len(ports), 30)
	assert.Len(t, values, 3)

	once, err := planOf(t, text, Options{})
	require.NoError(t, err)
	assert.Equal(t, "1", once.Task(once.Cases[0]).Variation().Options["N"])
	_, err = planOf(t, text, Options{Repeat: 501})
	assert.ErrorContains(t, err, "between 1 and 500")
}

func TestPortsNeverCollide(t *testing.T) {
	var f File
	for i := range maxPorts {
		f.Ports = append(f.Ports, fmt.Sprint("P", i))
	}
	rapid.Check(t, func(t *rapid.T) {
		ports := slices.Sorted(maps.Values(f.vary(rapid.Int64Range(0, maxSeed).Draw(t, "seed"), "").Ports))
		require.Len(t, slices.Compact(ports), maxPorts)
	})
}

func TestAValueStaysText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.OneOf(rapid.String(), rapid.StringMatching(`(\$\{B\}|\$\$\{|[.*(\\])+`)).Draw(t, "value")
		values := Values{"A": value, "B": "b"}
		require.Equal(t, "<"+value+">${A}", values.Expand("<${A}>$${A}"))
		pattern, err := values.Pattern(`\A${A}\z`)
		require.NoError(t, err)
		require.True(t, pattern.MatchString(value))
		require.False(t, pattern.MatchString(value+"x"))
	})
}

func TestTheExamplesHaveNoMistakes(t *testing.T) {
	examples, _ := filepath.Glob("../../examples/drills/*/drill.yaml")
	variants, _ := filepath.Glob("../../e2e/testdata/drills/*.yaml")
	require.Len(t, examples, 4)
	require.Len(t, variants, 4)
	for _, file := range slices.Concat(examples, variants) {
		_, err := Make(&config.Config{Work: workdir.Dir(t.TempDir())}, Options{File: file}, time.Now())
		assert.NoError(t, err)
	}
}
