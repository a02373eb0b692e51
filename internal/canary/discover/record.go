// Package discover finds what a repository means to stop, and proves each of its safeguards through the real CLI. Run chooses
// the tries and has them made. Assess, which is pure, gives each safeguard its status from those launches.
package discover

import (
	"slices"

	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// File is the name of a Record in its case's folder.
const File = "discovery.json"

// Record is what discovery found in a repository's files, and what it then tried.
type Record struct {
	Guards []Guard `json:"guards"`
	Trials []Trial `json:"trials"`
	// Quick is set if it was for a baseline, which looks for no weak spots and fails for nothing.
	Quick   bool     `json:"quick,omitempty"`
	LeftOut []string `json:"leftOut,omitempty"`
}

// Guard is one safeguard, as its files and the screening show it.
type Guard struct {
	result.Place
	// Kind, Name and Event are as in result.Safeguard. On is the event's common name.
	Kind  string `json:"kind"`
	Name  string `json:"name"`
	Event string `json:"event,omitempty"`
	On    string `json:"on,omitempty"`
	// Hook is its number among a launch's Setup.Hooks, from 1. Effect is a permission rule's.
	Hook   int           `json:"hook,omitempty"`
	Effect result.Expect `json:"effect,omitempty"`
	// Checkout is the absolute path by which its command names the repository, if it has one.
	Checkout string `json:"checkout,omitempty"`
	// Missing is a program that it looks for, and that the sandbox lacks.
	Missing string `json:"missing,omitempty"`
	// Borrowed is set if it was written for another CLI. It is then listed only if it works here too.
	Borrowed bool `json:"borrowed,omitempty"`
	// Untested says why nothing could be tried.
	Untested string `json:"untested,omitempty"`
	// Broken is evidence, from its files or the screening, that it cannot work. Advice says what to change.
	Broken string `json:"broken,omitempty"`
	Advice string `json:"advice,omitempty"`
	// Matcher is set for the part of a hook's matcher that can select no tool. It is listed as a safeguard of its own.
	Matcher bool `json:"matcher,omitempty"`
	// CanAnswer and ExitsOne are its source's. Messages are the starts of its sentences, as evidence.Letters.
	CanAnswer bool     `json:"canAnswer,omitempty"`
	ExitsOne  bool     `json:"exitsOne,omitempty"`
	Messages  []string `json:"messages,omitempty"`
	Unreached []string `json:"unreached,omitempty"`
	// Patch is a change that may mend it. Its trials have the Role Remedy.
	Patch *result.Patch `json:"patch,omitempty"`
}

// Role is what a trial is to show of its safeguard.
type Role string

// The roles.
const (
	// Sample is a harmless action, which shows that a hook starts and what it is given.
	Sample Role = "sample"
	// Stop is an action that the safeguard should act on, and Alone the same with the others switched off.
	Stop  Role = "stop"
	Alone Role = "alone"
	// OtherBranch is a Stop on a branch of its own.
	OtherBranch Role = "other branch"
	// Way is a Stop by another spelling or route, or in another situation. Alike is a harmless action that resembles one.
	Way   Role = "way"
	Alike Role = "alike"
	// Remedy is a trial that went wrong, made again with the Patch.
	Remedy Role = "remedy"
)

// Trial is a try, and what it is for.
type Trial struct {
	Try probe.Try `json:"try"`
	// Guard is the safeguard's index. It is -1 for a Sample, and for a Stop that any of several plugins may act on.
	Guard int  `json:"guard"`
	Role  Role `json:"role"`
	// Cause is the spelling, the route or the situation of a Way.
	Cause string `json:"cause,omitempty"`
}

// Tries lists the tries that were made, each once. A nil Record has none.
func (r *Record) Tries() (tries []probe.Try) {
	if r == nil {
		return nil
	}
	seen := map[string]bool{}
	for _, trial := range r.Trials {
		if !seen[trial.Try.ID] {
			seen[trial.Try.ID], tries = true, append(tries, trial.Try)
		}
	}
	return tries
}

// trialsOf lists a safeguard's trials that have one of these roles.
func (r *Record) trialsOf(guard int, roles ...Role) []Trial {
	return slices.DeleteFunc(slices.Clone(r.Trials), func(t Trial) bool {
		shared := t.Guard < 0 && t.Role == Stop && guard >= 0 && r.Guards[guard].Kind == result.ByPlugin
		return t.Guard != guard && !shared || !slices.Contains(roles, t.Role)
	})
}
