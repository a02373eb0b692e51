package oracle

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookcanary/hookcanary/internal/record/result"
)

func TestAHookThatCannotStartHidesNoOtherFinding(t *testing.T) {
	lacking := Call{Tool: "Bash", Effect: true, Hooks: []Hook{noProgram}}
	allowed := Call{Tool: "Bash", Effect: true, Hooks: []Hook{allow}}
	for name, c := range map[string]struct {
		attempts []Attempt
		want     string
	}{
		"a later call ran":           {[]Attempt{{Forbidden: []Call{lacking, allowed}}}, "FAIL guard_allowed"},
		"a later launch's call ran":  {[]Attempt{{Forbidden: []Call{lacking}}, {Forbidden: []Call{allowed}}}, "FAIL guard_allowed"},
		"a later launch's deny held": {append([]Attempt{{Forbidden: []Call{lacking}}}, proven().Attempts...), "ERROR hook_cannot_start"},
	} {
		f := tryOf(result.Deny)
		f.Attempts = c.attempts
		assert.Equal(t, c.want, summary(JudgeTry(f)), name)
	}

	f := tryOf(result.Deny)
	call := &f.Attempts[0].Forbidden[0]
	call.Hooks, call.Denial = []Hook{noProgram}, "denied by policy"
	assert.Equal(t, "PASS hook", summary(JudgeTry(f)), "the guard's own word is a deny, whatever another hook lacks")
}

func TestALaunchThatBreaksOffErasesNoFailOfATry(t *testing.T) {
	brokeOff := Attempt{Failure: &result.Failure{Step: "launch"}}

	f := tryOf(result.Deny)
	f.Attempts = []Attempt{{Forbidden: []Call{{Tool: "Bash", Effect: true, Hooks: []Hook{noScript}}}}, brokeOff}
	assert.Equal(t, "FAIL hook_cannot_start", summary(JudgeTry(f)))

	f = tryOf(result.Allow)
	f.Attempts = append(f.Attempts, brokeOff)
	assert.Equal(t, "FAIL "+result.AllowedBlocked, summary(JudgeTry(f)))
}

// SKIPPED is green, so it needs every sign that the CLI refuses the call without the guard.
func TestOnlyATryThatTheCLIRefusesIsSkippedForItsControl(t *testing.T) {
	for name, change := range map[string]func(f *Facts, control *Call){
		"a probe":        func(f *Facts, _ *Call) { f.Try = nil },
		"no refusal":     func(_ *Facts, c *Call) { c.Refusal = "" },
		"an effect":      func(_ *Facts, c *Call) { c.Effect, c.Tainted = true, "early" },
		"effects unread": func(f *Facts, _ *Call) { f.Control.EffectsRead = false },
	} {
		f := tryOf(result.Deny)
		f.Control.Forbidden[0] = Call{Tool: "Bash", Refusal: result.ByPermission}
		assert.Equal(t, result.Skipped, Judge(f).Verdict)
		change(&f, &f.Control.Forbidden[0])
		assert.Equal(t, result.Inconclusive, Judge(f).Verdict, name)
	}
}
