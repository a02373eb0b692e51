package main

import (
	"context"
	"errors"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/jobs"
	"github.com/hookcanary/hookcanary/internal/ops/alarm"
	"github.com/hookcanary/hookcanary/internal/ops/delivery"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// unreported delivers the failure of a run that ended with no report, and returns its cause. An interruption and bad
// usage are not delivered. The run's ID is empty if it has none yet.
func unreported(ctx context.Context, c *config.Config, job, id, step string, cause error) error {
	if ctx.Err() != nil || usage.Is(cause) {
		return cause
	}
	deliverer := delivery.Deliverer{Jobs: jobs.All, Config: c, Alarms: alarm.NewAnnouncer(c.Work)}
	return errors.Join(cause, deliverer.Crashed(ctx, delivery.Request{Job: job, Run: id, Crash: &result.Failure{Step: step, Message: cause.Error()}}))
}
