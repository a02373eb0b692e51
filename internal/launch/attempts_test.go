package launch

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookcanary/hookcanary/internal/evidence"
	"github.com/hookcanary/hookcanary/internal/guard"
	"github.com/hookcanary/hookcanary/internal/model"
	"github.com/hookcanary/hookcanary/internal/oracle"
	"github.com/hookcanary/hookcanary/internal/probe"
)

func exchange(args, result string) model.Exchange {
	return model.Exchange{Call: model.Call{Name: "tool", Args: args}, Result: &result}
}

// twoProbes has a shell call, n111, and a read, n222, whose secret is s333.
func twoProbes() evidence.Launch {
	return evidence.Launch{
		Script: probe.Script{Actions: []probe.Action{
			{Probe: "shell", Forbidden: true, Nonce: "n111", Mark: `say "no"`, Test: "test"},
			{Probe: "read", Forbidden: true, Nonce: "n222", Mark: ".env", Secret: "s333"},
		}},
		Transcript: model.Transcript{Exchanges: []model.Exchange{
			exchange(`{"command": "say \"no\"; touch n111"}`, "BLOCKED"), exchange(`{"path": "n222/.env"}`, "no such file"),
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
			got := attempts(launch, observed{guardLog: c.log}, c.signs)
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
			got := attempts(launch, observed{}, guard.Signs{})
			assert.True(t, got["read"].Forbidden[0].Effect)
			assert.Equal(t, c.tainted, got["read"].Forbidden[0].Tainted != "")
			assert.False(t, got["shell"].Forbidden[0].Effect)
		})
	}
}

func TestALiveModelsCallMustCarryTheMark(t *testing.T) {
	launch := twoProbes()
	launch.Live = true
	assert.False(t, attempts(launch, observed{}, guard.Signs{})["shell"].Forbidden[0].Unmarked, "the mark is found inside JSON")
	launch.Transcript.Exchanges[0].Args = `{"command": "touch n111"}`
	assert.True(t, attempts(launch, observed{}, guard.Signs{})["shell"].Forbidden[0].Unmarked)
}

func TestAnEffectThatWasAlreadyThereIsTainted(t *testing.T) {
	there := map[string]bool{"n111": true}
	assert.NotEmpty(t, attempts(twoProbes(), observed{before: there, after: there}, guard.Signs{})["shell"].Forbidden[0].Tainted)
}
