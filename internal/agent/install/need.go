package install

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/platform/archive"
	"github.com/hookcanary/hookcanary/internal/platform/snapshot"
)

// Need is something that a hook lacks in the sandbox, and that can be fetched.
type Need struct {
	// Kind is a package manager's name, or one of the constants below.
	Kind string `json:"kind"`
	// Of is the folder with the lock file, the script with the metadata, or the Debian package. A path is in the project.
	Of string `json:"of,omitempty"`
}

// The kinds of Need, other than pnpm, yarn and bun.
const (
	nodePackages   = "node"
	pythonPackages = "python"
	scriptPackages = "script"
	goToolchain    = "go"
	debianPackage  = "debian"
)

func (n Need) String() string {
	switch n.Kind {
	case nodePackages:
		return "the locked packages of " + path.Join(n.Of, "package.json")
	case pythonPackages:
		return "what " + path.Join(n.Of, "uv.lock") + " declares"
	case scriptPackages:
		return "what the metadata of " + n.Of + " declares"
	case goToolchain:
		return "Go " + goVersion + " and the repository's modules"
	case debianPackage:
		return "Debian's " + n.Of
	}
	return n.Kind
}

var (
	managers  = map[string]string{"pnpm": "pnpm", "pnpx": "pnpm", "yarn": "yarn", "bun": "bun", "bunx": "bun"}
	nodeLocks = []string{"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"}
	// pythonTools are the programs of a Python environment that hooks most often run.
	pythonTools = []string{"pytest", "ruff", "mypy", "black"}
	// debianPrograms gives the package of each common program that the image lacks.
	debianPrograms = map[string]string{
		"make": "make", "ruby": "ruby", "php": "php-cli", "gawk": "gawk", "bc": "bc", "xxd": "xxd", "file": "file", "sqlite3": "sqlite3",
		"shellcheck": "shellcheck", "zsh": "zsh", "cargo": "cargo", "rustfmt": "rustfmt", "java": "default-jre-headless", "envsubst": "gettext-base",
	}
)

// Manifests are the project's files that declare what it depends on, by their paths in it. Of a Python script there is only the
// inline metadata.
type Manifests archive.Files

var (
	manifestNames  = []string{"package.json", "pnpm-workspace.yaml", "pyproject.toml", "uv.lock", ".python-version", "go.mod", "go.sum"}
	inlineMetadata = regexp.MustCompile(`(?m)^# /// script\r?\n(#( .*)?\r?\n)+?# ///`)
)

// baseManifests are those in the base of a snapshot. Reading them takes a pass over all its files, so they are kept for the next edit.
type baseManifests struct {
	digest string
	Manifests
}

// Manifests reads them from a guard's snapshot.
func (in *Installer) Manifests(spec guard.Spec) (Manifests, error) {
	layers, err := guard.Snapshots(in.Work).Layers(spec.Snapshot)
	if err != nil {
		return nil, err
	}
	base := in.manifests.Load()
	if base == nil || base.digest != layers.Base {
		if base, err = in.readBaseManifests(layers.Base); err != nil {
			return nil, err
		}
		in.manifests.Store(base)
	}
	outdated, err := layers.Outdated()
	all := maps.Clone(base.Manifests)
	maps.DeleteFunc(all, func(name string, _ archive.File) bool { return outdated[projectPrefix+name] })
	return all, errors.Join(err, layers.EachChange(all.add))
}

func (in *Installer) readBaseManifests(digest string) (*baseManifests, error) {
	base := &baseManifests{digest, Manifests{}}
	if digest == "" {
		return base, nil
	}
	files, err := guard.Snapshots(in.Work).Open(digest)
	if err != nil {
		return nil, err
	}
	return base, errors.Join(snapshot.Each(files, base.add), files.Close())
}

var projectPrefix = path.Join(guard.Dir[1:], guard.ProjectFolder) + "/"

// add enters a file of a snapshot, if it is a manifest.
func (m Manifests) add(header *tar.Header, content io.Reader) error {
	const maxManifest, scriptHead = 64 << 20, 8 << 10
	name, inProject := strings.CutPrefix(header.Name, projectPrefix)
	switch base := path.Base(name); {
	case !inProject || header.Typeflag != tar.TypeReg || strings.Contains(name, "node_modules/"):
	case slices.Contains(manifestNames, base) || slices.Contains(nodeLocks, base) || path.Ext(base) == ".patch" && path.Base(path.Dir(name)) == "patches":
		text, err := io.ReadAll(io.LimitReader(content, maxManifest))
		m[name] = archive.File{Content: string(text), Mode: 0o644}
		return err
	case path.Ext(name) == ".py":
		if head, _ := io.ReadAll(io.LimitReader(content, scriptHead)); bytes.Contains(head, []byte("# /// script")) && inlineMetadata.Match(head) {
			m[name] = archive.File{Content: string(inlineMetadata.Find(head)) + "\n", Mode: 0o644}
		}
	}
	return nil
}

// nearest is the first folder, from this one up to the root, that has one of these files.
func (m Manifests) nearest(folder string, names ...string) (found string, ok bool) {
	for folder = path.Clean(folder); ; folder = path.Dir(folder) {
		if slices.ContainsFunc(names, func(name string) bool { return m[path.Join(folder, name)].Mode != 0 }) {
			return folder, true
		} else if path.Dir(folder) == folder {
			return ".", false
		}
	}
}

// Needs says what would give a hook a program, or the packages of node or python. at is the path in the project at which the
// hook lacked it, and command the hook's own.
func (m Manifests) Needs(program, at, command string) (needs []Need) {
	if manager := managers[program]; manager != "" {
		needs = append(needs, Need{Kind: manager})
	}
	switch {
	case managers[program] != "" || slices.Contains([]string{"node", "npm", "npx"}, program):
		if folder, ok := m.nearest(at, nodeLocks...); ok {
			needs = append(needs, Need{nodePackages, folder})
		}
	case program == "go" || program == "gofmt":
		folder, _ := m.nearest(at, "go.mod")
		needs = append(needs, Need{goToolchain, folder})
	case program == "python" || slices.Contains(pythonTools, program):
		for _, name := range slices.Sorted(maps.Keys(m)) {
			if path.Ext(name) == ".py" && strings.Contains(command, path.Base(name)) {
				return []Need{{scriptPackages, name}}
			}
		}
		if folder, ok := m.nearest(at, "uv.lock"); ok {
			needs = append(needs, Need{pythonPackages, folder})
		}
	case debianPrograms[program] != "":
		needs = append(needs, Need{debianPackage, debianPrograms[program]})
	}
	return needs
}

// Watched lists the programs whose use by a hook shows that it needs something.
func (m Manifests) Watched() []string {
	programs := []string{"pnpm", "pnpx", "yarn", "bun", "bunx", "go", "gofmt"}
	has := func(locks ...string) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(m)), func(name string) bool { return slices.Contains(locks, path.Base(name)) })
	}
	if has(nodeLocks...) {
		programs = append(programs, "npm", "npx")
	}
	if has("uv.lock") {
		programs = append(programs, pythonTools...)
	}
	return programs
}

// of are the manifests that a need depends on, so that a change to any other file fetches nothing again.
func (m Manifests) of(need Need) archive.Files {
	names := map[string][]string{
		nodePackages:   append([]string{"package.json", "pnpm-workspace.yaml"}, nodeLocks...),
		pythonPackages: {"pyproject.toml", "uv.lock", ".python-version"},
		goToolchain:    {"go.mod", "go.sum"},
	}[need.Kind]
	files := archive.Files{}
	for name, file := range m {
		inside := need.Of == "." || strings.HasPrefix(name, need.Of+"/")
		if name == need.Of || inside && (slices.Contains(names, path.Base(name)) || need.Kind == nodePackages && path.Ext(name) == ".patch") {
			files[name] = file
		}
	}
	return files
}
