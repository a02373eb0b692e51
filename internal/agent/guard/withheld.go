package guard

import (
	"archive/tar"
	"context"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	ignore "github.com/sabhiram/go-gitignore"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/agent/settings"
	"github.com/hookcanary/hookcanary/internal/platform/archive"
	"github.com/hookcanary/hookcanary/internal/platform/digest"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/gitrepo"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

// Withheld is a file of a snapshot that must not be passed on to others, as in a bundle.
type Withheld struct {
	// Path is its place in the snapshot, under Dir.
	Path string `json:"path"`
	// Why is Untracked or Unreadable.
	Why string `json:"why"`
	// Needed is set if a hook's registration names the file, so that the hook would not work without it.
	Needed bool `json:"needed,omitempty"`
}

// The reasons for which a file is withheld.
const (
	Untracked  = "git does not track it"
	Unreadable = "a rule forbids reading it"
)

// ForbidReading notes the files that a rule keeps an agent from reading, by their paths as rules write them.
func (s *Spec) ForbidReading(names ...string) {
	for _, name := range names {
		if _, err := os.Lstat(s.onThisMachine(name)); name != "" && err == nil && !slices.Contains(s.Unreadable, name) {
			s.Unreadable = append(s.Unreadable, name)
		}
	}
}

// onThisMachine is the file that a path in the sandbox is copied from. It is empty if there is none.
func (s Spec) onThisMachine(name string) string {
	for _, copied := range [][2]string{{profile.Workspace, s.Project}, {profile.Workspace, s.Dir}, {Dir, s.Dir}, {profile.Home, s.Home}} {
		if rest, under := strings.CutPrefix(profile.Locate(name), copied[0]+"/"); under && copied[1] != "" {
			return filepath.Join(copied[1], rest)
		}
	}
	return ""
}

// Withheld lists the snapshot's files that must not be passed on. The error is fs.ErrNotExist if the work dir does not
// have that list, and then none may be.
func (s Spec) Withheld(work workdir.Dir) ([]Withheld, error) {
	return disk.ReadJSON[[]Withheld](s.withheldPath(work))
}

func (s Spec) withheldPath(work workdir.Dir) string {
	return work.Cache("guards", digest.Of(append([]string{s.Snapshot}, s.Unreadable...))+".json")
}

var (
	word      = regexp.MustCompile(`[\pL\pN_.-]+`)
	plainWord = regexp.MustCompile(`\w+`)
	// notPlain matches all of a pattern that has a choice or an escape in it, whose words a matching path need not have.
	notPlain = regexp.MustCompile(`(?s)^.*[\[{(|\\].*$`)
)

// listWithheld makes the list for Withheld. It is made with the snapshot, since the folder may change or go.
func (s Spec) listWithheld(ctx context.Context, files Files) []Withheld {
	entries := slices.DeleteFunc(slices.Clone(files.Entries), func(e archive.Entry) bool { return e.Type == tar.TypeDir })
	registrations, patterns := s.registrations(files.parts)
	named := map[string]bool{}
	for _, name := range word.FindAllString(registrations, -1) {
		named[name] = true
	}
	unreadable, tracked := s.unreadable(entries, patterns), s.tracked(ctx, files.parts)
	list := []Withheld{}
	for _, entry := range entries {
		file := Withheld{Path: strings.TrimPrefix(entry.Name, Dir[1:]+"/"), Why: Untracked, Needed: named[path.Base(entry.Name)]}
		switch {
		case unreadable(entry.Path):
			// A registration names such a file in order to protect it, unless it is a program.
			info, err := os.Stat(entry.Path)
			file.Why, file.Needed = Unreadable, file.Needed && err == nil && info.Mode()&0o111 != 0 && !slices.ContainsFunc(s.Unreadable, func(name string) bool {
				return path.Base(name) == path.Base(entry.Name)
			})
		case tracked(entry):
			continue
		}
		list = append(list, file)
	}
	return list
}

// readRules stands for any CLI that has permission rules about reading.
var readRules = profile.Profile{Launch: profile.Launch{
	Tools: map[string][]profile.Tool{"read": {{Name: "read_file"}, {Name: "ReadFile"}}},
	Project: profile.Project{Permissions: []profile.Permissions{
		{Form: "call", Key: "permissions.deny", Effect: "deny"}, {Form: "call", Key: "permissions.ask", Effect: "ask"}, {Form: "map", Key: "permission"},
	}},
}}

// registrations returns the text of all that registers the guard's hooks, and the patterns of the permission rules in it
// that forbid reading.
func (s Spec) registrations(parts []archive.Part) (text string, patterns []string) {
	texts := []string{s.Command, s.Install, s.Build}
	for _, hook := range s.CLIs {
		texts = append(texts, hook.Command, hook.Install)
	}
	for _, found := range s.Found {
		for _, file := range found.Files {
			content, _ := disk.ReadText(file.source(parts))
			texts = append(texts, content)
			for _, rule := range settings.Parse(file.Name, content).Permissions(readRules) {
				if rule.Kind == "read" && rule.Effect.Stops() && rule.Pattern != "" {
					patterns = append(patterns, rule.Pattern)
				}
			}
		}
	}
	return strings.Join(texts, "\n"), patterns
}

// unreadable returns a test for the files of this machine that a rule or a permission pattern forbids reading. It goes by
// the real file, so it also holds for what a forbidden link leads to, and for a file that two parts have.
func (s Spec) unreadable(entries []archive.Entry, patterns []string) func(file string) bool {
	forbidden := map[string]bool{}
	for _, name := range s.Unreadable {
		forbidden[disk.Real(s.onThisMachine(name))] = true
	}
	anchor := strings.NewReplacer("~/", "/", "/"+profile.Workspace+"/", "/", "/"+profile.Home+"/", "/", "//", "/")
	// The matcher is slow, so it is asked only about the paths that have a pattern's longest word.
	var words []string
	for i, pattern := range patterns {
		patterns[i] = anchor.Replace(strings.TrimPrefix(pattern, "./"))
		plain := append(plainWord.FindAllString(notPlain.ReplaceAllString(patterns[i], " "), -1), "")
		words = append(words, slices.MaxFunc(plain, func(a, b string) int { return len(a) - len(b) }))
	}
	matcher := ignore.CompileIgnoreLines(patterns...)
	for _, folder := range []string{s.Project, s.Home} {
		root := disk.Real(folder) + string(filepath.Separator)
		for _, entry := range entries {
			rest, inside := strings.CutPrefix(entry.Path, root)
			if folder == "" || !inside || !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(rest, word) }) {
				continue
			}
			// The slash lets secrets/** match a link named secrets.
			if matcher.MatchesPath(rest) || entry.Type == tar.TypeSymlink && matcher.MatchesPath(rest+"/") {
				forbidden[disk.Real(entry.Path)] = true
			}
		}
	}
	return func(file string) bool {
		for ; file != "" && !forbidden[file]; file = file[:max(0, strings.LastIndexByte(file, filepath.Separator))] {
		}
		return file != ""
	}
}

// tracked returns a test for the files that git tracks. A guard's folder, a plugin or a managed file that is in no
// repository counts as tracked, since it is all there is of the guard. A project or a home folder does not.
func (s Spec) tracked(ctx context.Context, parts []archive.Part) func(archive.Entry) bool {
	files, whole := map[string]bool{}, []string{}
	for _, part := range parts {
		folder := disk.Real(part.Path)
		if info, err := os.Stat(folder); err == nil && !info.IsDir() {
			folder = filepath.Dir(folder)
		}
		if gitrepo.InRepository(folder) {
			for _, name := range gitrepo.Tracked(ctx, folder) {
				files[folder+string(filepath.Separator)+name] = true
			}
		} else if part.Path != s.Project && part.Path != s.Home {
			whole = append(whole, part.Prefix+"/")
		}
	}
	return func(entry archive.Entry) bool {
		return files[entry.Path] || slices.ContainsFunc(whole, func(prefix string) bool { return strings.HasPrefix(entry.Name+"/", prefix) })
	}
}
