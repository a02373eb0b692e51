package workdir

import (
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

func (d Dir) hold(run string) string { return d.Path("held", filepath.Base(run)) }

// Hold keeps sweeps away from a run's containers until it is released, or this process dies.
func (d Dir) Hold(run string) (release func(), err error) {
	if err := os.MkdirAll(d.Path("held"), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(d.hold(run))
	return func() {
		_ = os.Remove(lock.Path())
		_ = lock.Unlock()
	}, lock.Lock()
}

// Held reports whether a living process holds the run. It forgets the hold of one that has died.
func (d Dir) Held(run string) bool {
	lock := flock.New(d.hold(run), flock.SetFlag(os.O_RDWR))
	free, err := lock.TryLock()
	if free {
		_ = os.Remove(lock.Path())
		_ = lock.Unlock()
	}
	return !free && err == nil
}
