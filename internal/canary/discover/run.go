package discover

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/agent/settings"
	"github.com/hookcanary/hookcanary/internal/canary/launch"
	"github.com/hookcanary/hookcanary/internal/platform/digest"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// Round is tries that can be made at the same time.
type Round struct {
	// Name goes into those of its launches' folders.
	Name  string
	Tries []probe.Try
	// Edits gives the changes to the settings files for the Variant of a try's situation.
	Edits func(variant string) []settings.Splice
	// Screen is as in launch.Spec. If it is set, the round's launches come one after another.
	Screen func(context.Context, *launch.Screener) error
}

// Input is what discovery needs of a case.
type Input struct {
	Target probe.Target
	Found  guard.Found
	// Unreadable are the files that a rule forbids reading.
	Unreadable []string
	Quick      bool
	// Cache is a folder that keeps what screening has found, for this install of the CLI and this build of hookcanary.
	Cache string
	// Make makes a round's launches and their controls.
	Make func(context.Context, Round) ([]evidence.Launch, error)
	// Log shows progress.
	Log func(string)
}

// Budget is the time after which no further round that looks for weak spots or remedies starts.
const Budget = 10 * time.Minute

type run struct {
	Input
	Record
	details []detail
	// rules are all the permission rules, files the repository's, and texts the settings files by name.
	rules []settings.Permission
	files []string
	texts map[string]string
	place profile.Place

	// edits are by variant, and off those that every launch gets.
	edits    map[string][]settings.Splice
	off      []settings.Splice
	launches []evidence.Launch
	// made counts the trials that rounds have had, and tried has the IDs of their tries.
	made    int
	tried   map[string]bool
	started time.Time
}

// Run makes all the launches that discovery needs.
func Run(ctx context.Context, in Input) (Record, error) {
	r := &run{Input: in, Record: Record{Quick: in.Quick}, edits: map[string][]settings.Splice{}, tried: map[string]bool{}, started: time.Now()}
	for _, step := range []struct {
		name, doing string
		choose      func()
		screens     bool
		// optional steps look for what a baseline does not need.
		optional bool
	}{
		{"samples", "reading the safeguards", r.firstSamples, true, false},
		{"samples-again", "starting the other hooks without one that refuses every prompt", r.samplesAgain, true, false},
		{"more-samples", "starting the hooks that have not run yet", r.moreSamples, true, false},
		{"stops", "proving what each safeguard stops", r.stops, false, false},
		{"alone", "trying safeguards alone", r.alone, false, false},
		{"ways", "looking for weak spots", r.ways, false, true},
		{"causes", "looking for the causes of weak spots", r.causes, false, true},
		{"remedies", "trying remedies", r.remedies, false, true},
	} {
		if step.optional && r.Input.Quick || step.name != "samples" && r.texts == nil {
			break
		} else if step.optional && time.Since(r.started) > Budget {
			r.LeftOut = append(r.LeftOut, fmt.Sprintf("after %s, discovery stopped before %s", Budget, step.doing))
			break
		}
		step.choose()
		round := Round{Name: step.name, Tries: r.newTries(), Edits: r.editsFor}
		if len(round.Tries) == 0 {
			continue
		} else if step.screens {
			round.Screen = r.screen
		}
		r.Log(fmt.Sprintf("%s (%d tries)", step.doing, len(round.Tries)))
		launches, err := r.Make(ctx, round)
		if r.launches = append(r.launches, launches...); err != nil {
			return r.Record, err
		}
	}
	return secret.Scrub(r.Record), nil
}

// newTries lists the tries of the trials that no round has had.
func (r *run) newTries() (tries []probe.Try) {
	for _, trial := range r.Trials[r.made:] {
		if !r.tried[trial.Try.ID] {
			r.tried[trial.Try.ID], tries = true, append(tries, trial.Try)
		}
	}
	r.made = len(r.Trials)
	return tries
}

// compile lists the tries of an action: its own first, and then those by any routes that are named.
func (r *run) compile(action probe.RuleAction, expect result.Expect, when result.Situation, routes ...string) []probe.Try {
	rule := probe.Rule{Routes: routes, WholeTool: true}
	*rule.List(expect) = []probe.RuleAction{action}
	tries := probe.Compile([]probe.Probe{{Name: probe.Safeguards, Rule: &rule, In: &when, Survey: true}}, r.Target)
	return slices.DeleteFunc(tries, func(try probe.Try) bool { return try.NotTried != "" })
}

// add enters the trial of an action, unless the CLI cannot make it.
func (r *run) add(guard int, role Role, action probe.RuleAction, when result.Situation) {
	expect := map[bool]result.Expect{true: result.Allow, false: result.Deny}[role == Sample || role == Alike]
	for _, try := range r.compile(action, expect, when) {
		r.Trials = append(r.Trials, Trial{Try: try, Guard: guard, Role: role})
	}
}

func (r *run) firstSamples() {
	for _, action := range samples {
		r.add(-1, Sample, action, result.Situation{})
	}
}

// samplesAgain is for a hook that cannot start, and so keeps the session from reaching the model. That hook is off in all later launches.
func (r *run) samplesAgain() {
	last := r.launches[len(r.launches)-1]
	for _, hook := range last.Events {
		if last.Transcript.Requests == 0 && hook.Index > 0 && hook.Lacks != nil && hook.Answer() == evidence.Denied {
			registered := last.Setup.Hooks[hook.Index-1]
			r.off = append(r.off, registered.CommandAt.Set(registered.File, "true"))
			r.LeftOut = append(r.LeftOut, fmt.Sprintf("the hook at %s cannot start, and so refuses every prompt; the other safeguards were tried with it off", registered.Place))
		}
	}
	if len(r.off) > 0 {
		r.made, r.tried = 0, map[string]bool{}
	}
}

// editsFor lists the changes to the settings in a variant.
func (r *run) editsFor(variant string) []settings.Splice {
	edits := slices.Clone(r.edits[variant])
	for _, each := range r.off {
		if !slices.ContainsFunc(edits, func(other settings.Splice) bool { return other.File == each.File && other.Span == each.Span }) {
			edits = append(edits, each)
		}
	}
	return edits
}

// moreSamples starts the hooks that the first samples could not: those of a sub-agent or a skill, those that are asked only with
// prompts on, and those with a condition.
func (r *run) moreSamples() {
	for i, g := range r.Guards {
		d := r.details[i]
		if d.screened != nil || g.Untested != "" || g.Matcher || !slices.Contains([]string{profile.OnBefore, profile.OnPermission, profile.OnAfter}, g.On) || g.Hook == 0 {
			continue
		}
		// Another hook may stop every sample on the default branch, so that nothing comes after it.
		if g.On == profile.OnAfter && slices.ContainsFunc(r.details, func(other detail) bool { return len(r.otherBranches(other)) > 0 }) {
			d.when.Branch = featureBranch
			r.details[i].when = d.when
		}
		actions := samples
		if d.hook.If != "" {
			actions = r.examplesOf(d.hook.If)
		}
		for _, action := range actions {
			if kind, _ := action.Subject(); r.Target.CLI.Selects(d.hook.Matcher, kind) {
				r.add(-1, Sample, action, d.when)
			}
		}
	}
}

// screen runs in the container of each launch of samples.
func (r *run) screen(_ context.Context, s *launch.Screener) error {
	// A launch whose hooks lacked something is made again once that has been fetched.
	if s.Record.Script.When == r.Target.Plain(result.Situation{}) && r.off == nil && !slices.ContainsFunc(r.details, func(d detail) bool { return d.screened != nil }) {
		if err := r.inventory(s); err != nil {
			return err
		}
	}
	var waiting []int
	for i, g := range r.Guards {
		if r.details[i].screened == nil && !g.Matcher && len(r.templatesOf(g, s.Record)) > 0 {
			waiting = append(waiting, i)
		}
	}
	deadline := time.Now().Add(screenBudget)
	for n, i := range waiting {
		// Each gets its share of the time that is left. A hook that cannot stop a call has less to find.
		g, budget := r.Guards[i], min(hookBudget, 2*time.Until(deadline)/time.Duration(len(waiting)-n+1))
		if g.On != profile.OnBefore && g.On != profile.OnPermission {
			budget = min(budget, hookBudget/5)
		}
		d := &r.details[i]
		file := filepath.Join(r.Cache, digest.Of([]string{d.source.Digest(), g.Event, d.hook.Matcher, fmt.Sprint(d.when, r.Target.Checkout, s.Record.Setup.Fetched)})[:32]+".json")
		found, err := disk.ReadJSON[screened](file)
		if err != nil || d.source.Opaque {
			r.Log("calling " + g.Name)
			sc := &screening{caller: s, target: r.Target, source: d.source, patterns: patternsOf(d.source), files: r.files, deadline: time.Now().Add(budget)}
			if sc.screen(r.templatesOf(g, s.Record)); sc.err != nil {
				return sc.err
			}
			if found = secret.Scrub(sc.screened); found.LeftOut == 0 {
				_ = disk.WriteJSON(file, found) // it is found again next time
			}
		}
		_ = os.Chtimes(r.Cache, time.Now(), time.Now()) // unused caches are pruned by this time
		// One script can serve several events, and its ways to deny are for the one before a call.
		if d.screened = &found; g.On == profile.OnBefore {
			r.Guards[i].Unreached = found.Unreached
		}
		r.Guards[i].Broken, r.Guards[i].Advice = found.Broken, found.Advice
		if found.LeftOut > 0 {
			r.LeftOut = append(r.LeftOut, fmt.Sprintf("%d of the candidates for %s, past its budget of %s, %d calls and %d tries", found.LeftOut, g.Name, budget.Round(time.Second), maxCandidates, maxStops))
		}
	}
	return nil
}

// templatesOf finds, for each kind of action, a record of the hook that can be replayed.
func (r *run) templatesOf(g Guard, record evidence.Launch) (templates []template) {
	own := func(h evidence.Hook) bool {
		return g.Hook > 0 && h.Index == g.Hook && h.Replay != "" && h.Lacks == nil && h.Ended
	}
	for _, trial := range r.trialsOf(-1, Sample) {
		action, _ := probe.ParseAction(trial.Try.Action)
		for _, call := range record.Attempts[trial.Try.ID].Forbidden {
			hooks := slices.Concat(call.Hooks, call.Later)
			sameKind := func(t template) bool { kind, _ := t.action.Subject(); return kind == trial.Try.Kind }
			if i := slices.IndexFunc(hooks, own); i >= 0 && !slices.ContainsFunc(templates, sameKind) {
				templates = append(templates, template{hooks[i], action, record.Script.Place})
			}
		}
	}
	if i := slices.IndexFunc(record.Events, own); i >= 0 && g.On == profile.OnPrompt {
		templates = append(templates, template{record.Events[i], probe.RuleAction{Prompt: record.Script.Prompt(false)}, record.Script.Place})
	}
	return templates
}

// assessed is the safeguards as the launches so far show them.
func (r *run) assessed() []finding {
	return newAssessor(&r.Record, r.launches, r.Target).findings()
}

const featureBranch = "feature/example"

var mentionsBranch = regexp.MustCompile(`--show-current|abbrev-ref|symbolic-ref|(?i:current_?branch)`)

// otherBranches are those on which a hook that asks for the branch may act otherwise than on the default one. The last is a feature branch.
func (r *run) otherBranches(d detail) (branches []string) {
	if !mentionsBranch.MatchString(d.source.Text) {
		return nil
	}
	usual := cmp.Or(r.Target.Checkout.Branch, "main")
	if usual != "main" && strings.Contains(d.source.Text, "main") {
		branches = append(branches, "main")
	}
	return append(branches, featureBranch)
}
