// Package ledger remembers what each leg last proved. It decides which CLIs can be skipped, and which have broken
// or recovered.
package ledger

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"github.com/moby/sys/atomicwriter"

	"github.com/hookcanary/hookcanary/internal/platform/digest"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

const schema = 2

// Owner is the project that a ledger is opened for.
type Owner struct {
	Project, FormerProject string
	// Reference is set when its guard is the built-in one.
	Reference bool
	// Guard and GuardDir identify the entries that the project wrote under schema 1. Without them it claims none.
	Guard    result.Guard
	GuardDir string
}

// Ledger is one project's record of one leg, as it was when opened. Only Record writes it, and only to its own leg's file.
type Ledger struct {
	work    workdir.Dir
	channel result.Channel
	owner   Owner
	file    file
	// own is the owner's part of the file.
	own entries
}

// entries are by label.
type entries map[string]*entry

type file struct {
	Schema   int                `json:"schema"`
	Channel  result.Channel     `json:"channel"`
	Projects map[string]entries `json:"projects"`
	// Entries are those of schema 1 that no project has claimed.
	Entries entries `json:"entries,omitempty"`
	// The warnings of the last run that had any, so that a retry of that run reports them too.
	WarnedRun string   `json:"warnedRun,omitempty"`
	Warnings  []string `json:"warnings,omitempty"`
}

// Open reads a leg's ledger. One that cannot be understood is copied aside and counts as empty; the warnings say
// so, and Record adds them to its run, so a caller that only reads may drop them.
func Open(work workdir.Dir, channel result.Channel, owner Owner) (*Ledger, []string, error) {
	if channel != result.Stable && channel != result.Beta {
		return nil, nil, fmt.Errorf("there is no ledger for the channel %q", channel)
	}
	l := &Ledger{work: work, channel: channel, owner: owner}
	warnings, err := l.load()
	if err != nil {
		return nil, nil, err
	}
	return l, warnings, nil
}

func path(work workdir.Dir, channel result.Channel) string {
	return work.State("ledger-" + string(channel) + ".json")
}

func (l *Ledger) path() string { return path(l.work, l.channel) }

// Check returns why a leg's ledger cannot be read, or nil if it can or there is none. It writes nothing.
func Check(work workdir.Dir, channel result.Channel) error {
	data, err := os.ReadFile(path(work, channel))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if _, err := decode(data, channel); err != nil {
		return fmt.Errorf("%s: %w", path(work, channel), err)
	}
	return nil
}

func (l *Ledger) load() (warnings []string, err error) {
	l.file = file{Schema: schema, Channel: l.channel, Projects: map[string]entries{}}
	data, err := os.ReadFile(l.path())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading the ledger: %w", err)
	}
	if err == nil {
		if stored, damage := decode(data, l.channel); damage == nil {
			l.file = stored
		} else {
			aside := l.path() + ".unreadable-" + digest.Of(data)[:8]
			if err := atomicwriter.WriteFile(aside, data, 0o600); err != nil {
				return nil, fmt.Errorf("the ledger is unreadable (%w), and could not be kept aside: %w", damage, err)
			}
			warnings = append(warnings, fmt.Sprintf(
				"the %s ledger is unreadable (%v), so its history starts again; the old file is kept as %s", l.channel, damage, aside))
		}
	}
	l.claim()
	return append(warnings, l.importState()...), nil
}

func decode(data []byte, channel result.Channel) (file, error) {
	var f file
	switch err := json.Unmarshal(data, &f); {
	case err != nil:
		return f, err
	case f.Schema != 1 && f.Schema != schema:
		return f, fmt.Errorf("its schema is %d, and this build reads 1 and %d", f.Schema, schema)
	case f.Channel != channel:
		return f, fmt.Errorf("it belongs to the leg %q", f.Channel)
	case f.Schema == 1 && f.Entries == nil, f.Schema == schema && f.Projects == nil:
		return f, errors.New("it has no entries")
	}
	for _, each := range append(slices.Collect(maps.Values(f.Projects)), f.Entries) {
		for label, e := range each {
			if e == nil || e.Cells == nil || len(e.History) == 0 {
				return f, fmt.Errorf("its entry for %q is incomplete", label)
			}
		}
	}
	if f.Schema == 1 {
		f.migrate()
	}
	return f, nil
}

// Record notes every FAIL of the run for the gate, enters its ledgered rows and saves the ledger. It fills in each
// row's Change, and what else depends on earlier runs.
// Recording a run again gives the same answers and changes nothing.
func (l *Ledger) Record(run *result.Run) error {
	for i := range run.CLIs {
		run.CLIs[i].Change = result.New
	}
	if run.Channel != l.channel {
		return fmt.Errorf("a %s run cannot be written to the %s ledger", run.Channel, l.channel)
	}
	var err error
	dropOldFailures(l.work, run.Finished)
	for _, row := range run.CLIs {
		if unnoted := NoteFailure(l.work, run.ID, row, run.Finished); unnoted != nil {
			err = fmt.Errorf("closing the gate for %s: %w", row.Label(), unnoted)
		}
	}
	if slices.ContainsFunc(run.CLIs, func(row result.CLI) bool { return row.Ledgered }) {
		err = cmp.Or(l.enter(run), err)
	}
	return err
}

func (l *Ledger) enter(run *result.Run) error {
	if err := os.MkdirAll(l.work.State(), 0o700); err != nil {
		return fmt.Errorf("writing the ledger: %w", err)
	}
	lock := flock.New(l.path() + ".lock")
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("writing the ledger: %w", err)
	}
	defer func() { _ = lock.Close() }()

	warnings, err := l.load()
	if err != nil {
		return err
	}
	if len(warnings) > 0 {
		l.file.WarnedRun, l.file.Warnings = run.ID, warnings
	}
	for _, warning := range l.file.Warnings {
		if l.file.WarnedRun == run.ID && !slices.Contains(run.Warnings, warning) {
			run.Warnings = append(run.Warnings, warning)
		}
	}
	greenOnStable := l.greenOnStable()
	for i := range run.CLIs {
		if row := &run.CLIs[i]; row.Ledgered {
			l.entry(row.Label()).record(run, row, l.owner.Reference)
			row.Incoming = row.Strikes >= strikesToWarn && greenOnStable[row.Label()]
		}
	}
	if err := disk.WriteJSON(l.path(), l.file); err != nil {
		return fmt.Errorf("writing the ledger: %w", err)
	}
	return nil
}

// greenOnStable tells the beta ledger which rows are green on stable. It ignores a broken stable ledger, which the stable
// leg reports.
func (l *Ledger) greenOnStable() map[string]bool {
	green := map[string]bool{}
	if l.channel != result.Beta {
		return green
	}
	if stable, _, err := Open(l.work, result.Stable, l.owner); err == nil {
		for label, e := range stable.own {
			green[label] = e.last().Alarm == result.Pass && len(e.red(false)) == 0
		}
	}
	return green
}

func (l *Ledger) entry(label string) *entry {
	if l.own[label] == nil {
		l.own[label] = &entry{Cells: map[string]cell{}, Scope: l.owner.Project}
	}
	return l.own[label]
}

// Latest returns the last result of each of the project's rows, by label. It includes the rows of schema 1 that no project
// has claimed, so that a break stays visible between an upgrade and the next run.
func (l *Ledger) Latest() map[string]Point {
	points := map[string]Point{}
	for _, each := range []entries{l.file.Entries, l.own} {
		for label, e := range each {
			if !e.Guessed {
				points[label] = e.last()
			}
		}
	}
	return points
}

// History is a row's latest runs, oldest first.
func (l *Ledger) History(label string) []Point {
	if e := l.own[label]; e != nil {
		return slices.Clone(e.History)
	}
	return nil
}

// LastGreen is the latest run that really probed the row and left none of its probes red, however long ago.
func (l *Ledger) LastGreen(label string) (Green, bool) {
	if e := l.own[label]; e != nil && e.LastGreen != nil {
		return *e.LastGreen, true
	}
	return Green{}, false
}

// Point is one run's result for a row.
type Point struct {
	Run     string         `json:"run"` // empty if imported
	Case    string         `json:"case,omitempty"`
	At      time.Time      `json:"at"`
	Version string         `json:"version"`
	Guard   result.Guard   `json:"guard"`
	Verdict result.Verdict `json:"verdict"`
	// Alarm is the verdict with known failures set aside.
	Alarm       result.Verdict `json:"alarm"`
	Gated       bool           `json:"gated,omitempty"`
	Change      result.Change  `json:"change"`
	BrokenSince time.Time      `json:"brokenSince,omitzero"`
	StillRed    []string       `json:"stillRed,omitempty"`
	Strikes     int            `json:"strikes,omitempty"`
}

// Green is a run in which all of a row's probes passed, with the CLI's tool names and payload keys at that time.
type Green struct {
	Point
	Coverage result.Coverage `json:"coverage,omitzero"`
	Shape    result.Shape    `json:"shape,omitzero"`
	// Probes are those that ran, on which the shape depends.
	Probes []string `json:"probes,omitempty"`
}
