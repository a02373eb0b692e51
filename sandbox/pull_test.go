package sandbox_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/docker/docker/api/types/registry"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/platform/testserver"
	"github.com/hookcanary/hookcanary/sandbox"
)

const (
	password = "the-registry-password"
	htpasswd = "canary:$2b$04$4d8ycbucgjp7A9tZXZg6H.y040Xwh5SdKTBZdU.2Vq/w0wt7k4pcy\n"
)

// startRegistry starts an image registry that needs a login.
func startRegistry(t *testing.T) (host string, stop func()) {
	dir, host := t.TempDir(), testserver.FreeAddress(t)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "htpasswd"), []byte(htpasswd), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "config.yaml"), fmt.Appendf(nil, `version: 0.1
storage: {filesystem: {rootdirectory: %[1]s/images}}
auth: {htpasswd: {realm: test, path: %[1]s/htpasswd}}
http: {addr: "%s"}
`, dir, host), 0o600))
	return host, testserver.Start(t, host, testserver.Tool(t, "docker-registry/usr/bin/docker-registry"), "serve", filepath.Join(dir, "config.yaml"))
}

// newImage makes a tiny image that is like no other, and returns its ID.
func newImage(t *testing.T, name string) string {
	id := onHost(t, fmt.Sprintf("cd '%s'; echo %s >file; tar -c file | docker import - %s", t.TempDir(), rand.Text(), name))
	t.Cleanup(func() { _ = exec.Command("docker", "rmi", "-f", id).Run() })
	return id
}

// withHelper makes the docker CLI keep logins in a credential helper that stores one in a file.
func withHelper(t *testing.T, dockerConfig string) (stored string) {
	dir := t.TempDir()
	stored = filepath.Join(dir, "stored")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "docker-credential-test"), fmt.Appendf(nil, `#!/bin/sh
case $1 in
store) cat >%[1]s ;;
list) echo {} ;;
get) grep -sF "\"$(cat)\"" %[1]s || { echo credentials not found in native keychain; exit 1; } ;;
esac`, stored), 0o755))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	require.NoError(t, os.WriteFile(filepath.Join(dockerConfig, "config.json"), []byte(`{"credsStore": "test", "currentContext": "real"}`), 0o600))
	return stored
}

func TestAPrivateBaseIsPulledAndRefreshed(t *testing.T) {
	dockerConfig, _ := freshDockerConfig(t)
	host, stopRegistry := startRegistry(t)
	base, login := host+"/acme/base:1", "echo "+password+" | docker login -u canary --password-stdin "+host
	engine, err := sandbox.Open("test")
	require.NoError(t, err)
	current := func() string { return onHost(t, "docker image inspect --format '{{.Id}}' "+base) }
	onHost(t, login)
	first := newImage(t, base)
	onHost(t, "docker push "+base+"; docker rmi "+base)

	pulled, err := sandbox.Pull(engine, t.Context(), base)
	require.NoError(t, err)
	assert.Equal(t, first, pulled, "with the login in Docker's file")

	onHost(t, "docker rmi "+base)
	stored := withHelper(t, dockerConfig)
	_, err = sandbox.Pull(engine, t.Context(), base)
	require.ErrorContains(t, err, "docker login")
	onHost(t, login)
	require.FileExists(t, stored)
	pulled, err = sandbox.Pull(engine, t.Context(), base)
	require.NoError(t, err)
	assert.Equal(t, first, pulled, "with the login in a helper")

	built := onHost(t, fmt.Sprintf("echo FROM %s | DOCKER_BUILDKIT=0 docker build -q --label %s=%[1]s -t hookcanary-test:%[3]s -", first, sandbox.LabelBase, rand.Text()))
	second := newImage(t, base)
	require.NoError(t, engine.Refresh(t.Context(), base))
	assert.Equal(t, second, current(), "an image that was made here is not replaced")

	onHost(t, fmt.Sprintf("docker push %s; docker rmi %[1]s; docker tag %s %[1]s", base, first))
	require.NoError(t, engine.Refresh(t.Context(), base))
	assert.Equal(t, second, current())
	all := onHost(t, "docker images -aq --no-trunc")
	assert.NotContains(t, all, built)
	assert.NotContains(t, all, first)

	stopRegistry()
	assert.ErrorContains(t, engine.Refresh(t.Context(), base), "pulling "+base)
	assert.Equal(t, second, current())
}

func TestImagesBuiltApartOnOneBaseHaveOneIdentity(t *testing.T) {
	freshDockerConfig(t)
	host, _ := startRegistry(t)
	onHost(t, "echo "+password+" | docker login -u canary --password-stdin "+host)
	engine, err := sandbox.Open("test")
	require.NoError(t, err)
	// Like a build on another host, each gives an image with an ID of its own, and leaves nothing on this one.
	buildOn := func(name string) (identity string) {
		base, err := sandbox.Pull(engine, t.Context(), name)
		require.NoError(t, err)
		built := onHost(t, fmt.Sprintf("echo FROM %s | DOCKER_BUILDKIT=0 docker build -q --label %s=%[1]s --label build=%[3]s -", base, sandbox.LabelBase, rand.Text()))
		defer onHost(t, "docker rmi "+built)
		identity, err = engine.Identity(t.Context(), built)
		require.NoError(t, err)
		return identity
	}
	base, mirror := host+"/acme/base:1", host+"/mirror/base:1"
	newImage(t, base)
	local := buildOn(base)
	assert.Equal(t, local, buildOn(base), "a base that came from no registry")

	onHost(t, fmt.Sprintf("docker tag %s %s; docker push %[1]s; docker push %[2]s; docker rmi %[1]s %[2]s", base, mirror))
	published := buildOn(base)
	assert.NotEqual(t, local, published, "the registry's digest takes the place of the ID, which depends on the engine's image store")
	onHost(t, "docker rmi "+base)
	assert.Equal(t, published, buildOn(mirror))

	newImage(t, base)
	onHost(t, "docker push "+base)
	assert.NotEqual(t, published, buildOn(base), "the tag has moved")
}

func TestAShortNameGetsTheLoginToDockersOwnRegistry(t *testing.T) {
	dockerConfig, _ := freshDockerConfig(t)
	// `docker info` tells the key under which `docker login`, given no registry, stores its login.
	key := onHost(t, "docker info --format '{{.IndexServerAddress}}'")
	require.NoError(t, os.WriteFile(withHelper(t, dockerConfig), fmt.Appendf(nil, `{"ServerURL": %q, "Username": "canary", "Secret": %q}`, key, password), 0o600))
	for name, want := range map[string]string{"node:24": password, "acme/base": password, "images.invalid/acme/base": ""} {
		encoded, err := sandbox.StoredLogin(name)
		require.NoError(t, err)
		login, err := registry.DecodeAuthConfig(encoded)
		require.NoError(t, err)
		assert.Equal(t, want, login.Password, name)
	}
}
