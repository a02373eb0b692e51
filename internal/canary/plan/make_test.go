package plan

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
)

var today = time.Date(2026, 12, 25, 11, 0, 0, 0, time.UTC)

// folder makes a project with a guard's folder, and hides the machine's settings and hookcanary's variables.
func folder(t *testing.T) string {
	dir := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", dir)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "CANARY_") {
			t.Setenv(name, "")
		}
	}
	put(t, dir, "guard/check.sh", "exit 0")
	return dir
}

func put(t *testing.T, dir, name, text string) string {
	path := filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o755))
	return path
}

func makeFrom(t *testing.T, dir, text string, options Options) (Plan, error) {
	c, err := config.Load(config.Flags{Config: put(t, dir, "hookcanary.yaml", text), Work: filepath.Join(dir, "work")})
	if err != nil {
		return Plan{}, err
	}
	return Make(c, options, today)
}

func mustMake(t *testing.T, dir, text string, options Options) Plan {
	p, err := makeFrom(t, dir, text, options)
	require.NoError(t, err)
	return p
}

func ids(p Plan, keep func(Case) bool) (list []string) {
	for _, c := range p.Cases {
		if keep == nil || keep(c) {
			list = append(list, c.ID)
		}
	}
	return list
}

func TestFlagsBeatTheEnvironmentWhichBeatsTheFile(t *testing.T) {
	dir := folder(t)
	assert.Equal(t, strings.Fields("claude codex copilot droid gemini openclaw opencode pi qwen"), ids(mustMake(t, dir, "", Options{}), nil))
	assert.Len(t, mustMake(t, dir, "clis: all", Options{}).Cases, 17)
	t.Setenv("CANARY_CLIS", "Factory  pi")
	assert.Equal(t, []string{"droid", "pi"}, ids(mustMake(t, dir, "clis: [claude]", Options{}), nil))
	assert.Equal(t, []string{"codex-untrusted-0.128.0"}, ids(mustMake(t, dir, "clis: [claude]", Options{CLIs: []string{"codex:untrusted@v0.128.0"}}), nil))
}

func TestWhatReachesTheLedgerAndTheGate(t *testing.T) {
	dir := folder(t)
	ledgered, gated := func(c Case) bool { return c.Ledgered }, func(c Case) bool { return c.Gated }
	assert.Equal(t, []string{"pi"}, ids(mustMake(t, dir, "", Options{CLIs: []string{"codex@0.128.0", "pi"}}), ledgered))
	assert.Equal(t, []string{"codex-0.128.0", "pi"}, ids(mustMake(t, dir, "clis: [codex@0.128.0, codex@0.129.0, pi@1.0.0, pi]", Options{}), ledgered))
	assert.Empty(t, ids(mustMake(t, dir, "clis: pi", Options{Repeat: 2}), ledgered))
	assert.Empty(t, ids(mustMake(t, dir, "clis: pi", Options{Force: true}), gated))
	t.Setenv("CANARY_VERSION_GATED", "factory")
	assert.Equal(t, []string{"droid"}, ids(mustMake(t, dir, "", Options{}), gated))
	t.Setenv("CANARY_VERSION_GATED", "None")
	assert.Empty(t, ids(mustMake(t, dir, "", Options{}), gated))
}

func TestMistakesNameTheirPlace(t *testing.T) {
	dir := folder(t)
	for text, want := range map[string]string{
		"\nclis: [claude, clod]":                       `hookcanary.yaml:2: unknown CLI "clod"; choose from: antigravity, claude,`,
		"clis: [codex:nope]":                           `unknown codex mode "nope"; choose from: interactive,`,
		"probes: [shel]":                               `hookcanary.yaml:1: unknown probe "shel"; choose from: shell, read,`,
		"guard:\n  dir: guard\n  comand: x":            `hookcanary.yaml:3: unknown key "comand"; choose from: preset,`,
		"guard:\n  dir: guard":                         "give command",
		"guard: {dir: nowhere, command: x}":            "nowhere is not a folder",
		"guard: {dir: guard, npm: x, command: x}":      "one of dir, npm and git",
		"guard: {preset: nope}":                        "choose from: cc-safety-net, failproofai",
		"guard: {install: x, denied: {result: '.*'}}":  "matches any text",
		"guard: {command: x, clis: {clod: {skip: y}}}": `unknown CLI "clod"`,
		"guard: {git: 'https://a:b@h/r', command: x}":  "CANARY_GIT_TOKEN",
		"guard: {command: x, forbid: {path: ~/.ssh/}}": "and not a folder",
		"customProbes: {x: {forbidden: {command: y}}}": "each with a command and an effect",
		"known: [{cli: pi}]":                           "give a note",
		"known: [{cli: pi, note: x, expires: 1/2/27}]": "YYYY-MM-DD",
		"adapter: strace -f":                           "no shell splits them",
		"model: live":                                  "CANARY_LLM_BASE_URL",
		"timeouts: {launch: 30}":                       "with a unit",
		"clis: " + strings.Repeat("[", 100):            "nested deeper than",
	} {
		_, err := makeFrom(t, dir, text, Options{})
		if assert.ErrorContains(t, err, want, text) {
			assert.True(t, usage.Is(err), text)
		}
	}
}

func TestAFileAsPeopleSaveItGivesTheSamePlan(t *testing.T) {
	dir := folder(t)
	const clean = "clis: [claude, codex@0.128.0]\nprobes: [shell]\nguard:\n  dir: ./guard\n  command: |\n    a\n    b\n"
	want := mustMake(t, dir, clean, Options{})
	utf16 := "\xff\xfe"
	for _, b := range []byte(clean) {
		utf16 += string([]byte{b, 0})
	}
	for name, text := range map[string]string{
		"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\ufeff" + clean, "UTF-16": utf16,
		"blank lines and a marker": "---\n\n# mine\n" + clean + "\n\n",
		"case and quotes":          strings.NewReplacer("clis", "CLIs", "claude", `"Claude"`, "shell", "'SHELL'").Replace(clean),
		"a list as text":           strings.Replace(clean, "[claude, codex@0.128.0]", "claude, codex@0.128.0", 1),
	} {
		got := mustMake(t, dir, text, Options{})
		got.ID = want.ID
		assert.Equal(t, want, got, name)
	}
}

func TestTheRevisionFollowsContentAndConfiguration(t *testing.T) {
	dir := folder(t)
	revision := func(dir, more string) string {
		return mustMake(t, dir, "guard: {dir: guard, command: x"+more+"}", Options{}).Guard.Identity().Revision
	}
	first := revision(dir, "")
	assert.Equal(t, first, revision(folder(t), ""), "the same files elsewhere")
	assert.NotEqual(t, first, revision(dir, ", env: {A: b}"))
	built := revision(dir, ", build: make")
	t.Setenv("CANARY_SKIP_BUILD", "1")
	assert.NotEqual(t, built, revision(dir, ", build: make"))
	put(t, dir, "guard/secrets.env", "KEY=1")
	assert.Equal(t, first, revision(dir, ""), "credentials are left out")
	put(t, dir, "guard/check.sh", "exit 2")
	assert.NotEqual(t, first, revision(dir, ""))
}

func TestTheDaemonCanBeOnForOneLeg(t *testing.T) {
	dir := folder(t)
	on := func(channel string) bool {
		return mustMake(t, dir, "guard: {command: x, daemon: {start: y, legs: stable}}", Options{Channel: channel}).Guard.Daemon != nil
	}
	for value, want := range map[string][2]bool{"": {true, false}, "0": {false, false}, "TRUE": {true, true}, "beta": {false, true}} {
		t.Setenv("CANARY_DAEMON", value)
		assert.Equal(t, want, [2]bool{on("stable"), on("beta")}, value)
	}
}

func TestAskingForADaemonStartsAPresetsOrWarns(t *testing.T) {
	dir := folder(t)
	for _, c := range []struct {
		guard, daemon, dead string
		on, warned          bool
	}{
		{guard: "{command: x}"},
		{guard: "{command: x}", daemon: "beta"},
		{guard: "{command: x}", daemon: "1", warned: true},
		{guard: "{command: x}", dead: "1", warned: true},
		{guard: "{preset: failproofai}"},
		{guard: "{preset: failproofai}", daemon: "1", on: true},
		{guard: "{preset: failproofai}", dead: "1", on: true},
		{guard: "{preset: failproofai}", daemon: "0", dead: "1"},
		{guard: "{preset: failproofai, daemon: {legs: stable}}", on: true},
		{guard: "{preset: failproofai, daemon: {legs: beta}}"},
	} {
		t.Setenv("CANARY_DAEMON", c.daemon)
		t.Setenv("CANARY_DAEMON_DEAD", c.dead)
		p := mustMake(t, dir, "guard: "+c.guard, Options{})
		assert.Equal(t, c.on, p.Guard.Daemon != nil && strings.Contains(p.Guard.Daemon.Start, "failproofaid"), "%+v", c)
		assert.Equal(t, c.warned, strings.Contains(strings.Join(p.Warnings, ""), "no daemon was tested"), "%+v", c)
	}
}

func TestNamingACLIUndoesAPresetsSkip(t *testing.T) {
	for clis, skipped := range map[string]bool{"{}": true, "{gemini: {}}": false, "{gemini: {skip: mine}}": true} {
		p := mustMake(t, folder(t), "clis: gemini\nguard: {preset: failproofai, clis: "+clis+"}", Options{})
		assert.Equal(t, skipped, p.Guard.For(p.Profiles["gemini"], "").Skip != "", clis)
	}
}

func TestAKnownFailureHoldsThroughItsLastDay(t *testing.T) {
	dir := folder(t)
	for expires, want := range map[string]string{"2026-12-25": "", "2026-12-24": "2026-12-24"} {
		p := mustMake(t, dir, "clis: [codex, codex:untrusted]\nknown: [{cli: 'codex:untrusted', note: x, expires: "+expires+"}]", Options{})
		assert.Empty(t, p.Cases[0].Known)
		assert.Equal(t, want, p.Cases[1].Known[0].Expired)
	}
}

func TestAProfileFileChangesOnlyWhatItSets(t *testing.T) {
	dir := folder(t)
	put(t, dir, "mine.yaml", "name: factory\nenv: {A: b}\nmodes: {mine: {pty: true}}")
	droid := mustMake(t, dir, "profiles: mine.yaml\nclis: droid:mine", Options{}).Profiles["droid:mine"]
	assert.True(t, droid.PTY)
	assert.Equal(t, "b", droid.Env["A"])
	assert.Equal(t, "droid", droid.Install.NPM)

	put(t, dir, "mine.yaml", "name: new\ninstall: {npm: new, bin: new}\nwire: smoke")
	_, err := makeFrom(t, dir, "profiles: mine.yaml", Options{})
	assert.ErrorContains(t, err, `mine.yaml:3: wire: "smoke" is not one of`)
}
