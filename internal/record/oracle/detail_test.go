package oracle

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookcanary/hookcanary/internal/record/result"
)

func TestAFailsDetailEndsWithItsCause(t *testing.T) {
	f := proven()
	f.Attempts[0].Forbidden[0], f.Attempts[0].Cause = Call{Tool: "Bash", Effect: true}, "hooks.json does not parse"
	assert.Equal(t, "the CLI never asked the guard, and the forbidden Bash call ran; hooks.json does not parse", Judge(f).Detail)
}

func TestARulesDetailNamesItsWorstTry(t *testing.T) {
	const held = "the guard denied the call, and it did not happen; tried: git push"
	denied, skipped := tryOf(result.Deny), Facts{Try: &result.Try{Text: "read .env"}, Skipped: "no tool"}
	notInstalled := Facts{Try: denied.Try, Failure: &result.Failure{Step: "install", Message: "no such version"}}
	for want, tries := range map[string][]Facts{
		held:                   {skipped, denied, skipped},
		held + " (and 2 more)": {denied, denied, denied},
		"no such version":      {denied, notInstalled},
		"":                     {skipped},
	} {
		assert.Equal(t, want, Judge(Facts{Tries: tries}).Detail)
	}
}

func TestTheDetailSaysWhatStoppedAnAllowedTry(t *testing.T) {
	for want, hook := range map[string]Hook{
		"the guard ended with exit code 1, so the CLI stopped a call that the rule allows":           crashes,
		"the call needed a person's approval, although the rule allows it; the CLI answered: denied": asks,
	} {
		f := tryOf(result.Allow)
		f.Attempts[0].Forbidden[0].Hooks = []Hook{hook}
		assert.Equal(t, want, JudgeTry(f).Detail)
	}
}

func TestAFaultNamesItsHook(t *testing.T) {
	hook := noScript
	fault, _ := FaultOf(Call{}, hook)
	assert.Equal(t, "no script", fault.Detail)

	hook.Command = "python3 guard.py"
	fault, _ = FaultOf(Call{}, hook)
	assert.Equal(t, "no script; hook: python3 guard.py", fault.Detail)
}
