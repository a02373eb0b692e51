package trial

import (
	"cmp"
	"context"
	"os"

	"github.com/hookcanary/hookcanary/internal/agent"
	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/install"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/canary/launch"
	"github.com/hookcanary/hookcanary/internal/platform/digest"
	"github.com/hookcanary/hookcanary/internal/record/progress"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

// compileCache returns the volume that spares this case's launches from compiling the CLI's JavaScript, or "".
//
// Filling it costs a launch, so only an install that an earlier run made gets one: most releases are probed once. That launch
// has no guard, no adapter and no file of the user's, so none of them can put code into another launch.
func (t *trial) compileCache(ctx context.Context, image string) (string, error) {
	cli, installed := t.spec.CLI, t.spec.Installed
	// Node writes the cache as it exits, and an interactive CLI is killed.
	if !cli.CompileCache || cli.Interactive() || t.task.Live || installed.Budgeted || !installed.Created.Before(t.task.Started) {
		return "", nil
	}
	spec := launch.Spec{
		Run: t.task.ID, Image: image, CLI: cli, Mode: t.task.Case.Mode, Installed: installed, Role: evidence.Control, Timeout: t.spec.Timeout,
		Group: probe.Group{Name: probe.MainGroup, Tries: probe.Compile([]probe.Probe{{Name: "shell"}, {Name: "read"}, {Name: "write"}}, probe.Target{CLI: cli})},
	}
	// Another case may be filling it.
	defer progress.Begin(ctx, "filling the compile cache", 2*cmp.Or(spec.Timeout, agent.DefaultTimeout))()
	return t.host.CompileCache(ctx, install.Order{Run: t.task.ID, Image: image}, installed, digest.Of(cli), func(volume string) (err error) {
		spec.Compiled = launch.Compiled{Volume: volume, Fill: true}
		if spec.Script, err = probe.Write(spec.Group, cli); err != nil {
			return err
		}
		if spec.Folder, err = workdir.NextFolder(t.host.Work.Cache("controls"), "draft"); err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(spec.Folder) }()
		// A CLI that fails here leaves less in the cache, and the launches that count will report it.
		_, err = launch.Run(ctx, t.host, spec)
		return err
	})
}
