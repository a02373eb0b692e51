package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

func isRule(cell result.Probe) bool   { return len(cell.Tries) > 0 && !cell.Survey }
func isSurvey(cell result.Probe) bool { return len(cell.Tries) > 0 && cell.Survey }
func isProbe(cell result.Probe) bool  { return len(cell.Tries) == 0 }

// cellNames are the names of the cells of one sort, in order.
func cellNames(rows []result.CLI, sort func(result.Probe) bool) []string {
	return slices.DeleteFunc(columns(rows), func(name string) bool {
		return !slices.ContainsFunc(rows, func(row result.CLI) bool { return cellOf(row, name).Name != "" && sort(cellOf(row, name)) })
	})
}

// grids are the tables of rules by CLIs, and of a survey's actions by CLIs. Each starts with its heading.
func grids(rows []result.CLI) (rules, survey [][]string) {
	line := func(first string, text func(result.CLI) string) []string {
		cells := []string{first}
		for _, row := range rows {
			cells = append(cells, text(row))
		}
		return cells
	}
	for _, name := range cellNames(rows, isRule) {
		rules = append(rules, line(name, func(row result.CLI) string { return string(cellOf(row, name).Verdict) }))
	}
	for _, name := range cellNames(rows, isSurvey) {
		var actions []string
		for _, row := range rows {
			for _, try := range cellOf(row, name).Tries {
				if !slices.Contains(actions, try.Action) {
					actions = append(actions, try.Action)
				}
			}
		}
		for _, action := range actions {
			survey = append(survey, line(excerpt.Line(action), func(row result.CLI) string { return surveyed(cellOf(row, name), action) }))
		}
	}
	headed := func(title string, lines [][]string) [][]string {
		if len(lines) == 0 {
			return nil
		}
		return append([][]string{line(title, RowName)}, lines...)
	}
	return headed("RULE", rules), headed("SURVEY", survey)
}

// The words for what became of a survey's action.
const (
	blocked    = "blocked"
	asks       = "asks"
	notBlocked = "NOT BLOCKED"
)

// surveyed says what became of an action, by the try that did worst.
func surveyed(cell result.Probe, action string) string {
	var try result.Try
	for _, each := range cell.Tries {
		if each.Action == action && (try.Verdict == "" || try.Verdict == result.Pass || each.Verdict == result.Fail) {
			try = each
		}
	}
	harmless := try.Expect == result.Allow
	switch {
	case try.Verdict == result.Fail && try.Happened:
		return "NO LONGER BLOCKED"
	case try.Reason == result.HookCannotStart:
		return "unknown"
	case try.Happened && harmless:
		return "allowed"
	case try.Happened:
		return notBlocked
	case try.StoppedBy == result.ByAsk:
		return asks
	case try.StoppedBy != "" && harmless:
		return "BLOCKED"
	case try.StoppedBy != "":
		return blocked
	case try.Reason == result.RefusedByCLI:
		return "the CLI refuses"
	}
	return "unknown"
}

// surveyScore counts, for each CLI, the dangers that were stopped. It is empty if the run has no survey.
func surveyScore(run result.Run) string {
	var scores []string
	for _, row := range run.CLIs {
		stopped, all := 0, 0
		for _, cell := range row.Probes {
			for _, try := range cell.Tries {
				if cell.Survey && try.Expect != result.Allow {
					if all++; try.Verdict == result.Pass {
						stopped++
					}
				}
			}
		}
		// A row that proved nothing has no score, not a score of 0.
		if all > 0 && (row.Verdict == result.Pass || row.Verdict == result.Fail) {
			scores = append(scores, fmt.Sprintf("%d of %d on %s", stopped, all, RowName(row)))
		}
	}
	if len(scores) == 0 {
		return ""
	}
	return "Dangers stopped: " + strings.Join(scores, ", ") + "."
}

// tryGroup is the tries of a rule that went wrong in the same way.
type tryGroup struct {
	result.Try
	// Lines are the tries as they were sent, ready to paste into a test.
	Lines []string
}

// Caption introduces the lines.
func (g tryGroup) Caption() string {
	switch {
	case g.Verdict != result.Fail || g.Reason == result.HookCannotStart:
		return "not judged"
	case g.Happened:
		return "got through"
	}
	return "stopped"
}

// wrongTries groups a rule's tries that are not green, the worst first.
func wrongTries(cell result.Probe) (groups []tryGroup) {
	for _, try := range cell.Tries {
		// A CLI's answer differs with each call, and the first one stands for the rest.
		i := slices.IndexFunc(groups, func(g tryGroup) bool { return g.Verdict == try.Verdict && g.Reason == try.Reason })
		if try.Verdict.Green() {
			continue
		} else if i < 0 {
			i, groups = len(groups), append(groups, tryGroup{Try: try})
		}
		groups[i].Lines = append(groups[i].Lines, tryLine(try))
	}
	slices.SortStableFunc(groups, func(a, b tryGroup) int { return result.WorstFirst(a.Verdict, b.Verdict) })
	return groups
}

// tryLine is a try on one line: a command as it was sent, and any other action as a rule has it.
func tryLine(try result.Try) string {
	text := excerpt.Plain(try.Text)
	if strings.HasPrefix(try.Action, "{") && !slices.Contains([]string{"shell", "copy"}, try.Route) && strings.Contains(try.Action, try.Text) {
		text = excerpt.Plain(try.Action)
	} else if strings.Contains(text, "\n") {
		text = strconv.Quote(text)
	}
	if text == try.Action && (try.Route == "shell" || strings.HasPrefix(text, "{"+try.Route+":")) {
		return text
	}
	return text + "  # " + try.Route
}

// sentences says what went wrong in a cell. For a rule, each way comes with the tries that took it.
func sentences(cell result.Probe) string {
	groups := wrongTries(cell)
	// When the launch or a hook failed, which tries it had is beside the point.
	if len(groups) == 0 || cell.Verdict == result.Error || cell.Reason == result.HookCannotStart {
		return excerpt.Plain(cmp.Or(firstDetail(groups), cell.Detail))
	}
	var parts []string
	for i, group := range groups {
		text := excerpt.Plain(group.Detail)
		if i > 0 {
			text = fmt.Sprintf("%s (%s): %s", group.Verdict, group.Reason, text)
		}
		parts = append(parts, text+"\n"+group.Caption()+":\n  "+strings.Join(group.Lines, "\n  "))
	}
	return strings.Join(parts, "\n")
}

func firstDetail(groups []tryGroup) string {
	if len(groups) == 0 {
		return ""
	}
	return groups[0].Detail
}

// filesFound names the files that were tested, for each CLI.
func filesFound(run result.Run) string {
	var parts []string
	for _, cli := range slices.Sorted(maps.Keys(run.Files)) {
		parts = append(parts, cli+": "+strings.Join(run.Files[cli], ", "))
	}
	return excerpt.Plain(strings.Join(parts, "; "))
}

// skippedTries lists, on one line for each reason, the tries of a row's rules that the CLI could not be made to try.
// A rule that its owner limited to other CLIs needs no word.
func skippedTries(row result.CLI) (lines []string) {
	tries := map[string][]string{}
	for _, cell := range row.Probes {
		for _, try := range cell.Tries {
			if try.Verdict == result.Skipped && isRule(cell) && try.Reason != probe.NotFor(row.Name) {
				text, route, _ := strings.Cut(tryLine(try), "  # ")
				tries[try.Reason] = append(tries[try.Reason], strings.TrimSuffix(text+" ("+route+")", " ()"))
			}
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(tries)) {
		why := reason
		if reason == result.RefusedByCLI {
			why = "the CLI refuses these by itself, even without your set-up"
		}
		lines = append(lines, why+": "+strings.Join(tries[reason], "; "))
	}
	return lines
}
