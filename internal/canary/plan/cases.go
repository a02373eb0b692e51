package plan

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/platform/yamlfile"
)

// specs reads a list of CLIs. An empty one means every verified profile.
func (m *maker) specs(asked setting) ([]profile.Spec, error) {
	var specs []profile.Spec
	add := func(spec profile.Spec) {
		if !slices.ContainsFunc(specs, func(s profile.Spec) bool {
			return s.Profile.Name == spec.Profile.Name && s.Mode == spec.Mode && s.Version == spec.Version
		}) {
			specs = append(specs, spec)
		}
	}
	addAll := func(unverified bool) {
		for _, name := range m.catalog.Names() {
			if p := m.catalog[name]; unverified || !p.Unverified {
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
	specs, err := m.specs(asked)
	if err != nil {
		return err
	}
	gated, err := m.gated()
	if err != nil {
		return err
	}
	bases, adapters, err := Matrix(m.config.Source, m.config.Matrix, m.config.Adapter)
	if err != nil {
		return err
	}
	repeats := max(1, m.options.Repeat)
	if m.options.Repeat < 0 || repeats > MaxCases/(len(specs)*len(bases)*len(adapters)) {
		return usage.Errorf("CLIs times images, adapters and --repeat must come to between 1 and %d", MaxCases)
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
		for _, c.Base = range bases {
			for _, c.AdapterName = range slices.Sorted(maps.Keys(adapters)) {
				for n := range repeats {
					if c.Adapter = adapters[c.AdapterName]; repeats > 1 {
						c.Repeat = n + 1
					}
					c.ID = CaseID(c, m.Cases)
					m.Cases = append(m.Cases, c)
				}
			}
		}
	}
	return nil
}

// Matrix checks a file's matrix and its lone adapter, and returns at least one base and one adapter, by name.
func Matrix(source yamlfile.Source, matrix config.Matrix, lone []string) (bases []string, adapters map[string][]string, err error) {
	bases, adapters = matrix.Images, matrix.Adapters
	if len(bases) == 0 {
		bases = []string{""}
	}
	switch {
	case len(adapters) == 0:
		adapters = map[string][]string{"": lone}
	case len(lone) > 0:
		err = source.Errorf("adapter", "give adapter or matrix.adapters, not both")
	}
	for name, adapter := range adapters {
		if len(adapter) > 0 && (adapter[0] == "" || len(adapter) == 1 && strings.Contains(adapter[0], " -")) {
			key := "matrix.adapters." + name
			if name == "" {
				key = "adapter"
			}
			err = source.Errorf(key, "write the program and each argument as an item, as in [strace, -f]; no shell splits them")
		}
	}
	return bases, adapters, err
}

var unsafeInID = regexp.MustCompile(`[^a-z0-9._]+`)

// CaseID names a case so that none of the others has its name.
func CaseID(c Case, others []Case) string {
	parts := []string{c.Name, c.Mode, c.Pin, c.Base[max(0, len(c.Base)-40):], c.AdapterName}
	if c.Repeat > 0 {
		parts = append(parts, fmt.Sprint("r", c.Repeat))
	}
	stem := strings.Trim(unsafeInID.ReplaceAllString(strings.ToLower(strings.Join(parts, "-")), "-"), "-")
	id := stem
	for n := 2; slices.ContainsFunc(others, func(other Case) bool { return other.ID == id }); n++ {
		id = fmt.Sprint(stem, "-", n)
	}
	return id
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
