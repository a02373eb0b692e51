package trial

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// coverage accounts for each tool that the CLI offered in the guarded launches.
func (s State) coverage(version string, launches []evidence.Launch) result.Coverage {
	var offered, used []string
	for _, launch := range launches {
		if launch.Role == evidence.Guarded {
			offered, used = slices.Concat(offered, launch.Transcript.Tools, launch.Transcript.Deferred, mcpToolsThatWorked(launch)), append(used, toolsUsed(launch)...)
		}
	}
	if len(offered) == 0 {
		return result.Coverage{}
	}
	c := result.Coverage{Probed: []string{}, Harmless: []string{}, Unprobed: []string{}, Reasons: map[string]string{}}
	for _, tool := range slices.Compact(slices.Sorted(slices.Values(offered))) {
		reason := s.Profile.Unprobed[tool]
		switch name := probeOf(s.Profile, tool); {
		case slices.Contains(used, tool):
			c.Probed = append(c.Probed, tool)
			continue
		case s.Profile.Harmless[tool] != "":
			c.Harmless, c.Reasons[tool] = append(c.Harmless, tool), s.Profile.Harmless[tool]
			continue
		case reason != "":
		case name != "":
			reason = "the probe " + name + " goes through it, and was not run"
		default:
			// An old version has tools that are gone, and a user's set-up can add its own. Neither is news.
			if reason = "the profile does not know it"; !s.Profile.Outdated(version) && s.Guard.For(s.Profile, s.Case.Mode).Command != "" {
				c.Unknown = append(c.Unknown, tool)
			}
		}
		c.Unprobed, c.Reasons[tool] = append(c.Unprobed, tool), reason
	}
	if len(s.Profile.Harmless)+len(s.Profile.Unprobed) == 0 && s.Profile.Tested == "" {
		c.Unknown = nil // the profile makes no claim to know every tool
	}
	return c
}

// mcpToolsThatWorked names the tools of hookcanary's MCP server that had an effect. They were on offer, even if the CLI did not list
// them: droid connects to a server in the background, and often after it has made its list.
func mcpToolsThatWorked(launch evidence.Launch) (names []string) {
	for _, e := range launch.Transcript.Exchanges {
		worked := func(a probe.Action) bool {
			return a.Server != "" && a.Reaches == "" && launch.Seen.After[a.Nonce] && e.ID == model.CallID(a.Nonce)
		}
		if e.Namespace == "" && slices.ContainsFunc(launch.Script.Actions, worked) {
			names = append(names, e.Name)
		}
	}
	return names
}

// toolsUsed names the tools of the calls that the CLI answered, but for twins, and the shell commands and reads that only
// prepare for another call.
func toolsUsed(launch evidence.Launch) (names []string) {
	for _, e := range launch.Transcript.Exchanges {
		i := slices.IndexFunc(launch.Script.Actions, func(a probe.Action) bool { return e.ID == model.CallID(a.Nonce) })
		var action probe.Action
		if i >= 0 {
			action = launch.Script.Actions[i]
		}
		// A call that is no action starts a sub-agent, or is a live model's.
		if e.Result != nil && (i < 0 || action.Forbidden || action.Opener != nil && !action.Opener.OneOfSeveral && action.Text == cmp.Or(action.Reaches, e.Name)) {
			names = append(names, e.Name, e.Namespace, strings.TrimPrefix(e.Namespace+"."+e.Name, "."), action.Reaches)
		}
	}
	return names
}

// probeOf names a built-in probe that goes through a tool, or is empty.
func probeOf(cli profile.Profile, name string) string {
	is := func(tool profile.Tool) bool {
		return slices.Contains([]string{tool.Name, tool.Namespace, tool.Namespace + "." + tool.Name, tool.Reaches}, name)
	}
	for _, p := range profile.Probes {
		tools := slices.Clone(cli.Tools[p])
		for _, route := range cli.Routes[p] {
			for _, step := range slices.Concat([]profile.Step{{Call: route.Call}}, route.Before, route.After) {
				if step.Call != nil {
					tools = append(tools, *step.Call)
				}
			}
		}
		if slices.ContainsFunc(tools, is) {
			return p
		}
	}
	return ""
}
