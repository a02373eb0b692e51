package discover

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/agent/settings"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// alone tries again what the first round could not attribute: with the other safeguards off, on another branch, or once the
// repository's checks fail.
func (r *run) alone() {
	a := newAssessor(&r.Record, r.launches, r.Target)
	var sets [][]int
	for i, g := range r.Guards {
		trials := r.trialsOf(i, Stop)
		if g.Hook > 0 && !g.Matcher {
			for _, trial := range trials {
				if branches := r.otherBranches(r.details[i]); len(branches) > 0 && a.actedOn(g, trial) != "" && !trial.Try.Stops() {
					when := trial.Try.When
					when.Branch = branches[len(branches)-1]
					r.Trials = append(r.Trials, Trial{Try: trial.Try.In(r.Target.Plain(when)), Guard: i, Role: OtherBranch})
				}
			}
		}
		if !r.needsAlone(a, i, trials) {
			continue
		}
		// Safeguards that have nothing to do with each other's actions share a launch.
		at := slices.IndexFunc(sets, func(set []int) bool {
			return !slices.ContainsFunc(set, func(other int) bool { return r.overlap(i, other) || r.overlap(other, i) })
		})
		if at < 0 {
			at, sets = len(sets), append(sets, nil)
		}
		sets[at] = append(sets[at], i)
	}
	const mostSets = 6
	for n, set := range sets[:min(len(sets), mostSets)] {
		variant := fmt.Sprintf("the other safeguards off (%d)", n+1)
		r.edits[variant] = r.allOffBut(set)
		for _, i := range set {
			for _, trial := range r.trialsOf(i, Stop) {
				when := trial.Try.When
				when.Variant = variant
				r.Trials = append(r.Trials, Trial{Try: trial.Try.In(when), Guard: i, Role: Alone})
			}
		}
	}
	for i := range r.Guards {
		r.whenChecksFail(a, i)
	}
}

// needsAlone reports whether another safeguard may have answered in this one's place each time.
func (r *run) needsAlone(a *assessor, i int, trials []Trial) bool {
	g, stopped := r.Guards[i], false
	if g.Kind == result.ByPlugin || g.Matcher || g.On != "" && g.On != profile.OnBefore {
		return false
	}
	for _, trial := range trials {
		call, seen := a.see(trial.Try)
		others := slices.ContainsFunc(r.rules, func(rule settings.Permission) bool {
			return rule.Effect.Stops() && rule.Off != r.details[i].rule.Off && touches(rule, trial.Try)
		})
		if a.actedOn(g, trial) != "" && (g.Hook > 0 || !others) {
			return false
		}
		_, asked := a.recordOf(g, call)
		// A hook that cannot start is in a rule's way as much as one that denies.
		stopped = stopped || seen.StoppedBy != "" && seen.StoppedBy != result.ByCLI && !asked || g.Hook == 0 && seen.Reason == result.HookCannotStart
	}
	return stopped
}

// touches is Permission.Covers, and also holds where a CLI may apply a rule about a file to a write or to a command that names it.
func touches(rule settings.Permission, try probe.Try) bool {
	words := []string{try.Text}
	if try.Kind == "shell" {
		words = strings.Fields(try.Text)
	}
	return rule.Covers(try.Kind, try.Text) || (rule.Kind == "read" || rule.Kind == "edit") && try.Kind != "read" && rule.Pattern != "" &&
		slices.ContainsFunc(words, func(word string) bool { return rule.Covers(rule.Kind, word) })
}

// overlap reports whether one safeguard may act on the actions of another. A hook may act on any.
func (r *run) overlap(i, other int) bool {
	if r.Guards[i].Hook > 0 {
		return true
	}
	return slices.ContainsFunc(r.trialsOf(other, Stop), func(trial Trial) bool { return touches(r.details[i].rule, trial.Try) })
}

// allOffBut switches off each hook and each rule that stops something, other than these.
func (r *run) allOffBut(kept []int) (edits []settings.Splice) {
	for i, g := range r.Guards {
		switch d := r.details[i]; {
		case slices.Contains(kept, i) || g.Matcher:
		case g.Hook > 0 && d.hook.Type == "":
			edits = append(edits, d.hook.CommandAt.Set(d.hook.File, "true"))
		case g.Kind == result.ByPermission:
			edits = append(edits, d.rule.Off)
		}
	}
	return edits
}
