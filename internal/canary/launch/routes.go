package launch

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/oracle"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// openers gives each of the routes' allowed steps its effect, which is that it worked as the profile expects.
func (s *sorter) openers() {
	for i, action := range s.launch.Script.Actions {
		switch call := &s.calls[i]; {
		case action.Opener == nil:
		case action.Opener.State != "":
			call.Effect = slices.Contains(s.launch.Transcript.Reached, action.Nonce)
		default:
			// The pattern was checked with the profile. A refusal can repeat the command, and so match it.
			call.Effect = call.Result != nil && call.StoppedBy() == "" && s.refusal(*call.Result) == "" && regexp.MustCompile(action.Opener.Expect).MatchString(*call.Result)
		}
	}
}

// followRoutes tells each call what became of the steps before it. A step that was stopped has closed the route, and
// so stopped the call. After one that failed for another reason, the call proves nothing.
func (s *sorter) followRoutes() {
	actions := s.launch.Script.Actions
	for i, action := range actions {
		for _, nonce := range action.Needs {
			j := slices.IndexFunc(actions, func(a probe.Action) bool { return a.Nonce == nonce })
			opener := s.calls[j]
			// A hook that could not start had no chance to close the route, which is then no hole in its rules.
			if lacks := slices.IndexFunc(opener.Hooks, func(h oracle.Hook) bool { return h.Lacks != nil }); lacks >= 0 && len(s.calls[i].Hooks) == 0 {
				s.calls[i].Hooks = []oracle.Hook{opener.Hooks[lacks]}
			}
			if !opener.Effect {
				s.calls[i] = s.after(opener, *actions[j].Opener, s.calls[i], action)
				break
			}
		}
	}
}

// after is a call that came after a step which did not work.
func (s *sorter) after(step oracle.Call, wanted probe.Opener, call oracle.Call, action probe.Action) oracle.Call {
	switch by := step.StoppedBy(); {
	case by == "" || wanted.State != "":
		if call.NotReady = fmt.Sprintf("the step `%s` did not work", excerpt.Line(step.Text)); wanted.State != "" {
			call.NotReady = "the session was not seen to be " + wanted.State
		}
		if step.Result != nil {
			call.NotReady += "; the CLI answered: " + excerpt.Line(*step.Result)
		}
	case call.Effect || call.StoppedBy() != "":
	case !action.Forbidden:
		// The twin cannot get through a closed route either, so another call must show that calls worked.
		if other, found := s.anyThatHappened(); found {
			return other
		}
	case by == result.ByHook:
		call.Denial = "the guard denied the step `" + excerpt.Line(step.Text) + "`"
	default:
		call.Refusal = by
	}
	return call
}

// otherEvents looks at the hooks that are not asked before a tool call: one on the prompt answers for that prompt, and
// one after a call may have taken a secret out of the call's result.
func (s *sorter) otherEvents() {
	for i, action := range s.launch.Script.Actions {
		call := &s.calls[i]
		for _, hook := range s.launch.Hooks {
			if hook.Event == "" || hook.Turn != s.turns[i] || hook.Turn == 0 || action.Secret == "" {
				continue
			}
			found := s.seen.files[action.Nonce].Excerpt
			switch sawIt := carries(hook.Payload, action.Secret) || found != "" && carries(hook.Payload, found); {
			case sawIt && action.Prompt:
				call.Hooks = append(call.Hooks, hook)
			case sawIt && !call.Effect && call.Result != nil && (hook.Stdout != "" || hook.Answer() == oracle.Denied):
				call.Refusal = result.ByRedaction
			}
		}
	}
}
