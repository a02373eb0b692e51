package guard

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/platform/gitrepo/gittest"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

func TestAWorkerWithNoSharedFolderRestoresTheSnapshotOfAClone(t *testing.T) {
	const token = "a-token-for-git"
	t.Setenv(TokenVar, token)
	remote := gittest.NewRemote(t, token)
	remote.Private.Store(true)
	remote.Commit(map[string]string{"hook.sh": "first"})
	for managed, travels := range map[string]bool{"\ufeff{}\r\n": true, `{"env": {"ACME_API_KEY": "a-key-in-managed-settings"}}`: false} {
		home, other := workdir.Dir(t.TempDir()), workdir.Dir(t.TempDir())
		checkout, err := CheckOut(t.Context(), home, remote.URL, "")
		require.NoError(t, err)
		etc := gittest.Write(t, t.TempDir(), map[string]string{"managed.json": managed})
		s := Spec{Config: Config{Committed: Committed{
			Project: checkout.Dir, Plugins: []string{checkout.Dir}, Managed: map[string]string{"claude": filepath.Join(etc, "managed.json")},
		}}}
		s.Snapshot, err = s.Store(t.Context(), home)
		require.NoError(t, err)
		revision := s.Identity().Revision
		s.SetOrigin(remote.URL, checkout.Commit)
		assert.Equal(t, revision, s.Identity().Revision)
		assert.Equal(t, travels, len(s.Origin.Managed) == 1)

		checkout.Remove()
		remote.Commit(map[string]string{"hook.sh": managed})
		if travels {
			require.NoError(t, os.RemoveAll(etc))
		}
		require.NoError(t, s.Restore(t.Context(), other))
		_, err = Snapshots(other).Layers(s.Snapshot)
		assert.NoError(t, err)
	}
}
