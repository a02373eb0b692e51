package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/hookcanary/hookcanary/internal/agent/install"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/ops/queue"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

// janitor removes what no run needs: strays that a run's own clean-up could not reach, because it was terminated,
// or the engine was away, or they are on another host; and runs and installs that are old.
type janitor struct {
	config *config.Config
	// host is nil for a worker that runs no sandboxes.
	host *install.Installer
	// sender is nil for a home worker.
	sender *sender
}

// clean may be called only while none of this worker's activities runs. No container outlives its activity,
// so all are strays then.
func (j janitor) clean(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	since := time.Now().Add(-j.config.Keep())
	var err error
	if j.host != nil {
		if err = j.host.Sweep(ctx, func(string) bool { return true }); err == nil {
			err = errors.Join(j.host.Prune(ctx, since), j.host.Tidy(ctx))
		}
	}
	// However old it is, evidence is kept until the home worker has it.
	if j.sender != nil && !j.sender.allSent.Load() {
		return err
	}
	return errors.Join(err, workdir.Prune(j.config.Work, since))
}

// tend cleans whenever work has been done and no run is open, and hourly, until ctx ends.
func (j janitor) tend(ctx context.Context, temporal client.Client, running *supervisor) {
	query := fmt.Sprintf("ExecutionStatus = 'Running' AND TaskQueue = '%s'", queue.Default)
	cleaned, complaint := time.Now(), ""
	for ticks := time.Tick(5 * time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		if !running.worked.Load() && time.Since(cleaned) < time.Hour {
			continue
		}
		open, err := temporal.CountWorkflow(ctx, &workflowservice.CountWorkflowExecutionsRequest{Query: query})
		if err != nil || open.Count > 0 || !running.running.TryLock() {
			continue
		}
		err = j.clean(ctx)
		running.worked.Store(err != nil)
		running.running.Unlock()
		if cleaned = time.Now(); err == nil {
			complaint = ""
		} else if err.Error() != complaint && ctx.Err() == nil {
			complaint = err.Error()
			slog.Warn("cannot clean up, and will try again", "cause", excerpt.Line(complaint))
		}
	}
}
