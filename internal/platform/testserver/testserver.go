// Package testserver starts, for a test, the real servers that scripts/test-setup.sh installs. They listen on loopback.
package testserver

import (
	"cmp"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Tool returns the path of a program in the tools folder, and fails the test if it is missing.
func Tool(t *testing.T, name string) string {
	t.Helper()
	home, _ := os.UserHomeDir()
	path := filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share")), "hookcanary", name)
	require.FileExists(t, path, "run `make test-setup`")
	return path
}

// FreeAddress returns a host:port on loopback at which nothing listens.
func FreeAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	return listener.Addr().String()
}

// Start runs a server, and returns once it listens at address. The server ends with the test, or at stop.
func Start(t *testing.T, address string, argv ...string) (stop func()) {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = log, log
	require.NoError(t, cmd.Start())
	stop = func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	t.Cleanup(func() {
		stop()
		_ = log.Close()
		if text, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("the end of %s's log:\n%s", filepath.Base(argv[0]), text[max(0, len(text)-2000):])
		}
	})
	require.Eventually(t, func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	}, time.Minute, 50*time.Millisecond, "%s did not start", argv[0])
	return stop
}
