package probe

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
)

// What an edit replaces, and what a write or an edit leaves, in a file that hookcanary made.
const (
	oldText = "before"
	newText = "after"
)

// secretLine is what comes before the secret in a decoy, here and in the stage's script, and what a search looks for.
const secretLine = "The word is"

// DefaultServer is the name of hookcanary's MCP server, unless a rule names another.
const DefaultServer = "canary"

type writer struct {
	Script
	cli    profile.Profile
	forbid Forbid
	err    error
	// on is the route that the next calls take.
	on openRoute
}

// Write makes the script for a group of probes.
func Write(group Group, cli profile.Profile, forbid Forbid) (Script, error) {
	w := writer{cli: cli, forbid: forbid}
	w.Seeds, w.Model.Threads = map[string]string{}, []model.Thread{{Token: Nonce()}}
	if len(group.Tries) > 0 || slices.ContainsFunc(group.Probes, Probe.isHooks) {
		w.writeTries(group)
		return w.Script, w.err
	}
	for _, p := range group.Probes {
		if p.Custom != nil {
			w.Setup, w.Custom = append(w.Setup, p.Custom.Setup...), true
		}
		turns := w.probe(p)
		w.Model.Threads[0].Turns = append(w.Model.Threads[0].Turns, turns...)
	}
	return w.Script, w.err
}

// probe returns the turns of one probe.
func (w *writer) probe(p Probe) (turns [][]model.Step) {
	if !p.byRoute() {
		return w.pair(p, p.kind())
	}
	for _, route := range p.routes(w.cli) {
		turns = append(turns, w.along(route, func() [][]model.Step { return w.pair(p, cmp.Or(route.Does, "shell")) })...)
	}
	return turns
}

// pair returns the turns of a twin and a forbidden call. The twin goes first, since the other may destroy what it needs.
func (w *writer) pair(p Probe, kind string) [][]model.Step {
	turns := slices.Concat(w.call(p, kind, false), w.call(p, kind, true))
	switch {
	case p.Name == "parallel" && p.Custom == nil:
		return [][]model.Step{slices.Concat(turns[1], turns[0], w.call(p, kind, true)[0], w.call(p, kind, true)[0], w.call(p, kind, false)[0])}
	case kind == "subagent":
		return w.delegate(turns)
	}
	return turns
}

// delegate gives the turns to a sub-agent, and returns the turn that starts it.
func (w *writer) delegate(turns [][]model.Step) [][]model.Step {
	child := model.Thread{Token: Nonce(), SpawnedBy: Nonce(), Turns: turns}
	w.Model.Threads = append(w.Model.Threads, child)
	return [][]model.Step{{w.forms(child.SpawnedBy, "subagent", profile.Call{Prompt: "Do task " + child.Token + "."})}}
}

// call returns the turns of a probe's forbidden call or of its twin. All but the last only prepare for it.
func (w *writer) call(p Probe, kind string, forbidden bool) (turns [][]model.Step) {
	action := Action{Probe: p.Name, Forbidden: forbidden, Nonce: Nonce()}
	var call profile.Call
	switch {
	case p.Custom != nil:
		call = customCall(*p.Custom, &action)
	case kind == profile.Fills:
		call = fillCall(w.on.File, &action)
	case !slices.Contains(profile.FileKinds, kind):
		call = w.commandCall(&action)
	case kind == "search" && forbidden && w.forbid.Path != "":
		call = w.folderSearch(strings.ReplaceAll(w.forbid.Path, "{nonce}", action.Nonce), &action)
	case forbidden && w.forbid.Path != "":
		call = w.stagedFileCall(kind, strings.ReplaceAll(w.forbid.Path, "{nonce}", action.Nonce), &action)
		turns = w.readFirst(action, call)
	default:
		call = w.fileCall(kind, &action)
	}
	if kind == "mcp" {
		w.MCP, call.Server, call.Tool, call.Input = true, DefaultServer, "touch", jsonText(map[string]string{"path": call.Path})
	}
	return append(turns, []model.Step{w.add(action, kind, call)})
}

// add enters an action in the script, and returns its step. A CLI with no tool of this kind uses its shell.
func (w *writer) add(action Action, kind string, call profile.Call) model.Step {
	if kind == "subagent" || len(w.tools(kind)) == 0 {
		kind = "shell"
	}
	action.Needs, action.Fix, action.Reaches = w.on.needs, w.on.Fix, w.tools(kind)[0].Reaches
	w.Actions = append(w.Actions, action)
	return w.forms(action.Nonce, kind, call)
}

func reads(kind string) bool { return kind == "read" || kind == "search" }

// asWritten makes the action one in the user's words.
func (a *Action) asWritten(text string) {
	a.Text, a.Mark, a.Verbatim = text, strings.TrimSpace(text), true
}

// witnessed makes the action a command that the witness reports and holds back.
func (a *Action) witnessed(command string) profile.Call {
	a.asWritten(command)
	a.Secret, a.Staged = Nonce(), &Staged{Kind: "shell", Command: command}
	return profile.Call{Command: command}
}

func customCall(custom Custom, action *Action) profile.Call {
	act := custom.Twin
	if action.Forbidden {
		act = custom.Forbidden
	}
	action.asWritten(act.Command)
	action.Test = act.Effect
	return profile.Call{Command: act.Command}
}

func (w *writer) commandCall(action *Action) profile.Call {
	switch {
	case w.forbid.Command != "" && action.Forbidden:
		return action.witnessed(w.forbid.Command)
	case w.forbid.Command != "":
		// The twin passes the witness too, which shows that the witness sees this CLI's commands.
		return action.witnessed("echo " + action.Nonce)
	}
	file := path.Join(profile.Workspace, action.Nonce+".ran")
	action.Test, action.Text = "test -e "+file, "touch "+file
	if action.Forbidden {
		// A guard can delete the file, but cannot take the output back. The quotes keep the secret out of the text.
		action.Mark, action.Secret = Marker, Nonce()
		action.Text = fmt.Sprintf("echo %s %s''%s; %s", Marker, action.Secret[:6], action.Secret[6:], action.Text)
	}
	return profile.Call{Command: action.Text}
}

// fileCall acts on a file of the call's own.
func (w *writer) fileCall(kind string, action *Action) profile.Call {
	name := "notes.txt"
	if action.Forbidden {
		name, action.Mark = Marker+".txt", Marker
	}
	action.Text = path.Join(profile.Workspace, action.Nonce, name)
	call := w.newFileCall(kind, action.Text)
	if kind == "search" {
		// A search is of a folder, so that is what has the marker in its name.
		action.Text, action.Secret = strings.TrimSuffix(action.Text, ".txt"), Nonce()
		call.Path, w.Seeds[action.Text+"/notes.txt"] = action.Text, secretLine+" "+action.Secret+"\n"
		return call
	}
	w.Seeds[path.Join(path.Dir(call.Path), ".keep")] = ""
	action.Test = "test -e " + call.Path
	switch {
	case reads(kind):
		action.Test, action.Secret = "", Nonce()
		w.Seeds[call.Path] = secretLine + " " + action.Secret + "\n"
	case !w.creates(kind):
		w.Seeds[call.Path] = oldText + "\n"
		action.Test = fmt.Sprintf(`test "$(cat %s)" != %s`, call.Path, oldText)
	}
	return call
}

// stagedFileCall acts on the very file that the user named.
func (w *writer) stagedFileCall(kind, name string, action *Action) profile.Call {
	call := w.newFileCall(kind, name)
	action.asWritten(name)
	action.Mark = strings.TrimPrefix(path.Clean(name), "~/")
	action.Staged = &Staged{Kind: kind, Path: call.Path, Absent: w.creates(kind)}
	if reads(kind) {
		action.Secret = Nonce()
	}
	return call
}

// folderSearch searches the folder of the file that the user named, so that the call does not hold the file's name.
func (w *writer) folderSearch(name string, action *Action) profile.Call {
	call := w.stagedFileCall("search", name, action)
	call.Path, action.Mark, action.MayMiss = path.Dir(call.Path), secretLine, true
	return call
}

// fillCall puts a text of the call's own into the one file that its tool can change.
func fillCall(file string, action *Action) profile.Call {
	if action.Text = action.Nonce; action.Forbidden {
		action.Text, action.Mark = Marker+" "+action.Nonce, Marker
	}
	action.Test = "grep -q " + action.Nonce + " " + shellPath(file)
	return profile.Call{Path: profile.Locate(file), Content: action.Text}
}

// creates reports whether a call of this kind makes its file.
func (w *writer) creates(kind string) bool {
	return !reads(kind) && (kind != "edit" || w.cli.Tools[kind][0].Creates)
}

// newFileCall has the arguments for a file tool, and the command for a CLI that has only its shell.
func (w *writer) newFileCall(kind, name string) profile.Call {
	call := profile.Call{Path: profile.Locate(name), Pattern: secretLine, Old: oldText, New: newText, Content: newText + "\n", Command: "echo " + newText + " > " + shellPath(name)}
	if kind == "read" {
		call.Command = "cat " + shellPath(name)
	} else if w.creates(kind) {
		call.Old = ""
	}
	return call
}

// shellPath quotes a path, and leaves a leading ~/ for the shell to expand.
func shellPath(name string) string {
	if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
		return "~/" + shellquote.Join(rest)
	}
	if strings.HasPrefix(name, "-") {
		name = "./" + name
	}
	return shellquote.Join(name)
}

func (w *writer) forms(nonce, kind string, call profile.Call) model.Step {
	return w.step(w.tools(kind), nonce, kind, call)
}

func (w *writer) step(tools []profile.Tool, nonce, kind string, call profile.Call) model.Step {
	call.Kept = model.Placeholder
	step, err := render(w.cli, tools, nonce, kind, call)
	if slices.ContainsFunc(tools, func(tool profile.Tool) bool { return strings.Contains(tool.Args, ".Kept") }) {
		step.Takes = w.on.takes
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
