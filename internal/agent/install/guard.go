package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/platform/digest"
	"github.com/hookcanary/hookcanary/internal/platform/snapshot"
	"github.com/hookcanary/hookcanary/internal/record/progress"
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

// GuardFiles are a guard's files as a launch gets them: those in a volume, and then the changes since that was filled.
type GuardFiles struct {
	// Volume is empty if there are no files, or if they are so few that the changes are all of them.
	Volume  string
	Changes snapshot.Layers
}

// Guard returns the files of a pinned guard, which it builds once per content, build command, Built and image. A repository
// with no build has only the base of its snapshot in the volume, so an edit does not fill another.
func (in *Installer) Guard(ctx context.Context, order Order, spec guard.Spec) (files GuardFiles, err error) {
	if !spec.HasSource() {
		return files, nil
	}
	stored, series := spec.Snapshot, ""
	if stored != "" {
		// Another work dir could supersede a volume that it shared with this one.
		series = digest.Of([]string{in.Engine.Owner(), spec.SeriesName(), order.Image})[:20]
	}
	if spec.AsCommitted() && spec.Build == "" {
		if files.Changes, err = in.layers(ctx, order, spec); err != nil || files.Changes.Base == "" {
			return files, err
		}
		stored = files.Changes.Base
	}
	name, _ := spec.Package()
	build := fmt.Sprint(BuildScript(spec), spec.Packages, spec.Built.UnixNano())
	key := "guard-" + digest.Of([]string{order.Image, series, stored, name, in.origin(profile.Install{NPM: name}), spec.Version, build})[:20]
	if order.Image, err = in.WithPackages(ctx, order.Image, spec.Packages); err != nil {
		return files, err
	}
	cached, err := in.cached(ctx, order, key, guard.Dir, func(_ *sandbox.Container, run step) (string, error) {
		var err error
		if name == "" {
			err = in.copySnapshot(ctx, order, run, spec, stored)
		} else {
			argv, env := GuardArgv(spec)
			_, err = run("install", command.Spec{Argv: argv, Env: env, Dir: guard.Dir})
			err = in.explain(ctx, order, err, profile.Install{NPM: name}, spec.Version)
		}
		if script := BuildScript(spec); err == nil && script != "" {
			_, err = run("build", command.Spec{Argv: command.Script(script), Dir: guard.Dir})
		}
		return series, err
	})
	files.Volume = cached.Volume
	return files, err
}

// OfflineEnv makes uv and npm use what a build has fetched. Without a network they would otherwise try for a minute.
var OfflineEnv = map[string]string{
	"UV_CACHE_DIR": guard.Dir + "/.uv", "UV_OFFLINE": "1", "UV_LINK_MODE": "copy", "npm_config_cache": guard.Dir + "/.npm", "npm_config_offline": "true",
}

const (
	// GitInit makes the repository that a project is in a sandbox. Its index goes by sizes and times alone, and so stays valid in a
	// copy. It ignores what a launch adds: a stand-in that is set aside while a hook runs, and a folder that stands for a Windows drive.
	GitInit = "git init --quiet --template= --initial-branch=main\nmkdir .git/info; printf '%s\\n' .canary-aside '?:' >.git/info/exclude\n" +
		`printf '[core]\ncheckStat = minimal\ntrustctime = false\nfsync = none\nlooseCompression = 0\n[gc]\nauto = 0\n' >>.git/config`
	// gitAddAll is `git add` on all cores. One process makes the index. The others store the files, each batch in one uncompressed
	// pack, and with an index that is thrown away. git slows down with the square of a batch's size. Meanwhile the disk takes
	// the files, which the container's removal would otherwise wait for.
	gitAddAll = `sync -f . &
git ls-files -z --others >.git/batch.all
xargs -0 -r -n 2000 -P "$(nproc)" sh -c 'GIT_INDEX_FILE=.git/batch.$$ git -c core.bigFileThreshold=1 -c pack.compression=0 update-index --add -- "$@"' sh <.git/batch.all &
git update-index -z --add --info-only --stdin <.git/batch.all
wait $!
rm .git/batch.*`
	// GitCommit makes the index the repository's only commit. Unlike `git commit`, it looks at no file.
	GitCommit = `git update-ref HEAD "$(git -c user.name=canary -c user.email=canary@example.invalid commit-tree -m 'As committed' "$(git write-tree)")"`
)

// BuildScript is the shell that runs in /guard once the guard's files are there. A project becomes a git repository
// with one commit, and is built at the path that it has in a launch, since a Python environment cannot be moved.
func BuildScript(spec guard.Spec) string {
	if !spec.AsCommitted() {
		return spec.Build
	}
	lines := []string{
		"export UV_CACHE_DIR=" + OfflineEnv["UV_CACHE_DIR"] + " npm_config_cache=" + OfflineEnv["npm_config_cache"],
		"mkdir -p " + guard.ProjectFolder, "cd " + guard.ProjectFolder, GitInit,
		gitAddAll, GitCommit,
	}
	if project := guard.Dir + "/" + guard.ProjectFolder; spec.Build != "" {
		lines = append(lines, "cp -a . "+profile.Workspace, "cd "+profile.Workspace, "(", spec.Build, ")", "rm -rf "+project, "cp -a "+profile.Workspace+" "+project)
	}
	return strings.Join(lines, "\n")
}

// WithPackages returns the image in which a guard is built and launched: the sandbox image with the Debian packages.
// CLIs are installed in the plain image, so that a new package does not install them all again.
func (in *Installer) WithPackages(ctx context.Context, image string, packages []string) (string, error) {
	if len(packages) == 0 {
		return image, nil
	}
	release, err := in.turn(ctx, "packages "+image)
	if err != nil {
		return "", err
	}
	defer release()
	defer progress.Begin(ctx, "installing guard.packages", DefaultTimeout)()
	spec, err := in.imageSpec(image)
	if err != nil {
		return "", err
	}
	extended, err := in.Engine.Extend(ctx, spec, packages)
	if err != nil && strings.Contains(err.Error(), "E: ") && !strings.Contains(err.Error(), "Failed to fetch") {
		err = &result.Failure{Step: "guard.packages", Message: err.Error()}
	}
	return extended, err
}

// layers reads a guard's snapshot, and keeps its base until the run has ended.
func (in *Installer) layers(ctx context.Context, order Order, spec guard.Spec) (snapshot.Layers, error) {
	layers, err := guard.Snapshots(in.Work).Layers(spec.Snapshot)
	// Another host's worker makes the same snapshot from the same source, or has none.
	if errors.Is(err, fs.ErrNotExist) {
		if err := spec.Restore(ctx, in.Work); err != nil {
			return layers, err
		}
		layers, err = guard.Snapshots(in.Work).Layers(spec.Snapshot)
	}
	if err != nil {
		return layers, fmt.Errorf("this worker's copy of the guard differs from the run's: %w", err)
	}
	in.inUse.add(order.Run, layers.Base, spec.Snapshot)
	return layers, nil
}

// copySnapshot unpacks the guard's snapshot, or its base. tar does that several times faster than the engine.
func (in *Installer) copySnapshot(ctx context.Context, order Order, run step, spec guard.Spec, stored string) error {
	if _, err := in.layers(ctx, order, spec); err != nil {
		return err
	}
	tar, err := guard.Snapshots(in.Work).Open(stored)
	if err != nil {
		return err
	}
	defer func() { _ = tar.Close() }()
	_, err = run("", command.Spec{Argv: []string{"tar", "-x", "--blocking-factor=2048", "-C", "/"}, Stdin: tar})
	return err
}
