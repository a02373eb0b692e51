package activities

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/hookcanary/hookcanary/internal/drill"
	"github.com/hookcanary/hookcanary/internal/drill/runner"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// PlanDrill reloads this worker's config, and plans a drill with it.
func (h *Home) PlanDrill(ctx context.Context, options drill.Options) (drill.Plan, error) {
	current, err := h.Config.Reload()
	if err != nil {
		return drill.Plan{}, classify(ctx, err)
	}
	options.File = current.Path(options.File)
	made, err := drill.Make(current, options, time.Now())
	return made, classify(ctx, err)
}

// DrillCase runs one case of a drill. Its steps share one container, so they are one activity on one worker.
func (s *Sandbox) DrillCase(ctx context.Context, task drill.Task) error {
	release, err := s.takeSlot(ctx)
	if err != nil {
		return err
	}
	defer release()
	return classify(ctx, runner.Case(ctx, s.Host, task, int(activity.GetInfo(ctx).Attempt)))
}

// ReportDrill writes a drill's reports. What it returns is brief enough for a workflow's result: of each case's steps,
// it has only the one that did not pass. The run's folder has them all.
func (h *Home) ReportDrill(ctx context.Context, end runner.Ending) (result.Run, error) {
	run, err := runner.Conclude(h.Config.Work, end, time.Now())
	const detailed = 20
	for i, row := range run.CLIs {
		run.CLIs[i].Probes, run.CLIs[i].Notes = nil, nil
		if len(run.CLIs) > detailed {
			run.CLIs[i].Variation = &result.Variation{Seed: row.Variation.Seed}
		}
		for _, cell := range row.Probes {
			if len(run.CLIs) > detailed {
				cell.Detail = ""
			}
			if !cell.Verdict.Green() {
				run.CLIs[i].Probes = append(run.CLIs[i].Probes, cell)
			}
		}
	}
	return run, classify(ctx, err)
}
