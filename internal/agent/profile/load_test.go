package profile

import (
	"encoding/json"
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Load does not check the built-in files. They must pass as a user's would, and give the same profiles.
func TestTheBuiltInFilesPassEveryCheck(t *testing.T) {
	checked := Catalog{}
	for _, pattern := range []string{"builtin/*.yaml", "builtin/*/*.yaml"} {
		names, err := fs.Glob(builtin, pattern)
		require.NoError(t, err)
		for _, name := range names {
			text, err := builtin.ReadFile(name)
			require.NoError(t, err)
			require.NoError(t, checked.add(name, string(text)))
		}
	}
	want, err := json.Marshal(checked)
	require.NoError(t, err)
	got, err := builtinJSON()
	require.NoError(t, err)
	assert.JSONEq(t, string(want), string(got))
}
