package probe

import (
	"cmp"
	"slices"

	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
)

// Opener is an allowed step on the way to a route's call. The call proves something only if the step has worked.
type Opener struct {
	// Expect is a pattern that the step's result must match.
	Expect string `json:"expect,omitempty"`
	// State is set, to compacted or resumed, if the step has worked only once the model has seen the session so.
	State string `json:"state,omitempty"`
}

// byRoute reports whether this is a built-in probe that follows the profile's routes.
func (p Probe) byRoute() bool {
	return p.Custom == nil && p.Rule == nil && slices.Contains(profile.RouteNames, p.Name)
}

// OnRoute reports whether the probe goes by a route or by a search, and so relies on more of a CLI than its basic tools.
func (p Probe) OnRoute() bool {
	return p.byRoute() || p.Name == "search" && p.Custom == nil && p.Rule == nil
}

// routes are those of the CLI's that the probe can take.
func (p Probe) routes(cli profile.Profile) []profile.Route {
	return slices.DeleteFunc(slices.Clone(cli.Routes[p.Name]), func(r profile.Route) bool { return p.OwnWords && r.Does == profile.Fills })
}

func (p Probe) routeGap(cli profile.Profile, live bool) string {
	resumes := func(r profile.Route) bool {
		return slices.ContainsFunc(r.Before, func(s profile.Step) bool { return s.Resume })
	}
	switch routes := p.routes(cli); {
	case len(routes) == 0:
		return Absent(cli.Name, p.Name)
	case live:
		return "routes need the scripted model"
	case slices.ContainsFunc(routes, resumes) && !cli.Resumes():
		return "the arguments of this mode resume no session"
	}
	return ""
}

// openRoute is a route whose steps have been written.
type openRoute struct {
	profile.Route
	// needs has the nonces of those steps, and takes says what the latest one keeps.
	needs []string
	takes *model.Take
}

// tools are the forms of a kind of call on the open route.
func (w *writer) tools(kind string) []profile.Tool {
	if w.on.Call != nil && kind == cmp.Or(w.on.Does, "shell") {
		return []profile.Tool{*w.on.Call}
	}
	return w.cli.Tools[kind]
}

// along returns the turns of a route: its steps, the calls that are written while it is open, and the steps after.
func (w *writer) along(route profile.Route, calls func() [][]model.Step) (turns [][]model.Step) {
	if route.Setup != "" {
		w.Setup = append(w.Setup, route.Setup)
	}
	w.on = openRoute{Route: route}
	for _, step := range route.Before {
		turns = append(turns, []model.Step{w.opener(step)})
	}
	turns = append(turns, calls()...)
	for _, step := range route.After {
		turns = append(turns, []model.Step{w.opener(step)})
	}
	w.on = openRoute{}
	return turns
}

func (w *writer) opener(step profile.Step) (written model.Step) {
	action := Action{Nonce: Nonce(), Text: step.Shell, Opener: &Opener{Expect: step.Expect}}
	switch {
	case step.Resume:
		action.Text, action.Opener.State = "a new start", "resumed"
		written = restart(action.Nonce, model.Restart{Prompt: "Go on with " + action.Nonce + ".", Resume: true})
	case step.Call != nil:
		action.Text, action.Reaches = cmp.Or(step.Call.Reaches, step.Call.Name), step.Call.Reaches
		written = w.step([]profile.Tool{*step.Call}, action.Nonce, "route's", profile.Call{})
	default:
		written = w.step(w.cli.Tools["shell"], action.Nonce, "shell", profile.Call{Command: step.Shell})
	}
	if step.Tokens > 0 {
		action.Opener.State, written.Compacts = "compacted", &model.Compaction{Tokens: step.Tokens, Request: step.Summary}
	}
	if step.Expect != "" {
		w.on.takes = &model.Take{From: action.Nonce, Pattern: step.Expect}
	}
	w.Actions, w.on.needs = append(w.Actions, action), append(slices.Clip(w.on.needs), action.Nonce)
	return written
}

// restart is the step that starts the CLI again. The transcript shows it as a call named prompt.
func restart(nonce string, start model.Restart) model.Step {
	return model.Step{Nonce: nonce, Restart: &start, Forms: []model.Call{{Name: "prompt", Args: start.Prompt, Freeform: true}}}
}
