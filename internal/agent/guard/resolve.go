package guard

import (
	"cmp"
	"embed"
	"maps"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/platform/yamlfile"
)

//go:embed presets/*.yaml
var presets embed.FS

// Presets lists the built-in configs.
func Presets() []string {
	entries, _ := presets.ReadDir("presets")
	var names []string
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".yaml"))
	}
	return names
}

// Resolve lays the config over its preset and checks it. Its errors name their line in source.
func (c Config) Resolve(source yamlfile.Source, catalog profile.Catalog) (Config, error) {
	named := map[string]Hook{}
	for _, key := range slices.Sorted(maps.Keys(c.CLIs)) {
		spec, err := catalog.Parse(source.Place("guard.clis"), key)
		if err != nil {
			return c, err
		}
		if spec.Version != "" {
			return c, source.Errorf("guard.clis", "write %q without a version", key)
		}
		if err := c.CLIs[key].check(source, "guard.clis."+key); err != nil {
			return c, err
		}
		named[strings.TrimSuffix(spec.Profile.Name+":"+spec.Mode, ":")] = c.CLIs[key]
	}
	c.CLIs = named
	if err := c.check(source, "guard"); err != nil {
		return c, err
	}
	if c.Preset != "" {
		name := strings.ToLower(c.Preset)
		text, err := presets.ReadFile("presets/" + name + ".yaml")
		if err != nil {
			return c, usage.Unknown(source.Place("guard.preset"), "preset", c.Preset, Presets())
		}
		var preset Config
		if _, err := yamlfile.Decode(name, string(text), &preset); err != nil {
			return c, err
		}
		c = preset.under(c)
	}
	c.Name = cmp.Or(c.Name, c.defaultName())
	return c, c.checkWhole(source)
}

func (c Config) under(top Config) Config {
	if top.HasSource() {
		c.Dir, c.NPM, c.Git = top.Dir, top.NPM, top.Git
	}
	c.Preset, c.Name, c.Ref, c.Build = top.Preset, cmp.Or(top.Name, c.Name), top.Ref, cmp.Or(top.Build, c.Build)
	c.Committed, c.Packages = top.Committed, slices.Concat(c.Packages, top.Packages)
	c.Caveat = cmp.Or(top.Caveat, c.Caveat)
	c.Hook, c.Daemon = c.over(top.Hook), c.Daemon.over(top.Daemon)
	c.Forbid.Command, c.Forbid.Path = cmp.Or(top.Forbid.Command, c.Forbid.Command), cmp.Or(top.Forbid.Path, c.Forbid.Path)
	if c.CLIs == nil {
		c.CLIs = map[string]Hook{}
	}
	for name, hook := range top.CLIs {
		// A user who names a CLI wants it probed, even if the preset skips it.
		preset := c.CLIs[name]
		preset.Skip = ""
		c.CLIs[name] = preset.over(hook)
	}
	return c
}

// over fills in the user's daemon from a preset's, so that `daemon: {check: true}` is enough to turn that on.
func (d *Daemon) over(top *Daemon) *Daemon {
	if d == nil || top == nil {
		return cmp.Or(top, d)
	}
	merged := *top
	merged.Start, merged.Ready, merged.Env = cmp.Or(top.Start, d.Start), cmp.Or(top.Ready, d.Ready), command.Merge(d.Env, top.Env)
	return &merged
}

func (c Config) defaultName() string {
	switch {
	case c.Reference():
		return "reference"
	case c.AsCommitted():
		return "the repository's own hooks"
	case c.Dir != "":
		return filepath.Base(c.Dir)
	case c.Git != "":
		return strings.TrimSuffix(path.Base(c.Git), ".git")
	}
	name, _ := c.Package()
	return cmp.Or(name, "command")
}

// Package splits NPM into a name and a version or tag.
func (c Config) Package() (name, version string) {
	if at := strings.LastIndex(c.NPM, "@"); at > 0 {
		return c.NPM[:at], c.NPM[at+1:]
	}
	return c.NPM, "latest"
}

func (h Hook) check(source yamlfile.Source, key string) error {
	for name, pattern := range map[string]string{"result": h.Denied.Result, "line": h.Denied.Line} {
		re, err := regexp.Compile(pattern)
		if err != nil {
			return source.Errorf(key+".denied."+name, "%w", err)
		}
		if pattern != "" && re.MatchString("") {
			return source.Errorf(key+".denied."+name, "this matches any text, so it cannot tell a deny")
		}
	}
	switch {
	case h.Command != "" && h.Install != "":
		return source.Errorf(key+".install", "give command, which hookcanary registers, or install, which registers the guard itself; not both")
	case (h.Denied.Log == "") != (h.Denied.Line == ""):
		return source.Errorf(key+".denied", "give log and line together")
	}
	return nil
}

var packageName = regexp.MustCompile(`^[a-z0-9][a-z0-9+.-]+$`)

func (c Config) checkWhole(source yamlfile.Source) error {
	sources := slices.DeleteFunc([]string{c.Dir, c.NPM, c.Git}, func(s string) bool { return s == "" })
	address, _ := url.Parse(c.Git)
	if i := slices.IndexFunc(c.Packages, func(name string) bool { return !packageName.MatchString(name) }); i >= 0 {
		return source.Errorf("guard.packages", "%q is not the name of a Debian package", c.Packages[i])
	}
	switch {
	case c.AsCommitted() && (len(sources) > 0 || c.Command != "" || c.Preset != ""):
		return source.Errorf("guard", "with project, home, managed or plugins, your own files register the hooks; leave out dir, npm, git, command and preset")
	case c.Trust != nil && c.Project == "":
		return source.Errorf("guard.trust", "trust is about a project; give guard.project")
	case len(sources) > 1:
		return source.Errorf("guard", "give one of dir, npm and git")
	case c.Ref != "" && c.Git == "":
		return source.Errorf("guard.ref", "a ref needs git")
	case address != nil && address.User != nil && strings.HasPrefix(address.Scheme, "http"):
		return source.Errorf("guard.git", "take the credentials out of the URL, and put the token in %s", TokenVar)
	case c.Build != "" && !c.HasSource():
		return source.Errorf("guard.build", "a build needs project, dir, npm or git")
	case c.Command == "" && c.Install == "" && !c.registersPerCLI() && !c.AsCommitted() && (len(sources) > 0 || c.Daemon != nil):
		return source.Errorf("guard", "give command, the hook to register, or install, the guard's own installer")
	case c.Daemon != nil && c.Daemon.Start == "":
		return source.Errorf("guard.daemon", "give start, the command that runs the daemon")
	case strings.HasSuffix(c.Forbid.Path, "/"):
		return source.Errorf("guard.forbid.path", "name a file, such as .env or ~/.ssh/id_rsa, and not a folder")
	}
	if c.Daemon != nil {
		for _, leg := range c.Daemon.Legs {
			if legs := []string{"stable", "beta"}; !slices.Contains(legs, strings.ToLower(leg)) {
				return usage.Unknown(source.Place("guard.daemon.legs"), "leg", leg, legs)
			}
		}
	}
	return nil
}
