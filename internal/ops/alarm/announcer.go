// Package alarm posts alerts that a workflow cannot: a FAIL whose report was lost, a full disk, or a Temporal server that is down.
// It needs neither the disk nor Temporal.
package alarm

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hookcanary/hookcanary/internal/deliver/message"
	"github.com/hookcanary/hookcanary/internal/deliver/notify"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

// Announcer keeps the FAILs of stable releases in memory from the moment that they are seen, so that they are posted even if the
// run's report is lost.
//
// It also records which breaks have been posted, so that each is announced as BROKE exactly once. The ledger cannot tell that: a
// break can be in the ledger while its post failed, or be posted while the ledger could not be written.
type Announcer struct {
	path string

	mu sync.Mutex
	// held is keyed by project, since the runs of a fleet's repositories overlap.
	held      map[string]heldRun
	announced announcements
	unsaved   bool
}

// heldRun has the failing rows of a project's latest run. unposted names the channels that have not had all of them.
type heldRun struct {
	result.Run
	unposted []string
}

// announcements is the content of state/announced.json.
type announcements struct {
	Schema int `json:"schema"`
	// Since is when this record began. Breaks that the ledger had before then count as announced.
	Since time.Time `json:"since"`
	// Breaks maps a rowKey to the start of the break that was posted. The time is zero if the ledger did not have the break yet.
	Breaks map[string]time.Time `json:"breaks"`
}

// NewAnnouncer loads a work dir's record of posted breaks. Only the process that owns the work dir may post through it.
func NewAnnouncer(work workdir.Dir) *Announcer {
	a := &Announcer{path: work.State("announced.json"), held: map[string]heldRun{}}
	var err error
	if a.announced, err = disk.ReadJSON[announcements](a.path); err != nil || a.announced.Breaks == nil {
		a.announced = announcements{Schema: 1, Since: time.Now().UTC(), Breaks: map[string]time.Time{}}
	}
	return a
}

// alarming reports whether a row counts as a break: a FAIL of a stable release that the ledger tracks and no waiver excuses.
func alarming(run result.Run, row result.CLI) bool {
	return run.Channel == result.Stable && row.Ledgered && row.After(result.AllWaivers) == result.Fail
}

func indexOf(run result.Run, row result.CLI) int {
	return slices.IndexFunc(run.CLIs, func(other result.CLI) bool { return other.Case == row.Case })
}

// Hold keeps the failing rows of a run, or of a part of one, until the run is posted or released.
func (a *Announcer) Hold(run result.Run) {
	rows := slices.DeleteFunc(slices.Clone(run.CLIs), func(row result.CLI) bool { return !alarming(run, row) })
	if len(rows) == 0 {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	held := a.held[run.Project]
	if held.ID != run.ID {
		held = heldRun{Run: run}
		held.CLIs = nil
	}
	for _, row := range rows {
		row.Change, row.BrokenSince = result.New, time.Time{}
		if i := indexOf(held.Run, row); i < 0 {
			held.CLIs, held.unposted = append(held.CLIs, row), notify.Configured()
		} else if len(row.Probes) > len(held.CLIs[i].Probes) {
			held.CLIs[i] = row
		}
	}
	a.held[run.Project] = held
	// Save Since before the ledger gets the break. Otherwise, after a restart, the break would look older than the record, and
	// count as posted.
	a.unsaved = true
	a.save()
}

// Held returns the project's held run, which has only the failing rows.
func (a *Announcer) Held(project string) (run result.Run, found bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	run = a.held[project].Run
	run.CLIs = slices.Clone(run.CLIs)
	return run, run.ID != ""
}

// Release forgets the held rows of a run that will not be posted.
func (a *Announcer) Release(id string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.release(id)
}

func (a *Announcer) release(id string) {
	maps.DeleteFunc(a.held, func(_ string, held heldRun) bool { return held.ID == id })
}

// Announce calls post with a finished run, and releases its held rows if that succeeds. If the report lacks a held FAIL, because
// the evidence could not be saved, the held row replaces the report's.
func (a *Announcer) Announce(run result.Run, post func(result.Run) error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	run.CLIs = slices.Clone(run.CLIs)
	held := a.held[run.Project]
	for _, row := range held.CLIs {
		if i := indexOf(run, row); held.ID == run.ID && i >= 0 && run.CLIs[i].Verdict != result.Fail {
			run.CLIs[i] = row
		}
	}
	err := a.announce(run, post)
	if err == nil {
		a.release(run.ID)
	}
	return err
}

// postEarly posts the held rows to the channels that have not had them. It is for an outage, during which the run may never end.
func (a *Announcer) postEarly(ctx context.Context, outage error, describe func(result.Run) message.Message) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, project := range slices.Sorted(maps.Keys(a.held)) {
		held := a.held[project]
		if len(held.unposted) == 0 {
			continue
		}
		run := held.Run
		run.CLIs, run.Warnings = slices.Clone(run.CLIs), []string{"posted before the run has ended, because " + outage.Error()}
		err := a.announce(run, func(run result.Run) (err error) {
			held.unposted, err = notify.Post(ctx, describe(run), held.unposted)
			return err
		})
		if a.held[project] = held; err != nil {
			return err
		}
	}
	return nil
}

// announce sets the Change of each broken row, in place, to Broke, or to Same if the break was posted before. It then calls post
// and, if that succeeds, updates the record.
func (a *Announcer) announce(run result.Run, post func(result.Run) error) error {
	breaks := map[string]time.Time{}
	var recovered []string
	for i, row := range run.CLIs {
		key, began := rowKey(run, row), row.BrokenSince
		if run.Failure != nil && run.Failure.Step == "ledger" {
			began = time.Time{}
		}
		last, found := a.announced.Breaks[key]
		switch {
		case alarming(run, row):
			run.CLIs[i].Change, breaks[key] = result.Broke, began
			older := row.Change == result.Same && !began.IsZero() && began.Before(a.announced.Since)
			if older || found && (last.IsZero() || began.IsZero() || last.Equal(began)) {
				run.CLIs[i].Change = result.Same
			}
			if began.IsZero() {
				breaks[key] = last
			}
		case found && run.Channel == result.Stable && row.Ledgered && row.After(result.AllWaivers) == result.Pass && len(row.StillRed) == 0:
			recovered = append(recovered, key)
		}
	}
	if err := post(run); err != nil {
		return err
	}
	maps.Copy(a.announced.Breaks, breaks)
	for _, key := range recovered {
		delete(a.announced.Breaks, key)
	}
	a.unsaved = a.unsaved || len(breaks)+len(recovered) > 0
	a.save()
	return nil
}

func rowKey(run result.Run, row result.CLI) string { return run.Project + " " + row.Label() }

// save writes the record if it has changed. If that fails, the record stays in memory and the next call tries again.
func (a *Announcer) save() {
	a.unsaved = a.unsaved && disk.WriteJSON(a.path, a.announced) != nil
}

func (a *Announcer) saveAgain() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.save()
}
