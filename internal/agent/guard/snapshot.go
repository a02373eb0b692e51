package guard

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/hookcanary/hookcanary/internal/platform/archive"
	"github.com/hookcanary/hookcanary/internal/platform/digest"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/snapshot"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

// TokenVar names the variable that holds the token for a private git source.
const TokenVar = "CANARY_GIT_TOKEN"

const maxSnapshot = 2 << 30

// Spec is a guard as a run carries it: its config, and its content by digest.
type Spec struct {
	Config
	// Snapshot is the digest of a folder's or a commit's files, and Version is an npm package's exact version.
	Snapshot string `json:"snapshot,omitempty"`
	Version  string `json:"version,omitempty"`
	Commit   string `json:"commit,omitempty"`
	// Series names the snapshots that follow one another, of which only the latest needs its files and its build kept. By default,
	// they are those of one folder or address.
	Series string `json:"series,omitempty"`
	// Origin is set if Project is a temporary checkout of Commit.
	Origin *Origin `json:"origin,omitempty"`
	// LeftOut are the paths that the snapshot lacks, relative to Folder, so that another worker can take the same one.
	LeftOut []string `json:"leftOut,omitempty"`
	// Unreadable are the guard's files that a rule forbids reading, as the rule writes them.
	Unreadable []string `json:"unreadable,omitempty"`
	// Built tells one run of Build from another on the same files.
	Built time.Time `json:"built,omitzero"`
	// Checkout is the name and the default branch that a Committed guard's project has in a sandbox.
	Checkout result.Checkout `json:"checkout,omitzero"`
	// Found has the files of a Committed guard, for each CLI that has some.
	Found map[string]Found `json:"found,omitempty"`
}

// Identity names the guard in reports. The revision is a hash of content and configuration, and not of where
// the content was found.
func (s Spec) Identity() result.Guard {
	hashed := s
	hashed.Dir, hashed.Git, hashed.Ref, hashed.Commit, hashed.Name, hashed.LeftOut = "", "", "", "", "", nil
	hashed.Committed, hashed.Found, hashed.Unreadable, hashed.Built = Committed{Trust: s.Trust}, nil, nil, time.Time{}
	hashed.Origin, hashed.Series = nil, ""
	name := s.Name
	if s.Version != "" {
		name += "@" + s.Version
	}
	return result.Guard{Name: name, Revision: digest.Of(hashed)[:12], Commit: s.Commit}
}

// Snapshots is the work dir's store of guards' files. The names in each start with guard/.
func Snapshots(work workdir.Dir) snapshot.Store { return snapshot.Store(work.Cache("guards")) }

// SeriesName is Series, or its default.
func (s Spec) SeriesName() string { return cmp.Or(s.Series, s.Git, s.Folder()) }

// Inside returns those of the paths that lie in dir, relative to it. For a link, that is the file that it leads to.
func Inside(dir string, paths ...string) (inside []string) {
	for _, path := range paths {
		if relative, err := filepath.Rel(disk.Real(dir), disk.Real(path)); path != "" && err == nil && filepath.IsLocal(relative) {
			inside = append(inside, relative)
		}
	}
	return inside
}

// NeverCopied reports whether files and folders of this name stay out of every snapshot, since they can hold credentials.
func NeverCopied(name string) bool { return strings.EqualFold(name, ".git") || name == "secrets.env" }

// FileNames lists the files that were found, by CLI.
func (s Spec) FileNames() map[string][]string {
	names := map[string][]string{}
	for cli, found := range s.Found {
		for _, file := range found.Files {
			names[cli] = append(names[cli], file.Name)
		}
	}
	return names
}

// Folder is the guard's main folder on this machine, if it has one.
func (s Spec) Folder() string { return cmp.Or(s.Dir, s.Project, s.Home) }

// LeaveOut keeps those of the paths that lie in one of the guard's folders out of its snapshot.
func (s *Spec) LeaveOut(paths ...string) {
	for _, path := range paths {
		for _, folder := range append([]string{s.Dir, s.Project, s.Home}, s.Plugins...) {
			if folder != "" && path != "" && disk.Within(folder, path) {
				relative, _ := filepath.Rel(disk.Real(s.Folder()), disk.Real(path))
				s.LeftOut = append(s.LeftOut, relative)
				break
			}
		}
	}
}

// parts are what a snapshot holds. It must not take the work dir or the credentials into the sandbox.
func (s Spec) parts(ctx context.Context, work workdir.Dir) ([]archive.Part, error) {
	left := map[string]bool{disk.Real(string(work)): true}
	for _, path := range s.LeftOut {
		left[filepath.Join(disk.Real(s.Folder()), path)] = true
	}
	skip := func(path string) bool {
		return left[path] || NeverCopied(filepath.Base(path))
	}
	if s.AsCommitted() {
		return s.Committed.parts(ctx, skip)
	}
	return []archive.Part{{Path: s.Dir, Prefix: Dir[1:], Skip: skip}}, nil
}

// Files are a guard's files on this machine, as they were when List looked.
type Files struct {
	Entries []archive.Entry
	work    workdir.Dir
	parts   []archive.Part
}

// List looks at all the files that a snapshot would hold. It reads none of them.
func (s Spec) List(ctx context.Context, work workdir.Dir) (files Files, err error) {
	if files.parts, err = s.parts(ctx, work); err == nil {
		files.Entries, err = archive.List(maxSnapshot, files.parts...)
	}
	files.work = work
	return files, err
}

// Save stores the files, so that later edits do not reach a run that has started, and returns their digest.
func (s Spec) Save(ctx context.Context, files Files) (digest string, err error) {
	var withheld []Withheld
	var listing sync.WaitGroup
	listing.Go(func() { withheld = s.listWithheld(ctx, files) })
	digest, err = Snapshots(files.work).Save(s.SeriesName(), files.Entries)
	if listing.Wait(); err != nil {
		return "", err
	}
	s.Snapshot = digest
	return digest, disk.WriteJSON(s.withheldPath(files.work), withheld)
}

// Store is List and then Save.
func (s Spec) Store(ctx context.Context, work workdir.Dir) (string, error) {
	files, err := s.List(ctx, work)
	if err != nil {
		return "", err
	}
	return s.Save(ctx, files)
}

// Digest is what Store would return. It saves nothing.
func (s Spec) Digest(ctx context.Context, work workdir.Dir) (string, error) {
	files, err := s.List(ctx, work)
	if err != nil {
		return "", err
	}
	return Snapshots(work).Digest(s.SeriesName(), files.Entries)
}

// Snapshot is Store for a folder. The paths in leftOut are relative to it.
func Snapshot(work workdir.Dir, dir string, leftOut ...string) (string, error) {
	return Spec{Config: Config{Dir: dir}, LeftOut: leftOut}.Store(context.Background(), work)
}
