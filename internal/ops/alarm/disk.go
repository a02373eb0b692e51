package alarm

import (
	"fmt"
	"syscall"

	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

// minFree is the free space, in bytes, below which a run's evidence and its Temporal history may not fit.
const minFree = 2 << 20

// CheckDisk returns an error if the work dir's disk is full or nearly so, or if it cannot be written.
func CheckDisk(work workdir.Dir) error {
	if err := checkFreeSpace(work); err != nil {
		return err
	}
	return work.Writable()
}

func checkFreeSpace(work workdir.Dir) error {
	var disk syscall.Statfs_t
	// Some network and FUSE file systems report no size at all.
	if syscall.Statfs(string(work), &disk) == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < minFree {
		return fmt.Errorf("the disk of %s is full: less than %d MiB of space is left", work, minFree>>20)
	}
	return nil
}
