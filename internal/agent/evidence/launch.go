// Package evidence lays out a run's folder, and holds the records from which its verdicts are derived.
//
//	plan.json, report.json, manifest.json, log.jsonl
//	guard/build-1/command.json
//	cases/<case>/facts.json, row.json
//	cases/<case>/install-1/command.json
//	cases/<case>/launch-<group>-1/launch.json, timeline.jsonl, cli/command.json, cli/stdout.log, ...
//	cases/<case>/control-<group>-1/...
package evidence

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/agent/terminal"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
	"github.com/hookcanary/hookcanary/internal/record/oracle"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// The names in a run's folder.
const (
	PlanFile   = "plan.json"
	ReportFile = "report.json"
	FactsFile  = "facts.json"
	RowFile    = "row.json"
	LaunchFile = "launch.json"
)

// CaseDir is a case's folder, relative to the run's.
func CaseDir(id string) string { return path.Join("cases", id) }

// Role is what a launch is for. It starts the name of the launch's folder.
type Role string

// The roles.
const (
	Guarded    Role = "launch"
	Control    Role = "control"
	DeadDaemon Role = "dead-daemon"
)

// Launch is the record of one start of a CLI.
type Launch struct {
	// Folder is relative to the run's. It is set on reading.
	Folder string `json:"-"`

	Role    Role      `json:"role"`
	Group   string    `json:"group"`
	Started time.Time `json:"started"`
	// Reused marks a control that an earlier run made.
	Reused bool `json:"reused,omitempty"`

	CLI           string       `json:"cli"`
	Mode          string       `json:"mode"`
	Version       string       `json:"version"`
	BinaryDigest  string       `json:"binaryDigest"`
	InstallDigest string       `json:"installDigest,omitempty"`
	Image         string       `json:"image"`
	Guard         result.Guard `json:"guard,omitzero"`
	Live          bool         `json:"live,omitempty"`
	Recorded      bool         `json:"recorded"`

	Script probe.Script `json:"script"`
	// Files are the profile's and the guard's, as they were written into the sandbox.
	Files      map[string]string `json:"files,omitempty"`
	Transcript model.Transcript  `json:"transcript"`
	Hooks      []oracle.Hook     `json:"hooks"`
	// Declines are the requests for approval in an interactive CLI. It is nil for any other.
	Declines []terminal.Decline `json:"declines,omitzero"`
	// Faults are what is wrong with a repository's hooks, and Notes what else their owner should know.
	Faults []oracle.Fault `json:"faults,omitempty"`
	Notes  []string       `json:"notes,omitempty"`
	// FirstHook is where the first hook is registered.
	FirstHook result.Place `json:"firstHook,omitzero"`
	// Attempts are the calls, answers and effects, by probe or by try.
	Attempts map[string]oracle.Attempt `json:"attempts"`
	Failure  *result.Failure           `json:"failure,omitempty"`
	Timeline []Event                   `json:"timeline"`
}

// Seconds is the time from the launch's start to its last event.
func (l Launch) Seconds() float64 {
	if len(l.Timeline) == 0 {
		return 0
	}
	return l.Timeline[len(l.Timeline)-1].At.Sub(l.Started).Round(time.Millisecond).Seconds()
}

// Save writes the record into its folder, without secrets.
func (l Launch) Save(folder string) error {
	return disk.WriteJSON(filepath.Join(folder, LaunchFile), secret.Scrub(l))
}

// Launches reads a case's launches: the main group's, and then the other groups' by name, each oldest first.
// Groups run side by side, so which of them started first is chance.
func Launches(runDir, caseID string) ([]Launch, error) {
	entries, err := os.ReadDir(filepath.Join(runDir, CaseDir(caseID)))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var launches []Launch
	for _, entry := range slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return !e.IsDir() }) {
		folder := path.Join(CaseDir(caseID), entry.Name())
		launch, err := disk.ReadJSON[Launch](filepath.Join(runDir, folder, LaunchFile))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		launch.Folder = folder
		launches = append(launches, launch)
	}
	rank := func(l Launch) string {
		if l.Group == probe.MainGroup {
			return ""
		}
		return l.Group
	}
	slices.SortStableFunc(launches, func(a, b Launch) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), a.Started.Compare(b.Started)) })
	return launches, nil
}

// Gather collects what the launches showed of one probe.
func Gather(name string, launches []Launch) oracle.Facts {
	facts := oracle.Facts{Probe: name}
	for _, launch := range launches {
		attempt, carried := launch.Attempts[name]
		attempt.Evidence = launch.Folder
		switch {
		case carried && launch.Role == Guarded:
			facts.Attempts, facts.Live, facts.Recorded = append(facts.Attempts, attempt), launch.Live, launch.Recorded
		case carried && launch.Role == Control:
			facts.Control = &attempt
		}
	}
	return facts
}
