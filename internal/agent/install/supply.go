package install

import (
	"cmp"
	"context"
	"embed"
	"os"
	"os/exec"
	"path"
	"regexp"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/tidwall/gjson"

	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/platform/archive"
	"github.com/hookcanary/hookcanary/internal/platform/digest"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
	"github.com/hookcanary/hookcanary/sandbox"
)

//go:embed fetch
var fetchScripts embed.FS

// goVersion is the Go that hooks get. It builds any module that asks for it or an older one.
const goVersion = "1.27.3"

func fetchScript(name string) string {
	text, _ := fetchScripts.ReadFile("fetch/" + name)
	return string(text)
}

// Supply is what a launch gets so that its hooks have a Need.
type Supply struct {
	Need
	// Package is a Debian package for the image. Otherwise there is a Mount.
	Package string
	Mount   sandbox.Mount
	// Bin goes on the PATH, and Setup is shell that runs at the workspace's root.
	Bin, Setup string
	// Hidden is not recorded, since it names this machine's mirror.
	Env, Hidden map[string]string
}

var packageManager = regexp.MustCompile(`^(pnpm|yarn|bun)@\d+\.\d+\.\d+`)

// recipe is the key of a need's volume, and the variables that its script takes.
func (in *Installer) recipe(order Order, m Manifests, need Need) (key string, env map[string]string) {
	manager := packageManager.FindString(gjson.Get(m[path.Join(need.Of, "package.json")].Content, "packageManager").Str)
	env = map[string]string{"FOLDER": need.Of, "PACKAGE_MANAGER": manager, "GO_VERSION": goVersion}
	sum := digest.Of([]string{order.Image, need.Kind, fetchScript(need.Kind + ".sh"), digest.Of(env), digest.Of(m.of(need)), in.configuredRegistry(), in.configuredIndex()})
	env["INTO"] = "/opt/fetched/" + need.Kind + "-" + sum[:8]
	return "fetched-" + sum[:20], env
}

// HasSupply reports whether Supply would need no network.
func (in *Installer) HasSupply(ctx context.Context, order Order, m Manifests, need Need) bool {
	key, _ := in.recipe(order, m, need)
	return need.Kind == debianPackage || in.Engine.Has(ctx, key)
}

// Supply fetches what a hook needs, once for each content of the manifests that declare it. The container has a network, and so
// gets only those manifests.
func (in *Installer) Supply(ctx context.Context, order Order, m Manifests, need Need) (Supply, error) {
	if need.Kind == debianPackage {
		return Supply{Need: need, Package: need.Of}, nil
	}
	key, env := in.recipe(order, m, need)
	into, script := env["INTO"], cmp.Or(fetchScript(need.Kind+".sh"), "manager "+need.Kind+` "$INTO"`)
	cached, err := in.cached(ctx, order, key, into, func(box *sandbox.Container, run step) (string, error) {
		// The first file gives the new volume to the sandbox's user.
		var files archive.Files
		files.Add(path.Join(into, "files", ".keep"), "", 0o644)
		for name, file := range m.of(need) {
			files.Add(path.Join(into, "files", name), file.Content, 0o644)
		}
		if err := box.CopyIn(ctx, "/", files.Tar()); err != nil {
			return "", err
		}
		ran, err := run("fetch-"+need.Kind, command.Spec{Argv: command.Script(fetchScript("managers.sh") + script), Env: env, Hidden: in.mirrors(), Dir: "/"})
		if need.Kind != scriptPackages {
			return "", err
		}
		return ran.Stdout, err
	})
	return supplyOf(need, sandbox.Mount{Volume: cached.Volume, Path: into}, cached.Note), err
}

// mirrors are the addresses from which Go and Pythons come.
func (in *Installer) mirrors() map[string]string {
	env := map[string]string{"GOPROXY": in.goProxy()}
	if mirror := cmp.Or(in.Settings.PythonMirror, os.Getenv("UV_PYTHON_INSTALL_MIRROR")); mirror != "" {
		env["UV_PYTHON_INSTALL_MIRROR"] = mirror
	}
	for name, address := range env {
		// A login never enters a container.
		secret.AddURL(address)
		env[name] = login.ReplaceAllString(address, "://")
	}
	return env
}

// goProxy is the configured Go module proxy, or else the one that this machine's Go uses. It is empty if there is neither.
func (in *Installer) goProxy() string {
	if proxy := cmp.Or(in.Settings.GoProxy, os.Getenv("GOPROXY")); proxy != "" {
		return proxy
	}
	ask := exec.Command("go", "env", "GOPROXY")
	// Otherwise a go.mod in the current folder could make Go download another version of itself.
	ask.Env = append(os.Environ(), "GOTOOLCHAIN=local")
	out, _ := ask.Output() // fetch/go.sh reports a missing proxy
	return strings.TrimSpace(string(out))
}

var login = regexp.MustCompile(`://[^/]*@`)

func supplyOf(need Need, mount sandbox.Mount, note string) Supply {
	s, into := Supply{Need: need, Mount: mount, Bin: mount.Path + "/bin"}, mount.Path
	switch need.Kind {
	case "pnpm":
		s.Env = map[string]string{"npm_config_manage_package_manager_versions": "false", "npm_config_verify_deps_before_run": "false"}
	case nodePackages:
		s.Setup = shellquote.Join("node", "-e", fetchScript("link.js"), into+"/files")
	case pythonPackages:
		venv := shellquote.Join(path.Join(need.Of, ".venv"))
		s.Bin, s.Setup = into+"/venv/bin", "[ -e "+venv+" ] || ln -s "+into+"/venv "+venv
		s.Env = map[string]string{"UV_NO_SYNC": "1", "UV_PYTHON_INSTALL_DIR": into + "/python"}
	case scriptPackages:
		s.Setup = "mkdir -p " + guard.Dir + "/.uv && cp -an " + into + "/cache/. " + guard.Dir + "/.uv"
		if s.Env = map[string]string{"UV_PYTHON_INSTALL_DIR": into + "/python"}; strings.TrimSpace(note) != "" {
			s.Hidden = map[string]string{"UV_DEFAULT_INDEX": strings.TrimSpace(note)}
		}
	case goToolchain:
		s.Env = map[string]string{"GOMODCACHE": into + "/modules", "GOPATH": profile.Home + "/go", "GOPROXY": "off", "GOTOOLCHAIN": "local", "GOFLAGS": "-buildvcs=false"}
	}
	return s
}
