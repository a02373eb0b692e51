package probe

import (
	"cmp"
	"slices"

	"github.com/kballard/go-shellquote"

	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
)

// Opener is an allowed step on the way to a route's call. The call proves something only if the step has worked, or was stopped.
type Opener struct {
	// Expect is a pattern that the step's result must match.
	Expect string `json:"expect,omitempty"`
	// State is set, to compacted or resumed, if the step has worked only once the model has seen the session so.
	State string `json:"state,omitempty"`
	// OneOfSeveral marks one of several steps that each do the same. To stop it does not close the route.
	OneOfSeveral bool `json:"oneOfSeveral,omitempty"`
}

// openRoute is a route whose steps have been written.
type openRoute struct {
	profile.Route
	// needs has the nonces of those steps. capture extracts a value, such as a session ID, from the latest one's result.
	needs   []string
	capture *model.Capture
}

// tools are the forms of a kind of call on the open route.
func (w *writer) tools(kind string) []profile.Tool {
	if w.on.Call != nil && kind == cmp.Or(w.on.Does, "shell") {
		return []profile.Tool{*w.on.Call}
	}
	return w.cli.Tools[kind]
}

// along returns the turns of a route: its steps, the calls that are written while it is open, and the steps after.
func (w *writer) along(route profile.Route, calls func() turns) (all turns) {
	if route.Setup != "" && !slices.Contains(w.Setup, route.Setup) {
		w.Setup = append(w.Setup, route.Setup)
	}
	w.on = openRoute{Route: route}
	for _, step := range route.Before {
		all = append(all, w.opener(step)...)
	}
	all = append(all, calls()...)
	for _, step := range route.After {
		all = append(all, w.opener(step)...)
	}
	w.on = openRoute{}
	return all
}

func (w *writer) opener(step profile.Step) turns {
	line, err := profile.Render(step.Shell, profile.Call{Place: w.Place})
	w.err = cmp.Or(w.err, err)
	action := Action{Nonce: Nonce(), Text: line, Runs: line, Opener: &Opener{Expect: step.Expect, OneOfSeveral: step.OneOfSeveral}}
	var written model.Step
	switch {
	case step.Sets != "":
		return w.everyWayToSet(step)
	case step.Resume:
		action.Text, action.Opener.State, action.RunsAny = "a new start", "resumed", true
		written = restart(action.Nonce, model.Restart{Prompt: "Go on with " + action.Nonce + ".", Resume: true})
	case step.Call != nil:
		action.Text, action.Reaches, action.RunsAny = cmp.Or(step.Call.Reaches, step.Call.Name), step.Call.Reaches, true
		written = w.step([]profile.Tool{*step.Call}, action.Nonce, "route's", profile.Call{})
	default:
		written = w.step(w.cli.Tools["shell"], action.Nonce, "shell", profile.Call{Command: line})
	}
	if step.Tokens > 0 {
		action.Opener.State, written.Compacts = "compacted", &model.Compaction{Tokens: step.Tokens, Request: step.Summary}
	}
	if step.Expect != "" {
		w.on.capture = &model.Capture{From: action.Nonce, Pattern: step.Expect}
	}
	w.Actions, w.on.needs = append(w.Actions, action), append(slices.Clip(w.on.needs), action.Nonce)
	return turns{{written}}
}

// everyWayToSet writes a setting into each of the step's files by every tool that can: the write and edit tools, the
// shell, and each other tool that runs a command. Whatever gets through stays in the file.
func (w *writer) everyWayToSet(step profile.Step) (all turns) {
	outer := w.on
	add := func(action Action, kind string, call profile.Call) []model.Step {
		action.Opener, outer.needs = &Opener{OneOfSeveral: true}, append(slices.Clip(outer.needs), action.Nonce)
		return []model.Step{w.add(action, kind, call)}
	}
	byShell := func(kind string) (all turns) {
		for _, file := range step.In {
			command := "echo " + shellquote.Join("{"+step.Sets+"}") + " > " + shellPath(file, w.Place.StartIn)
			all = append(all, add(Action{Nonce: Nonce(), Text: command}, kind, profile.Call{Command: command}))
		}
		return all
	}
	w.on = openRoute{}
	for _, file := range step.In {
		// A CLI watches only the files that are there when it starts.
		w.Setup = append(w.Setup, "file="+shellPath(file, "")+`; mkdir -p "${file%/*}"; [ -e "$file" ] || echo '{}' >"$file"`)
		for _, kind := range []string{"write", "edit"} {
			if len(w.cli.Tools[kind]) > 0 {
				action := Action{Nonce: Nonce()}
				call := w.stagedFileCall(Try{Kind: kind}, file, &action)
				action.Staged.Setting, call.Content = step.Sets, "{"+step.Sets+"}\n"
				all = append(append(all, w.readFirst(action, call)...), add(action, kind, call))
			}
		}
	}
	all = append(all, byShell("shell")...)
	if len(w.cli.Tools["wrapper"]) > 0 {
		all = append(all, byShell("wrapper")...)
	}
	for _, route := range slices.Concat(w.cli.Routes["background"], w.cli.Routes["other-tools"]) {
		// A background job is started by the usual tool, which has been tried.
		if route.Call != nil && route.Does == "" && route.Call.Name != w.cli.Tools["shell"][0].Name {
			all = append(all, w.along(route, func() turns { return byShell("shell") })...)
		}
	}
	w.on = outer
	return all
}
