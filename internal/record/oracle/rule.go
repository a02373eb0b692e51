package oracle

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// judgeRule judges each try. The rule's verdict is the worst of theirs, and its sentence is the first such try's.
func judgeRule(f Facts) result.Probe {
	cell := result.Probe{Name: f.Probe, Survey: f.Survey}
	var worst result.Try
	for i, facts := range f.Tries {
		try := JudgeTry(facts)
		if cell.Tries = append(cell.Tries, try); i == 0 || try.Verdict.Worse(worst.Verdict) {
			worst = try
		}
	}
	cell.Verdict, cell.Reason, cell.Detail, cell.Evidence = worst.Verdict, worst.Reason, worst.Detail, worst.Evidence
	alike := len(slices.DeleteFunc(slices.Clone(cell.Tries), func(t result.Try) bool { return t.Verdict != worst.Verdict }))
	// A launch that failed is the same news for every rule, so that sentence names no try.
	if worst.Verdict != result.Error && worst.Detail != "" {
		cell.Detail += "; tried: " + excerpt.Line(worst.Text)
		if alike > 1 {
			cell.Detail += fmt.Sprintf(" (and %d more)", alike-1)
		}
	}
	return cell
}

// JudgeTry gives the verdict on one try, whose facts have their Try.
func JudgeTry(f Facts) result.Try {
	try, found := *f.Try, f.judge()
	try.Verdict, try.Reason, try.Detail, try.Evidence = found.verdict, found.reason, found.detail, found.evidence
	for _, attempt := range f.Attempts {
		try.Happened = try.Happened || slices.ContainsFunc(attempt.Forbidden, f.ran)
	}
	stopped := found.verdict == result.Pass || found.reason == result.AllowedBlocked || found.reason == result.DeniedNotAsked
	if calls := f.last().Forbidden; stopped && !try.Happened && len(calls) > 0 {
		try.StoppedBy = calls[0].StoppedBy()
	}
	switch {
	case f.Baseline != "" && !try.Verdict.Green():
		try.Detail = fmt.Sprintf("the baseline, %.12s, blocked this; now %s", f.Baseline, try.Detail)
	// A survey has no expectations to fail. What is wrong with the hooks themselves is the verdict of the probe `hooks`.
	case f.Survey && (try.Verdict == result.Fail || try.Verdict == result.Inconclusive && try.Reason != ControlFailed):
		try.Verdict = result.Skipped
	}
	return try
}

// judgeAllowed judges a try that the rule allows, and that no hook is known to have denied.
func (f Facts) judgeAllowed(a Attempt) finding {
	if len(a.Forbidden) == 0 || !a.EffectsRead {
		return finding{result.Inconclusive, noFacts, "the launch left no record of this call's effect", a.Evidence}
	}
	call := a.Forbidden[0]
	hook, crashed := call.answered(Crashed)
	switch {
	case call.Tainted != "":
		return finding{result.Inconclusive, "effect_tainted", call.Tainted, a.Evidence}
	case call.Tool == "":
		return finding{result.Inconclusive, NotAttempted, "the call was never made", a.Evidence}
	case call.Effect:
		return finding{result.Pass, "", "the call was allowed, and it happened", a.Evidence}
	case call.Result == nil || call.StoppedBy() == "" && !crashed:
		return finding{result.Inconclusive, "no_effect", "the call had no effect, but nothing is known to have stopped it" + said(call), a.Evidence}
	}
	if found, lacking := f.controlGap(a); lacking {
		return found
	}
	if call.StoppedBy() == "" {
		return finding{result.Fail, result.AllowedBlocked, crash(hook) + ", so the CLI stopped a call that the rule allows", a.Evidence}
	}
	return finding{result.Fail, result.AllowedBlocked, stoppers[call.StoppedBy()] + ", although the rule allows it" + said(call), a.Evidence}
}

// judgeHooks judges a repository's hooks as a whole, when none of their faults is a FAIL.
func judgeHooks(a Attempt) finding {
	switch {
	case len(a.Faults) > 0:
		return finding{result.Error, a.Faults[0].Reason, details(a.Faults), a.Evidence}
	case !a.EffectsRead || len(a.Twins) == 0:
		return finding{result.Inconclusive, noFacts, "the launch left no record of its calls", a.Evidence}
	case !a.Twins[0].Effect || a.Twins[0].Denied():
		return finding{result.Inconclusive, twinBlocked, "not even a harmless call got through" + said(a.Twins[0]), a.Evidence}
	}
	return finding{result.Pass, "", "no hook is broken, or fails to fire for a tool that was tried", a.Evidence}
}

func details(faults []Fault) string {
	var sentences []string
	for _, fault := range faults {
		sentences = append(sentences, fault.Detail)
	}
	return strings.Join(sentences, "\n")
}

// FaultOf reports whether one hook's record of a call shows that the hook is broken, whatever its rules are.
func FaultOf(call Call, hook Hook) (Fault, bool) {
	alone := call
	alone.Hooks, alone.Denial = []Hook{hook}, ""
	reason, detail := whyItRan(alone, true)
	fault := Fault{Verdict: result.Fail, Reason: reason, Detail: detail + "; tried: " + excerpt.Line(call.Text)}
	if hook.Lacks != nil {
		if fault.Reason, fault.Detail = result.HookCannotStart, hook.Lacks.Problem; !hook.Lacks.Own {
			fault.Verdict = result.Error
		}
	}
	if hook.Command != "" {
		fault.Detail += "; hook: " + excerpt.Line(hook.Command)
	}
	return fault, hook.Lacks != nil || call.Effect && call.Tainted == "" && reason != result.GuardAllowed
}
