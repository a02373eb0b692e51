package starter

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hookcanary/hookcanary/internal/canary/releases"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/workflows"
)

// Releases gives each release of the order a verdict. An error means that there is no report.
func (s *Session) Releases(ctx context.Context, order releases.Order) (result.Releases, error) {
	summary := fmt.Sprintf("%d releases of %s", len(order.Versions), order.Case.Label())
	err := s.execute(ctx, order.ID, summary, workflows.Releases, workflows.ReleasesInput{Order: &order}, nil)
	found, unread := disk.ReadJSON[result.Releases](s.config.Work.Run(order.ID, releases.File))
	if unread != nil {
		return found, fmt.Errorf("it ended with no report; the same command goes on where this stopped: %w", cmp.Or(err, unread))
	}
	return found, nil
}
