package repro

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/guard"
	"github.com/hookcanary/hookcanary/internal/agent/settings"
	"github.com/hookcanary/hookcanary/internal/canary/launch"
	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/platform/archive"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
	"github.com/hookcanary/hookcanary/internal/platform/snapshot"
)

// The bundle's copy of the user's files, and the list of them.
const (
	guardFile = "guard.tar"
	GuardList = "guard.txt"
)

// copyGuard adds the files of a guard that came from a folder or from git, if the work dir still has them. It leaves out
// those that git does not track, and those that a rule forbids reading.
func (b *bundle) copyGuard(spec guard.Spec) (err error) {
	if spec.Snapshot == "" || spec.Snapshot != filepath.Base(spec.Snapshot) {
		return nil
	}
	var source io.ReadCloser
	if b.LeftOut, err = spec.Withheld(b.Work); err == nil {
		err = b.learnCredentials(spec)
	}
	if err == nil {
		source, err = guard.Snapshots(b.Work).Open(spec.Snapshot)
	}
	if errors.Is(err, fs.ErrNotExist) {
		b.LeftOut = nil
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	target, err := os.Create(filepath.Join(b.dir, guardFile))
	if err != nil {
		return err
	}
	b.HasGuard = true
	if err := errors.Join(b.copyShared(tar.NewWriter(target), tar.NewReader(source)), target.Close()); err != nil {
		return err
	}
	var list strings.Builder
	for _, name := range b.GuardFiles {
		list.WriteString(excerpt.Line(name) + "\n")
	}
	return b.write(GuardList, list.String(), 0o644)
}

// learnCredentials reads the keys in all settings files before any file is copied, since an earlier file can have the same key.
func (b *bundle) learnCredentials(spec guard.Spec) error {
	source, err := guard.Snapshots(b.Work).Open(spec.Snapshot)
	if err != nil {
		return err
	}
	err = snapshot.Each(source, func(header *tar.Header, content io.Reader) error {
		if !b.registers(strings.TrimPrefix(header.Name, guard.Dir[1:]+"/")) {
			return nil
		}
		text, err := io.ReadAll(content)
		settings.HideCredentials(string(text))
		return err
	})
	return errors.Join(err, source.Close())
}

// copyShared copies a snapshot without its withheld files. A folder is written only on the way to a file that is copied.
func (b *bundle) copyShared(w *tar.Writer, r *tar.Reader) error {
	withheld, folders := map[string]bool{}, map[string]*tar.Header{}
	for _, file := range b.LeftOut {
		withheld[file.Path] = true
	}
	var writeFolder func(name string) error
	writeFolder = func(name string) error {
		header := folders[name]
		if delete(folders, name); header == nil {
			return nil
		}
		return errors.Join(writeFolder(path.Dir(name)), w.WriteHeader(header))
	}
	for {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			// A script copies the home folder even if nothing of it is left.
			return errors.Join(writeFolder(path.Join(guard.Dir[1:], guard.HomeFolder)), w.Close())
		} else if err != nil {
			return err
		}
		name := strings.TrimPrefix(header.Name, guard.Dir[1:]+"/")
		if header.Typeflag == tar.TypeDir {
			folders[path.Clean(header.Name)] = header
			continue
		} else if withheld[name] {
			continue
		}
		content, err := io.ReadAll(r)
		if err != nil {
			return err
		}
		masked := secret.Redact(string(content))
		header.Size, b.GuardFiles = int64(len(masked)), append(b.GuardFiles, name)
		if err := errors.Join(writeFolder(path.Dir(header.Name)), w.WriteHeader(header)); err != nil {
			return err
		}
		if _, err := io.WriteString(w, masked); err != nil {
			return err
		}
	}
}

// registers reports whether a file of the snapshot is one of a CLI's settings.
func (b *bundle) registers(name string) bool {
	for _, found := range b.plan.Guard.Found {
		if slices.ContainsFunc(found.Files, func(file guard.File) bool { return file.Path == name }) {
			return true
		}
	}
	return false
}

// lacksForScript says why a script could not set the guard up for a CLI, if it could not. A script whose hook is missing
// would let every call through, and so seem to reproduce any failure.
func (b *bundle) lacksForScript(spec guard.Spec, cli string) string {
	if spec.Snapshot != "" && !b.HasGuard {
		return "the work dir no longer has the guard's files; run it again"
	}
	for _, file := range b.LeftOut {
		registers := slices.ContainsFunc(spec.Found[cli].Files, func(found guard.File) bool { return found.Path == file.Path })
		if registers || file.Needed || len(b.GuardFiles) == 0 {
			return fmt.Sprintf("the guard needs %s, which is left out because %s", excerpt.Line(file.Path), file.Why)
		}
	}
	return ""
}

// withUsersSettings adds to a launch's files those of the user's that a copy of the guard does not place. It takes them from
// the bundle, since the launch's record has none of their text.
func (b *bundle) withUsersSettings(task plan.Task, ours map[string]string) (map[string]string, error) {
	if !b.HasGuard || !task.Guard.AsCommitted() {
		return ours, nil
	}
	source, err := os.Open(filepath.Join(b.dir, guardFile))
	if err != nil {
		return nil, err
	}
	defer func() { _ = source.Close() }()
	var snapshot archive.Files
	found := task.Guard.Found[task.Profile.Name]
	wanted := slices.Collect(maps.Values(launch.Overlays(task.Profile, found, ours)))
	for r := tar.NewReader(source); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			texts, err := launch.Overlay(task.Profile, found, ours, snapshot)
			return command.Merge(ours, texts), err
		} else if err != nil {
			return nil, err
		}
		if name := strings.TrimPrefix(header.Name, guard.Dir[1:]+"/"); header.Typeflag == tar.TypeReg && slices.Contains(wanted, name) {
			content, err := io.ReadAll(r)
			if err != nil {
				return nil, err
			}
			snapshot.Add(name, string(content), 0o644)
		}
	}
}
