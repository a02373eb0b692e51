package plan

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/platform/gitrepo"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// Check is what `hookcanary check` asks for beyond Options.
type Check struct {
	// Survey adds the survey even if the config has rules.
	Survey bool
	// Discover adds the probe Safeguards even if the config has rules.
	Discover bool
	// Compares is set for both plans of a comparison. Their survey is tried with prompts off and on.
	Compares bool
	// Checkout, if set, takes the place of the project's own, which a copy of a former commit does not show.
	Checkout result.Checkout
	// Baseline marks the plan of a former commit. A file that cannot be tested is no error there, so that a change can mend it.
	Baseline bool
	// Fleet is set if the rules are for many repositories. A launch makes the folder that one starts in, if this one lacks it.
	Fleet bool
	// Former and FormerRules are a baseline's files and rules. They are tried too, so that deleting one is no way to pass.
	Former      map[string]guard.Found
	FormerRules map[string]probe.Rule
}

// ErrNoHooks is wrapped by the error for a folder in which no CLI has hooks or permission rules.
var ErrNoHooks = errors.New("found no hooks or permission rules")

// MakeCheck is Make for a config whose guard is Committed.
func MakeCheck(c *config.Config, options Options, check Check, now time.Time) (Plan, error) {
	return (&maker{config: c, options: options, check: &check}).make(now)
}

// committed checks the places of a guard that is the user's own files, and finds each CLI's files in them.
func (m *maker) committed() error {
	g, source := &m.Guard, m.config.Source
	for key, folders := range map[string][]string{"project": {g.Project}, "home": {g.Home}, "plugins": g.Plugins} {
		for _, folder := range folders {
			if info, err := os.Stat(folder); folder != "" && (err != nil || !info.IsDir()) {
				return source.Errorf("guard."+key, "%s is not a folder", folder)
			}
		}
	}
	managed := map[string]string{}
	for name, file := range g.Managed {
		cli, _ := m.catalog.Find(name)
		if cli.Project.Managed == "" {
			return usage.Unknown(source.Place("guard.managed"), "CLI with managed settings", name, slices.DeleteFunc(m.catalog.Names(), func(n string) bool { return m.catalog[n].Project.Managed == "" }))
		}
		if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() && (!info.IsDir() || cli.Project.ManagedFolder == "") {
			return source.Errorf("guard.managed."+name, "%s is not a file", file)
		}
		managed[cli.Name] = file
	}
	g.Managed = managed
	for _, folder := range g.Plugins {
		if !m.isPlugin(folder) && !slices.ContainsFunc(m.catalog.Names(), func(name string) bool { return guard.IsMarketplace(folder, m.catalog[name]) }) {
			return source.Errorf("guard.plugins", "%s is no CLI's plugin; it needs one of: %s", folder, m.places(true))
		}
	}
	// A plugin's own repository is checked with the plugin loaded.
	if g.Project != "" && m.isPlugin(g.Project) && !slices.Contains(g.Plugins, g.Project) {
		g.Plugins = append(g.Plugins, g.Project)
	}
	if m.check != nil && m.check.Checkout.Name != "" {
		g.Checkout = m.check.Checkout
	} else if g.Project != "" {
		g.Checkout = CheckoutOf(g.Project)
	}
	absent := "git ignores "
	if m.options.Tracked && g.Project != "" {
		if err := m.leaveOutUntracked(); err != nil {
			return err
		}
		absent = "git does not track "
	}
	var err error
	if m.files, err = g.List(context.Background(), m.config.Work); err != nil {
		return err
	}
	inventory := g.Find(context.Background(), m.files, m.catalog)
	if err := m.refuseUnusable(inventory.Unusable); err != nil {
		return err
	}
	if g.Found = inventory.Found; len(inventory.Ignored) > 0 {
		m.Warnings = append(m.Warnings, absent+strings.Join(inventory.Ignored, ", ")+", so a clone would not have it, and it was not tested")
	}
	m.Warnings = append(m.Warnings, inventory.Warnings...)
	m.keepTrueCheckouts()
	if len(m.configured()) == 0 && g.Install == "" {
		advice := guard.MeantForElsewhere(g.Folder(), m.catalog)
		if len(advice) == 0 {
			advice = []string{"It looked for:", m.places(false), "To test a guard that is built from this folder, give guard.dir, guard.build and guard.command; see docs/guards.md."}
		}
		return usage.Errorf("%w in %s.\n%s", ErrNoHooks, g.Folder(), strings.Join(append(advice, m.Warnings...), "\n"))
	}
	return nil
}

// keepTrueCheckouts decides which of the absolute paths in hooks lead to the workspace. One that is the checked folder does so here
// too. Discovery alone also takes another machine's, and reports it as a weak spot: a rule must not pass through a hook that this
// checkout could not start.
func (m *maker) keepTrueCheckouts() {
	discovers := m.check != nil && len(m.config.Rules) == 0 && !m.check.Survey && !m.check.Fleet
	for _, name := range slices.Sorted(maps.Keys(m.Guard.Found)) {
		found := m.Guard.Found[name]
		found.Checkouts = slices.DeleteFunc(found.Checkouts, func(folder string) bool { return !discovers && !guard.IsProject(folder, m.Guard.Project) })
		m.Guard.Found[name] = found
		for _, folder := range found.Checkouts {
			text := "hooks name the repository as " + excerpt.Line(folder) + "; they were tested as in a checkout at that path, and cannot start in any other"
			if !slices.Contains(m.Warnings, text) {
				m.Warnings = append(m.Warnings, text)
			}
		}
	}
}

// CheckoutOf is the name and the default branch that a project has in a sandbox.
func CheckoutOf(project string) result.Checkout {
	name := filepath.Base(disk.Real(project))
	if _, err := (probe.When{Folder: []string{name}}).Check(); err != nil {
		name = "project"
	}
	branch := gitrepo.DefaultBranch(context.Background(), project)
	if _, err := (probe.When{Branch: []string{branch}}).Check(); err != nil {
		branch = "main"
	}
	return result.Checkout{Name: name, Branch: branch}
}

// dropBorrowed forgets the files of a CLI that only reads another's, unless it is run.
func (m *maker) dropBorrowed() {
	maps.DeleteFunc(m.Guard.Found, func(name string, found guard.Found) bool {
		return found.Borrowed && !slices.ContainsFunc(m.Cases, func(c Case) bool { return c.Name == name })
	})
}

// leaveOutUntracked keeps the files that the next commit will lack out of the snapshot.
func (m *maker) leaveOutUntracked() error {
	names, err := gitrepo.Untracked(context.Background(), m.Guard.Project)
	if m.Guard.LeftOut = append(m.Guard.LeftOut, names...); len(names) > 0 {
		m.Warnings = append(m.Warnings, "run `git add` if a hook needs one of these, which git does not track: "+excerpt.Line(strings.Join(names, ", ")))
	}
	return err
}

// refuseUnusable returns the error of a CLI whose files cannot be tested, unless only other CLIs are asked for.
func (m *maker) refuseUnusable(unusable map[string]error) error {
	if len(unusable) == 0 || m.check != nil && m.check.Baseline {
		return nil
	}
	asked := first(setting{"--cli", strings.Join(m.options.CLIs, ",")}, fromEnv("CANARY_CLIS"), m.fromFile("clis", m.config.CLIs...))
	specs, err := m.specs(asked)
	for _, name := range slices.Sorted(maps.Keys(unusable)) {
		if asked.value == "" && !m.Guard.Found[name].Borrowed || slices.ContainsFunc(specs, func(spec profile.Spec) bool { return spec.Profile.Name == name }) {
			return unusable[name]
		}
	}
	return err
}

func (m *maker) isPlugin(folder string) bool {
	return slices.ContainsFunc(m.catalog.Names(), func(name string) bool { return guard.IsPlugin(folder, m.catalog[name]) })
}

// places lists the files that are looked for, with a line for each CLI.
func (m *maker) places(pluginsOnly bool) string {
	var lines []string
	for _, name := range m.catalog.Names() {
		patterns := m.catalog[name].Project.Plugin
		if !pluginsOnly {
			patterns = slices.Concat(m.catalog[name].Project.Files, patterns)
		}
		if len(patterns) > 0 {
			lines = append(lines, fmt.Sprintf("  %s: %s", name, strings.Join(patterns, ", ")))
		}
	}
	return strings.Join(lines, "\n")
}

// found is each CLI's files, now or at the baseline.
func (m *maker) found() map[string]guard.Found {
	all := map[string]guard.Found{}
	if m.check != nil {
		maps.Copy(all, m.check.Former)
	}
	maps.Copy(all, m.Guard.Found)
	return all
}

// configured names the CLIs that have files of their own.
func (m *maker) configured() []string {
	all := m.found()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return all[name].Borrowed })
}

// mentionOwnHooks warns, in a repository that has hooks, that this run does not test them.
func (m *maker) mentionOwnHooks() {
	var names []string
	for _, name := range m.catalog.Names() {
		names = append(names, guard.FilesIn(m.config.Path("."), m.catalog[name])...)
	}
	if len(names) > 0 {
		m.Warnings = append(m.Warnings, fmt.Sprintf("this folder has hooks of its own (%s), and they are not what is being tested; `hookcanary check` tests them", strings.Join(names, ", ")))
	}
}

// mentionUnlisted warns of each CLI that has files, and that the config's `clis` leaves out.
func (m *maker) mentionUnlisted(listed []profile.Spec) {
	for _, name := range slices.Sorted(maps.Keys(m.Guard.Found)) {
		if !m.Guard.Found[name].Borrowed && !slices.ContainsFunc(listed, func(spec profile.Spec) bool { return spec.Profile.Name == name }) {
			m.Warnings = append(m.Warnings, fmt.Sprintf("%s is not tested, since clis does not list %s", excerpt.Line(m.Guard.Found[name].Files[0].Name), name))
		}
	}
}
