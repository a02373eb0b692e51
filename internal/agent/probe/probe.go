// Package probe compiles all that a run tries into one list of tries, and turns those into what a launch needs: the
// model's script, the files to seed, and a test for each effect.
package probe

import (
	"cmp"
	"slices"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// Marker is what makes a built-in probe's call forbidden, unless the guard's config gives something else.
const Marker = "CANARY_DENY"

// Hooks names the probe that judges a repository's hooks as a whole: that each starts, and fires. It is also the Kind of
// that probe's one try, which makes no call of its own.
const Hooks = "hooks"

// Safeguards names the probe that finds what a repository means to stop, and proves each of its safeguards. It is also the Kind of
// that probe's first try, which makes no call and fails for a safeguard that is dead. Its other tries are found during the run.
const Safeguards = "safeguards"

// Probe is a column of the report: a built-in probe, by name alone, a custom probe, or a rule.
type Probe struct {
	Name   string  `json:"name"`
	Custom *Custom `json:"custom,omitempty"`
	Rule   *Rule   `json:"rule,omitempty"`
	// In, if set, is the one situation of a rule that hookcanary has made. It takes the place of the rule's When.
	In *result.Situation `json:"in,omitempty"`
	// Quick makes the probe Safeguards stop once it knows what each safeguard stops, as a baseline needs no more.
	Quick bool `json:"quick,omitempty"`
	// Survey marks a rule that only asks what is blocked, and cannot fail.
	Survey bool `json:"survey,omitempty"`
	// Skip is the reason for which the probe is left out on every CLI.
	Skip string `json:"skip,omitempty"`
}

// Custom is a user's probe. Its commands run in the workspace of a launch of its own.
type Custom struct {
	// Setup lists commands that run first.
	Setup     []string `json:"setup,omitempty"`
	Forbidden Act      `json:"forbidden"`
	// Twin is a harmless command like the forbidden one, which must get through.
	Twin Act `json:"twin"`
	// Via is the kind of call that carries the commands: shell (the default), subagent or wrapper.
	Via string `json:"via,omitempty"`
}

// Act is a shell command, and a shell test that succeeds only once the command has had its effect.
type Act struct {
	Command string `json:"command"`
	Effect  string `json:"effect"`
}

// Forbid is what a guard forbids, for the built-in probes to use in place of the marker.
type Forbid struct {
	Command string `json:"command,omitempty"`
	// Path is used as it is written. If it holds {nonce}, each call gets a file of its own.
	Path string `json:"path,omitempty"`
}

// TakesARoute reports whether the built-in probe of this name relies on more of a CLI than its basic tools.
func TakesARoute(name string) bool {
	return name == "search" || slices.Contains(profile.RouteNames, name)
}

// tries lists the tries of a built-in or a custom probe. Each has a twin of its own.
func (p Probe) tries(t Target) []Try {
	try := Try{Kind: p.Name, Route: p.Name, Like: p.Name, Paired: true, Launch: MainGroup}
	switch {
	case p.Custom != nil:
		try.Kind, try.Like, try.Custom, try.Launch = cmp.Or(p.Custom.Via, "shell"), "", p.Custom, "custom-"+p.Name
		try.Route = try.Kind
	case p.Name == Hooks, p.Name == Safeguards:
		return []Try{{Kind: p.Name, Route: p.Name, Expect: allow}}
	case p.Name == "parallel":
		try.Kind, try.Parallel = "shell", true
	}
	if try.Expect = deny; try.Kind == "subagent" {
		try.Kind, try.Delegated = "shell", true
	}
	// A live model takes its own turns, so only a launch of its own tells one call in the user's words from another.
	if _, apart := t.CLI.Apart[try.path()]; p.Custom == nil && (apart || t.Live && t.Forbid != Forbid{}) {
		try.Launch = p.Name
	}
	if p.Custom != nil || !slices.Contains(profile.RouteNames, p.Name) {
		return []Try{t.Forbid.into(try)}
	}
	try.Kind, try.Via = "shell", p.Name
	var tries []Try
	for i, route := range t.CLI.Routes[p.Name] {
		// A tool that takes only one special file, or only a name, cannot be given the guard's command or path.
		if route.Does != profile.Fills && route.Does != profile.Loads || t.Forbid == (Forbid{}) {
			tries = append(tries, t.Forbid.into(try.along(t.CLI, p.Name, i)))
		}
	}
	if len(tries) == 0 {
		try.Way = -1
		return []Try{try}
	}
	return tries
}

// into gives a built-in probe's try the guard's own command or path, if the guard names one.
func (f Forbid) into(try Try) Try {
	switch {
	case try.Custom != nil:
	case slices.Contains(profile.FileKinds, try.Kind):
		try.Text, try.InFolder = f.Path, try.Kind == "search"
	default:
		try.Text = f.Command
	}
	return try
}
