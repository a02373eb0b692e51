package install_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/agent/install"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
	"github.com/hookcanary/hookcanary/internal/platform/testserver"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
	"github.com/hookcanary/hookcanary/sandbox"
)

const password = "the-registry-password"

// privateRegistry is a Verdaccio that gives nothing without a login.
type privateRegistry struct{ host, token string }

func startRegistry(t *testing.T) privateRegistry {
	r, file := privateRegistry{host: testserver.FreeAddress(t)}, filepath.Join(t.TempDir(), "config.yaml")
	require.NoError(t, os.WriteFile(file, []byte(`storage: ./storage
auth: {htpasswd: {file: ./htpasswd}}
packages: {"**": {access: $authenticated, publish: $authenticated}}
web: {enable: false}
`), 0o600))
	testserver.Start(t, r.host, testserver.Tool(t, "verdaccio/node_modules/.bin/verdaccio"), "--config", file, "--listen", r.host)
	request, err := http.NewRequest(http.MethodPut, "http://"+r.host+"/-/user/org.couchdb.user:canary", strings.NewReader(`{"name": "canary", "password": "`+password+`"}`))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	var login struct{ Token string }
	require.NoError(t, json.NewDecoder(response.Body).Decode(&login))
	r.token = login.Token
	return r
}

// publish adds @acme/tool, whose install script writes its binary, as claude's does. The script also keeps all that
// it can learn of npm's settings and of the other processes.
func (r privateRegistry) publish(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"package.json": `{"name": "@acme/tool", "version": "1.0.0", "bin": {"tool": "tool"}, "scripts": {"postinstall": "sh install.sh"}}`,
		"tool":         "#!/bin/sh\necho the install script has not run; exit 1\n",
		"install.sh":   `printf '#!/bin/sh\necho 1.0.0\n' >tool; cat /proc/*/environ /proc/*/cmdline ~/.npmrc /canary/* >seen 2>&1; true`,
		".npmrc":       fmt.Sprintf("registry=http://%s/\n//%[1]s/:_authToken=%s\n", r.host, r.token),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o755))
	}
	publish := exec.Command("npm", "publish", "--no-update-notifier", "--registry=http://"+r.host+"/")
	publish.Dir, publish.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	out, err := publish.CombinedOutput()
	require.NoError(t, err, "%s", out)
}

// newInstaller has this machine's settings, and an owner of its own whose resources go at the test's end.
func newInstaller(t *testing.T) (*install.Installer, install.Order) {
	machine, err := config.Load(config.Flags{})
	require.NoError(t, err)
	engine, err := sandbox.Open("test-" + rand.Text())
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, engine.Sweep(context.Background(), func(string) bool { return true }))
		assert.NoError(t, engine.Evict(context.Background(), func(sandbox.Cached) bool { return true }))
	})
	in := install.New(engine, machine.Sandbox, workdir.Dir(t.TempDir()))
	image, err := engine.Image(t.Context(), sandbox.ImageSpec{Base: in.Settings.Image, Network: in.Settings.InstallNetwork})
	require.NoError(t, err)
	return in, install.Order{Run: "run", Image: image, Folder: in.Work.Run("run")}
}

// withNPM12 returns the image with npm 12 in place of its own.
func withNPM12(t *testing.T, in *install.Installer, image string) string {
	box, env, err := in.Online(t.Context(), sandbox.Spec{Run: "run", Image: image, Grants: sandbox.Grants{Root: true}})
	require.NoError(t, err)
	defer box.Remove(t.Context())
	said, err := command.Succeed(t.Context(), box, command.Spec{User: "0:0", Hidden: env, Argv: command.Script(
		`npm install --prefix /opt/npm12 --no-audit npm@12.2.3 >&2; ln -sf /opt/npm12/node_modules/.bin/npm "$(command -v npm)"; npm --version`)})
	require.NoError(t, err)
	require.Equal(t, "12.2.3\n", said.Stdout)
	image, err = box.Commit(t.Context())
	require.NoError(t, err)
	return image
}

// requireUnseen requires that the install script ran, and that neither it nor the work dir has the login.
func requireUnseen(t *testing.T, in *install.Installer, order install.Order, volume string, login ...string) {
	box, err := in.Engine.Start(t.Context(), sandbox.Spec{Run: "run", Image: order.Image, Mounts: []sandbox.Mount{{Volume: volume, Path: "/guard"}}})
	require.NoError(t, err)
	defer box.Remove(t.Context())
	var all bytes.Buffer
	_, err = box.Exec(t.Context(), sandbox.Exec{Argv: command.Shell("find /guard -type f -exec cat {} +"), Stdout: &all})
	require.NoError(t, err)
	require.True(t, bytes.Contains(all.Bytes(), []byte("npm_config_registry=http")), "the install script kept no environment")
	require.NoError(t, filepath.WalkDir(string(in.Work), func(path string, _ fs.DirEntry, err error) error {
		text, _ := os.ReadFile(path)
		all.Write(text)
		return err
	}))
	for _, value := range login {
		assert.False(t, bytes.Contains(all.Bytes(), []byte(value)), "the login was seen")
	}
	assert.False(t, secret.Masked(all.String()), "the login reached a record, where only masking hid it")
}

func TestAPrivateRegistry(t *testing.T) {
	registry := startRegistry(t)
	registry.publish(t)
	source, address := profile.Install{NPM: "@acme/tool", Bin: "tool"}, "http://"+registry.host

	t.Run("a mirror with a token, under npm 12", func(t *testing.T) {
		in, order := newInstaller(t)
		order.Image = withNPM12(t, in, order.Image)
		in.Settings.Registry, in.Settings.InstallNetwork = address, "none"
		t.Setenv(install.TokenVar, registry.token+"\r\n")
		release, err := in.Resolve(t.Context(), order, source, "", result.Stable)
		require.NoError(t, err)
		installed, err := in.CLI(t.Context(), order, source, release)
		require.NoError(t, err)
		assert.Equal(t, "1.0.0", installed.Version)
		requireUnseen(t, in, order, installed.Volume, registry.token)

		files, err := in.Guard(t.Context(), order, guard.Spec{Config: guard.Config{NPM: source.NPM}, Version: "1.0.0"})
		require.NoError(t, err)
		requireUnseen(t, in, order, files.Volume, registry.token)
	})

	t.Run("a scope with a password in its address", func(t *testing.T) {
		in, order := newInstaller(t)
		in.Settings.Scopes = map[string]string{"Acme": "http://canary:" + password + "@" + registry.host}
		spec, err := in.Pin(t.Context(), order, guard.Spec{Config: guard.Config{NPM: source.NPM}})
		require.NoError(t, err)
		files, err := in.Guard(t.Context(), order, spec)
		require.NoError(t, err)
		requireUnseen(t, in, order, files.Volume, password)
	})

	t.Run("a missing or wrong token", func(t *testing.T) {
		in, order := newInstaller(t)
		in.Settings.Scopes = map[string]string{"@acme": address}
		t.Setenv(install.TokenVar, registry.token)
		_, err := in.Resolve(t.Context(), order, source, "", result.Stable)
		assert.ErrorContains(t, err, "only with a login; set CANARY_NPM_TOKEN_ACME", "one registry's token is not sent to another")

		t.Setenv("CANARY_NPM_TOKEN_ACME", "an-expired-token")
		_, err = in.CLI(t.Context(), order, source, install.Release{Version: "1.0.0"})
		assert.ErrorContains(t, err, "refused the login")
		assert.True(t, usage.Is(err), "it is not retried")
	})
}
