package guard

import (
	"archive/tar"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/platform/gitrepo/gittest"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

const hookSettings = `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "hooks/guard.sh"}]}]}}`

func project(dir string) Spec { return Spec{Config: Config{Committed: Committed{Project: dir}}} }

func inventoryOf(t *testing.T, s Spec) Inventory {
	catalog, err := profile.Load(nil)
	require.NoError(t, err)
	files, err := s.List(t.Context(), workdir.Dir(t.TempDir()))
	require.NoError(t, err)
	return s.Find(t.Context(), files, catalog)
}

func link(t *testing.T, dir, name, target string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
	require.NoError(t, os.Symlink(target, filepath.Join(dir, name)))
}

// stored takes a snapshot, and returns each of its entries with the target that it has if it is a link.
func stored(t *testing.T, s *Spec, work workdir.Dir) map[string]string {
	var err error
	s.Snapshot, err = s.Store(t.Context(), work)
	require.NoError(t, err)
	file, err := Snapshots(work).Open(s.Snapshot)
	require.NoError(t, err)
	defer func() { _ = file.Close() }()
	entries, r := map[string]string{}, tar.NewReader(file)
	for header, err := r.Next(); err == nil; header, err = r.Next() {
		entries[strings.TrimPrefix(header.Name, "guard/")] = header.Linkname
	}
	return entries
}

func TestSettingsThatAreLinkedToOutsideAreNamed(t *testing.T) {
	outside := gittest.Write(t, t.TempDir(), map[string]string{"settings.json": hookSettings, "guard.sh": ""})
	for name, target := range map[string]string{".claude": outside, ".claude/settings.json": outside + "/settings.json", ".claude/settings.local.json": "/no/such/file"} {
		dir := t.TempDir()
		link(t, dir, name, target)
		link(t, dir, ".github", outside)
		all := inventoryOf(t, project(dir))
		assert.ErrorContains(t, all.Unusable["claude"], name+" is a link to "+target+", which is outside the folder")
		assert.NotContains(t, all.Unusable, "codex")
		assert.Empty(t, all.Found)

		gittest.Write(t, dir, map[string]string{".gitignore": ".claude"})
		all = inventoryOf(t, project(dir))
		assert.Empty(t, all.Unusable, "and .github leads to no hooks")
		assert.Equal(t, []string{name}, all.Ignored)
	}
	dir := gittest.Write(t, t.TempDir(), map[string]string{".claude/settings.json": hookSettings})
	link(t, dir, "hooks", outside)
	link(t, dir, "python", "/usr/bin/python3")
	assert.Equal(t, []string{dir + "/hooks is a link to " + outside + ", which is outside the folder and is not copied"}, inventoryOf(t, project(dir)).Warnings)
}

func TestALinkInsideTheFolderWorksInTheCopy(t *testing.T) {
	for _, spelling := range []string{"shared", "DIR/shared", "../BASE/shared"} {
		dir := gittest.Write(t, t.TempDir(), map[string]string{"shared/settings.json": hookSettings})
		link(t, dir, ".claude", strings.NewReplacer("DIR", dir, "BASE", filepath.Base(dir)).Replace(spelling))
		s := project(dir)
		assert.Equal(t, []File{{Name: ".claude/settings.json", Path: "project/.claude/settings.json"}}, inventoryOf(t, s).Found["claude"].Files)
		assert.Equal(t, "shared", stored(t, &s, workdir.Dir(t.TempDir()))["project/.claude"])

		gittest.Write(t, dir, map[string]string{".gitignore": "shared/"})
		assert.Equal(t, []string{"shared/settings.json"}, inventoryOf(t, s).Ignored)
	}
}

func TestSettingsThatCannotBeReadAreUnusable(t *testing.T) {
	for want, text := range map[string]string{
		"limit of 20000 lists and objects": `{"hooks": {}, "x": [` + strings.Repeat("[],", 20000) + `[]]}`,
		"limit of 4 MiB":                   hookSettings + strings.Repeat(" ", 4<<20),
		"a pipe, a socket or a device":     "",
	} {
		dir := gittest.Write(t, t.TempDir(), map[string]string{".claude/settings.json": text})
		file := filepath.Join(dir, ".claude/settings.json")
		if text == "" {
			require.NoError(t, os.Remove(file))
			require.NoError(t, syscall.Mkfifo(file, 0o600))
		}
		for _, s := range []Spec{project(dir), {Config: Config{Committed: Committed{Home: dir}}}, {Config: Config{Committed: Committed{Managed: map[string]string{"claude": file}}}}} {
			err := inventoryOf(t, s).Unusable["claude"]
			assert.ErrorContains(t, err, want)
			assert.True(t, usage.Is(err), want)
		}
	}
}

func TestTheEnvFileStaysOutOfEveryFolder(t *testing.T) {
	s := project(t.TempDir())
	s.Home = gittest.Write(t, t.TempDir(), map[string]string{"my.env": "", "kept": ""})
	s.LeaveOut(filepath.Join(s.Home, "my.env"), "")
	assert.Equal(t, map[string]string{"project/": "", "home/": "", "home/kept": ""}, stored(t, &s, workdir.Dir(t.TempDir())))
}

func TestWhatIsUntrackedOrUnreadableIsWithheld(t *testing.T) {
	repo, work := gittest.NewRepo(t), workdir.Dir(t.TempDir())
	gittest.Write(t, repo.Dir, map[string]string{
		".claude/settings.json": `{"permissions": {"deny": ["Read(./secrets/**)", "Read(**/*.pem)", "Edit(README)"]},` + hookSettings[1:],
		"opencode.json":         `{"permission": {"read": {"*.key": "deny", "README": "allow"}}}`,
		"README":                "", "config/prod": "", "vault/a": "", "src/b.pem": "", "c.key": "", "dotfiles/.netrc": "",
	})
	link(t, repo.Dir, ".env", "config/prod")
	link(t, repo.Dir, "secrets", "vault")
	repo.Git("add", "-A")
	gittest.Write(t, repo.Dir, map[string]string{"notes.txt": "", "hooks/guard.sh": ""})
	s := project(repo.Dir)
	s.Home, s.Plugins = filepath.Join(repo.Dir, "dotfiles"), []string{gittest.Write(t, t.TempDir(), map[string]string{"in-no-repository": ""})}
	s.Found = inventoryOf(t, s).Found
	s.ForbidReading(".env", "~/.netrc", "missing", "/etc/passwd", "")
	assert.Equal(t, []string{".env", "~/.netrc"}, s.Unreadable)
	stored(t, &s, work)
	withheld, err := s.Withheld(work)
	require.NoError(t, err)
	assert.ElementsMatch(t, []Withheld{
		{"project/config/prod", Unreadable, false}, {"project/vault/a", Unreadable, false}, {"project/src/b.pem", Unreadable, false},
		{"project/c.key", Unreadable, false}, {"project/dotfiles/.netrc", Unreadable, false}, {"home/.netrc", Unreadable, false},
		{"project/notes.txt", Untracked, false}, {"project/hooks/guard.sh", Untracked, true},
	}, withheld)

	plain := project(gittest.Write(t, t.TempDir(), map[string]string{"a": ""}))
	stored(t, &plain, work)
	withheld, err = plain.Withheld(work)
	require.NoError(t, err)
	assert.Equal(t, []Withheld{{"project/a", Untracked, false}}, withheld)
}
