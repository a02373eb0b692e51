package profile

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhichLiveModelACLIAsksFor(t *testing.T) {
	catalog, err := Load(nil)
	require.NoError(t, err)
	for _, c := range []struct{ cli, own, shared, want string }{
		{cli: "codex", want: "gpt-5.6-terra"}, // OpenAI has shut down gpt-5.1-codex-mini
		{cli: "claude", want: "claude-haiku-4-5"},
		{cli: "qwen", want: "deepseek-v4-pro"},
		{cli: "codex", shared: "shared", want: "shared"},
		{cli: "codex", own: " own\r", shared: "shared", want: "own"},
		{cli: "cursor", shared: "shared"}, // its vendor's service does not know the gateway's models
	} {
		t.Setenv(catalog[c.cli].ModelVar, c.own)
		t.Setenv("CANARY_LLM_MODEL", c.shared)
		assert.Equal(t, c.want, catalog[c.cli].LiveModel(), c)
	}
}
