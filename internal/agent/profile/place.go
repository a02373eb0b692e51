package profile

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// Projects is the folder that holds a repository's checkout in a sandbox.
const Projects = Home + "/projects"

// Place says where in the sandbox a launch's repository is, and where the CLI starts. In the zero value both are Workspace.
type Place struct {
	// Checkout is the workspace's root, if that is not Workspace, which is then a link to it.
	Checkout string `json:"checkout,omitempty"`
	// Main is the main checkout, if the workspace is a linked worktree of it.
	Main string `json:"main,omitempty"`
	// StartIn is the subfolder in which the CLI starts.
	StartIn string `json:"startIn,omitempty"`
}

// Root is the workspace's root.
func (p Place) Root() string { return cmp.Or(p.Checkout, Workspace) }

// Dir is the folder in which the CLI starts.
func (p Place) Dir() string { return path.Join(p.Root(), p.StartIn) }

// Folders lists the folders that a CLI may ask the user to trust: the main checkout, the root and the starting folder.
func (p Place) Folders() []string {
	return slices.Compact([]string{cmp.Or(p.Main, p.Root()), p.Root(), p.Dir()})
}

// Locate makes a path absolute: ~/ is the sandbox's home, and one that is relative or under Workspace is in the workspace.
func (p Place) Locate(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return path.Join(Home, rest)
	}
	if rest, ok := strings.CutPrefix(path.Clean(name)+"/", Workspace+"/"); ok {
		name = rest
	}
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(p.Root(), name)
}

// Locate is Place.Locate for the plain workspace.
func Locate(name string) string { return Place{}.Locate(name) }
