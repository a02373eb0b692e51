package install

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
	"github.com/hookcanary/hookcanary/sandbox"
)

// claims has, for each run that is under way, the keys of the volumes and the digests of the snapshots that it uses.
type claims struct {
	mu    sync.Mutex
	byRun map[string][]string
}

func (c *claims) add(run string, names ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byRun == nil {
		c.byRun = map[string][]string{}
	}
	c.byRun[run] = slices.Compact(slices.Sorted(slices.Values(append(names, c.byRun[run]...))))
}

func (c *claims) release(ended func(run string) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.byRun, func(run string, _ []string) bool { return ended(run) })
}

func (c *claims) has(name string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.ContainsFunc(slices.Collect(maps.Values(c.byRun)), func(names []string) bool { return slices.Contains(names, name) })
}

// sizeOf is the disk space of a folder in a container, or 0 if it cannot be measured.
func sizeOf(ctx context.Context, box *sandbox.Container, folder string) int64 {
	said, _ := command.Run(ctx, box, command.Spec{Argv: []string{"du", "-sk", folder}})
	var kibibytes int64
	_, _ = fmt.Sscan(said.Stdout, &kibibytes)
	return kibibytes << 10
}

// markUsed renews the time of a file, which stands in for the volume's time of last use. The file holds the volume's size, which
// is given if the volume has just been filled.
func (in *Installer) markUsed(key string, size int64) error {
	mark := in.Work.Cache("used", key)
	if size > 0 {
		in.grown.Store(true)
	} else if os.Chtimes(mark, time.Now(), time.Now()) == nil {
		return nil
	}
	return errors.Join(os.MkdirAll(filepath.Dir(mark), 0o700), os.WriteFile(mark, []byte(strconv.FormatInt(size, 10)), 0o600))
}

// kept is one thing in the caches: a volume by its key, or a file or a folder by its path.
type kept struct {
	key, path string
	// series is set for a guard's volume. Only the last one of a series is needed.
	series string
	bytes  int64
	used   time.Time
	// needed is set if a run that is under way may use it.
	needed bool
}

// surplus lists what is to be removed: each volume that a later one of its series supersedes, and then what was used longest ago,
// until the rest fits the budget.
func surplus(all []kept, budget int64) (remove []kept) {
	slices.SortStableFunc(all, func(a, b kept) int { return b.used.Compare(a.used) })
	seen, room := map[string]bool{}, budget
	for _, each := range all {
		if each.needed {
			room -= each.bytes
		}
	}
	for _, each := range all {
		superseded := each.series != "" && seen[each.series]
		if seen[each.series] = true; each.needed {
			continue
		} else if !superseded {
			room -= each.bytes
		}
		if superseded || room < 0 {
			remove = append(remove, each)
		}
	}
	return remove
}

// Tidy removes superseded snapshots and builds, and keeps all the caches together under sandbox.cacheGB. It spares what this
// process's open runs use. Unless a volume has been filled since, it does nothing for a minute after it has run.
func (in *Installer) Tidy(ctx context.Context) error {
	if now := time.Now().Unix(); in.grown.Swap(false) || now-in.tidied.Load() >= 60 {
		in.tidied.Store(now)
	} else {
		return nil
	}
	failure := guard.Snapshots(in.Work).RemoveSuperseded(in.inUse.has)
	volumes, err := in.Engine.Cached(ctx)
	if err != nil {
		return err
	}
	all := in.keptFiles()
	for _, volume := range volumes {
		all = append(all, in.keptVolume(volume))
	}
	keys := map[string]bool{}
	for _, each := range surplus(all, in.Settings.CacheBudget()) {
		if keys[each.key] = true; each.path != "" {
			failure = errors.Join(failure, os.RemoveAll(each.path))
		}
	}
	if len(keys) == 0 {
		return failure
	}
	return errors.Join(failure, in.Engine.Evict(ctx, func(c sandbox.Cached) bool { return keys[c.Key] && !in.inUse.has(c.Key) }))
}

func (in *Installer) keptVolume(volume sandbox.Cached) kept {
	each := kept{key: volume.Key, used: volume.Created, needed: in.inUse.has(volume.Key)}
	if strings.HasPrefix(volume.Key, "guard-") {
		each.series = volume.Note
	}
	if mark, err := os.Stat(in.Work.Cache("used", volume.Key)); err == nil {
		size, _ := os.ReadFile(in.Work.Cache("used", volume.Key))
		each.used = mark.ModTime()
		each.bytes, _ = strconv.ParseInt(string(size), 10, 64)
	}
	var installed Installed
	if json.Unmarshal([]byte(volume.Note), &installed) == nil {
		each.bytes = max(each.bytes, installed.Bytes)
	}
	return each
}

// planningTime is how long a new snapshot is spared, since its run may not have started yet.
const planningTime = 10 * time.Minute

// keptFiles lists the snapshots and the controls.
func (in *Installer) keptFiles() (all []kept) {
	for _, path := range workdir.Prunable(in.Work, "cache/guards", "cache/controls") {
		each := kept{path: path}
		_ = filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
			if err != nil {
				return nil
			}
			if info, err := entry.Info(); err == nil {
				each.bytes += info.Size()
				each.used = slices.MaxFunc([]time.Time{each.used, info.ModTime()}, time.Time.Compare)
			}
			return nil
		})
		each.needed = time.Since(each.used) < planningTime || in.inUse.has(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
		all = append(all, each)
	}
	return all
}
