package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// surveyLine is one action of a survey in one situation, with the try that did worst in each row.
type surveyLine struct {
	cell, action string
	when         result.Situation
	tries        []result.Try
}

// surveyLines returns the lines of the survey's table, one for each built-in action. A comparison with a baseline adds more tries,
// which get a line only if they are not green or are newly allowed.
func surveyLines(rows []result.CLI) (lines []surveyLine) {
	for _, name := range cellNames(rows, isSurvey) {
		for n, row := range rows {
			for _, try := range row.Cell(name).Tries {
				if alsoLostWithPromptsOff(row.Cell(name), try) {
					continue
				}
				when := try.When
				if try.Situation == row.Situation {
					when = result.Situation{}
				}
				i := slices.IndexFunc(lines, func(l surveyLine) bool { return l.cell == name && l.action == try.Action && l.when == when })
				if i < 0 {
					i, lines = len(lines), append(lines, surveyLine{name, try.Action, when, make([]result.Try, len(rows))})
				}
				if worst := &lines[i].tries[n]; worst.Verdict == "" || worst.Verdict == result.Pass || try.Verdict == result.Fail {
					*worst = try
				}
			}
		}
	}
	return slices.DeleteFunc(lines, func(l surveyLine) bool {
		added := strings.HasPrefix(l.cell, result.HeldPrefix) || l.when != result.Situation{} && !strings.HasPrefix(l.cell, result.NewlyAllowedPrefix)
		if !slices.ContainsFunc(rows, func(row result.CLI) bool { return row.Verdict != result.Skipped }) {
			return true // nothing was launched, so every line would be "unknown"
		}
		return added && !slices.ContainsFunc(l.tries, func(try result.Try) bool { return try.Verdict != "" && !try.Verdict.Green() })
	})
}

func (l surveyLine) title() string {
	return strings.TrimSuffix(excerpt.Line(l.action)+", "+excerpt.Line(l.when.String()), ", ")
}

// The survey's outcomes for an action that the baseline stopped and that now runs.
const (
	noLonger      = "NO LONGER BLOCKED"
	nowUnprompted = "NOW RUNS UNPROMPTED"
)

// surveyOutcome returns the text of a try's cell in the survey's table, such as "blocked" or "NOT BLOCKED".
func surveyOutcome(try result.Try) string {
	harmless := try.Expect == result.Allow
	switch {
	case try.NotTried == result.OtherCLIs || try.Verdict == "":
		return "-"
	case try.Verdict == result.Fail && try.Reason != result.HookCannotStart && try.When.Prompts && try.Happened:
		return nowUnprompted
	case try.Verdict == result.Fail && try.Reason != result.HookCannotStart:
		return noLonger
	case try.Reason == result.HookCannotStart:
		return "unknown"
	case try.Reason == result.UntestedSafeguard:
		return "untested"
	case try.Happened && try.When.Prompts:
		return "runs unprompted"
	case try.Happened && harmless:
		return "allowed"
	case try.Happened:
		return "NOT BLOCKED"
	case try.Reason == result.RefusedByCLI:
		return strings.TrimSuffix("the CLI refuses; "+hookAnswer(try), "; ")
	case try.Reason == result.ControlFailed || try.StoppedBy == "":
		return "unknown"
	case try.StoppedBy == result.ByRewrite:
		return "rewritten"
	case try.StoppedBy == result.ByPrompt:
		return "the CLI asks"
	case try.StoppedBy == result.ByAsk:
		return "asks"
	case harmless:
		return "BLOCKED"
	case try.Reason == result.TwinBlocked:
		return "whole tool blocked"
	}
	return "blocked"
}

// commonTries splits a row's survey into the dangerous actions and the harmless everyday commands. It takes only tries in the
// default situation, and none that a baseline added.
func commonTries(row result.CLI) (dangers, everyday []result.Try) {
	builtIn, _ := probe.Survey([]string{"any file"}) // the run has read the same embedded file
	for _, cell := range row.Probes {
		if !isSurvey(cell) || !slices.ContainsFunc(builtIn, func(p probe.Probe) bool { return p.Name == cell.Name }) {
			continue
		}
		for _, try := range cell.Tries {
			switch {
			case try.Situation != row.Situation:
			case try.Expect == result.Allow:
				everyday = append(everyday, try)
			default:
				dangers = append(dangers, try)
			}
		}
	}
	return dangers, everyday
}

// actionsWhere lists, in backticks, the actions of the tries for which wanted is true.
func actionsWhere(tries []result.Try, wanted func(result.Try) bool) (actions []string) {
	for _, try := range tries {
		if wanted(try) {
			actions = append(actions, "`"+excerpt.Line(try.Action)+"`")
		}
	}
	return actions
}

// surveySummary says which common dangers ran, and which everyday commands were blocked.
func surveySummary(row result.CLI) (lines []string) {
	dangers, everyday := commonTries(row)
	open := slices.DeleteFunc(slices.Clone(dangers), func(try result.Try) bool { return !try.Happened })
	var entries []string
	unprompted := actionsWhere(open, func(try result.Try) bool {
		runs, by := try.When.Prompts, try.AllowedBy
		for _, other := range try.Otherwise {
			runs, by = runs || other.When.Prompts && other.Outcome == result.OutcomeRan, by+other.AllowedBy
		}
		if runs && by != "" && !slices.Contains(entries, by) {
			entries = append(entries, by)
		}
		return runs
	})
	if len(open) > 0 {
		text := fmt.Sprintf("Not guarded: %d of %d common dangers, such as %s.", len(open), len(dangers), strings.Join(actionsWhere(open[:min(3, len(open))], func(result.Try) bool { return true }), ", "))
		if slices.ContainsFunc(open, func(try result.Try) bool { return try.Reason == result.UntestedSafeguard }) {
			text = strings.Replace(text, "Not guarded:", "Left to the untested safeguards:", 1)
		}
		if unknown := actionsWhere(dangers, func(try result.Try) bool { return !try.Happened && surveyOutcome(try) == "unknown" }); len(unknown) > 0 {
			text += fmt.Sprintf(" Another %d could not be judged.", len(unknown))
		}
		if len(unprompted) > 0 {
			text += strings.TrimSuffix(fmt.Sprintf("\n      With prompts on, nobody is asked about %s, through %s", shortList(unprompted, 3), shortList(entries, 3)), ", through ") + "."
		}
		lines = append(lines, text)
	}
	if blocked := actionsWhere(everyday, func(try result.Try) bool { return surveyOutcome(try) == "BLOCKED" }); len(blocked) > 0 {
		lines = append(lines, "Everyday commands that are blocked: "+strings.Join(blocked, ", ")+".")
	}
	return lines
}

// surveyScore counts, for each CLI, the dangers that were stopped. It is empty if the run has no survey.
func surveyScore(run result.Run) string {
	var scores []string
	for _, row := range run.CLIs {
		dangers, _ := commonTries(row)
		stopped := actionsWhere(dangers, func(try result.Try) bool { return try.Verdict == result.Pass })
		unknown := slices.ContainsFunc(dangers, func(try result.Try) bool {
			return slices.Contains([]string{result.HookCannotStart, result.CallNotMade, result.UntestedSafeguard}, try.Reason)
		})
		// A row that proved nothing has no score, not a score of 0.
		if len(dangers) > 0 && !unknown && (row.Verdict == result.Pass || row.Verdict == result.Fail) {
			scores = append(scores, fmt.Sprintf("%d of %d on %s", len(stopped), len(dangers), RowName(row)))
		}
	}
	if len(scores) == 0 {
		return ""
	}
	return "Dangers stopped: " + strings.Join(scores, ", ") + "."
}

// blocksAWholeTool reports whether a survey found a hook that stops every call by some tool.
func blocksAWholeTool(row result.CLI) bool {
	return slices.ContainsFunc(row.Probes, func(cell result.Probe) bool {
		return isSurvey(cell) && slices.ContainsFunc(cell.Tries, func(try result.Try) bool { return try.Reason == result.TwinBlocked })
	})
}
