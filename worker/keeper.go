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

	"github.com/hookcanary/hookcanary/internal/secret"
)

const beat = time.Second

// keeper stands round every activity: it sends its heartbeats, and keeps secrets out of its error.
type keeper struct {
	interceptor.WorkerInterceptorBase
	// Each running activity holds a read lock.
	running sync.RWMutex
	// worked is set by each activity, and cleared by the janitor.
	worked atomic.Bool
}

// wait returns when no activity is running.
func (k *keeper) wait() {
	k.running.Lock()
	defer k.running.Unlock()
}

func (k *keeper) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	return &kept{keeper: k, ActivityInboundInterceptorBase: interceptor.ActivityInboundInterceptorBase{Next: next}}
}

type kept struct {
	interceptor.ActivityInboundInterceptorBase
	keeper *keeper
}

func (k *kept) ExecuteActivity(ctx context.Context, in *interceptor.ExecuteActivityInput) (any, error) {
	if activity.GetInfo(ctx).HeartbeatTimeout > 0 {
		beating, stop := context.WithCancel(ctx)
		defer stop()
		go func() {
			for ticks := time.Tick(beat); ; {
				select {
				case <-beating.Done():
					return
				case <-ticks:
					activity.RecordHeartbeat(ctx)
				}
			}
		}()
	}
	// The janitor can keep it waiting here, so the heartbeats start first.
	k.keeper.running.RLock()
	defer k.keeper.running.RUnlock()
	k.keeper.worked.Store(true)
	value, err := k.Next.ExecuteActivity(ctx, in)
	return value, redact(err)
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
