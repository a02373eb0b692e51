// Package news words a canary run for Slack and for GitHub.
package news

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/deliver/notify"
	"github.com/hookcanary/hookcanary/internal/ops/schedule"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// Setting is what a message says beside the run itself.
type Setting struct {
	Now time.Time
	// Link is the run in the web UI, if there is one.
	Link string
	// Build and Built are hookcanary's own version and date. A zero date counts as stale.
	Build      string
	Built      time.Time
	StaleAfter time.Duration
	// Overdue has a sentence for each sibling job that is late.
	Overdue []string
}

// A kind of news. They are declared worst first.
type kind int

const (
	broke kind = iota
	stillBroken
	incoming
	errored
	inconclusive
	recovered
	noteOutdated
	watched
	redOnStableToo
	knownFailure
	green
	skipped
)

var wording = map[kind]struct{ icon, words string }{
	broke:          {":red_circle:", "BROKE"},
	stillBroken:    {":red_circle:", "still broken"},
	incoming:       {":warning:", "INCOMING, green on stable and not on beta"},
	errored:        {":large_orange_circle:", "could not be tested"},
	inconclusive:   {":large_yellow_circle:", "inconclusive"},
	recovered:      {":white_check_mark:", "recovered"},
	noteOutdated:   {":white_check_mark:", "a known failure now passes"},
	watched:        {":white_circle:", "not green, for the first time"},
	redOnStableToo: {":white_circle:", "not green, nor proven on stable"},
	knownFailure:   {":white_circle:", "known failure"},
	green:          {":large_green_circle:", "green"},
	skipped:        {":white_circle:", "skipped"},
}

func kindOf(channel result.Channel, row result.CLI) kind {
	alarm := row.Alarm()
	switch {
	case row.Verdict == result.Skipped && (channel == result.Beta || len(row.StillRed) == 0):
		return skipped
	case row.Incoming:
		return incoming
	case channel == result.Beta && !alarm.Green() && row.Strikes > 1:
		return redOnStableToo
	case channel == result.Beta && !alarm.Green():
		return watched
	case alarm == result.Fail && row.Change != result.Same:
		return broke
	case alarm == result.Fail, channel == result.Stable && len(row.StillRed) > 0:
		return stillBroken
	case alarm == result.Inconclusive:
		return inconclusive
	case alarm != result.Pass:
		return errored
	case slices.ContainsFunc(row.Probes, func(p result.Probe) bool { return p.Verdict == result.Pass && p.Known != "" }):
		return noteOutdated
	case row.Verdict == result.Fail:
		return knownFailure
	case row.Change == result.Recovered:
		return recovered
	}
	return green
}

func worstFirst(run result.Run) []result.CLI {
	rows := slices.Clone(run.CLIs)
	slices.SortStableFunc(rows, func(a, b result.CLI) int { return cmp.Compare(kindOf(run.Channel, a), kindOf(run.Channel, b)) })
	return rows
}

// headline is plain text.
func headline(run result.Run) (icon, text string) {
	if run.Drill != nil {
		return drillHeadline(run)
	}
	groups := map[kind][]string{}
	gated := 0
	for _, row := range run.CLIs {
		k := kindOf(run.Channel, row)
		groups[k] = append(groups[k], row.Label())
		if row.Gated && k == green {
			gated++
		}
	}
	var parts []string
	for k := broke; k <= skipped; k++ {
		labels := groups[k]
		if len(labels) == 0 {
			continue
		}
		icon = cmp.Or(icon, wording[k].icon)
		part := fmt.Sprintf("%d %s", len(labels), wording[k].words)
		switch {
		case k == green && gated > 0:
			part += fmt.Sprintf(" (%d gated)", gated)
		case k < green && len(labels) <= 5:
			part = wording[k].words + ": " + strings.Join(labels, ", ")
		}
		parts = append(parts, part)
	}
	trouble := ""
	switch {
	case run.Failure != nil:
		trouble = "the step " + run.Failure.Step + " failed"
	case run.Interrupted:
		trouble = "cut short"
	case len(groups[skipped]) == len(run.CLIs) && run.Channel == result.Beta:
		return wording[skipped].icon, "no pre-release to test"
	case len(groups[skipped]) == len(run.CLIs):
		trouble = "nothing was proven"
	default:
		return icon, strings.Join(parts, "; ")
	}
	if icon == wording[broke].icon {
		return icon, strings.Join(append(parts, trouble), "; ")
	}
	return wording[errored].icon, strings.Join(append([]string{trouble}, parts...), "; ")
}

// Summary is the run in one line of plain text.
func Summary(run result.Run) string {
	_, text := headline(run)
	return text
}

// Slack is the message for a run that has a report.
func Slack(run result.Run, s Setting) notify.Message {
	if run.Drill != nil {
		return drillSlack(run, s)
	}
	icon, text := headline(run)
	leg := string(run.Channel)
	if run.Channel == result.Beta {
		leg += " (advisory)"
	}
	m := notify.Message{Title: fmt.Sprintf("%s *hookcanary, %s: %s*", icon, leg, notify.Text(text))}
	if run.Failure != nil {
		m.Lines = append(m.Lines, notify.Block(run.Failure.Message))
	}
	if run.Interrupted {
		m.Lines = append(m.Lines, "Cut short: "+notify.Code(cmp.Or(run.Reason, "cancelled")))
	}
	// Every row gets its line before any gets its details, which are what a long message can best lose.
	var details []string
	for _, row := range worstFirst(run) {
		m.Lines = append(m.Lines, line(run.Channel, row, s.Now))
		if i := slices.IndexFunc(row.Probes, func(p result.Probe) bool { return p.Verdict == row.Verdict && p.Detail != "" }); i >= 0 && !row.Verdict.Green() {
			details = append(details, fmt.Sprintf("• %s, %s: %s", notify.Text(row.Label()), notify.Text(row.Probes[i].Name), notify.Code(row.Probes[i].Detail)))
		}
		for _, finding := range row.Findings() {
			details = append(details, fmt.Sprintf("• %s: %s", notify.Text(row.Label()), notify.Code(finding)))
		}
	}
	m.Lines = append(m.Lines, details...)
	guard := "Guard " + notify.Code(cmp.Or(run.Guard.Name, "unknown")) + ", revision " + notify.Code(short(run.Guard.Revision))
	if run.Guard.Commit != "" {
		guard += ", commit " + notify.Code(short(run.Guard.Commit))
	}
	m.Footer = append([]string{guard}, s.footer(run.ID)...)
	for _, warning := range run.Warnings {
		if !slices.Contains(s.Overdue, warning) {
			m.Footer = append(m.Footer, ":warning: "+notify.Code(warning))
		}
	}
	return m
}

func line(channel result.Channel, row result.CLI, now time.Time) string {
	k := kindOf(channel, row)
	parts := []string{fmt.Sprintf("%s *%s* %s %s", wording[k].icon, notify.Text(row.Label()), notify.Code(cmp.Or(row.Version, "version unknown")), row.Verdict)}
	if why := reasons(row); why != "" {
		parts = append(parts, notify.Code(why))
	}
	switch {
	case row.Gated:
		parts = append(parts, "gated, last proven "+row.ProvenAt.UTC().Format(time.DateOnly)+" ("+schedule.Age(now.Sub(row.ProvenAt))+" ago)")
	case k == stillBroken && !row.BrokenSince.IsZero():
		parts = append(parts, "broken since "+row.BrokenSince.UTC().Format(time.DateOnly))
	case k == incoming:
		parts = append(parts, fmt.Sprintf("%d runs in a row", row.Strikes))
	case k != green && k != skipped && k != errored && k != inconclusive:
		parts = append(parts, wording[k].words)
	}
	if len(row.StillRed) > 0 {
		parts = append(parts, "not shown to have recovered: "+notify.Code(strings.Join(row.StillRed, ", ")))
	}
	if i := slices.IndexFunc(row.Probes, func(p result.Probe) bool { return p.Known != "" }); i >= 0 {
		parts = append(parts, "note: "+notify.Code(row.Probes[i].Known))
	}
	for _, note := range row.Notes[:min(2, len(row.Notes))] {
		parts = append(parts, notify.Code(note))
	}
	return strings.Join(parts, " · ")
}

// reasons groups the probes that are not green by their reason, as in "hook_not_called (shell, read)".
func reasons(row result.CLI) string {
	var order []string
	names := map[string][]string{}
	for _, p := range row.Probes {
		if p.Verdict.Green() && row.Verdict != result.Skipped {
			continue
		}
		if names[p.Reason] == nil {
			order = append(order, p.Reason)
		}
		names[p.Reason] = append(names[p.Reason], p.Name)
	}
	for i, reason := range order {
		if len(names[reason]) < len(row.Probes) {
			order[i] += " (" + strings.Join(names[reason], ", ") + ")"
		}
	}
	return strings.Join(order, "; ")
}

func short(hash string) string { return cmp.Or(hash[:min(12, len(hash))], "unknown") }

func (s Setting) footer(run string) []string {
	build := "hookcanary " + notify.Code(s.Build)
	switch age := s.Now.Sub(s.Built); {
	case s.Built.IsZero():
		build = ":warning: " + build + " is STALE, for its age cannot be read; deploy a stamped build"
	case age > s.StaleAfter:
		build = ":warning: " + build + " is STALE, at " + schedule.Age(age) + " old; deploy a newer build"
	default:
		build += ", " + schedule.Age(age) + " old"
	}
	lines := []string{build, "Run " + notify.Code(run)}
	if s.Link != "" {
		lines[1] += " · " + notify.Link(s.Link, "open in Temporal")
	}
	for _, late := range s.Overdue {
		lines = append(lines, ":alarm_clock: "+notify.Text(late))
	}
	return lines
}

// Crash is a run that ended with no report.
type Crash struct {
	Job, Run string
	result.Failure
	// Log is the end of the run's progress log.
	Log string
}

// NoReport is the message for a crash. It shares no icon and no word with a verdict.
func NoReport(c Crash, s Setting) notify.Message {
	m := notify.Message{
		Title:  ":skull_and_crossbones: *NO REPORT from hookcanary's " + notify.Text(c.Job) + " job*",
		Lines:  []string{"hookcanary itself stopped, at the step " + notify.Code(c.Step) + ". This says nothing about any CLI, good or bad.", notify.Block(c.Message)},
		Footer: s.footer(c.Run),
	}
	if c.Log != "" {
		m.Lines = append(m.Lines, "The end of its log:", notify.Block(c.Log))
	}
	return m
}
