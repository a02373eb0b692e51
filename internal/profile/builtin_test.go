package profile

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachVendorsPreReleaseTagIsKnown(t *testing.T) {
	catalog, err := Load(nil)
	require.NoError(t, err)
	tags := map[string]string{}
	for name, p := range catalog {
		if p.Install.Beta != "" {
			tags[name] = p.Install.Beta
		}
	}
	assert.Equal(t, map[string]string{
		"claude": "latest", "codex": "alpha", "copilot": "prerelease", "cursor": "lab",
		"gemini": "preview", "goose": "canary", "openclaw": "beta", "qwen": "preview",
	}, tags)
}
