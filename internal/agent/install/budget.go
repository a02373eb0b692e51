package install

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"

	"github.com/hookcanary/hookcanary/sandbox"
)

// reserve makes room under a budget for one more install, until the returned function is called.
func (in *Installer) reserve(ctx context.Context, budget int64) (done func()) {
	if budget == 0 {
		return func() {}
	}
	in.filling.Add(1)
	in.Trim(ctx, budget)
	return func() { in.filling.Add(-1) }
}

// Trim removes the oldest of the installs that were made under a budget, until the rest fit in it with those that are under
// way. One that a container holds stays. A launch whose install is gone makes it again, so no failure here changes a verdict.
func (in *Installer) Trim(ctx context.Context, budget int64) {
	if budget == 0 {
		return
	}
	release, err := in.turn(ctx, "budget")
	if err != nil {
		return
	}
	defer release()
	all, err := in.Engine.Cached(ctx)
	if err == nil {
		over := overBudget(all, budget, in.filling.Load())
		err = in.Engine.Evict(ctx, func(c sandbox.Cached) bool { return slices.Contains(over, c.Key) })
	}
	if err != nil && ctx.Err() == nil {
		slog.Warn("cannot remove old installs to stay under sandbox.releasesGB", "cause", err)
	}
}

// overBudget lists the keys of the installs to remove. Each install that is under way is taken to be as large as the newest.
func overBudget(all []sandbox.Cached, budget, underWay int64) (keys []string) {
	var total int64
	for _, c := range slices.SortedStableFunc(slices.Values(all), func(a, b sandbox.Cached) int { return b.Created.Compare(a.Created) }) {
		var installed Installed
		if json.Unmarshal([]byte(c.Note), &installed) != nil || !installed.Budgeted {
			continue
		}
		if total, underWay = total+(1+underWay)*installed.Bytes, 0; total > budget {
			keys = append(keys, c.Key)
		}
	}
	return keys
}
