package install

import (
	"context"
	"log/slog"
	"time"

	"github.com/hookcanary/hookcanary/internal/platform/digest"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
)

const (
	day            = 24 * time.Hour
	refreshTimeout = 5 * time.Minute
)

// refresh pulls a base again at its first use in each week, which starts on Monday in UTC. A period counted from the
// last pull would end while the same daily run is under way. After a failure, the base stays as it is until the next day.
func (in *Installer) refresh(ctx context.Context, base string, now time.Time) {
	path := in.Work.Cache("refresh-" + digest.Of(base)[:12] + ".json")
	if due, err := disk.ReadJSON[time.Time](path); err == nil && now.Before(due) {
		return
	}
	limited, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	period := 7 * day
	if err := in.Engine.Refresh(limited, base); ctx.Err() != nil {
		return
	} else if err != nil {
		slog.Warn("cannot refresh the base image, so it is used as it is", "cause", excerpt.Line(err.Error()))
		period = day
	}
	if err := disk.WriteJSON(path, now.Truncate(period).Add(period)); err != nil {
		slog.Warn("cannot record the base image's refresh", "cause", err)
	}
}
