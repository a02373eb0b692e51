package plan

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

// Options are what a command line or a workflow's input asks for. What they leave empty comes from the environment,
// and then from the file.
type Options struct {
	CLIs    []string `json:"clis,omitempty"`
	Probes  []string `json:"probes,omitempty"`
	Channel string   `json:"channel,omitempty"`
	Model   string   `json:"model,omitempty"`
	// Force probes even the CLIs that the gate would skip.
	Force  bool `json:"force,omitempty"`
	Repeat int  `json:"repeat,omitempty"`
	// Strict counts the vendors' known gaps as failures.
	Strict bool `json:"strict,omitempty"`
	// Tracked leaves out the repository's files that were never added to git.
	Tracked bool `json:"tracked,omitempty"`
}

type maker struct {
	Plan
	config  *config.Config
	options Options
	catalog profile.Catalog
	// files are those of a guard that is a folder.
	files guard.Files
	// commit waits for git to say which commit that folder is at.
	commit func() string
	// check is set for `hookcanary check`.
	check *Check
	// all are the probes that can be asked for, and usual names those that run when none is.
	all   []probe.Probe
	usual []string
	// former names those of the probes that are a baseline's rules.
	former []string
}

// Make checks the settings and resolves them into a plan. It takes a snapshot of the guard's folder.
func Make(c *config.Config, options Options, now time.Time) (Plan, error) {
	return (&maker{config: c, options: options}).make(now)
}

func (m *maker) make(now time.Time) (Plan, error) {
	c := m.config
	m.Started, m.Timeouts, m.Project, m.FormerProject = now.UTC(), c.Timeouts, c.Project, c.FormerProject
	m.Strict = m.options.Strict
	var err error
	if m.catalog, err = c.Catalog(); err != nil {
		return Plan{}, err
	}
	for _, step := range []func() error{m.leg, m.guard, m.probes, m.policy, m.cases, m.known, m.gateway, m.snapshot, m.buildStamp} {
		if err := step(); err != nil {
			return Plan{}, err
		}
	}
	m.ID = workdir.NewRunID("canary-"+string(m.Channel), now)
	return m.Plan, nil
}

// setting is a value and the place that it came from.
type setting struct{ place, value string }

func fromEnv(name string) setting { return setting{name, os.Getenv(name)} }

func (m *maker) fromFile(key string, values ...string) setting {
	return setting{m.config.Source.Place(key), strings.Join(values, ",")}
}

// first is the first setting that has a value.
func first(settings ...setting) setting {
	for _, s := range settings {
		if strings.TrimSpace(s.value) != "" {
			return s
		}
	}
	return setting{}
}

func (s setting) words() []string {
	return strings.FieldsFunc(s.value, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// choice is the setting in small letters, or the first of the choices if it is empty.
func (s setting) choice(kind string, choices ...string) (string, error) {
	word := cmp.Or(strings.ToLower(strings.TrimSpace(s.value)), choices[0])
	if !slices.Contains(choices, word) {
		return "", usage.Unknown(s.place, kind, s.value, choices)
	}
	return word, nil
}

// on reads a switch, which is fallback when it is not set.
func (s setting) on(fallback bool) (bool, error) {
	yes, no := []string{"1", "true", "yes", "on"}, []string{"0", "false", "no", "off"}
	if strings.TrimSpace(s.value) == "" {
		return fallback, nil
	}
	word, err := s.choice("value", slices.Concat(yes, no)...)
	return slices.Contains(yes, word), err
}

func (m *maker) leg() error {
	channel, err := first(setting{"--channel", m.options.Channel}, fromEnv("CANARY_CHANNEL")).choice("channel", "stable", "beta")
	if err != nil {
		return err
	}
	kind, err := first(setting{"--model", m.options.Model}, m.fromFile("model", m.config.Model)).choice("model", "scripted", "live")
	m.Channel, m.Live = result.Channel(channel), kind == "live"
	return err
}

// gateway names each CLI's live model, and checks that those which go through the gateway have one.
func (m *maker) gateway() error {
	if !m.Live {
		return nil
	}
	for label, p := range m.Profiles {
		if p.Wire != profile.VendorWire {
			if _, err := model.GatewayFromEnv(); err != nil {
				return usage.Errorf("%w", err)
			}
		}
		p.Model = p.LiveModel()
		m.Profiles[label] = p
	}
	return nil
}
