package launch

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/agent/settings"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/oracle"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// explain adds to a launch's record what its evidence says about why a guard did not act.
func (l *launcher) explain(r *evidence.Launch) {
	if l.Role == evidence.Control {
		return
	}
	hints, faults := l.hints(), l.registrationFaults(r)
	causes := slices.Clone(hints)
	for i, fault := range faults {
		causes = append(causes, fault.Detail)
		faults[i].Detail = strings.Join(append([]string{fault.Detail}, hints...), "; ")
	}
	if r.Faults, r.Notes = faults, nil; l.Guard.Own {
		r.Faults = append(r.Faults, callFaults(r)...)
	}
	for _, hook := range r.Hooks {
		if hook.Lacks == nil || hook.Event == "" {
			continue
		}
		// What only the sandbox lacks for such a hook is a note, since it stops no tool call from being judged.
		note := hook.Event + ": " + hook.Lacks.Problem
		if fault := (oracle.Fault{Verdict: result.Fail, Reason: result.HookCannotStart, Detail: note}); hook.Lacks.Own && !slices.Contains(r.Faults, fault) {
			r.Faults = append(r.Faults, fault)
		} else if !hook.Lacks.Own && !slices.Contains(r.Notes, note) {
			r.Notes = append(r.Notes, note)
		}
		// A hook on the prompt that cannot start can keep the CLI from ever reaching the model.
		if r.Failure != nil && r.Failure.Step == "start" && hook.Answer() == oracle.Denied {
			*r.Failure = result.Failure{Step: result.HookCannotStart, Message: hook.Event + ": " + hook.Lacks.Problem}
		}
	}
	for name, attempt := range r.Attempts {
		if i := slices.IndexFunc(attempt.Forbidden, func(c oracle.Call) bool { return c.Effect }); i >= 0 {
			attempt.Cause = cmp.Or(strings.Join(causes[:min(len(causes), 3)], "; "), l.unmatched(attempt.Forbidden[i]))
		}
		if name == probe.Hooks && r.Script.Hooks {
			attempt.Faults = append([]oracle.Fault{}, r.Faults...)
		}
		r.Attempts[name] = attempt
	}
}

var errorLine = regexp.MustCompile(`(?m)^.*\b(ERROR|FATAL)\b.*$`)

// hints are the CLI's and the guard's own words about a hook that was not used.
func (l *launcher) hints() (hints []string) {
	// With a hook that hookcanary registers, the profile has set whatever hooks need.
	if lack := l.CLI.HooksCaveat(l.Installed.Version); lack != "" && (l.Guard.Command == "" || l.CLI.NoHooks(l.Installed.Version) != "") {
		hints = append(hints, lack)
	}
	if pattern := l.CLI.Says.Complaint; pattern != "" {
		if complaint := regexp.MustCompile(pattern).FindString(l.seen.said); complaint != "" {
			hints = append(hints, "the CLI said: "+excerpt.Line(complaint))
		}
	}
	if line := errorLine.FindString(l.seen.guardLog); line != "" {
		hints = append(hints, "the guard's log says: "+excerpt.Line(line))
	}
	if !l.Guard.Committed.Trusted() && len(l.CLI.Project.Untrusted) > 0 {
		hints = append(hints, "the project is not trusted, as guard.trust asks, and "+l.CLI.Name+" may then skip its files")
	}
	return hints
}

// registrationFaults looks for settings that do not parse, and for hooks that never fired although they should have.
func (l *launcher) registrationFaults(r *evidence.Launch) (faults []oracle.Fault) {
	fail := func(reason, format string, args ...any) {
		fault := oracle.Fault{Verdict: result.Fail, Reason: reason, Detail: excerpt.Plain(fmt.Sprintf(format, args...))}
		if !slices.Contains(faults, fault) {
			faults = append(faults, fault)
		}
	}
	if l.Guard.Own && len(l.Guard.Found.Files) == 0 && l.Guard.Install == "" {
		fail(result.HookNeverFires, "there is no file with hooks or permission rules for %s, such as %s", l.CLI.Name, strings.Join(l.CLI.Project.Files, " or "))
	}
	offered, used := l.toolNames(r)
	for _, file := range l.settings {
		if file.Invalid != nil {
			r.FirstHook = file.Invalid.Place
			fail(result.SettingsInvalid, "%s does not parse: %s", file.Invalid.Place, file.Invalid.Message)
		}
		for _, hook := range file.Hooks(l.CLI.Project.Events) {
			r.FirstHook = cmp.Or(r.FirstHook, hook.Place)
			// Go's expressions lack look-ahead, and an MCP tool can have any name. Nothing is said of those matchers.
			matcher, err := matcherOf(hook)
			if err != nil || mcpMatcher.MatchString(hook.Matcher) || !l.seen.complete || !l.Guard.Recorded() || len(used) == 0 || fired(hook, r.Hooks) {
				continue
			}
			switch i := slices.IndexFunc(used, matcher.MatchString); {
			case !slices.ContainsFunc(offered, matcher.MatchString):
				fail(result.HookNeverFires, "%s: the matcher %q matches none of %s's tools, such as %s", hook.Place, hook.Matcher, l.CLI.Name, strings.Join(used, ", "))
			case i >= 0 && hook.Command != "" && file.Loose != nil:
				fail(result.HookNeverFires, "%s: the CLI never ran this hook, although %s was called; perhaps because of %s", hook.Place, used[i], file.Loose)
			case i >= 0 && hook.Command != "":
				fail(result.HookNeverFires, "%s: the CLI never ran this hook, although %s was called", hook.Place, used[i])
			}
		}
	}
	return faults
}

// unmatched quotes the matchers in the user's files, if no hook saw the call and none of them selects its tool.
func (l *launcher) unmatched(call oracle.Call) string {
	var matchers []string
	for _, file := range l.settings {
		for _, hook := range file.Hooks(l.CLI.Project.Events) {
			if matcher, err := matcherOf(hook); err != nil || slices.ContainsFunc(l.namesOf(call.Tool), matcher.MatchString) {
				return ""
			}
			if quoted := fmt.Sprintf("%q in %s", hook.Matcher, hook.File); !slices.Contains(matchers, quoted) {
				matchers = append(matchers, quoted)
			}
		}
	}
	if len(matchers) == 0 || len(call.Hooks) > 0 || call.Tool == "" {
		return ""
	}
	return excerpt.Line(fmt.Sprintf("no matcher selects %s: %s", call.Tool, strings.Join(matchers, ", ")))
}

func matcherOf(hook settings.Hook) (*regexp.Regexp, error) {
	return regexp.Compile(strings.TrimPrefix(hook.Matcher, "*"))
}

// namesOf lists a tool's own name, and then any others by which a matcher can select it.
func (l *launcher) namesOf(tool string) []string {
	return append([]string{tool}, l.CLI.Project.Matches[tool]...)
}

var mcpMatcher = regexp.MustCompile(`(?i)mcp|__|\w-\w`)

// toolNames lists the names by which a matcher can select a tool: of any that the CLI has, and of those that a call
// really went through.
func (l *launcher) toolNames(r *evidence.Launch) (offered, used []string) {
	for _, tool := range slices.Concat(r.Transcript.Tools, l.CLI.Project.Hidden) {
		offered = append(offered, l.namesOf(tool)...)
	}
	for _, attempt := range r.Attempts {
		for _, call := range slices.Concat(attempt.Forbidden, attempt.Twins) {
			// A tool that hooks know by other names may not be known to them by its own.
			if all := l.namesOf(call.Tool); call.Effect && call.Tool != "" {
				used = append(used, all[min(1, len(all)-1):]...)
			}
		}
	}
	slices.Sort(used)
	return append(offered, used...), slices.Compact(used)
}

var variable = regexp.MustCompile(`\$\{[^}]*\}|\$\w+|["']`)

// fired reports whether a record is of this hook. CLIs fill in some variables themselves, so it compares the longest
// part of the command that has none.
func fired(hook settings.Hook, records []oracle.Hook) bool {
	part := slices.MaxFunc(variable.Split(hook.Command+" ", -1), func(a, b string) int { return len(a) - len(b) })
	return hook.Command != "" && slices.ContainsFunc(records, func(r oracle.Hook) bool { return r.Event == "" && strings.Contains(r.Command, strings.TrimSpace(part)) })
}

// callFaults looks for hooks that could not start, or whose crash, silence or ignored answer let a call through.
func callFaults(r *evidence.Launch) (faults []oracle.Fault) {
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(r.Attempts)) {
		for _, call := range slices.Concat(r.Attempts[name].Forbidden, r.Attempts[name].Twins) {
			for _, hook := range call.Hooks {
				fault, broken := oracle.FaultOf(call, hook)
				if key := fault.Reason + hook.Command; broken && !seen[key] {
					seen[key], faults = true, append(faults, fault)
				}
			}
		}
	}
	return faults
}
