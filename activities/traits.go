package activities

import (
	"context"

	"github.com/hookcanary/hookcanary/internal/canary/traits"
	"github.com/hookcanary/hookcanary/internal/canary/trial"
)

// Measure measures one CLI's traits.
func (s *Sandbox) Measure(ctx context.Context, state trial.State) (traits.CLI, error) {
	release, err := s.takeSlot(ctx)
	if err != nil {
		return traits.CLI{}, err
	}
	defer release()
	s.log(ctx, state.ID, state.Case.ID, "measuring "+state.Release.Version)
	measured, err := trial.Measure(ctx, s.Host, state)
	if err == nil {
		s.log(ctx, state.ID, state.Case.ID, "measured")
	}
	return measured, classify(ctx, err)
}

// SaveTraits stores a report on traits, and returns it with its folder.
func (h *Home) SaveTraits(ctx context.Context, report traits.Report) (traits.Report, error) {
	report.Dir = h.Config.Work.Run(report.ID)
	h.logRun(report.ID, "traits measured", "job", "traits")
	return report, classify(ctx, traits.Save(h.Config.Work, report))
}
