package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/image"
)

const commitTimeout = 30 * time.Minute

// Commit saves the container's files, without those of its mounts, as an image that belongs to the container's run.
// It is how work moves to another network.
func (c *Container) Commit(ctx context.Context) (string, error) {
	// The engine finishes a commit whose caller has gone, and that could be after the run's sweep.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitTimeout)
	defer cancel()
	// The image takes the container's labels.
	saved, err := c.engine.docker.ContainerCommit(ctx, c.name, container.CommitOptions{Pause: true})
	if err != nil {
		return "", fmt.Errorf("saving the sandbox's files: %w", err)
	}
	return saved.ID, nil
}

// RemoveCommit deletes an image that Commit made, even when ctx is done. Those made from it must go first.
func (e *Engine) RemoveCommit(ctx context.Context, id string) error {
	ctx, cancel := detached(ctx)
	defer cancel()
	// Pruning parents could take a sandbox image that has lost its tag.
	if _, err := e.docker.ImageRemove(ctx, id, image.RemoveOptions{}); !errdefs.IsNotFound(err) {
		return err
	}
	return nil
}

func (e *Engine) sweepCommits(ctx context.Context, ended func(run string) bool) error {
	left, err := e.docker.ImageList(ctx, image.ListOptions{All: true, Filters: e.owned()})
	if err != nil {
		return err
	}
	left = slices.DeleteFunc(left, func(i image.Summary) bool {
		run, ok := i.Labels[labelRun]
		return !ok || !ended(run)
	})
	// A parent can go only after its children, so this goes round for as long as that helps.
	for before := 0; len(left) != before; {
		before, err = len(left), nil
		left = slices.DeleteFunc(left, func(i image.Summary) bool {
			removal := e.RemoveCommit(ctx, i.ID)
			err = errors.Join(err, removal)
			return removal == nil
		})
	}
	return err
}
