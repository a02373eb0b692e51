package install

import (
	"context"

	"github.com/hookcanary/hookcanary/internal/platform/digest"
)

// CompileCache returns the volume with the code that Node compiled in one start of an install, or "" if the machine's settings
// turn that off. If there is none yet, fill makes it. No two installs share one, nor two ways of starting an install.
func (in *Installer) CompileCache(ctx context.Context, run string, installed Installed, way string, fill func(volume string) error) (string, error) {
	if on := in.Settings.CompileCache; on != nil && !*on {
		return "", nil
	}
	key := "compiled-" + digest.Of([]string{installed.Volume, way})[:20]
	release, err := in.turn(ctx, key)
	if err != nil {
		return "", err
	}
	defer release()
	cached, err := in.Engine.Cache(ctx, run, key, func(volume string) (string, error) { return "", fill(volume) })
	if err != nil {
		return "", err
	}
	return cached.Volume, in.markUsed(key)
}
