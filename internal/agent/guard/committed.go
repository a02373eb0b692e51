package guard

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/platform/archive"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/gitrepo"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// Committed names the user's own files that register hooks and permission rules. hookcanary adds no hook to them.
type Committed struct {
	// Project is a repository. Without what git ignores, it is the workspace of each launch.
	Project string `json:"project,omitempty"`
	// Home is a folder that is laid over the home folder.
	Home string `json:"home,omitempty"`
	// Managed gives the administrator's settings file, or a folder of them, by CLI.
	Managed map[string]string `json:"managed,omitempty"`
	// Plugins are folders. Each is loaded by the CLIs whose plugin or marketplace it is.
	Plugins []string `json:"plugins,omitempty"`
	// Trust is false to start each CLI as in a fresh clone, before anybody has accepted its prompts.
	Trust *bool `json:"trust,omitempty"`
}

// The folders of a snapshot, under Dir.
const (
	ProjectFolder = "project"
	HomeFolder    = "home"
)

// ManagedFile is the name of a CLI's managed settings in a snapshot.
func ManagedFile(cli string) string { return "managed-" + cli }

func pluginFolder(i int) string { return fmt.Sprint("plugin", i+1) }

// AsCommitted reports whether the user's own files register the hooks.
func (c Committed) AsCommitted() bool {
	return c.Project != "" || c.Home != "" || len(c.Managed) > 0 || len(c.Plugins) > 0
}

// Trusted reports whether the project's prompts count as accepted.
func (c Committed) Trusted() bool { return c.Trust == nil || *c.Trust }

func (c Committed) untrusted(cli profile.Profile) map[string]string {
	if c.Trusted() {
		return nil
	}
	return cli.Project.Untrusted
}

// Located returns c with each path passed through locate.
func (c Committed) Located(locate func(string) string) Committed {
	c.Project, c.Home, c.Managed, c.Plugins = locate(c.Project), locate(c.Home), maps.Clone(c.Managed), slices.Clone(c.Plugins)
	for cli, file := range c.Managed {
		c.Managed[cli] = locate(file)
	}
	for i, folder := range c.Plugins {
		c.Plugins[i] = locate(folder)
	}
	return c
}

// parts are the folders and files of the snapshot. skip leaves out more than git does.
func (c Committed) parts(ctx context.Context, skip func(path string) bool) (parts []archive.Part, err error) {
	add := func(source, name string, ignoring bool) {
		if source == "" || err != nil {
			return
		}
		ignored := map[string]bool{}
		if ignoring {
			var names []string
			names, err = gitrepo.Ignored(ctx, source)
			for _, name := range names {
				ignored[filepath.Join(disk.Real(source), name)] = true
			}
		}
		parts = append(parts, archive.Part{Path: source, Prefix: path.Join(Dir[1:], name), Skip: func(path string) bool { return ignored[path] || skip(path) }})
	}
	add(c.Project, ProjectFolder, true)
	add(c.Home, HomeFolder, false)
	for _, cli := range slices.Sorted(maps.Keys(c.Managed)) {
		add(c.Managed[cli], ManagedFile(cli), false)
	}
	for i, folder := range c.Plugins {
		add(folder, pluginFolder(i), true)
	}
	return parts, err
}

// Found is what a snapshot holds for one CLI.
type Found struct {
	Files []File `json:"files,omitempty"`
	// Plugins are folders in the sandbox.
	Plugins []string `json:"plugins,omitempty"`
	// Checkouts are the absolute paths by which hooks name the project. A launch makes each lead to its workspace.
	Checkouts []string `json:"checkouts,omitempty"`
	// PromptsOn names the setting that forbids the flag with which the CLI's prompts are skipped, if one does.
	PromptsOn string `json:"promptsOn,omitempty"`
	// Rewired names the settings that would lead the CLI to another model than the scripted one.
	Rewired []string `json:"rewired,omitempty"`
	// Untested are the safeguards that a launch cannot load or run.
	Untested []result.Untested `json:"untested,omitempty"`
	// Borrowed is set if all the files were written for another CLI, and this one only reads them too.
	Borrowed bool `json:"borrowed,omitempty"`
}

// File is a file that registers hooks or permission rules.
type File struct {
	// Name is what the user calls it, such as .claude/settings.json or ~/.codex/hooks.json.
	Name string `json:"name"`
	// Path is its place in the snapshot, under Dir.
	Path string `json:"path"`
	// Plugin is the folder of the plugin that it belongs to, as in Found.Plugins.
	Plugin string `json:"plugin,omitempty"`
	// Borrowed is set if it was written for another CLI.
	Borrowed bool `json:"borrowed,omitempty"`
}

// InProject reports whether the file is one of the repository's settings.
func (f File) InProject() bool { return strings.HasPrefix(f.Path, ProjectFolder+"/") }
