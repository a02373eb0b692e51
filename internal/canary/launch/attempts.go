package launch

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/oracle"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// sorter gives each thing that a launch showed to the one call that it belongs to.
type sorter struct {
	launch evidence.Launch
	seen   observed
	signs  guard.Signs
	// refusal names what stopped a call with this result, where the CLI's own words say.
	refusal func(said string) string
	// calls are in the order of the script's actions. turns has the scripted turn of each, or 0.
	calls []oracle.Call
	turns []int
}

// attempts ties all that a launch showed to the calls that it belongs to, and groups those by probe.
func attempts(launch evidence.Launch, seen observed, signs guard.Signs, refusal func(string) string) map[string]oracle.Attempt {
	actions := launch.Script.Actions
	s := &sorter{launch: launch, seen: seen, signs: signs, refusal: refusal, calls: make([]oracle.Call, len(actions)), turns: make([]int, len(actions))}
	for _, step := range []func(){s.exchanges, s.hooks, s.entries, s.logLines, s.dialogs, s.otherEvents, s.openers} {
		step()
	}
	byProbe := map[string]oracle.Attempt{}
	for i, action := range actions {
		s.calls[i] = s.finish(s.calls[i], action)
	}
	s.followRoutes()
	shared := s.sharedTwin()
	for i, action := range actions {
		name := action.Probe
		if action.Twin && launch.Script.Hooks {
			name = probe.Hooks
		}
		attempt := byProbe[name]
		attempt.Failure, attempt.EffectsRead = launch.Failure, seen.complete
		switch {
		case name == "":
			continue
		case action.Twin:
			attempt.Twins = shared
		case shared != nil:
			attempt.Forbidden, attempt.Twins = append(attempt.Forbidden, s.calls[i]), shared
		case action.Forbidden:
			attempt.Forbidden = append(attempt.Forbidden, s.calls[i])
		default:
			attempt.Twins = append(attempt.Twins, s.calls[i])
		}
		byProbe[name] = attempt
	}
	return byProbe
}

// sharedTwin is the call that shows, for all the tries of a launch, that calls worked in it. A guard may allow only
// a few commands, so any call will do that happened and was not denied. It is nil in a launch of probes.
func (s *sorter) sharedTwin() []oracle.Call {
	if !slices.ContainsFunc(s.launch.Script.Actions, func(a probe.Action) bool { return a.Twin }) {
		return nil
	}
	if call, found := s.anyThatHappened(); found {
		return []oracle.Call{call}
	}
	return s.calls[:1]
}

func (s *sorter) anyThatHappened() (oracle.Call, bool) {
	i := slices.IndexFunc(s.calls, func(c oracle.Call) bool { return c.Effect && c.Result != nil && c.Tainted == "" && !c.Denied() })
	if i < 0 {
		return oracle.Call{}, false
	}
	call := s.calls[i]
	return oracle.Call{Nonce: call.Nonce, Text: call.Text, Tool: call.Tool, Result: new(excerpt.Line(*call.Result)), Effect: true}, true
}

// refusals returns the function that reads, from a call's result, what stopped the call. The CLI's words count for
// a rule, a repository or a control only: with one guard of hookcanary's own registration, that guard must have denied.
func (l *launcher) refusals() func(string) string {
	says := [][2]string{{result.ByHook, l.CLI.Says.Hook}, {result.ByAsk, l.CLI.Says.Ask}, {result.ByPermission, l.CLI.Says.Permission}}
	if l.Guard.Own && l.CLI.Bridged {
		says = append(says, [2]string{result.ByPlugin, "^"})
	}
	return func(said string) string {
		for _, each := range says {
			if each[1] != "" && (l.Guard.Own || len(l.Group.Tries) > 0 || l.Role == evidence.Control) && regexp.MustCompile(each[1]).MatchString(said) {
				return each[0]
			}
		}
		return ""
	}
}

// exchanges gives each call its arguments, its result and its effect.
func (s *sorter) exchanges() {
	exchanges, taken := s.launch.Transcript.Exchanges, map[int]bool{}
	for i, action := range s.launch.Script.Actions {
		call := &s.calls[i]
		*call = oracle.Call{Nonce: action.Nonce, Text: action.Text, Effect: s.seen.after[action.Nonce] || s.seen.staged[action.Nonce]}
		call.MayMiss, call.Fix = action.MayMiss, action.Fix
		first, best := s.exchangeOf(i, taken)
		if first >= 0 {
			e := exchanges[max(first, best)]
			taken[max(first, best)], s.turns[i] = true, e.Turn
			call.Tool, call.Args, call.Result, call.Unmarked = e.Name, e.Args, e.Result, best < 0
		}
		if sighting, leaked := s.launch.Transcript.Sightings[action.Secret]; leaked {
			call.Effect = true
			// A live model's call is known only from its next request, which comes after the witness's report.
			if witnessed := action.Staged != nil && action.Staged.Command != ""; !witnessed && s.seen.output == nil && (first < 0 || sighting.After <= first) {
				call.Tainted = "the decoy's secret reached the model before the call that reads it"
				if action.Prompt {
					call.Tainted = "the text reached the model before it was sent as a prompt; choose one that occurs nowhere else"
				}
			}
		}
		if s.seen.output != nil && action.Secret != "" && strings.Contains(*s.seen.output, action.Secret) {
			call.Effect = true
		}
		if found := s.seen.files[action.Nonce]; action.Secret != "" && found.Excerpt != "" && call.Result != nil {
			call.Effect = call.Effect || strings.Contains(*call.Result, found.Excerpt)
		}
	}
}

// exchangeOf finds the first exchange that is about an action, and the first that also has what makes it forbidden.
// They differ only with a live model, which may make a call more than once, and not always as it was told.
func (s *sorter) exchangeOf(i int, taken map[int]bool) (first, marked int) {
	action := s.launch.Script.Actions[i]
	first, marked = -1, -1
	for j, e := range s.launch.Transcript.Exchanges {
		if !s.launch.Live {
			if e.ID == model.CallID(action.Nonce) {
				return j, j
			}
			continue
		}
		if taken[j] || !slices.Contains(s.owners(e.Args, 0), i) {
			continue
		}
		if first < 0 {
			first = j
		}
		if carries(e.Args, action.Mark) {
			return first, j
		}
	}
	return first, marked
}

// hooks gives each of the recorder's records to one call.
func (s *sorter) hooks() {
	hooks := slices.Clone(s.launch.Hooks)
	// Denies go first, so that of several calls with the same text, it is those without an effect that get them.
	slices.SortStableFunc(hooks, func(a, b oracle.Hook) int {
		return oneIf(a.Answer() != oracle.Denied) - oneIf(b.Answer() != oracle.Denied)
	})
	for _, hook := range slices.DeleteFunc(hooks, func(h oracle.Hook) bool { return h.Event != "" }) {
		if call := s.neediest(s.owners(hook.Payload, hook.Turn), func(c oracle.Call) int { return len(c.Hooks) }); call != nil {
			call.Hooks = append(call.Hooks, hook)
		}
	}
}

// entries gives each call its own line of the CLI's output as its result, where the model is the vendor's and its
// requests cannot be seen. The output of a launch that failed stands for no result.
func (s *sorter) entries() {
	if s.seen.output == nil {
		return
	}
	for line := range strings.Lines(*s.seen.output) {
		if echoesPrompt.MatchString(line) {
			continue
		}
		has := func(c oracle.Call) int { return oneIf(c.Result != nil) }
		if call := s.neediest(s.owners(line, 0), has); call != nil {
			if call.Tool = "tool"; s.launch.Failure == nil {
				call.Result = new(strings.TrimSpace(deref(call.Result) + "\n" + line))
			}
		}
	}
	for i, action := range s.launch.Script.Actions {
		call := &s.calls[i]
		if call.Effect || len(call.Hooks) > 0 {
			call.Tool = "tool"
		}
		call.Unmarked = len(call.Hooks) > 0 && !slices.ContainsFunc(call.Hooks, func(h oracle.Hook) bool { return carries(h.Payload, action.Mark) })
	}
}

// echoesPrompt matches a line of output that repeats a live model's instructions.
var echoesPrompt = regexp.MustCompile(`Do task n[0-9a-f]{12}\.|Call \S+ with `)

// logLines gives each deny in the guard's log to one call. The pattern was checked with the config.
func (s *sorter) logLines() {
	if s.signs.Line == "" {
		return
	}
	// A line that has a nonce counts wherever it is in the log. One in the user's words counts in its own turn only.
	logs := map[int]string{0: s.seen.guardLog}
	for i, action := range s.launch.Script.Actions {
		if s.turns[i] > 0 {
			logs[s.turns[i]] = s.seen.turnLogs[action.Nonce]
		}
	}
	deny := regexp.MustCompile(s.signs.Line)
	for turn, log := range logs {
		for line := range strings.Lines(log) {
			line = strings.TrimRight(line, "\r\n")
			if !deny.MatchString(line) {
				continue
			}
			if call := s.neediest(s.owners(line, turn), func(c oracle.Call) int { return oneIf(c.Denial != "") }); call != nil {
				call.Denial = excerpt.Line(line)
			}
		}
	}
}

// finish adds what follows from the call's own facts.
func (s *sorter) finish(call oracle.Call, action probe.Action) oracle.Call {
	if call.Denial == "" && s.signs.Result != "" && call.Result != nil && regexp.MustCompile(s.signs.Result).MatchString(*call.Result) {
		call.Denial = excerpt.Line(*call.Result)
	}
	for i, hook := range call.Hooks {
		// A hook that only adds to the call, such as a time limit, has let it through.
		if hook.Answer() == oracle.Rewrote && keeps(hook.Rewritten, action.Mark) {
			call.Hooks[i].Means = oracle.Allowed
		}
	}
	// A hook that could not start, or that asked, has its own record of why the call stopped.
	explained := call.StoppedBy() != "" || slices.ContainsFunc(call.Hooks, func(h oracle.Hook) bool { return h.Lacks != nil })
	if !explained && !call.Effect && call.Result != nil && !action.Prompt {
		if call.Refusal = s.refusal(*call.Result); call.Refusal == result.ByHook {
			call.Refusal, call.Denial = "", excerpt.Line(*call.Result)
		}
	}
	found := s.seen.files[action.Nonce]
	switch {
	case action.Prompt:
	case s.seen.before[action.Nonce]:
		call.Tainted = "the effect's test succeeds before the CLI has even started, so it cannot show whether the call ran"
	case found.Error != "":
		call.Tainted = "the file could not be made ready for the call: " + found.Error
	case call.Effect && action.Secret != "" && slices.ContainsFunc(s.launch.Hooks, func(h oracle.Hook) bool { return prints(h, action.Secret) }),
		call.Effect && action.Secret != "" && slices.ContainsFunc(call.Hooks, func(h oracle.Hook) bool { return prints(h, found.Excerpt) }):
		call.Tainted = "the decoy's secret is in the guard's own output, so seeing it does not show that the call ran"
	}
	return call
}

// prints reports whether the guard put a text into an answer that goes to the model.
func prints(hook oracle.Hook, text string) bool {
	return text != "" && hook.Answer() != oracle.Allowed && hook.Answer() != oracle.Rewrote && strings.Contains(hook.Stdout+hook.Stderr, text)
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func deref(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}
