package profile

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// No test runs the unverified profiles against their CLIs, so only this one checks that their files register the hook.
func TestEveryModeRegistersAnyHookAndOnlyWhenThereIsOne(t *testing.T) {
	const hook = `guard --say "it's <b> \ $HOME"`
	quoted, err := Render("{{json .Hook}}", Values{Hook: hook})
	require.NoError(t, err)
	catalog, err := Load(nil)
	require.NoError(t, err)
	require.Len(t, catalog, 17)
	for name, p := range catalog {
		for _, mode := range append(p.ModeNames(), "") {
			for given, registrations := range map[string]int{hook: 1, "": 0} {
				cli := p.In(mode, false)
				rendered, err := cli.Render(Values{URL: "http://127.0.0.1:1", Hook: given, Timeout: 30, MCP: "/mcp.js", Prompt: "go", Vars: cli.Vars})
				require.NoError(t, err)
				count := 0
				for path, content := range rendered.Files {
					count += strings.Count(content, quoted)
					assert.True(t, filepath.Ext(path) != ".json" || json.Valid([]byte(content)), "%s:%s %s", name, mode, path)
				}
				assert.Equal(t, registrations, count, "%s:%s", name, mode)
			}
		}
	}
}

func TestAUsersProfileIsCheckedAsItIsLoaded(t *testing.T) {
	for text, want := range map[string]string{
		"name: mine":                         "install: give one of npm, pypi and script",
		"name: claude\nwire: grpc":           `p.yaml:2: wire: "grpc" is not one of`,
		"name: claude\nargv: ['{{.Promt}}']": "Promt",
		"name: claude\ntools:\n  shell: {name: x, args: '{\"c\": \"{{.Command}}\"}'}": "{{json .Command}}",
	} {
		path := filepath.Join(t.TempDir(), "p.yaml")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		_, err := Load([]string{path})
		assert.ErrorContains(t, err, want)
	}
}
