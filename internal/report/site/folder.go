package site

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/moby/sys/atomicwriter"

	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
)

// listFile names the files that Write has put into a folder, so that it replaces and removes no others.
const listFile = ".hookcanary-site.json"

// Write writes the site into a folder, and returns the path of its front page.
func (s *Site) Write(ctx context.Context, dir string) (string, error) {
	v := s.read(ctx, frontPage)
	files, err := v.files("")
	if err != nil {
		return "", err
	}
	for _, run := range v.Runs {
		files[v.RunLink(run.ID)] = func(w io.Writer) error {
			err := v.runPage(run.ID)(w)
			if errors.Is(err, fs.ErrNotExist) {
				_, err = io.WriteString(w, "This run's page is no longer kept.\n")
			}
			return err
		}
	}
	names := slices.Sorted(maps.Keys(files))
	list := filepath.Join(dir, listFile)
	former, _ := disk.ReadJSON[[]string](list)
	slices.Sort(former)
	for _, name := range names {
		_, ours := slices.BinarySearch(former, name)
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil && !ours {
			return "", usage.Errorf("%s is not from an earlier `report --site`, and would be replaced; give another folder", filepath.Join(dir, name))
		}
	}
	// Write the list of names first. If this call breaks off, the next one then knows the files as its own.
	if err := errors.Join(os.MkdirAll(dir, 0o755), disk.WriteJSON(list, slices.Concat(former, names))); err != nil {
		return "", usage.Errorf("the site cannot be written to %s: %w", dir, err)
	}
	for _, name := range names {
		var content bytes.Buffer
		path := filepath.Join(dir, name)
		if err := errors.Join(files[name](&content), os.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
			return "", fmt.Errorf("%s: %w", name, err)
		}
		if err := atomicwriter.WriteFile(path, content.Bytes(), 0o644); err != nil {
			return "", err
		}
	}
	for _, name := range former {
		if files[name] == nil && filepath.IsLocal(name) {
			_ = os.Remove(filepath.Join(dir, name))
			_ = os.Remove(filepath.Dir(filepath.Join(dir, name))) // only an empty folder goes
		}
	}
	return filepath.Join(dir, frontPage), disk.WriteJSON(list, names)
}
