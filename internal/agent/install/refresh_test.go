package install

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
	"github.com/hookcanary/hookcanary/sandbox"
)

func TestABaseIsRefreshedEachWeekAndTheDayAfterAFailure(t *testing.T) {
	working, err := sandbox.Open("test")
	require.NoError(t, err)
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(t.TempDir(), "absent.sock"))
	stopped, err := sandbox.Open("test")
	require.NoError(t, err)
	work := workdir.Dir(t.TempDir())
	for _, c := range []struct {
		engine   *sandbox.Engine
		now, due string
	}{
		{working, "Wed 2026-12-02 09:00", "Mon 2026-12-07 00:00"},
		{stopped, "Sun 2026-12-06 23:59", "Mon 2026-12-07 00:00"},
		{stopped, "Mon 2026-12-07 09:00", "Tue 2026-12-08 00:00"},
		{working, "Mon 2026-12-07 10:00", "Tue 2026-12-08 00:00"},
		{working, "Tue 2026-12-08 09:00", "Mon 2026-12-14 00:00"},
	} {
		const layout = "Mon 2006-01-02 15:04"
		now, err := time.Parse(layout, c.now)
		require.NoError(t, err)
		New(c.engine, Settings{}, work).refresh(t.Context(), "hookcanary-test:absent", now)
		records, _ := filepath.Glob(work.Cache("refresh-*"))
		require.Len(t, records, 1)
		due, err := disk.ReadJSON[time.Time](records[0])
		require.NoError(t, err)
		assert.Equal(t, c.due, due.Format(layout), c.now)
	}
}
