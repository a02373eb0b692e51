package starter

import (
	"context"
	"fmt"

	"github.com/hookcanary/hookcanary/internal/deliver/notify"
	"github.com/hookcanary/hookcanary/internal/drill"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/workflows"
)

// Drill runs a drill, and returns its report, also after an interruption. An error means that there is no report.
func (s *Session) Drill(ctx context.Context, p drill.Plan) (result.Run, error) {
	summary := fmt.Sprintf("drill %s: %d steps, %d cases", p.Drill.Name, len(p.Stages), len(p.Cases))
	return s.report(p.ID, s.execute(ctx, p.ID, summary, workflows.Drill, workflows.DrillInput{Plan: &p, Audience: notify.AudienceOf(s.config)}, nil))
}
