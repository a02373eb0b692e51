package sandbox

import (
	"cmp"
	"context"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"
)

// Exec describes one process in a container. Its arguments pass as a vector, through no shell.
type Exec struct {
	Argv []string
	Env  map[string]string
	// Dir defaults to the image's, and User to the unprivileged sandbox user.
	Dir, User string
	// TTY gives the process a terminal, whose output all goes to Stdout.
	TTY bool
	// Sizes, if set, gives the terminal's size and each change of it.
	Sizes <-chan Size
	// A nil Stdin is empty, and output to a nil writer is dropped.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Exec runs a process to its end and returns its exit code. When ctx ends first, the process may still be running.
func (c *Container) Exec(ctx context.Context, spec Exec) (int, error) {
	docker := c.engine.docker
	options := container.ExecOptions{
		Cmd: spec.Argv, WorkingDir: spec.Dir, User: cmp.Or(spec.User, "1000:1000"), Tty: spec.TTY,
		AttachStdin: spec.Stdin != nil, AttachStdout: true, AttachStderr: true,
	}
	if spec.TTY {
		options.ConsoleSize = &[2]uint{TerminalHeight, TerminalWidth}
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Env)) {
		options.Env = append(options.Env, name+"="+spec.Env[name])
	}
	created, err := docker.ContainerExecCreate(ctx, c.name, options)
	if err != nil {
		return 0, err
	}
	stream, err := docker.ContainerExecAttach(ctx, created.ID, container.ExecAttachOptions{Tty: spec.TTY})
	if err != nil {
		return 0, err
	}
	defer stream.Close()
	defer context.AfterFunc(ctx, stream.Close)()
	if spec.Stdin != nil {
		go func() {
			_, _ = io.Copy(stream.Conn, spec.Stdin)
			if !spec.TTY {
				_ = stream.CloseWrite()
			}
		}()
	}
	stdout, stderr := cmp.Or(spec.Stdout, io.Discard), cmp.Or(spec.Stderr, io.Discard)
	if spec.TTY {
		// An older engine ignores ConsoleSize, and full-screen programs draw nothing in 0 by 0. A process that has ended needs no size.
		_ = docker.ContainerExecResize(ctx, created.ID, container.ResizeOptions{Height: TerminalHeight, Width: TerminalWidth})
		defer c.followSizes(ctx, created.ID, spec.Sizes)()
		_, err = io.Copy(stdout, stream.Reader)
	} else {
		_, err = stdcopy.StdCopy(stdout, stderr, stream.Reader)
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return 0, err
	}
	for {
		state, err := docker.ContainerExecInspect(ctx, created.ID)
		if err != nil || !state.Running {
			return state.ExitCode, err
		}
		time.Sleep(10 * time.Millisecond)
	}
}
