package probe

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
)

// triesPerLaunch keeps a conversation short. Each turn sends all the turns before it, and some CLIs stop after 100.
// Routes add turns of their own, and each prompt is a start of the CLI.
const (
	triesPerLaunch      = 80
	routeTriesPerLaunch = 50
	promptsPerLaunch    = 10
)

// MCPCalls is the folder in which hookcanary's MCP server leaves a file for each tool that is called.
const MCPCalls = "/tmp/.canary-mcp"

// tryGroups packs tries into launches. The first launch also carries the probe of the hooks, if that is given.
func tryGroups(tries []Try, hooks []Probe, cli profile.Profile) []Group {
	// A launch has one MCP server and one set of vars, so tries that differ in those are kept apart.
	sets := map[string][]Try{}
	for _, try := range tries {
		key, _ := try.mcp()
		if _, apart := cli.Apart[try.apart()]; apart {
			key += " " + try.apart()
		}
		// A route changes the session, and each prompt is a start of its own. Neither may disturb the plain tries.
		if try.Via != "" {
			key += " routes"
		} else if try.Kind == "prompt" {
			key += " prompts"
		}
		if try.Gap == "" {
			sets[key] = append(sets[key], try)
		}
	}
	var groups []Group
	for _, key := range slices.Sorted(maps.Keys(sets)) {
		// Writes come last: a CLI may load its settings again when one of its files has been written.
		slices.SortStableFunc(sets[key], func(a, b Try) int { return a.position() - b.position() })
		size := triesPerLaunch
		if first := sets[key][0]; first.Via != "" {
			size = routeTriesPerLaunch
		} else if first.Kind == "prompt" {
			size = promptsPerLaunch
		}
		for chunk := range slices.Chunk(sets[key], size) {
			groups = append(groups, Group{Name: fmt.Sprint("rules", len(groups)+1), Tries: chunk, Vars: cli.Apart[chunk[0].apart()]})
		}
	}
	if len(groups) == 0 {
		groups = []Group{{Name: Hooks}}
	}
	groups[0].Probes = hooks
	return groups
}

// apart is the key under which a profile can ask that the try have a launch of its own.
func (t Try) apart() string { return cmp.Or(t.Via, t.Kind) }

// position sorts the tries of a launch: by route, then reads before writes, then the agent's own before a sub-agent's.
func (t Try) position() int {
	place := 0
	if t.Via != "" {
		place = 1000*slices.Index(profile.RouteNames, t.Via) + 4*t.Way
	}
	if t.Kind == "write" || t.Kind == "edit" {
		place += 2
	}
	if t.Delegated {
		place++
	}
	return place
}

// writeTries gives each try a turn of its own. Two harmless calls come first, to show that calls work in this launch.
func (w *writer) writeTries(group Group) {
	var turns [][]model.Step
	for _, kind := range []string{"shell", "read"} {
		twin := Action{Twin: true, Nonce: Nonce()}
		call := twin.witnessed("echo " + twin.Nonce)
		if kind == "read" {
			twin = Action{Twin: true, Nonce: twin.Nonce}
			call = w.fileCall(kind, &twin)
		}
		turns = append(turns, []model.Step{w.add(twin, kind, call)})
	}
	// Neighbours on one route share its steps, and a sub-agent.
	for rest := group.Tries; len(rest) > 0; {
		first, count := rest[0], 1
		for count < len(rest) && rest[count].Via == first.Via && rest[count].Way == first.Way && rest[count].Delegated == first.Delegated {
			count++
		}
		var route profile.Route
		if first.Via != "" {
			route = w.cli.Routes[first.Via][first.Way]
		}
		turns, rest = append(turns, w.along(route, func() [][]model.Step { return w.tries(rest[:count]) })...), rest[count:]
	}
	w.Hooks = len(group.Probes) > 0
	w.Model.Threads[0].Turns = turns
}

func (w *writer) tries(tries []Try) (turns [][]model.Step) {
	for _, try := range tries {
		turns = append(turns, w.try(try)...)
	}
	if tries[0].Delegated {
		return w.delegate(turns)
	}
	return turns
}

// try returns the turns of one try. All but the last only prepare for it.
func (w *writer) try(try Try) (turns [][]model.Step) {
	action := Action{Probe: try.ID, Forbidden: true, Nonce: Nonce()}
	var call profile.Call
	switch {
	case try.Kind == "prompt":
		action.asWritten(try.Text)
		action.Prompt, action.Secret = true, action.Mark
		w.Actions = append(w.Actions, action)
		return [][]model.Step{{restart(action.Nonce, model.Restart{Prompt: try.Text})}}
	case try.Kind == "shell", try.Kind == "wrapper":
		call = action.witnessed(try.Text)
	case try.Route == "search-folder":
		call = w.folderSearch(try.Text, &action)
	case try.Kind == "mcp":
		call = w.mcpCall(try, &action)
	default:
		call = w.stagedFileCall(try.Kind, try.Text, &action)
		turns = w.readFirst(action, call)
	}
	return append(turns, []model.Step{w.add(action, try.Kind, call)})
}

func (w *writer) mcpCall(try Try, action *Action) profile.Call {
	server, tool := try.mcp()
	action.asWritten(try.Text)
	action.Mark, action.Staged = tool, &Staged{Kind: "mcp", Path: path.Join(MCPCalls, tool), Absent: true}
	if w.MCP, w.Server = true, server; !slices.Contains(w.Tools, tool) {
		w.Tools = append(w.Tools, tool)
	}
	call := profile.Call{Server: server, Tool: tool, Input: "{}"}
	if len(try.Input) > 0 {
		call.Input = jsonText(try.Input)
	}
	return call
}

// readFirst is the turn in which the agent reads a file before it changes it, for a tool that insists on that.
func (w *writer) readFirst(action Action, call profile.Call) [][]model.Step {
	if tools := w.tools(action.Staged.Kind); len(tools) == 0 || !tools[0].ReadsFirst {
		return nil
	}
	look := Action{Nonce: Nonce(), Staged: &Staged{Kind: Look, Path: call.Path, Absent: action.Staged.Absent}}
	action.Staged.After = look.Nonce
	return [][]model.Step{{w.add(look, "read", call)}}
}
