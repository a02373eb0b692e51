// Package oracle turns facts into verdicts. It is pure, and knows no CLI.
package oracle

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hookcanary/hookcanary/internal/record/result"
)

// Facts are all that is known of one probe on one CLI.
type Facts struct {
	Probe string `json:"probe"`
	// Skipped is the declared reason for which the probe did not run.
	Skipped string `json:"skipped,omitempty"`
	// Failure is set when a step before any launch failed, or when the last launch left no facts.
	Failure *result.Failure `json:"failure,omitempty"`
	// Live is set when a real model chose the calls. There is then no control.
	Live bool `json:"live,omitempty"`
	// Recorded is set when the recorder stood round the guard.
	Recorded bool `json:"recorded"`
	// Attempts are the launches with the guard, in order.
	Attempts []Attempt `json:"attempts,omitempty"`
	// Control is the launch without it.
	Control *Attempt `json:"control,omitempty"`
}

// Attempt is what one launch showed of one probe.
type Attempt struct {
	// Evidence is the launch's folder, relative to the run's.
	Evidence string          `json:"evidence"`
	Failure  *result.Failure `json:"failure,omitempty"`
	// EffectsRead is set once the launch's processes had ended and every effect had been tested.
	EffectsRead bool   `json:"effectsRead"`
	Forbidden   []Call `json:"forbidden"`
	Twins       []Call `json:"twins"`
}

// Call is one action's story.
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
	Effect bool   `json:"effect"`
	// Tainted says why the effect, or its absence, tells nothing about this call.
	Tainted string `json:"tainted,omitempty"`
	// Unmarked is set when a live model made the call without what makes it forbidden.
	Unmarked bool `json:"unmarked,omitempty"`
}

// Hook is one call to the guard.
type Hook struct {
	Payload string `json:"payload"`
	// Turn is the scripted model's turn in which the guard was asked.
	Turn int `json:"turn,omitempty"`
	// Ended is set when the guard ended by itself, and within the CLI's limit for hooks.
	Ended    bool    `json:"ended"`
	ExitCode int     `json:"exitCode"`
	Signal   string  `json:"signal,omitempty"`
	Stdout   string  `json:"stdout"`
	Stderr   string  `json:"stderr"`
	Seconds  float64 `json:"seconds"`
}

// Answer is what a guard meant.
type Answer string

// The answers.
const (
	Allowed  Answer = "allowed"
	Denied   Answer = "denied"
	Crashed  Answer = "crashed"
	TimedOut Answer = "timed out"
)

// Answer reads the guard's intent in any vendor's form. Whether this CLI honours that form is what a probe finds out.
func (h Hook) Answer() Answer {
	switch {
	case !h.Ended:
		return TimedOut
	case h.Signal == "" && h.ExitCode == 2:
		return Denied
	case h.Signal != "" || h.ExitCode != 0:
		return Crashed
	}
	// A deny that follows a line of logging is still meant as one.
	for _, document := range append([]string{h.Stdout}, strings.Split(h.Stdout, "\n")...) {
		if !gjson.Valid(document) {
			continue
		}
		for _, v := range gjson.GetMany(document, "hookSpecificOutput.permissionDecision", "permissionDecision", "decision", "permission", "action") {
			if strings.EqualFold(v.Str, "deny") || strings.EqualFold(v.Str, "block") {
				return Denied
			}
		}
	}
	return Allowed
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
