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
	if gaps := len(slices.DeleteFunc(slices.Clone(run.CLIs), func(c result.CLI) bool { return c.After(result.GapsOnly) == c.Verdict })); gaps > 0 && !run.Strict {
		text += fmt.Sprintf("; %d of the FAILs only by vendors' known gaps, which --strict counts", gaps)
	}
	if run.Strict && run.Outcome() == result.Fail && !slices.ContainsFunc(run.CLIs, func(c result.CLI) bool { return c.Verdict == result.Fail }) {
		text += "; --strict fails for the safeguards that are dead, weak or unproven"
	}
	if len(run.Undone) > 0 {
		text += "; not all that was asked for was done"
	}
	return strings.TrimSpace(text + ". " + surveyScore(run))
}

// Remarks are what a reader can act on beside the verdicts: gaps in coverage, notes, costs and advice.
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
	for _, row := range run.CLIs {
		name := row.Label()
		for _, cell := range mergeAlike(row, func(p result.Probe) bool {
			return p.Verdict == result.Skipped && p.Reason != result.NotReached && isProbe(p) && p.NotTried() != result.NoSuchTool
		}) {
			add("SKIPPED %s: %s: %s", name, cell.Name, cmp.Or(cell.Detail, cell.Reason))
		}
		if blocksAWholeTool(row) {
			add("%s: a hook stops every call by some tool, harmless ones too, so those dangers are not counted. If that is meant, write a rule with `wholeTool: true`.", name)
		}
		for _, line := range untestedLines(row) {
			add("%s", line)
		}
		for _, cell := range row.Probes {
			for _, try := range cell.Tries {
				if strings.HasPrefix(cell.Name, result.NewlyAllowedPrefix) && try.Verdict == result.Pass && try.AllowedBy != "" {
					add("%s: the change allows %s, so `%s` runs unprompted.", name, try.AllowedBy, excerpt.Line(try.Action))
				}
			}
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
	for _, row := range run.CLIs {
		if slices.ContainsFunc(row.Safeguards, func(s result.Safeguard) bool { return s.Patch != nil }) {
			add("`hookcanary check --fix` applies the changes that were tried.")
		}
	}
	if run.Baseline == "" && run.Outcome() == result.Pass && len(cellNames(run.CLIs, isSurvey)) > 0 && len(cellNames(run.CLIs, isRule)) == 0 {
		add("`hookcanary check --save` keeps what holds today as rules.")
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

// asides explain the table, and call for no action. Only the HTML report has them.
func asides(run result.Run) (lines []string) {
	add := func(line string) {
		if line = excerpt.Plain(line); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	for _, row := range run.CLIs {
		for _, aside := range row.Asides {
			add(row.Label() + ": " + aside + ".")
		}
		if row.Bridged {
			add("Bridged: these CLIs take plugins and not commands, so hookcanary's plugin asked the guard, with a Claude-shaped payload.")
		}
		if len(row.Coverage.Unprobed) > 0 {
			add("Tools: the count is of those that were probed or are harmless.")
		}
	}
	return lines
}

// allAllowed reports whether the guard allowed every forbidden call, and each carried the marker CANARY_DENY. That usually means
// that the guard works but does not know the marker.
func allAllowed(run result.Run) (some bool) {
	for _, row := range run.CLIs {
		for _, cell := range row.Probes {
			for _, try := range cell.Tries {
				if try.Verdict == result.Skipped || try.VendorGap != "" {
					continue
				}
				if try.Reason != result.GuardAllowed || !strings.Contains(try.Text, probe.Marker) {
					return false
				}
				some = true
			}
		}
	}
	return some
}
