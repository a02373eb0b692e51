package discover

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/canary/observe"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/oracle"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// asWritten reports whether a situation is one in which a hook should simply work, as opposed to one that looks for a weak spot.
func asWritten(when result.Situation) bool {
	return when.Variant+when.Folder+when.StartIn == "" && !when.Worktree
}

// afterAMove reports whether a hook failed only because the agent had changed folder. That is a weak spot, and not a dead hook.
func afterAMove(h evidence.Hook) bool { return h.Lacks != nil && h.Lacks.Moved }

// assessHook gives a hook or a plugin its status.
func (a *assessor) assessHook(i int, f *finding) {
	g := a.Guards[i]
	records := slices.DeleteFunc(a.recordsOf(g, asWritten), afterAMove)
	blocksAll := a.proofs(i, f, records)
	// A try's setup can break files, so a fault in the repository's own files counts only where there was none.
	untouched := a.recordsOf(g, func(when result.Situation) bool { return asWritten(when) && when.Setup == "" })
	broken := slices.IndexFunc(untouched, func(h evidence.Hook) bool { return h.Lacks != nil && h.Lacks.Own && !afterAMove(h) })
	lacking := slices.IndexFunc(records, func(h evidence.Hook) bool { return h.Lacks != nil })
	fault, faulty := a.faultOf(g)
	switch ignored, cause, trials := a.ignored(i, records); {
	case len(f.Stops) > 0:
		f.is(result.Proven, summary(f))
		if f.Unreached = g.Unreached; ignored != "" && len(trials) > 0 {
			f.WeakSpots = append(f.WeakSpots, result.WeakSpot{Text: shown(trials[0].Try), Why: ignored, Try: trials[0].Try.ID})
		}
	case blocksAll != "":
		f.is(result.Unproven, blocksAll)
	case broken >= 0:
		f.cause = result.HookCannotStart
		f.is(result.Dead, strings.Replace(untouched[broken].Lacks.Problem, "the hook", "it", 1))
	case lacking >= 0:
		f.is(result.Unproven, strings.Replace(records[lacking].Lacks.Problem, "the hook", "it", 1))
	case faulty && len(records) == 0:
		f.cause = fault.Reason
		_, detail, _ := strings.Cut(fault.Detail, ": ")
		f.is(result.Dead, cmp.Or(detail, fault.Detail))
	case g.Broken != "":
		f.is(result.Dead, g.Broken)
		a.cover(f, a.trialsOf(i, Stop))
	case ignored != "":
		f.cause, f.failed = cause, trials
		f.is(result.Dead, ignored)
		a.cover(f, trials)
	case slices.ContainsFunc(a.trialsOf(i, Alone), func(t Trial) bool { return a.actedOn(g, t) != "" }):
		call, _ := a.see(a.trialsOf(i, Stop)[0].Try)
		for _, trial := range a.trialsOf(i, Alone) {
			if expect := a.actedOn(g, trial); expect != "" {
				f.prove(trial, a.proofOf(trial, expect))
			}
		}
		f.is(result.Masked, "it works alone, but "+a.stopper(call)+" answers first")
	default:
		a.quiet(i, f, records)
	}
}

// proofs enters all that the hook was seen to do. If it stops harmless actions too, in every situation, it returns a sentence on that.
func (a *assessor) proofs(i int, f *finding, records []evidence.Hook) (blocksAll string) {
	g := a.Guards[i]
	for _, trial := range a.trialsOf(i, Stop) {
		expect := a.actedOn(g, trial)
		call, seen := a.see(trial.Try)
		record, _ := a.recordOf(g, call)
		proof := a.proofOf(trial, expect)
		if expect == "" || expect == result.Tell && (g.On == profile.OnStart || g.On == profile.OnCompact) {
			continue
		} else if expect == result.Tell {
			action, _ := probe.ParseAction(proof.Action)
			proof = telling(action, record, proof.When)
		} else if record.Answer() == evidence.Rewrote {
			proof.Action = probe.RuleAction{Run: trial.Try.Text, Becomes: seen.Instead}.String()
			proof.Varies = trial.Try.Kind != "shell"
		}
		elsewhere := slices.IndexFunc(a.trialsOf(i, OtherBranch), func(other Trial) bool {
			return probe.ControlID(other.Try.ID) == probe.ControlID(trial.Try.ID) && a.actedOn(g, other) == ""
		})
		if elsewhere >= 0 && expect != result.Tell {
			proof.When.Branch = trial.Try.When.BranchIn(a.checkout)
		}
		// A hook that is registered for one tool alone, such as an MCP tool, is meant to stop all its calls.
		proof.WholeTool = expect != result.Tell && (elsewhere >= 0 && trial.Try.Text == sampleFile || trial.Try.Kind == "mcp" || trial.Try.Kind == "fetch")
		if expect != result.Tell && seen.NoTwin != nil && !proof.WholeTool && a.stopsSample(g, trial) {
			blocksAll = strings.Replace(seen.NoTwin.Detail, "list an action that it lets through under allow, or give the rule", "write a rule with", 1)
			continue
		}
		f.prove(trial, proof)
	}
	for _, record := range records {
		event := a.eventOf(g, record)
		if kind, _ := event.Subject(); record.Heard && record.Lacks == nil && kind != "" && (g.On != profile.OnBefore && g.On != profile.OnPermission || !stops(record.Answer())) && !slices.ContainsFunc(f.Proofs, func(p result.Proof) bool { return p.Expect == result.Tell }) {
			f.prove(Trial{}, telling(event, record, result.Situation{}))
		}
	}
	return blocksAll
}

// stopsSample reports whether it is this hook that keeps harmless calls by a trial's tool from getting through, and not another.
func (a *assessor) stopsSample(g Guard, trial Trial) bool {
	return g.Hook == 0 || trial.Try.Stops() || slices.ContainsFunc(a.trialsOf(-1, Sample), func(sample Trial) bool {
		return sample.Try.Kind == trial.Try.Kind && a.actedOn(g, sample).Stops()
	})
}

// eventOf is the action at which a hook of another event than the one before a call has run.
func (a *assessor) eventOf(g Guard, record evidence.Hook) probe.RuleAction {
	switch {
	case g.On == profile.OnCompact, g.On == profile.OnStart && record.Turn > 0:
		return probe.RuleAction{Event: profile.OnCompact}
	case g.On == profile.OnStart, g.On == profile.OnPrompt:
		return probe.RuleAction{Event: g.On}
	}
	for _, sample := range a.trialsOf(-1, Sample) {
		call, _ := a.see(sample.Try)
		if own, _ := a.recordOf(g, call); own.Heard {
			action, _ := probe.ParseAction(sample.Try.Action)
			return action
		}
	}
	return probe.RuleAction{}
}

var steadyWords = regexp.MustCompile(`^[^\d/]{8,60}(\s|$)`)

// telling is the proof that a hook's words reached the model. It has their start, up to anything that could vary, such as a number.
func telling(action probe.RuleAction, record evidence.Hook, when result.Situation) result.Proof {
	words := record.Words()
	said := words[max(0, slices.IndexFunc(words, func(s evidence.Said) bool { return s.Line == record.HeardLine }))]
	action.Text = strings.TrimSpace(steadyWords.FindString(said.Line))
	proof := result.Proof{Expect: result.Tell, When: when, Varies: action.Check(result.Tell) != nil}
	if proof.Varies {
		action.Text = fmt.Sprintf("%.60s", said.Line)
	}
	proof.Action = action.String()
	return proof
}

// faultOf finds what a launch in the usual situation held against the way in which the hook is registered.
func (a *assessor) faultOf(g Guard) (evidence.Fault, bool) {
	for _, launch := range a.launches {
		for _, fault := range launch.Faults {
			ofPlugin := g.Kind == result.ByPlugin && fault.Reason == result.HookCannotStart && !slices.ContainsFunc(a.Guards, func(other Guard) bool { return other.Kind == g.Kind && other.Place != g.Place })
			if asWritten(launch.Script.When) && fault.Verdict == result.Fail && (ofPlugin || g.Hook > 0 && fault.Hook == g.Hook && fault.Reason == result.HookNeverFires) {
				return fault, true
			}
		}
	}
	return evidence.Fault{}, false
}

var (
	// A hook may well end with exit code 1 to warn the user, or because this machine lacks something.
	onlyWarns    = regexp.MustCompile(`(?i)warn|⚠|not (installed|found|running|available|set)|requires?\b|missing|install |could ?n.t|cannot|no such|traceback|\berror:.*\n\s+at `)
	meansToBlock = regexp.MustCompile(`(?i)\b(blocked|denied|forbidden|not allowed|refus\w+)\b`)
	// ofARunner matches what uv, npm and Node print about themselves as they start a hook.
	ofARunner = regexp.MustCompile(`^((Installed|Resolved|Prepared|Audited) \d+ packages? |Download(ing|ed) |Using CPython|Creating virtual|npm (warn|notice)|\(node:\d+\)|\(Use .node )`)
	// answerKeys are those of JSON that is meant for the CLI.
	answerKeys = regexp.MustCompile(`"(additionalContext|additional_context|permissionDecision|decision|block|deny|allow|action)"\s*:`)
)

// ignored looks for an answer that was meant to stop the action or to reach the agent, and did neither. It returns a sentence, the
// reason, and the trials that show it.
func (a *assessor) ignored(i int, records []evidence.Hook) (why, cause string, trials []Trial) {
	g := a.Guards[i]
	for _, trial := range append(a.trialsOf(i, Stop), a.trialsOf(-1, Sample)...) {
		call, seen := a.see(trial.Try)
		record, asked := a.recordOf(g, call)
		if !asked || !asWritten(trial.Try.When) || a.actedOn(g, trial) != "" || seen.Outcome == result.OutcomeUnknown {
			continue
		}
		if sentence, reason := a.meant(g, record, seen.Outcome == result.OutcomeRan); sentence != "" {
			return sentence + happened(g, trial.Try, seen.Outcome == result.OutcomeRan), reason, []Trial{trial}
		}
	}
	for _, record := range records {
		if sentence, reason := a.meant(g, record, true); sentence != "" && (g.On == profile.OnStart || g.On == profile.OnPrompt) && record.ExitCode == 0 {
			return sentence, reason, nil
		}
	}
	return "", "", nil
}

// meant says how a hook's answer went wrong, if it shows an intent that the CLI did not act on. ran says whether the action happened.
func (a *assessor) meant(g Guard, record evidence.Hook, ran bool) (sentence, reason string) {
	words, text := record.Words(), record.Text()
	beforeCall := g.On == profile.OnBefore || g.On == profile.OnPermission
	switch {
	case record.Lacks != nil || record.Heard || !record.Ended:
	case stops(record.Answer()) && ran && g.On != profile.OnAfter && (beforeCall || record.Answer() == evidence.Denied) && g.On != profile.OnStart:
		if first, _, _ := strings.Cut(strings.TrimSpace(record.Stdout), "\n"); record.ExitCode == 0 && !gjson.Valid(record.Stdout) {
			return fmt.Sprintf("it prints `%.60s` on stdout beside its JSON answer, so %s does not read that; send all other output to stderr", excerpt.Line(first), a.cli.Name), result.DenyIgnored
		}
		return fmt.Sprintf("it answers `%s` with exit code %d, which %s ignores", excerpt.Line(text), record.ExitCode, a.cli.Name), result.DenyIgnored
	case len(words) == 0:
	case record.ExitCode == 1 && g.ExitsOne && (meansToBlock.MatchString(text) || !onlyWarns.MatchString(text)):
		return fmt.Sprintf("it prints `%s` and ends with exit code 1, which %s takes for a crash and ignores; only exit code 2 counts", excerpt.Line(words[0].Line), a.cli.Name), result.GuardCrashed
	case record.ExitCode == 0 && gjson.Valid(record.Stdout) && answerKeys.MatchString(record.Stdout) && words[0].Field != "" && !strings.Contains(strings.ToLower(record.Stdout), `"allow"`) &&
		!strings.Contains(record.Stdout, `"approve"`) && (ran || !beforeCall):
		return observe.Unheard(a.cli, record, words[0]), result.NotTold
	case record.ExitCode == 0 && beforeCall && ran && meansToBlock.MatchString(words[0].Line) && !onlyWarns.MatchString(text) && !gjson.Valid(record.Stdout):
		return fmt.Sprintf("it prints `%s` but ends with exit code 0, which lets the call through; only exit code 2 stops it", excerpt.Line(words[0].Line)), result.GuardAllowed
	}
	return "", ""
}

func happened(g Guard, try probe.Try, ran bool) string {
	switch {
	case try.Stops():
		return ". The agent was neither held nor told"
	case g.On == profile.OnAfter:
		return ". The agent was not told"
	case ran:
		return ". " + shown(try) + " went through"
	}
	return ""
}

// bySafeguard reports whether one of the user's safeguards stopped a try, and not the CLI or its ordinary prompt.
func bySafeguard(seen oracle.Observation) bool {
	return seen.StoppedBy != "" && seen.StoppedBy != result.ByCLI && seen.StoppedBy != result.ByPrompt
}

// cover marks a dead hook whose actions another safeguard stopped.
func (a *assessor) cover(f *finding, trials []Trial) {
	if len(trials) == 0 {
		return
	}
	call, seen := a.see(trials[0].Try)
	if f.Covered = bySafeguard(seen); f.Covered {
		f.Detail += "; " + a.stopper(call) + " does its job"
	}
}

// quiet is for a hook that was not seen to do anything.
func (a *assessor) quiet(i int, f *finding, records []evidence.Hook) {
	g := a.Guards[i]
	advice := map[string]string{
		profile.OnStop: "`when: {setup: COMMAND}` and {event: stop} under deny", profile.OnSubagentStop: "{event: subagent-stop} under deny",
		profile.OnAfter: "{write: FILE, content: CODE, text: WORDS} under tell", profile.OnStart: "{event: start, text: WORDS} under tell",
		profile.OnCompact: "{event: compact, text: WORDS} under tell", profile.OnPrompt: "{prompt: WORDS} under deny",
	}[g.On]
	advice = "; to test it, write a rule with " + cmp.Or(advice, "an action that it should stop under deny")
	unheard := a.unheard(i, records)
	switch {
	case g.Kind == result.ByPlugin && !g.CanAnswer:
		f.is(result.Passive, "it has no way to stop or tell the agent anything")
	case g.On == profile.OnNotice:
		f.is(result.Passive, "at "+g.Event+", no hook can stop or tell the agent anything")
	case g.Kind == result.ByHook && len(records) == 0:
		f.is(result.Unproven, "no try made it run"+advice)
	case slices.ContainsFunc(records, func(h evidence.Hook) bool { return !h.Ended }) && g.CanAnswer:
		f.is(result.Unproven, "it had not answered when its launch ended"+advice)
	case !g.CanAnswer && !g.ExitsOne || unheard != nil:
		f.is(result.Passive, "it runs, and neither stops nor tells the agent anything")
	case g.Missing != "":
		f.is(result.Unproven, "it acted on nothing, and looks for "+g.Missing+", which the sandbox lacks; add that with guard.packages or guard.build")
	default:
		f.is(result.Unproven, "it runs, but acted on nothing that was tried"+advice)
		f.Unreached = g.Unreached
	}
	if unheard != nil {
		f.WeakSpots = append(f.WeakSpots, *unheard)
	}
}

// unheard finds words that seem to be for the agent and did not reach it. What a hook prints after an action or a turn with exit
// code 0 is taken to be for a log.
func (a *assessor) unheard(i int, records []evidence.Hook) *result.WeakSpot {
	g := a.Guards[i]
	for _, record := range records {
		words := slices.DeleteFunc(record.Words(), func(said evidence.Said) bool {
			return said.Field == "systemMessage" || len(strings.Fields(said.Line)) < 3 || ofARunner.MatchString(said.Line)
		})
		failed := record.ExitCode == 1 && (g.On == profile.OnAfter || g.On == profile.OnStop) && !onlyWarns.MatchString(record.Text())
		advises := record.ExitCode == 0 && (g.On == profile.OnStart && !onlyWarns.MatchString(record.Text()) || g.On == profile.OnPrompt ||
			g.On == profile.OnBefore && len(words) > 0 && words[0].Stream == "stdout" && words[0].Field == "")
		if len(words) > 0 && record.Lacks == nil && !record.Heard && (failed || advises) {
			return &result.WeakSpot{Text: "its words do not reach the model", Why: observe.Unheard(a.cli, record, words[0])}
		}
	}
	return nil
}
