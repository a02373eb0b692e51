package worker

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/temporal"

	"github.com/hookcanary/hookcanary/internal/platform/secret"
	"github.com/hookcanary/hookcanary/internal/record/progress"
)

const beat = time.Second

// supervisor wraps every activity: it sends its progress as heartbeats, stops it if it is stuck, and keeps secrets out
// of its error.
type supervisor struct {
	interceptor.WorkerInterceptorBase
	// Each running activity holds a read lock.
	running sync.RWMutex
	// worked is set by each activity, and cleared by the janitor.
	worked atomic.Bool
}

// wait returns when no activity is running.
func (s *supervisor) wait() {
	s.running.Lock()
	defer s.running.Unlock()
}

func (s *supervisor) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	return &supervised{supervisor: s, ActivityInboundInterceptorBase: interceptor.ActivityInboundInterceptorBase{Next: next}}
}

type supervised struct {
	interceptor.ActivityInboundInterceptorBase
	supervisor *supervisor
}

func (s *supervised) ExecuteActivity(ctx context.Context, in *interceptor.ExecuteActivityInput) (any, error) {
	var lastTry progress.Status
	// A first try has no details, and so starts from nothing.
	_ = activity.GetHeartbeatDetails(ctx, &lastTry)
	ctx, tracker := progress.Track(ctx, lastTry.Finished)
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	heartbeat := func() { activity.RecordHeartbeat(ctx, secret.Scrub(tracker.Status())) }
	if activity.GetInfo(ctx).HeartbeatTimeout > 0 {
		go beatUntilStuck(ctx, tracker, heartbeat, stop)
	}
	// The janitor can keep it waiting here, so the heartbeats start first.
	s.supervisor.running.RLock()
	defer s.supervisor.running.RUnlock()
	s.supervisor.worked.Store(true)
	value, err := s.Next.ExecuteActivity(ctx, in)
	if err != nil && ctx.Err() == nil && len(tracker.Status().Finished) > 0 {
		heartbeat() // so that the retry knows of what was finished in the last second
	}
	if cause := context.Cause(ctx); err != nil && errors.Is(cause, progress.ErrStuck) {
		err = temporal.NewApplicationError(cause.Error(), "")
	}
	return value, redact(err)
}

// beatUntilStuck stops an activity that is stuck. The heartbeats end then too, so Temporal retries even one that
// ignores its context.
func beatUntilStuck(ctx context.Context, tracker *progress.Tracker, heartbeat func(), stop context.CancelCauseFunc) {
	for ticks := time.Tick(beat); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		if stuck := tracker.Stuck(); stuck != nil {
			stop(stuck)
			return
		}
		heartbeat()
	}
}

func redact(err error) error {
	clean := secret.RedactError(err)
	var application *temporal.ApplicationError
	if errors.Is(clean, err) || !errors.As(err, &application) {
		return clean
	}
	return temporal.NewApplicationErrorWithOptions(secret.Redact(application.Message()), application.Type(), temporal.ApplicationErrorOptions{
		NonRetryable: application.NonRetryable(), NextRetryDelay: application.NextRetryDelay(),
	})
}
