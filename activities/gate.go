package activities

import (
	"context"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/hookcanary/hookcanary/internal/agent/install"
	"github.com/hookcanary/hookcanary/internal/canary"
	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/canary/trial"
	"github.com/hookcanary/hookcanary/internal/ops/queue"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// resolvePatience is how long one slow answer may hold up the cases that are resolved together.
const resolvePatience = 5 * time.Second

// ResolveAll is Resolve for all the cases that the gate may skip, by their IDs. It leaves out those that fail or are slow.
func (s *Sandbox) ResolveAll(ctx context.Context, p plan.Plan) (map[string]install.Release, error) {
	ctx, cancel := context.WithTimeout(ctx, resolvePatience)
	defer cancel()
	releases := map[string]install.Release{}
	var mu sync.Mutex
	var asking sync.WaitGroup
	for _, c := range p.Cases {
		if !c.Gated {
			continue
		}
		asking.Go(func() {
			if release, err := s.Resolve(ctx, trial.State{Task: p.Task(c)}); err == nil {
				mu.Lock()
				defer mu.Unlock()
				releases[c.ID] = release
			}
		})
	}
	asking.Wait()
	return releases, nil
}

// GateAll is Gate for the cases that ResolveAll has resolved. It returns the IDs of those that need no launch.
func (h *Home) GateAll(_ context.Context, p plan.Plan, images map[string]string, releases map[string]install.Release) (done []string, _ error) {
	for _, c := range p.Cases {
		if release, resolved := releases[c.ID]; resolved {
			// The case's own workflow meets an error again, and reports it.
			if row, err := h.gate(trial.State{Task: p.Task(c), Image: images[c.Base], Release: release}); row != nil && err == nil {
				done = append(done, c.ID)
			}
		}
	}
	return done, nil
}

// Gate returns the row of a case that needs no launch, or else nil.
func (h *Home) Gate(ctx context.Context, state trial.State) (*result.CLI, error) {
	row, err := h.gate(state)
	if row == nil && err == nil && queue.Served(activity.GetInfo(ctx).TaskQueue) {
		err = trial.Expect(h.Config.Work, state)
	}
	return row, classify(ctx, err)
}

func (h *Home) gate(state trial.State) (*result.CLI, error) {
	row, err := canary.Gate(h.Config.Work, state, time.Now())
	if row != nil && err == nil {
		h.announce(state, *row)
		*row = row.WithoutTries()
	}
	return row, err
}
