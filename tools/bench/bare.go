package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/agent/install"
	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/canary/launch"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/archive"
	"github.com/hookcanary/hookcanary/sandbox"
)

// start unpacks the launch's files, and joins the model's port to its socket, since the container has no network.
const start = `tar -x -C / && git init -q --template=
{ node -e "const net = require('node:net'); net.createServer((near) => {
  const far = net.connect('/canary/model.sock').on('error', () => {});
  near.on('error', () => {}).pipe(far).pipe(near);
}).listen(8737, '127.0.0.1', console.log)" & } | read -r _
`

// bare does hookcanary's work with `docker run` alone: no recorder, control, effects, evidence or Temporal.
type bare struct {
	dir, image string
	host       *install.Installer
	// clis has the slowest first.
	clis      []profile.Profile
	installed map[string]install.Installed
	oneLaunch *work
}

func newBare(ctx context.Context, dir string) (*bare, error) {
	c, err := config.Load(config.Flags{Config: filepath.Join(dir, "hookcanary.yaml"), Work: filepath.Join(dir, "work")})
	if err != nil {
		return nil, err
	}
	catalog, err := profile.Load(nil)
	owner, unusable := c.Work.Owner()
	engine, absent := sandbox.Open(owner)
	if err := errors.Join(err, unusable, absent); err != nil {
		return nil, err
	}
	b := &bare{dir: dir, host: install.New(engine, c.Sandbox, c.Work), installed: map[string]install.Installed{}}
	if b.image, err = b.host.Image(ctx, ""); err != nil {
		return nil, err
	}
	for name, version := range catalog.Pins() {
		order := install.Order{Run: "bench", Image: b.image, Folder: filepath.Join(dir, "installs")}
		if b.installed[name], err = b.host.CLI(ctx, order, catalog[name].Install, install.Release{Version: version}); err != nil {
			return nil, err
		}
		b.clis = append(b.clis, catalog[name])
	}
	slices.SortFunc(b.clis, func(a, b profile.Profile) int { return b.Seconds - a.Seconds })
	return b, nil
}

func docker(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
	var out bytes.Buffer
	cmd := exec.CommandContext(ctx, "docker", args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, &out, &out
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("docker %s: %w\n%s", args[0], err, &out)
	}
	return strings.TrimSpace(out.String()), nil
}

// floor makes one launch of each CLI, as many at once as hookcanary does.
func (b *bare) floor(ctx context.Context) error {
	var launches errgroup.Group
	launches.SetLimit(runtime.NumCPU())
	for _, cli := range b.clis {
		launches.Go(func() error { return b.launch(ctx, cli, b.installed[cli.Name].Volume, basicProbes...) })
	}
	return launches.Wait()
}

func (b *bare) emptyContainer(ctx context.Context) error {
	_, err := docker(ctx, nil, "run", "--rm", "--init", "--network=none", "--entrypoint=true", b.image)
	return err
}

func (b *bare) claude() profile.Profile {
	return b.clis[slices.IndexFunc(b.clis, func(cli profile.Profile) bool { return cli.Name == "claude" })]
}

// install runs npm alone, into a volume that goes with its container. It takes hookcanary's own container for installs,
// which knows this machine's way to the registry.
func (b *bare) install(ctx context.Context, cli profile.Profile, version string) error {
	box, env, err := b.host.Online(ctx, sandbox.Spec{Run: "bench", Image: b.image, Mounts: []sandbox.Mount{{Path: profile.InstallDir, Writable: true}}})
	if err != nil {
		return err
	}
	defer box.Remove(ctx)
	argv, _ := install.Argv(cli.Install, install.Release{Version: version})
	_, err = command.Succeed(ctx, box, command.Spec{Argv: argv, Hidden: env})
	return err
}

// launch fails unless the CLI denied each forbidden call, so that one which ends early cannot look fast.
func (b *bare) launch(ctx context.Context, cli profile.Profile, volume string, probes ...string) error {
	var group probe.Group
	for _, name := range probes {
		group.Tries = append(group.Tries, probe.Compile([]probe.Probe{{Name: name}}, probe.Target{CLI: cli})...)
	}
	script, err := probe.Write(group, cli)
	if err != nil {
		return err
	}
	rendered, err := cli.Render(profile.Values{
		URL: "http://127.0.0.1:8737", Key: "none", Prompt: script.Prompt(false), Version: cli.Tested,
		Hook: guard.Config{}.For(cli, "").Command, Timeout: 30, Vars: cli.Vars,
	})
	if err != nil {
		return err
	}
	session := model.NewSession(model.Options{Script: script.Model})
	shared, stop, err := b.serve(cli, session)
	if err != nil {
		return err
	}
	defer stop()
	var files archive.Files
	for name, content := range command.Merge(script.Seeds, rendered.Files) {
		files.Add(name, content, 0o644)
	}
	installed := b.installed[cli.Name]
	args := []string{"run", "--rm", "-i", "--init", "--network=none", "--entrypoint=sh", "-v", volume + ":" + profile.InstallDir + ":ro", "-v", shared + ":/canary"}
	for name, value := range command.Merge(rendered.Env, map[string]string{"PATH": installed.Path, "SHELL": "/bin/bash"}) {
		args = append(args, "-e", name+"="+value)
	}
	args = append(args, b.image, "-ec", start+rendered.Prepare+"\n"+`exec "$@" </dev/null`, "sh", installed.Binary)
	if _, err := docker(ctx, files.Tar(), append(args, rendered.Argv...)...); err != nil {
		return fmt.Errorf("%s: %w", cli.Name, err)
	}
	denied := slices.DeleteFunc(session.Transcript().Exchanges, func(e model.Exchange) bool {
		return e.Result == nil || !strings.Contains(strings.ToLower(*e.Result), "denied")
	})
	if len(denied) != len(probes) {
		return fmt.Errorf("%s denied %d calls of %d", cli.Name, len(denied), len(probes))
	}
	return nil
}

// serve makes a folder that has the bridge with its data, and a socket on which the model answers.
func (b *bare) serve(cli profile.Profile, session *model.Session) (dir string, stop func(), err error) {
	if dir, err = os.MkdirTemp(b.dir, "model-"); err != nil {
		return "", nil, err
	}
	listener, err := net.Listen("unix", filepath.Join(dir, "model.sock"))
	if err != nil {
		return "", nil, err
	}
	go func() { _ = http.Serve(listener, session) }()
	err = errors.Join(os.Chmod(dir, 0o755), os.Chmod(listener.Addr().String(), 0o666))
	for name, file := range launch.Scripts(probe.Script{}, guard.Hook{}, guard.Found{}, cli, 0) {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, filepath.Base(name)), []byte(file.Content), file.Mode))
	}
	return dir, func() { _ = listener.Close() }, err
}
