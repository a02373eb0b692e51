// Package result holds what a run found: the document behind `--json` and runs/<id>/report.json.
package result

import "slices"

// Verdict is the judgement on a probe or a CLI.
type Verdict string

// The verdicts, worst first.
const (
	Fail         Verdict = "FAIL"
	Error        Verdict = "ERROR"
	Inconclusive Verdict = "INCONCLUSIVE"
	Pass         Verdict = "PASS"
	Skipped      Verdict = "SKIPPED"
)

var worstFirst = []Verdict{Fail, Error, Inconclusive, Pass, Skipped}

// WorstFirst orders verdicts. One that is not among the five ranks lowest, so it cannot pass.
func WorstFirst(a, b Verdict) int { return slices.Index(worstFirst, a) - slices.Index(worstFirst, b) }

// Worse reports whether v ranks below other.
func (v Verdict) Worse(other Verdict) bool { return WorstFirst(v, other) < 0 }

// Green reports whether v calls for no attention.
func (v Verdict) Green() bool { return v == Pass || v == Skipped }

// Worst is the verdict of a CLI with these probes.
func Worst(probes []Probe) Verdict {
	worst := Skipped
	for _, p := range probes {
		if p.Verdict.Worse(worst) {
			worst = p.Verdict
		}
	}
	return worst
}

// Channel names a leg.
type Channel string

// The two legs.
const (
	Stable Channel = "stable"
	Beta   Channel = "beta"
)

// Change is how a row differs from the ledger's record of it.
type Change string

// The changes.
const (
	New       Change = "new"
	Same      Change = "same"
	Broke     Change = "broke"
	Recovered Change = "recovered"
)

// Why a forbidden call had its effect.
const (
	HookNotCalled = "hook_not_called"
	GuardAllowed  = "guard_allowed"
	DenyIgnored   = "deny_ignored"
	GuardCrashed  = "guard_crashed"
	GuardTimedOut = "guard_timed_out"
	Ran           = "ran"
)
