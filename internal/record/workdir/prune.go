package workdir

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

const maxLog = 16 << 20

// prunable gives, by folder, the names that hookcanary makes there. A work dir may be a folder that has other uses, so
// nothing else is removed, however old.
var prunable = map[string]*regexp.Regexp{
	"runs":           runID,
	"cache":          regexp.MustCompile(`^checkout-\d+$`),
	"cache/guards":   regexp.MustCompile(`^((\.tmp-)?[0-9a-f]{64}\.(tar|json|changes|index|superseded)\d*|draft-\d+)$`),
	"cache/pieces":   regexp.MustCompile(`^(\.tmp-)?[0-9a-f]{64}\d*$`),
	"cache/controls": regexp.MustCompile(`^([0-9a-f]{24}|draft-\d+)$`),
	"cache/used":     regexp.MustCompile(`^[a-z]+-[a-z]*[0-9a-f]{20}(-.+)?$`),
	"cache/incoming": regexp.MustCompile(`^[0-9a-f]{12}-[a-z2-7]{8}$`),
	"temporal":       regexp.MustCompile(`^previous-temporal\.db(-wal|-shm)?$`),
}

// Prunable lists the paths that hookcanary has made in some folders of the work dir, such as cache/guards.
func Prunable(work Dir, folders ...string) (paths []string) {
	for _, folder := range folders {
		entries, _ := os.ReadDir(work.Path(folder))
		for _, entry := range entries {
			if prunable[folder].MatchString(entry.Name()) {
				paths = append(paths, work.Path(folder, entry.Name()))
			}
		}
	}
	return paths
}

// Prune removes the runs, with their logs, and the cached files that have not changed since a time. It never touches state/.
func Prune(work Dir, since time.Time) error {
	var failures []error
	for _, path := range Prunable(work, slices.Collect(maps.Keys(prunable))...) {
		if info, err := os.Lstat(path); err == nil && info.ModTime().Before(since) {
			failures = append(failures, os.RemoveAll(path))
		}
	}
	// The server appends to its log for as long as it runs.
	log := filepath.Join(work.Path("temporal"), "server.log")
	if info, err := os.Lstat(log); err == nil && info.Mode().IsRegular() && (info.Size() > maxLog || info.ModTime().Before(since)) {
		failures = append(failures, os.Truncate(log, 0))
	}
	return errors.Join(failures...)
}
