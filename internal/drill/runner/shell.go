package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/install"
	"github.com/hookcanary/hookcanary/internal/drill"
	"github.com/hookcanary/hookcanary/internal/drill/judge"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/sandbox"
)

const shellLifetime = 24 * time.Hour

// Shell describes a person's shell in a drill's sandbox.
type Shell struct {
	// Steps is the number of steps to run first.
	Steps         int
	Root, Network bool
	// Publish carries each listener's connections to a port in the sandbox.
	Publish map[net.Listener]int
	// Attach is called when the sandbox is ready, with the cells of the steps that ran. It gives the shell's streams.
	Attach func(steps []result.Probe) (Console, error)
}

// Console is the streams of a shell.
type Console struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Sizes is nil unless it is a terminal.
	Sizes <-chan sandbox.Size
}

// OpenShell runs a shell to its end, removes the sandbox, and returns the shell's exit code.
func OpenShell(ctx context.Context, host *install.Installer, task drill.Task, shell Shell) (code int, err error) {
	release, err := host.Work.Hold(task.ID)
	if err != nil {
		return 0, err
	}
	task.Deadline = shellLifetime
	r := newRunner(host, task, 1)
	r.root = r.root || shell.Root
	defer func() {
		r.close(ctx)
		release()
		err = errors.Join(err, host.Sweep(context.WithoutCancel(ctx), func(run string) bool { return run == task.ID }))
	}()
	if err := r.steps(ctx, shell.Steps); err != nil {
		return 0, err
	}
	// The shell has a network if it asks for one, or if the drill gives one to every step.
	wanted := r.now
	wanted.network = drill.Offline
	if shell.Network || task.File.Network {
		wanted.network = drill.ForSteps
	}
	for _, s := range r.services {
		if s.wanted && shell.Network && r.now.network != drill.ForSteps {
			return 0, usage.Errorf("--network needs a new container, which %s would not survive; give the drill network: true", s.name)
		} else if s.wanted {
			wanted = r.now
		}
	}
	if err := r.enter(ctx, wanted); err != nil {
		return 0, err
	}
	for listener, port := range shell.Publish {
		go r.box.Publish(ctx, listener, port)
	}
	console, err := shell.Attach(judge.Row(task, r.done).Probes[:len(r.done)])
	if err != nil {
		return 0, err
	}
	spec := r.spec(drill.Program{Root: shell.Root}, nil)
	code, err = r.box.Exec(ctx, sandbox.Exec{
		Argv: []string{"bash"}, Env: command.Merge(spec.Env, r.online), Dir: spec.Dir, User: spec.User,
		TTY: console.Sizes != nil, Sizes: console.Sizes, Stdin: console.Stdin, Stdout: console.Stdout, Stderr: console.Stderr,
	})
	if err != nil {
		err = fmt.Errorf("the shell: %w", err)
	}
	return code, err
}
