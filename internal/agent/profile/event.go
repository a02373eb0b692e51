package profile

import (
	"slices"
	"strings"
)

// The names of hook events, which are the same for all CLIs.
const (
	OnStart  = "start"
	OnPrompt = "prompt"
	// OnBefore and OnAfter fire before and after a tool call, and OnPermission when the CLI would ask a person to approve one.
	OnBefore     = "before"
	OnPermission = "permission"
	OnAfter      = "after"
	OnCompact    = "compact"
	// OnStop and OnSubagentStop come when the agent, or a sub-agent, wants to end its turn.
	OnStop         = "stop"
	OnSubagentStop = "subagent-stop"
	// OnNotice stands for the events at which no hook can stop or tell the agent anything, such as the end of a session.
	OnNotice = "notice"
)

// EventNames are the valid keys of a profile's events. OnBefore is not one: the vendor's names for it are in Project.Events.
var EventNames = []string{OnStart, OnPrompt, OnPermission, OnAfter, OnCompact, OnStop, OnSubagentStop, OnNotice}

// Event is one moment at which a CLI runs hooks.
type Event struct {
	// Names are the vendor's names for the event, such as SessionStart.
	Names []string `json:"names"`
	// Takes describes the hook answers that the CLI acts on, as in "exit code 2 with a reason on stderr". A FAIL's message quotes
	// it.
	Takes string `json:"takes,omitempty"`
	// Payload lists the keys that identify this event in a hook's payload, for a CLI that does not send the event's name.
	Payload []string `json:"payload,omitempty"`
}

// otherVendorsNames are the event names that users carry over from another CLI's settings, in lower case.
var otherVendorsNames = map[string]string{
	"pretooluse": OnBefore, "beforetool": OnBefore, "posttooluse": OnAfter, "aftertool": OnAfter, "userpromptsubmit": OnPrompt,
}

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

// EventOf maps a vendor's event name to ours, such as SessionStart to OnStart. It also takes what a user may write by mistake, such
// as session-start, so that a hook which never runs at that moment is noticed. It is empty for any other name.
func (l Launch) EventOf(name string) string {
	name = strings.ToLower(separators.Replace(name))
	for _, common := range append([]string{OnBefore}, EventNames...) {
		if slices.ContainsFunc(l.NamesOfEvent(common), func(own string) bool { return strings.EqualFold(name, separators.Replace(own)) }) {
			return common
		}
	}
	if common := otherVendorsNames[name]; len(l.NamesOfEvent(common)) > 0 {
		return common
	}
	return ""
}

// NamesOfEvent lists the vendor's names for one of our events.
func (l Launch) NamesOfEvent(common string) []string {
	if common == OnBefore {
		return l.Project.Events
	}
	return l.Events[common].Names
}

// RightName is the vendor's name for an event that a user wrote in another way. It is empty if the name is right, or unknown.
func (l Launch) RightName(written string) string {
	if names := l.NamesOfEvent(l.EventOf(written)); len(names) > 0 && !slices.Contains(names, written) {
		return names[0]
	}
	return ""
}

// Effect describes how a CLI skips a repository's safeguards in some situation, such as a start in a subfolder.
type Effect struct {
	// Reason says what happens, and Fix how the user can prevent it. Without a Fix it counts as a vendor's known gap.
	Reason string `json:"reason"`
	Fix    string `json:"fix,omitempty"`
}
