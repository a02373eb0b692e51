//go:build full

package workflows

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"

	"github.com/hookcanary/hookcanary/internal/ops/localserver"
	"github.com/hookcanary/hookcanary/internal/ops/queue"
)

// The server is real, and the launches are not.
func TestAThousandReleasesStayWithinHistoryLimits(t *testing.T) {
	p := newPublisher(t, 1000)
	p.broken = []string{"1.0.500"}
	server, err := localserver.Start(t.Context(), localserver.Options{Binary: p.home.Config.Temporal.Binary, Dir: t.TempDir()})
	require.NoError(t, err)
	defer server.Stop()
	c, err := client.Dial(client.Options{HostPort: server.Address, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
	require.NoError(t, err)
	defer c.Close()
	own := queue.Manual("test")
	for _, name := range []string{own, queue.Sandbox(own), queue.Launch(own)} {
		w := worker.New(c, name, worker.Options{})
		p.register(w)
		w.RegisterWorkflow(Releases)
		require.NoError(t, w.Start())
		defer w.Stop()
	}
	run, err := c.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{TaskQueue: own}, Releases, ReleasesInput{Options: ReleasesOptions{CLI: "pi", Last: 1000}})
	require.NoError(t, err)
	var found ReleasesResult
	require.NoError(t, run.Get(t.Context(), &found))
	assert.Equal(t, ">=1.0.0 <=1.0.499 || >=1.0.501 <=1.0.999", found.Safe)

	closed, err := c.ListWorkflow(t.Context(), &workflowservice.ListWorkflowExecutionsRequest{Query: "WorkflowType = 'Releases' AND ExecutionStatus = 'ContinuedAsNew'"})
	require.NoError(t, err)
	require.GreaterOrEqual(t, len(closed.Executions), 40)
	var events, size int64
	for _, each := range closed.Executions {
		events, size = max(events, each.HistoryLength), max(size, each.HistorySizeBytes)
	}
	t.Logf("the longest history has %d events and %d bytes", events, size)
	// The server warns at 10,240 events and 10 MB.
	assert.InDelta(t, 500, events, 499)
	assert.Less(t, size, int64(1<<20))
}
