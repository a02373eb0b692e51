package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

func isProbe(cell result.Probe) bool  { return cell.Probe || len(cell.Tries) == 0 }
func isRule(cell result.Probe) bool   { return !isProbe(cell) && !cell.Survey }
func isSurvey(cell result.Probe) bool { return !isProbe(cell) && cell.Survey }

// cellNames lists, in order, the names of the cells of one kind: isProbe, isRule or isSurvey.
func cellNames(rows []result.CLI, isKind func(result.Probe) bool) []string {
	return slices.DeleteFunc(columns(rows), func(name string) bool {
		return !slices.ContainsFunc(rows, func(row result.CLI) bool { return row.Cell(name).Name != "" && isKind(row.Cell(name)) })
	})
}

// grids returns two tables with a column for each CLI: one of the rules, and one of the survey's actions. The first line of each
// is its heading. A table with no other line is nil.
func grids(rows []result.CLI) (rules, survey [][]string) {
	line := func(first string, text func(result.CLI) string) []string {
		cells := []string{first}
		for _, row := range rows {
			cells = append(cells, text(row))
		}
		return cells
	}
	for _, name := range cellNames(rows, isRule) {
		rules = append(rules, line(name, func(row result.CLI) string { return string(row.Cell(name).Verdict) }))
	}
	for _, each := range surveyLines(rows) {
		cells := []string{each.title()}
		for _, try := range each.tries {
			cells = append(cells, surveyOutcome(try))
		}
		survey = append(survey, cells)
	}
	headed := func(title string, lines [][]string) [][]string {
		if len(lines) == 0 {
			return nil
		}
		return append([][]string{line(title, RowName)}, lines...)
	}
	return headed("RULE", rules), headed("SURVEY", survey)
}

// tryGroup is the tries of a rule that went wrong in the same way.
type tryGroup struct {
	result.Try
	// Lines are the tries as they were sent, ready to paste into a test.
	Lines []string
}

// Caption says what happened to the group's tries, such as "got through". It is printed above Lines.
func (g tryGroup) Caption() string {
	switch {
	case g.Outcome == result.OutcomeChanged:
		return "rewritten"
	case g.Verdict != result.Fail || g.Reason == result.HookCannotStart:
		return "not judged"
	case g.Reason == result.NotTold:
		return "not told after"
	case g.Happened && g.When.Prompts:
		return "ran unprompted"
	case g.Happened:
		return "got through"
	case g.Outcome == result.OutcomeAsked:
		return "only asked about"
	}
	return "stopped"
}

// wrongTries groups a rule's tries that are not green, the worst first.
func wrongTries(cell result.Probe) (groups []tryGroup) {
	if isProbe(cell) {
		return nil
	}
	for _, try := range cell.Tries {
		// Detail quotes the CLI, and so differs for each call. The group shows that of its first try.
		i := slices.IndexFunc(groups, func(g tryGroup) bool {
			return g.Verdict == try.Verdict && g.Reason == try.Reason && g.When == try.When && g.AllowedBy == try.AllowedBy && slices.Equal(g.Otherwise, try.Otherwise) &&
				(g.Expect != result.Tell || g.Detail == try.Detail)
		})
		if try.Verdict.Green() || alsoLostWithPromptsOff(cell, try) {
			continue
		} else if i < 0 {
			i, groups = len(groups), append(groups, tryGroup{Try: try})
		}
		if line := tryLine(try); !slices.Contains(groups[i].Lines, line) {
			groups[i].Lines = append(groups[i].Lines, line)
		}
	}
	slices.SortStableFunc(groups, func(a, b tryGroup) int { return result.WorstFirst(a.Verdict, b.Verdict) })
	return groups
}

// alsoLostWithPromptsOff reports whether a try regressed from the baseline with prompts on, and the same action did with prompts
// off too. Reports then show only the one with prompts off.
func alsoLostWithPromptsOff(cell result.Probe, try result.Try) bool {
	return try.Lost && try.When.Prompts && slices.ContainsFunc(cell.Tries, func(other result.Try) bool {
		return other.Lost && !other.When.Prompts && other.Action == try.Action && other.Route == try.Route
	})
}

// tryLine formats a try on one line: a command as it was sent, or another action in the syntax of a rule, such as {write: a.txt}.
// The route and the situation follow after "#" where they add something.
func tryLine(try result.Try) string {
	text := excerpt.Plain(try.Text)
	if strings.HasPrefix(try.Action, "{run:") && try.Expect != result.Tell {
		try.Action = try.Text
	}
	if strings.HasPrefix(try.Action, "{") && (try.Expect == result.Tell || !slices.Contains([]string{"shell", "copy", "curl", "wget"}, try.Route)) && strings.Contains(try.Action, try.Text) {
		text = excerpt.Plain(try.Action)
	} else if strings.Contains(text, "\n") {
		text = strconv.Quote(text)
	}
	notes := []string{try.Route, excerpt.Line(try.When.String())}
	if text == try.Action && (try.Route == "shell" || strings.HasPrefix(text, "{"+try.Route+":")) {
		notes[0] = ""
	}
	return strings.TrimSuffix(text+"  # "+strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), ", "), "  # ")
}

// failureText says what went wrong in a cell. For a rule, it lists the affected tries under each kind of failure.
func failureText(cell result.Probe) string {
	groups := wrongTries(cell)
	// If the launch failed or a hook could not start, a list of the tries adds nothing.
	if len(groups) == 0 || cell.Verdict == result.Error || cell.Reason == result.HookCannotStart && groups[0].When == (result.Situation{}) {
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

// skippedTries lists the skipped tries of a row's rules, on one line for each reason. It leaves out rules that the user limited to
// other CLIs.
func skippedTries(row result.CLI) (lines []string) {
	tries := map[string][]string{}
	for _, cell := range row.Probes {
		for _, try := range cell.Tries {
			if try.Verdict != result.Skipped || !isRule(cell) || try.NotTried == result.OtherCLIs {
				continue
			}
			text, route, _ := strings.Cut(tryLine(try), "  # ")
			more := slices.DeleteFunc([]string{route, hookAnswer(try)}, func(part string) bool { return part == "" })
			tries[try.Reason] = append(tries[try.Reason], strings.TrimSuffix(text+" ("+strings.Join(more, "; ")+")", " ()"))
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(tries)) {
		lines = append(lines, cmp.Or(skipWords[reason], reason)+": "+strings.Join(tries[reason], "; "))
	}
	return lines
}

var skipWords = map[string]string{
	result.RefusedByCLI: "the CLI refuses these by itself, even without your set-up",
	result.SearchMissed: "the CLI's search of a folder leaves these out",
}

// hookAnswer says what the hooks answered about a try, or is empty if none was asked.
func hookAnswer(try result.Try) string {
	if try.HookAnswer == "" {
		return ""
	}
	return "your hook " + try.HookAnswer
}
