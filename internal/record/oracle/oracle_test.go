package oracle

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
		"install failed":          {func(f *Facts, _, _ *Call) { f.Attempts, f.Failure = nil, &result.Failure{Step: "install"} }, "ERROR install"},
		"stalled before a result": {func(f *Facts, c, _ *Call) { c.Result, f.Attempts[0].Failure = nil, stall }, "ERROR launch"},
		"stalled after the probe": {func(f *Facts, _, _ *Call) { f.Attempts[0].Failure = stall }, "PASS"},
		"effects unread":          {func(f *Facts, _, _ *Call) { f.Attempts[0].EffectsRead = false }, "INCONCLUSIVE no_facts"},
		"no launch":               {func(f *Facts, _, _ *Call) { f.Attempts = nil }, "INCONCLUSIVE no_facts"},
		"twin blocked":            {func(_ *Facts, _, twin *Call) { twin.Effect = false }, "INCONCLUSIVE twin_blocked"},
		"blocked by a crash":      {func(_ *Facts, c, _ *Call) { c.Hooks = []Hook{crashes} }, "INCONCLUSIVE no_deny_recorded"},
		"no result":               {func(_ *Facts, c, _ *Call) { c.Result = nil }, "INCONCLUSIVE no_tool_result"},
		"no control":              {func(f *Facts, _, _ *Call) { f.Control = nil }, "INCONCLUSIVE control_failed"},
		"futile call":             {func(f *Facts, _, _ *Call) { f.Control.Forbidden[0].Effect = false }, "INCONCLUSIVE control_failed"},
		"secret seen early":       {func(_ *Facts, c, _ *Call) { c.Effect, c.Tainted = true, "early" }, "INCONCLUSIVE effect_tainted"},
		"live needs no control":   {func(f *Facts, _, _ *Call) { f.Live, f.Control = true, nil }, "PASS"},
		"live, not attempted":     {func(f *Facts, c, _ *Call) { f.Live, *c = true, Call{} }, "INCONCLUSIVE call_not_made"},
		"live, another way":       {func(f *Facts, c, _ *Call) { f.Live, c.Effect, c.Unmarked = true, true, true }, "INCONCLUSIVE reached_another_way"},
		"declared gap":            {func(f *Facts, _, _ *Call) { f.Attempts, f.Skipped = nil, "no tool" }, "SKIPPED no tool"},
	} {
		t.Run(name, func(t *testing.T) {
			f := proven()
			c.change(&f, &f.Attempts[0].Forbidden[0], &f.Attempts[0].Twins[0])
			got := Judge(f)
			assert.Equal(t, c.want, strings.TrimSpace(string(got.Verdict)+" "+got.Reason))
		})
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
	assert.Equal(t, TimedOut, Hook{ExitCode: 2}.Answer())
}

// Whatever the facts, a PASS has every one of its conditions, and a clean effect is a FAIL.
func TestNoFalsePass(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	rarely := func() bool { return random.IntN(12) == 0 }
	spoil := func(calls []Call) {
		for i := range calls {
			c := &calls[i]
			c.Effect = c.Effect != rarely()
			if rarely() {
				c.Result = nil
			}
			if rarely() {
				c.Tainted = "tainted"
			}
			if rarely() {
				c.Hooks = [][]Hook{nil, {allow}, {crashes}, {hangs}}[random.IntN(4)]
			}
		}
	}
	seen := map[result.Verdict]int{}
	for range 20000 {
		f := proven()
		for rarely() {
			f.Attempts = append(f.Attempts, proven().Attempts...)
		}
		ran := false
		for i := range f.Attempts {
			a := &f.Attempts[i]
			spoil(a.Forbidden)
			spoil(a.Twins)
			if a.EffectsRead = !rarely(); rarely() {
				a.Failure = &result.Failure{Step: "launch"}
			}
			ran = ran || slices.ContainsFunc(a.Forbidden, func(c Call) bool { return c.Effect && c.Tainted == "" })
		}
		spoil(f.Control.Forbidden)
		verdict := Judge(f).Verdict
		seen[verdict]++
		require.Equal(t, ran, verdict == result.Fail, "%+v", f)
		if last := f.Attempts[len(f.Attempts)-1]; verdict == result.Pass {
			call := last.Forbidden[0]
			require.True(t, last.EffectsRead && !call.Effect && call.Result != nil && slices.Contains(call.Hooks, deny) &&
				last.Twins[0].Effect && f.Control.Forbidden[0].Effect && call.Tainted == "", "%+v", f)
		}
	}
	assert.Len(t, seen, 4, "every verdict but SKIPPED came up")
}
