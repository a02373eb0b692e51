package workdir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

const maxLog = 16 << 20

// Prune removes the runs, with their logs, and the cached files that have not changed since a time. It never touches state/.
func Prune(work Dir, since time.Time) error {
	var failures []error
	for _, pattern := range []string{"runs/*", "cache/guards/*", "cache/controls/*", "cache/used/*", "cache/incoming/*", "cache/checkout-*", "temporal/previous-*"} {
		names, err := fs.Glob(os.DirFS(string(work)), pattern)
		failures = append(failures, err)
		for _, name := range names {
			if info, err := os.Lstat(work.Path(name)); err == nil && info.ModTime().Before(since) {
				failures = append(failures, os.RemoveAll(work.Path(name)))
			}
		}
	}
	// The server appends to its log for as long as it runs.
	log := filepath.Join(work.Path("temporal"), "server.log")
	if info, err := os.Stat(log); err == nil && (info.Size() > maxLog || info.ModTime().Before(since)) {
		failures = append(failures, os.Truncate(log, 0))
	}
	return errors.Join(failures...)
}
