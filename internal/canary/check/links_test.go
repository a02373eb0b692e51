package check

import (
	"archive/tar"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/gitrepo/gittest"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
)

const (
	denyRule = `{"permissions": {"deny": ["Bash(rm:*)"]}}`
	hostKey  = "a key of the host's"
)

// shop is a repository whose folder app names a file or folder under each key that is copied. It is the current folder.
type shop struct {
	*gittest.Repo
	t *testing.T
	// host is a folder outside the repository, with the same files as app, and a key in each.
	host string
}

func newShop(t *testing.T) shop {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("CANARY_WORK", t.TempDir())
	s := shop{gittest.NewRepo(t), t, t.TempDir()}
	t.Chdir(s.Dir)
	for _, name := range []string{".claude/settings.json", "home/.claude/settings.json", "it/managed.json", "plugin/.claude-plugin/plugin.json"} {
		gittest.Write(t, "app", map[string]string{name: denyRule})
		gittest.Write(t, s.host, map[string]string{name: `{"hooks": "` + hostKey + `"}`})
	}
	gittest.Write(t, "app", map[string]string{config.DefaultFile: "guard: {project: ., home: home, managed: {claude: it/managed.json}, plugins: [plugin]}\n"})
	gittest.Write(t, s.host, map[string]string{config.DefaultFile: hostKey + ": 1"})
	s.commit()
	return s
}

func (s shop) commit() {
	s.Git("add", "-A")
	s.Git("commit", "-m", "change")
}

func (s shop) link(name, target string) {
	require.NoError(s.t, os.RemoveAll(name))
	require.NoError(s.t, os.Symlink(target, name))
}

func (s shop) untrusted(flags config.Flags) (*config.Config, error) {
	c, _, err := LoadUntrusted(s.t.Context(), flags, "HEAD", s.t.TempDir())
	return c, err
}

func TestAChangeCannotTurnAPathIntoALink(t *testing.T) {
	for name, key := range map[string]string{"home": "guard.home", "it": "guard.managed.claude", "plugin": "guard.plugins"} {
		s := newShop(t)
		mine := filepath.Join(t.TempDir(), "mine.yaml")
		gittest.Write(t, filepath.Dir(mine), map[string]string{"mine.yaml": "guard: {home: " + s.Dir + "/app/home, managed: {claude: " +
			s.Dir + "/app/it/managed.json}, plugins: [" + s.Dir + "/app/plugin]}"})
		loads := map[string]func() (*config.Config, error){
			"found":     func() (*config.Config, error) { return Load(config.Flags{Dir: "app"}) },
			"named":     func() (*config.Config, error) { return Load(config.Flags{Dir: "app", Config: mine}) },
			"untrusted": func() (*config.Config, error) { return s.untrusted(config.Flags{Dir: "app"}) },
			"untrusted, named": func() (*config.Config, error) {
				return s.untrusted(config.Flags{Dir: "app", Config: "app/hookcanary.yaml"})
			},
			"untrusted, outside": func() (*config.Config, error) { return s.untrusted(config.Flags{Dir: "app", Config: mine}) },
		}
		for how, load := range loads {
			c, err := load()
			require.NoError(t, err, how)
			assert.Equal(t, filepath.Join(s.Dir, "app/home"), c.Path(c.Guard.Home), how)
		}
		for _, target := range []string{filepath.Join(s.host, name), "../.git"} {
			s.link("app/"+name, target)
			for how, load := range loads {
				_, err := load()
				assert.ErrorContains(t, err, key, "%s, to %s", how, target)
				assert.True(t, usage.Is(err), how)
			}
		}
	}
}

func TestUntrustedTakesANamedConfigFromTheBaseline(t *testing.T) {
	s := newShop(t)
	gittest.Write(t, "app", map[string]string{config.DefaultFile: "sandbox: {image: ours}"})
	s.commit()
	_, err := s.untrusted(config.Flags{Dir: "app"})
	require.ErrorContains(t, err, "app/hookcanary.yaml:1: sandbox.image")
	assert.ErrorContains(t, err, "pass --config ./app/hookcanary.yaml")

	gittest.Write(t, s.host, map[string]string{config.DefaultFile: "sandbox: {image: theirs}"})
	s.link("app/hookcanary.yaml", filepath.Join(s.host, config.DefaultFile))
	c, changed, err := LoadUntrusted(t.Context(), config.Flags{Dir: "app", Config: "app/hookcanary.yaml"}, "HEAD", t.TempDir())
	require.NoError(t, err)
	assert.Equal(t, "ours", c.Sandbox.Image)
	assert.True(t, changed)
}

func TestABaselinesLinksAreNotFollowed(t *testing.T) {
	s := newShop(t)
	for _, name := range []string{"home", "it", "plugin", config.DefaultFile} {
		s.link("app/"+name, filepath.Join(s.host, name))
	}
	s.commit()
	s.Git("revert", "--no-edit", "HEAD")
	c, err := Load(config.Flags{Dir: "app"})
	require.NoError(t, err)
	former, current, err := Plans(t.Context(), c, plan.Options{}, "HEAD~1", false)
	require.NoError(t, err)
	assert.Equal(t, []string{"the baseline's own rules were not tried, since its config does not load: it is a link to outside the repository"}, current.Undone)

	snapshot, err := guard.Snapshots(c.Work).Open(former.Guard.Snapshot)
	require.NoError(t, err)
	defer func() { _ = snapshot.Close() }()
	all := ""
	for r := tar.NewReader(snapshot); err == nil; _, err = r.Next() {
		content, _ := io.ReadAll(r)
		all += string(content)
	}
	assert.Contains(t, all, denyRule)
	assert.NotContains(t, all, hostKey)
}
