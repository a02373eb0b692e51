package gitrepo

import (
	"context"
	"fmt"
	"strings"

	"github.com/hookcanary/hookcanary/internal/platform/usage"
)

// The author of the clone's own commits, which distinguishes them from people's.
const (
	authorName  = "hookcanary"
	authorEmail = "hookcanary@users.noreply.invalid"
)

// Commit commits the current state of these files, deletions included, on top of parent. It returns no commit if none of
// them has changed. It moves no branch, so it can be repeated.
func (c *Clone) Commit(ctx context.Context, parent string, files []string, message string) (string, error) {
	if _, err := c.run(ctx, "read-tree", "--reset", parent); err != nil {
		return "", err
	}
	if _, err := c.feed(ctx, files, "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
		return "", err
	}
	tree, err := c.run(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	if before, err := c.run(ctx, "rev-parse", parent+"^{tree}"); err != nil || before == tree {
		return "", err
	}
	return c.run(ctx, "commit-tree", "-p", parent, "-m", message, tree)
}

// Changed lists the files in which two commits differ.
func (c *Clone) Changed(ctx context.Context, from, to string) ([]string, error) {
	out, err := c.run(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to)
	return splitNames(out), err
}

// Branch is a branch of the remote, as seen from a base commit.
type Branch struct {
	Name string
	// Tip is empty if there is no such branch.
	Tip string
	// OnBase says that it holds the base commit, and Ours that it holds a commit made by Commit.
	OnBase, Ours bool
	// Others lists the other commits that the base lacks, oldest first and without merges.
	Others []string
}

// Branch fetches a branch. A failure to reach the remote is an error, and is never taken for a missing branch.
func (c *Clone) Branch(ctx context.Context, name, base string) (b Branch, err error) {
	b.Name = name
	if b.Tip, err = c.Fetch(ctx, "refs/heads/"+name, Whole); usage.Is(err) {
		return b, nil
	} else if err != nil {
		return b, err
	}
	log, err := c.run(ctx, "log", "--reverse", "--no-merges", "--format=%H %ae", base+".."+b.Tip)
	if err != nil {
		return b, err
	}
	for line := range strings.Lines(log) {
		if commit, author, _ := strings.Cut(strings.TrimSpace(line), " "); author == authorEmail {
			b.Ours = true
		} else {
			b.Others = append(b.Others, commit)
		}
	}
	behind, err := c.run(ctx, "rev-list", "--count", b.Tip+".."+base)
	b.OnBase = behind == "0"
	return b, err
}

// Replay checks out a commit, cherry-picks the others onto it, and returns the last. A conflict is a usage error.
func (c *Clone) Replay(ctx context.Context, onto string, commits []string) (string, error) {
	if err := c.CheckOut(ctx, onto); err != nil {
		return "", err
	}
	for _, commit := range commits {
		if _, err := c.run(ctx, "cherry-pick", "--allow-empty", "--keep-redundant-commits", commit); err != nil {
			if conflicts, _ := c.run(ctx, "diff", "--name-only", "-z", "--diff-filter=U"); conflicts != "" {
				return "", usage.Errorf("commit %.12s conflicts in %s", commit, strings.Join(splitNames(conflicts), ", "))
			}
			return "", err
		}
	}
	return c.run(ctx, "rev-parse", "HEAD")
}

// Push moves a branch to a commit, unless somebody has moved it since it was fetched.
func (c *Clone) Push(ctx context.Context, b Branch, commit string) error {
	ref := "refs/heads/" + b.Name
	if _, err := c.run(ctx, "push", "--quiet", "--force-with-lease="+ref+":"+b.Tip, "--", c.address, commit+":"+ref); err != nil {
		return fmt.Errorf("pushing %s to %s: %w", b.Name, c.address, err)
	}
	return nil
}
