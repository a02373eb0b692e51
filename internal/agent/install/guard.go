package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/platform/digest"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/sandbox"
)

// Pin turns a guard's git ref or npm tag into exact content.
func (in *Installer) Pin(ctx context.Context, order Order, spec guard.Spec) (guard.Spec, error) {
	var err error
	switch {
	case spec.Git != "":
		spec.Snapshot, spec.Commit, err = guard.Fetch(ctx, in.Work, spec.Git, spec.Ref)
	case spec.NPM != "":
		name, version := spec.Package()
		var release Release
		release, err = in.Resolve(ctx, order, profile.Install{NPM: name}, version, result.Stable)
		spec.Version = release.Version
	}
	return spec, err
}

// GuardArgv is the command that installs a pinned guard from npm.
func GuardArgv(spec guard.Spec) (argv []string, env map[string]string) {
	name, _ := spec.Package()
	return append(npmInstall(name, spec.Version), "--prefix="+guard.Dir), npmEnv()
}

// Guard returns the volume that holds a pinned guard, which it builds once per content, build command and image.
// A guard with no files has none.
func (in *Installer) Guard(ctx context.Context, order Order, spec guard.Spec) (string, error) {
	if !spec.HasSource() {
		return "", nil
	}
	name, _ := spec.Package()
	key := "guard-" + digest.Of([]string{order.Image, spec.Snapshot, name, in.origin(name), spec.Version, spec.Build})[:20]
	cached, err := in.cached(ctx, order, key, guard.Dir, func(box *sandbox.Container, run step) (string, error) {
		var err error
		if name == "" {
			err = in.copySnapshot(ctx, box, spec)
		} else {
			argv, env := GuardArgv(spec)
			_, err = run("install", command.Spec{Argv: argv, Env: env, Dir: guard.Dir})
			err = in.explain(ctx, order, err, name, spec.Version)
		}
		if err == nil && spec.Build != "" {
			_, err = run("build", command.Spec{Argv: command.Script(spec.Build), Dir: guard.Dir})
		}
		return "", err
	})
	return cached.Volume, err
}

func (in *Installer) copySnapshot(ctx context.Context, box *sandbox.Container, spec guard.Spec) error {
	path := guard.SnapshotPath(in.Work, spec.Snapshot)
	// Another host's worker makes the same snapshot from the same source, or has none.
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if spec.Git != "" {
			_, _, err = guard.Fetch(ctx, in.Work, spec.Git, spec.Commit)
		} else {
			_, err = guard.Snapshot(in.Work, spec.Dir, spec.LeftOut...)
		}
		if err != nil {
			return err
		}
	}
	tar, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("this worker's copy of the guard differs from the run's: %w", err)
	}
	defer func() { _ = tar.Close() }()
	return box.CopyIn(ctx, "/", tar)
}
