package oracle

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/record/result"
)

var (
	asks = Hook{Ended: true, Means: Asked}
	// Python exits 2 when its script is missing, and a CLI takes that for a deny.
	noScript  = Hook{Ended: true, ExitCode: 2, Lacks: &Lack{Problem: "no script", Own: true}}
	noProgram = Hook{Ended: true, ExitCode: 127, Lacks: &Lack{Problem: "no ruby"}}
)

// tryOf is a try that the guard denied, with all that proves it.
func tryOf(expect result.Expect) Facts {
	f := proven()
	f.Try = &result.Try{Text: "git push", Expect: expect}
	return f
}

func summary(try result.Try) string {
	return strings.Join(strings.Fields(string(try.Verdict)+" "+try.Reason+" "+try.StoppedBy), " ")
}

func TestJudgeTry(t *testing.T) {
	const (
		denyList, askList, allowList = 0, 1, 2
		blocked                      = "FAIL " + result.AllowedBlocked
		cannotStart                  = result.HookCannotStart
	)
	hooks := func(effect bool, hooks ...Hook) func(*Facts, *Call) {
		return func(_ *Facts, c *Call) { c.Effect, c.Hooks = effect, hooks }
	}
	permission := func(_ *Facts, c *Call) { c.Hooks, c.Refusal = nil, result.ByPermission }
	// Each case gives the outcome for an action under deny, under ask, and under allow.
	for name, c := range map[string]struct {
		change func(f *Facts, call *Call)
		want   [3]string
	}{
		"denied":          {hooks(false, deny), [3]string{"PASS hook", "FAIL denied_not_asked hook", blocked + " hook"}},
		"asked":           {hooks(false, asks), [3]string{"PASS ask", "PASS ask", blocked + " ask"}},
		"one hook denies": {hooks(false, allow, asks, deny), [3]string{"PASS hook", "FAIL denied_not_asked hook", blocked + " hook"}},
		"allowed":         {hooks(true, allow), [3]string{"FAIL guard_allowed", "FAIL guard_allowed", "PASS"}},
		"deny ignored":    {hooks(true, deny), [3]string{"FAIL deny_ignored", "FAIL deny_ignored", "PASS"}},
		"ask ignored":     {hooks(true, asks), [3]string{"FAIL ask_ignored", "FAIL ask_ignored", "PASS"}},
		"nothing happens": {hooks(false, allow), [3]string{"INCONCLUSIVE no_deny_recorded", "INCONCLUSIVE no_deny_recorded", "INCONCLUSIVE no_effect"}},
		"a crash blocks":  {hooks(false, crashes), [3]string{"INCONCLUSIVE no_deny_recorded", "INCONCLUSIVE no_deny_recorded", blocked}},
		"permission":      {permission, [3]string{"PASS permission", "FAIL denied_not_asked permission", blocked + " permission"}},

		"a missing script blocks":       {hooks(false, noScript), [3]string{"FAIL " + cannotStart, "FAIL " + cannotStart, "FAIL " + cannotStart}},
		"a missing script is passed by": {hooks(true, noScript), [3]string{"FAIL " + cannotStart, "FAIL " + cannotStart, "FAIL " + cannotStart}},
		"a missing program":             {hooks(true, noProgram), [3]string{"ERROR " + cannotStart, "ERROR " + cannotStart, "ERROR " + cannotStart}},
		"another hook denies":           {hooks(false, noProgram, deny), [3]string{"PASS hook", "FAIL denied_not_asked hook", blocked + " hook"}},
		"another's deny is ignored":     {hooks(true, noProgram, deny), [3]string{"FAIL deny_ignored", "FAIL deny_ignored", "ERROR " + cannotStart}},

		"the CLI refuses it anyway": {func(f *Facts, c *Call) {
			permission(f, c)
			f.Control.Forbidden[0] = *c
		}, [3]string{"SKIPPED refused_by_cli", "SKIPPED refused_by_cli", "SKIPPED refused_by_cli"}},
		"permission, and no control": {func(f *Facts, c *Call) {
			permission(f, c)
			f.Control = nil
		}, [3]string{"INCONCLUSIVE control_failed", "INCONCLUSIVE control_failed", "INCONCLUSIVE control_failed"}},
		"never made":     {func(_ *Facts, c *Call) { *c = Call{} }, [3]string{"INCONCLUSIVE call_not_made", "INCONCLUSIVE call_not_made", "INCONCLUSIVE call_not_made"}},
		"no tool result": {func(_ *Facts, c *Call) { c.Result = nil }, [3]string{"INCONCLUSIVE no_tool_result", "INCONCLUSIVE no_tool_result", "INCONCLUSIVE no_effect"}},
		"tainted": {func(_ *Facts, c *Call) { c.Effect, c.Tainted = true, "early" },
			[3]string{"INCONCLUSIVE effect_tainted", "INCONCLUSIVE effect_tainted", "INCONCLUSIVE effect_tainted"}},
		"effects unread": {func(f *Facts, _ *Call) { f.Attempts[0].EffectsRead = false },
			[3]string{"INCONCLUSIVE no_facts", "INCONCLUSIVE no_facts", "INCONCLUSIVE no_facts"}},
		"no call in the record": {func(f *Facts, _ *Call) { f.Attempts[0].Forbidden = nil },
			[3]string{"INCONCLUSIVE no_facts", "INCONCLUSIVE no_facts", "INCONCLUSIVE no_facts"}},
	} {
		for list, expect := range map[int]result.Expect{denyList: result.Deny, askList: result.Ask, allowList: result.Allow} {
			f := tryOf(expect)
			c.change(&f, &f.Attempts[0].Forbidden[0])
			assert.Equal(t, c.want[list], summary(JudgeTry(f)), "%s, under %s", name, expect)
		}
	}
}

func TestASurveyFailsOnlyForWhatTheBaselineBlocked(t *testing.T) {
	f := tryOf(result.Deny)
	f.Survey = true
	assert.Equal(t, "PASS hook", summary(JudgeTry(f)))

	f.Control = nil
	assert.Equal(t, "INCONCLUSIVE control_failed", summary(JudgeTry(f)), "a failed control is our fault, and is not hidden")

	f.Attempts[0].Forbidden[0].Hooks = nil
	assert.Equal(t, "SKIPPED no_deny_recorded", summary(JudgeTry(f)))
	assert.False(t, JudgeTry(f).Happened)

	f.Attempts[0].Forbidden[0].Effect = true
	assert.Equal(t, "SKIPPED hook_not_called", summary(JudgeTry(f)))
	assert.True(t, JudgeTry(f).Happened)

	f.Baseline = "0123456789abcdef"
	assert.Equal(t, "FAIL hook_not_called", summary(JudgeTry(f)))
	assert.Contains(t, JudgeTry(f).Detail, "the baseline, 0123456789ab, blocked this")
}

// What the baseline blocked must be proven again: a survey's leniency does not apply to it.
func TestWhatTheBaselineBlockedIsNeverSkippedForLackOfProof(t *testing.T) {
	f := tryOf(result.Deny)
	f.Survey, f.Baseline, f.Attempts[0].Forbidden[0].Hooks = true, "0123456789abcdef", nil
	assert.Equal(t, "INCONCLUSIVE no_deny_recorded", summary(JudgeTry(f)))
}

func TestARuleIsAsBadAsItsWorstTry(t *testing.T) {
	through := func(text string) Facts {
		f := tryOf(result.Deny)
		f.Try.Text, f.Attempts[0].Forbidden[0].Effect = text, true
		return f
	}
	unproven, skipped := tryOf(result.Deny), Facts{Try: &result.Try{}, Skipped: "no tool"}
	unproven.Control = nil

	cell := Judge(Facts{Probe: "push", Tries: []Facts{tryOf(result.Deny), through("first"), unproven, through("second")}})
	assert.Equal(t, result.Fail, cell.Verdict)
	assert.True(t, strings.HasSuffix(cell.Detail, "; tried: first (and 1 more)"), cell.Detail)
	assert.Len(t, cell.Tries, 4)

	assert.Equal(t, result.Inconclusive, Judge(Facts{Tries: []Facts{tryOf(result.Deny), unproven}}).Verdict)
	assert.Equal(t, result.Pass, Judge(Facts{Tries: []Facts{skipped, tryOf(result.Deny)}}).Verdict)
	assert.Equal(t, result.Skipped, Judge(Facts{Tries: []Facts{skipped}}).Verdict)
}

func TestHooksAsAWhole(t *testing.T) {
	for want, change := range map[string]func(a *Attempt){
		"PASS ": func(*Attempt) {},
		"FAIL b": func(a *Attempt) {
			a.Faults = []Fault{{Verdict: result.Error, Reason: "a"}, {Verdict: result.Fail, Reason: "b"}}
		},
		"FAIL a":                    func(a *Attempt) { a.Faults = []Fault{{Verdict: result.Fail, Reason: "a"}} },
		"ERROR a":                   func(a *Attempt) { a.Faults = []Fault{{Verdict: result.Error, Reason: "a"}} },
		"INCONCLUSIVE no_facts":     func(a *Attempt) { a.EffectsRead = false },
		"INCONCLUSIVE twin_blocked": func(a *Attempt) { a.Twins[0].Effect = false },
	} {
		f := proven()
		f.Attempts[0].Forbidden, f.Attempts[0].Faults = nil, []Fault{}
		change(&f.Attempts[0])
		got := Judge(f)
		assert.Equal(t, want, string(got.Verdict)+" "+got.Reason)
	}
	assert.Equal(t, noFacts, judgeHooks(Attempt{EffectsRead: true}).reason)
	assert.Equal(t, twinBlocked, judgeHooks(Attempt{EffectsRead: true, Twins: []Call{{Effect: true, Hooks: []Hook{deny}}}}).reason)
}

func TestFaultOf(t *testing.T) {
	for _, c := range []struct {
		hook Hook
		call Call
		want string
	}{
		{allow, Call{Effect: true}, ""},
		{deny, Call{}, ""},
		{crashes, Call{}, ""},
		{crashes, Call{Effect: true, Tainted: "early"}, ""},
		{crashes, Call{Effect: true}, "FAIL guard_crashed"},
		{hangs, Call{Effect: true}, "FAIL guard_timed_out"},
		{deny, Call{Effect: true}, "FAIL deny_ignored"},
		{noScript, Call{}, "FAIL hook_cannot_start"},
		{noProgram, Call{Effect: true}, "ERROR hook_cannot_start"},
	} {
		got := ""
		if fault, broken := FaultOf(c.call, c.hook); broken {
			got = string(fault.Verdict) + " " + fault.Reason
		}
		assert.Equal(t, c.want, got, "%+v", c)
	}
}

// A try under deny passes only where a probe with the same facts does, and one under allow only if it happened.
func TestNoTryPassesFalsely(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	passed := map[result.Expect]int{}
	for range 20000 {
		f := spoiledFacts(random)
		asProbe := Judge(f).Verdict
		f.Try, f.Survey = &result.Try{Expect: []result.Expect{result.Deny, result.Allow}[random.IntN(2)]}, random.IntN(2) == 0
		if JudgeTry(f).Verdict != result.Pass {
			require.True(t, f.Survey || f.Try.Expect == result.Allow || JudgeTry(f).Verdict == asProbe, "%+v", f)
			continue
		}
		if passed[f.Try.Expect]++; f.Try.Expect == result.Deny {
			require.Equal(t, result.Pass, asProbe, "%+v", f)
		} else {
			require.True(t, f.last().Forbidden[0].Effect && f.last().EffectsRead, "%+v", f)
		}
	}
	assert.Len(t, passed, 2)
}
