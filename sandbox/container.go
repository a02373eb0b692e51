package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"
)

const (
	memoryLimit  = 4 << 30
	processLimit = 1024
	// idleUser runs the process that keeps a container alive. Commands run as another user, and so cannot end it.
	idleUser = "65534:65534"
)

// Spec describes a container. With only Run and Image set, it has no network and no capabilities.
type Spec struct {
	// Run is the ID of the run that the container belongs to.
	Run   string
	Image string
	// Network is a Docker network's name, or "default" for the engine's own. Empty means none.
	Network string
	Mounts  []Mount
	Views   []View
	// Hosts are lines for /etc/hosts, as in example.com:192.0.2.1.
	Hosts []string
	// Lifetime ends the container even if its owner is gone. Zero means an hour.
	Lifetime time.Duration
	// Grants are what the container may do beyond the least.
	Grants Grants
}

// Mount puts a volume at a path. With no Volume, it is a copy of what the image has there, which goes with
// the container and is in no commit.
type Mount struct {
	Volume, Path string
	Writable     bool
}

// Container is a started container that idles between commands.
type Container struct {
	engine *Engine
	name   string
	// volumes are those of its views, which go with it.
	volumes []string
}

// Start creates and starts a container. The caller removes it.
func (e *Engine) Start(ctx context.Context, spec Spec) (*Container, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	ctx, cancel := detached(ctx)
	defer cancel()
	lifetime := strconv.Itoa(int(cmp.Or(spec.Lifetime, time.Hour).Seconds()))
	config := &container.Config{
		Image: spec.Image, User: idleUser, Hostname: "sandbox", Entrypoint: []string{"sleep"}, Cmd: []string{lifetime},
		Labels: map[string]string{labelRun: spec.Run, labelOwner: e.owner},
	}
	host := &container.HostConfig{
		NetworkMode: container.NetworkMode(cmp.Or(spec.Network, "none")),
		ExtraHosts:  spec.Hosts,
		CapDrop:     []string{"ALL"},
		SecurityOpt: []string{"no-new-privileges"},
		Init:        new(true),
		LogConfig:   container.LogConfig{Type: "none"},
		Resources:   container.Resources{Memory: memoryLimit, PidsLimit: new(int64(processLimit))},
	}
	spec.Grants.apply(config, host)
	for _, m := range spec.Mounts {
		host.Mounts = append(host.Mounts, mount.Mount{Type: mount.TypeVolume, Source: m.Volume, Target: m.Path, ReadOnly: !m.Writable})
	}
	c := &Container{engine: e, name: "hookcanary-" + randomName()}
	views, err := c.createViews(ctx, spec.Views, config.Labels)
	if host.Mounts = append(host.Mounts, views...); err == nil {
		_, err = e.docker.ContainerCreate(ctx, config, host, nil, nil, c.name)
	}
	if err == nil {
		err = e.docker.ContainerStart(ctx, c.name, container.StartOptions{})
	}
	if err != nil {
		c.Remove(ctx)
		return nil, fmt.Errorf("starting a container: %w", err)
	}
	return c, nil
}

func randomName() string { return strings.ToLower(rand.Text()[:12]) }

// CopyIn unpacks a tar stream under dir, which must exist. Owners are those of the tar's headers. A link can replace a folder.
func (c *Container) CopyIn(ctx context.Context, dir string, tar io.Reader) error {
	return c.engine.docker.CopyToContainer(ctx, c.name, dir, tar, container.CopyToContainerOptions{AllowOverwriteDirWithFile: true})
}

// CopyOut streams a file or folder as a tar whose names start with the path's last element.
func (c *Container) CopyOut(ctx context.Context, path string) (io.ReadCloser, error) {
	tar, _, err := c.engine.docker.CopyFromContainer(ctx, c.name, path)
	return tar, err
}

// Remove ends and deletes the container, even when ctx is done. If the engine is away, a later Sweep does it.
func (c *Container) Remove(ctx context.Context) {
	ctx, cancel := detached(ctx)
	defer cancel()
	_ = c.engine.removeContainer(ctx, c.name)
	for _, name := range slices.Backward(c.volumes) {
		_ = c.engine.removeVolume(ctx, name)
	}
}

func (e *Engine) removeContainer(ctx context.Context, id string) error {
	for {
		err := e.docker.ContainerRemove(ctx, id, container.RemoveOptions{Force: true, RemoveVolumes: true})
		if errdefs.IsNotFound(err) {
			return nil
		}
		if !errdefs.IsConflict(err) {
			return err
		}
		// Somebody else is removing it; it is gone only when the engine says so.
		select {
		case <-ctx.Done():
			return err
		case <-time.After(100 * time.Millisecond):
		}
	}
}
