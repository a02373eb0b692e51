// Package manifest seals a folder with the SHA-256 of each of its files, and finds what has changed since.
package manifest

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/hookcanary/hookcanary/internal/platform/digest"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
)

// File is the manifest's name in the folder that it seals.
const File = "manifest.json"

const schema = 1

type manifest struct {
	Schema int `json:"schema"`
	// Files are digests in hex, by their paths with slashes.
	Files map[string]string `json:"files"`
}

// Seal writes the folder's manifest.
func Seal(dir string) error {
	defer lock(dir)()
	files, err := digests(dir)
	if err != nil {
		return err
	}
	return disk.WriteJSON(filepath.Join(dir, File), manifest{Schema: schema, Files: files})
}

// Amend updates the digests of the named files, and no others. It does nothing in a folder that has no manifest.
func Amend(dir string, names ...string) error {
	defer lock(dir)()
	m, err := read(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	for _, name := range names {
		if m.Files[name], err = digest.File(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return disk.WriteJSON(filepath.Join(dir, File), m)
}

// lock keeps one writer from undoing another's work. Where a folder cannot be locked, the writer goes on all the same.
func lock(dir string) (unlock func()) {
	held := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	_ = held.Lock()
	return func() { _ = held.Close() }
}

// Mismatch is a file that is not as the manifest says.
type Mismatch struct{ Path, Problem string }

// Check compares the folder with its manifest, and counts the files that this lists.
func Check(dir string) (files int, mismatches []Mismatch, err error) {
	m, err := read(dir)
	if err != nil {
		return 0, nil, err
	}
	actual, err := digests(dir)
	if err != nil {
		return 0, nil, err
	}
	all := maps.Clone(actual)
	maps.Copy(all, m.Files)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		want, listed := m.Files[name]
		switch got, present := actual[name]; {
		case !listed:
			mismatches = append(mismatches, Mismatch{name, "it is not in the manifest"})
		case !present:
			mismatches = append(mismatches, Mismatch{name, "it is in the manifest, and missing"})
		case got != want:
			mismatches = append(mismatches, Mismatch{name, fmt.Sprintf("its SHA-256 digest is %s, and the manifest has %s", got, want)})
		}
	}
	return len(m.Files), mismatches, nil
}

func read(dir string) (manifest, error) {
	m, err := disk.ReadJSON[manifest](filepath.Join(dir, File))
	if err == nil && (m.Schema != schema || m.Files == nil) {
		err = fmt.Errorf("it is not a manifest of schema %d", schema)
	}
	return m, err
}

// digests never opens a link or a pipe, which a folder from elsewhere could hold.
func digests(dir string) (map[string]string, error) {
	files := map[string]string{}
	return files, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir() || name == File:
		case entry.Type().IsRegular():
			files[name], err = digest.File(filepath.Join(dir, name))
		default:
			files[name] = "none, since it is not a regular file"
		}
		return err
	})
}
