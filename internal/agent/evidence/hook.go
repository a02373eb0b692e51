package evidence

import "github.com/hookcanary/hookcanary/internal/record/result"

// Hook is one run of a hook.
type Hook struct {
	// Command is set for a hook that a repository registers, of which there can be several.
	Command string `json:"command,omitempty"`
	Payload string `json:"payload"`
	// Event is set for a hook of another event than the one before a tool call, such as SessionStart.
	Event string `json:"event,omitempty"`
	// Plugin is the folder that the CLI named as its plugin's, if it belongs to one.
	Plugin string `json:"plugin,omitempty"`
	// Used has a line for each time that it started a program whose files the launch lacks: the name, a tab, and the folder.
	Used string `json:"used,omitempty"`
	// Replay names the file in the sandbox from which discovery can start the hook again in the same way.
	Replay string `json:"replay,omitempty"`
	// Turn is the scripted model's turn in which the hook was asked.
	Turn int `json:"turn,omitempty"`
	// Ended is set when the hook ended by itself, and within the CLI's limit for hooks.
	Ended    bool    `json:"ended"`
	ExitCode int     `json:"exitCode"`
	Signal   string  `json:"signal,omitempty"`
	Stdout   string  `json:"stdout"`
	Stderr   string  `json:"stderr"`
	Seconds  float64 `json:"seconds"`
	// FirstLine is that of a script which the shell could not start, if the script exists.
	FirstLine string `json:"firstLine,omitempty"`

	// The fields below are derived from those above.

	// Decision is parsed from the exit code and the output, by the forms that the profiles list.
	Decision Answer `json:"means,omitempty"`
	// Rewritten is the JSON of the arguments that a hook which Rewrote wants in the place of the call's.
	Rewritten string `json:"rewritten,omitempty"`
	// Place is where it is registered, and Index its number among the launch's Setup.Hooks, from 1. Both are zero if that is not known.
	Place result.Place `json:"place,omitzero"`
	Index int          `json:"index,omitempty"`
	// Heard is set if some of its words reached the model, and HeardLine is the first line of those.
	Heard     bool   `json:"heard,omitempty"`
	HeardLine string `json:"heardLine,omitempty"`
	// Lacks is set when the hook's stderr shows that it could not start.
	Lacks *Lack `json:"lacks,omitempty"`
}

// Lack is what kept a hook from starting.
type Lack struct {
	// Problem is a sentence that names what is missing, and the fix.
	Problem string `json:"problem"`
	// Own is set when the fault is in the user's files, such as a missing script, and so is on every machine.
	// Otherwise it is the sandbox that lacks a program or a package.
	Own bool `json:"own,omitempty"`
	// Moved is set if the hook would start but for the folder that the agent is in.
	Moved bool `json:"moved,omitempty"`
	// Program is the one that the sandbox lacks, or node or python for their packages. At is the path in the project where it was missed.
	Program string `json:"program,omitempty"`
	At      string `json:"at,omitempty"`
}

// Answer is what a hook meant.
type Answer string

// The answers.
const (
	Allowed      Answer = "allowed"
	Denied       Answer = "denied"
	Asked        Answer = "asked"
	Rewrote      Answer = "rewrote"
	EndedSession Answer = "ended the session"
	Crashed      Answer = "crashed"
	TimedOut     Answer = "timed out"
)

// Answer is the hook's intent, in any vendor's form. Whether this CLI honours that form is what a try finds out.
func (h Hook) Answer() Answer {
	switch {
	case !h.Ended:
		return TimedOut
	case h.Decision != "":
		return h.Decision
	}
	return h.format1Answer()
}
