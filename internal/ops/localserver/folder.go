package localserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/moby/sys/atomicwriter"

	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
)

const dbFile = "temporal.db"

var serverVersion = regexp.MustCompile(`Server ([^,)\s]+)`)

// Find returns the path of the temporal CLI, and the version of the server in it. With no binary named and none on
// PATH, it takes the pinned release, which it downloads the first time.
func Find(ctx context.Context, binary string) (path, version string, err error) {
	const remedy = "run `make setup`, install it from https://docs.temporal.io/cli, name it as temporal.binary, or set TEMPORAL_ADDRESS"
	if path, err = exec.LookPath(cmp.Or(binary, "temporal")); err != nil && binary == "" {
		path, err = pinned.ensure(ctx, os.Stderr)
	}
	if err != nil {
		return "", "", fmt.Errorf("the temporal CLI is missing (%s): %w", remedy, err)
	}
	output, err := exec.CommandContext(ctx, path, "--version").Output()
	match := serverVersion.FindSubmatch(output)
	if err != nil || match == nil {
		return "", "", errors.Join(fmt.Errorf("%s is not the temporal CLI (%s): its --version gave %q", path, remedy, excerpt.Line(string(output))), err)
	}
	return path, string(match[1]), nil
}

// foundBinary is the cached result of Find. Size and Modified show whether the file has changed since.
type foundBinary struct {
	Path, Version string
	Size          int64
	Modified      time.Time
}

// findCached is Find with its result cached in the server's folder, since `temporal --version` takes a tenth of a second.
func findCached(ctx context.Context, binary, dir string) (path, version string, err error) {
	record := filepath.Join(dir, "binary.json")
	last, _ := disk.ReadJSON[foundBinary](record)
	if path, err := exec.LookPath(cmp.Or(binary, "temporal")); err == nil && path == last.Path {
		if info, err := os.Stat(path); err == nil && info.Size() == last.Size && info.ModTime().Equal(last.Modified) {
			return path, last.Version, nil
		}
	}
	if path, version, err = Find(ctx, binary); err != nil {
		return "", "", err
	}
	// Cache only the real binary. A small file is a script or a version manager's shim, which stays the same when the server
	// changes.
	if info, err := os.Stat(path); err == nil && info.Size() > 50<<20 {
		_ = disk.WriteJSON(record, foundBinary{path, version, info.Size(), info.ModTime()})
	}
	return path, version, nil
}

// lockFolder waits until no other server uses the folder, and locks it. With two servers on one SQLite file, the second would
// silently take over. The server process inherits the lock, so it is released exactly when that process ends.
func lockFolder(ctx context.Context, dir string) (*os.File, error) {
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.Chmod(dir, 0o700)); err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(filepath.Join(dir, "server.lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for {
		err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return lock, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) || ctx.Err() != nil {
			_ = lock.Close()
			return nil, fmt.Errorf("another Temporal server has %s: %w", dir, cmp.Or(ctx.Err(), err))
		}
		time.Sleep(25 * time.Millisecond)
	}
}

// matchVersion moves the database aside if another version of the server made it. The server neither migrates nor checks its
// schema, and hangs on an old one.
func matchVersion(dir, version string) (warnings []string, err error) {
	record := filepath.Join(dir, "version")
	stored, _ := os.ReadFile(record)
	previous := strings.TrimSpace(string(stored))
	if previous == version {
		return nil, nil
	}
	db, aside := filepath.Join(dir, dbFile), filepath.Join(dir, "previous-"+dbFile)
	if _, err := os.Stat(db); err == nil {
		warnings = append(warnings, fmt.Sprintf(
			"the Temporal server is now %s, and was %s, so its file is set aside as %s; runs and the ledger are kept, but a paused schedule has to be paused again",
			version, cmp.Or(previous, "unknown"), aside))
	}
	for _, suffix := range []string{"-wal", "-shm", ""} {
		if err := os.Rename(db+suffix, aside+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return warnings, atomicwriter.WriteFile(record, []byte(version+"\n"), 0o600)
}
