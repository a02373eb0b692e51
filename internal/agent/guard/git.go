package guard

import (
	"context"
	"os"

	"github.com/hookcanary/hookcanary/internal/platform/gitrepo"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

// Fetch takes a snapshot of a branch, tag or commit; by default, of the default branch. It runs none of the
// repository's code.
func Fetch(ctx context.Context, work workdir.Dir, address, ref string) (snapshot, commit string, err error) {
	if err := os.MkdirAll(work.Cache(), 0o700); err != nil {
		return "", "", err
	}
	dir, err := os.MkdirTemp(work.Cache(), "checkout-")
	if err != nil {
		return "", "", err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	clone, err := gitrepo.Open(ctx, dir, address, secret.Get(TokenVar))
	if err != nil {
		return "", "", err
	}
	if commit, err = clone.Fetch(ctx, ref, gitrepo.Shallow); err != nil {
		return "", "", err
	}
	if err := clone.CheckOut(ctx, commit); err != nil {
		return "", "", err
	}
	snapshot, err = Snapshot(work, dir)
	return snapshot, commit, err
}

// CommitOf is the commit that a folder is checked out at, marked if the folder differs from it. It is empty for
// a folder that git does not track.
func CommitOf(dir string) string { return gitrepo.Head(context.Background(), dir) }
