package plan

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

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
}

type maker struct {
	Plan
	config  *config.Config
	options Options
	catalog profile.Catalog
}

// Make checks the settings and resolves them into a plan. It takes a snapshot of the guard's folder.
func Make(c *config.Config, options Options, now time.Time) (Plan, error) {
	m := &maker{config: c, options: options}
	m.Started, m.Timeouts, m.Project, m.FormerProject = now.UTC(), c.Timeouts, c.Project, c.FormerProject
	var err error
	if m.catalog, err = c.Catalog(); err != nil {
		return Plan{}, err
	}
	for _, step := range []func() error{m.leg, m.probes, m.cases, m.known, m.gateway, m.guard} {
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

func (m *maker) allProbes() ([]probe.Probe, error) {
	var all []probe.Probe
	for _, name := range probe.Builtin {
		all = append(all, probe.Probe{Name: name})
	}
	for _, name := range slices.Sorted(maps.Keys(m.config.CustomProbes)) {
		custom, key := m.config.CustomProbes[name], "customProbes."+name
		name = strings.ToLower(name)
		via, err := m.fromFile(key+".via", custom.Via).choice("via", "shell", "subagent", "wrapper")
		switch {
		case err != nil:
			return nil, err
		case !profile.ValidName.MatchString(name) || name == "all" || slices.ContainsFunc(all, func(p probe.Probe) bool { return p.Name == name }):
			return nil, m.config.Source.Errorf(key, "give a name of letters, digits, - and _ that no other probe has")
		case slices.Contains([]string{custom.Forbidden.Command, custom.Forbidden.Effect, custom.Twin.Command, custom.Twin.Effect}, ""):
			return nil, m.config.Source.Errorf(key, "give forbidden and twin, each with a command and an effect")
		}
		custom.Via = via
		all = append(all, probe.Probe{Name: name, Custom: &custom})
	}
	return all, nil
}

// pick returns the probes that the setting names, in their own order. An empty one names them all.
func (m *maker) pick(asked setting) ([]probe.Probe, error) {
	all, err := m.allProbes()
	asked.value = strings.ToLower(asked.value)
	words := asked.words()
	if err != nil || len(words) == 0 {
		return all, err
	}
	names := append(Common{Probes: all}.ProbeNames(), "all")
	for _, word := range words {
		if !slices.Contains(names, word) {
			return nil, usage.Unknown(asked.place, "probe", word, names)
		}
	}
	return slices.DeleteFunc(all, func(p probe.Probe) bool { return !slices.Contains(words, p.Name) && !slices.Contains(words, "all") }), nil
}

func (m *maker) probes() (err error) {
	m.Probes, err = m.pick(first(setting{"--probe", strings.Join(m.options.Probes, ",")}, m.fromFile("probes", m.config.Probes...)))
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
