package guard

import (
	"archive/tar"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/agent/settings"
	"github.com/hookcanary/hookcanary/internal/platform/archive"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
)

// Inventory is what a Committed guard has for the CLIs.
type Inventory struct {
	// Found has each CLI that has files.
	Found map[string]Found
	// Unusable says, by CLI, why a file of its cannot be tested, such as that it is a link to outside its folder.
	Unusable map[string]error
	// Ignored are the files that would count, did git not ignore them.
	Ignored []string
	// Warnings are about the files that a hook needs and a clone would lack: those behind a link to outside, and those that git does not track.
	Warnings []string
}

// Find looks for each CLI's files in a Committed guard. It reads no file outside the folders that are copied.
func (s Spec) Find(ctx context.Context, files Files, catalog profile.Catalog) Inventory {
	all, parts := Inventory{Found: map[string]Found{}, Unusable: map[string]error{}}, files.parts
	for _, name := range catalog.Names() {
		for _, part := range parts {
			f := finder{Found: all.Found[name], all: &all, spec: s, cli: catalog[name], part: part}
			f.find()
			f.Borrowed = !slices.ContainsFunc(f.Files, func(file File) bool { return !file.Borrowed })
			all.Found[name] = f.Found
		}
	}
	maps.DeleteFunc(all.Found, func(_ string, found Found) bool { return len(found.Files) == 0 })
	slices.Sort(all.Ignored)
	all.Ignored = slices.Compact(all.Ignored)
	all.Warnings = append(namedLinks(all.Found, files), s.untrackedNeeds(ctx, all.Found, parts)...)
	return all
}

// finder adds what one part has for one CLI.
type finder struct {
	Found
	all  *Inventory
	spec Spec
	cli  profile.Profile
	part archive.Part
	// shown is what messages call the part.
	shown string
	// borrowed is set while the files of another CLI's plugin or marketplace are added.
	borrowed bool
}

func (f *finder) refuse(err error) {
	f.all.Unusable[f.cli.Name] = cmp.Or(f.all.Unusable[f.cli.Name], err)
}

func (f *finder) find() {
	project := f.cli.Project
	switch name := path.Base(f.part.Prefix); {
	case name == ProjectFolder:
		files := f.add(project.Files, "")
		for _, file := range files {
			f.loadNamed(file)
			f.loadEnabled(file)
		}
		// A repository with settings of its own may offer plugins that its developers do not use.
		if len(files) == 0 {
			f.loadMarketplace()
		}
	case name == HomeFolder:
		f.shown = "~"
		for _, file := range f.add(project.Home, "") {
			f.loadEnabled(file)
		}
	case name == ManagedFile(f.cli.Name):
		f.addManaged(name)
	case strings.HasPrefix(name, "plugin"):
		f.shown = f.spec.shown(f.part.Path)
		if manifests, links := glob(f.part.Path, project.Plugin); len(manifests)+len(links) > 0 {
			f.refuseLinks(links)
			f.trigger(slices.Concat(manifests, links)[0])
			f.loadPlugin(".")
		}
		if f.part.Path != f.spec.Project {
			f.loadMarketplace()
		}
	}
}

// trigger notes the file that makes a folder a plugin or a marketplace.
func (f *finder) trigger(name string) { f.borrowed = f.borrows(name) }

func (f *finder) borrows(name string) bool {
	return slices.ContainsFunc(f.cli.Project.Borrows, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func (f *finder) addManaged(name string) {
	if f.shown = f.spec.shown(f.part.Path); disk.IsFolder(f.part.Path) {
		f.add([]string{"*"}, "")
		return
	}
	if _, err := matters(f.part.Path, f.cli); err != nil {
		f.refuse(err)
	}
	f.Files = append(f.Files, File{Name: f.shown, Path: name})
	file := parse(f.part.Path, f.shown)
	f.readSwitches(f.cli, file)
	f.readHookTypes(f.cli, file, f.spec.Daemon != nil)
	f.loadEnabled(file)
}

// loadNamed adds the files and folders of the project that a settings file names.
func (f *finder) loadNamed(file settings.File) {
	for _, key := range f.cli.Project.FileKeys {
		for _, name := range slices.DeleteFunc(file.Values(key), func(name string) bool { return !filepath.IsLocal(name) }) {
			f.add([]string{name, path.Join(name, "*.toml")}, "")
		}
	}
}

func (f *finder) refuseLinks(links []string) {
	for _, link := range links {
		if leftOut(f.part, link) {
			f.all.Ignored = append(f.all.Ignored, path.Join(f.shown, link))
		} else {
			f.refuse(usage.Errorf("%s, so %s would not find it; put the files themselves there", linkOut(f.part, link), f.cli.Name))
		}
	}
}

// add enters the part's files that match the patterns and hold safeguards, and returns them. plugin is their plugin's folder, or empty.
func (f *finder) add(patterns []string, plugin string) (added []settings.File) {
	files, links := glob(f.part.Path, patterns)
	// Skills and sub-agents are often links to a shared folder, and few have hooks.
	f.refuseLinks(slices.DeleteFunc(links, func(link string) bool { return sharedFolders.MatchString(link) }))
	for _, name := range files {
		source := filepath.Join(f.part.Path, name)
		file := File{Name: path.Join(f.shown, name), Path: path.Join(path.Base(f.part.Prefix), name), Plugin: plugin, Borrowed: f.borrows(name) || plugin != "" && f.borrowed}
		counts, err := matters(source, f.cli)
		parsed, target := parse(source, file.Name), Inside(f.part.Path, source)
		if slices.ContainsFunc(f.Files, func(other File) bool { return other.Path == file.Path }) {
			continue
		} else if err == nil && !leftOut(f.part, name) {
			f.readSwitches(f.cli, parsed)
		}
		switch {
		case !counts && err == nil:
		case leftOut(f.part, name):
			f.all.Ignored = append(f.all.Ignored, file.Name)
		case len(target) > 0 && leftOut(f.part, target[0]):
			f.all.Ignored = append(f.all.Ignored, path.Join(f.shown, target[0]))
		default:
			if err != nil {
				f.refuse(err)
			}
			if counts {
				f.Files, added = append(f.Files, file), append(added, parsed)
				f.readHookTypes(f.cli, parsed, f.spec.Daemon != nil)
				f.readCheckouts(parsed)
			}
		}
	}
	return added
}

var sharedFolders = regexp.MustCompile(`/(skills|agents?|commands|modes?|tools?)(/|$)`)

// parse reads a file of this machine under the name that messages use. One that cannot be read is refused when it is found.
func parse(source, name string) settings.File {
	text, _ := disk.ReadText(source)
	settings.HideCredentials(text)
	return settings.Parse(name, text)
}

func linkOut(part archive.Part, link string) string {
	path := filepath.Join(part.Path, link)
	return fmt.Sprintf("%s is a link to %s, which is outside the folder and is not copied", excerpt.Line(path), excerpt.Line(disk.Real(path)))
}

// namedLinks describes the links to outside whose paths one of the files has in its text.
func namedLinks(all map[string]Found, files Files) (links []string) {
	var texts strings.Builder
	for _, found := range all {
		for _, file := range found.Files {
			text, _ := disk.ReadText(file.source(files.parts))
			texts.WriteString(text)
		}
	}
	for _, part := range files.parts {
		for _, entry := range files.Entries {
			if entry.Type != tar.TypeSymlink {
				continue
			}
			if name, inPart := strings.CutPrefix(entry.Name, part.Prefix+"/"); inPart && !disk.Within(part.Path, entry.Path) && strings.Contains(texts.String(), name) {
				links = append(links, linkOut(part, name))
			}
		}
	}
	return links
}

// source is the file's path on this machine.
func (f File) source(parts []archive.Part) string {
	folder, rest, _ := strings.Cut(f.Path, "/")
	for _, part := range parts {
		if path.Base(part.Prefix) == folder {
			return filepath.Join(part.Path, rest)
		}
	}
	return ""
}

// IsPlugin reports whether a folder is a plugin of this CLI.
func IsPlugin(folder string, cli profile.Profile) bool {
	files, links := glob(folder, cli.Project.Plugin)
	return len(files)+len(links) > 0
}

// FilesIn lists the files of a folder in which it registers hooks or permission rules with a CLI.
func FilesIn(folder string, cli profile.Profile) []string {
	files, _ := glob(folder, cli.Project.Files)
	return slices.DeleteFunc(files, func(file string) bool {
		counts, _ := matters(filepath.Join(folder, file), cli)
		return !counts || (&finder{cli: cli}).borrows(file)
	})
}

// shown is a path relative to the project if it lies in there, and otherwise its last element.
func (c Committed) shown(file string) string {
	if inside := Inside(c.Project, file); c.Project != "" && len(inside) > 0 {
		return filepath.ToSlash(inside[0])
	}
	return filepath.Base(file)
}

// glob lists the files in a folder that match the patterns. It lists apart each link on the way to one that leaves the
// folder, and also such a link whose target is missing, as it is on anybody else's machine.
func glob(folder string, patterns []string) (files, linksOut []string) {
	var descend func(at string, rest []string)
	descend = func(at string, rest []string) {
		entries, _ := os.ReadDir(filepath.Join(folder, at))
		for _, entry := range entries {
			name := path.Join(at, entry.Name())
			switch matches, _ := path.Match(rest[0], entry.Name()); {
			case !matches:
			case entry.Type() == fs.ModeSymlink && !disk.Within(folder, filepath.Join(folder, name)):
				_, missing := os.Stat(filepath.Join(folder, name))
				if behind, _ := fs.Glob(os.DirFS(filepath.Join(folder, name)), path.Join(rest[1:]...)); missing != nil || len(rest) == 1 || behind != nil {
					linksOut = append(linksOut, name)
				}
			case len(rest) == 1:
				files = append(files, name)
			default:
				descend(name, rest[1:])
			}
		}
	}
	for _, pattern := range patterns {
		descend(".", strings.Split(path.Clean(pattern), "/"))
	}
	return files, linksOut
}

func leftOut(part archive.Part, file string) bool {
	for ; file != "."; file = path.Dir(file) {
		if part.Skip(filepath.Join(disk.Real(part.Path), file)) {
			return true
		}
	}
	return false
}

// matters reports whether a file can register a hook or a permission rule. One that does not parse may be meant to.
// The error is for a file that hookcanary cannot read, and so cannot judge.
func matters(file string, cli profile.Profile) (bool, error) {
	switch info, err := os.Stat(file); {
	case err != nil || info.IsDir():
		return false, nil
	case disk.Special(info.Mode()):
		return false, usage.Errorf("%s: %w", excerpt.Line(file), disk.ErrSpecial)
	case !settings.Structured(file):
		return true, nil
	}
	text, err := disk.ReadText(file)
	if err != nil {
		return true, err
	}
	if err := settings.CheckLimit(text); err != nil && filepath.Ext(file) != ".md" {
		return true, usage.Errorf("%s: %w", excerpt.Line(file), err)
	}
	parsed := settings.Parse(file, text)
	if filepath.Ext(file) == ".md" {
		return parsed.Sets([]string{"hooks", "permission"}), nil
	}
	return len(cli.Project.Keys) == 0 || parsed.Invalid != nil || parsed.Sets(cli.Project.Keys), nil
}
