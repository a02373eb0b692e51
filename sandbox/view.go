package sandbox

import (
	"context"
	"fmt"
	"path"

	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/api/types/volume"
)

// View shows a folder of a volume at a path, without copying it. The container can change what it sees there. Its changes go with
// it, and reach neither the volume nor another container.
//
// It is an overlay mount that the engine makes, so a container fails to start on an engine whose storage cannot hold one. The
// container should also mount the volume, or nothing keeps that from being removed under it.
type View struct {
	Volume, Folder, Path string
}

// createViews makes three volumes for each view: one that takes the changes, one for the kernel's own use, and the overlay.
func (c *Container) createViews(ctx context.Context, views []View, labels map[string]string) (mounts []mount.Mount, err error) {
	create := func(options map[string]string) (made volume.Volume) {
		if err == nil {
			c.volumes = append(c.volumes, fmt.Sprint(c.name, "-view", len(c.volumes)))
			made, err = c.engine.docker.VolumeCreate(ctx, volume.CreateOptions{Name: c.volumes[len(c.volumes)-1], Labels: labels, DriverOpts: options})
		}
		return made
	}
	for _, view := range views {
		lower, missing := c.engine.docker.VolumeInspect(ctx, view.Volume)
		if missing != nil {
			return nil, missing
		}
		folders := fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s", path.Join(lower.Mountpoint, view.Folder), create(nil).Mountpoint, create(nil).Mountpoint)
		overlay := create(map[string]string{"type": "overlay", "device": "overlay", "o": folders})
		mounts = append(mounts, mount.Mount{Type: mount.TypeVolume, Source: overlay.Name, Target: view.Path, VolumeOptions: &mount.VolumeOptions{NoCopy: true}})
	}
	return mounts, err
}
