package drill

import (
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// Plan is one run of a drill. It travels in a workflow's input, so it holds no secret.
type Plan struct {
	Common
	Cases []Case `json:"cases"`
}

// Case is one run of the drill's steps: on one image, under one adapter, with one seed.
type Case struct {
	// ID is unique in the plan, and safe as a folder's name. Name is the drill's.
	ID   string `json:"id"`
	Name string `json:"name"`
	config.Variant
}

// Common is the part of a plan that all its cases share.
type Common struct {
	// ID names the run, and its folder.
	ID string `json:"id"`
	// Job names the stamp that the run leaves.
	Job      string        `json:"job"`
	Started  time.Time     `json:"started"`
	Deadline time.Duration `json:"deadline"`
	Drill    result.Drill  `json:"drill"`
	// File is the drill with its defaults filled in, and Stages has what the plan adds to each of its steps.
	File   File    `json:"file"`
	Stages []Stage `json:"stages"`
	// Inputs are the files and folders of this machine that go into the sandbox, by their paths as typed.
	Inputs map[string]Input `json:"inputs,omitempty"`
}

// Input is a file or a folder, as it was when the run was planned.
type Input struct {
	Path     string `json:"path"`
	Snapshot string `json:"snapshot"`
	// LeftOut are the paths in it that the snapshot lacks, so that another worker can take the same one.
	LeftOut []string `json:"leftOut,omitempty"`
}

// Network is what a container is connected to.
type Network string

// The networks. Each machine's settings say which Docker network the last two are.
const (
	Offline   Network = ""
	ForSteps  Network = "install"
	ForLogins Network = "login"
)

// Stage is where a step runs.
type Stage struct {
	// Place is the step's file and line.
	Place   string  `json:"place"`
	Network Network `json:"network,omitempty"`
	// Box counts the containers. A step that needs another network or another CLI than the one before it gets
	// a new container, made from that one's files.
	Box int `json:"box"`
	// CLI is set for an agent step, and Resume is the input that stands for its work, if a person did it.
	CLI    *CLI   `json:"cli,omitempty"`
	Resume string `json:"resume,omitempty"`
}

// CLI is an agent step's CLI.
type CLI struct {
	// Profile has its mode applied.
	Profile profile.Profile `json:"profile"`
	// Pin is a version or a tag. Empty means the stable channel's.
	Pin string `json:"pin,omitempty"`
}

// Task is all that is needed to run one case.
type Task struct {
	Common
	Case Case `json:"case"`
}

// Task is the task for one of the plan's cases.
func (p Plan) Task(c Case) Task { return Task{Common: p.Common, Case: c} }

// Variation is the case's seed, ports and options.
func (t Task) Variation() result.Variation {
	return t.File.vary(t.Drill.Seed+int64(max(0, t.Case.Repeat-1)), t.Case.Base+" "+t.Case.AdapterName)
}

// StepNames lists the steps in order.
func (c Common) StepNames() []string {
	names := make([]string, len(c.File.Steps))
	for i, step := range c.File.Steps {
		names[i] = step.Name
	}
	return names
}

// Launches reports whether the step starts its CLI.
func (a *Agent) Launches() bool { return a != nil && a.Mode != Manual && a.Mode != Resumed }

// Valid reports whether a plan that was read from a file has what the rest of this package relies on.
func (c Common) Valid() bool {
	for _, values := range c.File.Options {
		if len(values) == 0 {
			return false
		}
	}
	return len(c.Stages) == len(c.File.Steps) && len(c.File.Ports) <= maxPorts
}
