package schedule

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

// Entry is a job that `serve` has scheduled. It is kept in the work dir, so that a silent job can be noticed when
// `serve` and Temporal are both down.
type Entry struct {
	Job
	// Project is the project that `serve` runs. It is empty in a file from a release that had no projects.
	Project string `json:"project,omitempty"`
	// Since is when the job was given these times.
	Since  time.Time `json:"since"`
	Paused bool      `json:"paused,omitempty"`
}

// Tick records a job's latest scheduled run, from which `status` decides whether the job is overdue.
type Tick struct {
	// Ended is when a scheduled run last ended, well or not.
	Ended time.Time `json:"ended,omitzero"`
	// BusyUntil is the deadline of the run in progress, if there is one.
	BusyUntil time.Time `json:"busyUntil,omitzero"`
	// Undelivered lists the run's failed deliveries. The job's stamp has them too, but a later manual run overwrites that.
	Undelivered []string `json:"undelivered,omitempty"`
}

// Roster lists the jobs that `serve` last scheduled. served is false if it has never run in this work dir.
func Roster(work workdir.Dir) (entries []Entry, served bool, err error) {
	entries, err = disk.ReadJSON[[]Entry](work.State("schedules.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	return entries, true, err
}

// SaveRoster records which jobs are scheduled now, and which of them are paused.
func SaveRoster(work workdir.Dir, project string, jobs []Job, paused map[string]bool, now time.Time) error {
	old, served, unreadable := Roster(work)
	entries := []Entry{}
	for _, job := range jobs {
		entry := Entry{Job: job, Project: project, Since: now.UTC(), Paused: paused[job.Name]}
		if i := slices.IndexFunc(old, func(e Entry) bool { return e.Job == job }); i >= 0 {
			entry.Since = old[i].Since
		}
		entries = append(entries, entry)
	}
	if served && unreadable == nil && slices.Equal(old, entries) {
		return nil
	}
	return disk.WriteJSON(work.State("schedules.json"), entries)
}

// DropRoster deletes the record of scheduled jobs, as if `serve` had never run in this work dir.
func DropRoster(work workdir.Dir) error { return os.Remove(work.State("schedules.json")) }

// LastTick returns the record of the job's latest scheduled run, which is zero if there has been none.
func LastTick(work workdir.Dir, job string) (Tick, error) {
	tick, err := disk.ReadJSON[Tick](work.State("ticks", job+".json"))
	if errors.Is(err, fs.ErrNotExist) {
		return Tick{}, nil
	}
	return tick, err
}

// SaveTick replaces the job's tick. It needs no lock: only the job's scheduled runs call it, and they never overlap.
func SaveTick(work workdir.Dir, job string, tick Tick) error {
	return disk.WriteJSON(work.State("ticks", job+".json"), tick)
}
