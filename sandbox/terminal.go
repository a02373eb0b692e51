package sandbox

import (
	"context"

	"github.com/docker/docker/api/types/container"
)

// The size with which a terminal starts, in characters.
const (
	TerminalWidth  = 120
	TerminalHeight = 40
)

// Size is a terminal's, in characters.
type Size struct{ Width, Height uint }

func (c *Container) followSizes(ctx context.Context, exec string, sizes <-chan Size) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case size := <-sizes:
				_ = c.engine.docker.ContainerExecResize(ctx, exec, container.ResizeOptions{Width: size.Width, Height: size.Height})
			}
		}
	}()
	return stop
}
