//go:build full

package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/record/stamp"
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

func TestTranslateThatIsCutShortIsStampedAndTold(t *testing.T) {
	const running = ` --query 'WorkflowType="Translate"' --reason test --yes`
	for want, way := range map[string]struct{ setting, command string }{
		"passed its deadline of 5s": {"deadline: 5s", "true"},
		"the run was cancelled":     {"", "temporal workflow cancel" + running},
		"was terminated":            {"", "temporal workflow terminate" + running},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			s, remote, gateway, _ := docsStation(t, 1, "languages: [de], "+way.setting)
			s.serve()
			reached := stall(t, gateway, 1)
			s.must("temporal schedule trigger --schedule-id translate")
			if way.setting == "" {
				<-reached
			}
			s.must(way.command)
			last := s.docsEnded(stamp.Translate)
			assert.Equal(t, 3, last.Exit)
			assert.Contains(t, last.Summary, want)
			require.Len(t, s.slack.Messages(), 1)
			assert.Contains(t, s.slack.Messages()[0], want)
			assert.Zero(t, remote.Pushes.Load())
		})
	}
}

func TestTranslateOnAWorkerOfItsOwnSurvivesAKill(t *testing.T) {
	t.Parallel()
	s, remote, gateway, pulls := docsStation(t, 3, "languages: [de], maxConcurrent: 1")
	s.serve("--delegate", stamp.Translate)
	s.env = append(s.env, "TEMPORAL_ADDRESS="+s.address())
	work := func() *process {
		return s.says(s.start("worker", "--for", stamp.Translate, "--env-file", "secrets.env"), "INFO working")
	}
	first, reached := work(), stall(t, gateway, 3)
	s.must("temporal schedule trigger --schedule-id translate")
	<-reached
	first.kill()
	work()
	assert.Zero(t, s.docsEnded(stamp.Translate).Exit)
	assert.Len(t, gateway.Take(), 3+1)
	assert.Len(t, strings.Fields(remote.Git("diff", "--name-only", "main", "auto/translate-docs")), 3+1)
	assert.Len(t, pulls.All(), 1)
}
