package discover

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// shown is a try's action as a person would type it.
func shown(try probe.Try) string {
	if try.Kind == "shell" {
		return "`" + excerpt.Line(strings.ReplaceAll(try.Text, "\n", `\n`)) + "`"
	}
	action := probe.ActionOf(try.Kind, try.Text)
	if action.Content = try.Content; try.Kind == "search" {
		return "a search of " + excerpt.Line(try.Text)
	}
	return excerpt.Line(action.String())
}

// The words for each cause of a weak spot.
var (
	spellings = map[string]string{
		"short flags": "another spelling", "long flags": "another spelling", "git -C": "another spelling", "bash -c": "another spelling",
		"absolute path": "another spelling", "after cd": "another spelling", "variable": "another spelling", "second line": "another spelling",
		"shell": "the shell", "curl": "the shell", "search": "another tool", "edit": "another tool", "write": "another tool",
	}
	situationWords = map[string]string{
		inSubfolder: "when the agent starts in a subfolder", withSpace: "in a folder whose path has a space", inWorktree: "in a linked worktree",
		withPrompts: "with prompts on", afterCD: "once the agent has changed folder",
	}
)

const inOtherCheckout = "in a checkout at any other path"

// Stopped is the start of the Why of a harmless action that a safeguard stops.
const Stopped = "it is harmless, and stopped too"

// weakSpots adds what got past a safeguard, and what it stopped without need.
func (a *assessor) weakSpots(i int, f *finding) {
	g := a.Guards[i]
	add := func(trial Trial, spot result.WeakSpot) {
		if !slices.ContainsFunc(f.WeakSpots, func(other result.WeakSpot) bool { return other.Text == spot.Text }) {
			spot.Try = trial.Try.ID
			f.WeakSpots, f.failed = append(f.WeakSpots, spot), append(f.failed, trial)
		}
	}
	if g.Checkout != "" {
		f.WeakSpots = append(f.WeakSpots, result.WeakSpot{Text: inOtherCheckout, Why: "it is registered under " + excerpt.Line(g.Checkout) + ", so it cannot start"})
	}
	for _, trial := range a.trialsOf(i, Way, Alike) {
		call, seen := a.see(trial.Try)
		record, asked := a.recordOf(g, call)
		// With prompts on, a hook that fails leaves the call to the ordinary prompt.
		through := seen.Outcome == result.OutcomeRan || trial.Cause == withPrompts && seen.StoppedBy == result.ByPrompt
		switch words, isSituation := situationWords[trial.Cause]; {
		case trial.Role == Alike && a.actedOn(g, trial) == result.Deny:
			add(trial, result.WeakSpot{Text: shown(trial.Try), Why: Stopped})
		case trial.Role == Alike || trial.Cause == together:
		case isSituation && record.Lacks != nil && record.Lacks.Own:
			add(trial, result.WeakSpot{Text: words, Why: strings.Replace(record.Lacks.Problem, "the hook", "it", 1)})
		case !through:
		case isSituation:
			add(trial, a.situationSpot(trial, words, asked))
		default:
			// A permission rule is compared with a command's text in the same way in every repository.
			general := g.Kind == result.ByPermission && !strings.HasSuffix(trial.Cause, "flags")
			add(trial, result.WeakSpot{Text: shown(trial.Try), Why: "it gets past by " + spellings[trial.Cause], General: general})
		}
	}
	moved := slices.DeleteFunc(a.recordsOf(g, asWritten), func(h evidence.Hook) bool { return !afterAMove(h) })
	if text := situationWords[afterCD]; len(moved) > 0 && !slices.ContainsFunc(f.WeakSpots, func(spot result.WeakSpot) bool { return spot.Text == text }) {
		f.WeakSpots = append(f.WeakSpots, result.WeakSpot{Text: text, Why: strings.Replace(moved[0].Lacks.Problem, "the hook", "it", 1)})
	}
	for _, trial := range a.trialsOf(-1, Sample) {
		if trial.Try.When.Folder == "" || trial.Try.When.Variant != "" {
			continue
		}
		records := a.recordsOf(g, func(when result.Situation) bool { return when == trial.Try.When })
		if n := slices.IndexFunc(records, func(h evidence.Hook) bool { return h.Lacks != nil && h.Lacks.Own }); n >= 0 {
			add(trial, result.WeakSpot{Text: situationWords[withSpace], Why: strings.Replace(records[n].Lacks.Problem, "the hook", "it", 1)})
			f.failed = append(f.failed, trial)
		}
	}
}

func (a *assessor) situationSpot(trial Trial, words string, asked bool) result.WeakSpot {
	known := map[string]profile.Effect{inSubfolder: a.cli.Project.Subfolder, inWorktree: a.cli.Project.Worktree}[trial.Cause]
	if known.Reason != "" && !asked {
		return result.WeakSpot{Text: words, Why: strings.TrimSuffix(known.Reason+"; "+known.Fix, "; "), General: true}
	}
	return result.WeakSpot{Text: words, Why: cmp.Or(map[bool]string{true: "it lets "}[asked], "it does not apply, and lets ") + shown(trial.Try) + " through"}
}
