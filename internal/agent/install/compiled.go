package install

import (
	"context"

	"github.com/hookcanary/hookcanary/internal/platform/digest"
	"github.com/hookcanary/hookcanary/sandbox"
)

// CompileCache returns the volume with the code that Node compiled in one start of an install, or "" if the machine's settings
// turn that off. If there is none yet, fill makes it. No two installs share one, nor two ways of starting an install.
func (in *Installer) CompileCache(ctx context.Context, order Order, installed Installed, way string, fill func(volume string) error) (string, error) {
	if on := in.Settings.CompileCache; on != nil && !*on {
		return "", nil
	}
	key := "compiled-" + digest.Of([]string{installed.Volume, way})[:20]
	release, err := in.turn(ctx, key)
	if err != nil {
		return "", err
	}
	defer release()
	in.inUse.add(order.Run, key)
	var size int64
	cached, err := in.Engine.Cache(ctx, order.Run, key, func(volume string) (string, error) {
		if err := fill(volume); err != nil {
			return "", err
		}
		box, err := in.Engine.Start(ctx, sandbox.Spec{Run: order.Run, Image: order.Image, Mounts: []sandbox.Mount{{Volume: volume, Path: "/mnt"}}})
		if err == nil {
			size = sizeOf(ctx, box, "/mnt")
			box.Remove(ctx)
		}
		return "", err
	})
	if err != nil {
		return "", err
	}
	return cached.Volume, in.markUsed(key, size)
}
