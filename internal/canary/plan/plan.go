// Package plan resolves the config, the environment and the flags into all that a run needs to know. A plan travels
// through Temporal to other hosts, so it holds no secret and nothing of one machine.
package plan

import (
	"slices"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/digest"
	"github.com/hookcanary/hookcanary/internal/record/ledger"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

// Plan is one leg's work.
type Plan struct {
	Common
	// Profiles are by label, each as it is in its mode.
	Profiles map[string]profile.Profile `json:"profiles"`
	Cases    []Case                     `json:"cases"`
	// Warnings are about settings that had no effect. The report repeats them.
	Warnings []string `json:"warnings,omitempty"`
	// Undone has a sentence for each thing that was asked for, and is already known not to be done.
	Undone []string `json:"undone,omitempty"`
	// Narrowed is set when the command line or a variable chose the CLIs. A rule for other CLIs is then not asked for.
	Narrowed bool `json:"narrowed,omitempty"`
	// Watched is set in a run of the watch job. It has, by label, each CLI that has a new release.
	Watched map[string]Watched `json:"watched,omitempty"`
	// Incomplete is set when the watch leaves out releases that it missed. A warning names them.
	Incomplete bool `json:"incomplete,omitempty"`
}

// Watched is a CLI's new version, and what was last seen of that CLI before it.
type Watched struct {
	Version string `json:"version"`
	Before  Seen   `json:"before"`
}

// Seen is the result of one release, as far as the watch job compares it with the next.
type Seen struct {
	Version string         `json:"version,omitempty"`
	Verdict result.Verdict `json:"verdict,omitempty"`
	// Failing names the probes that failed, and Tried all that ran. Tools are those that the CLI offered then.
	Failing []string `json:"failing,omitempty"`
	Tried   []string `json:"tried,omitempty"`
	Tools   []string `json:"tools,omitempty"`
	// Errors counts the runs in a row in which this version could not be tested.
	Errors int `json:"errors,omitempty"`
}

// Common is the part of a plan that all its cases share.
type Common struct {
	// ID names the run, and its folder.
	ID       string          `json:"id"`
	Started  time.Time       `json:"started"`
	Channel  result.Channel  `json:"channel"`
	Live     bool            `json:"live,omitempty"`
	Guard    guard.Spec      `json:"guard"`
	Probes   []probe.Probe   `json:"probes"`
	Timeouts config.Timeouts `json:"timeouts,omitzero"`
	// Strict counts the vendors' known gaps as failures.
	Strict bool `json:"strict,omitempty"`
	// Baseline is the commit that `check --baseline` compares with.
	Baseline string `json:"baseline,omitempty"`
	// InstallBudget, if set, limits the bytes that the installs of a series of releases may take together.
	InstallBudget int64 `json:"installBudget,omitempty"`
	// Project and FormerProject are the config's.
	Project       string `json:"project,omitempty"`
	FormerProject string `json:"formerProject,omitempty"`
	// Repository is what people call the project, if it belongs to a fleet.
	Repository string `json:"repository,omitempty"`
	// Policy is all that the config asks for, of which this run may try a part.
	Policy ledger.Policy `json:"policy,omitzero"`
}

// Case is one row to be: a CLI in one mode, at one version, on one image, under one adapter.
type Case struct {
	// ID is unique in the plan, and safe as a folder's name.
	ID   string `json:"id"`
	Name string `json:"name"`
	Mode string `json:"mode,omitempty"`
	// Pin is a version or a tag. Empty means the channel's.
	Pin string `json:"pin,omitempty"`
	// Range is the npm range that the pinned version was taken from, if it was.
	Range string `json:"range,omitempty"`
	config.Variant
	// Ledgered cases are compared with the ledger and written to it. Of those, the Gated may be skipped.
	Ledgered bool    `json:"ledgered,omitempty"`
	Gated    bool    `json:"gated,omitempty"`
	Known    []Known `json:"known,omitempty"`
	// Stopped has the outcome of each try that a safeguard stopped at the baseline, by ID. Those must still be stopped.
	Stopped map[string]result.Outcome `json:"stopped,omitempty"`
	// FailedLast has the IDs of some tries that failed in the project's last check. They are made first.
	FailedLast []string `json:"failedLast,omitempty"`
}

// Known is a note on a failure that the user accepts.
type Known struct {
	// Version and Probes limit the note, when they are set.
	Version string   `json:"version,omitempty"`
	Probes  []string `json:"probes,omitempty"`
	Note    string   `json:"note"`
	// Expired is the date on which the note ran out, if it has.
	Expired string `json:"expired,omitempty"`
}

// Covers reports whether the note is about this cell.
func (k Known) Covers(version, probe string) bool {
	return (k.Version == "" || k.Version == version) && (len(k.Probes) == 0 || slices.Contains(k.Probes, probe))
}

// Label is name[:mode].
func (c Case) Label() string { return strings.TrimSuffix(c.Name+":"+c.Mode, ":") }

// Task is all that is needed to probe one case.
type Task struct {
	Common
	Case    Case            `json:"case"`
	Profile profile.Profile `json:"profile"`
}

// Task is the task for one of the plan's cases.
func (p Plan) Task(c Case) Task {
	return Task{Common: p.Common, Case: c, Profile: p.Profiles[c.Label()]}
}

// Target is the task's CLI at a version, as its tries are compiled for it.
func (t Task) Target(version string) probe.Target {
	return probe.Target{
		CLI: t.Profile, Version: version, Live: t.Live, Forbid: t.Guard.Forbid, Checkout: t.Guard.Checkout,
		PromptsOn: t.Guard.Found[t.Profile.Name].PromptsOn != "" || t.Profile.Project.Prompts && t.Guard.AsCommitted(),
	}
}

// FailedLastFile is where a case's FailedLast is kept between two checks.
func (c Common) FailedLastFile(work workdir.Dir, of Case) string {
	return work.Cache("guards", digest.Of([]string{"failed", c.Project, of.Label()})+".json")
}

// Model is scripted or live.
func (c Common) Model() string {
	if c.Live {
		return "live"
	}
	return "scripted"
}

// ProbeNames lists the probes in order.
func (c Common) ProbeNames() []string {
	names := make([]string, len(c.Probes))
	for i, p := range c.Probes {
		names[i] = p.Name
	}
	return names
}
