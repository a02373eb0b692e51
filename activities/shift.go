package activities

import (
	"context"
	"slices"
	"time"

	"github.com/hookcanary/hookcanary/internal/deliver/notify"
	"github.com/hookcanary/hookcanary/internal/jobs"
	"github.com/hookcanary/hookcanary/internal/ops/queue"
	"github.com/hookcanary/hookcanary/internal/ops/schedule"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/stamp"
)

// Shift is one scheduled start of a job.
type Shift struct {
	Job     string    `json:"job"`
	Started time.Time `json:"started"`
	// Legs has one empty channel for a job that has no legs.
	Legs []result.Channel `json:"legs"`
	// Deadline is each leg's own.
	Deadline time.Duration `json:"deadline"`
	Queue    string        `json:"queue"`
}

// Begin says what a scheduled job is to run, and marks it as running. Whatever is wrong with the config or the work
// dir is left for the job itself to meet and to report.
func (h *Home) Begin(_ context.Context, job string) (Shift, error) {
	c, described := h.current(), jobs.All.Find(job)
	shift := Shift{Job: job, Started: time.Now().UTC(), Legs: []result.Channel{""}, Deadline: described.Deadline(c, job), Queue: queue.Default}
	if slices.Contains(h.Delegated, job) {
		shift.Queue = queue.Job(job)
	}
	if described.Legs != nil {
		if shift.Legs, _ = described.Legs(c); shift.Legs == nil {
			shift.Legs = []result.Channel{result.Stable, result.Beta}
		}
	}
	tick, _ := schedule.LastTick(c.Work, job)
	tick.BusyUntil = shift.Started.Add(time.Duration(len(shift.Legs)) * (shift.Deadline + schedule.Margin))
	_ = schedule.SaveTick(c.Work, job, tick)
	return shift, nil
}

// undelivered lists the failed deliveries of the shift's legs.
func (h *Home) undelivered(shift Shift) []string {
	var causes []string
	for _, leg := range shift.Legs {
		if s, _, _ := stamp.Read(h.Config.Work, h.Config.Latest().Project, schedule.StampOf(shift.Job, leg)); !s.Finished.Before(shift.Started) {
			causes = append(causes, s.Undelivered...)
		}
	}
	return slices.Compact(causes)
}

// Heartbeat pings the job's dead-man's switch, unless its news went unheard: then the switch is the only alarm left.
func (h *Home) Heartbeat(ctx context.Context, shift Shift) error {
	if len(h.undelivered(shift)) > 0 {
		return nil
	}
	return retryWithin(time.Minute, notify.Heartbeat(ctx, shift.Job))
}

// End records that the schedule has done its work.
func (h *Home) End(_ context.Context, shift Shift, undelivered []string) error {
	// A delegated job was stamped by its own worker, and belongs in this log too.
	if slices.Contains(h.Delegated, shift.Job) {
		if s, _, _ := stamp.Read(h.Config.Work, h.Config.Latest().Project, shift.Job); !s.Finished.Before(shift.Started) {
			h.logStamp(s)
		}
	}
	return schedule.SaveTick(h.Config.Work, shift.Job, schedule.Tick{Ended: time.Now().UTC(), Undelivered: append(h.undelivered(shift), undelivered...)})
}
