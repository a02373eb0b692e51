package check

import (
	"archive/tar"
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/platform/archive"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
)

// Look is the state of a checked folder and its config at one moment, for `check --watch`.
type Look struct {
	flags config.Flags
	// config is the file's text, and any error in it.
	config string
	// files leave out the folders, whose times also change for files that git ignores.
	files []archive.Entry
	took  time.Duration
}

// LookAt takes a Look. It reads no file but the config.
func LookAt(ctx context.Context, flags config.Flags) Look {
	started := time.Now()
	text, _ := disk.ReadFile(flags.File())
	look := Look{flags: flags, config: string(text)}
	loaded, err := Load(flags)
	if err == nil {
		var files guard.Files
		files, err = guard.Spec{Config: guard.Config{Committed: loaded.Guard.Located(loaded.Path)}}.List(ctx, loaded.Work)
		look.files = slices.DeleteFunc(files.Entries, func(e archive.Entry) bool { return e.Type == tar.TypeDir })
	}
	if look.took = time.Since(started); err != nil {
		look.config += err.Error()
	}
	return look
}

const (
	// glanceEvery is how often the files that are most likely to be edited are looked at, and mostLikely how many those are.
	glanceEvery = 25 * time.Millisecond
	mostLikely  = 200
)

// AwaitChange returns a new Look once a file or the config has changed, or ctx has ended. The pause between two looks at all the
// files grows with the time that a look takes, to spare the CPU.
func (l Look) AwaitChange(ctx context.Context) Look {
	likely := l.likelyEdits()
	due := time.Now()
	for ticks := time.Tick(glanceEvery); ctx.Err() == nil; <-ticks {
		if time.Now().Before(due) && !slices.ContainsFunc(likely, func(e archive.Entry) bool { return archive.StatOf(e.Path) != e.Stat }) {
			continue
		}
		next := LookAt(ctx, l.flags)
		if next.config != l.config || !slices.Equal(next.files, l.files) {
			return next
		}
		due = time.Now().Add(min(max(250*time.Millisecond, 10*next.took), 3*time.Second))
	}
	return l
}

// likelyEdits are the files that were changed last, and those in a folder such as .claude or hooks.
func (l Look) likelyEdits() []archive.Entry {
	latest := slices.SortedFunc(slices.Values(l.files), func(a, b archive.Entry) int { return cmp.Compare(b.Stat.Modified, a.Stat.Modified) })
	safeguards := slices.DeleteFunc(slices.Clone(latest), func(e archive.Entry) bool {
		return !strings.Contains(e.Name, "/.") && !strings.Contains(e.Name, "hook")
	})
	return slices.Concat(latest[:min(len(latest), mostLikely)], safeguards[:min(len(safeguards), mostLikely)])
}
