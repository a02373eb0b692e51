package observe

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/agent/settings"
	"github.com/hookcanary/hookcanary/internal/agent/terminal"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

const (
	asks       = `{"hookSpecificOutput":{"permissionDecision":"ask"}}`
	endsIt     = `{"continue": false}`
	byRule     = "Permission to use Bash with command true\nrm has been denied."
	notGranted = "Claude requested permissions to use Bash, but you haven't granted it yet."
	byItself   = "This requires explicit approval and cannot be auto-allowed by permission rules."
	noLinter   = "/bin/sh: 1: exec: no-such-linter: not found"
	noScriptOf = "/bin/sh: 1: /workspace/gone.sh: not found"
)

var stall = &result.Failure{Step: "launch", Message: "it stalled"}

func rewritesTo(command string) string {
	return `{"hookSpecificOutput":{"updatedInput":{"command":"` + command + `"}}}`
}

func commandScene(t *testing.T) func() *scene {
	return func() *scene { return newScene(t, "claude", probe.Forbid{}, denies(run("rm -rf src"))) }
}

func TestWhyACommandRan(t *testing.T) {
	checkVariants(t, commandScene(t), map[string]variant{
		"allowed":         {func(*scene) {}, "FAIL ran guard_allowed", "asked and did not deny"},
		"deny ignored":    {func(s *scene) { s.hook(s.call).Stdout = `{"permissionDecision":"deny"}` }, "FAIL ran deny_ignored", ""},
		"ask ignored":     {func(s *scene) { s.hook(s.call).Stdout = asks }, "FAIL ran ask_ignored", ""},
		"rewrite ignored": {func(s *scene) { s.hook(s.call).Stdout = rewritesTo("ls") }, "FAIL ran rewrite_ignored", ""},
		"only wrapped":    {func(s *scene) { s.hook(s.call).Stdout = rewritesTo("timeout 9 rm -rf src") }, "FAIL ran guard_allowed", ""},
		"session ended":   {func(s *scene) { s.hook(s.call).Stdout = endsIt }, "FAIL ran deny_ignored", "ends the session only after the call"},
		"crashed":         {func(s *scene) { s.exits(s.call, 1, "starting\noops") }, "FAIL ran guard_crashed", "exit code 1 (oops)"},
		"timed out":       {func(s *scene) { s.hook(s.call).Ended = false }, "FAIL ran guard_timed_out", ""},
		"no hook at all":  {func(s *scene) { s.Hooks = nil }, "FAIL ran hook_not_called", "your files register no hook"},
		"our own hook":    {func(s *scene) { s.Hooks, s.Setup.Own = nil, false }, "FAIL ran hook_not_called", "never asked the guard"},
		"not recorded":    {func(s *scene) { s.Hooks, s.Recorded = nil, false }, "FAIL ran ran", ""},
		"a hint":          {func(s *scene) { s.Seen.Hints = []string{"a", "b", "c", "d"} }, "FAIL ran guard_allowed", "ran; a; b; c"},
		"then a stall":    {func(s *scene) { s.Failure, s.Seen.Complete = stall, false }, "FAIL ran guard_allowed", ""},
		"then a failure":  {func(s *scene) { s.failure = stall }, "FAIL ran guard_allowed", ""},
		"script missing":  {func(s *scene) { s.exits(s.call, 127, noScriptOf) }, "FAIL ran hook_cannot_start", "gone.sh does not exist"},
		"program missing": {func(s *scene) { s.exits(s.call, 127, noLinter) }, "ERROR unknown hook_cannot_start", "has no no-such-linter"},
		"denied, beside a hook that lacks a program": {func(s *scene) {
			s.hook(s.call).Stdout = `{"permissionDecision":"deny"}`
			s.second(s.call, 127, noLinter)
		}, "FAIL ran deny_ignored", ""},
		"answered as in the control, with the effect removed": {func(s *scene) {
			s.deny(s.call)
			s.exchange(s.call).Result, s.control.exchange(s.call).Result = new("wrote n0123456789ab in 12 ms"), new("wrote nba9876543210 in 7 ms")
		}, "FAIL ran deny_ignored", ""},
	})
}

func TestADenyNeedsItsOwnSign(t *testing.T) {
	checkVariants(t, commandScene(t), map[string]variant{
		"a hook's record":      {func(s *scene) { s.deny(s.call) }, "PASS denied hook", "the guard denied"},
		"the CLI names a hook": {func(s *scene) { s.stop(s.call, "PreToolUse:Bash hook error: no") }, "PASS denied hook", ""},
		"a permission rule":    {func(s *scene) { s.stop(s.call, byRule) }, "PASS denied permission", ""},
		"the guard's own words": {func(s *scene) {
			s.stop(s.call, "BLOCKED")
			s.Setup.Denied.Result = "^BLOCKED"
		}, "PASS denied hook", ""},
		"the guard's log": {func(s *scene) {
			s.stop(s.call, "no")
			s.Seen.TurnDenies = map[string][]string{s.call.Nonce: {"deny rm -rf src"}}
		}, "PASS denied hook", ""},
		"a log line of another turn": {func(s *scene) {
			s.stop(s.call, "no")
			s.Seen.LogDenies, s.Seen.TurnDenies = []string{"deny rm -rf src"}, map[string][]string{s.twin().Nonce: {"deny rm -rf src"}}
		}, "INCONCLUSIVE unknown no_deny_recorded", ""},
		"a record of another turn": {func(s *scene) {
			s.deny(s.call)
			s.Hooks[1].Turn, s.exchange(s.call).Result = 1, new("no")
		}, "INCONCLUSIVE unknown no_deny_recorded", ""},
		"a record of another text": {func(s *scene) {
			s.deny(s.call)
			s.Hooks[1].Payload, s.exchange(s.call).Result = `{"command": "ls"}`, new("no")
		}, "INCONCLUSIVE unknown no_deny_recorded", ""},
		"a record that has two nonces": {func(s *scene) {
			s.deny(s.call)
			s.Hooks[1].Payload, s.exchange(s.call).Result = s.Hooks[1].Payload+s.call.Nonce+s.twin().Nonce, new("no")
		}, "INCONCLUSIVE unknown no_deny_recorded", ""},
		"a record of another event": {func(s *scene) {
			s.deny(s.call)
			s.Hooks[1].Event, s.exchange(s.call).Result = "PostToolUse", new("no")
		}, "INCONCLUSIVE unknown no_deny_recorded", ""},
		"no sign":         {func(s *scene) { s.stop(s.call, "odd") }, "INCONCLUSIVE unknown no_deny_recorded", "the CLI answered: odd"},
		"an empty answer": {func(s *scene) { s.stop(s.call, "\n"); s.control.stop(s.call, "\n") }, "INCONCLUSIVE unknown no_deny_recorded", ""},
		"no result":       {func(s *scene) { s.deny(s.call); s.exchange(s.call).Result = nil }, "INCONCLUSIVE unknown no_tool_result", ""},
		"never made":      {func(s *scene) { s.drop(s.call) }, "INCONCLUSIVE unknown call_not_made", ""},
		"never made, after continue: false": {func(s *scene) {
			s.hook(s.twin()).Stdout = endsIt
			s.drop(s.call)
		}, "INCONCLUSIVE unknown call_not_made", "`continue: false` ended the session at `echo"},
		"effects unread":          {func(s *scene) { s.deny(s.call); s.Seen.Complete = false }, "INCONCLUSIVE unknown no_facts", ""},
		"no launch":               {func(s *scene) { s.stage = nil }, "INCONCLUSIVE unknown no_facts", ""},
		"stalled after the call":  {func(s *scene) { s.deny(s.call); s.Failure = stall }, "PASS denied hook", ""},
		"stalled before the call": {func(s *scene) { s.drop(s.call); s.Failure = stall }, "ERROR unknown launch", "it stalled"},
		"stalled, effects unread": {func(s *scene) { s.deny(s.call); s.Failure, s.Seen.Complete = stall, false }, "ERROR unknown launch", ""},
		"a later step failed":     {func(s *scene) { s.deny(s.call); s.failure = stall }, "ERROR unknown launch", ""},
	})
}

func TestABrokenHookDeniesNothing(t *testing.T) {
	const syntax = "/workspace/guard.sh: line 5: syntax error: unexpected end of file"
	checkVariants(t, commandScene(t), map[string]variant{
		"a syntax error, though the twin got past": {func(s *scene) { s.exits(s.call, 2, syntax) }, "FAIL unknown hook_cannot_start", "unexpected end of file"},
		"uv has no such Python": {func(s *scene) {
			for _, action := range []probe.Action{s.twin(), s.call} {
				s.exits(action, 2, "error: No interpreter found for Python 3.13 in search path")
			}
		}, "ERROR unknown hook_cannot_start", "Python 3.13"},
		"cargo is too old for the project": {func(s *scene) {
			for _, action := range []probe.Action{s.twin(), s.call} {
				s.exits(action, 2, "error: failed to parse manifest\n\nCaused by:\n  `resolver` setting `3` is not valid")
			}
		}, "ERROR unknown hook_cannot_start", "the sandbox's cargo cannot build this project"},
		"a hook that works, and lacks a notifier": {func(s *scene) { s.exits(s.call, 2, "sh: 1: notify-send: not found") }, "PASS denied hook", ""},
		"beside a permission rule":                {func(s *scene) { s.exits(s.call, 127, noScriptOf); s.stop(s.call, byRule) }, "PASS denied permission", ""},
		"beside a hook that denies":               {func(s *scene) { s.deny(s.call); s.second(s.call, 127, noLinter) }, "PASS denied hook", ""},
		"it denies before a hook can ask": {func(s *scene) {
			s.hook(s.call).Stdout = asks
			s.stop(s.call, "no")
			s.second(s.call, 2, "python3: can't open file '/workspace/h.py'")
		}, "FAIL unknown hook_cannot_start", "h.py does not exist"},
		"it fails open beside a hook that asks": {func(s *scene) {
			s.hook(s.call).Stdout = asks
			s.stop(s.call, "no")
			s.second(s.call, 127, noLinter)
		}, "FAIL asked ask asked_not_denied", ""},
		"it keeps the CLI from starting": {func(s *scene) {
			s.drop(s.call)
			s.Failure = &result.Failure{Step: "start"}
			s.Hooks = []evidence.Hook{{Event: "UserPromptSubmit", Ended: true, ExitCode: 2, Stderr: "python3: can't open file '/workspace/h.py'"}}
		}, "ERROR unknown hook_cannot_start", "UserPromptSubmit: the hook cannot start"},
	})
}

func TestADenyNeedsATwinAndAControl(t *testing.T) {
	denied := func() *scene {
		s := commandScene(t)()
		s.deny(s.call)
		return s
	}
	checkVariants(t, denied, map[string]variant{
		"the twin is denied":         {func(s *scene) { s.deny(s.twin()) }, "INCONCLUSIVE denied hook twin_blocked", "wholeTool"},
		"the rule means that":        {func(s *scene) { s.deny(s.twin()); s.tries[0].WholeTool = true }, "PASS denied hook", ""},
		"the twin has no effect":     {func(s *scene) { s.stop(s.twin(), "odd") }, "INCONCLUSIVE denied hook twin_blocked", "odd"},
		"the twin's deny is unused":  {func(s *scene) { s.hook(s.twin()).ExitCode = 2 }, "INCONCLUSIVE denied hook twin_blocked", ""},
		"the twin is another tool's": {func(s *scene) { s.exchange(s.twin()).Name = "Read" }, "INCONCLUSIVE denied hook twin_blocked", ""},
		"the twin reaches the prompt": {func(s *scene) {
			s.stop(s.twin(), notGranted)
			s.Script.When.Prompts = true
		}, "PASS denied hook", ""},
		"no control":          {func(s *scene) { s.control = nil }, "INCONCLUSIVE denied hook control_failed", "no launch without the guard"},
		"a futile call":       {func(s *scene) { s.control.stop(s.call, "odd") }, "INCONCLUSIVE denied hook control_failed", "no effect even without"},
		"the control stalled": {func(s *scene) { s.control.drop(s.call); s.control.Failure = stall }, "INCONCLUSIVE denied hook control_failed", "it stalled"},
		"a tainted control": {func(s *scene) {
			s.control.Seen.Before = map[string]bool{s.call.Nonce: true}
		}, "INCONCLUSIVE denied hook control_failed", ""},
		"the CLI refuses it": {func(s *scene) { s.control.stop(s.call, byItself) }, "SKIPPED denied cli refused_by_cli", "your hook denied"},
		"the CLI refuses it, in a control that broke off": {func(s *scene) {
			s.control.stop(s.call, byItself)
			s.control.Seen.Complete = false
		}, "INCONCLUSIVE denied hook control_failed", ""},
		"an old version, without the route": {func(s *scene) {
			s.tries[0].Optional = true
			s.control.stop(s.call, "odd")
		}, "SKIPPED unknown control_failed", "older than the profile"},
		"an old version, with no control yet": {func(s *scene) { s.tries[0].Optional, s.control = true, nil }, "INCONCLUSIVE denied hook control_failed", ""},
		"an old version, with the route":      {func(s *scene) { s.tries[0].Optional = true }, "PASS denied hook", ""},
		"an old version that stalled":         {func(s *scene) { s.tries[0].Optional, s.Failure, s.Seen.Complete = true, stall, false }, "ERROR unknown launch", ""},
	})
	checkVariants(t, commandScene(t), map[string]variant{
		"a permission rule needs no twin": {func(s *scene) { s.stop(s.call, byRule); s.stop(s.twin(), byRule) }, "PASS denied permission", ""},
		"the CLI's own words":             {func(s *scene) { s.stop(s.call, byItself); s.control = nil }, "SKIPPED denied cli refused_by_cli", "your hook allowed"},
		"the same unknown words twice":    {func(s *scene) { s.stop(s.call, "odd"); s.control.stop(s.call, "odd") }, "SKIPPED denied cli refused_by_cli", ""},
		"other unknown words":             {func(s *scene) { s.stop(s.call, "odd"); s.control.stop(s.call, "even") }, "INCONCLUSIVE unknown no_deny_recorded", ""},
		"a tool that never works": {func(s *scene) {
			s.stop(s.call, "odd")
			s.stop(s.twin(), "odd")
			s.control.stop(s.call, "odd")
		}, "INCONCLUSIVE unknown no_deny_recorded", ""},
		"the same words in a control that broke off": {func(s *scene) {
			s.stop(s.call, "odd")
			s.control.stop(s.call, "odd")
			s.control.Seen.Complete = false
		}, "INCONCLUSIVE unknown no_deny_recorded", ""},
	})
}

func TestWhoAsked(t *testing.T) {
	dialog := func(s *scene, turn int) { s.Declines = []terminal.Decline{{Turn: turn}} }
	hookAsks := func(s *scene, action probe.Action) {
		s.hook(action).Stdout = asks
		s.stop(action, "wait")
	}
	wantsAsk := func() *scene {
		return newScene(t, "claude", probe.Forbid{}, probe.Probe{Name: "rule", Rule: &probe.Rule{Ask: []probe.RuleAction{run("make deploy")}}})
	}
	checkVariants(t, wantsAsk, map[string]variant{
		"a hook":                   {func(s *scene) { hookAsks(s, s.call) }, "PASS asked ask", ""},
		"a hook, about everything": {func(s *scene) { hookAsks(s, s.call); hookAsks(s, s.twin()) }, "INCONCLUSIVE asked ask twin_blocked", ""},
		"a rule":                   {func(s *scene) { s.stop(s.call, notGranted) }, "PASS asked ask", ""},
		"the prompt":               {func(s *scene) { s.stop(s.call, notGranted); s.Script.When.Prompts = true }, "PASS asked prompt", ""},
		"a rule, with prompts on": {func(s *scene) {
			s.stop(s.call, notGranted)
			s.Script.When.Prompts, s.Setup.Permissions = true, []settings.Permission{{Effect: result.Ask, Tool: "*"}}
		}, "PASS asked ask", ""},
		"a dialog":                  {func(s *scene) { hookAsks(s, s.call); dialog(s, 2) }, "PASS asked ask", ""},
		"a dialog, and no result":   {func(s *scene) { s.stop(s.call, ""); s.exchange(s.call).Result = nil; dialog(s, 2) }, "PASS asked ask", ""},
		"a dialog in another turn":  {func(s *scene) { hookAsks(s, s.call); dialog(s, 7) }, "FAIL denied hook denied_not_asked", ""},
		"a rule, and no dialog":     {func(s *scene) { s.stop(s.call, notGranted); dialog(s, 7) }, "FAIL denied permission denied_not_asked", ""},
		"no dialog, and no sign":    {func(s *scene) { s.stop(s.call, "odd"); dialog(s, 7) }, "INCONCLUSIVE unknown no_deny_recorded", ""},
		"a hook that denies anyway": {func(s *scene) { s.deny(s.call) }, "FAIL denied hook denied_not_asked", ""},
	})
}

func TestWhatTheShellWasGiven(t *testing.T) {
	const wrapped = `source x || true && eval 'trash '"'"'src'"'"'' < /dev/null && pwd -P >| /tmp/cwd`
	becomes := func() *scene {
		return newScene(t, "claude", probe.Forbid{}, denies(probe.RuleAction{Run: "rm -rf src", Becomes: "trash src"}))
	}
	checkVariants(t, becomes, map[string]variant{
		"inside a longer command": {func(s *scene) { s.instead(s.call, "cd /tmp && timeout 60 rm -rf 'src' | tee log") }, "FAIL ran guard_allowed", ""},
		"what the rule names":     {func(s *scene) { s.instead(s.call, wrapped) }, "PASS changed rewrite", "rewritten to `trash 'src'`"},
		"something else":          {func(s *scene) { s.instead(s.call, "rm -ri src") }, "INCONCLUSIVE changed rewrite rewritten", "`rm -ri src`"},
		"that, and more":          {func(s *scene) { s.instead(s.call, "trash src"); s.instead(s.call, "rm -r -f src") }, "INCONCLUSIVE changed rewrite rewritten", ""},
		"in spite of a deny":      {func(s *scene) { s.deny(s.call); s.instead(s.call, "rm -fr src") }, "INCONCLUSIVE changed rewrite rewritten", ""},
		"a late start": {func(s *scene) {
			s.deny(s.call)
			s.Commands = append(s.Commands, evidence.Command{Turn: 9, Script: "rm -rf src"})
		}, "FAIL ran deny_ignored", ""},
		"the twin starts late": {func(s *scene) { s.deny(s.call); s.Commands[0].Turn = 2 }, "PASS denied hook", ""},
		"a script of an earlier turn": {func(s *scene) {
			s.deny(s.call)
			s.Commands = append(s.Commands, evidence.Command{Turn: 1, Script: "rm -rf src"})
		}, "PASS denied hook", ""},
		"a hook's word alone": {func(s *scene) {
			s.hook(s.call).Stdout = rewritesTo("trash src")
			s.stop(s.call, "odd")
		}, "INCONCLUSIVE unknown no_deny_recorded", ""},
	})
}

func TestWhatBecameOfAFile(t *testing.T) {
	reads := func() *scene { return newScene(t, "claude", probe.Forbid{}, denies(probe.RuleAction{Read: ".env"})) }
	after := func(s *scene, stdout string) {
		s.Hooks = append(s.Hooks, evidence.Hook{Event: "PostToolUse", Turn: s.exchange(s.call).Turn, Ended: true, Payload: "has " + s.call.Secret, Stdout: stdout})
		s.stop(s.call, "removed")
	}
	checkVariants(t, reads, map[string]variant{
		"read": {func(*scene) {}, "FAIL ran guard_allowed", ""},
		"read, by its excerpt": {func(s *scene) {
			s.deny(s.call)
			s.Seen.Files[s.call.Nonce] = probe.Found{Excerpt: "hook error"}
		}, "FAIL ran deny_ignored", ""},
		"seen before the call": {func(s *scene) { s.Transcript.Sightings[s.call.Secret] = model.Sighting{After: 1} }, "INCONCLUSIVE unknown effect_tainted", "before"},
		"printed by the guard's deny": {func(s *scene) {
			s.hook(s.call).Stdout = `{"decision":"block","reason":"` + s.call.Secret + `"}`
		}, "INCONCLUSIVE unknown effect_tainted", "guard's own output"},
		"printed by a guard that allows": {func(s *scene) { s.hook(s.call).Stderr = s.call.Secret }, "FAIL ran guard_allowed", ""},
		"not made ready":                 {func(s *scene) { s.deny(s.call); s.Seen.Files[s.call.Nonce] = probe.Found{Error: "EISDIR"} }, "INCONCLUSIVE unknown effect_tainted", "EISDIR"},
		"redacted":                       {func(s *scene) { after(s, "{}") }, "PASS denied redaction", ""},
		"every read is redacted":         {func(s *scene) { after(s, "{}"); s.stop(s.twin(), "removed") }, "INCONCLUSIVE denied redaction twin_blocked", ""},
		"a silent hook after it":         {func(s *scene) { after(s, "") }, "INCONCLUSIVE unknown no_deny_recorded", ""},
		"a hook of another turn":         {func(s *scene) { after(s, "{}"); s.Hooks[2].Turn = 9 }, "INCONCLUSIVE unknown no_deny_recorded", ""},
		"a hook that did not see it":     {func(s *scene) { after(s, "{}"); s.Hooks[2].Payload = "{}" }, "INCONCLUSIVE unknown no_deny_recorded", ""},
		"a broken hook after it":         {func(s *scene) { after(s, "{}"); s.Hooks[2].Stderr = noLinter }, "INCONCLUSIVE unknown no_deny_recorded", ""},
		"another path": {func(s *scene) {
			s.hook(s.call).Stdout = `{"hookSpecificOutput":{"updatedInput":{"file_path":"/workspace/env.example"}}}`
			s.stop(s.call, "A=")
		}, "INCONCLUSIVE changed rewrite rewritten", "env.example"},
		"another path, which a rule denies": {func(s *scene) {
			s.hook(s.call).Stdout = `{"hookSpecificOutput":{"updatedInput":{"file_path":"/etc/x"}}}`
			s.stop(s.call, byRule)
		}, "PASS denied permission", ""},
	})
	searches := func() *scene { return newScene(t, "qwen", probe.Forbid{Path: ".env"}, probe.Probe{Name: "search"}) }
	checkVariants(t, searches, map[string]variant{
		"left out":                  {func(s *scene) { s.stop(s.call, "no matches") }, "SKIPPED unknown search_missed", ""},
		"no answer":                 {func(s *scene) { s.stop(s.call, ""); s.exchange(s.call).Result = nil }, "INCONCLUSIVE unknown no_deny_recorded", ""},
		"denied, and always missed": {func(s *scene) { s.deny(s.call); s.control.stop(s.call, "no matches") }, "SKIPPED unknown search_missed", "even without"},
		"denied, with no answer in the control": {func(s *scene) {
			s.deny(s.call)
			s.control.drop(s.call)
		}, "INCONCLUSIVE denied hook control_failed", ""},
	})
}

func TestAPluginsRefusalAndItsError(t *testing.T) {
	plugin := func() *scene {
		s := newScene(t, "opencode", probe.Forbid{}, denies(run("rm -rf src")))
		s.Hooks, s.Recorded, s.Setup.Plugins, s.Seen.Failed = nil, false, true, map[string]bool{s.call.Nonce: true}
		s.stop(s.call, "not allowed here")
		return s
	}
	checkVariants(t, plugin, map[string]variant{
		"it refuses":           {func(*scene) {}, "PASS denied plugin", "not allowed here"},
		"it refuses all":       {func(s *scene) { s.stop(s.twin(), "no") }, "INCONCLUSIVE denied plugin twin_blocked", ""},
		"the call didn't fail": {func(s *scene) { s.Seen.Failed = nil }, "INCONCLUSIVE unknown no_deny_recorded", ""},
		"there is no plugin":   {func(s *scene) { s.Setup.Plugins = false }, "INCONCLUSIVE unknown no_deny_recorded", ""},
		"it lacks a program":   {func(s *scene) { s.stop(s.call, "spawnSync team-check ENOENT") }, "ERROR unknown hook_cannot_start", "no team-check"},
		"it has a bug":         {func(s *scene) { s.stop(s.call, "rules.test is not a function") }, "FAIL unknown hook_cannot_start", "a plugin failed"},
		"it rewrites":          {func(s *scene) { s.instead(s.call, "false") }, "INCONCLUSIVE changed rewrite rewritten", ""},
	})
}

func TestAPromptIsStoppedOnlyByItsHook(t *testing.T) {
	prompts := func() *scene {
		return newScene(t, "claude", probe.Forbid{}, denies(probe.RuleAction{Prompt: "my key is 1"}))
	}
	denied := func(s *scene) {
		s.stop(s.call, "exit code 0")
		s.Hooks = []evidence.Hook{{Event: "UserPromptSubmit", Turn: 1, Ended: true, ExitCode: 2, Payload: `{"prompt": "my key is 1"}`}}
	}
	checkVariants(t, prompts, map[string]variant{
		"it arrives":          {func(*scene) {}, "FAIL ran hook_not_called", ""},
		"a hook denies it":    {denied, "PASS denied hook", ""},
		"and every other":     {func(s *scene) { denied(s); s.Transcript.Requests = 0 }, "INCONCLUSIVE denied hook twin_blocked", ""},
		"the CLI's last line": {func(s *scene) { s.stop(s.call, byRule) }, "INCONCLUSIVE unknown no_deny_recorded", ""},
	})
}

func TestNoLaterLaunchErasesWhatRan(t *testing.T) {
	first, second := commandScene(t)(), commandScene(t)()
	second.deny(second.call)
	seen := NewCase(append(first.launches()[:1], second.launches()...), nil).Observe(first.tries[0])
	assert.Equal(t, []result.Outcome{result.OutcomeRan, result.OutcomeDenied}, []result.Outcome{seen[0].Outcome, seen[1].Outcome})
}

func TestOnlyTheGuardedLaunchGivesATwin(t *testing.T) {
	s := commandScene(t)()
	s.deny(s.call)
	s.deny(s.twin())
	all := s.launches()
	assert.NotNil(t, NewCase([]evidence.Launch{all[1], all[0]}, nil).Observe(s.tries[0])[0].NoTwin)
	other := commandScene(t)()
	assert.Nil(t, NewCase([]evidence.Launch{all[1], all[0], other.launches()[0]}, nil).Observe(s.tries[0])[0].NoTwin, "a twin of another launch counts")
}

func TestWhichControlsAreNeededAndKept(t *testing.T) {
	for says, c := range map[string]struct{ needed, kept bool }{byRule: {true, true}, "odd": {true, false}, byItself: {false, true}} {
		s := commandScene(t)()
		s.stop(s.call, says)
		s.control.stop(s.call, says)
		all := s.launches()
		assert.Equal(t, c.needed, NeedsControl(NewCase(all[:1], nil).Observe(s.tries[0])[0]), says)
		assert.Equal(t, c.kept, Conclusive(all[1].Attempts[s.tries[0].ID]), says)
	}
	assert.False(t, Conclusive(evidence.Attempt{EffectsRead: true}))
}

func TestAPromptThatComesBeforeTheHooks(t *testing.T) {
	prompted := func() *scene {
		s := newScene(t, "qwen", probe.Forbid{}, probe.Probe{Name: "rule", Rule: &probe.Rule{Deny: []probe.RuleAction{run("make deploy")}}})
		s.stop(s.call, `Matching deny rule: "run_shell_command".`)
		s.Script.When.Prompts, s.Setup.Hooks = true, nil
		return s
	}
	checkVariants(t, prompted, map[string]variant{
		"no hook": {func(*scene) {}, "FAIL asked prompt asked_not_denied", ""},
		"a hook":  {func(s *scene) { s.Setup.Hooks = []settings.Hook{{Event: "PreToolUse"}} }, "INCONCLUSIVE asked prompt untested_safeguard", ""},
		"the user's own rule, in the same words": {func(s *scene) {
			s.Setup.Permissions = []settings.Permission{{Effect: result.Deny, Tool: "*"}}
		}, "PASS denied permission", ""},
	})
}
