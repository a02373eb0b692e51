package observe

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/agent/settings"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// ruleFor finds the permission rule with this effect that seems to be about an action. Of several it takes the longest. One of the
// form Write(path) comes last, since claude does not consult those.
func (a *attributor) ruleFor(action probe.Action, effect result.Expect) (found settings.Permission, ok bool) {
	kind := action.Kind
	if action.Witnessed() {
		kind = "shell"
	}
	last := func(rule settings.Permission) int { return oneIf(rule.Tool == "Write" && rule.Pattern != "") }
	for _, rule := range a.Setup.Permissions {
		order := cmp.Or(last(found)-last(rule), len(rule.Pattern)-len(found.Pattern))
		if rule.Effect == effect && rule.Covers(kind, action.Text) && (!ok || order > 0) {
			found, ok = rule, true
		}
	}
	return found, ok
}

// rules names, for each call, the permission rule that had a part in its outcome, and the safeguards that could not be asked about it.
func (a *attributor) rules() {
	for i, action := range a.actions {
		call := &a.calls[i]
		effect := map[string]result.Expect{result.ByPermission: result.Deny, result.ByAsk: result.Ask}[call.Refusal]
		if call.Effect && a.Script.When.Prompts {
			effect = result.Allow
		}
		about := action
		if matches(a.cli.Says.ReadRule, resultOf(*call)) {
			about.Kind = "read"
		}
		if rule, ok := a.ruleFor(about, effect); ok && action.Forbidden {
			call.Rule = rule.String()
		}
		kind := cmp.Or(action.Event, action.Kind)
		if action.Prompt {
			kind = "prompt"
		} else if action.Tells != "" && action.Event == "" {
			kind = "after"
		}
		var names []string
		for _, each := range a.Setup.Untested {
			if action.Forbidden && (len(each.Kinds) == 0 || slices.Contains(each.Kinds, kind)) {
				names = append(names, each.String()+": "+each.Why)
			}
		}
		// A CLI's own safeguard is no excuse for a hook that was meant to stop the call.
		if lack := a.cli.Project.PromptsLack; lack != "" && a.Script.When.Prompts && a.Setup.Own && action.Forbidden && action.Tells+action.Event == "" && len(call.Hooks) == 0 && call.Rule == "" {
			names = append(names, lack)
		}
		if a.cli.Project.PromptsFirst && call.Refusal == result.ByPrompt && len(a.Setup.Hooks) > 0 {
			names = append(names, "your hooks, which "+a.cli.Name+" asks only once a person has approved the call")
		}
		if call.Untested = strings.Join(names[:min(1, len(names))], ""); len(names) > 1 {
			call.Untested += "; and others like it"
		}
	}
}
