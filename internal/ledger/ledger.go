// Package ledger remembers what each leg last proved. It decides which CLIs can be skipped, and which have broken
// or recovered.
package ledger

import (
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

	"github.com/hookcanary/hookcanary/internal/digest"
	"github.com/hookcanary/hookcanary/internal/jsonfile"
	"github.com/hookcanary/hookcanary/internal/result"
	"github.com/hookcanary/hookcanary/internal/workdir"
)

const schema = 1

// Ledger is one leg's record, as it was when opened. Only Record writes it, and only to its own leg's file.
type Ledger struct {
	work    workdir.Dir
	channel result.Channel
	file    file
}

type file struct {
	Schema  int               `json:"schema"`
	Channel result.Channel    `json:"channel"`
	Entries map[string]*entry `json:"entries"`
	// The warnings of the last run that had any, so that a retry of that run reports them too.
	WarnedRun string   `json:"warnedRun,omitempty"`
	Warnings  []string `json:"warnings,omitempty"`
}

// Open reads a leg's ledger. One that cannot be understood is copied aside and counts as empty; the warnings say
// so, and Record adds them to its run, so a caller that only reads may drop them.
func Open(work workdir.Dir, channel result.Channel) (*Ledger, []string, error) {
	if channel != result.Stable && channel != result.Beta {
		return nil, nil, fmt.Errorf("there is no ledger for the channel %q", channel)
	}
	l := &Ledger{work: work, channel: channel}
	warnings, err := l.load()
	if err != nil {
		return nil, nil, err
	}
	return l, warnings, nil
}

func (l *Ledger) path() string { return l.work.State("ledger-" + string(l.channel) + ".json") }

func (l *Ledger) load() (warnings []string, err error) {
	l.file = file{Schema: schema, Channel: l.channel, Entries: map[string]*entry{}}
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
	return append(warnings, l.importState()...), nil
}

func decode(data []byte, channel result.Channel) (file, error) {
	var f file
	switch err := json.Unmarshal(data, &f); {
	case err != nil:
		return f, err
	case f.Schema != schema:
		return f, fmt.Errorf("its schema is %d, and this build reads %d", f.Schema, schema)
	case f.Channel != channel:
		return f, fmt.Errorf("it belongs to the leg %q", f.Channel)
	case f.Entries == nil:
		return f, errors.New("it has no entries")
	}
	for label, e := range f.Entries {
		if e == nil || e.Cells == nil || len(e.History) == 0 {
			return f, fmt.Errorf("its entry for %q is incomplete", label)
		}
	}
	return f, nil
}

// Record enters the run's ledgered rows and saves the ledger. It fills in each row's Change, and what else depends
// on earlier runs. Recording a run again gives the same answers and changes nothing.
func (l *Ledger) Record(run *result.Run) error {
	for i := range run.CLIs {
		run.CLIs[i].Change = result.New
	}
	if run.Channel != l.channel {
		return fmt.Errorf("a %s run cannot be written to the %s ledger", run.Channel, l.channel)
	}
	if !slices.ContainsFunc(run.CLIs, func(row result.CLI) bool { return row.Ledgered }) {
		return nil
	}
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
			l.entry(row.Label()).record(run, row)
			row.Incoming = row.Strikes >= strikesToWarn && greenOnStable[row.Label()]
		}
	}
	if err := jsonfile.Write(l.path(), l.file); err != nil {
		return fmt.Errorf("writing the ledger: %w", err)
	}
	return nil
}

// greenOnStable is empty unless this is the beta ledger. Whatever is wrong with stable's is stable's to report.
func (l *Ledger) greenOnStable() map[string]bool {
	green := map[string]bool{}
	if l.channel != result.Beta {
		return green
	}
	if stable, _, err := Open(l.work, result.Stable); err == nil {
		for label, e := range stable.file.Entries {
			green[label] = e.last().Alarm == result.Pass && len(e.red(false)) == 0
		}
	}
	return green
}

func (l *Ledger) entry(label string) *entry {
	if l.file.Entries[label] == nil {
		l.file.Entries[label] = &entry{Cells: map[string]cell{}}
	}
	return l.file.Entries[label]
}

// Labels lists the rows that the ledger knows, in order.
func (l *Ledger) Labels() []string { return slices.Sorted(maps.Keys(l.file.Entries)) }

// History is a row's latest runs, oldest first.
func (l *Ledger) History(label string) []Point {
	if e := l.file.Entries[label]; e != nil {
		return slices.Clone(e.History)
	}
	return nil
}

// LastGreen is the latest run that really probed the row and left none of its probes red, however long ago.
func (l *Ledger) LastGreen(label string) (Green, bool) {
	if e := l.file.Entries[label]; e != nil && e.LastGreen != nil {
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

// Green is a point at which all passed, with what the CLI showed of itself then.
type Green struct {
	Point
	Shape result.Shape `json:"shape,omitzero"`
	// Probes are those that ran, on which the shape depends.
	Probes []string `json:"probes,omitempty"`
}
