package profile

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAKnownGapHoldsForItsVersions(t *testing.T) {
	l := Launch{Known: map[string]Known{"stdin": {Reason: "no hook", Report: "x/y#1", Since: "1.2.0", Before: "1.10.0"}}}
	for version, want := range map[string]string{"1.1.9": "", "1.2.0": "no hook (x/y#1)", "1.9.0": "no hook (x/y#1)", "1.10.0": ""} {
		assert.Equal(t, want, l.KnownGap("stdin", version), version)
	}
	assert.Empty(t, l.KnownGap("shell", "1.2.0"))
}

func TestAMistakeInARouteNamesItsKey(t *testing.T) {
	for text, want := range map[string]string{
		"routes: {stdn: [{before: [{shell: ls}]}]}":                    "routes.stdn: not one of",
		"routes: {stdin: [{setup: ls}]}":                               "routes.stdin: give call, or the steps",
		"routes: {stdin: [{before: [{shell: ls, resume: true}]}]}":     "give each step one of",
		"routes: {stdin: [{before: [{shell: ls, expect: '('}]}]}":      "missing closing )",
		"routes: {stdin: [{does: fill, call: {name: x, args: '{}'}}]}": "give file and",
		"known: {stdin: {reason: x, since: soon}}":                     "known.stdin: give since and before as versions",
	} {
		file := filepath.Join(t.TempDir(), "codex.yaml")
		require.NoError(t, os.WriteFile(file, []byte("name: codex\n"+text+"\n"), 0o600))
		_, err := Load([]string{file})
		assert.ErrorContains(t, err, want, text)
	}
}
