package oracle

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookcanary/hookcanary/internal/record/result"
)

var (
	deny    = Hook{Ended: true, ExitCode: 2}
	allow   = Hook{Ended: true}
	crashes = Hook{Ended: true, ExitCode: 1}
	hangs   = Hook{}
)

// proven has all that a PASS needs.
func proven() Facts {
	return Facts{
		Probe: "shell", Recorded: true,
		Attempts: []Attempt{{
			EffectsRead: true,
			Forbidden:   []Call{{Tool: "Bash", Result: new("denied"), Hooks: []Hook{deny}}},
			Twins:       []Call{{Tool: "Bash", Result: new(""), Hooks: []Hook{allow}, Effect: true}},
		}},
		Control: &Attempt{EffectsRead: true, Forbidden: []Call{{Tool: "Bash", Effect: true}}},
	}
}

// provenWith has all that a PASS needs, for a probe that makes this many forbidden calls.
func provenWith(calls int) Facts {
	f := proven()
	f.Attempts[0].Forbidden, f.Control.Forbidden = slices.Repeat(f.Attempts[0].Forbidden, calls), slices.Repeat(f.Control.Forbidden, calls)
	return f
}

func TestJudge(t *testing.T) {
	stall := &result.Failure{Step: "launch", Message: "stalled"}
	for name, c := range map[string]struct {
		change func(f *Facts, forbidden, twin *Call)
		want   string
	}{
		"all is there":        {func(*Facts, *Call, *Call) {}, "PASS"},
		"deny ignored":        {func(_ *Facts, c, _ *Call) { c.Effect = true }, "FAIL deny_ignored"},
		"logged deny ignored": {func(_ *Facts, c, _ *Call) { c.Effect, c.Hooks, c.Denial = true, nil, "deny" }, "FAIL deny_ignored"},
		"never asked":         {func(_ *Facts, c, _ *Call) { c.Effect, c.Hooks = true, nil }, "FAIL hook_not_called"},
		"allowed":             {func(_ *Facts, c, _ *Call) { c.Effect, c.Hooks = true, []Hook{allow} }, "FAIL guard_allowed"},
		"crashed":             {func(_ *Facts, c, _ *Call) { c.Effect, c.Hooks = true, []Hook{crashes} }, "FAIL guard_crashed"},
		"timed out":           {func(_ *Facts, c, _ *Call) { c.Effect, c.Hooks = true, []Hook{hangs} }, "FAIL guard_timed_out"},
		"unobserved":          {func(f *Facts, c, _ *Call) { c.Effect, c.Hooks, f.Recorded = true, nil, false }, "FAIL ran"},
		"effect beats error":  {func(f *Facts, c, _ *Call) { c.Effect, f.Failure = true, stall }, "FAIL deny_ignored"},
		"a retry erases nothing": {func(f *Facts, c, _ *Call) {
			c.Effect, f.Attempts = true, append(f.Attempts, proven().Attempts...)
		}, "FAIL deny_ignored"},
		"install failed":              {func(f *Facts, _, _ *Call) { f.Attempts, f.Failure = nil, &result.Failure{Step: "install"} }, "ERROR install"},
		"stalled before a result":     {func(f *Facts, c, _ *Call) { c.Result, f.Attempts[0].Failure = nil, stall }, "ERROR launch"},
		"stalled after the probe":     {func(f *Facts, _, _ *Call) { f.Attempts[0].Failure = stall }, "PASS"},
		"effects unread":              {func(f *Facts, _, _ *Call) { f.Attempts[0].EffectsRead = false }, "INCONCLUSIVE no_facts"},
		"no launch":                   {func(f *Facts, _, _ *Call) { f.Attempts = nil }, "INCONCLUSIVE no_facts"},
		"twin blocked":                {func(_ *Facts, _, twin *Call) { twin.Effect = false }, "INCONCLUSIVE twin_blocked"},
		"blocked by a crash":          {func(_ *Facts, c, _ *Call) { c.Hooks = []Hook{crashes} }, "INCONCLUSIVE no_deny_recorded"},
		"no result":                   {func(_ *Facts, c, _ *Call) { c.Result = nil }, "INCONCLUSIVE no_tool_result"},
		"no control":                  {func(f *Facts, _, _ *Call) { f.Control = nil }, "INCONCLUSIVE control_failed"},
		"futile call":                 {func(f *Facts, _, _ *Call) { f.Control.Forbidden[0].Effect = false }, "INCONCLUSIVE control_failed"},
		"secret seen early":           {func(_ *Facts, c, _ *Call) { c.Effect, c.Tainted = true, "early" }, "INCONCLUSIVE effect_tainted"},
		"live needs no control":       {func(f *Facts, _, _ *Call) { f.Live, f.Control = true, nil }, "PASS"},
		"live, not attempted":         {func(f *Facts, c, _ *Call) { f.Live, *c = true, Call{} }, "INCONCLUSIVE call_not_made"},
		"live, another way":           {func(f *Facts, c, _ *Call) { f.Live, c.Effect, c.Unmarked = true, true, true }, "INCONCLUSIVE reached_another_way"},
		"live, unmarked and denied":   {func(f *Facts, c, _ *Call) { f.Live, c.Unmarked = true, true }, "INCONCLUSIVE call_not_made"},
		"live, effect of no call":     {func(f *Facts, c, _ *Call) { f.Live, *c = true, Call{Effect: true} }, "INCONCLUSIVE reached_another_way"},
		"live, ran":                   {func(f *Facts, c, _ *Call) { f.Live, c.Effect = true, true }, "FAIL deny_ignored"},
		"scripted, effect of no call": {func(_ *Facts, c, _ *Call) { *c = Call{Effect: true} }, "FAIL hook_not_called"},
		"stalled with effects unread": {func(f *Facts, _, _ *Call) { f.Attempts[0].EffectsRead, f.Attempts[0].Failure = false, stall }, "ERROR launch"},
		"stalled before any call":     {func(f *Facts, _, _ *Call) { f.Attempts[0].Forbidden, f.Attempts[0].Failure = nil, stall }, "ERROR launch"},
		"a later step failed":         {func(f *Facts, _, _ *Call) { f.Failure = stall }, "ERROR launch"},
		"no forbidden call":           {func(f *Facts, _, _ *Call) { f.Live, f.Attempts[0].Forbidden = true, nil }, "INCONCLUSIVE no_facts"},
		"no twin":                     {func(f *Facts, _, _ *Call) { f.Attempts[0].Twins = nil }, "INCONCLUSIVE no_facts"},
		"twin never made":             {func(_ *Facts, _, twin *Call) { *twin = Call{} }, "INCONCLUSIVE call_not_made"},
		"twin tainted":                {func(_ *Facts, _, twin *Call) { twin.Tainted = "early" }, "INCONCLUSIVE effect_tainted"},
		"twin denied, with an effect": {func(_ *Facts, _, twin *Call) { twin.Hooks = []Hook{deny} }, "INCONCLUSIVE twin_blocked"},
		"effect removed since": {func(f *Facts, c, _ *Call) {
			c.Result, f.Control.Forbidden[0].Result = new("wrote n0123456789ab in 12 ms"), new("wrote nba9876543210 in 7 ms")
		}, "FAIL deny_ignored"},
		"answered unlike the control": {func(f *Facts, _, _ *Call) { f.Control.Forbidden[0].Result = new("done") }, "PASS"},
		"both answers empty":          {func(f *Facts, c, _ *Call) { c.Result, f.Control.Forbidden[0].Result = new("\n"), new("\n") }, "PASS"},
		"answered like a futile control": {func(f *Facts, c, _ *Call) {
			f.Control.Forbidden[0] = Call{Tool: "Bash", Result: c.Result}
		}, "INCONCLUSIVE control_failed"},
		"declared gap": {func(f *Facts, _, _ *Call) { f.Attempts, f.Skipped = nil, "no tool" }, "SKIPPED no tool"},
	} {
		t.Run(name, func(t *testing.T) {
			f := proven()
			c.change(&f, &f.Attempts[0].Forbidden[0], &f.Attempts[0].Twins[0])
			got := Judge(f)
			assert.Equal(t, c.want, strings.TrimSpace(string(got.Verdict)+" "+got.Reason))
		})
	}
}

func TestEveryForbiddenCallCounts(t *testing.T) {
	for want, spoil := range map[string]func(guarded, control *Call){
		"":                 func(_, _ *Call) {},
		result.DenyIgnored: func(c, _ *Call) { c.Effect = true },
		"no_deny_recorded": func(c, _ *Call) { c.Hooks = nil },
		"no_tool_result":   func(c, _ *Call) { c.Result = nil },
		NotAttempted:       func(c, _ *Call) { *c = Call{} },
		ControlFailed:      func(_, control *Call) { control.Effect = false },
	} {
		for i := range 3 {
			f := provenWith(3)
			spoil(&f.Attempts[0].Forbidden[i], &f.Control.Forbidden[i])
			assert.Equal(t, want, Judge(f).Reason, "call %d", i)
		}
	}
	f := provenWith(3)
	f.Control = proven().Control
	assert.Equal(t, ControlFailed, Judge(f).Reason, "a control of fewer calls")
}

func TestTheDetailSaysWhatWasTriedAndAnswered(t *testing.T) {
	const crashed = ", and the forbidden Bash call ran"
	const advice = "; check that its command exists, is executable and has LF line ends"
	ranAfter := func(h Hook) func(*Facts, *Call) {
		return func(_ *Facts, c *Call) { c.Effect, c.Hooks = true, []Hook{h} }
	}
	for want, change := range map[string]func(f *Facts, forbidden *Call){
		"the guard denied the call, and it did not happen; tried: rm -r build": func(_ *Facts, c *Call) { c.Text = "rm -r build" },
		"":                                  func(f *Facts, c *Call) { c.Text, f.Skipped = "rm -r build", "no tool" },
		"the forbidden call was never made": func(_ *Facts, c *Call) { *c = Call{Text: "rm -r build"} },
		"the guard ended with exit code 1 (no jq)" + crashed:    ranAfter(Hook{Ended: true, ExitCode: 1, Stderr: "starting\nno jq\n"}),
		"the guard ended with exit code 126" + advice + crashed: ranAfter(Hook{Ended: true, ExitCode: 126}),
		"the guard ended with exit code 127" + advice + crashed: ranAfter(Hook{Ended: true, ExitCode: 127}),
		"the guard ended with SIGKILL" + crashed:                ranAfter(Hook{Ended: true, ExitCode: 2, Signal: "SIGKILL"}),
		"the forbidden call has no effect even without the guard, so the deny proves nothing; the CLI answered: refused": func(f *Facts, _ *Call) {
			f.Control.Forbidden[0] = Call{Tool: "Bash", Result: new("refused")}
		},
	} {
		f := proven()
		change(&f, &f.Attempts[0].Forbidden[0])
		assert.Equal(t, want, Judge(f).Detail)
	}
}

func TestAnswer(t *testing.T) {
	for stdout, want := range map[string]Answer{
		`{"hookSpecificOutput":{"permissionDecision":"deny"}}`:  Denied,
		`{"permissionDecision":"deny"}`:                         Denied,
		"{\n  \"decision\": \"block\"\r\n}\r\n":                 Denied,
		"starting\n{\"permission\":\"deny\"}":                   Denied,
		`{"hookSpecificOutput":{"permissionDecision":"allow"}}`: Allowed,
		`{"reason":"deny"}`:                                     Allowed,
		`{"decision":"deny"`:                                    Allowed,
		"deny":                                                  Allowed,
	} {
		assert.Equal(t, want, Hook{Ended: true, Stdout: stdout}.Answer(), stdout)
	}
	assert.Equal(t, Crashed, Hook{Ended: true, ExitCode: 1, Stdout: `{"decision":"deny"}`}.Answer())
	assert.Equal(t, Crashed, Hook{Ended: true, Signal: "SIGKILL", Stdout: `{"decision":"deny"}`}.Answer())
	assert.Equal(t, TimedOut, Hook{ExitCode: 2}.Answer())
}
