package report

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// maxProblemLines keeps a rule with thousands of wrong tries to the size of a comment.
const maxProblemLines = 30

// problem is a cell that is not green, or a faulty safeguard, with the file and line at which SARIF and GitHub annotations show
// it.
type problem struct {
	row  result.CLI
	cell result.Probe
	// place is relative to the repository's root. It is empty if the repository has no hook file for the row.
	place result.Place
	// known is set for a FAIL that does not fail the run.
	known bool
	// safeguard is set if the problem is about one discovered safeguard. place is then that safeguard's own line.
	safeguard *entry
}

// problems lists the cells that are not green, the worst first.
func problems(run result.Run) (all []problem) {
	for _, row := range run.CLIs {
		for _, cell := range row.Probes {
			if !cell.Verdict.Green() && !explainedBySafeguards(row, cell) {
				all = append(all, problem{row: row, cell: cell, place: hookFile(run, row), known: cell.After(run.Waivers()).Green()})
			}
		}
		all = append(all, safeguardProblems(run, row)...)
	}
	slices.SortStableFunc(all, func(a, b problem) int { return result.WorstFirst(a.cell.Verdict, b.cell.Verdict) })
	return all
}

// safeguardProblems returns a problem for each dead, weak or unproven safeguard. Dead ones are left out if the config lists the
// failure as known.
func safeguardProblems(run result.Run, row result.CLI) (all []problem) {
	cell := row.Cell(probe.Safeguards)
	for _, e := range entries(row) {
		p := problem{row: row, cell: result.Probe{Name: cell.Name, Verdict: result.Inconclusive}, place: hookFile(run, row), safeguard: &e}
		if e.Label == "" || e.Label == labelDead && cell.Known != "" {
			continue
		} else if run.Strict || e.Label == labelDead && !e.Covered {
			p.cell.Verdict = result.Fail
		}
		if place := result.ParsePlace(e.Place); !strings.HasPrefix(place.File, "~/") {
			p.place = result.Place{File: path.Join(run.Folder, place.File), Line: place.Line}
		}
		all = append(all, p)
	}
	return all
}

// key identifies a problem within its row. It has no line number, so it stays the same from run to run.
func (p problem) key() string {
	if e := p.safeguard; e != nil {
		return strings.Join([]string{result.ParsePlace(e.Place).File, e.Event, e.Name}, " ")
	}
	return p.cell.Name
}

// hookFile is the place of the row's first hook, or else its first file, leaving out those of the home folder.
func hookFile(run result.Run, row result.CLI) result.Place {
	places := []result.Place{row.Hooks}
	for _, file := range run.Files[row.Name] {
		places = append(places, result.Place{File: file})
	}
	for _, place := range places {
		if place.File != "" && !strings.HasPrefix(place.File, "~/") {
			return result.Place{File: path.Join(run.Folder, place.File), Line: place.Line}
		}
	}
	return result.Place{}
}

// level is error for what makes a run exit 1, and warning for the rest. SARIF and GitHub use the same two words.
func (p problem) level() string {
	if p.cell.Verdict == result.Fail && !p.known {
		return "error"
	}
	return "warning"
}

func (p problem) title() string {
	if e := p.safeguard; e != nil {
		return excerpt.Line(fmt.Sprintf("%s on %s: %s", e.Label, Versioned(p.row), e.Name))
	}
	return excerpt.Line(fmt.Sprintf("%s %s: %s (%s)", p.cell.Verdict, Versioned(p.row), p.cell.Name, p.cell.Reason))
}

func (p problem) text() string {
	if p.safeguard != nil {
		return strings.Join(p.safeguard.Lines, "\n")
	}
	lines := strings.Split(cmp.Or(failureText(p.cell), p.title()), "\n")
	if more := len(lines) - maxProblemLines; more > 0 {
		lines = append(lines[:maxProblemLines], fmt.Sprintf("and %d more lines in the report", more))
	}
	if p.known {
		lines = append(lines, "known: "+excerpt.Line(p.cell.Known))
	}
	return strings.Join(lines, "\n")
}

// whyIncomplete says why the run did not do all its work: it crashed, left something undone, was interrupted or probed nothing. It
// is empty for a complete run.
func whyIncomplete(run result.Run) string {
	probed := slices.ContainsFunc(run.CLIs, func(row result.CLI) bool { return row.Verdict != result.Skipped })
	switch {
	case run.Failure != nil:
		return excerpt.Plain(run.Failure.Error())
	case len(run.Undone) > 0:
		return excerpt.Plain(strings.Join(run.Undone, "\n"))
	case run.Interrupted, !probed && run.Channel != result.Beta:
		return excerpt.Plain(Headline(run))
	}
	return ""
}
