package install

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheGoProxyComesFromTheConfigTheVariableOrGo(t *testing.T) {
	file := filepath.Join(t.TempDir(), "env")
	require.NoError(t, os.WriteFile(file, []byte("GOPROXY=http://of-go.invalid\n"), 0o600))
	t.Setenv("GOENV", file)
	t.Setenv("GOPROXY", "")
	var in Installer
	assert.Equal(t, "http://of-go.invalid", in.goProxy())
	t.Setenv("PATH", t.TempDir())
	assert.Empty(t, in.goProxy())
	t.Setenv("GOPROXY", "http://variable.invalid")
	assert.Equal(t, "http://variable.invalid", in.goProxy())
	in.Settings.GoProxy = "http://config.invalid"
	assert.Equal(t, "http://config.invalid", in.goProxy())
}
