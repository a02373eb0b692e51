package worker

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/temporal"

	"github.com/hookcanary/hookcanary/internal/ops/queue"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/progress"
	"github.com/hookcanary/hookcanary/internal/record/transfer"
	"github.com/hookcanary/hookcanary/workflows"
)

const (
	// What a cancelled activity saw still counts, so it has this long to send it.
	sendAfterCancel = 15 * time.Second
	resendInterval  = 10 * time.Second
)

// sender sends a sandbox worker's evidence home. As an interceptor, it keeps each activity from ending until what it
// wrote has arrived.
type sender struct {
	interceptor.WorkerInterceptorBase
	temporal client.Client
	outbox   *transfer.Outbox
	// allSent is set while the last send left nothing behind.
	allSent atomic.Bool
}

// send returns once the home worker has stored every file in the outbox.
func (s *sender) send(ctx context.Context) error {
	defer progress.Begin(ctx, "sending evidence home", progress.NoLimit)()
	patient, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(sendAfterCancel, giveUp) })()
	err := s.outbox.Flush(func(parcel transfer.Parcel) error {
		run, err := s.temporal.ExecuteWorkflow(patient, client.StartWorkflowOptions{
			ID: fmt.Sprintf("evidence-%s-%d", parcel.Shipment, parcel.Offset), TaskQueue: queue.Default, StaticSummary: "evidence from a sandbox worker",
		}, workflows.Evidence, parcel)
		if err != nil {
			return err
		}
		return run.Get(patient, nil)
	})
	if s.allSent.Store(err == nil); err != nil {
		return fmt.Errorf("the evidence did not reach the home worker: %w", err)
	}
	return nil
}

// resend sends what an earlier process left in the outbox, and then what any activity fails to send, until ctx ends.
func (s *sender) resend(ctx context.Context) {
	for {
		if !s.allSent.Load() {
			if err := s.send(ctx); err != nil && ctx.Err() == nil {
				slog.Warn("keeping evidence, to send it again", "cause", excerpt.Line(err.Error()))
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(resendInterval):
		}
	}
}

func (s *sender) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	return &sending{sender: s, ActivityInboundInterceptorBase: interceptor.ActivityInboundInterceptorBase{Next: next}}
}

type sending struct {
	interceptor.ActivityInboundInterceptorBase
	sender *sender
}

func (s *sending) ExecuteActivity(ctx context.Context, in *interceptor.ExecuteActivityInput) (any, error) {
	value, err := s.Next.ExecuteActivity(ctx, in)
	if unsent := s.sender.send(ctx); err == nil && unsent != nil {
		return nil, temporal.NewApplicationError(unsent.Error(), "")
	}
	return value, err
}
