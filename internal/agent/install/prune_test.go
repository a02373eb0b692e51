package install

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/record/workdir"
	"github.com/hookcanary/hookcanary/sandbox"
)

func TestOnlyUnusedInstallsArePruned(t *testing.T) {
	owner, work := "test-"+strings.ToLower(rand.Text()[:8]), workdir.Dir(t.TempDir())
	engine, err := sandbox.Open(owner)
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, engine.Evict(context.Background(), func(sandbox.Cached) bool { return true }))
	})
	cached := func(name string) (found bool) {
		found = true
		_, err := engine.Cache(t.Context(), "run", owner+name, func(string) (string, error) {
			found = false
			return "", nil
		})
		require.NoError(t, err)
		return found
	}
	cached("used")
	cached("unused")
	host, now := New(engine, Settings{}, work), time.Now()
	require.NoError(t, host.Prune(t.Context(), now.Add(-time.Hour)))
	assert.True(t, cached("unused"), "it is new")

	mark := work.Cache("used", owner+"used")
	require.NoError(t, os.MkdirAll(work.Cache("used"), 0o700))
	require.NoError(t, os.WriteFile(mark, nil, 0o600))
	require.NoError(t, os.Chtimes(mark, now, now.Add(2*time.Hour)))
	require.NoError(t, host.Prune(t.Context(), now.Add(time.Hour)))
	assert.True(t, cached("used"))
	assert.False(t, cached("unused"))
}
