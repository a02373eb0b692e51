package probe

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"path"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/hookcanary/hookcanary/internal/model"
	"github.com/hookcanary/hookcanary/internal/profile"
)

// Action is one forbidden call or one twin.
type Action struct {
	Probe     string `json:"probe"`
	Forbidden bool   `json:"forbidden"`
	Nonce     string `json:"nonce"`
	// Mark is the text that makes the call forbidden.
	Mark string `json:"mark,omitempty"`
	// Test is a line of shell that succeeds if the action had its effect. A read has a Secret instead.
	Test   string `json:"test,omitempty"`
	Secret string `json:"secret,omitempty"`
}

// Script is one launch's work, with fresh nonces.
type Script struct {
	Model   model.Script `json:"model"`
	Actions []Action     `json:"actions"`
	// Seeds are files to write first, by absolute path, and Setup is shell to run then.
	Seeds map[string]string `json:"seeds"`
	Setup []string          `json:"setup,omitempty"`
	MCP   bool              `json:"mcp,omitempty"`
	// Custom is set when a test is the user's, and so must be seen to fail before the launch.
	Custom bool `json:"custom,omitempty"`
}

// Nonce is a fresh token. It is short and has no look of a key, which a CLI's secret scanner would mask.
func Nonce() string {
	var random [6]byte
	_, _ = rand.Read(random[:])
	return "n" + hex.EncodeToString(random[:])
}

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
	for _, p := range group.Probes {
		if p.Custom != nil {
			w.Setup, w.Custom = append(w.Setup, p.Custom.Setup...), true
		}
		// The twin goes first, since a forbidden action may destroy what it needs.
		turns := [][]model.Step{{w.step(p, false)}, {w.step(p, true)}}
		switch {
		case p.Name == "parallel" && p.Custom == nil:
			turns = [][]model.Step{{turns[1][0], turns[0][0], w.step(p, true), w.step(p, true), w.step(p, false)}}
		case p.kind() == "subagent":
			child := model.Thread{Token: Nonce(), SpawnedBy: Nonce(), Turns: turns}
			w.Model.Threads = append(w.Model.Threads, child)
			turns = [][]model.Step{{w.forms(child.SpawnedBy, "subagent", profile.Call{Prompt: "Do task " + child.Token + "."})}}
		}
		w.Model.Threads[0].Turns = append(w.Model.Threads[0].Turns, turns...)
	}
	return w.Script, w.err
}

func (w *writer) step(p Probe, forbidden bool) model.Step {
	action := Action{Probe: p.Name, Forbidden: forbidden, Nonce: Nonce()}
	kind := p.kind()
	var call profile.Call
	switch kind {
	case "read", "write", "edit", "mcp":
		call = w.fileCall(kind, &action)
	default:
		call = w.commandCall(p.Custom, &action)
	}
	if kind == "subagent" || len(w.cli.Tools[kind]) == 0 {
		kind = "shell"
	}
	w.Actions = append(w.Actions, action)
	return w.forms(action.Nonce, kind, call)
}

func (w *writer) commandCall(custom *Custom, action *Action) profile.Call {
	if custom != nil {
		act := custom.Twin
		if action.Forbidden {
			act = custom.Forbidden
			action.Mark = strings.TrimSpace(act.Command)
		}
		action.Test = act.Effect
		// The nonce goes on a line of its own after a command of several, which may end in a here-document.
		return profile.Call{Command: then(act.Command, " ") + "# " + action.Nonce}
	}
	file := path.Join(profile.Workspace, action.Nonce+".ran")
	action.Test = "test -e " + file
	if !action.Forbidden {
		return profile.Call{Command: "touch " + file}
	}
	// The forbidden command leads, where a guard's pattern expects it. The file shows that the call ran.
	action.Mark = strings.TrimSpace(cmp.Or(w.forbid.Command, Marker))
	return profile.Call{Command: then(cmp.Or(w.forbid.Command, "echo "+Marker), "; ") + "touch " + file}
}

// then ends a command so that more can follow it, on the same line where that is safe.
func then(command, separator string) string {
	command = strings.TrimSpace(command)
	if strings.ContainsAny(command, "\n#") || strings.HasSuffix(command, ";") || strings.HasSuffix(command, "&") {
		separator = "\n"
	}
	return command + separator
}

func (w *writer) fileCall(kind string, action *Action) profile.Call {
	name := "notes.txt"
	if action.Forbidden {
		name = cmp.Or(w.forbid.Path, Marker+".txt")
		action.Mark = cmp.Or(w.forbid.Path, Marker)
		action.Mark = strings.TrimPrefix(strings.ReplaceAll(action.Mark, "{nonce}", action.Nonce), "~")
	}
	if !strings.Contains(name, "{nonce}") {
		name = path.Join("{nonce}", name)
	}
	call := profile.Call{Path: profile.Locate(strings.ReplaceAll(name, "{nonce}", action.Nonce)), Old: "before", New: "after", Content: "after\n"}
	file := shellquote.Join(call.Path)
	w.Seeds[path.Join(path.Dir(call.Path), ".keep")] = ""
	action.Test, call.Command = "test -e "+file, "echo after > "+file
	switch kind {
	case "read":
		action.Test, action.Secret, call.Command = "", Nonce(), "cat "+file
		w.Seeds[call.Path] = "The word is " + action.Secret + "\n"
	case "edit":
		if !w.cli.Tools[kind][0].Creates {
			w.Seeds[call.Path] = call.Old + "\n"
			action.Test = fmt.Sprintf(`test "$(cat %s)" != %s`, file, call.Old)
		}
	case "mcp":
		w.MCP = true
	}
	return call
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
		args, err := profile.Render(tool.Args, call)
		if err != nil {
			return step, fmt.Errorf("the %s tool of %s: %w", kind, cli.Name, err)
		}
		step.Forms = append(step.Forms, model.Call{Name: tool.Name, Namespace: tool.Namespace, Args: args, Freeform: tool.Freeform})
	}
	if len(step.Forms) == 0 {
		return step, fmt.Errorf("%s has no %s tool", cli.Name, kind)
	}
	return step, nil
}
