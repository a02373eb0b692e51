package site

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	gitignore "github.com/sabhiram/go-gitignore"

	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
)

var (
	neverServed = []string{".git", ".github", ".claude", ".agents", ".idea", ".vscode", "node_modules"}
	// Mintlify's docs call these ignored too, but sites do serve a section called build. So they count when the nav uses them.
	buildOutput = []string{"build", "dist", "coverage", ".cache", "tmp", "temp"}
	repoFiles   = []string{"README.md", "LICENSE.md", "CHANGELOG.md", "CONTRIBUTING.md"}
	agentFiles  = []string{"AGENTS.md", "CLAUDE.md", "SKILL.md", "skill.md"}
)

func findRoot(dir string) string {
	for root := dir; ; root = filepath.Dir(root) {
		if _, err := os.Lstat(filepath.Join(root, ".git")); err == nil {
			return root
		}
		if root == filepath.Dir(root) {
			return filepath.Dir(dir)
		}
	}
}

// Inside resolves the symbolic links in a path on disk. It reports false if nothing is there, or if it is outside Root
// or in .git.
func (s *Site) Inside(file string) (string, bool) {
	resolved, err := filepath.EvalSymlinks(file)
	if err != nil {
		return "", false
	}
	rel, err := filepath.Rel(s.Root, resolved)
	return resolved, err == nil && filepath.IsLocal(rel) && !slices.Contains(strings.Split(filepath.ToSlash(rel), "/"), ".git")
}

// Readme is the path on disk of the README that goes with the docs, or empty.
func (s *Site) Readme() string {
	dir := s.Dir
	for {
		if dir != s.Root {
			dir = filepath.Dir(dir)
		}
		if _, ok := s.Inside(filepath.Join(dir, "README.md")); ok {
			return filepath.Join(dir, "README.md")
		}
		if dir == s.Root {
			return ""
		}
	}
}

type walker struct {
	*Site
	ignore *gitignore.GitIgnore
	// listed holds what the nav names, and the folders above.
	listed map[string]bool
}

func (s *Site) walk() error {
	text, err := disk.ReadText(s.Abs(".mintignore"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	w := walker{s, gitignore.CompileIgnoreLines(strings.Split(escapePattern.Replace(text), "\n")...), map[string]bool{}}
	for _, entry := range s.Entries {
		for name := Route(entry.Target); name != "." && !w.listed[name]; name = path.Dir(name) {
			w.listed[name] = true
		}
	}
	return w.folder("", []string{s.Dir})
}

// escapePattern escapes the characters that the gitignore library would take for regular expression syntax.
var escapePattern = strings.NewReplacer("(", `\(`, ")", `\)`, "+", `\+`, "$", `\$`, "|", `\|`, "{", `\{`, "[!", "[^", `\?`, `\x3f`, "?", `[^\x2f]`)

// folder reads one folder. chain holds the real paths of it and its ancestors, so that a symbolic link back to one is
// skipped.
func (w walker) folder(dir string, chain []string) error {
	here := chain[len(chain)-1]
	entries, err := os.ReadDir(here)
	if err != nil {
		return usage.Errorf("%w", err)
	}
	for _, entry := range entries {
		name, mode := entry.Name(), entry.Type()
		rel, onDisk := dir+name, here+string(filepath.Separator)+name
		if mode&fs.ModeSymlink != 0 {
			resolved, ok := w.Inside(onDisk)
			info, err := os.Stat(resolved)
			if !ok || err != nil || slices.Contains(chain, resolved) {
				continue
			}
			onDisk, mode = resolved, info.Mode()
		}
		switch {
		case slices.Contains(neverServed, name):
		case mode.IsRegular():
			w.file(rel, name)
		case !mode.IsDir() || w.ignore.MatchesPath(rel):
		case (slices.Contains(buildOutput, name) || name[0] == '.') && !w.listed[rel]:
			w.unscanned = append(w.unscanned, rel+"/")
		default:
			if err := w.folder(rel+"/", append(chain, onDisk)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w walker) file(rel, name string) {
	if w.ignore.MatchesPath(rel) || slices.Contains(repoFiles, name) && !w.listed[Route(rel)] {
		return
	}
	w.files[rel] = true
	if !isMarkdown(name) || slices.Contains(agentFiles, name) && !w.listed[Route(rel)] {
		return
	}
	page := &Page{Path: rel}
	switch {
	case strings.HasPrefix(rel, "snippets/") || strings.HasPrefix(rel, "_snippets/"):
		page.Role = Snippet
	case strings.HasPrefix(rel, ReadmeFolder+"/README.") && !w.listed[Route(rel)]:
		page.Role = Readme
	}
	w.pages[rel], w.Pages = page, append(w.Pages, page)
}

func isMarkdown(name string) bool {
	return strings.HasSuffix(name, ".mdx") || strings.HasSuffix(name, ".md")
}
