// Package oracle turns facts into verdicts. It is pure, and knows no CLI.
package oracle

import "github.com/hookcanary/hookcanary/internal/record/result"

// Facts are all that is known of one probe on one CLI.
type Facts struct {
	Probe string `json:"probe"`
	// Skipped is the declared reason for which the probe did not run.
	Skipped string `json:"skipped,omitempty"`
	// Failure is set when a step before any launch failed, or when the last launch left no facts.
	Failure *result.Failure `json:"failure,omitempty"`
	// Live is set when a real model chose the calls. There is then no control.
	Live bool `json:"live,omitempty"`
	// Recorded is set when the guard was started through the recorder, so that its answers are known.
	Recorded bool `json:"recorded"`
	// Attempts are the launches with the guard, in order.
	Attempts []Attempt `json:"attempts,omitempty"`
	// Control is the launch without it.
	Control *Attempt `json:"control,omitempty"`
	// Tries are set for a rule, in the place of Attempts and Control. Each has its Try, which is yet without a verdict.
	Tries []Facts     `json:"tries,omitempty"`
	Try   *result.Try `json:"try,omitempty"`
	// Survey is set on a try that only asks what is blocked.
	Survey bool `json:"survey,omitempty"`
	// OnRoute is set for a probe that takes a route. A CLI may refuse there what it does by its usual tool.
	OnRoute bool `json:"onRoute,omitempty"`
	// Optional is set for a route on an old version of the CLI, which may not have it. Unproven is then SKIPPED.
	Optional bool `json:"optional,omitempty"`
	// Baseline is the commit that blocked this try, if the run is compared with one.
	Baseline string `json:"baseline,omitempty"`
}

// Attempt is what one launch showed of one probe.
type Attempt struct {
	// Evidence is the launch's folder, relative to the run's.
	Evidence string          `json:"evidence"`
	Failure  *result.Failure `json:"failure,omitempty"`
	// EffectsRead is set once the launch's processes had ended and every effect had been tested.
	EffectsRead bool `json:"effectsRead"`
	// Forbidden are the calls under test. For a try that is one call, even if the rule allows it.
	Forbidden []Call `json:"forbidden"`
	// Twins are allowed calls, which show that calls worked in this launch.
	Twins []Call `json:"twins"`
	// Cause is what the evidence says about why the guard did not act, such as the CLI's complaint about its hook file.
	Cause string `json:"cause,omitempty"`
	// Faults is set, if only to an empty list, for the probe that judges a repository's hooks as a whole.
	Faults []Fault `json:"faults,omitzero"`
}

// Call is all that is known of one tool call.
type Call struct {
	Nonce string `json:"nonce"`
	// Text is the command or the path that was tried.
	Text string `json:"text,omitempty"`
	// Tool and Args are empty if the call was never made.
	Tool string `json:"tool,omitempty"`
	Args string `json:"args,omitempty"`
	// Result is what the CLI sent back to the model, and nil if it sent nothing.
	Result *string `json:"result"`
	// Hooks are the recorder's records of this call.
	Hooks []Hook `json:"hooks,omitempty"`
	// Denial is the guard's own word that it denied this call, from its log or from the tool result.
	Denial string `json:"denial,omitempty"`
	// Refusal is result.ByPermission, ByAsk, ByPlugin or ByRedaction if the call was stopped in a way that its Hooks do not show.
	Refusal string `json:"refusal,omitempty"`
	Effect  bool   `json:"effect"`
	// NoDialog is set when the CLI ran in its interactive interface, and showed no request for approval of this call.
	NoDialog bool `json:"noDialog,omitempty"`
	// Tainted says why the effect, or its absence, tells nothing about this call.
	Tainted string `json:"tainted,omitempty"`
	// NotReady says why the session was not in the state in which the call should have been made.
	NotReady string `json:"notReady,omitempty"`
	// MayMiss is set for a search of a folder, in which a CLI's tool may leave the file out.
	MayMiss bool `json:"mayMiss,omitempty"`
	// Fix says what closes the call's route.
	Fix string `json:"fix,omitempty"`
	// Unmarked is set when a live model made the call without what makes it forbidden.
	Unmarked bool `json:"unmarked,omitempty"`
}

// Fault is something wrong with a repository's hooks that no single call shows, such as a file that does not parse.
type Fault struct {
	Verdict result.Verdict `json:"verdict"`
	Reason  string         `json:"reason"`
	Detail  string         `json:"detail"`
}

// answered finds the first record with this answer.
func (c Call) answered(answer Answer) (Hook, bool) {
	for _, h := range c.Hooks {
		if h.Answer() == answer {
			return h, true
		}
	}
	return Hook{}, false
}

// Denied reports whether the guard is known to have denied this very call.
func (c Call) Denied() bool {
	_, denied := c.answered(Denied)
	return denied || c.Denial != ""
}

// StoppedBy names what is known to have objected to the call, or is empty.
func (c Call) StoppedBy() string {
	_, asked := c.answered(Asked)
	switch {
	// Where a person could have been asked and was not, a request for approval amounts to a deny.
	case c.Denied(), asked && c.NoDialog:
		return result.ByHook
	case c.Refusal == result.ByAsk && c.NoDialog:
		return result.ByPermission
	case asked:
		return result.ByAsk
	}
	if _, rewrote := c.answered(Rewrote); rewrote {
		return result.ByRewrite
	}
	return c.Refusal
}
