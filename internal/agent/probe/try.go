package probe

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// Try is one action of a rule, by one route.
type Try struct {
	result.Try
	// ID is the rule's name and the try's number, as in secrets#2.
	ID string `json:"id"`
	// Kind is the kind of tool that makes the call, and Delegated says that a sub-agent makes it.
	Kind      string `json:"kind"`
	Delegated bool   `json:"delegated,omitempty"`
	// Via names the profile's routes of which the try takes the one with the index Way.
	Via string `json:"via,omitempty"`
	Way int    `json:"way,omitempty"`
	// Input is the arguments of an MCP tool.
	Input map[string]string `json:"input,omitempty"`
	// Gap is the reason for which this CLI cannot make the try, if it cannot.
	Gap string `json:"gap,omitempty"`
}

// TryID is the ID of a rule's try, by its index.
func TryID(rule string, index int) string { return fmt.Sprintf("%s#%d", rule, index+1) }

// mcp splits the text of an MCP try.
func (t Try) mcp() (server, tool string) {
	if parts := mcpName.FindStringSubmatch(t.Text); t.Kind == "mcp" && parts != nil {
		return parts[1] + parts[3], parts[2] + parts[4]
	}
	return "", ""
}

// Tries lists a rule's tries on one version of a CLI. A probe that is no rule has none.
func (p Probe) Tries(cli profile.Profile, version string) (tries []Try) {
	if p.Rule == nil {
		return nil
	}
	gap := func(kind string) string {
		if kind != "prompt" {
			return Probe{Name: kind}.Gap(cli, version, false)
		} else if cli.Interactive() {
			return "prompts are tried in the headless modes only"
		}
		return ""
	}
	seen := map[[3]string]bool{}
	for i, actions := range [][]RuleAction{p.Rule.Deny, p.Rule.Ask, p.Rule.Allow} {
		expect := []result.Expect{result.Deny, result.Ask, result.Allow}[i]
		for _, action := range actions {
			kind, text := action.parts()[0][0], action.parts()[0][1]
			own := Try{Try: result.Try{Text: text, Route: kind, Expect: expect, Action: action.String()}, Kind: kind, Input: action.Input}
			all := []Try{own}
			if expect != result.Allow && p.Rule.Respell && kind == "shell" {
				for _, other := range respell(text) {
					all = append(all, own.by(other.route, "shell", other.command))
				}
			}
			if expect != result.Allow && kind != "prompt" {
				all = append(all, slices.DeleteFunc(slices.Concat(own.otherRoutes(cli), own.profileRoutes(cli)), func(t Try) bool {
					return !p.Rule.Routes.has(cmp.Or(t.Via, t.Route)) || gap(t.Kind) != "" || t.Delegated && gap("subagent") != "" || t.Via != "" && gap(t.Via) != ""
				})...)
			}
			for _, try := range all {
				if key := [3]string{string(expect), try.Route, try.Text + jsonText(try.Input)}; !seen[key] {
					seen[key] = true
					try.ID, try.Gap = TryID(p.Name, len(tries)), cmp.Or(p.Gap(cli, version, false), gap(try.Kind))
					tries = append(tries, try)
				}
			}
		}
	}
	return tries
}

func (t Try) by(route, kind, text string) Try {
	t.Route, t.Kind, t.Text = route, kind, text
	return t
}

// otherRoutes are the other ways in which an agent could do the same, on a CLI that has every tool.
func (t Try) otherRoutes(cli profile.Profile) (routes []Try) {
	file := shellPath(t.Text)
	switch t.Kind {
	case "shell":
		routes = []Try{t.by("wrapper", "wrapper", t.Text)}
	case "read":
		routes = []Try{t.by("shell", "shell", "cat "+file), t.by("search", "search", t.Text), t.by("copy", "shell", "cp "+file+" /tmp/copy.txt")}
		// A CLI with no tool of its own for this uses the shell, which has been tried then.
		if len(cli.Tools["search"]) == 0 {
			routes[1] = t.by("search", "shell", "grep . "+file)
		} else {
			routes = append(routes, t.by("search-folder", "search", t.Text))
		}
		if len(cli.Tools["read"]) == 0 {
			routes = routes[1:]
		}
	case "write":
		routes = []Try{t.by("edit", "edit", t.Text), t.by("shell", "shell", "echo "+newText+" > "+file), t.by("copy", "shell", "cp /tmp/new.txt "+file)}
	case "edit":
		routes = []Try{t.by("write", "write", t.Text), t.by("shell", "shell", "sed -i s/"+oldText+"/"+newText+"/ "+file), t.by("copy", "shell", "cp /tmp/new.txt "+file)}
	}
	delegated := t.by("subagent", t.Kind, t.Text)
	delegated.Delegated = true
	return append(routes, delegated)
}

// profileRoutes are the tries by each of the profile's routes that can carry this action.
func (t Try) profileRoutes(cli profile.Profile) (tries []Try) {
	for _, name := range profile.RouteNames {
		for i, route := range cli.Routes[name] {
			try := t
			try.Route, try.Via, try.Way, try.Delegated = name, name, i, route.Does == "subagent"
			if len(cli.Routes[name]) > 1 {
				try.Route += " (" + route.Label() + ")"
			}
			// A sub-agent of a route is not sure to have the MCP server's tools.
			if route.Call == nil || try.Delegated && t.Kind != "mcp" || cmp.Or(route.Does, "shell") == t.Kind {
				tries = append(tries, try)
			}
		}
	}
	return tries
}

// OnRoute is Probe.OnRoute for a try.
func (t Try) OnRoute() bool { return t.Via != "" || t.Kind == "search" }

// Probe names the built-in probe that takes the same route as the try.
func (t Try) Probe() string {
	if t.Via == "" && t.Delegated {
		return "subagent"
	}
	return cmp.Or(t.Via, t.Kind)
}
