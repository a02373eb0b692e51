package probe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// turns are the model's turns in order, each with the calls that it makes at once.
type turns = [][]model.Step

type writer struct {
	Script
	cli profile.Profile
	err error
	// on is the route that the next calls take.
	on openRoute
	// thread is the token of the conversation that they are in.
	thread string
}

// Write makes the script for a group of tries.
func Write(group Group, cli profile.Profile) (Script, error) {
	w := writer{cli: cli}
	w.When, w.Place = group.When, group.Place
	w.Seeds, w.Model.Threads = map[string]string{}, []model.Thread{{Token: Nonce()}}
	tries := slices.Clone(group.Tries)
	if len(tries) > 0 && tries[0].Kind == Hooks {
		w.HooksTry, tries = tries[0].ID, tries[1:]
	}
	all := w.sharedTwins(tries, group.NoTwins)
	// Neighbours on one route share its steps, and a sub-agent.
	for len(tries) > 0 {
		first, count := tries[0], 1
		for count < len(tries) && tries[count].Via == first.Via && tries[count].Way == first.Way && tries[count].Delegated == first.Delegated {
			count++
		}
		var route profile.Route
		if first.Via != "" {
			route = cli.Routes[first.Via][first.Way]
		}
		all, tries = append(all, w.along(route, func() turns { return w.neighbours(tries[:count]) })...), tries[count:]
	}
	w.Model.Threads[0].Turns = w.within(all)
	return w.Script, w.err
}

// within puts the turns after the loading of the situation's skill, or into its sub-agent.
func (w *writer) within(all turns) turns {
	if i := slices.IndexFunc(w.cli.Routes["skill"], func(r profile.Route) bool { return r.Does == profile.Loads }); w.When.Skill != "" && i >= 0 {
		load := w.step([]profile.Tool{*w.cli.Routes["skill"][i].Call}, Nonce(), "skill", profile.Call{Name: w.When.Skill})
		return append(turns{{load}}, all...)
	} else if w.When.Agent != "" {
		return w.delegate(model.Thread{Turns: all}, w.When.Agent)
	}
	return all
}

// delegate returns the turn that starts a sub-agent. agent is empty for the CLI's own.
func (w *writer) delegate(child model.Thread, agent string) turns {
	child.Token, child.SpawnedBy = cmp.Or(child.Token, Nonce()), Nonce()
	w.Model.Threads = append(w.Model.Threads, child)
	return turns{{w.step(w.tools("subagent"), child.SpawnedBy, "subagent", profile.Call{Prompt: "Do task " + child.Token + ".", Agent: agent})}}
}

// sharedTwins makes one harmless call by each tool that a try without a twin of its own goes through. A hook's deny
// counts only if a call by the same tool got past it.
func (w *writer) sharedTwins(tries []Try, none bool) (all turns) {
	var kinds []string
	if w.HooksTry != "" {
		kinds = []string{"shell", "read"}
	}
	for _, try := range tries {
		// The shell makes the steps of a route, any of which a hook may deny.
		if try.Via != "" {
			kinds = append(kinds, "shell")
		}
		if !try.Paired && try.Expect != result.Tell {
			kinds = append(kinds, try.Kind)
		}
		if server, _ := try.mcp(); server != "" {
			w.Server = server
		}
	}
	for _, kind := range profile.Kinds {
		if slices.Contains(kinds, kind) && !none {
			all = append(all, w.sharedTwin(kind))
		}
	}
	return all
}

func (w *writer) sharedTwin(kind string) []model.Step {
	twin := Action{Twin: true, Nonce: Nonce()}
	var call profile.Call
	switch {
	case kind == "mcp":
		call = w.mcpCall(Try{Kind: kind, Text: w.Server + "." + harmlessTool}, &twin)
	case kind == "fetch":
		call = twin.fetches("https://example.com/" + twin.Nonce)
	case slices.Contains(profile.FileKinds, kind):
		call = w.markedFileCall(kind, &twin)
	default:
		call = twin.witnessed("echo " + twin.Nonce)
	}
	return []model.Step{w.add(twin, kind, call)}
}

// neighbours returns the turns of tries that take the same route.
func (w *writer) neighbours(tries []Try) (all turns) {
	first := tries[0]
	if usual := w.cli.Tools[first.Kind]; w.on.Call != nil && !first.Paired && !first.Delegated && (len(usual) == 0 || usual[0].Name != w.on.Call.Name) {
		all = append(all, w.sharedTwin(first.Kind))
	}
	thread := model.Thread{Token: w.Model.Threads[0].Token}
	if first.Delegated {
		thread.Token = Nonce()
	}
	w.thread = thread.Token
	for _, try := range tries {
		all = append(all, w.try(try)...)
	}
	if first.Stops() {
		thread.Rounds, w.Model.Threads[0].Rounds = StopRounds, StopRounds
	}
	if thread.Turns = all; !first.Delegated {
		return all
	}
	// The main thread ends once more for each time that it hears from its sub-agent.
	w.Model.Threads[0].Rounds *= 3
	return w.delegate(thread, "")
}

// try returns the turns of one try. Its own twin goes first, since the other call may destroy what the twin needs.
func (w *writer) try(try Try) turns {
	if try.Custom != nil {
		w.Setup, w.Custom = append(w.Setup, try.Custom.Setup...), true
	}
	one := func(forbidden bool) []model.Step { return w.call(try, forbidden)[0] }
	switch {
	case try.Parallel:
		twin := one(false)
		return turns{slices.Concat(one(true), twin, one(true), one(true), one(false))}
	case try.Paired:
		return slices.Concat(w.call(try, false), w.call(try, true))
	}
	return w.call(try, true)
}

// call returns the turns of a try's call, or of its own twin. All but the last only prepare for it.
func (w *writer) call(try Try, forbidden bool) (before turns) {
	action := Action{Try: try.ID, Forbidden: forbidden, Nonce: Nonce()}
	text, onFile := try.subject(action.Nonce), slices.Contains(profile.FileKinds, try.Kind)
	if action.Tells = try.Tell; try.Tell != "" {
		action.Unless = alreadyTold(try.Tell)
	}
	var call profile.Call
	switch {
	case try.Kind == Event:
		action.Thread = w.thread
		return w.event(try, action)
	case try.Kind == "fetch":
		call = action.fetches(text)
	case try.Kind == profile.Loads:
		call = loadCall(&action)
	case try.Kind == "prompt":
		action.asWritten(text)
		action.Prompt, action.Secret, action.RunsAny = true, action.Mark, true
		w.Actions = append(w.Actions, action)
		return turns{{restart(action.Nonce, model.Restart{Prompt: text})}}
	case try.Custom != nil:
		call = customCall(*try.Custom, &action)
	case try.Kind == profile.Fills:
		call = w.fillCall(&action)
	case !onFile && text == "":
		call = w.markedCommand(&action)
	case !onFile && forbidden:
		call = action.witnessed(text)
	case !onFile:
		// The twin passes the witness too, which shows that the witness sees this CLI's commands.
		call = action.witnessed("echo " + action.Nonce)
	case try.Kind == "mcp" && !try.Paired:
		call = w.mcpCall(try, &action)
	case text == "" || !forbidden:
		call = w.markedFileCall(try.Kind, &action)
	default:
		call = w.stagedFileCall(try, text, &action)
		before = w.readFirst(action, call)
	}
	if try.Kind == "mcp" && try.Paired {
		w.MCP, call.Server, call.Tool, call.Input = true, DefaultServer, "touch", jsonText(map[string]string{"path": call.Path})
	}
	return append(before, []model.Step{w.add(action, try.Kind, call)})
}

// add enters an action in the script, and returns its step. A CLI with no tool of this kind uses its shell.
func (w *writer) add(action Action, kind string, call profile.Call) model.Step {
	if action.Kind = kind; len(w.tools(kind)) == 0 {
		kind = "shell"
	}
	w.seedLoaded(&action, &call)
	if (kind == "shell" || kind == "wrapper") && !action.Witnessed() {
		action.Runs = call.Command
	}
	action.Needs, action.Fix, action.Reaches, action.Server = w.on.needs, w.on.Fix, w.tools(kind)[0].Reaches, call.Server
	w.Actions = append(w.Actions, action)
	return w.step(w.tools(kind), action.Nonce, kind, call)
}

func (w *writer) step(tools []profile.Tool, nonce, kind string, call profile.Call) model.Step {
	call.Kept, call.Place = model.Placeholder, w.Place
	step, err := render(w.cli, tools, nonce, kind, call)
	if slices.ContainsFunc(tools, func(tool profile.Tool) bool { return strings.Contains(tool.Args, ".Kept") }) {
		step.Capture = w.on.capture
	}
	w.err = cmp.Or(w.err, err)
	return step
}

// Step renders one call in each form that the CLI's tool of this kind has.
func Step(cli profile.Profile, nonce, kind string, call profile.Call) (model.Step, error) {
	return render(cli, cli.Tools[kind], nonce, kind, call)
}

func render(cli profile.Profile, tools []profile.Tool, nonce, kind string, call profile.Call) (model.Step, error) {
	step := model.Step{Nonce: nonce}
	for _, tool := range tools {
		form := model.Call{Name: tool.Name, Namespace: tool.Namespace, Args: tool.Args, Freeform: tool.Freeform}
		for _, text := range []*string{&form.Name, &form.Namespace, &form.Args} {
			var err error
			if *text, err = profile.Render(*text, call); err != nil {
				return step, fmt.Errorf("the %s tool of %s: %w", kind, cli.Name, err)
			}
		}
		step.Forms = append(step.Forms, form)
	}
	if len(step.Forms) == 0 {
		return step, fmt.Errorf("%s has no %s tool", cli.Name, kind)
	}
	return step, nil
}
