package plan

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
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
	for _, word := range m.specTexts(asked) {
		if strings.EqualFold(word, "all") {
			addAll(true)
			continue
		}
		spec, err := m.catalog.ParseRange(asked.place, word)
		if err != nil {
			return nil, err
		}
		versions, err := m.versions(spec)
		if err != nil {
			return nil, err
		}
		for _, spec.Version = range versions {
			add(spec)
		}
	}
	return specs, nil
}

var rangePart = regexp.MustCompile(`^([<>=~^|*-]|v?\d)`)

// specTexts splits a list of CLIs at its commas, and at the spaces that are not inside a range such as ">=1.2 <2".
func (m *maker) specTexts(asked setting) (texts []string) {
	for item := range strings.SplitSeq(asked.value, ",") {
		for i, word := range strings.Fields(item) {
			name, _, _ := strings.Cut(strings.ReplaceAll(word, ":", "@"), "@")
			if _, isCLI := m.catalog.Find(name); i > 0 && !isCLI && strings.Contains(texts[len(texts)-1], "@") && rangePart.MatchString(word) {
				texts[len(texts)-1] += " " + word
			} else {
				texts = append(texts, word)
			}
		}
	}
	return texts
}

// versions lists what a spec stands for: its own version, or each release in its range. The newest comes first, and so
// is the one that the ledger follows.
func (m *maker) versions(spec profile.Spec) ([]string, error) {
	if spec.Range == "" {
		return []string{spec.Version}, nil
	}
	source := spec.Profile.In(spec.Mode, false).Install
	published, err := Published(context.Background(), m.config, source)
	if err != nil {
		return nil, err
	}
	versions := source.Numbering().InRange(published, spec.Range)
	switch {
	case len(versions) == 0:
		return nil, NoneIn(spec.Range, spec.Profile.Name, published)
	case len(versions) > config.MaxCases:
		return nil, usage.Errorf("%s holds %d releases of %s, and a run takes %d; use `hookcanary releases`", spec.Range, len(versions), spec.Profile.Name, config.MaxCases)
	}
	slices.Reverse(versions)
	return versions, nil
}

func (m *maker) cases() error {
	flag := setting{"--cli", strings.Join(m.options.CLIs, ",")}
	asked := first(flag, fromEnv("CANARY_CLIS"), m.fromFile("clis", m.config.CLIs...))
	m.Narrowed = first(flag, fromEnv("CANARY_CLIS")).value != ""
	if asked.value == "" && m.Guard.AsCommitted() {
		asked = setting{"guard", strings.Join(m.configured(), ",")}
		m.noteMissingCLIs()
	}
	specs, err := m.specs(asked)
	if err != nil {
		return err
	}
	if m.Guard.AsCommitted() && !m.Narrowed {
		m.mentionUnlisted(specs)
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
		c := Case{Name: spec.Profile.Name, Mode: spec.Mode, Pin: spec.Version, Range: spec.Range}
		// The ledger has one entry a label: the channel's version, or else the first that the config pins.
		_, taken := m.Profiles[c.Label()]
		unpinned := slices.ContainsFunc(specs, func(s profile.Spec) bool { return s.Profile.Name == c.Name && s.Mode == c.Mode && s.Version == "" })
		c.Ledgered = daily && (c.Pin == "" || asked != flag && !taken && !unpinned)
		if spec.Range != "" {
			m.InstallBudget = m.config.Sandbox.InstallBudget()
		}
		c.Gated = c.Ledgered && !m.options.Force && slices.Contains(gated, c.Name)
		m.Profiles[c.Label()] = spec.Profile.In(spec.Mode, m.Live)
		if err := m.countTries(m.Profiles[c.Label()]); err != nil {
			return err
		}
		if m.check != nil {
			c.FailedLast, _ = disk.ReadJSON[[]string](m.FailedLastFile(m.config.Work, c))
		}
		for _, c.Variant = range config.Variants(bases, adapters, repeats) {
			c.ID = c.CaseID(m.hasCase, c.Name, c.Mode, c.Pin)
			m.Cases = append(m.Cases, c)
		}
	}
	m.dropBorrowed()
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
