package guard

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/hookcanary/hookcanary/internal/platform/gitrepo"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

// Checkout is a temporary folder that has one commit of a repository, and the repository's own name.
type Checkout struct {
	Dir, Commit string
	clone       *gitrepo.Clone
}

// Remove deletes the folder.
func (c Checkout) Remove() { _ = os.RemoveAll(filepath.Dir(c.Dir)) }

// fetch gets a branch, tag or commit; by default, the default branch. It runs none of the repository's code.
func fetch(ctx context.Context, work workdir.Dir, address, ref string) (c Checkout, err error) {
	if err := os.MkdirAll(work.Cache(), 0o700); err != nil {
		return c, err
	}
	parent, err := os.MkdirTemp(work.Cache(), "checkout-")
	if err != nil {
		return c, err
	}
	name := strings.TrimSuffix(path.Base(strings.ReplaceAll(address, ":", "/")), ".git")
	if strings.Trim(name, "./") == "" {
		name = "repository"
	}
	c.Dir = filepath.Join(parent, name)
	if c.clone, err = gitrepo.Open(ctx, c.Dir, address, secret.Get(TokenVar)); err == nil {
		c.Commit, err = c.clone.Fetch(ctx, ref, gitrepo.Shallow)
	}
	if err == nil {
		err = c.clone.CheckOut(ctx, c.Commit)
	} else if usage.Is(err) && ref == "" && c.clone.Empty(ctx) {
		err = usage.Errorf("%s: %w", address, gitrepo.ErrEmpty)
	}
	if err != nil {
		c.Remove()
	}
	return c, err
}

// CheckOut fetches a repository whose own safeguards are to be tested, and puts the commit on the default branch. The caller
// removes the checkout.
func CheckOut(ctx context.Context, work workdir.Dir, address, ref string) (Checkout, error) {
	c, err := fetch(ctx, work, address, ref)
	if err != nil {
		return c, err
	}
	branch, err := c.clone.DefaultBranch(ctx)
	if err == nil || usage.Is(err) {
		err = c.clone.NameBranch(ctx, cmp.Or(branch, "main"))
	}
	if err != nil {
		c.Remove()
	}
	return c, err
}

// Fetch takes a snapshot of a guard's branch, tag or commit.
func Fetch(ctx context.Context, work workdir.Dir, address, ref string) (snapshot, commit string, err error) {
	c, err := fetch(ctx, work, address, ref)
	if err != nil {
		return "", "", err
	}
	defer c.Remove()
	snapshot, err = Spec{Config: Config{Dir: c.Dir}, Series: address}.Store(ctx, work)
	return snapshot, c.Commit, err
}

// CommitOf is the commit that a folder is checked out at, marked if the folder differs from it. It is empty for
// a folder that git does not track.
func CommitOf(dir string) string {
	if dir == "" {
		return ""
	}
	return gitrepo.Head(context.Background(), dir)
}
