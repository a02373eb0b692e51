package courier

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/secret"
	"github.com/hookcanary/hookcanary/internal/workdir"
)

func write(t *testing.T, path, content string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
}

func read(t *testing.T, work workdir.Dir, pattern string) (contents []string) {
	names, err := fs.Glob(os.DirFS(work.Path("runs")), pattern)
	require.NoError(t, err)
	for _, name := range names {
		content, err := os.ReadFile(work.Path("runs", name))
		require.NoError(t, err)
		contents = append(contents, string(content))
	}
	return contents
}

func TestEvidenceArrivesWholeAndNoTryReplacesAnother(t *testing.T) {
	home, parcels := workdir.Dir(t.TempDir()), 0
	twice := func(p Parcel) error {
		parcels++
		require.LessOrEqual(t, len(p.Data), maxParcel)
		return errors.Join(Receive(home, p), Receive(home, p))
	}
	var noise strings.Builder
	for noise.Len() < 2*maxLog {
		noise.WriteString(rand.Text())
	}
	secret.Add("planted-secret")
	write(t, home.Run("closed", "report.json"), "{}")

	for _, record := range []string{"FAIL", noise.String()} {
		remote := workdir.Dir(t.TempDir())
		box, err := NewOutbox(remote)
		require.NoError(t, err)
		require.NoError(t, box.Flush(twice))
		write(t, remote.Run("r", "cases/pi-2/launch-main-1/launch.json"), record)
		write(t, remote.Run("r", "cases/pi-2/launch-main-1/cli/stdout.log"), noise.String()+"planted-secret")
		write(t, remote.Run("closed", "cases/pi/launch-main-1/launch.json"), "late")
		require.Error(t, box.Flush(func(Parcel) error { return errors.New("away") }))
		require.NoError(t, box.Flush(twice))
		sent := parcels
		require.NoError(t, box.Flush(twice))
		require.Equal(t, sent, parcels, "nothing is sent twice")
	}
	require.ElementsMatch(t, []string{"FAIL", noise.String()}, read(t, home, "r/cases/pi-2/launch-main-1.*/launch.json"))
	log := read(t, home, "r/cases/pi-2/*/cli/stdout.log")[0]
	require.Less(t, len(log), maxLog+100)
	require.True(t, strings.HasSuffix(log, "[redacted]"))
	require.NoDirExists(t, home.Run("closed", "cases"))
	require.Error(t, Receive(home, Parcel{Shipment: "../state/ledger-stable.json"}))
}
