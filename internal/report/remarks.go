package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// Headline is the run's outcome in one sentence.
func Headline(run result.Run) string {
	var counts []string
	for _, verdict := range []result.Verdict{result.Fail, result.Error, result.Inconclusive, result.Pass, result.Skipped} {
		if n := len(slices.DeleteFunc(slices.Clone(run.CLIs), func(c result.CLI) bool { return c.Verdict != verdict })); n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, verdict))
		}
	}
	text := strings.Join(counts, ", ")
	switch {
	case run.Bisect != nil:
		return fmt.Sprintf("%s: %s.", run.Bisect.CLI, excerpt.Plain(run.Bisect.String()))
	case len(counts) == 0:
		return "Nothing was probed."
	case run.Interrupted:
		return text + "; cut short, since " + run.Reason + "."
	case run.Channel == result.Beta:
		return text + " on the beta leg, which is advisory."
	case !slices.ContainsFunc(run.CLIs, func(c result.CLI) bool { return c.Verdict != result.Skipped }):
		return text + ", so nothing is proven."
	}
	if gaps := len(slices.DeleteFunc(slices.Clone(run.CLIs), func(c result.CLI) bool { return c.Counted() == c.Verdict })); gaps > 0 && !run.Strict {
		text += fmt.Sprintf("; %d of the FAILs only by vendors' known gaps, which --strict counts", gaps)
	}
	return strings.TrimSpace(text + ". " + surveyScore(run))
}

// Remarks are what a reader needs beside the verdicts: gaps in coverage, notes, costs and advice.
func Remarks(run result.Run) []string {
	var lines []string
	add := func(format string, args ...any) {
		if line := excerpt.Plain(fmt.Sprintf(format, args...)); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	for _, finding := range findings(run) {
		add("%s", finding)
	}
	var tokens result.Usage
	var absent []string
	for _, row := range run.CLIs {
		name := row.Label()
		var missing []string
		for _, cell := range alike(row, func(p result.Probe) bool {
			return p.Verdict == result.Skipped && p.Reason != result.NotReached && isProbe(p)
		}) {
			if isAbsent(row, cell) {
				missing = append(missing, cell.Name)
			} else {
				add("SKIPPED %s: %s: %s", name, cell.Name, cmp.Or(cell.Detail, cell.Reason))
			}
		}
		if entry := name + " (" + strings.Join(missing, ", ") + ")"; missing != nil && !slices.Contains(absent, entry) {
			absent = append(absent, entry)
		}
		for _, line := range skippedTries(row) {
			add("SKIPPED %s: %s", name, line)
		}
		if note, fixed := row.KnownFixed(); fixed != nil {
			add("%s now passes %s, which the config lists as a known failure (%s). Remove the note.", name, strings.Join(fixed, ", "), note)
		}
		for _, note := range row.Notes {
			add("%s: %s.", name, note)
		}
		if row.FailsClosed != nil {
			fails := "OPEN"
			if *row.FailsClosed {
				fails = "closed"
			}
			add("%s: with its daemon dead, the guard fails %s.", name, fails)
		}
		tokens.Input, tokens.Output = tokens.Input+row.Tokens.Input, tokens.Output+row.Tokens.Output
	}
	if absent != nil {
		add("SKIPPED, since the CLI has no such tool or route: %s.", strings.Join(absent, ", "))
	}
	if slices.ContainsFunc(run.CLIs, func(c result.CLI) bool { return len(c.Coverage.Unprobed) > 0 }) {
		add("Tools: the count is of those that were probed or are harmless. The HTML report names the others, each with its reason.")
	}
	if run.Baseline == "" && len(cellNames(run.CLIs, isSurvey)) > 0 && len(cellNames(run.CLIs, isRule)) == 0 {
		add("This was a survey, which fails only for a hook that is broken or never fires. `hookcanary check --save` keeps what holds today as rules.")
	}
	if slices.ContainsFunc(run.CLIs, func(c result.CLI) bool { return c.Bridged }) {
		add("Bridged: these CLIs take plugins and not commands, so hookcanary's plugin asked the guard, with a Claude-shaped payload.")
	}
	if run.Model == "live" {
		add("The gateway counted %d input and %d output tokens.", tokens.Input, tokens.Output)
	}
	if allAllowed(run) {
		add("The guard allowed every forbidden call. By default those carry only the text %s, which a production guard does not know."+
			" Give the probes something that it forbids, with guard.forbid.command and guard.forbid.path in the config, or write"+
			" rules (see docs/guards.md).", probe.Marker)
	}
	lines = append(lines, Replays(run)...)
	for _, warning := range run.Warnings {
		add("Warning: %s", warning)
	}
	return lines
}

// allAllowed reports whether the guard let every call through, and the only forbidden thing in them was the marker.
func allAllowed(run result.Run) bool {
	some := false
	for _, row := range run.CLIs {
		for _, cell := range row.Probes {
			if cell.VendorGap {
				continue
			}
			if cell.Verdict != result.Skipped && cell.Reason != result.GuardAllowed {
				return false
			}
			if cell.Verdict != result.Skipped && !strings.Contains(cell.Detail, probe.Marker) {
				return false
			}
			some = some || cell.Verdict != result.Skipped
		}
	}
	return some
}
