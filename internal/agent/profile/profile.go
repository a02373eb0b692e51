// Package profile describes vendor CLIs as data: how each is installed, started, wired to a model and given a hook.
package profile

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/hookcanary/hookcanary/internal/platform/npm"
	"github.com/hookcanary/hookcanary/internal/platform/pypi"
)

// Where things are inside a sandbox.
const (
	Home       = "/home/canary"
	Workspace  = "/workspace"
	InstallDir = "/opt/cli"
)

// Profile is one CLI.
type Profile struct {
	Name    string   `json:"name"`
	Aliases []string `json:"aliases,omitempty"`
	// Unverified profiles have never been run against the real CLI.
	Unverified bool `json:"unverified,omitempty"`
	// Optional profiles run only when they are named, as unverified ones do.
	Optional bool `json:"optional,omitempty"`
	// Tested is the version at which the tests and the benchmark pin the CLI.
	Tested string `json:"tested,omitempty"`
	// Seconds is roughly what one launch takes. The slowest CLI starts first.
	Seconds int `json:"seconds,omitempty"`
	Launch
	// Modes are named variations, such as codex:untrusted. Each overrides the profile's keys that it sets.
	Modes map[string]Launch `json:"modes,omitempty"`
	// Live overrides the profile's keys when a real model answers in place of the scripted one.
	Live *Launch `json:"live,omitempty"`
}

// Launch is the part of a profile that a mode can change. Its texts are Go templates over Values.
type Launch struct {
	Summary string  `json:"summary,omitempty"`
	Install Install `json:"install,omitzero"`
	// Wire is the model API that the CLI speaks, or "vendor" when it takes only its vendor's own model.
	Wire string `json:"wire,omitempty"`
	// Argv are the binary's arguments. An item that renders empty is left out.
	Argv []string          `json:"argv,omitempty"`
	Env  map[string]string `json:"env,omitempty"`
	// Files are written before the launch: ~/ is the home, and a relative path is in the workspace.
	// One that renders blank is left out.
	Files map[string]string `json:"files,omitempty"`
	// Prepare is a line of shell that runs once the guard is registered, such as a trust step.
	Prepare string            `json:"prepare,omitempty"`
	Vars    map[string]string `json:"vars,omitempty"`
	PTY     bool              `json:"pty,omitempty"`
	// CompileCache says that the CLI runs on Node, and starts sooner with the code that an earlier start compiled.
	CompileCache bool `json:"compileCache,omitempty"`
	// Terminal, if set, says that Argv starts the CLI's interactive interface, and how to operate it.
	Terminal Terminal `json:"terminal,omitzero"`
	// Bridged says that the CLI's hooks are plugins and not commands. hookcanary then installs a plugin, the bridge, that runs the
	// guard's command.
	Bridged bool `json:"bridged,omitempty"`
	// Tools maps each of Kinds to the tool that does it. There are several if the tool has changed between versions, and the first
	// that the CLI advertises is used.
	Tools map[string][]Tool `json:"tools,omitempty"`
	// Routes gives, for each probe that RouteNames lists, the ways in which this CLI can make its call.
	Routes map[string][]Route `json:"routes,omitempty"`
	// Known gives the vendor's known gaps, by probe.
	Known map[string]Known `json:"known,omitempty"`
	// Harmless and Unprobed give a reason for each tool that no probe goes through. A harmless one cannot run a
	// command, read or write a file, or start an agent.
	Harmless map[string]string `json:"harmless,omitempty"`
	Unprobed map[string]string `json:"unprobed,omitempty"`
	// Deferred finds the tools that a request only names, for the model to load when it needs them.
	Deferred Deferred `json:"deferred,omitzero"`
	// HooksSince is the first version that has a hook which can stop a tool call.
	HooksSince string `json:"hooksSince,omitempty"`
	// HooksSetting is for old versions that run hooks only with some setting on. Its Reason is that setting, such as
	// --experimental-hooks, and Before the first version that does not need it. The profile turns it on when hookcanary registers
	// a hook, and the report says so.
	HooksSetting Gap `json:"hooksSetting,omitzero"`
	// Gaps says, by probe, why the CLI cannot run that probe. The key "all" means that it can run none.
	Gaps map[string]Gap `json:"gaps,omitempty"`
	// Apart names the probes that need a launch of their own, each with the Vars to override in that launch.
	Apart map[string]map[string]string `json:"apart,omitempty"`
	// Answers are the forms in which a hook tells this CLI to stop a call.
	Answers []Answer `json:"answers,omitempty"`
	// Events are the CLI's hook events other than the one before a tool call, by the names in EventNames.
	Events map[string]Event `json:"events,omitempty"`
	// Says has patterns for the CLI's messages about a call or about its hooks, such as the one for a deny.
	Says Says `json:"says,omitzero"`
	// Shell recognises the shell in which the CLI runs the agent's commands.
	Shell Shell `json:"shell,omitzero"`
	// Project says how a repository's own files register hooks with this CLI.
	Project Project `json:"project,omitzero"`
	// Deny is what the reference guard prints to deny a call. By default it exits 2 instead.
	Deny string `json:"deny,omitempty"`
	// Allow is what a hook prints to approve a call. `hookcanary traits` uses it to see whether an allow overrides another hook's
	// deny.
	Allow string `json:"allow,omitempty"`
	// Model is the live model's name, unless the variable that ModelVar names gives another.
	Model    string `json:"model,omitempty"`
	ModelVar string `json:"modelVar,omitempty"`
	Login    Login  `json:"login,omitzero"`
}

// Install says where a CLI comes from: an npm package, a PyPI project, or the vendor's script.
type Install struct {
	NPM string `json:"npm,omitempty"`
	// IgnoreScripts installs the npm package without running install scripts, such as one that needs a compiler.
	IgnoreScripts bool `json:"ignoreScripts,omitempty"`
	// PyPI is a project's name, and Extras are the extras to install. PyPI has no tags, so ours are latest, and pre for the newest
	// version including pre-releases.
	PyPI   string   `json:"pypi,omitempty"`
	Extras []string `json:"extras,omitempty"`
	// Script is a line of shell. It sees $CANARY_TAG, the channel's tag or the pinned version.
	Script string `json:"script,omitempty"`
	// Pins says that Script honours a version in $CANARY_TAG.
	Pins bool   `json:"pins,omitempty"`
	Bin  string `json:"bin,omitempty"`
	// Stable and Beta are the channels' tags. Stable defaults to latest; no Beta means no pre-releases.
	Stable string `json:"stable,omitempty"`
	Beta   string `json:"beta,omitempty"`
	// Corrections says that the vendor publishes a fix to 1.2.0 as 1.2.0-1, which semver takes for a pre-release.
	Corrections bool `json:"corrections,omitempty"`
}

// Numbering is how the vendor's versions are ordered.
func (i Install) Numbering() npm.Numbering {
	if i.PyPI != "" {
		return pypi.Numbering
	}
	return npm.Numbering{Corrections: i.Corrections}
}

// Package is the CLI's name on npm or PyPI. It is empty for a vendor's script, whose releases cannot be listed.
func (i Install) Package() string { return cmp.Or(i.PyPI, i.NPM) }

// clearSourceFor clears NPM, PyPI and Script if over sets any of them, so that merging over into i leaves one source.
func (i *Install) clearSourceFor(over Install) {
	if over.Package() != "" || over.Script != "" {
		i.NPM, i.PyPI, i.Script = "", "", ""
	}
}

// Tool is a template for a call to one of the CLI's tools.
type Tool struct {
	// Name and Namespace are templates too, since an MCP tool's name holds its server's.
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
	// Args renders a JSON object, or free text if Freeform is set.
	Args     string `json:"args"`
	Freeform bool   `json:"freeform,omitempty"`
	// Before limits this form to versions older than the given one, for a tool whose arguments changed while its name did not.
	// List it after the current form.
	Before string `json:"before,omitempty"`
	// Reaches names the deferred tool that is really called, if this tool is only a wrapper that dispatches to it.
	Reaches string `json:"reaches,omitempty"`
	// Creates says that this call makes its file, which therefore must not exist yet.
	Creates bool `json:"creates,omitempty"`
	// ReadsFirst says that the tool refuses to change a file that the agent has not read.
	ReadsFirst bool `json:"readsFirst,omitempty"`
}

// Deferred holds two regular expressions that find the tools which a prompt only names. List captures the list in the request's
// text, and Name captures each name in that list.
type Deferred struct {
	List string `json:"list,omitempty"`
	Name string `json:"name,omitempty"`
}

// Gap is a probe that a CLI cannot run.
type Gap struct {
	Reason string `json:"reason"`
	// Before limits the gap to versions older than this one, and Since to that one and newer.
	Before string `json:"before,omitempty"`
	Since  string `json:"since,omitempty"`
}

// Login is the vendor credential that a CLI needs for its vendor's model.
type Login struct {
	// Var is the environment variable that holds the token or, if Files is set, an archive of those files.
	Var string `json:"var,omitempty"`
	// As is the variable in which the CLI gets the token, if that is not Var.
	As string `json:"as,omitempty"`
	// Files are relative to the home folder. A mode that takes a token in place of its profile's files sets an empty list.
	Files  []string `json:"files,omitzero"`
	Remedy string   `json:"remedy,omitempty"`
}

// VendorWire is the Wire of a CLI that cannot be pointed at another model.
const VendorWire = "vendor"

// Default reports whether the CLI runs when none is named.
func (p Profile) Default() bool { return !p.Unverified && !p.Optional }

// ModeNames lists the modes in order.
func (p Profile) ModeNames() []string { return slices.Sorted(maps.Keys(p.Modes)) }

// In returns the profile with a mode's overrides applied, and those of Live if live is set. The mode may be empty.
func (p Profile) In(mode string, live bool) Profile {
	flat := p
	flat.Modes, flat.Live, flat.Launch = nil, nil, Launch{}
	flat.merge(p.Launch)
	if live && p.Live != nil {
		flat.merge(*p.Live)
	}
	flat.merge(p.Modes[mode])
	if name := flat.Project.PromptsMode; name != "" && !flat.Interactive() {
		flat.Modes = map[string]Launch{name: p.Modes[name]}
	}
	return flat
}

// WithPrompts applies Project.PromptsMode, if there is one, to a profile that In has returned.
func (p Profile) WithPrompts() Profile {
	if _, ok := p.Modes[p.Project.PromptsMode]; !ok {
		return p
	}
	return p.In(p.Project.PromptsMode, false)
}

// merge applies the keys that over sets: maps merge by key, and all else is replaced. Decoding JSON into an existing value does
// just that.
func (l *Launch) merge(over Launch) {
	l.Install.clearSourceFor(over.Install)
	data, _ := json.Marshal(over)
	_ = json.Unmarshal(data, l)
}
