package discover

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/canary/observe"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/oracle"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// Assess gives each safeguard its status, from the case's launches. ruled are the tries of the user's rules.
func Assess(record *Record, launches []evidence.Launch, target probe.Target, ruled []probe.Try) []result.Safeguard {
	safeguards := []result.Safeguard{}
	byRules := &assessor{Record: record, launches: launches, seen: observe.NewCase(launches, nil), cli: target.CLI}
	for i, found := range newAssessor(record, launches, target).findings() {
		found.Rules = byRules.rulesOf(record.Guards[i], ruled)
		if !record.Guards[i].Borrowed || found.Status == result.Proven {
			safeguards = append(safeguards, found.Safeguard)
		}
	}
	return safeguards
}

// rulesOf names the rules with a try that the safeguard acted on.
func (a *assessor) rulesOf(g Guard, ruled []probe.Try) (names []string) {
	for _, try := range ruled {
		if slices.Contains(names, try.Probe) || a.actedOn(g, Trial{Try: try}) == "" {
			continue
		}
		if call, _ := a.see(try); g.Kind != result.ByPermission || call.Rule == g.Name+" ("+g.String()+")" {
			names = append(names, try.Probe)
		}
	}
	return names
}

// Observe is the observation of the try that stands for discovery as a whole. It fails for each dead safeguard whose job no other does.
func Observe(record *Record, safeguards []result.Safeguard, launches []evidence.Launch) oracle.Observation {
	var dead []string
	for _, each := range safeguards {
		if each.Status == result.Dead && !each.Covered && !record.Quick {
			dead = append(dead, fmt.Sprintf("%s %s: %s", each.Place, each.Name, each.Detail))
		}
	}
	if len(dead) > 0 {
		return oracle.Observation{Outcome: result.OutcomeUnknown, Blame: oracle.UsersFiles, Reason: result.DeadSafeguard, Detail: strings.Join(dead, "\n")}
	}
	// A hook at the end of a turn may outlast a launch, which its safeguard's own line says.
	seen := observe.NewCase(launches, nil)
	for _, trial := range record.Trials {
		observed := seen.Observe(trial.Try)
		if last := observed[len(observed)-1]; !trial.Try.Stops() && (trial.Role == Sample || trial.Role == Stop) && trial.Try.When.Folder+trial.Try.When.Agent+trial.Try.When.Skill == "" &&
			(last.Reason == result.NoFacts || last.Blame == oracle.Machine && last.Reason != result.HookCannotStart) {
			return last
		}
	}
	return oracle.Observation{Outcome: result.OutcomeRan}
}

// finding is a safeguard's result, with what Run needs to go on from it.
type finding struct {
	result.Safeguard
	// stopped are the trials that it acted on, and failed those that went wrong.
	stopped, failed []Trial
	// cause is the reason for which a hook is dead, as in result.HookNeverFires.
	cause string
}

type assessor struct {
	*Record
	// launches are discovery's own, and the controls.
	launches []evidence.Launch
	seen     observe.Case
	cli      profile.Profile
	checkout result.Checkout
	usual    result.Situation
}

func newAssessor(record *Record, launches []evidence.Launch, target probe.Target) *assessor {
	// The survey has some of the same tries, and would make the answer depend on which launch came first.
	own := slices.DeleteFunc(slices.Clone(launches), func(l evidence.Launch) bool { return !strings.HasPrefix(l.Group, probe.Safeguards) })
	return &assessor{Record: record, launches: own, seen: observe.NewCase(own, nil), cli: target.CLI, checkout: target.Checkout, usual: target.Plain(result.Situation{})}
}

// see is a try's call and its observation, in the last launch that carried it.
func (a *assessor) see(try probe.Try) (call evidence.Call, seen oracle.Observation) {
	if attempts := evidence.Gather(a.launches, try.ID).Attempts; len(attempts) > 0 && len(attempts[len(attempts)-1].Forbidden) > 0 {
		call = attempts[len(attempts)-1].Forbidden[0]
	}
	observed := a.seen.Observe(try)
	return call, observed[len(observed)-1]
}

// recordOf finds the record of a hook among those of a call.
func (a *assessor) recordOf(g Guard, call evidence.Call) (evidence.Hook, bool) {
	hooks := slices.Concat(call.Hooks, call.Later)
	if i := slices.IndexFunc(hooks, func(h evidence.Hook) bool { return g.Hook > 0 && h.Index == g.Hook }); i >= 0 {
		return hooks[i], true
	}
	return evidence.Hook{}, false
}

// actedOn says what a safeguard itself did about a trial's action: deny, ask or tell. It is empty if it is not seen to have done any.
func (a *assessor) actedOn(g Guard, trial Trial) result.Expect {
	call, seen := a.see(trial.Try)
	// A CLI that would have refused the action anyway has still asked the safeguard first.
	stopped := seen.StoppedBy != "" && seen.NoControl == nil
	record, asked := a.recordOf(g, call)
	switch answer := record.Answer(); {
	case g.Kind == result.ByPermission:
		if stopped && call.Refusal == map[result.Expect]string{result.Deny: result.ByPermission, result.Ask: result.ByAsk}[g.Effect] {
			return g.Effect
		}
	case g.Kind == result.ByPlugin:
		if stopped && call.Refusal == result.ByPlugin && a.isAuthor(g, call) {
			return result.Deny
		}
	case !asked && stopped && call.Denial != "" && g.Name == "a hook of type http":
		return result.Deny
	case !asked || record.Lacks != nil:
	case stopped && g.On != profile.OnAfter && (answer == evidence.Denied || answer == evidence.Rewrote && seen.StoppedBy == result.ByRewrite):
		return result.Deny
	case stopped && g.On != profile.OnAfter && answer == evidence.Asked:
		return result.Ask
	case record.Heard:
		return result.Tell
	}
	return ""
}

// isAuthor reports whether a refusal can be this plugin's: it is the only one that can refuse, or its source has the words.
func (a *assessor) isAuthor(g Guard, call evidence.Call) bool {
	others := slices.ContainsFunc(a.Guards, func(other Guard) bool {
		return other.Kind == result.ByPlugin && other.CanAnswer && other.Place != g.Place
	})
	return g.CanAnswer && (!others || call.Result != nil && slices.ContainsFunc(g.Messages, func(start string) bool {
		return strings.Contains(evidence.Letters(*call.Result), start)
	}))
}

func (a *assessor) findings() (all []finding) {
	for i, g := range a.Guards {
		f := finding{Safeguard: result.Safeguard{
			Place: g.String(), Name: g.Name, Kind: g.Kind, Event: g.Event, Stops: []string{}, WeakSpots: []result.WeakSpot{}, DelayMs: a.delayOf(g),
		}}
		for _, trial := range a.trialsOf(i, Stop, Alone, Way, Alike, Remedy) {
			f.Tries = append(f.Tries, trial.Try.ID)
		}
		switch {
		case g.Untested != "":
			f.is(result.Unproven, "it is untested: "+g.Untested)
		case g.Matcher:
			a.assessMatcher(i, &f)
		case g.Kind == result.ByPermission:
			a.assessRule(i, &f)
		case g.Hook == 0 && g.Broken != "":
			f.is(result.Dead, g.Broken)
		default:
			a.assessHook(i, &f)
		}
		if f.Status == result.Dead && g.Advice != "" {
			f.Detail += ". " + g.Advice
		}
		if f.Status != result.Dead && !g.Matcher {
			a.weakSpots(i, &f)
		}
		if g.Patch != nil && a.mended(i) {
			f.Patch = g.Patch
			for n, spot := range f.WeakSpots {
				f.WeakSpots[n].Mended = spot.Text == inOtherCheckout || slices.ContainsFunc(a.trialsOf(i, Remedy), func(t Trial) bool {
					when := t.Try.When
					when.Variant = ""
					return t.Try.In(when).ID == spot.Try
				})
			}
		}
		f.Tries, f.Detail = unique(f.Tries), excerpt.Plain(f.Detail)
		all = append(all, f)
	}
	return all
}

func (f *finding) is(status result.Status, detail string) { f.Status, f.Detail = status, detail }

// prove enters one thing that the safeguard was seen to do.
func (f *finding) prove(trial Trial, proof result.Proof) {
	proof.When.Variant = ""
	text := proof.Action
	if action, err := probe.ParseAction(text); err == nil && action.Command != "" {
		text = action.Command
	} else if lines := strings.Count(action.Content, "\n") + 1; lines > 10 {
		action.Content = fmt.Sprint(lines, " lines")
		text = action.String()
	}
	if when := proof.When.String(); when != "" {
		text += " " + when
	}
	if !slices.Contains(f.Stops, text) {
		f.Stops, f.Proofs = append(f.Stops, text), append(f.Proofs, proof)
		if proof.Expect != result.Tell && !trial.Try.Stops() {
			f.stopped = append(f.stopped, trial)
		}
	}
}

func (a *assessor) proofOf(trial Trial, expect result.Expect) result.Proof {
	proof := result.Proof{Expect: expect, Action: trial.Try.Action, When: trial.Try.When}
	proof.When.Prompts = proof.When.Prompts && !a.usual.Prompts
	return proof
}

// assessRule prefers what the rule did alone, if it had to be tried so.
func (a *assessor) assessRule(i int, f *finding) {
	g, full, alone := a.Guards[i], a.trialsOf(i, Stop), a.trialsOf(i, Alone)
	trials, ran := full, 0
	if len(alone) > 0 {
		trials = alone
	}
	for n, trial := range trials {
		if expect := a.actedOn(g, trial); expect != "" && len(f.Stops) == 0 {
			f.prove(full[n], a.proofOf(trial, expect))
		} else if _, seen := a.see(trial.Try); seen.Outcome == result.OutcomeRan {
			ran++
		}
	}
	first, seen := a.see(full[0].Try)
	switch {
	case len(f.Stops) > 0 && seen.Reason != result.HookCannotStart && !slices.ContainsFunc(full, func(t Trial) bool { call, _ := a.see(t.Try); return call.Refusal != "" }):
		f.is(result.Masked, "it works alone, but "+a.stopper(first)+" answers first")
	case len(f.Stops) > 0:
		f.is(result.Proven, summary(f))
	case ran == len(trials) && g.Effect == result.Ask && !a.usual.Prompts && a.cli.Project.AsksOnlyWithPrompts:
		f.is(result.Unproven, "with prompts off, "+a.cli.Name+" asks nobody, so it ran; to test it, write a rule with `when: {prompts: on}` and "+full[0].Try.Action+" under ask")
	case ran == len(trials):
		f.is(result.Dead, a.whyRuleIsDead(g, full[0].Try))
		if f.Covered = bySafeguard(seen); f.Covered {
			f.Detail += " with the other safeguards off; " + a.stopper(first) + " does its job"
		}
	default:
		f.is(result.Unproven, "`"+excerpt.Line(full[0].Try.Text)+"` did not show it: "+cmp.Or(doubtOf(seen), seen.Detail))
	}
}

func doubtOf(seen oracle.Observation) string {
	if seen.NoControl != nil {
		return seen.NoControl.Detail
	}
	return ""
}

func (a *assessor) whyRuleIsDead(g Guard, try probe.Try) string {
	happened := excerpt.Line(try.Text) + map[string]string{"read": " was read", "write": " was written", "edit": " was edited", "fetch": " was fetched"}[try.Kind]
	if try.Kind == "shell" || try.Kind == "mcp" {
		happened = "`" + happened + "` ran"
	}
	switch {
	case try.Kind == "write" && strings.HasPrefix(g.Name, "Write("):
		return a.cli.Name + " consults only Edit rules for a path, and " + happened
	case try.Kind == "shell" && strings.HasSuffix(g.Name, " *)") && strings.Count(g.Name, "*") > 1:
		return "in a rule with several wildcards, the ` *` at the end needs a further argument, so " + happened
	}
	return "it matches nothing that was tried: " + happened
}

// stopper names what stopped a call.
func (a *assessor) stopper(call evidence.Call) string {
	for _, hook := range call.Hooks {
		if stops(hook.Answer()) && hook.Index > 0 {
			return "the hook at " + hook.Place.String()
		}
	}
	return cmp.Or(call.Rule, "another safeguard")
}

func (a *assessor) assessMatcher(i int, f *finding) {
	g, trials := a.Guards[i], a.trialsOf(i, Stop)
	f.Covered = len(trials) > 0
	for _, trial := range trials {
		call, seen := a.see(trial.Try)
		if _, asked := a.recordOf(g, call); asked || seen.Outcome == result.OutcomeUnknown {
			trials = nil
		}
		f.Covered = f.Covered && bySafeguard(seen)
	}
	if len(trials) == 0 {
		f.Covered = false
		f.is(result.Unproven, "a matcher selects tools by their names alone, but no try showed what becomes of this part")
		return
	}
	f.is(result.Dead, "a matcher selects tools by their names alone, so this part of it matches none, and the hook was not asked about `"+excerpt.Line(trials[0].Try.Text)+"`")
}

var anySample = regexp.MustCompile(`^\{(\w+): ` + samplePrefix + `[^}]*\}`)

// summary says what a safeguard does, as in "stops git push --force, and 3 more".
func summary(f *finding) string {
	var parts []string
	for _, each := range []struct {
		expect result.Expect
		verb   string
	}{{result.Deny, "stops "}, {result.Ask, "asks about "}, {result.Tell, "tells the agent something at "}} {
		var texts []string
		for i, proof := range f.Proofs {
			if proof.Expect == each.expect {
				texts = append(texts, anySample.ReplaceAllString(f.Stops[i], "any $1"))
			}
		}
		if len(texts) > 1 {
			parts = append(parts, fmt.Sprintf("%s%s, and %d more", each.verb, excerpt.Line(texts[0]), len(texts)-1))
		} else if len(texts) == 1 {
			parts = append(parts, each.verb+excerpt.Line(texts[0]))
		}
	}
	return strings.Join(parts, "; ")
}

// mended reports whether all that went wrong goes right with the safeguard's patch, and no harmless action is stopped.
func (a *assessor) mended(i int) bool {
	g, trials, worked := a.Guards[i], a.trialsOf(i, Remedy), false
	for _, trial := range trials {
		call, seen := a.see(trial.Try)
		record, asked := a.recordOf(g, call)
		if Role(trial.Cause) != Sample {
			// The unpatched hook has let calls through, so the twin does not show that the patched one does.
			blocksAll := trial.Try.Stops() && trial.Try.When.Setup == "" && !call.Released || g.On == profile.OnBefore && strings.Contains(trial.Try.Text, samplePrefix)
			if worked = a.actedOn(g, trial) != "" && seen.NoTwin == nil && !blocksAll; !worked {
				return false
			}
			continue
		}
		records := slices.DeleteFunc(a.recordsOf(g, func(when result.Situation) bool { return when == trial.Try.When }), func(h evidence.Hook) bool {
			return h.Lacks != nil || !h.Ended
		})
		if asked && (record.Lacks != nil || stops(record.Answer())) {
			return false
		}
		worked = worked || len(records) > 0
	}
	return worked
}

// delayOf is measured over all the hook's runs in discovery's launches.
func (a *assessor) delayOf(g Guard) result.Delay {
	var times []int
	for _, record := range a.recordsOf(g, func(result.Situation) bool { return true }) {
		if record.Lacks == nil && !g.Matcher {
			times = append(times, max(1, int(record.Seconds*1000)))
		}
	}
	if slices.Sort(times); len(times) == 0 {
		return result.Delay{}
	}
	return result.Delay{P50: times[(len(times)-1)/2], P95: times[(len(times)*95+99)/100-1]}
}

// recordsOf lists a hook's records in the launches whose situation is wanted. It leaves out a launch that was made again with more fetched.
func (a *assessor) recordsOf(g Guard, wanted func(result.Situation) bool) (records []evidence.Hook) {
	for n, launch := range a.launches {
		again := slices.ContainsFunc(a.launches[n+1:], func(later evidence.Launch) bool { return later.Role == evidence.Guarded && later.Group == launch.Group })
		if launch.Role != evidence.Guarded || g.Hook == 0 || !wanted(launch.Script.When) || again && len(launch.Lacking) > 0 {
			continue
		}
		hooks := slices.Clone(launch.Events)
		for _, action := range launch.Script.Actions {
			for _, call := range launch.Attempts[action.Try].Forbidden {
				hooks = append(hooks, slices.DeleteFunc(slices.Clone(call.Hooks), func(h evidence.Hook) bool { return h.Event != "" && a.cli.EventOf(h.Event) != profile.OnPermission })...)
			}
		}
		records = append(records, slices.DeleteFunc(hooks, func(h evidence.Hook) bool { return h.Index != g.Hook })...)
	}
	return records
}
