package evidence

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// The first launch with a failure becomes a bundle's repro.sh, so a race between groups must not choose it.
func TestLaunchesAreInOrderWhicheverGroupStartedFirst(t *testing.T) {
	dir := t.TempDir()
	for second, group := range []string{"wrapper", "main", "custom-push", "main"} {
		folder := filepath.Join(dir, CaseDir("codex"), fmt.Sprint("launch-", 9-second))
		require.NoError(t, Launch{Group: group, Started: time.Unix(int64(second), 0)}.Save(folder))
	}
	launches, err := Launches(dir, "codex")
	require.NoError(t, err)
	var order []string
	for _, l := range launches {
		order = append(order, fmt.Sprint(l.Group, " at ", l.Started.Unix()))
	}
	require.Equal(t, []string{"main at 1", "main at 3", "custom-push at 2", "wrapper at 0"}, order)
}
