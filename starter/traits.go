package starter

import (
	"context"
	"fmt"

	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/canary/traits"
	"github.com/hookcanary/hookcanary/workflows"
)

// Traits measures the traits of a plan's CLIs.
func (s *Session) Traits(ctx context.Context, p plan.Plan) (report traits.Report, err error) {
	err = s.execute(ctx, p.ID, fmt.Sprintf("traits of %d CLIs", len(p.Cases)), workflows.Traits, p, &report)
	return report, err
}
