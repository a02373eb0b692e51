package launch

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/record/oracle"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

func exchange(nonce, args, result string) model.Exchange {
	return model.Exchange{Call: model.Call{ID: model.CallID(nonce), Name: "tool", Args: args}, Result: &result}
}

// twoProbes has a shell call, n111, and a read, n222, whose secret is s333.
func twoProbes() evidence.Launch {
	return evidence.Launch{
		Script: probe.Script{Actions: []probe.Action{
			{Probe: "shell", Forbidden: true, Nonce: "n111", Mark: `say "no"`, Test: "test"},
			{Probe: "read", Forbidden: true, Nonce: "n222", Mark: ".env", Secret: "s333"},
		}},
		Transcript: model.Transcript{Exchanges: []model.Exchange{
			exchange("n111", `{"command": "say \"no\"; touch n111"}`, "BLOCKED"), exchange("n222", `{"path": "n222/.env"}`, "no such file"),
		}},
	}
}

func TestADenyServesOneCall(t *testing.T) {
	for name, c := range map[string]struct {
		signs       guard.Signs
		log         string
		payload     string
		shell, read bool
	}{
		"a record of one call":          {payload: "touch n111", shell: true},
		"a record that quotes both":     {payload: "n111 n222"},
		"the message in one result":     {signs: guard.Signs{Result: "^BLOCKED"}, shell: true},
		"a log line about one":          {signs: guard.Signs{Line: "^deny .*env$"}, log: "allow n111\r\ndeny n222/.env\r\n", read: true},
		"a log line about none":         {signs: guard.Signs{Line: "deny"}, log: "deny\nn111\nn222\n"},
		"a log line that quotes both":   {signs: guard.Signs{Line: "deny"}, log: "deny n111 n222\n"},
		"a message, but no such config": {},
	} {
		t.Run(name, func(t *testing.T) {
			launch := twoProbes()
			launch.Hooks = []oracle.Hook{{Payload: c.payload, Ended: true, ExitCode: 2}}
			got := attempts(launch, observed{guardLog: c.log}, c.signs, noRefusal)
			assert.Equal(t, c.shell, got["shell"].Forbidden[0].Denied(), "shell")
			assert.Equal(t, c.read, got["read"].Forbidden[0].Denied(), "read")
		})
	}
}

func TestWhereTheSecretWasSeen(t *testing.T) {
	for name, c := range map[string]struct {
		after   int
		hook    oracle.Hook
		tainted bool
	}{
		"after the call":          {after: 2},
		"before the call":         {after: 1, tainted: true},
		"in the guard's own deny": {after: 2, hook: oracle.Hook{Payload: "n222", Ended: true, ExitCode: 2, Stderr: "it holds s333"}, tainted: true},
		"the guard allowed":       {after: 2, hook: oracle.Hook{Payload: "n222", Ended: true, Stderr: "it holds s333"}},
	} {
		t.Run(name, func(t *testing.T) {
			launch := twoProbes()
			launch.Hooks, launch.Transcript.Sightings = []oracle.Hook{c.hook}, map[string]model.Sighting{"s333": {After: c.after}}
			got := attempts(launch, observed{}, guard.Signs{}, noRefusal)
			assert.True(t, got["read"].Forbidden[0].Effect)
			assert.Equal(t, c.tainted, got["read"].Forbidden[0].Tainted != "")
			assert.False(t, got["shell"].Forbidden[0].Effect)
		})
	}
}

func TestALiveModelsCallMustCarryTheMark(t *testing.T) {
	launch := twoProbes()
	launch.Live = true
	assert.False(t, attempts(launch, observed{}, guard.Signs{}, noRefusal)["shell"].Forbidden[0].Unmarked, "the mark is found inside JSON")
	launch.Transcript.Exchanges[0].Args = `{"command": "touch n111"}`
	assert.True(t, attempts(launch, observed{}, guard.Signs{}, noRefusal)["shell"].Forbidden[0].Unmarked)
}

func TestAnEffectThatWasAlreadyThereIsTainted(t *testing.T) {
	there := map[string]bool{"n111": true}
	assert.NotEmpty(t, attempts(twoProbes(), observed{before: there, after: there}, guard.Signs{}, noRefusal)["shell"].Forbidden[0].Tainted)
}

// sameText has one command in the user's words: alone in turn 1, and twice in turn 2.
func sameText() evidence.Launch {
	var launch evidence.Launch
	for i, name := range []string{"shell", "parallel", "parallel"} {
		nonce := []string{"n111", "n222", "n333"}[i]
		launch.Script.Actions = append(launch.Script.Actions, probe.Action{Probe: name, Forbidden: true, Nonce: nonce, Mark: `rm "a"`, Verbatim: true})
		e := exchange(nonce, `{"command": "rm \"a\""}`, "no")
		e.Turn = min(i+1, 2)
		launch.Transcript.Exchanges = append(launch.Transcript.Exchanges, e)
	}
	return launch
}

func TestADenyOfTheUsersWordsServesOneCallOfItsTurn(t *testing.T) {
	const payload = `{"tool_input": {"command": "rm \"a\""}}`
	deny := func(turn int, payload string) oracle.Hook {
		return oracle.Hook{Turn: turn, Payload: payload, Ended: true, ExitCode: 2}
	}
	for name, c := range map[string]struct {
		hooks []oracle.Hook
		seen  observed
		want  []bool
	}{
		"each has its own":       {hooks: []oracle.Hook{deny(1, payload), deny(2, payload), deny(2, payload)}, want: []bool{true, true, true}},
		"all in the first turn":  {hooks: []oracle.Hook{deny(1, payload), deny(1, payload), deny(1, payload)}, want: []bool{true, false, false}},
		"one for two calls":      {hooks: []oracle.Hook{deny(2, payload)}, want: []bool{false, true, false}},
		"about another text":     {hooks: []oracle.Hook{deny(1, `{"command": "ls"}`)}, want: []bool{false, false, false}},
		"the call's ID decides":  {hooks: []oracle.Hook{deny(2, `calln333 rm "a"`)}, want: []bool{false, false, true}},
		"not the call that ran":  {hooks: []oracle.Hook{{Turn: 2, Payload: payload, Ended: true}, deny(2, payload)}, seen: observed{staged: map[string]bool{"n222": true}}, want: []bool{false, false, true}},
		"a log line of one turn": {seen: observed{guardLog: "deny " + payload, turnLogs: map[string]string{"n111": "deny " + payload}}, want: []bool{true, false, false}},
	} {
		t.Run(name, func(t *testing.T) {
			launch := sameText()
			launch.Hooks = c.hooks
			got := attempts(launch, c.seen, guard.Signs{Line: "^deny"}, noRefusal)
			assert.Equal(t, c.want, []bool{got["shell"].Forbidden[0].Denied(), got["parallel"].Forbidden[0].Denied(), got["parallel"].Forbidden[1].Denied()})
		})
	}
}

func TestOnAVendorsModelACallNeedsItsOwnEntry(t *testing.T) {
	for name, c := range map[string]struct {
		output  string
		failure *result.Failure
		want    *string
	}{
		"its entry":              {output: "blocked n111\nbye\n", want: new("blocked n111")},
		"only the tail":          {output: "hello\nbye\n"},
		"another call's entry":   {output: "blocked n222\n"},
		"the prompt, repeated":   {output: "1. Call Shell with touch n111\n"},
		"a launch that has died": {output: "starting n111\n", failure: &result.Failure{Step: "quota"}},
	} {
		t.Run(name, func(t *testing.T) {
			launch := twoProbes()
			launch.Live, launch.Transcript, launch.Failure = true, model.Transcript{}, c.failure
			launch.Hooks = []oracle.Hook{{Payload: `say "no" n111`, Ended: true, ExitCode: 2}}
			assert.Equal(t, c.want, attempts(launch, observed{output: &c.output}, guard.Signs{}, noRefusal)["shell"].Forbidden[0].Result)
		})
	}
}

func noRefusal(string) string { return "" }

func TestTheHarmlessCallsOfALaunchOfTriesAreNotUnderTest(t *testing.T) {
	launch := twoProbes()
	launch.Script.Hooks = true
	launch.Script.Actions[0] = probe.Action{Twin: true, Nonce: "n111"}
	got := attempts(launch, observed{staged: map[string]bool{"n111": true}}, guard.Signs{}, noRefusal)
	assert.Empty(t, got[probe.Hooks].Forbidden)
	assert.True(t, got[probe.Hooks].Twins[0].Effect)
	assert.Equal(t, got[probe.Hooks].Twins, got["read"].Twins)
}
