package guard

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/platform/archive"
	"github.com/hookcanary/hookcanary/internal/platform/yamlfile"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

func resolve(t *testing.T, text string) (Config, profile.Catalog, error) {
	var file struct {
		Guard Config `json:"guard"`
	}
	source, err := yamlfile.Decode("f.yaml", "guard: "+text, &file)
	require.NoError(t, err)
	catalog, err := profile.Load(nil)
	require.NoError(t, err)
	resolved, err := file.Guard.Resolve(source, catalog)
	return resolved, catalog, err
}

func TestConfigsThatCouldProveNothingAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"{dir: x}":                                   "give command",
		"{dir: x, npm: y, command: z}":               "one of dir, npm and git",
		"{install: x, denied: {result: 'no|'}}":      "matches any text",
		"{install: x, denied: {log: y}}":             "log and line together",
		"{command: x, forbid: {path: secrets/}}":     "and not a folder",
		"{command: x, git: 'https://u:p@example/r'}": "take the credentials out",
		"{command: x, clis: {claud: {skip: y}}}":     `unknown CLI "claud"`,
		"{preset: failproof}":                        "choose from: cc-safety-net, failproofai",
	} {
		_, _, err := resolve(t, text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestKeysGoOverThePresetAndThenByCLI(t *testing.T) {
	c, catalog, err := resolve(t, "{preset: FailproofAI, dir: ./mine, env: {A: all}, clis: {factory: {env: {A: droid}}, 'droid:pty': {skip: later}}}")
	require.NoError(t, err)
	assert.Empty(t, c.NPM, "the user's source replaces the preset's")
	droid := c.For(catalog["droid"], "")
	assert.Subset(t, droid.Env, map[string]string{"A": "droid", "FAILPROOFAI_CLI": "factory", "FAILPROOFAI_TELEMETRY_DISABLED": "1"})
	assert.Equal(t, []string{"", "later"}, []string{droid.Skip, c.For(catalog["droid"], "pty").Skip})
	assert.Equal(t, "all", c.For(catalog["claude"], "").Env["A"])
}

func TestFailproofaiSkipsTheCLIsThatItCannotRegisterWith(t *testing.T) {
	tried := func(text string) (names []string) {
		c, catalog, err := resolve(t, text)
		require.NoError(t, err)
		for name, cli := range catalog {
			if c.For(cli, "").Skip == "" {
				names = append(names, name)
			}
		}
		return names
	}
	// These are what `failproofai policies --install --cli` takes at commit 653f116, where droid is called factory.
	supported := []string{"antigravity", "claude", "codex", "copilot", "cursor", "devin", "droid", "goose", "hermes", "openclaw", "opencode", "pi"}
	assert.ElementsMatch(t, supported, tried("{preset: failproofai}"))
	assert.ElementsMatch(t, append(supported, "qwen"), tried("{preset: failproofai, clis: {qwen: {}}}"))
}

func TestARevisionFollowsContentAndConfigButNotPlace(t *testing.T) {
	revision := func(script, command string) string {
		dir := t.TempDir()
		work := workdir.Dir(filepath.Join(dir, "work"))
		for name, content := range map[string]string{"check.sh": script, "secrets.env": dir, "my.env": dir} {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		}
		snapshot, err := Snapshot(work, dir, Inside(dir, filepath.Join(dir, "my.env"), "")...)
		require.NoError(t, err)
		tar, err := Snapshots(work).Open(snapshot)
		require.NoError(t, err)
		defer func() { _ = tar.Close() }()
		files, err := archive.Read(tar, 1<<20)
		require.NoError(t, err)
		assert.Equal(t, archive.Files{"guard/check.sh": {Content: script, Mode: 0o644}}, files, "no credentials, and not the work dir")
		return Spec{Config: Config{Dir: dir, Hook: Hook{Command: command}}, Snapshot: snapshot}.Identity().Revision
	}
	first := revision("exit 2", "sh check.sh")
	assert.Equal(t, first, revision("exit 2", "sh check.sh"))
	assert.NotEqual(t, first, revision("exit 0", "sh check.sh"))
	assert.NotEqual(t, first, revision("exit 2", "bash check.sh"))
}
