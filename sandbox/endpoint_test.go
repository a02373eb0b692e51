package sandbox_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/platform/testserver"
	"github.com/hookcanary/hookcanary/sandbox"
)

// onHost runs lines of shell on this machine, and returns their output.
func onHost(t *testing.T, lines string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command("sh", "-ec", lines)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "%s\n%s", lines, &stderr)
	return strings.TrimSpace(string(out))
}

// freshDockerConfig gives the docker CLI an empty folder, in which the context "real" is this machine's engine and
// is in use.
func freshDockerConfig(t *testing.T) (dir, engine string) {
	dir, engine = t.TempDir(), onHost(t, "docker context inspect --format '{{.Endpoints.docker.Host}}'")
	t.Setenv("DOCKER_CONFIG", dir)
	t.Setenv("DOCKER_HOST", "")
	t.Setenv("DOCKER_CONTEXT", "")
	onHost(t, "docker context create real --docker host="+engine+"; docker context use real")
	return dir, engine
}

func ping(t *testing.T) error {
	engine, err := sandbox.Open("test")
	if err != nil {
		return err
	}
	defer func() { _ = engine.Close() }()
	return engine.Ping(t.Context())
}

func TestTheEngineIsTheOneThatTheDockerCLIUses(t *testing.T) {
	dir, engine := freshDockerConfig(t)
	absent := "unix://" + filepath.Join(dir, "absent.sock")
	onHost(t, "docker context create stopped --docker host="+absent)
	for _, c := range []struct{ used, context, host, failure string }{
		{used: "real"},
		{used: "stopped", failure: "absent.sock (the Docker context stopped)"},
		{used: "stopped", context: "real"},
		{used: "real", context: "stopped", failure: "the Docker context stopped"},
		{used: "real", context: "mistyped", failure: `the Docker context "mistyped" cannot be used`},
		{used: "stopped", host: engine},
		{used: "real", host: absent, failure: "absent.sock: start Docker"},
	} {
		onHost(t, "DOCKER_HOST= DOCKER_CONTEXT= docker context use "+c.used)
		t.Setenv("DOCKER_CONTEXT", c.context)
		t.Setenv("DOCKER_HOST", c.host)
		err := ping(t)
		assert.Equal(t, exec.Command("docker", "version").Run() == nil, err == nil, "%+v: %v", c, err)
		if c.failure != "" {
			assert.ErrorIs(t, err, sandbox.ErrNoEngine)
			assert.ErrorContains(t, err, c.failure)
		} else {
			assert.NoError(t, err)
		}
	}
}

// startSSHD starts an sshd that leads to this machine's engine, and makes ssh use a key that it accepts.
func startSSHD(t *testing.T, engine string) (host, authorizedKeys string) {
	dir, address := t.TempDir(), testserver.FreeAddress(t)
	onHost(t, fmt.Sprintf(`cd '%s'
ssh-keygen -qt ed25519 -N '' -f host; ssh-keygen -qt ed25519 -N '' -f user; cp user.pub authorized
printf '%%s\n' 'ListenAddress %s' "HostKey $PWD/host" "AuthorizedKeysFile $PWD/authorized" 'PidFile none' 'StrictModes no' \
  'AuthenticationMethods publickey' "SetEnv DOCKER_HOST=%s \"PATH=$PATH\"" >sshd_config
echo "test $(cat host.pub)" >known
printf '%%s\n' "IdentityFile $PWD/user" 'IdentitiesOnly yes' 'BatchMode yes' 'HostKeyAlias test' "UserKnownHostsFile $PWD/known" \
  'KexAlgorithms curve25519-sha256' >ssh_config
printf '#!/bin/sh\nexec %%s -F %%s "$@"\n' "$(command -v ssh)" "$PWD/ssh_config" >ssh; chmod +x ssh`, dir, address, engine))
	testserver.Start(t, address, testserver.Tool(t, "openssh-server/usr/sbin/sshd"), "-D", "-e", "-f", filepath.Join(dir, "sshd_config"))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	return "ssh://" + address, filepath.Join(dir, "authorized")
}

func TestAnEngineOverSSH(t *testing.T) {
	_, local := freshDockerConfig(t)
	host, authorizedKeys := startSSHD(t, local)
	t.Run("carries a container's streams", func(t *testing.T) {
		onHost(t, "docker context create remote --docker host="+host+"; docker context use remote")
		engine, image := open(t)
		box, err := engine.Start(t.Context(), sandbox.Spec{Run: "run", Image: image})
		require.NoError(t, err)
		var out strings.Builder
		code, err := box.Exec(t.Context(), sandbox.Exec{Argv: []string{"sh", "-c", "wc -c; exit 7"}, Stdin: strings.NewReader(strings.Repeat("x", 1<<20)), Stdout: &out})
		require.NoError(t, err)
		assert.Equal(t, "1048576\n", out.String())
		assert.Equal(t, 7, code)
	})
	t.Run("says that a key is refused", func(t *testing.T) {
		t.Setenv("DOCKER_HOST", host)
		require.NoError(t, ping(t))
		require.NoError(t, os.Remove(authorizedKeys))
		err := ping(t)
		assert.ErrorContains(t, err, host)
		assert.ErrorContains(t, err, "Permission denied (publickey)")
	})
}
