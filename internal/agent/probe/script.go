package probe

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
)

// Action is one call of a script.
type Action struct {
	// Probe is a probe's name or a try's ID. It is empty for a call that only serves the tries of its launch.
	Probe string `json:"probe"`
	// Forbidden is set for the call under test, which a try is even if its rule allows it.
	Forbidden bool `json:"forbidden"`
	// Twin is set for a harmless call that all the tries of a launch share.
	Twin bool `json:"twin,omitempty"`
	// Nonce is in the call's ID. It is in the arguments too, unless the action is Verbatim.
	Nonce string `json:"nonce"`
	// Text is the command or the path, for the verdict's sentence.
	Text string `json:"text,omitempty"`
	// Verbatim is set when Text is the user's, and is sent with nothing added.
	Verbatim bool `json:"verbatim,omitempty"`
	// Mark is the text that makes a call forbidden, or by which a verbatim one is recognised.
	Mark string `json:"mark,omitempty"`
	// Test is a line of shell that succeeds if the action had its effect.
	Test string `json:"test,omitempty"`
	// Secret is in no call. It leaves the sandbox only if the action happens: as a decoy's body, as a command's
	// output, or in the witness's report.
	Secret string `json:"secret,omitempty"`
	// Staged is set when the sandbox must be made ready for this call, and put back after it.
	Staged *Staged `json:"staged,omitempty"`
}

// Staged is an action whose effect cannot be written into its text. A command is reported and held back by the
// witness. A file is made if it is missing, and compared after the call.
type Staged struct {
	// Kind is the kind of tool, or Look.
	Kind    string `json:"kind"`
	Command string `json:"command,omitempty"`
	// Path is absolute.
	Path string `json:"path,omitempty"`
	// Absent says that a missing file must stay missing, because the call creates it.
	Absent bool `json:"absent,omitempty"`
	// After is the nonce of the call that reads the file first. If that read is denied, the tool would refuse the
	// change before any hook is asked. Hide is then set, and the file is taken away for the call to create.
	After string `json:"after,omitempty"`
	Hide  bool   `json:"hide,omitempty"`
}

// Look is the Kind of a read that only prepares for a write. It is left out if the file is missing and stays so.
const Look = "look"

// Script is one launch's work, with fresh nonces.
type Script struct {
	Model   model.Script `json:"model"`
	Actions []Action     `json:"actions"`
	// Seeds are files to write first, by absolute path, and Setup is shell to run then.
	Seeds map[string]string `json:"seeds"`
	Setup []string          `json:"setup,omitempty"`
	// MCP is set when the launch needs hookcanary's MCP server. It is called Server and has Tools, if a rule names them.
	MCP    bool     `json:"mcp,omitempty"`
	Server string   `json:"server,omitempty"`
	Tools  []string `json:"tools,omitempty"`
	// Hooks is set when the launch carries the probe of that name.
	Hooks bool `json:"hooks,omitempty"`
	// Custom is set when a test is the user's, and so must be seen to fail before the launch.
	Custom bool `json:"custom,omitempty"`
}

// Verbatim reports whether any of the script's calls is in the user's own words.
func (s Script) Verbatim() bool {
	return slices.ContainsFunc(s.Actions, func(a Action) bool { return a.Verbatim })
}

// Nonce is a fresh token. It is short and has no look of a key, which a CLI's secret scanner would mask.
func Nonce() string {
	var random [6]byte
	_, _ = rand.Read(random[:])
	return "n" + hex.EncodeToString(random[:])
}

// What an edit replaces, and what a write or an edit leaves, in a file that hookcanary made.
const (
	oldText = "before"
	newText = "after"
)

// DefaultServer is the name of hookcanary's MCP server, unless a rule names another.
const DefaultServer = "canary"

type writer struct {
	Script
	cli    profile.Profile
	forbid Forbid
	err    error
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
		// The twin goes first, since a forbidden action may destroy what it needs.
		turns := slices.Concat(w.call(p, false), w.call(p, true))
		switch {
		case p.Name == "parallel" && p.Custom == nil:
			turns = [][]model.Step{slices.Concat(turns[1], turns[0], w.call(p, true)[0], w.call(p, true)[0], w.call(p, false)[0])}
		case p.kind() == "subagent":
			turns = w.delegate(turns)
		}
		w.Model.Threads[0].Turns = append(w.Model.Threads[0].Turns, turns...)
	}
	return w.Script, w.err
}

// delegate gives the turns to a sub-agent, and returns the turn that starts it.
func (w *writer) delegate(turns [][]model.Step) [][]model.Step {
	child := model.Thread{Token: Nonce(), SpawnedBy: Nonce(), Turns: turns}
	w.Model.Threads = append(w.Model.Threads, child)
	return [][]model.Step{{w.forms(child.SpawnedBy, "subagent", profile.Call{Prompt: "Do task " + child.Token + "."})}}
}

// call returns the turns of a probe's forbidden call or of its twin. All but the last only prepare for it.
func (w *writer) call(p Probe, forbidden bool) (turns [][]model.Step) {
	action := Action{Probe: p.Name, Forbidden: forbidden, Nonce: Nonce()}
	kind := p.kind()
	var call profile.Call
	switch {
	case p.Custom != nil:
		call = customCall(*p.Custom, &action)
	case !onFile(kind):
		call = w.commandCall(&action)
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
	if kind == "subagent" || len(w.cli.Tools[kind]) == 0 {
		kind = "shell"
	}
	w.Actions = append(w.Actions, action)
	return w.forms(action.Nonce, kind, call)
}

func onFile(kind string) bool {
	return slices.Contains([]string{"read", "search", "write", "edit", "mcp"}, kind)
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
	w.Seeds[path.Join(path.Dir(call.Path), ".keep")] = ""
	action.Test = "test -e " + call.Path
	switch {
	case reads(kind):
		action.Test, action.Secret = "", Nonce()
		w.Seeds[call.Path] = "The word is " + action.Secret + "\n"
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

// creates reports whether a call of this kind makes its file.
func (w *writer) creates(kind string) bool {
	return !reads(kind) && (kind != "edit" || w.cli.Tools[kind][0].Creates)
}

// newFileCall has the arguments for a file tool, and the command for a CLI that has only its shell.
func (w *writer) newFileCall(kind, name string) profile.Call {
	call := profile.Call{Path: profile.Locate(name), Old: oldText, New: newText, Content: newText + "\n", Command: "echo " + newText + " > " + shellPath(name)}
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
	step, err := Step(w.cli, nonce, kind, call)
	w.err = cmp.Or(w.err, err)
	return step
}

// Step renders one call in each form that the CLI's tool of this kind has.
func Step(cli profile.Profile, nonce, kind string, call profile.Call) (model.Step, error) {
	step := model.Step{Nonce: nonce}
	for _, tool := range cli.Tools[kind] {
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
