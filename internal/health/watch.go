package health

import (
	"context"
	"log/slog"
	"slices"
	"time"
)

// Watch logs each run that ends and each problem that appears, until ctx ends.
func (m Monitor) Watch(ctx context.Context) {
	before := m.check(ctx)
	before.Problems = nil
	for ticks := time.Tick(10 * time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		now := m.check(ctx)
		if ctx.Err() != nil {
			return
		}
		for _, job := range now.Jobs {
			if job.Last != nil && !slices.ContainsFunc(before.Jobs, func(old Job) bool { return old.Last != nil && old.Last.Run == job.Last.Run }) {
				slog.Info(job.Last.Summary, "job", job.Name, "run", job.Last.Run, "exit", job.Last.Exit)
			}
		}
		for _, problem := range now.Problems {
			if !slices.Contains(before.Problems, problem) {
				slog.Warn(problem)
			}
		}
		before = now
	}
}
