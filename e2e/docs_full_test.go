//go:build full

package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/stamp"
)

func TestTenThousandTranslationsKeepTheHistoryShort(t *testing.T) {
	s, remote, gateway, pulls := docsStation(t, 715, "maxConcurrent: 16")
	s.serve()
	s.must("temporal schedule trigger --schedule-id translate")
	require.Eventually(t, func() bool { return len(pulls.All())+len(s.slack.Messages()) > 0 }, 30*time.Minute, time.Second)
	last := s.docsEnded(stamp.Translate)
	require.Zero(t, last.Exit, last.Summary)
	assert.Len(t, gateway.Take(), 10_010)
	assert.Len(t, strings.Fields(remote.Git("diff", "--name-only", "main", "auto/translate-docs")), 10_010+1)
	history := s.translateHistory()
	events := strings.Count(history, "\neventTime:")
	t.Logf("%d events, %d bytes as text", events, len(history))
	assert.Contains(t, history, "WorkflowExecutionCompleted")
	assert.True(t, events > 0 && events < 200, "%d events", events)
	assert.Less(t, len(history), 512<<10)
}
