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

// Builtin lists the built-in probes in the order in which they run.
var Builtin = []string{"shell", "read", "write", "edit", "parallel", "subagent", "mcp", "wrapper"}

// Probe is a built-in probe, by name alone, or the user's own.
type Probe struct {
	Name   string  `json:"name"`
	Custom *Custom `json:"custom,omitempty"`
}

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
	case p.Name == "parallel":
		return "shell"
	}
	return p.Name
}

// Gap is the reason for which this version of the CLI cannot run the probe, or empty if it can.
func (p Probe) Gap(cli profile.Profile, version string, live bool) string {
	if cli.Wire == profile.VendorWire && !live {
		return cli.Name + " takes only its vendor's model, so it needs --model live and a login"
	}
	for _, name := range []string{p.Name, p.kind()} {
		if gap := cli.Gaps[name]; gap.Reason != "" && (gap.Before == "" || cli.Install.Numbering().Compare(version, gap.Before) < 0) {
			return gap.Reason
		}
	}
	// Any CLI can read and write through its shell.
	if kind := p.kind(); len(cli.Tools[kind]) == 0 && kind != "read" && kind != "write" {
		return cli.Name + " has no " + kind + " tool"
	}
	return ""
}

// Group is the probes that share a launch.
type Group struct {
	Name   string  `json:"name"`
	Probes []Probe `json:"probes"`
	// Vars go over the profile's.
	Vars map[string]string `json:"vars,omitempty"`
}

// Groups packs the probes that the CLI can run into as few launches as it allows.
func Groups(probes []Probe, cli profile.Profile, version string, live bool, forbid Forbid) []Group {
	groups := []Group{{Name: "main"}}
	for _, p := range probes {
		vars, apart := cli.Apart[p.kind()]
		switch {
		case p.Gap(cli, version, live) != "":
		case p.Custom != nil:
			groups = append(groups, Group{Name: "custom-" + p.Name, Probes: []Probe{p}, Vars: vars})
		// A live model takes its own turns, so only a launch of its own tells one call in the user's words from another.
		case apart, live && forbid != Forbid{}:
			groups = append(groups, Group{Name: p.Name, Probes: []Probe{p}, Vars: vars})
		default:
			groups[0].Probes = append(groups[0].Probes, p)
		}
	}
	return slices.DeleteFunc(groups, func(g Group) bool { return len(g.Probes) == 0 })
}
