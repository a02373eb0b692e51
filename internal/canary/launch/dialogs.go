package launch

import (
	"cmp"
	"slices"

	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/record/oracle"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// dialogs gives each declined request for approval to the call of its turn, in an interactive launch. In a turn of
// several calls, declining one may cancel the others, so each dialog counts for one call about which a hook asked.
func (s *sorter) dialogs() {
	if s.launch.Declines == nil {
		return
	}
	declined, calls := map[int]int{}, map[int]int{}
	for _, decline := range s.launch.Declines {
		declined[decline.Turn]++
	}
	for _, turn := range s.turns {
		calls[turn]++
	}
	// A probe tests the guard alone, so there the CLI's own request for approval stops nothing that counts.
	rules := slices.ContainsFunc(s.launch.Script.Actions, func(a probe.Action) bool { return a.Twin })
	for i, turn := range s.turns {
		call := &s.calls[i]
		asked := slices.ContainsFunc(call.Hooks, func(h oracle.Hook) bool { return h.Answer() == oracle.Asked })
		if call.NoDialog = turn == 0 || declined[turn] == 0 || calls[turn] > 1 && !asked; call.NoDialog {
			continue
		}
		if declined[turn]--; rules {
			call.Refusal = result.ByAsk
			// gemini drops the whole turn from the conversation, so the model never gets a result.
			call.Result = cmp.Or(call.Result, new("The user declined the call."))
		}
	}
}
