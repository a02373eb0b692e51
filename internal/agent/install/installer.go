// Package install puts CLIs and guards into cached volumes. Its containers are the only ones with a network.
package install

import (
	"cmp"
	"context"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
	"github.com/hookcanary/hookcanary/sandbox"
)

const (
	// DefaultTimeout limits one try at an install or a build.
	DefaultTimeout = 15 * time.Minute
	// A volume whose key starts with this serves one run.
	oncePrefix = "once-"
)

// Installer installs on one engine, with one machine's settings.
type Installer struct {
	Engine   *sandbox.Engine
	Settings Settings
	Work     workdir.Dir

	slots *sandbox.Limit
	// turns holds a semaphore for each cache key, so that one of those who want it makes it and the rest wait.
	turns sync.Map
	// filling counts the installs under a budget that are under way.
	filling atomic.Int64
	inUse   claims
	// grown is set once a volume has been filled, and tidied is the time of the last Tidy, in seconds.
	grown  atomic.Bool
	tidied atomic.Int64
	// manifests are those of the base of a snapshot that was read last.
	manifests atomic.Pointer[baseManifests]
}

// New returns an installer.
func New(engine *sandbox.Engine, settings Settings, work workdir.Dir) *Installer {
	return &Installer{Engine: engine, Settings: settings, Work: work, slots: engine.NewLimit(2)}
}

// Order says for whom something is installed.
type Order struct {
	Run string
	// Image is a sandbox image's ID.
	Image string
	// Folder receives the records of the commands, if any have to run.
	Folder  string
	Timeout time.Duration
	// Budget, if set, is the number of bytes that the CLIs which are installed with one may take together.
	Budget int64
}

func (in *Installer) turn(ctx context.Context, key string) (release func(), err error) {
	stored, _ := in.turns.LoadOrStore(key, semaphore.NewWeighted(1))
	turn := stored.(*semaphore.Weighted)
	return func() { turn.Release(1) }, turn.Acquire(ctx, 1)
}

// step runs one command of an install, and records it in a folder of this name.
type step func(name string, spec command.Spec) (command.Result, error)

// cached returns the volume for key. If there is none, fill makes it in a container that has it at path.
func (in *Installer) cached(ctx context.Context, order Order, key, path string, fill func(*sandbox.Container, step) (string, error)) (sandbox.Cached, error) {
	release, err := in.turn(ctx, key)
	if err != nil {
		return sandbox.Cached{}, err
	}
	defer release()
	timeout := cmp.Or(order.Timeout, DefaultTimeout)
	in.inUse.add(order.Run, key)
	var size int64
	cached, err := in.Engine.Cache(ctx, order.Run, key, func(volume string) (string, error) {
		if err := in.slots.Acquire(ctx, 1); err != nil {
			return "", err
		}
		defer in.slots.Release(1)
		box, env, err := in.Online(ctx, sandbox.Spec{
			Run: order.Run, Image: order.Image, Lifetime: 3 * timeout, Mounts: []sandbox.Mount{{Volume: volume, Path: path, Writable: true}},
		})
		if err != nil {
			return "", err
		}
		defer box.Remove(ctx)
		defer func() { size = sizeOf(ctx, box, path) }()
		return fill(box, func(name string, spec command.Spec) (command.Result, error) {
			spec.Hidden, spec.Timeout = command.Merge(env, spec.Hidden), timeout
			if name != "" {
				if spec.Folder, err = workdir.NextFolder(order.Folder, name); err != nil {
					return command.Result{}, err
				}
			}
			return command.Succeed(ctx, box, spec)
		})
	})
	if err != nil || strings.HasPrefix(key, oncePrefix) {
		return cached, err
	}
	return cached, in.markUsed(key, size)
}

// Prune removes this work dir's cached installs that it has not used since a time.
func (in *Installer) Prune(ctx context.Context, since time.Time) error {
	return in.Engine.Evict(ctx, func(c sandbox.Cached) bool {
		used, err := os.Stat(in.Work.Cache("used", c.Key))
		return c.Created.Before(since) && (err != nil || used.ModTime().Before(since))
	})
}

// Sweep removes all that the runs for which ended is true have left on the engine.
// It spares a run that a living process holds.
func (in *Installer) Sweep(ctx context.Context, over func(run string) bool) error {
	ended := func(run string) bool { return over(run) && !in.Work.Held(run) }
	in.inUse.release(ended)
	if err := in.Engine.Sweep(ctx, ended); err != nil {
		return err
	}
	return in.Engine.Evict(ctx, func(c sandbox.Cached) bool {
		rest, once := strings.CutPrefix(c.Key, oncePrefix)
		_, run, _ := strings.Cut(rest, "-")
		return once && ended(run)
	})
}
