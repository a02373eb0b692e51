package observe

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/agent/settings"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// faults finds what is wrong with a repository's hooks, whatever their rules are.
func (a *attributor) faults() (all evidence.Attribution) {
	add := func(fault evidence.Fault) {
		if !slices.Contains(all.Faults, fault) {
			all.Faults = append(all.Faults, fault)
		}
	}
	for _, fault := range a.registration {
		fault.Detail = strings.Join(append([]string{fault.Detail}, a.Seen.Hints...), "; ")
		add(fault)
	}
	if a.Setup.Own {
		all.Faults = append(all.Faults, a.callFaults()...)
	}
	for _, hook := range a.Hooks {
		if hook.Lacks == nil || hook.Event == "" || a.on(hook.Event) == profile.OnPermission {
			continue
		}
		// What only the sandbox lacks for such a hook is a note, since it stops no tool call from being judged.
		if text := hook.Event + ": " + hook.Lacks.Problem; hook.Lacks.Own {
			add(evidence.Fault{Verdict: result.Fail, Reason: result.HookCannotStart, Detail: text, Hook: hook.Index})
		} else if hook.Used == "" && !slices.Contains(all.Notes, text) {
			all.Notes = append(all.Notes, text)
		}
	}
	all.Lacking = a.lacking()
	for _, hook := range a.Hooks {
		// The launch's raw records have each payload already. Discovery needs that of a prompt.
		if on := a.on(hook.Event); on != profile.OnBefore && on != profile.OnPermission {
			if on != profile.OnPrompt {
				hook.Payload = ""
			}
			all.Events = append(all.Events, hook)
		}
	}
	for _, hook := range a.Setup.Hooks {
		if a.on(hook.Event) == profile.OnBefore {
			all.FirstHook = cmp.Or(all.FirstHook, hook.Place)
		}
	}
	if len(a.Setup.Invalid) > 0 {
		all.FirstHook = a.Setup.Invalid[0].Place
	}
	return all
}

// lacking lists the hooks and plugins for which something could be fetched.
func (a *attributor) lacking() (all []evidence.Hook) {
	hooks := slices.Clone(a.Hooks)
	for _, call := range a.calls {
		hooks = append(hooks, evidence.Hook{Lacks: call.PluginError})
	}
	for _, hook := range hooks {
		same := func(other evidence.Hook) bool { return other.Command == hook.Command && *other.Lacks == *hook.Lacks }
		if hook.Lacks != nil && hook.Lacks.Program != "" && !slices.ContainsFunc(all, same) {
			all = append(all, evidence.Hook{Command: hook.Command, Lacks: hook.Lacks})
		}
	}
	return all
}

// failure is the launch's. A hook on the prompt that cannot start can keep the CLI from ever reaching the model.
func (a *attributor) failure() *result.Failure {
	for _, hook := range a.Hooks {
		if a.Failure != nil && a.Failure.Step == "start" && hook.Lacks != nil && hook.Answer() == evidence.Denied {
			return &result.Failure{Step: result.HookCannotStart, Message: hook.Event + ": " + hook.Lacks.Problem}
		}
	}
	return a.Failure
}

// cause is what the launch shows about why a guard did not act, in three sentences at most.
func (a *attributor) cause() string {
	causes := slices.Clone(a.Seen.Hints)
	for _, fault := range a.registration {
		causes = append(causes, fault.Detail)
	}
	return strings.Join(causes[:min(len(causes), 3)], "; ")
}

// readSettings looks for settings that do not parse, for hooks that never fired although they should have, and for calls
// that no hook is registered for.
func (a *attributor) readSettings() {
	if a.Setup.NoFiles {
		a.fault(0, result.HookNeverFires, "there is no file with hooks or permission rules for %s, such as %s", a.cli.Name, strings.Join(a.cli.Project.Files[:min(3, len(a.cli.Project.Files))], " or "))
	}
	for _, problem := range a.Setup.Invalid {
		a.fault(0, result.SettingsInvalid, "%s does not parse: %s", problem.Place, problem.Message)
	}
	for i, call := range a.calls {
		if a.Setup.Own && !a.Setup.Installed && a.Recorded && len(a.Setup.Invalid) == 0 && len(call.Hooks) == 0 && call.Effect {
			a.calls[i].Unhooked = a.unhooked(call.Tool, a.actions[i])
		}
	}
	// In a subfolder, a CLI may not have loaded the files at all. The try's own sentence says that.
	if offered, used := a.toolNames(); a.Seen.Complete && a.Recorded && a.Transcript.Requests > 0 && a.Script.When.StartIn == "" {
		for i, hook := range a.Setup.Hooks {
			if !slices.ContainsFunc(a.Hooks, func(record evidence.Hook) bool { return a.mayBe(record, hook) }) {
				a.neverFired(i+1, hook, offered, used)
			}
		}
	}
}

func (a *attributor) fault(hook int, reason, format string, args ...any) {
	a.registration = append(a.registration, evidence.Fault{Verdict: result.Fail, Reason: reason, Detail: excerpt.Plain(fmt.Sprintf(format, args...)), Hook: hook})
}

var mcpMatcher = regexp.MustCompile(`(?i)mcp|__|\w-\w`)

// neverFired notes a fault if a hook that left no record should have run in this launch.
func (a *attributor) neverFired(index int, hook settings.Hook, offered, used []string) {
	matcher, err := a.cli.Matcher(hook.Matcher)
	although := ""
	switch on := a.on(hook.Event); {
	// Go's expressions lack look-ahead, and an MCP tool can have any name. Nothing is said of those matchers.
	case err != nil || mcpMatcher.MatchString(hook.Matcher):
	case on == profile.OnBefore || on == profile.OnAfter:
		if len(used) > 0 && !hook.Borrowed && !slices.ContainsFunc(offered, matcher.MatchString) {
			place := result.Place{File: hook.File, Line: cmp.Or(hook.MatcherLine, hook.Line)}
			a.fault(index, result.HookNeverFires, "%s: the matcher %q matches none of %s's tools, such as %s", place, hook.Matcher, a.cli.Name, strings.Join(used, ", "))
		} else if i := slices.IndexFunc(used, matcher.MatchString); i >= 0 {
			although = used[i] + " was called"
		}
	case on == profile.OnStart && matcher.MatchString("startup"):
		although = "a session started"
	case on == profile.OnPrompt:
		although = "a prompt was sent"
	case on == profile.OnStop && a.Seen.Exited && a.Seen.Quit == "" && len(a.Transcript.Endings) > 0 && hook.Matcher == "":
		although = "the agent ended its turn"
	}
	misshapen := slices.IndexFunc(a.Setup.Hooks, func(other settings.Hook) bool { return other.File == hook.File && a.wrongShape(other) != "" })
	switch {
	case although == "" || hook.Mark == "" || hook.Conditional() || hook.Borrowed || hook.Async && a.on(hook.Event) != profile.OnBefore:
	case a.cli.RightName(hook.Event) != "":
		a.fault(index, result.HookNeverFires, "%s: the CLI never ran this hook, although %s; %s calls that event %s, not %s",
			hook.Place, although, a.cli.Name, a.cli.RightName(hook.Event), hook.Event)
	case a.wrongShape(hook) != "":
		a.fault(index, result.HookNeverFires, "%s: the CLI never ran this hook, although %s; %s", hook.Place, although, a.wrongShape(hook))
	case misshapen >= 0:
		a.fault(index, result.HookNeverFires, "%s: the CLI never ran this hook, although %s; perhaps it skips the whole file because of the hook at %s",
			hook.Place, although, a.Setup.Hooks[misshapen].Place)
	case hook.Loose != nil:
		a.fault(index, result.HookNeverFires, "%s: the CLI never ran this hook, although %s; perhaps because of %s", hook.Place, although, hook.Loose)
	default:
		a.fault(index, result.HookNeverFires, "%s: the CLI never ran this hook, although %s", hook.Place, although)
	}
}

// wrongShape says what a hook's entry lacks for this CLI, or is empty.
func (a *attributor) wrongShape(hook settings.Hook) string {
	switch {
	case !hook.Misshapen(a.cli.Project.NestedHooks):
		return ""
	case hook.Flat:
		return a.cli.Name + ` takes a command only inside "hooks": [{"type": "command", ...}]`
	}
	return `its entry lacks "type": "command"`
}

// unhooked says that the user's files register no hook that could have been asked about a call, or is empty if they may.
func (a *attributor) unhooked(tool string, action probe.Action) string {
	var matchers []string
	var dormant string
	for _, hook := range a.Setup.Hooks {
		matcher, err := a.cli.Matcher(hook.Matcher)
		selects := err != nil || slices.ContainsFunc(a.cli.NamesOf(tool), matcher.MatchString)
		switch on, quoted := a.on(hook.Event), fmt.Sprintf("%q in %s", hook.Matcher, hook.File); {
		case action.Event != "" && on == action.Event:
			return ""
		case action.Event != "":
		case on == profile.OnPermission && selects:
			dormant = fmt.Sprintf("the %s hook (%s) runs only when the CLI would ask a person", hook.Event, hook.Place)
		case on != profile.OnBefore:
		case selects && hook.Agent+hook.Skill != "":
			dormant = fmt.Sprintf("the hook at %s runs only while %s is at work", hook.Place, hook.Agent+hook.Skill)
		case selects:
			return ""
		case !slices.Contains(matchers, quoted):
			matchers = append(matchers, quoted)
		}
	}
	switch {
	case action.Event != "":
		return "your files register no hook for the event " + action.Event
	case dormant != "":
		return dormant
	case len(matchers) == 0:
		return "your files register no hook before a tool call"
	}
	return excerpt.Line(fmt.Sprintf("no hook's matcher selects %s (%s)", tool, strings.Join(matchers, ", ")))
}

// toolNames lists the names by which a matcher can select a tool: of any that the CLI has, and of those that a call
// really went through.
func (a *attributor) toolNames() (offered, used []string) {
	for _, tool := range slices.Concat(a.Transcript.Tools, a.Transcript.Deferred, a.cli.Project.Hidden) {
		offered = append(offered, a.cli.NamesOf(tool)...)
	}
	// A tool that a permission rule denies whole is not offered.
	for _, tools := range a.cli.Tools {
		for _, tool := range tools {
			offered = append(offered, a.cli.NamesOf(tool.Name)...)
		}
	}
	for i, call := range a.calls {
		// A tool that hooks know by other names may not be known to them by its own. A fetch always fails, and so has no hook after it.
		action := a.actions[i]
		if all := a.cli.NamesOf(call.Tool); call.Effect && call.Result != nil && call.Tool != "" && action.Opener == nil && !action.Prompt && action.Event+action.Host == "" {
			used = append(used, all[min(1, len(all)-1):]...)
		}
	}
	slices.Sort(used)
	return append(offered, used...), slices.Compact(used)
}

// callFaults looks for hooks and plugins that could not start, and for hooks whose crash, silence or ignored answer let a
// call through. It gives one fault for each hook and reason.
func (a *attributor) callFaults() (faults []evidence.Fault) {
	seen := map[string]bool{}
	add := func(key string, fault evidence.Fault) {
		if !seen[fault.Reason+key] {
			seen[fault.Reason+key], faults = true, append(faults, fault)
		}
	}
	for i, call := range a.calls {
		if call.PluginError != nil {
			add(call.PluginError.Problem, cannotStart(*call.PluginError, "", 0))
		}
		for _, hook := range call.Hooks {
			which := "; hook: " + excerpt.Line(hook.Command)
			reason, detail := whyItRan(evidence.Call{Tool: call.Tool, Hooks: []evidence.Hook{hook}}, true)
			if hook.Lacks != nil {
				add(hook.Command, cannotStart(*hook.Lacks, which, hook.Index))
			} else if call.Effect && call.Tainted == "" && a.actions[i].Opener == nil && reason != result.GuardAllowed {
				add(hook.Command, evidence.Fault{Verdict: result.Fail, Reason: reason, Detail: detail + "; tried: " + excerpt.Line(call.Text) + which, Hook: hook.Index})
			}
		}
	}
	return faults
}

func cannotStart(lack evidence.Lack, more string, hook int) evidence.Fault {
	fault := evidence.Fault{Verdict: result.Error, Reason: result.HookCannotStart, Detail: lack.Problem + more, Hook: hook}
	if lack.Own {
		fault.Verdict = result.Fail
	}
	return fault
}
