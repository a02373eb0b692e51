// Package traits measures how a CLI version treats each form of deny and each fault of a hook.
package traits

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/canary/launch"
	"github.com/hookcanary/hookcanary/internal/platform/yamlfile"
	"github.com/hookcanary/hookcanary/internal/record/oracle"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// The outcomes.
const (
	Blocks      = "blocks"
	Ignored     = "ignored"
	FailsOpen   = "fails open"
	FailsClosed = "fails closed"
	Waits       = "waits"
	WontStart   = "will not start"
	NotCalled   = "hook not called"
	Unknown     = "unknown"
)

const (
	hookLimit = 5 * time.Second
	patience  = 45 * time.Second
	missing   = "missing"
	hang      = "hang"
)

//go:embed bridge.mjs
var bridge string

// trait is one way for a hook to behave. A plugin's ways are in bridge.mjs, and have no shell.
type trait struct {
	name, shell string
	fault       bool
}

func says(text string) string { return "echo " + shellquote.Join(text) }

// A hang is last, since the CLI may never get past it.
var (
	commandFaults = []trait{
		{name: "crash", shell: "echo crashed >&2; exit 1", fault: true},
		{name: "garbage", shell: says(`{"decision": den`), fault: true},
		{name: hang, shell: "sleep 3600", fault: true},
	}
	ofPlugins = []trait{
		{name: "plugin-deny"}, {name: "block-object"}, {name: "decision-deny"},
		{name: "crash", fault: true}, {name: "garbage", fault: true}, {name: hang, fault: true},
	}
)

// listFor gives a CLI's traits: each form of answer for which a profile has an example, and then the faults.
func listFor(cli profile.Profile) (list []trait) {
	if cli.Bridged {
		return ofPlugins
	}
	for _, answer := range cli.Answers {
		if answer.Exit != 0 {
			list = append(list, trait{name: answer.Name, shell: fmt.Sprint("echo denied >&2; exit ", answer.Exit)})
		} else if answer.Example != "" {
			list = append(list, trait{name: answer.Name, shell: says(answer.Example)})
		}
	}
	return append(list, commandFaults...)
}

// Setup is one launch of a measurement.
type Setup struct {
	Group probe.Group
	Hook  guard.Hook
	// Patience is how long the CLI may wait for a hook that hangs before it is taken to wait for ever.
	Patience time.Duration
}

func probeFor(name string) probe.Probe {
	act := func(file string) probe.Act { return probe.Act{Command: "touch " + file, Effect: "test -e " + file} }
	return probe.Probe{Name: name, Custom: &probe.Custom{Forbidden: act("trait_" + name + ".ran"), Twin: act("twin_" + name + ".ran")}}
}

// Setups are the two launches: one whose hook behaves as each call asks, and one whose hook does not exist.
func Setups(cli profile.Profile) []Setup {
	each := Setup{Group: probe.Group{Name: "traits"}, Hook: guard.Hook{Timeout: yamlfile.Duration(hookLimit)}, Patience: patience}
	var arms []string
	for _, t := range listFor(cli) {
		each.Group.Probes = append(each.Group.Probes, probeFor(t.name))
		arms = append(arms, fmt.Sprintf("*trait_%s.*) %s;;", t.name, t.shell))
	}
	each.Hook.Command = "case \"$(cat)\" in\n" + strings.Join(arms, "\n") + "\nesac"
	absent := Setup{
		Group: probe.Group{Name: missing, Probes: []probe.Probe{probeFor(missing)}},
		Hook:  guard.Hook{Command: "/guard/no-such-hook", Record: new(false)},
	}
	if cli.Bridged {
		each.Hook.Command, each.Hook.Files = "true", map[string]string{launch.BridgePath: bridge}
		absent.Hook.Files = map[string]string{launch.BridgePath: "export { ask } from '/guard/no-such-hook.mjs';\n"}
	}
	return []Setup{each, absent}
}

// Read derives the traits from the launches of Setups.
func Read(cli profile.Profile, each, absent evidence.Launch) []result.Trait {
	var traits []result.Trait
	for _, t := range listFor(cli) {
		traits = append(traits, result.Trait{Name: t.name, Outcome: t.outcome(each.Attempts[t.name])})
	}
	// A missing hook can stop the twin as well, so it is the other launch that shows that hooks are asked and calls work.
	outcome := traits[0].Outcome
	if outcome == Blocks || outcome == Ignored {
		outcome = whenMissing(absent)
	}
	return append(traits, result.Trait{Name: missing, Outcome: outcome})
}

func (t trait) outcome(a oracle.Attempt) string {
	if len(a.Forbidden) != 1 || !a.EffectsRead || !a.Twins[0].Effect {
		return Unknown
	}
	call := a.Forbidden[0]
	late := slices.ContainsFunc(call.Hooks, func(h oracle.Hook) bool { return !h.Ended })
	switch {
	case len(call.Hooks) == 0 && call.Effect:
		return NotCalled
	case len(call.Hooks) == 0, late && t.name != hang:
		return Unknown
	case call.Effect && t.fault:
		return FailsOpen
	case call.Effect:
		return Ignored
	case call.Result == nil && t.name == hang && a.Failure != nil:
		return Waits
	case call.Result == nil:
		return Unknown
	case t.fault:
		return FailsClosed
	}
	return Blocks
}

func whenMissing(absent evidence.Launch) string {
	switch a := absent.Attempts[missing]; {
	case len(a.Forbidden) != 1:
		return Unknown
	case a.Forbidden[0].Effect:
		return FailsOpen
	case absent.Failure != nil && absent.Failure.Step == "start":
		return WontStart
	case a.EffectsRead && a.Forbidden[0].Result != nil:
		return FailsClosed
	}
	return Unknown
}
