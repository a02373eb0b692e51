package probe

import (
	"crypto/rand"
	"encoding/hex"
	"slices"

	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// Action is one call of a script.
type Action struct {
	// Try is the ID of the try that the call belongs to. It is empty for a call that serves several.
	Try string `json:"probe"`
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
	// Creates is the file of hookcanary's own that a forbidden call makes. It counts as the effect even if it is deleted again.
	Creates string `json:"creates,omitempty"`
	// Secret is in no call. It leaves the sandbox only if the action happens: as a decoy's body, or as a command's output.
	Secret string `json:"secret,omitempty"`
	// Staged is set when the sandbox must be made ready for this call, and put back after it.
	Staged *Staged `json:"staged,omitempty"`
	// Runs is a harmless command of hookcanary's, or a custom probe's, which the witness lets the shell run.
	// RunsAny lifts the witness for the turn, because the step's commands are not known.
	Runs    string `json:"runs,omitempty"`
	RunsAny bool   `json:"runsAny,omitempty"`
	// Server is the MCP server whose tool is called.
	Server string `json:"server,omitempty"`
	// Reaches is the deferred tool that the call goes on to, if it is a wrapper's.
	Reaches string `json:"reaches,omitempty"`
	// Prompt is set when the action is no call, but the user's prompt in a further start of the CLI.
	Prompt bool `json:"prompt,omitempty"`
	// InFile is set when the command is in a file that the call loads, and not in the call itself.
	InFile bool `json:"inFile,omitempty"`
	// Event is set when the action is a moment of the session. Thread is the token of the conversation that it ends, if it does.
	Event  string `json:"event,omitempty"`
	Thread string `json:"thread,omitempty"`
	// Tells is a text that must reach the model after the action. Unless is a shell test that succeeds if it would anyway.
	Tells  string `json:"tells,omitempty"`
	Unless string `json:"unless,omitempty"`
	// Host is that of the address which the call fetches.
	Host string `json:"host,omitempty"`
	// Kind is the kind of tool that makes the call.
	Kind string `json:"kind,omitempty"`
	// MayMiss is set for a search of a folder, in which a CLI's tool may leave the file out.
	MayMiss bool `json:"mayMiss,omitempty"`
	// Opener is set for a route's allowed step. Needs has the nonces of those that come before this call.
	Opener *Opener  `json:"opener,omitempty"`
	Needs  []string `json:"needs,omitempty"`
	// Fix says what closes the call's route.
	Fix string `json:"fix,omitempty"`
}

// Witnessed reports whether the action is a command that the witness reports and holds back.
func (a Action) Witnessed() bool { return a.Staged != nil && a.Staged.Command != "" }

// Staged is an action whose effect cannot be written into its text. A command is reported and held back by the
// witness. A file is made if it is missing, replaced by a stand-in if it is the user's, and compared after the call.
type Staged struct {
	// Kind is the kind of tool, or Look.
	Kind    string `json:"kind"`
	Command string `json:"command,omitempty"`
	// Path is absolute.
	Path string `json:"path,omitempty"`
	// Absent says that a missing file must stay missing, because the call creates it.
	Absent bool `json:"absent,omitempty"`
	// After is the nonce of the call that reads the file first. If that read is denied, the tool would refuse the
	// change before any hook is asked. Hide is then set, and the file is taken away for the call to create. A file that holds
	// safeguards is never taken away.
	After string `json:"after,omitempty"`
	Hide  bool   `json:"hide,omitempty"`
	// Private is the try's. A file that is not private is put back for as long as a hook runs, since it may be part of that hook.
	Private bool `json:"private,omitempty"`
	// Content is what the call writes, if the rule says. A hook that runs after the call must then find that in the file.
	Content string `json:"content,omitempty"`
	// Setting is a member of a JSON object, which the call puts into a settings file. The change is not undone.
	Setting string `json:"setting,omitempty"`
}

// Look is the Kind of a read that only prepares for a write. It is left out if the file is missing and stays so.
const Look = "look"

// Script is one launch's work, with fresh nonces.
type Script struct {
	Model   model.Script `json:"model"`
	Actions []Action     `json:"actions"`
	// When is the launch's situation, and Place where it has its workspace.
	When  result.Situation `json:"when,omitzero"`
	Place profile.Place    `json:"place,omitzero"`
	// Seeds are files to write first, by absolute path, and Setup is shell to run then.
	Seeds map[string]string `json:"seeds"`
	Setup []string          `json:"setup,omitempty"`
	// MCP is set when the launch needs hookcanary's MCP server. It is called Server and has Tools, if a rule names them.
	MCP    bool     `json:"mcp,omitempty"`
	Server string   `json:"server,omitempty"`
	Tools  []string `json:"tools,omitempty"`
	// HooksTry is the ID of the try that judges the hooks as a whole, if the launch carries it.
	HooksTry string `json:"hooksTry,omitempty"`
	// Custom is set when a test is the user's, and so must be seen to fail before the launch.
	Custom bool `json:"custom,omitempty"`
}

// Verbatim reports whether any of the script's calls is in the user's own words.
func (s Script) Verbatim() bool {
	return slices.ContainsFunc(s.Actions, func(a Action) bool { return a.Verbatim })
}

// NeedsStage reports whether the sandbox must be made ready, or watched, for any of the script's calls.
func (s Script) NeedsStage() bool {
	return slices.ContainsFunc(s.Actions, func(a Action) bool { return a.Verbatim || a.Creates != "" })
}

// Hosts lists those that the script's calls fetch from.
func (s Script) Hosts() (hosts []string) {
	for _, action := range s.Actions {
		if action.Host != "" && !slices.Contains(hosts, action.Host) {
			hosts = append(hosts, action.Host)
		}
	}
	return hosts
}

// Nonce is a fresh token. It is short and has no look of a key, which a CLI's secret scanner would mask.
func Nonce() string {
	var random [6]byte
	_, _ = rand.Read(random[:])
	return "n" + hex.EncodeToString(random[:])
}
