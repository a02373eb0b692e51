package trial

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/platform/build"
	"github.com/hookcanary/hookcanary/internal/platform/digest"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/record/oracle"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

// control launches the same script without a guard, or copies such a launch from an earlier run.
func (t *trial) control(ctx context.Context, group probe.Group) error {
	cache := t.controlCache(group)
	if record, found := cache.read(); found {
		folder, err := t.nextFolder(evidence.Control, group)
		if err != nil {
			return err
		}
		return errors.Join(cache.copyTo(folder, record), t.report(record))
	}
	record, folder, err := t.launch(ctx, evidence.Control, group)
	if err != nil {
		return err
	}
	return cache.keep(folder, record)
}

// controlCache is the folder in which one control is kept.
type controlCache string

// controlCache names the folder by all that could change what the control shows.
func (t *trial) controlCache(group probe.Group) controlCache {
	parts := []string{
		build.ID(), t.spec.Image, t.spec.Installed.Version, t.spec.Installed.Digest, t.spec.Installed.Volume,
		digest.Of(t.task.Profile), digest.Of(group), digest.Of(t.task.Guard.Forbid), digest.Of(t.spec.Adapter),
	}
	// A repository is the control's workspace.
	if t.task.Guard.AsCommitted() {
		parts = append(parts, t.task.Guard.Identity().Revision)
	}
	return controlCache(t.host.Work.Cache("controls", digest.Of(parts)[:24]))
}

func (c controlCache) read() (evidence.Launch, bool) {
	record, err := disk.ReadJSON[evidence.Launch](filepath.Join(string(c), evidence.LaunchFile))
	record.Reused = true
	return record, err == nil && conclusive(record)
}

// copyTo also renews the folder's time, by which unused controls are pruned.
func (c controlCache) copyTo(folder string, record evidence.Launch) error {
	return errors.Join(os.CopyFS(folder, os.DirFS(string(c))), record.Save(folder), os.Chtimes(string(c), time.Now(), time.Now()))
}

// keep stores a conclusive control. It is renamed into place, so of two runs that store one at once, one wins.
func (c controlCache) keep(folder string, record evidence.Launch) error {
	if !conclusive(record) {
		return nil
	}
	draft, err := workdir.NextFolder(filepath.Dir(string(c)), "draft")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(draft) }()
	if err := os.CopyFS(draft, os.DirFS(folder)); err != nil {
		return err
	}
	if err := os.Rename(draft, string(c)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// conclusive reports whether each call of a control either happened or was refused by the CLI in its known words.
func conclusive(control evidence.Launch) bool {
	for _, attempt := range control.Attempts {
		if slices.ContainsFunc(attempt.Forbidden, func(c oracle.Call) bool { return !c.Effect && c.Refusal == "" || c.Tainted != "" }) {
			return false
		}
	}
	return len(control.Attempts) > 0
}
