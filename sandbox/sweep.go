package sandbox

import (
	"context"
	"errors"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/volume"
)

// Sweep removes this owner's containers, commits, volumes and half-filled cache entries of the runs for which ended is true.
func (e *Engine) Sweep(ctx context.Context, ended func(run string) bool) error {
	containers, err := e.docker.ContainerList(ctx, container.ListOptions{All: true, Filters: e.owned()})
	if err != nil {
		return err
	}
	var failures []error
	for _, c := range containers {
		if run, ok := c.Labels[labelRun]; ok && ended(run) {
			failures = append(failures, e.removeContainer(ctx, c.ID))
		}
	}
	failures = append(failures, e.sweepCommits(ctx, ended))
	volumes, err := e.docker.VolumeList(ctx, volume.ListOptions{Filters: e.owned()})
	if err != nil {
		return err
	}
	sealed, err := e.sealed(ctx)
	if err != nil {
		return err
	}
	for _, v := range volumes.Volumes {
		run := v.Labels[labelRun] + v.Labels[labelBuilder]
		if run == "" || sealed[v.Name] || !ended(run) {
			continue
		}
		// Its run may have sealed it and ended since the list was made.
		if cached, _, err := e.lookUp(ctx, v.Labels[labelCache]); err != nil || cached.Volume == v.Name {
			failures = append(failures, err)
			continue
		}
		failures = append(failures, e.removeVolume(ctx, v.Name))
	}
	return errors.Join(failures...)
}
