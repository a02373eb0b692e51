package worker

import (
	"context"
	"fmt"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/temporal"

	"github.com/hookcanary/hookcanary/internal/courier"
	"github.com/hookcanary/hookcanary/internal/queue"
	"github.com/hookcanary/hookcanary/workflows"
)

// What a cancelled activity saw still counts, so it has this long to send it.
const lastWords = 15 * time.Second

// sender stands round a sandbox worker's activities. None of them ends until what it wrote has reached the home worker.
type sender struct {
	interceptor.WorkerInterceptorBase
	temporal client.Client
	outbox   *courier.Outbox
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
	patient, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(lastWords, giveUp) })()
	unsent := s.sender.outbox.Flush(func(parcel courier.Parcel) error {
		run, err := s.sender.temporal.ExecuteWorkflow(patient, client.StartWorkflowOptions{
			ID: fmt.Sprintf("evidence-%s-%d", parcel.Shipment, parcel.Offset), TaskQueue: queue.Default, StaticSummary: "evidence from a sandbox worker",
		}, workflows.Evidence, parcel)
		if err != nil {
			return err
		}
		return run.Get(patient, nil)
	})
	if err == nil && unsent != nil {
		return nil, temporal.NewApplicationError("the evidence did not reach the home worker: "+unsent.Error(), "")
	}
	return value, err
}
