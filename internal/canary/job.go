// Package canary is the main job: it proves that each CLI still obeys a guard. This package has the job's description,
// its gate, its conclusion and its messages. Below it, plan resolves the settings, launch starts a CLI once, trial makes
// one CLI's launches and its row, and bisect, traits and repro explain a result.
//
// It may import ops and the layers below that, and neither drill nor docs.
package canary

import (
	"context"
	"time"

	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/ops/doctor"
	"github.com/hookcanary/hookcanary/internal/ops/job"
	"github.com/hookcanary/hookcanary/internal/ops/schedule"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/record/stamp"
)

// Job describes the canary.
var Job = job.Job{
	Name:      stamp.Canary,
	Sandboxes: true,
	Schedules: func(c *config.Config) ([]schedule.Setting, error) {
		return []schedule.Setting{{Name: stamp.Canary, Key: "schedules.canary", When: c.Schedules.Canary, Default: "11:00"}}, nil
	},
	Legs:       schedule.Legs,
	Deadline:   func(c *config.Config, _ string) time.Duration { return c.Timeouts.Deadline() },
	Validate:   validate,
	Doctor:     func(ctx context.Context, e *doctor.Exam) { exam{e}.canary(ctx) },
	DoctorHost: func(ctx context.Context, e *doctor.Exam) { exam{e}.probing(ctx) },
	Verify:     Checks,
}

func validate(c *config.Config) error {
	if _, err := schedule.Legs(c); err != nil {
		return err
	}
	if _, err := plan.Make(c, plan.Options{}, time.Now()); usage.Is(err) {
		return err
	}
	return nil
}
