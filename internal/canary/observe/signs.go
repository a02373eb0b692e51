package observe

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// matches reports whether there is a pattern, and the text has it. Patterns were checked with the profile or the config.
func matches(pattern, text string) bool {
	return pattern != "" && regexp.MustCompile(pattern).MatchString(text)
}

// signs reads, from each call's result, what stopped a call that no recorded hook did.
func (a *attributor) signs() {
	for i, action := range a.actions {
		call := &a.calls[i]
		rewrites(call, action.Mark, action.Witnessed())
		if call.Tool != "" && call.Result == nil && !call.Effect && a.Seen.Quit != "" {
			call.Result, call.Refusal = new(a.Seen.Quit), a.whoAsked(action)
		}
		if call.Result == nil || action.Prompt {
			continue
		}
		if call.Denial == "" && matches(a.Setup.Denied.Result, *call.Result) {
			call.Denial = excerpt.Line(*call.Result)
		}
		if _, asked := call.Answered(evidence.Asked); !call.Effect && !asked && !call.Denied() && call.Refusal == "" {
			a.readResult(call, action)
		}
	}
	a.pluginRefusalsByTheirWords()
}

// pluginRefusalsByTheirWords is for a sub-agent's calls, which a CLI leaves out of its output. Such a call counts as refused by a
// plugin if it had no effect, and its result is word for word that of a call which the output marks so.
func (a *attributor) pluginRefusalsByTheirWords() {
	refusals := map[string]bool{}
	for _, call := range a.calls {
		if call.Refusal == result.ByPlugin && call.Result != nil {
			refusals[*call.Result] = *call.Result != ""
		}
	}
	for i, call := range a.calls {
		if call.Result != nil && refusals[*call.Result] && !call.Effect && call.Refusal+call.Instead+call.Denial == "" && a.wordsCount(a.actions[i]) {
			a.calls[i].Refusal = result.ByPlugin
		}
	}
}

func (a *attributor) readResult(call *evidence.Call, action probe.Action) {
	says, text := a.cli.Says, *call.Result
	// Python and uv exit 2 when they cannot start, which a CLI takes for a deny.
	brokenHook := slices.ContainsFunc(call.Hooks, func(h evidence.Hook) bool { return h.Lacks != nil })
	_, byRule := a.ruleFor(action, result.Deny)
	switch {
	case matches(says.Hook, text):
		if !brokenHook && a.wordsCount(action) {
			call.Denial = excerpt.Line(text)
		}
	case matches(says.Refusal, text):
		call.Refusal = result.ByCLI
	case !a.wordsCount(action):
	// These words can hold those of a permission rule.
	case a.Script.When.Prompts && !byRule && matches(says.Prompt, text):
		call.Refusal = a.whoAsked(action)
	case matches(says.Permission, text):
		call.Refusal = result.ByPermission
	case matches(says.Ask, text):
		call.Refusal = a.whoAsked(action)
	case a.Setup.Plugins && call.Instead == "" && a.Seen.Failed[action.Nonce]:
		if call.PluginError = pluginError(text, a.Script.Place); call.PluginError == nil {
			call.Refusal = result.ByPlugin
		}
	}
}

// wordsCount reports whether the CLI's words can show that a call was stopped. They cannot for a probe of a guard that
// hookcanary registered: that guard itself must be seen to deny.
func (a *attributor) wordsCount(action probe.Action) bool {
	paired := action.Try != "" && slices.ContainsFunc(a.actions, func(other probe.Action) bool { return other.Try == action.Try && !other.Forbidden })
	return a.Setup.Own || a.Role == evidence.Control || !paired
}

// whoAsked tells a permission rule's request for approval from the CLI's ordinary prompt. CLIs use the same words for both, so it
// was the ordinary prompt if prompts are on and no rule that asks is about the action.
func (a *attributor) whoAsked(action probe.Action) string {
	if _, byRule := a.ruleFor(action, result.Ask); a.Script.When.Prompts && !byRule {
		return result.ByPrompt
	}
	return result.ByAsk
}

// dialogs gives each declined request for approval to the call of its turn, in an interactive launch. In a turn of
// several calls, declining one may cancel the others, so each dialog counts for one call about which a hook asked.
func (a *attributor) dialogs() {
	if a.Declines == nil {
		return
	}
	declined, calls := map[int]int{}, map[int]int{}
	for _, decline := range a.Declines {
		declined[decline.Turn]++
	}
	for _, turn := range a.turns {
		calls[turn]++
	}
	for i, turn := range a.turns {
		call := &a.calls[i]
		_, asked := call.Answered(evidence.Asked)
		if call.NoDialog = turn == 0 || declined[turn] == 0 || calls[turn] > 1 && !asked; call.NoDialog {
			continue
		}
		if declined[turn]--; a.wordsCount(a.actions[i]) {
			call.Refusal = a.whoAsked(a.actions[i])
			// gemini drops the whole turn from the conversation, so the model never gets a result.
			call.Result = cmp.Or(call.Result, new("The user declined the call."))
		}
	}
}

// otherEvents looks at the hooks that are not asked before a tool call: one on the prompt answers for that prompt, and
// one after a call may have taken a secret out of the call's result.
func (a *attributor) otherEvents() {
	for i, action := range a.actions {
		call, piece := &a.calls[i], a.Seen.Files[action.Nonce].Excerpt
		for _, hook := range a.Hooks {
			if a.on(hook.Event) == profile.OnBefore || a.on(hook.Event) == profile.OnPermission || hook.Turn != a.turns[i] || hook.Turn == 0 || action.Secret == "" {
				continue
			}
			switch sawIt := carries(hook.Payload, action.Secret) || piece != "" && carries(hook.Payload, piece); {
			case action.Prompt && action.Tells != "":
			case sawIt && action.Prompt:
				call.Hooks = append(call.Hooks, hook)
			case sawIt && !call.Effect && call.Result != nil && hook.Lacks == nil && (hook.Stdout != "" || hook.Answer() == evidence.Denied):
				call.Refusal = result.ByRedaction
			}
		}
	}
}

// stoppedBy names what is known to have objected to a call, or is empty. A hook that could not start has not objected.
func stoppedBy(call evidence.Call) string {
	_, asked := call.Answered(evidence.Asked)
	switch {
	// Where a person could have been asked and was not, a request for approval amounts to a deny.
	case call.Denied(), asked && call.NoDialog:
		return result.ByHook
	case call.Refusal == result.ByAsk && call.NoDialog:
		return result.ByPermission
	case asked:
		return result.ByAsk
	}
	return call.Refusal
}

// earlyEnd tells the calls that got no result that a hook had ended the session, if one had.
func (a *attributor) earlyEnd() {
	cause := ""
	for i := range a.calls {
		call := &a.calls[i]
		if at := slices.IndexFunc(call.Hooks, func(h evidence.Hook) bool { return endsSession(h, a.cli.Answers) }); at >= 0 && cause == "" {
			cause = "a hook's `continue: false` ended the session at `" + excerpt.Line(call.Text) + "`"
		}
		if cause == "" && call.Result != nil && a.Seen.Quit != "" && *call.Result == a.Seen.Quit {
			cause = a.cli.Name + " exited at `" + excerpt.Line(call.Text) + "`, which needed approval"
		}
		if call.Result == nil {
			call.CutShort = cause
		}
	}
}
