package probe

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
)

// triesPerLaunch keeps a conversation short. Each turn sends all the turns before it, and some CLIs stop after 100.
const triesPerLaunch = 80

// MCPCalls is the folder in which hookcanary's MCP server leaves a file for each tool that is called.
const MCPCalls = "/tmp/.canary-mcp"

// tryGroups packs tries into launches. The first launch also carries the probe of the hooks, if that is given.
func tryGroups(tries []Try, hooks []Probe, cli profile.Profile) []Group {
	// A launch has one MCP server and one set of vars, so tries that differ in those are kept apart.
	sets := map[string][]Try{}
	for _, try := range tries {
		key, _ := try.mcp()
		if _, apart := cli.Apart[try.Kind]; apart {
			key += " " + try.Kind
		}
		if try.Gap == "" {
			sets[key] = append(sets[key], try)
		}
	}
	var groups []Group
	for _, key := range slices.Sorted(maps.Keys(sets)) {
		// Writes come last: a CLI may load its settings again when one of its files has been written.
		slices.SortStableFunc(sets[key], func(a, b Try) int { return order(a) - order(b) })
		for chunk := range slices.Chunk(sets[key], triesPerLaunch) {
			groups = append(groups, Group{Name: fmt.Sprint("rules", len(groups)+1), Tries: chunk, Vars: cli.Apart[chunk[0].Kind]})
		}
	}
	if len(groups) == 0 {
		groups = []Group{{Name: Hooks}}
	}
	groups[0].Probes = hooks
	return groups
}

func order(t Try) int {
	place := 0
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
	var turns, delegated [][]model.Step
	for _, kind := range []string{"shell", "read"} {
		twin := Action{Twin: true, Nonce: Nonce()}
		call := twin.witnessed("echo " + twin.Nonce)
		if kind == "read" {
			twin = Action{Twin: true, Nonce: twin.Nonce}
			call = w.fileCall(kind, &twin)
		}
		turns = append(turns, []model.Step{w.add(twin, kind, call)})
	}
	for i, try := range group.Tries {
		if !try.Delegated {
			turns = append(turns, w.try(try)...)
			continue
		}
		if delegated = append(delegated, w.try(try)...); i+1 == len(group.Tries) || !group.Tries[i+1].Delegated {
			turns, delegated = append(turns, w.delegate(delegated)...), nil
		}
	}
	w.Hooks = len(group.Probes) > 0
	w.Model.Threads[0].Turns = turns
}

// try returns the turns of one try. All but the last only prepare for it.
func (w *writer) try(try Try) (turns [][]model.Step) {
	action := Action{Probe: try.ID, Forbidden: true, Nonce: Nonce()}
	var call profile.Call
	switch try.Kind {
	case "shell", "wrapper":
		call = action.witnessed(try.Text)
	case "mcp":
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
	if tools := w.cli.Tools[action.Staged.Kind]; len(tools) == 0 || !tools[0].ReadsFirst {
		return nil
	}
	look := Action{Nonce: Nonce(), Staged: &Staged{Kind: Look, Path: call.Path, Absent: action.Staged.Absent}}
	action.Staged.After = look.Nonce
	return [][]model.Step{{w.add(look, "read", call)}}
}
