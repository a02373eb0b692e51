package starter

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/canary/bisect"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/workflows"
)

// Bisect runs a bisect, and returns its report, which has the finding. An error means that there is no report.
func (s *Session) Bisect(ctx context.Context, order bisect.Order) (result.Run, error) {
	summary := fmt.Sprintf("bisect of %s from %s to %s", order.Case.Label(), order.Good, order.Bad)
	err := s.execute(ctx, order.ID, summary, workflows.Bisect, workflows.BisectInput{Order: &order}, nil)
	run, unread := evidence.Load(s.config.Work.Run(order.ID))
	if unread != nil {
		return run, fmt.Errorf("the bisect ended with no report: %w", cmp.Or(err, unread))
	}
	return run, nil
}
