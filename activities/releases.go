package activities

import (
	"context"
	"fmt"
	"time"

	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/canary/releases"
	"github.com/hookcanary/hookcanary/internal/canary/watch"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/record/progress"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// PlanReleases lists the releases that the options choose, and plans their probes from this worker's own config.
func (h *Home) PlanReleases(ctx context.Context, options releases.Options) (releases.Order, error) {
	current, err := h.Config.Reload()
	if err != nil {
		return releases.Order{}, classify(ctx, err)
	}
	order, err := releases.Make(ctx, current, options, time.Now())
	return order, classify(ctx, err)
}

// NextReleases chooses the next releases that need a launch.
func (h *Home) NextReleases(_ context.Context, order releases.Order) (releases.Part, error) {
	part := order.NextPart(h.Config.Work)
	if n := len(part.Versions); n > 0 {
		progress.Log(h.Config.Work.Run(order.ID), "releases",
			fmt.Sprintf("probing %d, from %s to %s, with %d more to look at", n, part.Versions[0], part.Versions[n-1], len(order.Versions)-part.Next))
	}
	return part, nil
}

// ReportReleases gathers the verdicts, and saves them in the order's folder. What it returns leaves out the sentences and
// the paths, to be brief enough for a workflow's result.
func (h *Home) ReportReleases(ctx context.Context, order releases.Order) (result.Releases, error) {
	found := order.Report(h.Config.Work, time.Now())
	err := disk.WriteJSON(h.Config.Work.Run(order.ID, releases.File), found)
	for i := range found.Releases {
		found.Releases[i].Detail, found.Releases[i].Evidence = "", ""
	}
	for i := range found.Spans {
		found.Spans[i].Changes = nil
	}
	return found, classify(ctx, err)
}

// PlanWatch plans a run of the releases that are new on a leg. The plan has no cases if there are none.
func (h *Home) PlanWatch(ctx context.Context, options plan.Options) (plan.Plan, error) {
	current, err := h.Config.Reload()
	if err != nil {
		return plan.Plan{}, classify(ctx, err)
	}
	made, err := watch.Make(ctx, current, options, time.Now())
	return made, classify(ctx, err)
}
