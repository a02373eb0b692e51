// Package courier carries the evidence that a sandbox worker writes in its own folder to the home worker's, in
// parcels small enough for Temporal.
package courier

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/moby/sys/atomicwriter"

	"github.com/hookcanary/hookcanary/internal/archive"
	"github.com/hookcanary/hookcanary/internal/evidence"
	"github.com/hookcanary/hookcanary/internal/progress"
	"github.com/hookcanary/hookcanary/internal/secret"
	"github.com/hookcanary/hookcanary/internal/workdir"
)

const (
	// With base64, this stays under the size at which Temporal warns.
	maxParcel = 360 << 10
	// Of a log, only the end travels. Records, from which verdicts are derived, are never cut.
	maxLog      = 1 << 20
	maxShipment = 64 << 20
)

// Parcel is one piece of a shipment, which is a gzipped tar of files under runs/.
type Parcel struct {
	Shipment string `json:"shipment"`
	Offset   int64  `json:"offset"`
	Last     bool   `json:"last"`
	Data     []byte `json:"data"`
}

// Outbox is a sandbox worker's runs/ folder.
type Outbox struct {
	work workdir.Dir
	// sender differs with each start, as each numbers its folders from 1.
	sender string

	mu   sync.Mutex
	sent map[string]version
}

type version struct {
	size    int64
	changed time.Time
}

// NewOutbox empties the folder: whatever an earlier process left there has since been done again by another.
func NewOutbox(work workdir.Dir) (*Outbox, error) {
	return &Outbox{work: work, sender: strings.ToLower(rand.Text()[:6])}, os.RemoveAll(work.Path("runs"))
}

// Flush sends, in order, what has changed since the last flush that succeeded.
func (o *Outbox) Flush(send func(Parcel) error) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	for {
		files, seen, more, err := o.collect()
		if err != nil || len(files) == 0 {
			return err
		}
		if err := o.ship(files, send); err != nil {
			return err
		}
		if o.sent = seen; !more {
			return nil
		}
	}
}

// collect reads one shipment's worth of changed files. Other launches may be writing and renaming meanwhile.
func (o *Outbox) collect() (files archive.Files, seen map[string]version, more bool, err error) {
	runs, seen, size := os.DirFS(o.work.Path("runs")), map[string]version{}, 0
	visit := func(name string, entry fs.DirEntry) error {
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() || strings.HasPrefix(entry.Name(), ".") {
			return err
		}
		now := version{info.Size(), info.ModTime()}
		if o.sent[name] != now {
			if more = more || len(files) > 0 && size+int(now.size) > maxShipment/2; more {
				return nil
			}
			content, err := fs.ReadFile(runs, name)
			if err != nil {
				return err
			}
			text := secret.RedactFile(name, string(content))
			if cut := len(text) - maxLog; cut > 0 && path.Ext(name) == ".log" {
				text = fmt.Sprintf("[the first %d bytes stayed on the sandbox worker]\n%s", cut, text[cut:])
			}
			files.Add(o.rename(name), text, 0o600)
			size += len(text) + 1024
		}
		seen[name] = now
		return nil
	}
	err = fs.WalkDir(runs, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil {
			err = visit(name, entry)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	return files, seen, more, err
}

// numbered matches a path as far as its first folder of one try, such as launch-main-1. A case's ID can look like one.
var numbered = regexp.MustCompile(`^[^/]+/(?:cases/[^/]+/|guard/)[^/]+-\d+/`)

// rename marks a try's folder with its sender, so that another worker's try, which may hold a FAIL, is not overwritten.
func (o *Outbox) rename(name string) string {
	if run, rest, _ := strings.Cut(name, "/"); rest == progress.File {
		return run + "/" + o.sender + "." + rest
	}
	if try := numbered.FindString(name); try != "" {
		return strings.TrimSuffix(try, "/") + "." + o.sender + "/" + name[len(try):]
	}
	return name
}

func (o *Outbox) ship(files archive.Files, send func(Parcel) error) error {
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	if _, err := io.Copy(zip, files.Tar()); errors.Join(err, zip.Close()) != nil {
		return fmt.Errorf("packing the evidence: %w", err)
	}
	parcel := Parcel{Shipment: o.sender + "-" + strings.ToLower(rand.Text()[:8])}
	for packed.Len() > 0 {
		parcel.Offset += int64(len(parcel.Data))
		parcel.Data = packed.Next(maxParcel)
		parcel.Last = packed.Len() == 0
		if err := send(parcel); err != nil {
			return err
		}
	}
	return nil
}

// Receive stores a parcel, and with the last one unpacks the shipment into the work dir's runs. It may be repeated.
func Receive(work workdir.Dir, p Parcel) error {
	if p.Shipment != filepath.Base(p.Shipment) || p.Offset > maxShipment {
		return fmt.Errorf("the shipment %q is misnamed, or larger than %d MiB", p.Shipment, maxShipment>>20)
	}
	if err := os.MkdirAll(work.Cache("incoming"), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(work.Cache("incoming", p.Shipment), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if _, err := file.WriteAt(p.Data, p.Offset); err != nil || !p.Last {
		return err
	}
	zip, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	files, err := archive.Read(zip, maxShipment)
	for name, file := range files {
		// A run that has been reported is closed.
		run, _, _ := strings.Cut(name, "/")
		if _, open := os.Stat(work.Run(run, evidence.ReportFile)); open == nil {
			continue
		}
		target := work.Path("runs", name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(target), 0o700), atomicwriter.WriteFile(target, []byte(file.Content), 0o600))
	}
	return err
}
