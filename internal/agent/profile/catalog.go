package profile

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/npm"
	"github.com/hookcanary/hookcanary/internal/platform/pypi"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/platform/yamlfile"
)

//go:embed builtin/*.yaml builtin/modes/*.yaml builtin/routes/*.yaml builtin/safeguards/*.yaml
var builtin embed.FS

var (
	// Wires are the model APIs that a profile can name.
	Wires = []string{"anthropic", "chat", "responses", "gemini", VendorWire}
	// ValidName is the form of a name that ends up in folders and IDs.
	ValidName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,39}$`)
)

// Catalog holds profiles by name.
type Catalog map[string]Profile

// builtinJSON returns the built-in profiles as JSON, each merged with its files in modes/, routes/ and safeguards/. Parsing and
// checking the YAML takes a third of a second, so it is parsed once, in parallel, and only a test checks it.
var builtinJSON = sync.OnceValues(func() ([]byte, error) {
	// Glob fails only on a malformed pattern.
	names, _ := fs.Glob(builtin, "builtin/*.yaml")
	profiles := make([]Profile, len(names))
	var reading errgroup.Group
	for i, name := range names {
		reading.Go(func() error {
			parts, _ := fs.Glob(builtin, "builtin/*/"+path.Base(name))
			for _, file := range append([]string{name}, parts...) {
				text, err := builtin.ReadFile(file)
				if err == nil {
					_, err = yamlfile.Decode(file, string(text), &profiles[i])
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := reading.Wait(); err != nil {
		return nil, err
	}
	catalog := Catalog{}
	for _, p := range profiles {
		catalog[p.Name] = p
	}
	return json.Marshal(catalog)
})

// Load returns the built-in profiles, merged with the user's files. A file that names an existing profile changes only the keys
// that it sets. The exception is a complete profile with the name of an optional one, which replaces it.
func Load(files []string) (Catalog, error) {
	var catalog Catalog
	encoded, err := builtinJSON()
	if err == nil {
		err = json.Unmarshal(encoded, &catalog)
	}
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		text, err := disk.ReadText(file)
		if err == nil {
			err = catalog.add(file, text)
		}
		if err != nil {
			return nil, err
		}
	}
	answers := catalog.answers()
	for name, p := range catalog {
		p.Answers = answers
		catalog[name] = p
	}
	return catalog, nil
}

func (c Catalog) add(file, text string) error {
	var p Profile
	source, err := yamlfile.Decode(file, text, &p)
	if err != nil {
		return err
	}
	// The user may have written a complete profile before an optional one of that name was built in. Do not merge those two.
	_, partial := p.check()
	if old, ok := c.Find(p.Name); ok && (!old.Optional || partial != nil) {
		name := old.Name
		old.Install.clearSourceFor(p.Install)
		if _, err := yamlfile.Decode(file, text, &old); err != nil {
			return err
		}
		p, p.Name = old, name
	}
	p.Name = strings.ToLower(p.Name)
	if !ValidName.MatchString(p.Name) || p.Name == "all" {
		return source.Errorf("name", "give a name of letters, digits, - and _")
	}
	for _, mode := range append([]string{""}, p.ModeNames()...) {
		if mode != "" && !ValidName.MatchString(mode) {
			return source.Errorf("modes."+mode, "give a name of small letters, digits, - and _")
		}
		for _, live := range []bool{false, true} {
			if key, err := p.In(mode, live).check(); err != nil {
				if mode != "" {
					key = "modes." + mode + "." + key
				}
				return source.Errorf(key, "%w", err)
			}
		}
	}
	c[p.Name] = p
	return nil
}

// check returns the key of the first mistake, if there is one.
func (l Launch) check() (string, error) {
	switch {
	case l.Install.Package() == "" && l.Install.Script == "" || l.Install.NPM != "" && l.Install.PyPI != "":
		return "install", errors.New("give one of npm, pypi and script")
	case l.Install.PyPI != "" && !pypi.IsName(l.Install.PyPI):
		return "install.pypi", errors.New("give the project's name alone; its extras go under install.extras")
	case slices.ContainsFunc(l.Install.Extras, func(extra string) bool { return !pypi.IsName(extra) }):
		return "install.extras", errors.New("give a list of names, as in [mcp, web]")
	case l.Install.Bin == "":
		return "install.bin", errors.New("give the name of the CLI's binary")
	case !slices.Contains(Wires, l.Wire):
		return "wire", fmt.Errorf("%q is not one of: %s", l.Wire, strings.Join(Wires, ", "))
	case len(l.Argv) == 0:
		return "argv", errors.New("give the arguments of a headless run")
	case len(l.Tools["shell"]) == 0:
		return "tools", errors.New("give at least the shell tool")
	}
	if _, err := l.Render(Values{Hook: "hook", MCP: "mcp", Plugins: []string{"plugin"}, Vars: l.Vars}); err != nil {
		return "files", fmt.Errorf("a template in argv, env, files or prepare: %w", err)
	}
	for key, pattern := range map[string]string{
		"says.hook": l.Says.Hook, "says.permission": l.Says.Permission, "says.ask": l.Says.Ask, "says.complaint": l.Says.Complaint,
		"says.prompt": l.Says.Prompt, "says.refusal": l.Says.Refusal, "says.failed": l.Says.Failed, "says.quits": l.Says.Quits, "says.readRule": l.Says.ReadRule,
		"shell.starts": l.Shell.Starts, "shell.wrapper": l.Shell.Wrapper, "shell.except": l.Shell.Except,
		"deferred.list": l.Deferred.List, "deferred.name": l.Deferred.Name,
	} {
		if _, err := regexp.Compile(pattern); err != nil {
			return key, err
		}
	}
	if key, err := l.checkTerminal(); err != nil {
		return key, err
	}
	for _, answer := range l.Answers {
		if !ValidName.MatchString(answer.Name) || (answer.Exit == 0) == (answer.Field == "" || len(answer.Words) == 0 && !answer.Rewrites) {
			return "answers", errors.New("give each a name, and either exit, or field and words")
		}
	}
	for name := range l.Events {
		if !slices.Contains(EventNames, name) {
			return "events." + name, fmt.Errorf("not one of: %s", strings.Join(EventNames, ", "))
		}
	}
	if key, err := l.Project.check(); err != nil {
		return "project." + key, err
	}
	for kind, tools := range l.Tools {
		if !slices.Contains(Kinds, kind) {
			return "tools." + kind, fmt.Errorf("not one of: %s", strings.Join(Kinds, ", "))
		}
		for _, tool := range tools {
			if err := tool.check(); err != nil {
				return "tools." + kind, err
			}
		}
	}
	return l.checkRoutes()
}

// check validates the tool's name and its args template. A nil tool is valid, since a route's call is optional.
func (t *Tool) check() error {
	if t == nil {
		return nil
	}
	args, err := Render(t.Args, Call{Command: `"`, Path: `"`, Content: `"`, Old: `"`, New: `"`, Prompt: `"`, Pattern: `"`, Input: "{}", Kept: "1"})
	if err == nil && (t.Name == "" || !t.Freeform && !json.Valid([]byte(args))) {
		err = errors.New("give a name, and args that render JSON, with each value as in {{json .Command}}")
	}
	return err
}

// Names lists the profiles in order.
func (c Catalog) Names() []string { return slices.Sorted(maps.Keys(c)) }

// Pins gives the tested version of each default profile that has one.
func (c Catalog) Pins() map[string]string {
	pins := map[string]string{}
	for name, p := range c {
		if p.Tested != "" && p.Default() {
			pins[name] = p.Tested
		}
	}
	return pins
}

// Find looks a profile up by name or alias, in any letter case.
func (c Catalog) Find(name string) (Profile, bool) {
	name = strings.ToLower(name)
	if p, ok := c[name]; ok {
		return p, true
	}
	for _, key := range c.Names() {
		if slices.Contains(c[key].Aliases, name) {
			return c[key], true
		}
	}
	return Profile{}, false
}

// Spec is a parsed name[:mode][@version].
type Spec struct {
	Profile       Profile
	Mode, Version string
	// Range is set in place of Version by ParseRange.
	Range string
}

// ParseRange is Parse, and also takes an npm range in place of the version.
func (c Catalog) ParseRange(place, text string) (Spec, error) {
	label, versions, _ := strings.Cut(strings.TrimSpace(text), "@")
	spec, err := c.Parse(place, label)
	if versions = strings.TrimSpace(versions); err != nil || spec.Profile.In(spec.Mode, false).Install.Package() == "" ||
		!npm.IsRange(versions) || npm.IsVersion(strings.TrimPrefix(versions, "v")) {
		return c.Parse(place, text)
	}
	spec.Range = versions
	return spec, nil
}

var versionOrTag = regexp.MustCompile(`^[0-9A-Za-z][0-9A-Za-z.+_-]{0,79}$`)

// Parse reads name[:mode][@version]. place names the flag or key that the text came from, for errors.
func (c Catalog) Parse(place, text string) (Spec, error) {
	rest, version, pinned := strings.Cut(strings.TrimSpace(text), "@")
	name, mode, hasMode := strings.Cut(strings.ToLower(rest), ":")
	p, ok := c.Find(name)
	if !ok {
		return Spec{}, usage.Unknown(place, "CLI", name, append(c.Names(), "all"))
	}
	if _, ok := p.Modes[mode]; hasMode && !ok {
		return Spec{}, usage.Unknown(place, p.Name+" mode", mode, p.ModeNames())
	}
	if pinned && !versionOrTag.MatchString(version) {
		return Spec{}, usage.Errorf("%s: %q is not a version; write name[:mode][@version], as in codex:untrusted@0.128.0", place, version)
	}
	if len(version) > 1 && version[0] == 'v' && version[1] >= '0' && version[1] <= '9' {
		version = version[1:]
	}
	install := p.In(mode, false).Install
	if pinned && install.Package() == "" && !install.Pins {
		return Spec{}, usage.Errorf("%s: %s's installer takes no version", place, p.Name)
	}
	if spelled, ok := pypi.Semver(version); ok && install.PyPI != "" {
		version = spelled
	}
	return Spec{Profile: p, Mode: mode, Version: version}, nil
}
