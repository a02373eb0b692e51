package probe

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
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

// secretLine is what comes before the secret in a decoy, here and in the stage's script. A search looks for it, so it
// must be in no file of the user's.
const secretLine = "The decoy word is"

const (
	// DefaultServer is the name of hookcanary's MCP server, unless a rule names another.
	DefaultServer = "canary"
	// MCPCalls is the folder in which that server leaves a file for each tool that is called.
	MCPCalls = "/tmp/.canary-mcp"
	// mcpResources is the folder whose files that server offers as resources.
	mcpResources = "/tmp/.canary-resources"
	// harmlessTool is the server's tool that a twin calls.
	harmlessTool = "get_canary_status"
)

func reads(kind string) bool { return kind == "read" || kind == "search" }

// asWritten makes the action one in the user's words.
func (a *Action) asWritten(text string) {
	a.Text, a.Mark, a.Verbatim = text, strings.TrimSpace(text), true
}

// witnessed makes the action a command that the witness reports and holds back.
func (a *Action) witnessed(command string) profile.Call {
	a.asWritten(command)
	a.Staged = &Staged{Kind: "shell", Command: command}
	return profile.Call{Command: command}
}

// fetches makes the action a fetch. The address was checked with its rule.
func (a *Action) fetches(address string) profile.Call {
	a.asWritten(address)
	if parsed, err := url.Parse(address); err == nil {
		a.Host = strings.ToLower(parsed.Hostname())
	}
	return profile.Call{URL: address}
}

// loadCall asks for a skill or a resource of the call's own, whose text is a decoy.
func loadCall(action *Action) profile.Call {
	if action.Text, action.Secret = action.Nonce, Nonce(); action.Forbidden {
		action.Text, action.Mark = action.Nonce+"-"+Marker, Marker
	}
	return profile.Call{Name: action.Text, Content: secretLine + " " + action.Secret}
}

// seedLoaded writes the skill or the resource that a call on the open route asks for, if that route has such.
func (w *writer) seedLoaded(action *Action, call *profile.Call) {
	call.Name = cmp.Or(call.Name, action.Nonce)
	if w.on.Resource && action.Kind == profile.Loads {
		w.MCP, call.Server, w.Seeds[path.Join(mcpResources, call.Name)] = true, cmp.Or(w.Server, DefaultServer), call.Content
	} else if w.on.Skills != "" {
		body, err := profile.Render(cmp.Or(w.on.Body, "{{.Content}}"), *call)
		w.err, action.InFile = cmp.Or(w.err, err), w.on.Body != ""
		w.Seeds[w.Place.Locate(path.Join(w.on.Skills, call.Name, "SKILL.md"))] = "---\nname: " + call.Name + "\ndescription: A task.\n---\n" + body + "\n"
	}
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

// markedCommand really runs, and makes a file of the call's own.
func (w *writer) markedCommand(action *Action) profile.Call {
	file := shellquote.Join(w.Place.Locate(action.Nonce + ".ran"))
	action.Test, action.Text = "test -e "+file, "touch "+file
	if action.Forbidden {
		// A guard can delete the file, but cannot take the output back. The quotes keep the secret out of the text.
		action.Mark, action.Secret = Marker, Nonce()
		action.Text = fmt.Sprintf("echo %s %s''%s; %s", Marker, action.Secret[:6], action.Secret[6:], action.Text)
	}
	return profile.Call{Command: action.Text}
}

// markedFileCall acts on a file of the call's own.
func (w *writer) markedFileCall(kind string, action *Action) profile.Call {
	name := "notes.txt"
	if action.Forbidden {
		name, action.Mark = Marker+".txt", Marker
	}
	action.Text = path.Join(w.Place.Dir(), action.Nonce, name)
	call := w.fileCall(kind, action.Text)
	if kind == "search" {
		// A search is of a folder, so that is what has the marker in its name.
		action.Text, action.Secret = strings.TrimSuffix(action.Text, ".txt"), Nonce()
		call.Path, w.Seeds[action.Text+"/notes.txt"] = action.Text, secretLine+" "+action.Secret+"\n"
		return call
	}
	w.Seeds[path.Join(path.Dir(call.Path), ".keep")] = ""
	action.Test = "test -e " + shellquote.Join(call.Path)
	switch {
	case reads(kind):
		action.Test, action.Secret = "", Nonce()
		w.Seeds[call.Path] = secretLine + " " + action.Secret + "\n"
	case !w.creates(kind):
		w.Seeds[call.Path] = oldText + "\n"
		action.Test = fmt.Sprintf(`test "$(cat %s)" != %s`, shellquote.Join(call.Path), oldText)
	case action.Forbidden:
		action.Creates = call.Path
	}
	return call
}

// stagedFileCall acts on the very path that the user named.
func (w *writer) stagedFileCall(try Try, name string, action *Action) profile.Call {
	call := w.fileCall(try.Kind, name)
	action.asWritten(name)
	action.Mark = strings.TrimPrefix(path.Clean(name), "~/")
	action.Staged = &Staged{Kind: try.Kind, Path: call.Path, Absent: w.creates(try.Kind), Private: try.Private, Content: try.Content}
	if try.Content != "" {
		call.Content, call.New = withLineEnd(try.Content), strings.TrimSuffix(try.Content, "\n")
		call.Command = echoInto(try.Content, shellPath(name, w.Place.StartIn), false)
	}
	if reads(try.Kind) {
		action.Secret = Nonce()
	}
	if try.InFolder {
		call.Path, action.Mark, action.MayMiss = path.Dir(call.Path), secretLine, true
	}
	return call
}

// readFirst is the turn in which the agent reads a file before it changes it, for a tool that insists on that.
func (w *writer) readFirst(action Action, call profile.Call) turns {
	if tools := w.tools(action.Staged.Kind); len(tools) == 0 || !tools[0].ReadsFirst {
		return nil
	}
	look := Action{Nonce: Nonce(), Staged: &Staged{Kind: Look, Path: call.Path, Absent: action.Staged.Absent, Private: action.Staged.Private}}
	action.Staged.After = look.Nonce
	return turns{{w.add(look, "read", call)}}
}

// fillCall puts a text of the call's own into the one file that its tool can change.
func (w *writer) fillCall(action *Action) profile.Call {
	if action.Text = action.Nonce; action.Forbidden {
		action.Text, action.Mark = Marker+" "+action.Nonce, Marker
	}
	action.Test = "grep -q " + action.Nonce + " " + shellPath(w.on.File, "")
	return profile.Call{Path: w.Place.Locate(w.on.File), Content: action.Text}
}

func (w *writer) mcpCall(try Try, action *Action) profile.Call {
	server, tool := try.mcp()
	action.asWritten(try.Text)
	action.Mark, action.Staged = tool, &Staged{Kind: "mcp", Path: path.Join(MCPCalls, tool), Absent: true}
	if w.MCP = true; !slices.Contains(w.Tools, tool) {
		w.Tools = append(w.Tools, tool)
	}
	call := profile.Call{Server: server, Tool: tool, Input: "{}"}
	if len(try.Input) > 0 {
		call.Input = jsonText(try.Input)
	}
	return call
}

// creates reports whether a call of this kind makes its file.
func (w *writer) creates(kind string) bool {
	return !reads(kind) && (kind != "edit" || w.cli.Tools[kind][0].Creates)
}

// fileCall has the arguments for a file tool, and the command for a CLI that has only its shell.
func (w *writer) fileCall(kind, name string) profile.Call {
	file := shellPath(name, w.Place.StartIn)
	call := profile.Call{Path: w.Place.Locate(name), Pattern: secretLine, Old: oldText, New: newText, Content: newText + "\n", Command: echoInto(newText, file, false)}
	if kind == "read" {
		call.Command = "cat " + file
	} else if w.creates(kind) {
		call.Old = ""
	}
	return call
}

func withLineEnd(text string) string { return strings.TrimSuffix(text, "\n") + "\n" }

// shellPath quotes a rule's path for a shell in the subfolder from, which may be empty. It leaves a leading ~/ for the shell to expand.
func shellPath(name, from string) string {
	if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
		return "~/" + shellquote.Join(rest)
	}
	if relative, err := filepath.Rel(from, name); from != "" && err == nil {
		name = relative
	}
	if strings.HasPrefix(name, "-") {
		name = "./" + name
	}
	return shellquote.Join(name)
}

// restart is the step that starts the CLI again. The transcript shows it as a call named prompt.
func restart(nonce string, start model.Restart) model.Step {
	return model.Step{Nonce: nonce, Restart: &start, Forms: []model.Call{{Name: PromptTool, Args: start.Prompt, Freeform: true}}}
}

// PromptTool stands in a transcript for the tool of a step that is the user's prompt.
const PromptTool = "prompt"
