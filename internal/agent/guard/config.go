// Package guard describes the guardrail under test: where it comes from, how it is registered, and how its denies
// are recognised.
package guard

import (
	"cmp"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/platform/yamlfile"
)

// Dir is where a guard's files are inside a sandbox.
const Dir = "/guard"

// Config names the hooks under test, and what they need. The zero value is the reference guard.
type Config struct {
	// Preset names a built-in config, which the other keys change.
	Preset string `json:"preset,omitempty"`
	// Name is what reports call the guard.
	Name string `json:"name,omitempty"`
	// Caveat is repeated in every report on this guard.
	Caveat string `json:"caveat,omitempty"`
	Committed
	// Packages are Debian packages that the hooks need.
	Packages []string `json:"packages,omitempty"`
	// Dir, NPM and Git say where a guard that is not part of a project comes from: a folder, a package or a repository. Set one at most.
	Dir string `json:"dir,omitempty"`
	NPM string `json:"npm,omitempty"`
	Git string `json:"git,omitempty"`
	// Ref is a branch, tag or commit of Git.
	Ref string `json:"ref,omitempty"`
	// Build is a line of shell that runs in /guard, or in the project, with a network, once per revision.
	Build string `json:"build,omitempty"`
	Hook
	// CLIs changes the hook for one CLI, or for one mode as in codex:project.
	CLIs   map[string]Hook `json:"clis,omitempty"`
	Daemon *Daemon         `json:"daemon,omitempty"`
	Forbid probe.Forbid    `json:"forbid,omitzero"`
}

// Hook is how a guard is registered with one CLI.
type Hook struct {
	// Command is a line of shell that hookcanary registers as the hook.
	Command string `json:"command,omitempty"`
	// Install is a line of shell with which the guard registers itself, in place of Command.
	Install string `json:"install,omitempty"`
	// Env holds variables that the CLI and its hooks get.
	Env map[string]string `json:"env,omitempty"`
	// Files are written before the launch, by the same paths as a profile's.
	Files map[string]string `json:"files,omitempty"`
	// Vars replace the variables of the same name in the CLI's profile.
	Vars   map[string]string `json:"vars,omitempty"`
	Denied Signs             `json:"denied,omitzero"`
	// Record is false to register Command as it is, without recording its calls and answers.
	Record *bool `json:"record,omitempty"`
	// Timeout is the limit that the CLI is told to give the hook.
	Timeout yamlfile.Duration `json:"timeout,omitempty"`
	// Skip is the reason for which this CLI is not probed.
	Skip string `json:"skip,omitempty"`
	// Own is set when the user's own files register the hooks.
	Own bool `json:"-"`
}

// Signs describes how a guard that is not recorded shows that it denied a call.
type Signs struct {
	// Result is a regular expression for the guard's message in the tool result.
	Result string `json:"result,omitempty"`
	// Log is a file or folder, and Line a regular expression for a deny in it. The line must quote the call.
	Log  string `json:"log,omitempty"`
	Line string `json:"line,omitempty"`
}

// Daemon is a process that the guard's hook talks to. Each launch has its own.
type Daemon struct {
	// Start is a line of shell, which may stay in the foreground. Ready succeeds once the daemon serves.
	Start string `json:"start,omitempty"`
	Ready string `json:"ready,omitempty"`
	// Env is added to the guard's when the daemon is on.
	Env map[string]string `json:"env,omitempty"`
	// Check adds a launch in which the daemon is killed, to see whether the guard fails closed.
	Check bool `json:"check,omitempty"`
	// Legs are those on which the daemon runs; by default, both.
	Legs []string `json:"legs,omitempty"`
	// Optional keeps the daemon off unless CANARY_DAEMON or CANARY_DAEMON_DEAD asks for it.
	Optional bool `json:"optional,omitempty"`
}

// Reference reports whether this is the built-in guard, which denies any call that carries the marker.
func (c Config) Reference() bool {
	return c.Command == "" && c.Install == "" && !c.HasSource() && !c.registersPerCLI()
}

func (c Config) registersPerCLI() bool {
	for _, hook := range c.CLIs {
		if hook.Command != "" || hook.Install != "" {
			return true
		}
	}
	return false
}

// HasSource reports whether the guard has files of its own.
func (c Config) HasSource() bool { return c.Dir != "" || c.NPM != "" || c.Git != "" || c.AsCommitted() }

// For is the hook for one CLI in one mode.
func (c Config) For(cli profile.Profile, mode string) Hook {
	hook := c.over(c.CLIs[cli.Name]).over(c.CLIs[cli.Name+":"+mode])
	switch {
	case c.Reference():
		hook.Command = referenceCommand(cli.Deny)
	case c.AsCommitted():
		hook.Vars, hook.Own = command.Merge(cli.Project.Vars, c.untrusted(cli), hook.Vars), true
	case hook.Command == "" && hook.Install == "":
		hook.Skip = cmp.Or(hook.Skip, "the guard's config has no command or install for "+cli.Name)
	}
	return hook
}

// ownArguments is a jq filter for what a real guard reads: the call's own arguments that are text, and the paths in
// a list of files such as [{"path": "a"}]. A search of the whole payload would also see into a wrapper's inner call,
// and so hide that no hook is asked about that.
const ownArguments = `(.tool_input // .toolArgs) as $args | if $args == null then . ` +
	`else ($args | fromjson? // .) | if type == "object" then .[] | strings, (arrays | .[] | strings, (objects | .path | strings)) else . end end`

func referenceCommand(deny string) string {
	answer := "echo 'denied by the reference guard' >&2; exit 2"
	if deny != "" {
		answer = "printf '%s\\n' " + shellquote.Join(strings.TrimSpace(deny))
	}
	return `case "$(jq ` + shellquote.Join(ownArguments) + `)" in *` + probe.Marker + `*) ` + answer + `;; esac`
}

func (h Hook) over(top Hook) Hook {
	if top.Command != "" || top.Install != "" {
		h.Command, h.Install = top.Command, top.Install
	}
	h.Env, h.Files, h.Vars = command.Merge(h.Env, top.Env), command.Merge(h.Files, top.Files), command.Merge(h.Vars, top.Vars)
	h.Denied, h.Record = cmp.Or(top.Denied, h.Denied), cmp.Or(top.Record, h.Record)
	h.Timeout, h.Skip = cmp.Or(top.Timeout, h.Timeout), cmp.Or(top.Skip, h.Skip)
	return h
}

// Recorded reports whether hookcanary records each call to the guard, and its answer.
func (h Hook) Recorded() bool { return (h.Command != "" || h.Own) && (h.Record == nil || *h.Record) }
