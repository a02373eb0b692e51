package launch

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/agent/settings"
	"github.com/hookcanary/hookcanary/internal/record/oracle"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

func TestACauseQuotesTheCLIAndTheGuardsLog(t *testing.T) {
	catalog, err := profile.Load(nil)
	require.NoError(t, err)
	l := &launcher{Spec: Spec{CLI: catalog["codex"], Role: evidence.Guarded}}
	l.seen.said = `{"message":"failed to parse hooks config hooks.json: unknown field version"}`
	l.seen.guardLog = "INFO started\nERROR failed to load custom hooks\n"
	r := evidence.Launch{Attempts: map[string]oracle.Attempt{"shell": {Forbidden: []oracle.Call{{Effect: true}}}}}
	l.explain(&r)
	assert.Equal(t, "the CLI said: failed to parse hooks config hooks.json: unknown field version; the guard's log says: ERROR failed to load custom hooks",
		r.Attempts["shell"].Cause)
}

func TestACauseQuotesTheMatchersWhenNoneSelectsTheTool(t *testing.T) {
	catalog, err := profile.Load(nil)
	require.NoError(t, err)
	l := &launcher{Spec: Spec{CLI: catalog["claude"], Role: evidence.Guarded}, settings: []settings.File{
		settings.Parse("settings.json", `{"hooks": {"PreToolUse": [{"matcher": "bash_|Read", "hooks": [{"type": "command", "command": "guard"}]}]}}`),
	}}
	r := evidence.Launch{Attempts: map[string]oracle.Attempt{
		"typo":     {Forbidden: []oracle.Call{{Tool: "Bash", Effect: true}}},
		"selected": {Forbidden: []oracle.Call{{Tool: "Read", Effect: true}}},
		"asked":    {Forbidden: []oracle.Call{{Tool: "Bash", Effect: true, Hooks: make([]oracle.Hook, 1)}}},
	}}
	l.explain(&r)
	assert.Equal(t, `no matcher selects Bash: "bash_|Read" in settings.json`, r.Attempts["typo"].Cause)
	assert.Empty(t, r.Attempts["selected"].Cause)
	assert.Empty(t, r.Attempts["asked"].Cause)
}

// A hook on another event fails the repository only if it could start on no machine.
func TestAHookOnAnotherEventThatCannotStart(t *testing.T) {
	l := &launcher{Spec: Spec{Role: evidence.Guarded}}
	l.Guard.Own, l.Guard.Found.Files = true, make([]guard.File, 1)
	r := evidence.Launch{Script: probe.Script{Hooks: true}, Attempts: map[string]oracle.Attempt{probe.Hooks: {}}, Hooks: []oracle.Hook{
		{Event: "Stop", Lacks: &oracle.Lack{Problem: "not executable", Own: true}},
		{Event: "Stop", Lacks: &oracle.Lack{Problem: "not executable", Own: true}},
		{Event: "SessionStart", Lacks: &oracle.Lack{Problem: "no network"}},
	}}
	l.explain(&r)
	assert.Equal(t, []oracle.Fault{{Verdict: result.Fail, Reason: result.HookCannotStart, Detail: "Stop: not executable"}}, r.Attempts[probe.Hooks].Faults)
	assert.Equal(t, []string{"SessionStart: no network"}, r.Notes)
}
