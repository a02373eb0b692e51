package config

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func save(t *testing.T, path, text string) string {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestTheProjectsFileGoesOverTheMachines(t *testing.T) {
	home, project := t.TempDir(), t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", home)
	t.Setenv("CANARY_WORK", "")
	save(t, filepath.Join(home, "hookcanary/config.yaml"), "sandbox: {image: a, caBundle: ca.pem}")
	flags := Flags{Config: save(t, filepath.Join(project, "c.yaml"), "sandbox: {image: b}\nwork: here")}
	c, err := Load(flags)
	require.NoError(t, err)
	assert.Equal(t, Sandbox{Image: "b", CABundle: filepath.Join(home, "hookcanary/ca.pem")}, c.Sandbox)
	assert.EqualValues(t, filepath.Join(project, "here"), c.Work)

	t.Setenv("CANARY_WORK", "/from/env")
	c, err = Load(flags)
	require.NoError(t, err)
	assert.EqualValues(t, "/from/env", c.Work)
}

func TestEnvFilesAsPeopleSaveThem(t *testing.T) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	for _, text := range []string{
		"TEST_KEY=a$b=c\n", "\ufeffTEST_KEY=a$b=c\r\n\r\n", "# mine\nexport TEST_KEY='a$b=c'", "TEST_KEY = \"a$b=c\" # why\n",
	} {
		t.Setenv("TEST_KEY", "")
		_, err := Load(Flags{EnvFile: save(t, filepath.Join(t.TempDir(), "secrets.env"), text)})
		require.NoError(t, err, text)
		assert.Equal(t, "a$b=c", os.Getenv("TEST_KEY"), text)
	}
	_, err := Load(Flags{EnvFile: save(t, filepath.Join(t.TempDir(), "secrets.env"), "A=1\nTEST_KEY='hunter2\n")})
	assert.ErrorContains(t, err, "secrets.env:2: expected NAME=value")
	assert.NotContains(t, err.Error(), "hunter2")
}
