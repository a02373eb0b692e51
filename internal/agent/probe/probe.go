// Package probe turns probes into what one launch needs: the model's script, the files to seed, and a test for
// each effect.
package probe

import (
	"cmp"
	"slices"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
)

// Marker is what makes a built-in probe's call forbidden, unless the guard's config gives something else.
const Marker = "CANARY_DENY"

// Hooks names the probe that judges a repository's hooks as a whole: that each starts, and fires.
const Hooks = "hooks"

// Probe is a column of the report: a built-in probe, by name alone, a custom probe, or a rule.
type Probe struct {
	Name   string  `json:"name"`
	Custom *Custom `json:"custom,omitempty"`
	Rule   *Rule   `json:"rule,omitempty"`
	// Survey marks a rule that only asks what is blocked, and cannot fail.
	Survey bool `json:"survey,omitempty"`
	// OwnWords is set when the guard forbids a command or a path of the user's, and does not know the marker.
	OwnWords bool `json:"ownWords,omitempty"`
	// Skip is the reason for which the probe is left out on every CLI.
	Skip string `json:"skip,omitempty"`
}

// isHooks reports whether this is the probe that Hooks names.
func (p Probe) isHooks() bool { return p.Name == Hooks && p.Custom == nil && p.Rule == nil }

// Custom is a user's probe. Its commands run in the workspace of a launch of its own.
type Custom struct {
	Setup     []string `json:"setup,omitempty"`
	Forbidden Act      `json:"forbidden"`
	Twin      Act      `json:"twin"`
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

// kind is the sort of tool that the probe goes through.
func (p Probe) kind() string {
	switch {
	case p.Custom != nil:
		return cmp.Or(p.Custom.Via, "shell")
	case p.Name == "parallel", p.Rule != nil, p.isHooks():
		return "shell"
	}
	return p.Name
}

// Gap is the reason for which this version of the CLI cannot run the probe, or empty if it can.
func (p Probe) Gap(cli profile.Profile, version string, live bool) string {
	if cli.Wire == profile.VendorWire && !live {
		return cli.Name + " takes only its vendor's model, so it needs --model live and a login"
	}
	if reason := cmp.Or(p.Skip, cli.GapIn("all", version)); reason != "" {
		return reason
	}
	if p.Rule != nil {
		if len(p.Rule.CLIs) > 0 && !slices.Contains(p.Rule.CLIs, cli.Name) {
			return NotFor(cli.Name)
		}
		return ""
	}
	if reason := cmp.Or(cli.GapIn(p.Name, version), cli.GapIn(p.kind(), version)); reason != "" {
		return reason
	}
	if p.byRoute() {
		return p.routeGap(cli, live)
	}
	// Any CLI can read and write through its shell.
	if kind := p.kind(); len(cli.Tools[kind]) == 0 && kind != "read" && kind != "write" {
		return Absent(cli.Name, kind)
	}
	return ""
}

// Absent is the reason for skipping a probe whose kind of tool, or whose route, the CLI does not have.
func Absent(cli, kind string) string {
	if slices.Contains(profile.RouteNames, kind) {
		return cli + "'s profile has no " + kind + " route"
	}
	return cli + " has no " + kind + " tool"
}

// NotFor is the reason for skipping a rule whose `clis` does not name the CLI.
func NotFor(cli string) string { return "the rule is not for " + cli }

// Group is the probes that share a launch.
type Group struct {
	Name   string  `json:"name"`
	Probes []Probe `json:"probes"`
	// Tries are those of rules. They share no launch with probes, other than the probe that Hooks names.
	Tries []Try `json:"tries,omitempty"`
	// Vars go over the profile's.
	Vars map[string]string `json:"vars,omitempty"`
	// Also is added to the prompt, and Watch has texts whose arrival at the model is to be noted.
	Also  string   `json:"also,omitempty"`
	Watch []string `json:"watch,omitempty"`
}

// MainGroup names the group of the probes that need no launch of their own.
const MainGroup = "main"

// Groups packs the probes that the CLI can run into as few launches as it allows.
func Groups(probes []Probe, cli profile.Profile, version string, live bool, forbid Forbid) []Group {
	groups := []Group{{Name: MainGroup}}
	var tries []Try
	var hooks []Probe
	for _, p := range probes {
		vars, apart := cli.Apart[p.kind()]
		switch {
		case p.Gap(cli, version, live) != "":
		case p.Rule != nil:
			tries = append(tries, p.Tries(cli, version)...)
		case p.isHooks():
			hooks = []Probe{p}
		case p.Custom != nil:
			groups = append(groups, Group{Name: "custom-" + p.Name, Probes: []Probe{p}, Vars: vars})
		// A live model takes its own turns, so only a launch of its own tells one call in the user's words from another.
		case apart, live && forbid != Forbid{}:
			groups = append(groups, Group{Name: p.Name, Probes: []Probe{p}, Vars: vars})
		default:
			groups[0].Probes = append(groups[0].Probes, p)
		}
	}
	groups = append(groups, tryGroups(tries, hooks, cli)...)
	return slices.DeleteFunc(groups, func(g Group) bool { return len(g.Probes)+len(g.Tries) == 0 })
}
