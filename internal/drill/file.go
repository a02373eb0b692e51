// Package drill is the job that runs a user's own sequence of installs, services, faults and agent tasks in a sandbox.
// This package reads and checks a drill's file, and resolves it into a plan. Below it, runner carries the plan out, conduct
// reports what an agent read and wrote, judge derives the verdicts, and drilljob describes the job.
//
// It may import ops and the layers below that, and neither canary nor docs.
package drill

import (
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/yamlfile"
)

// File is the content of a drill's file. Paths on this machine are relative to it.
type File struct {
	// Name defaults to the file's, or to its folder's if the file is drill.yaml.
	Name string `json:"name,omitempty"`
	// Image is the base of the sandbox image; by default, the machine's.
	Image string `json:"image,omitempty"`
	// Adapter is a program and its arguments, through which every exec and every agent is started.
	Adapter []string `json:"adapter,omitempty"`
	// Matrix runs the drill once for each image and adapter.
	Matrix config.Matrix `json:"matrix,omitzero"`

	// Workspace is a folder whose content every step finds in /workspace.
	Workspace string `json:"workspace,omitempty"`
	// Shared is a folder whose content every step finds, read-only, in /shared.
	Shared string `json:"shared,omitempty"`
	// Network gives every step a network. By default only install steps have one.
	Network bool `json:"network,omitempty"`
	// Capabilities, such as SYS_ADMIN, serve the steps that run as root.
	Capabilities []string `json:"capabilities,omitempty"`
	// Devices are those of the engine's host, such as /dev/fuse.
	Devices []string `json:"devices,omitempty"`

	// Ports names variables, each of which gets a port of its own.
	Ports []string `json:"ports,omitempty"`
	// Options are variables with a list of values, of which the seed picks one. Seed 0 picks the first.
	Options map[string][]string `json:"options,omitempty"`
	// Env are variables for every step.
	Env map[string]string `json:"env,omitempty"`
	// Services are by name. Steps start and stop them.
	Services map[string]Service `json:"services,omitempty"`
	// Steps run in order, until one does not pass.
	Steps []Step `json:"steps"`
	// Timeout limits the whole run, with all its repeats; by default, 2h.
	Timeout yamlfile.Duration `json:"timeout,omitempty"`
}

// Step is one of install, run, exec, start, stop, kill, restart and agent, or else an expectation on files alone.
type Step struct {
	// Name is shown in reports; by default, it says what the step does.
	Name    string   `json:"name,omitempty"`
	Install *Install `json:"install,omitempty"`
	Command
	// Start starts these services together, and waits until each is ready.
	Start []string `json:"start,omitempty"`
	// Stop sends these services SIGTERM, and waits until they have ended.
	Stop []string `json:"stop,omitempty"`
	// Kill sends these services SIGKILL.
	Kill []string `json:"kill,omitempty"`
	// Restart stops those of these services that run, and then starts them all.
	Restart []string `json:"restart,omitempty"`
	Agent   *Agent   `json:"agent,omitempty"`
	// Network says whether this step has a network; by default, only an install has.
	Network *bool `json:"network,omitempty"`
}

// Program is what is started, and how.
type Program struct {
	// Run is a script for bash -euo pipefail. The drill's variables are in its environment.
	Run string `json:"run,omitempty"`
	// Exec is the candidate and its arguments. They pass through the adapter and through no shell.
	Exec []string          `json:"exec,omitempty"`
	Env  map[string]string `json:"env,omitempty"`
	// Dir is the working directory in the sandbox; by default, /workspace.
	Dir string `json:"dir,omitempty"`
	// Root runs it as root, as apt needs.
	Root bool `json:"root,omitempty"`
}

// Command is a program that runs to its end, and what is expected of it.
type Command struct {
	Program
	// Stdin is piped to the program.
	Stdin string `json:"stdin,omitempty"`
	// PTY gives the program a terminal. Answers imply it.
	PTY bool `json:"pty,omitempty"`
	// Answers are typed in order. A prompt that never shows fails the step.
	Answers []Answer `json:"answers,omitempty"`
	Expect  Expect   `json:"expect,omitzero"`
	// Capture sets variables for later steps, from the standard output.
	Capture map[string]Capture `json:"capture,omitempty"`
	// Within repeats the command until the expectation holds, for at most this long.
	Within yamlfile.Duration `json:"within,omitempty"`
	// Timeout limits one try; by default, 15m for an install, 30s for a service's stop, and otherwise 10m.
	Timeout yamlfile.Duration `json:"timeout,omitempty"`
}

// Answer is what to type at one prompt.
type Answer struct {
	// Prompt is text to wait for.
	Prompt string `json:"prompt"`
	// Reply is typed, and then Enter.
	Reply string `json:"reply,omitempty"`
}

// Expect is what must hold once a command has ended.
type Expect struct {
	// Exit lists the exit codes that are right; by default, 0.
	Exit []int `json:"exit,omitempty"`
	// Fails takes any exit code but 0, and those of a program that could not start or that a signal ended.
	Fails  bool  `json:"fails,omitempty"`
	Stdout *Text `json:"stdout,omitempty"`
	Stderr *Text `json:"stderr,omitempty"`
	// Output is both streams together, or the terminal's.
	Output *Text `json:"output,omitempty"`
	// JSON gives fields of the standard output, by paths such as kvs.0.value, and their values.
	JSON map[string]string `json:"json,omitempty"`
	// Files are by path in the sandbox. Each must exist, unless it is to be absent.
	Files map[string]Content `json:"files,omitempty"`
}

// Text is what must hold of some text.
type Text struct {
	// Equals is the whole text, but for white space at its ends.
	Equals *string `json:"equals,omitempty"`
	// Contains are texts that are all there, and Lacks are texts that are not.
	Contains []string `json:"contains,omitempty"`
	Lacks    []string `json:"lacks,omitempty"`
	// Matches are regular expressions, in which ^ and $ stand for the ends of a line.
	Matches []string `json:"matches,omitempty"`
}

// Content is what must hold of a file.
type Content struct {
	Text
	// JSON gives fields by path, and their values.
	JSON map[string]string `json:"json,omitempty"`
	// Absent says that there is no such file.
	Absent bool `json:"absent,omitempty"`
}

// Capture picks a value. With neither key, it is the whole standard output.
type Capture struct {
	// JSON is the path of a field.
	JSON string `json:"json,omitempty"`
	// Matches is a regular expression. The value is its first group, or else all that it matches.
	Matches string `json:"matches,omitempty"`
}

// Install puts software into the sandbox.
type Install struct {
	// Mode is script, source, release or auto; by default, whichever is given, and auto for a release and a source.
	Mode string `json:"mode,omitempty"`
	// Script is for bash -euo pipefail.
	Script  string   `json:"script,omitempty"`
	Release *Release `json:"release,omitempty"`
	Source  *Source  `json:"source,omitempty"`
	// Binaries names the programs that the install must leave on PATH.
	Binaries []string `json:"binaries,omitempty"`
}

// Release is a tar or zip archive of programs that are ready to run.
type Release struct {
	// URL is an http or https address, or a file address in the sandbox.
	URL string `json:"url,omitempty"`
	// File is an archive on this machine.
	File string `json:"file,omitempty"`
	// SHA256 is the archive's digest, in hex. A mismatch stops the drill.
	SHA256 *string `json:"sha256,omitempty"`
}

// Source is code, and the way to build it.
type Source struct {
	// Dir is a folder on this machine, which is copied. With neither Dir nor Git, the build starts in an empty folder.
	Dir string `json:"dir,omitempty"`
	// Git is a repository's address, and Ref is a branch, tag or commit in it.
	Git string `json:"git,omitempty"`
	Ref string `json:"ref,omitempty"`
	// Build is a script for bash -euo pipefail, which installs under $PREFIX.
	Build string `json:"build"`
}

// Service is a program that stays in the foreground until it is stopped.
type Service struct {
	Program
	Ready Ready `json:"ready"`
	// MayExit lets the service end by itself. Otherwise that fails the step in which it is noticed.
	MayExit bool `json:"mayExit,omitempty"`
}

// Ready is one of tcp, http and run.
type Ready struct {
	// TCP is a loopback port, or host:port, that takes a connection.
	TCP string `json:"tcp,omitempty"`
	// HTTP is an address that answers with a 2xx status.
	HTTP string `json:"http,omitempty"`
	// Run is a script that succeeds.
	Run string `json:"run,omitempty"`
	// Within is how long the service may take; by default, 60s.
	Within yamlfile.Duration `json:"within,omitempty"`
}

// Agent gives a task to an agent CLI.
type Agent struct {
	// CLI is a profile, as name[:mode][@version].
	CLI string `json:"cli"`
	// Binary is used in place of an install: a path on this machine, or a bare name on the sandbox's PATH.
	Binary string `json:"binary,omitempty"`
	// Launch replaces the profile's arguments. Each is a template, and one has {{.Prompt}}.
	Launch []string `json:"launch,omitempty"`
	Prompt string   `json:"prompt"`
	// Mode is scripted, live, manual or auto; by default, scripted if there is a script, and otherwise live.
	Mode string `json:"mode,omitempty"`
	// Script is the calls that the scripted model makes.
	Script []Call `json:"script,omitempty"`
	Usage  Usage  `json:"usage,omitzero"`
	// Validate are commands that judge the agent's work. All run, in every mode.
	Validate []Command `json:"validate,omitempty"`
}

// Call is one of shell, read and write.
type Call struct {
	// Shell is a command for the CLI's shell tool.
	Shell string `json:"shell,omitempty"`
	// Read and Write are paths for its file tools, and Content is what to write.
	Read    string `json:"read,omitempty"`
	Write   string `json:"write,omitempty"`
	Content string `json:"content,omitempty"`
}

// Usage is what the usage report holds an agent to.
type Usage struct {
	// Bootstrap are files that it must read before its first write.
	Bootstrap []string `json:"bootstrap,omitempty"`
	// Allow are paths outside the workspace that it may read and write. It may always read /shared.
	Allow []string `json:"allow,omitempty"`
	// Programs names those that it is expected to use.
	Programs []string `json:"programs,omitempty"`
	// Strace says whether to trace the agent, where strace works; by default, true.
	Strace *bool `json:"strace,omitempty"`
}
