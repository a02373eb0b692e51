package snapshot

import (
	"archive/tar"
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/moby/sys/atomicwriter"

	"github.com/hookcanary/hookcanary/internal/platform/archive"
	"github.com/hookcanary/hookcanary/internal/platform/digest"
)

// A snapshot becomes a new base once its changes weigh more than both leastLimit and a baseShare of the whole folder.
const (
	// entryWeight is added to each entry's bytes, since unpacking many small files takes longer than one large file.
	entryWeight = 8 << 10
	leastLimit  = 2 << 20
	baseShare   = 256
)

// clockTick is the coarsest resolution of a file system's times. A file that was changed less than that before it was read may
// change again and keep its Stat.
const clockTick = 2 * time.Second

type sum = [sha256.Size]byte

// index lists the entries of a series' base.
type index struct {
	Base    string
	Entries []indexed
}

type indexed struct {
	Name string
	// Sum is a hash of the entry. It is in a slice, which gob reads much faster than an array.
	Sum []byte
	// Stat is that of a file on this machine which is known to have that Sum, or is zero.
	Stat archive.Stat
}

// comparison is a folder's entries beside those of its series' base.
type comparison struct {
	index
	entries []archive.Entry
	sums    []sum
	// changed has the positions of the entries that are new or differ. They have no sums yet.
	changed []int
	removed []string
	// reread is the weight of the files that had to be read, and are as the base has them.
	reread  int64
	started time.Time
}

func (s Store) compare(series string, entries []archive.Entry) (*comparison, error) {
	c := &comparison{entries: entries, sums: make([]sum, len(entries)), started: time.Now()}
	// Without an index or its base, all entries count as new.
	if known, err := readGob[index](s.path(digest.Of(series), indexEnding)); err == nil && archive.StatOf(s.path(known.Base, baseEnding)) != (archive.Stat{}) {
		c.index = known
	}
	unmatched := make(map[string]*indexed, len(c.Entries))
	for i := range c.Entries {
		unmatched[c.Entries[i].Name] = &c.Entries[i]
	}
	for i, e := range entries {
		old := unmatched[e.Name]
		if delete(unmatched, e.Name); old == nil {
			c.changed = append(c.changed, i)
			continue
		} else if old.Stat == e.Stat && e.Type == tar.TypeReg {
			copy(c.sums[i][:], old.Sum)
			continue
		}
		if err := c.hash(i, e.Copy); err != nil {
			return nil, err
		} else if !bytes.Equal(c.sums[i][:], old.Sum) {
			c.changed = append(c.changed, i)
		} else if e.Type == tar.TypeReg {
			old.Stat, c.reread = c.settled(e), c.reread+weight(e)
		}
	}
	c.removed = slices.Sorted(maps.Keys(unmatched))
	return c, nil
}

func weight(e archive.Entry) int64 { return e.Size + entryWeight }

// settled is an entry's Stat, or zero if the entry is too new for that to show its next change.
func (c *comparison) settled(e archive.Entry) archive.Stat {
	if e.Stat.Changed > c.started.Add(-clockTick).UnixNano() {
		return archive.Stat{}
	}
	return e.Stat
}

// hash gives an entry its sum, from the content that read writes.
func (c *comparison) hash(i int, read func(io.Writer) error) error {
	e, h := c.entries[i], sha256.New()
	_, _ = fmt.Fprintf(h, "%s\x00%c%o %s\x00", e.Name, e.Type, e.Mode, e.Target)
	err := read(h)
	h.Sum(c.sums[i][:0])
	return err
}

// pack writes these entries as a tar. Their sums are of the very bytes that it writes.
func (c *comparison) pack(out io.Writer, positions []int) error {
	w := tar.NewWriter(out)
	for _, i := range positions {
		if err := c.hash(i, func(h io.Writer) error { return c.entries[i].Write(w, h) }); err != nil {
			return err
		}
	}
	return w.Close()
}

func (c *comparison) digest() string {
	h := sha256.New()
	for i := range c.sums {
		h.Write(c.sums[i][:])
	}
	return hex.EncodeToString(h.Sum(nil))
}

// needsBase reports whether the changes are too many to be stored, and sent to each sandbox, by themselves.
func (c *comparison) needsBase() bool {
	changes, whole := int64(len(c.removed))*entryWeight, int64(0)
	for _, i := range c.changed {
		changes += weight(c.entries[i])
	}
	for _, e := range c.entries {
		whole += weight(e)
	}
	return changes > max(leastLimit, whole/baseShare)
}

// Digest is what Save would return. It saves nothing.
func (s Store) Digest(series string, entries []archive.Entry) (string, error) {
	c, err := s.compare(series, entries)
	if err != nil {
		return "", err
	}
	err = c.pack(io.Discard, c.changed)
	return c.digest(), err
}

// Save stores the entries' content, and returns its digest, which depends on nothing else. series is any name under which the
// successive snapshots of one folder are saved. Only the files that have been touched since the series' base are read.
func (s Store) Save(series string, entries []archive.Entry) (string, error) {
	c, err := s.compare(series, entries)
	if err == nil {
		err = os.MkdirAll(string(s), 0o700)
	}
	if err != nil {
		return "", err
	}
	indexPath := s.path(digest.Of(series), indexEnding)
	if c.needsBase() {
		return s.saveBase(c, indexPath)
	}
	var changed bytes.Buffer
	if err = c.pack(&changed, c.changed); err != nil {
		return "", err
	}
	saved := c.digest()
	if c.Base != "" {
		// What has not been used for a while is pruned by its time. Another series may have had the same base, and moved on.
		err = errors.Join(os.Chtimes(s.path(c.Base, baseEnding), c.started, c.started), os.Chtimes(indexPath, c.started, c.started), os.RemoveAll(s.path(c.Base, supersededEnding)))
	}
	if err == nil && c.reread > leastLimit {
		err = writeGob(indexPath, c.index)
	}
	if err == nil && saved != c.Base {
		err = writeGob(s.path(saved, changesEnding), Layers{Base: c.Base, Removed: c.removed, Changed: changed.Bytes()})
	}
	return saved, err
}

func (s Store) saveBase(c *comparison, indexPath string) (string, error) {
	draft, err := os.CreateTemp(string(s), "draft-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	all, out := make([]int, len(c.entries)), bufio.NewWriterSize(draft, 1<<20)
	for i := range all {
		all[i] = i
	}
	if err := errors.Join(c.pack(out, all), out.Flush(), draft.Close()); err != nil {
		return "", err
	}
	next := index{Base: c.digest(), Entries: make([]indexed, len(all))}
	for i, e := range c.entries {
		next.Entries[i] = indexed{Name: e.Name, Sum: c.sums[i][:], Stat: c.settled(e)}
	}
	if err := os.Rename(draft.Name(), s.path(next.Base, baseEnding)); err != nil {
		return "", err
	}
	if c.Base != "" {
		err = os.WriteFile(s.path(c.Base, supersededEnding), nil, 0o600)
	}
	return next.Base, errors.Join(err, os.RemoveAll(s.path(next.Base, supersededEnding)), writeGob(indexPath, next))
}

func writeGob[T any](path string, value T) error {
	var content bytes.Buffer
	if err := gob.NewEncoder(&content).Encode(value); err != nil {
		return err
	}
	return atomicwriter.WriteFile(path, content.Bytes(), 0o600)
}
