package guard

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/hookcanary/hookcanary/internal/platform/archive"
	"github.com/hookcanary/hookcanary/internal/platform/digest"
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
	// LeftOut are the paths in Dir that the snapshot lacks, so that another worker can take the same one.
	LeftOut []string `json:"leftOut,omitempty"`
}

// Identity names the guard in reports. The revision is a hash of content and configuration, and not of where
// the content was found.
func (s Spec) Identity() result.Guard {
	hashed := s
	hashed.Dir, hashed.Git, hashed.Ref, hashed.Commit, hashed.Name, hashed.LeftOut = "", "", "", "", "", nil
	name := s.Name
	if s.Version != "" {
		name += "@" + s.Version
	}
	return result.Guard{Name: name, Revision: digest.Of(hashed)[:12], Commit: s.Commit}
}

// SnapshotPath is where the tar of a snapshot is kept. Its names start with guard/.
func SnapshotPath(work workdir.Dir, snapshot string) string {
	return work.Cache("guards", snapshot+".tar")
}

// Inside returns those of the paths that lie in dir, relative to it. For a link, that is the file that it leads to.
func Inside(dir string, paths ...string) (inside []string) {
	for _, path := range paths {
		if relative, err := filepath.Rel(resolved(dir), resolved(path)); path != "" && err == nil && filepath.IsLocal(relative) {
			inside = append(inside, relative)
		}
	}
	return inside
}

// resolved is empty for a path that does not exist.
func resolved(path string) string {
	path, _ = filepath.Abs(path)
	path, _ = filepath.EvalSymlinks(path)
	return path
}

// Snapshot stores a folder's content, so that later edits do not reach a run that has started, and returns its digest.
// The paths in leftOut are relative to the folder.
func Snapshot(work workdir.Dir, dir string, leftOut ...string) (string, error) {
	if err := os.MkdirAll(work.Cache("guards"), 0o700); err != nil {
		return "", err
	}
	draft, err := os.CreateTemp(work.Cache("guards"), "draft-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	// A guard at the root of a project must not take the work dir or the credentials into the sandbox.
	left := map[string]bool{resolved(string(work)): true}
	for _, path := range leftOut {
		left[filepath.Join(resolved(dir), path)] = true
	}
	sum := sha256.New()
	err = archive.Folder(io.MultiWriter(draft, sum), dir, Dir[1:], maxSnapshot, func(path string) bool {
		return left[path] || filepath.Base(path) == ".git" || filepath.Base(path) == "secrets.env"
	})
	if err := errors.Join(err, draft.Close()); err != nil {
		return "", err
	}
	snapshot := hex.EncodeToString(sum.Sum(nil))
	return snapshot, os.Rename(draft.Name(), SnapshotPath(work, snapshot))
}
