// Package snapshot keeps copies of folders, each under a digest of its content. A large folder is copied whole once, as a base, and
// a later snapshot of it holds only what differs from that base. A small folder has no base, so all its files are changes.
package snapshot

import (
	"archive/tar"
	"bytes"
	"encoding/gob"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Store is the folder that has the snapshots.
type Store string

// The endings of a store's files.
const (
	baseEnding    = ".tar"
	changesEnding = ".changes"
	indexEnding   = ".index"
	// An empty file with this ending marks a base whose folder has a newer one.
	supersededEnding = ".superseded"
)

func (s Store) path(name, ending string) string {
	return filepath.Join(string(s), filepath.Base(name)+ending)
}

// Layers are a snapshot as it is stored.
type Layers struct {
	// Base is the digest of the snapshot that this one changes. It is empty if there is none.
	Base string
	// Removed names what the base has and this snapshot lacks, and Changed is a tar of all that is new or differs.
	Removed []string
	Changed []byte
}

// Layers reads a snapshot without its base. The error is fs.ErrNotExist if the store lacks either.
func (s Store) Layers(digest string) (Layers, error) {
	if _, err := os.Stat(s.path(digest, baseEnding)); err == nil {
		return Layers{Base: digest}, nil
	}
	layers, err := readGob[Layers](s.path(digest, changesEnding))
	if err == nil && layers.Base != "" {
		_, err = os.Stat(s.path(layers.Base, baseEnding))
	}
	return layers, err
}

// EachChange calls visit for each entry of Changed.
func (l Layers) EachChange(visit func(header *tar.Header, content io.Reader) error) error {
	return Each(bytes.NewReader(l.Changed), visit)
}

// Outdated has the names of the base's entries that are removed or changed.
func (l Layers) Outdated() (map[string]bool, error) {
	names := map[string]bool{}
	for _, name := range l.Removed {
		names[name] = true
	}
	return names, l.EachChange(func(header *tar.Header, _ io.Reader) error {
		names[header.Name] = true
		return nil
	})
}

// Each calls visit for each entry of a tar, until that fails.
func Each(in io.Reader, visit func(header *tar.Header, content io.Reader) error) error {
	for r := tar.NewReader(in); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = visit(header, r)
		}
		if err != nil {
			return err
		}
	}
}

// Open returns all of a snapshot's files as one tar. The error is fs.ErrNotExist if the store does not have them.
func (s Store) Open(digest string) (io.ReadCloser, error) {
	layers, err := s.Layers(digest)
	if err != nil {
		return nil, err
	} else if layers.Base == "" {
		return io.NopCloser(bytes.NewReader(layers.Changed)), nil
	}
	base, err := os.Open(s.path(layers.Base, baseEnding))
	if err != nil || layers.Base == digest {
		return base, err
	}
	merged, out := io.Pipe()
	go func() { out.CloseWithError(errors.Join(layers.merge(tar.NewWriter(out), base), base.Close())) }()
	return merged, nil
}

func (l Layers) merge(w *tar.Writer, base io.Reader) error {
	add := func(header *tar.Header, content io.Reader) (err error) {
		if err = w.WriteHeader(header); err == nil {
			_, err = io.Copy(w, content)
		}
		return err
	}
	outdated, err := l.Outdated()
	if err != nil {
		return err
	}
	err = Each(base, func(header *tar.Header, content io.Reader) error {
		if outdated[header.Name] {
			return nil
		}
		return add(header, content)
	})
	if err != nil {
		return err
	}
	return errors.Join(l.EachChange(add), w.Close())
}

// RemoveSuperseded deletes each base whose folder has a newer one, unless keep is true for its digest.
func (s Store) RemoveSuperseded(keep func(digest string) bool) (err error) {
	marks, _ := fs.Glob(os.DirFS(string(s)), "*"+supersededEnding)
	for _, mark := range marks {
		if digest := strings.TrimSuffix(mark, supersededEnding); !keep(digest) {
			err = errors.Join(err, os.RemoveAll(s.path(digest, baseEnding)), os.RemoveAll(s.path(digest, supersededEnding)))
		}
	}
	return err
}

func readGob[T any](path string) (value T, err error) {
	content, err := os.ReadFile(path)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(content)).Decode(&value)
	}
	return value, err
}
