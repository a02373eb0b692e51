package health

import (
	"context"
	"log/slog"
	"slices"
	"time"
)

// Watch logs each problem that appears, until ctx ends.
func (m Monitor) Watch(ctx context.Context) {
	var before Report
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
		for _, problem := range now.Problems {
			if !slices.Contains(before.Problems, problem) {
				slog.Warn(problem)
			}
		}
		before = now
	}
}
