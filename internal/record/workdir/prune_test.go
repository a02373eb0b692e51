package workdir

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyOldRunsAndCachesGo(t *testing.T) {
	work := Dir(filepath.Join(t.TempDir(), "work [1]"))
	files := []struct {
		name string
		days int
		kept bool
	}{
		{"runs/old/report.json", 15, false}, {"runs/new/report.json", 13, true}, {"cache/guards/old.tar", 15, false},
		{"cache/controls/new/launch.json", 1, true}, {"state/ledger-stable.json", 400, true}, {"temporal/temporal.db", 400, true},
	}
	for _, f := range files {
		path, then := work.Path(f.name), time.Now().AddDate(0, 0, -f.days)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, nil, 0o600))
		require.NoError(t, os.Chtimes(path, then, then))
		require.NoError(t, os.Chtimes(filepath.Dir(path), then, then))
	}
	require.NoError(t, Prune(work, time.Now().AddDate(0, 0, -14)))
	for _, f := range files {
		_, err := os.Stat(work.Path(f.name))
		assert.Equal(t, f.kept, err == nil, f.name)
	}
}
