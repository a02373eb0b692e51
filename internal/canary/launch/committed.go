package launch

import (
	"context"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/agent/settings"
	"github.com/hookcanary/hookcanary/internal/platform/archive"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/sandbox"
)

// PlaceOf is where the CLI finds one of the user's settings files in the sandbox.
func PlaceOf(file guard.File, cli profile.Profile, place profile.Place) string {
	switch folder, rest, _ := strings.Cut(file.Path, "/"); folder {
	case guard.ProjectFolder:
		return path.Join(place.Root(), rest)
	case guard.HomeFolder:
		return path.Join(profile.Home, rest)
	case guard.ManagedFile(cli.Name):
		if rest != "" {
			return path.Join(cli.Project.ManagedFolder, rest)
		}
		return cli.Project.Managed
	}
	return path.Join(guard.Dir, file.Path)
}

// Overlays gives the files that a plain copy of the guard cannot place, each with its name in the guard's snapshot: the managed
// settings, which belong to root, and each file of the home folder that the profile writes too.
func Overlays(cli profile.Profile, found guard.Found, ours map[string]string) map[string]string {
	sources := map[string]string{}
	for _, file := range found.Files {
		if folder, _, _ := strings.Cut(file.Path, "/"); folder == guard.ManagedFile(cli.Name) {
			sources[PlaceOf(file, cli, profile.Place{})] = file.Path
		}
	}
	for name := range ours {
		if rest, inHome := strings.CutPrefix(name, profile.Home); inHome && settings.Structured(name) && !strings.HasPrefix(name, profile.Projects) {
			sources[name] = guard.HomeFolder + rest
		}
	}
	return sources
}

// Overlay returns the text of each of the Overlays that the snapshot has. One that the profile writes too gets the profile's keys.
func Overlay(cli profile.Profile, found guard.Found, ours map[string]string, snapshot archive.Files) (map[string]string, error) {
	texts := map[string]string{}
	for name, source := range Overlays(cli, found, ours) {
		users, given := snapshot[source]
		if !given {
			continue
		}
		texts[name] = users.Content
		if ours[name] != "" {
			merged, err := settings.Merge(strings.Replace(name, profile.Home, "~", 1), users.Content, ours[name])
			if err != nil {
				return nil, &result.Failure{Step: result.SettingsInvalid, Message: err.Error()}
			}
			texts[name] = merged
		}
	}
	return texts, nil
}

// placeCommitted writes the Overlays and the files that the launch's Edits change. It gives the launch's record what the user's
// files register, but none of their text.
func (l *launcher) placeCommitted(ctx context.Context, ours map[string]string) error {
	if !l.Guard.Own {
		return nil
	}
	var files archive.Files
	found, overlays := l.Guard.Found, Overlays(l.CLI, l.Guard.Found, ours)
	names := slices.Collect(maps.Values(overlays))
	for _, file := range found.Files {
		names = append(names, file.Path)
	}
	read, err := l.readGuard(ctx, names)
	if err != nil {
		return err
	}
	for _, file := range found.Files {
		before := read[file.Path].Content
		if after := settings.Apply(file.Name, before, l.Edits); after != before {
			read.Add(file.Path, after, 0o644)
			if name := PlaceOf(file, l.CLI, l.Script.Place); overlays[name] == "" {
				files.Add(name, after, 0o644)
			}
		}
		l.note(func() { l.describe(file, settings.Parse(file.Name, read[file.Path].Content)) })
	}
	l.settings = read
	texts, err := Overlay(l.CLI, found, ours, read)
	if err != nil {
		return err
	}
	for name, content := range texts {
		files.Add(name, content, 0o644)
	}
	var async []string
	for _, hook := range l.record.Setup.Hooks {
		if hook.Async && hook.Mark != "" {
			async = append(async, hook.Mark)
		}
	}
	if len(async) > 0 {
		files.Add(recorderPath+".async", strings.Join(async, "\x00"), 0o644)
	}
	if len(files) == 0 {
		return nil
	}
	return l.box.CopyIn(ctx, "/", files.Tar())
}

// readGuard reads those of the guard's files that exist.
func (l *launcher) readGuard(ctx context.Context, names []string) (archive.Files, error) {
	var packed strings.Builder
	if len(names) > 0 {
		if _, err := l.box.Exec(ctx, tarOf(slices.Compact(slices.Sorted(slices.Values(names))), &packed)); err != nil {
			return nil, err
		}
	}
	read, err := archive.Read(strings.NewReader(packed.String()), maxSettings)
	if err != nil {
		return nil, &result.Failure{Step: "setup", Message: "the settings files cannot be read: " + err.Error()}
	}
	for _, file := range read {
		settings.HideCredentials(file.Content)
	}
	return read, nil
}

// describe enters in the launch's record what a settings file registers.
func (l *launcher) describe(file guard.File, parsed settings.File) {
	setup, keys := &l.record.Setup, l.CLI.Project.PluginKeys
	if parsed.Invalid != nil {
		setup.Invalid = append(setup.Invalid, *parsed.Invalid)
	}
	for _, hook := range parsed.Hooks() {
		if hook.Borrowed = file.Borrowed; file.Plugin != "" {
			hook.Plugin = l.Script.Place.Locate(file.Plugin)
		}
		setup.Hooks = append(setup.Hooks, hook)
	}
	setup.Permissions = append(setup.Permissions, parsed.Permissions(l.CLI)...)
	setup.Plugins = setup.Plugins || l.CLI.Bridged && (!settings.Structured(file.Path) || len(keys) == 0 || parsed.Sets(keys))
}

const maxSettings = 64 << 20

// namesDir has a link to each folder of the guard where the launch has it, under the name that it has in a snapshot.
const namesDir = "/tmp/.canary-guard"

// tarOf packs those of the guard's files that exist, following links.
func tarOf(names []string, out io.Writer) sandbox.Exec {
	argv := []string{"tar", "-c", "--dereference", "--hard-dereference", "--ignore-failed-read", "-C", namesDir, "--"}
	return sandbox.Exec{Argv: append(argv, names...), Dir: "/", Stdout: out, Stderr: io.Discard}
}
