package config

import (
	"encoding"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/platform/yamlfile"
)

// keysOf lists every key at which a file can set a value of this type, in the form of yamlfile.Setting.Key.
func keysOf(t reflect.Type, key string) (keys []string) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return keysOf(t.Elem(), key)
	case reflect.Struct:
		if reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) {
			keys = append(keys, key)
		}
		for _, field := range reflect.VisibleFields(t) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
				keys = append(keys, keysOf(field.Type, strings.TrimPrefix(key+"."+name, "."))...)
			}
		}
		return keys
	}
	return []string{key}
}

func TestEveryKeyIsClassed(t *testing.T) {
	for _, file := range []struct {
		keys    []string
		classOf func(string) class
		table   map[string]class
	}{
		{keysOf(reflect.TypeFor[File](), ""), configClass, configKeys},
		{keysOf(reflect.TypeFor[profile.Profile](), ""), profileClass, profileKeys},
	} {
		for _, key := range file.keys {
			assert.NotZero(t, file.classOf(key), "class %s in keys.go. It is safe only if no value of it can run a program on the "+
				"host, name a path there, choose the work dir or a network, or say where a credential goes", key)
		}
		for key := range file.table {
			assert.True(t, slices.Contains(file.keys, key), "keys.go classes %s, which is no key", key)
		}
	}
}

func TestAKeyWithNoClassIsRefused(t *testing.T) {
	var file struct {
		Guard struct {
			Helper string `json:"helper"`
		} `json:"guard"`
	}
	source, err := yamlfile.Decode("f.yaml", "guard:\n  helper: x", &file)
	require.NoError(t, err)
	assert.Equal(t, []string{"f.yaml:2: guard.helper: it would set what is not known to be safe"}, new(Config).refusals(source, configClass))
}

// refusedKeys has a file that sets each key that a found file may not, and a look at the value that it gives.
// OUTSIDE stands for a folder outside the file's.
var refusedKeys = map[string]struct {
	text  string
	value func(*Config) string
	want  string
}{
	"work":                   {"work: OUTSIDE", func(c *Config) string { return string(c.Work) }, "OUTSIDE"},
	"temporal.binary":        {"temporal: {binary: OUTSIDE/t}", func(c *Config) string { return c.Temporal.Binary }, "OUTSIDE/t"},
	"sandbox.image":          {"sandbox: {image: mine}", func(c *Config) string { return c.Sandbox.Image }, "mine"},
	"sandbox.installNetwork": {"sandbox: {installNetwork: host}", func(c *Config) string { return c.Sandbox.InstallNetwork }, "host"},
	"sandbox.loginNetwork":   {"sandbox: {loginNetwork: host}", func(c *Config) string { return c.Sandbox.LoginNetwork }, "host"},
	"sandbox.caBundle":       {"sandbox: {caBundle: OUTSIDE/ca}", func(c *Config) string { return c.Sandbox.CABundle }, "OUTSIDE/ca"},
	"sandbox.registry":       {"sandbox: {registry: 'http://r'}", func(c *Config) string { return c.Sandbox.Registry }, "http://r"},
	"sandbox.goProxy":        {"sandbox: {goProxy: 'http://g'}", func(c *Config) string { return c.Sandbox.GoProxy }, "http://g"},
	"sandbox.pythonMirror":   {"sandbox: {pythonMirror: 'http://m'}", func(c *Config) string { return c.Sandbox.PythonMirror }, "http://m"},
	"sandbox.pypi":           {"sandbox: {pypi: 'http://p'}", func(c *Config) string { return c.Sandbox.PyPI }, "http://p"},
	"sandbox.scopes":         {"sandbox: {scopes: {'@a': 'http://r'}}", func(c *Config) string { return c.Sandbox.Scopes["@a"] }, "http://r"},
	"sandbox.cacheGB":        {"sandbox: {cacheGB: 2}", func(c *Config) string { return fmt.Sprint(c.Sandbox.CacheGB) }, "2"},
	"sandbox.releasesGB":     {"sandbox: {releasesGB: 2}", func(c *Config) string { return fmt.Sprint(c.Sandbox.ReleasesGB) }, "2"},
	"keepDays":               {"keepDays: 1", func(c *Config) string { return c.Keep().String() }, "24h0m0s"},
	"matrix.images":          {"matrix: {images: mine}", func(c *Config) string { return c.Matrix.Images[0] }, "mine"},
	"model":                  {"model: ' Live'", func(c *Config) string { return c.Model }, " Live"},
	"github.repo":            {"github: {repo: a/b}", func(c *Config) string { return c.GitHub.Repo }, "a/b"},
	"github.apiBase":         {"github: {apiBase: 'http://g'}", func(c *Config) string { return c.GitHub.APIBase }, "http://g"},
	"guard.git":              {"guard: {git: 'https://g/r'}", func(c *Config) string { return c.Guard.Git }, "https://g/r"},
	"repositories":           {"repositories: [OUTSIDE]", func(c *Config) string { return c.Path(c.Repositories[0].Folder) }, "OUTSIDE"},
	"repositories.folder":    {"repositories: [{folder: OUTSIDE}]", func(c *Config) string { return c.Path(c.Repositories[0].Folder) }, "OUTSIDE"},
	"repositories.git":       {"repositories: [{git: 'https://g/r'}]", func(c *Config) string { return c.Repositories[0].Git }, "https://g/r"},
	"repositories.github":    {"repositories: [{github: acme}]", func(c *Config) string { return c.Repositories[0].GitHub }, "acme"},
	"guard.dir":              {"guard: {dir: OUTSIDE}", func(c *Config) string { return c.Path(c.Guard.Dir) }, "OUTSIDE"},
	"guard.project":          {"guard: {project: OUTSIDE}", func(c *Config) string { return c.Path(c.Guard.Project) }, "OUTSIDE"},
	"guard.home":             {"guard: {home: OUTSIDE}", func(c *Config) string { return c.Path(c.Guard.Home) }, "OUTSIDE"},
	"guard.plugins":          {"guard: {plugins: [OUTSIDE]}", func(c *Config) string { return c.Path(c.Guard.Plugins[0]) }, "OUTSIDE"},
	"guard.managed":          {"guard: {managed: {claude: OUTSIDE/m}}", func(c *Config) string { return c.Path(c.Guard.Managed["claude"]) }, "OUTSIDE/m"},
	"profiles":               {"profiles: OUTSIDE/p.yaml", func(c *Config) string { return c.Path(c.Profiles[0]) }, "OUTSIDE/p.yaml"},
	"schedules.drills.file": {
		"schedules: {drills: {a: {file: OUTSIDE/d}}}", func(c *Config) string { return c.Path(c.Schedules.Drills["a"].File) }, "OUTSIDE/d",
	},
}

func unsafeKeys(table map[string]class) []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(table)), func(key string) bool { return table[key].safe })
}

func requireRefused(t *testing.T, want string) {
	t.Helper()
	_, err := Load(Flags{})
	require.ErrorContains(t, err, want)
	assert.ErrorContains(t, err, "--config hookcanary.yaml")
	assert.True(t, usage.Is(err))
}

func TestARefusedKeyWorksByEitherRemedy(t *testing.T) {
	require.ElementsMatch(t, unsafeKeys(configKeys), slices.Collect(maps.Keys(refusedKeys)))
	for key, each := range refusedKeys {
		t.Run(key, func(t *testing.T) {
			inEmptyFolder(t)
			outside := t.TempDir()
			works := func(flags Flags) {
				t.Helper()
				c, err := Load(flags)
				require.NoError(t, err)
				assert.Equal(t, strings.ReplaceAll(each.want, "OUTSIDE", outside), each.value(c))
			}
			save(t, DefaultFile, "\n"+strings.ReplaceAll(each.text, "OUTSIDE", "../"+filepath.Base(outside)))
			requireRefused(t, "hookcanary.yaml:2: "+strings.NewReplacer("drills", "drills.a", "repositories", "repositories[0]").Replace(key))
			requireRefused(t, userFile())
			works(Flags{Config: DefaultFile})
			works(Flags{Operator: true})

			save(t, userFile(), strings.ReplaceAll(each.text, "OUTSIDE", "../../"+filepath.Base(outside)))
			save(t, DefaultFile, "guard: {name: mine}\nprofiles: [own.yaml]\nsandbox: {concurrency: 1}")
			works(Flags{})
		})
	}
}

func TestARefusedKeyOfAProfileWorksByEitherRemedy(t *testing.T) {
	keys := map[string]string{
		"wire": "wire: vendor", "login.as": "login: {as: X}", "modelVar": "modelVar: X", "login.var": "login: {var: X}", "login.files": "login: {files: .ssh/id_rsa}",
	}
	require.ElementsMatch(t, unsafeKeys(profileKeys), slices.Collect(maps.Keys(keys)))
	for key, text := range keys {
		for prefix, layer := range map[string]string{"": "%s", "live.": "live: {%s}", "modes.m.": "modes: {m: {%s}}"} {
			inEmptyFolder(t)
			file, err := filepath.Abs(save(t, "p.yaml", "name: claude\n"+fmt.Sprintf(layer, text)))
			require.NoError(t, err)
			applies := func(flags Flags) {
				c, err := Load(flags)
				require.NoError(t, err)
				catalog, err := c.Catalog()
				require.NoError(t, err)
				p := catalog["claude"].In("m", true)
				assert.True(t, p.Wire == profile.VendorWire || p.ModelVar == "X" || p.Login.Var == "X" || p.Login.As == "X" || len(p.Login.Files) == 1, prefix+key)
			}
			save(t, DefaultFile, "profiles: [p.yaml]")
			requireRefused(t, "p.yaml:2: "+prefix+key)
			applies(Flags{Config: DefaultFile})
			save(t, userFile(), "profiles: ["+file+"]")
			save(t, DefaultFile, "clis: claude")
			applies(Flags{})
		}
	}
}

func TestAKeyIsRefusedHoweverItIsWritten(t *testing.T) {
	inEmptyFolder(t)
	outside := t.TempDir()
	t.Setenv("CANARY_WORK", "work")
	require.NoError(t, os.Mkdir("inside", 0o700))
	for link, target := range map[string]string{"out": outside, "dangling": "/no/such/folder", "chain": "out", "meta": ".git", "in": "inside"} {
		require.NoError(t, os.Symlink(target, link))
	}
	for text, want := range map[string]string{
		"\ufeffTEMPORAL:\r\n  \"Binary\": x\r\n":            "hookcanary.yaml:2: temporal.binary: it would run a program",
		"guard: {env: &a {binary: x}}\ntemporal: *a":        "temporal.binary",
		"guard: {env: &a {registry: x}}\nsandbox: {<<: *a}": "sandbox.registry",
		"sandbox: {registry: ''}":                           "sandbox.registry",
		"guard: {home: ~/x}":                                "guard.home: ~/x is outside the folder",
		"guard: {home: inside/../..}":                       "is outside the folder",
		"guard: {home: out}":                                "guard.home: out leads out of the folder through a link, to ",
		"guard: {plugins: [in, chain/deeper]}":              "guard.plugins[1]: chain/deeper leads out",
		"guard: {dir: dangling}":                            "through a link, to /no/such/folder",
		"guard: {home: meta}":                               "leads to .git, which can hold credentials",
		"guard: {managed: {claude: secrets.env}}":           "guard.managed.claude: secrets.env leads to",
		"guard: {home: work/runs}":                          "leads to work/runs",
	} {
		save(t, DefaultFile, text)
		requireRefused(t, want)
	}
	save(t, DefaultFile, "model: scripted\nwork:\nguard: {project: ., home: in, plugins: [not/yet]}\ndocs: {translate: {validate: make, dir: ../docs}}")
	_, err := Load(Flags{})
	assert.NoError(t, err)
}

func TestAFoundFileMustBeAFileOfItsFolder(t *testing.T) {
	inEmptyFolder(t)
	require.NoError(t, os.Symlink(save(t, filepath.Join(t.TempDir(), "other.yaml"), "clis: pi"), DefaultFile))
	requireRefused(t, "hookcanary.yaml leads out of the folder through a link")
	_, err := Load(Flags{Config: DefaultFile})
	require.NoError(t, err)

	require.NoError(t, os.Remove(DefaultFile))
	require.NoError(t, syscall.Mkfifo(DefaultFile, 0o600))
	for _, flags := range []Flags{{}, {Config: DefaultFile}, {Config: "/dev/zero"}, {EnvFile: DefaultFile}} {
		_, err := Load(flags)
		assert.ErrorContains(t, err, "a pipe, a socket or a device")
		assert.True(t, usage.Is(err))
	}
}

func TestAMistakeInThePerUserFileHasItsLine(t *testing.T) {
	inEmptyFolder(t)
	save(t, DefaultFile, "clis: pi")
	save(t, userFile(), "\nkeepDays: -1")
	_, err := Load(Flags{})
	assert.ErrorContains(t, err, userFile()+":2: keepDays")
}

func TestAFoundFileMayListItsOwnFoldersButNoURL(t *testing.T) {
	inEmptyFolder(t)
	for _, address := range []string{"https://example.com/a.git", " git@example.com:a/b", "file:///src/a"} {
		save(t, DefaultFile, "repositories: [apps/shop, '"+address+"']")
		requireRefused(t, "repositories[1]: it would have git fetch")
	}
	save(t, DefaultFile, "Repositories: apps/shop")
	c, err := Load(Flags{})
	require.NoError(t, err)
	assert.Equal(t, []Repository{{Folder: "apps/shop"}}, c.Repositories)
}

func TestAMistakeInRepositoriesNamesItsLine(t *testing.T) {
	inEmptyFolder(t)
	for item, want := range map[string]string{
		"{ref: main}": "give a folder", "{git: a, github: b}": "give a folder", "{folder: a, ref: main}": "a ref needs git",
		"{github: acme/api}": "organisation's name", "https://me:hunter2@example.com/a": "CANARY_GIT_TOKEN", "''": "give a folder",
	} {
		save(t, DefaultFile, "repositories:\n  - "+item)
		_, err := Load(Flags{Config: DefaultFile})
		require.ErrorContains(t, err, "hookcanary.yaml:2: repositories[0]: ", item)
		assert.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
