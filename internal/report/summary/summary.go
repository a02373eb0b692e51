// Package summary sums up a run's repeats: how often each cell had the same verdict, and how long it took.
package summary

import (
	"cmp"
	"math"
	"slices"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// File is the summary's name in a run's folder.
const File = "summary.json"

// Summary has one entry for each combination of a run's matrix.
type Summary struct {
	Schema      int     `json:"schema"`
	ID          string  `json:"id"`
	Interrupted bool    `json:"interrupted"`
	Reason      string  `json:"reason,omitempty"`
	Flaky       bool    `json:"flaky"`
	Entries     []Entry `json:"entries"`
}

// Entry sums up the repeats of one combination of CLI, mode, version, image and adapter.
type Entry struct {
	Name    string         `json:"name"`
	Mode    string         `json:"mode"`
	Version string         `json:"version"`
	Image   string         `json:"image,omitempty"`
	Adapter string         `json:"adapter,omitempty"`
	Verdict result.Verdict `json:"verdict"`
	// Cases are the repeats' folders, relative to the run's.
	Cases []string `json:"cases"`
	Cells []Cell   `json:"cells"`
}

// Cell is one probe over an entry's repeats.
type Cell struct {
	Name    string         `json:"name"`
	Verdict result.Verdict `json:"verdict"`
	// Runs counts the repeats that got as far as this probe. Outcomes counts them by verdict and reason, the commonest first.
	Runs     int       `json:"runs"`
	Outcomes []Outcome `json:"outcomes"`
	// Agreement is the commonest outcome's share of the runs. A cell with more than one outcome is Flaky.
	Agreement float64 `json:"agreement"`
	Flaky     bool    `json:"flaky"`
	Seconds   Spread  `json:"seconds,omitzero"`
}

// Outcome counts the repeats that ended with one verdict and reason.
type Outcome struct {
	Verdict result.Verdict `json:"verdict"`
	Reason  string         `json:"reason,omitempty"`
	Count   int            `json:"count"`
}

// Spread is the least, median and greatest of some durations, in seconds, rounded to the millisecond.
type Spread struct {
	Min    float64 `json:"min"`
	Median float64 `json:"median"`
	Max    float64 `json:"max"`
}

// Of summarises a run.
func Of(run result.Run) Summary {
	s := Summary{Schema: result.Schema, ID: run.ID, Interrupted: run.Interrupted, Reason: run.Reason, Entries: []Entry{}}
	for _, rows := range repeats(run.CLIs) {
		first := rows[0]
		e := Entry{Name: first.Name, Mode: first.Mode, Image: first.Image, Adapter: first.Adapter, Verdict: result.Skipped}
		var names []string
		byName := map[string][]result.Probe{}
		for _, row := range rows {
			e.Version, e.Cases, e.Verdict = cmp.Or(e.Version, row.Version), append(e.Cases, evidence.CaseDir(row.Case)), worse(e.Verdict, row.Verdict)
			for _, p := range row.Probes {
				if byName[p.Name] == nil {
					names = append(names, p.Name)
				}
				byName[p.Name] = append(byName[p.Name], p)
			}
		}
		for _, name := range names {
			cell := fold(byName[name])
			e.Cells, s.Flaky = append(e.Cells, cell), s.Flaky || cell.Flaky
		}
		s.Entries = append(s.Entries, e)
	}
	return s
}

// Row returns the entry as a row without cells, so that reports can name it as they do any row.
func (e Entry) Row() result.CLI {
	return result.CLI{
		Name: e.Name, Mode: e.Mode, Version: e.Version, Verdict: e.Verdict,
		Variant: result.Variant{Image: e.Image, Adapter: e.Adapter},
	}
}

func worse(a, b result.Verdict) result.Verdict {
	if b.Worse(a) {
		return b
	}
	return a
}

// repeats groups the rows that are repeats of each other. A row may lack its version if it failed early, so versions are
// matched by their order: the second "repeat 1" of a CLI goes with its second "repeat 2".
func repeats(rows []result.CLI) [][]result.CLI {
	var groups [][]result.CLI
	for _, row := range rows {
		i := slices.IndexFunc(groups, func(group []result.CLI) bool {
			first := group[0]
			return first.Repeat > 0 && row.Repeat > 0 && first.Label() == row.Label() && first.Image == row.Image && first.Adapter == row.Adapter &&
				!slices.ContainsFunc(group, func(other result.CLI) bool { return other.Repeat == row.Repeat })
		})
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], row)
	}
	return groups
}

func fold(probes []result.Probe) Cell {
	cell := Cell{Name: probes[0].Name, Verdict: result.Worst(probes), Outcomes: []Outcome{}}
	var times []float64
	for _, p := range probes {
		if p.Verdict == result.Error && p.Reason == "interrupted" || p.Reason == result.NotReached {
			continue
		}
		i := slices.IndexFunc(cell.Outcomes, func(o Outcome) bool { return o.Verdict == p.Verdict && o.Reason == p.Reason })
		if i < 0 {
			i, cell.Outcomes = len(cell.Outcomes), append(cell.Outcomes, Outcome{Verdict: p.Verdict, Reason: p.Reason})
		}
		cell.Outcomes[i].Count++
		cell.Runs++
		if p.Seconds > 0 {
			times = append(times, p.Seconds)
		}
	}
	slices.SortStableFunc(cell.Outcomes, func(a, b Outcome) int { return b.Count - a.Count })
	if cell.Runs > 0 {
		cell.Agreement, cell.Flaky = float64(cell.Outcomes[0].Count)/float64(cell.Runs), len(cell.Outcomes) > 1
	}
	if n := len(times); n > 0 {
		slices.Sort(times)
		round := func(seconds float64) float64 { return math.Round(seconds*1000) / 1000 }
		cell.Seconds = Spread{Min: round(times[0]), Median: round((times[(n-1)/2] + times[n/2]) / 2), Max: round(times[n-1])}
	}
	return cell
}
