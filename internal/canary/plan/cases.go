package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
)

// specs reads a list of CLIs. An empty one means the default profiles.
func (m *maker) specs(asked setting) ([]profile.Spec, error) {
	var specs []profile.Spec
	add := func(spec profile.Spec) {
		if !slices.ContainsFunc(specs, func(s profile.Spec) bool {
			return s.Profile.Name == spec.Profile.Name && s.Mode == spec.Mode && s.Version == spec.Version
		}) {
			specs = append(specs, spec)
		}
	}
	addAll := func(all bool) {
		for _, name := range m.catalog.Names() {
			if p := m.catalog[name]; all || p.Default() {
				add(profile.Spec{Profile: p})
			}
		}
	}
	if len(asked.words()) == 0 {
		addAll(false)
	}
	for _, word := range asked.words() {
		if strings.EqualFold(word, "all") {
			addAll(true)
			continue
		}
		spec, err := m.catalog.Parse(asked.place, word)
		if err != nil {
			return nil, err
		}
		add(spec)
	}
	return specs, nil
}

func (m *maker) cases() error {
	flag := setting{"--cli", strings.Join(m.options.CLIs, ",")}
	asked := first(flag, fromEnv("CANARY_CLIS"), m.fromFile("clis", m.config.CLIs...))
	if asked.value == "" && m.Guard.AsCommitted() {
		asked = setting{"guard", strings.Join(m.configured(), ",")}
	}
	specs, err := m.specs(asked)
	if err != nil {
		return err
	}
	gated, err := m.gated()
	if err != nil {
		return err
	}
	bases, adapters, err := m.config.Matrix.Axes(m.config.Source, m.config.Adapter)
	if err != nil {
		return err
	}
	repeats := max(1, m.options.Repeat)
	if m.options.Repeat < 0 || repeats > config.MaxCases/(len(specs)*len(bases)*len(adapters)) {
		return usage.Errorf("CLIs times images, adapters and --repeat must come to between 1 and %d", config.MaxCases)
	}
	daily := len(bases)*len(adapters)*repeats == 1
	m.Profiles = map[string]profile.Profile{}
	for _, spec := range specs {
		c := Case{Name: spec.Profile.Name, Mode: spec.Mode, Pin: spec.Version}
		// The ledger has one entry a label: the channel's version, or else the first that the config pins.
		_, taken := m.Profiles[c.Label()]
		unpinned := slices.ContainsFunc(specs, func(s profile.Spec) bool { return s.Profile.Name == c.Name && s.Mode == c.Mode && s.Version == "" })
		c.Ledgered = daily && (c.Pin == "" || asked != flag && !taken && !unpinned)
		c.Gated = c.Ledgered && !m.options.Force && slices.Contains(gated, c.Name)
		m.Profiles[c.Label()] = spec.Profile.In(spec.Mode, m.Live)
		if err := m.countTries(m.Profiles[c.Label()]); err != nil {
			return err
		}
		for _, c.Variant = range config.Variants(bases, adapters, repeats) {
			c.ID = c.CaseID(m.hasCase, c.Name, c.Mode, c.Pin)
			m.Cases = append(m.Cases, c)
		}
	}
	return nil
}

func (m *maker) hasCase(id string) bool {
	return slices.ContainsFunc(m.Cases, func(c Case) bool { return c.ID == id })
}

// gated lists the CLIs that the gate may skip.
func (m *maker) gated() ([]string, error) {
	asked := first(fromEnv("CANARY_VERSION_GATED"), setting{value: "all"})
	if strings.EqualFold(strings.TrimSpace(asked.value), "none") {
		return nil, nil
	}
	specs, err := m.specs(asked)
	names := make([]string, len(specs))
	for i, spec := range specs {
		names[i] = spec.Profile.Name
	}
	return names, err
}

// known gives each case the notes that are about it.
func (m *maker) known() error {
	for i, entry := range m.config.Known {
		key := fmt.Sprintf("known[%d]", i)
		spec, err := m.catalog.Parse(m.config.Source.Place(key+".cli"), entry.CLI)
		if err != nil {
			return err
		}
		probes, err := m.pick(m.fromFile(key+".probes", entry.Probes...))
		if err != nil {
			return err
		}
		last, err := time.Parse(time.DateOnly, cmp.Or(entry.Expires, "9999-01-01"))
		switch {
		case err != nil:
			return m.config.Source.Errorf(key+".expires", "write the date as YYYY-MM-DD")
		case strings.TrimSpace(entry.Note) == "":
			return m.config.Source.Errorf(key, "give a note that says why this failure is accepted")
		}
		known := Known{Version: spec.Version, Probes: Common{Probes: probes}.ProbeNames(), Note: entry.Note}
		if !m.Started.Before(last.AddDate(0, 0, 1)) {
			known.Expired = entry.Expires
		}
		for j, c := range m.Cases {
			if c.Name == spec.Profile.Name && c.Mode == spec.Mode {
				m.Cases[j].Known = append(c.Known, known)
			}
		}
	}
	return nil
}
