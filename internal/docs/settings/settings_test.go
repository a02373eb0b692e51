package settings

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
)

func load(t *testing.T, docs string, flags map[string]string) *Settings {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	file := filepath.Join(t.TempDir(), config.DefaultFile)
	require.NoError(t, os.WriteFile(file, []byte("docs: {"+docs+"}\n"), 0o600))
	c, err := config.Load(config.Flags{Config: file})
	require.NoError(t, err)
	return New(c, flags)
}

func TestFlagsBeatTheEnvironmentWhichBeatsTheFile(t *testing.T) {
	t.Setenv("TRANSLATE_MAX_CONCURRENT", "8")
	t.Setenv("TRANSLATE_LANGUAGES", "fr")
	options, err := load(t, "translate: {languages: [ja], maxConcurrent: 2, maxRetries: 0}", map[string]string{"languages": "pt_BR, HE"}).Translate("")
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"pt-br": "claude-sonnet-4-6", "he": "claude-haiku-4-5"}, options.Models)
	assert.Equal(t, 8, options.MaxConcurrent)
	assert.Zero(t, options.MaxRetries)
}

func TestRepositoryAsItIsWritten(t *testing.T) {
	onGitHub := Target{Address: "https://github.com/acme/docs.git", GitHub: "acme/docs", OnGitHub: true}
	for keys, want := range map[string]Target{
		"repo: acme/docs":                          onGitHub,
		"repo: github.com/acme/docs/":              onGitHub,
		"repo: 'https://github.com/acme/docs.git'": onGitHub,
		"repo: 'git@github.com:acme/docs.git'":     {Address: "git@github.com:acme/docs.git", GitHub: "acme/docs"},
		`repo: /srv/docs.git, dir: '\site\docs\'`:  {Address: "/srv/docs.git", Dir: "site/docs"},
		// The token is for GitHub, and another host does not get it.
		"repo: 'https://git.example/a/b', github: acme/docs": {Address: "https://git.example/a/b", GitHub: "acme/docs"},
		"repo: acme/docs, apiBase: 'https://hub.example/api/v3'": {
			Address: "https://hub.example/acme/docs.git", GitHub: "acme/docs", APIBase: "https://hub.example/api/v3", OnGitHub: true,
		},
	} {
		target, err := load(t, "audit: {"+keys+"}", nil).AuditTarget()
		require.NoError(t, err, keys)
		assert.Equal(t, want, target, keys)
	}
}

func TestBadTargetNamesItsKey(t *testing.T) {
	for keys, want := range map[string]string{
		"repo: 'https://bot:hunter22@github.com/a/b'": "the token goes in TRANSLATE_GITHUB_TOKEN",
		"repo: a/b, dir: ../docs":                     "inside the repository",
		"repo: a/b, github: nameless":                 "owner/name",
		"repo: a/b, apiBase: hub.example":             "http or https URL",
		"repo: 'https://git.example/a/b'":             "set docs.translate.github",
		"base: main":                                  "needs repo",
		"github: a/b":                                 "needs docs.translate.repo",
	} {
		_, err := load(t, "translate: {"+keys+"}", nil).TranslateTarget()
		require.ErrorContains(t, err, want)
		assert.True(t, usage.Is(err), keys)
		assert.NotContains(t, err.Error(), "hunter22")
	}
}
