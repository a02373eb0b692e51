package gitrepo

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/hookcanary/hookcanary/internal/platform/usage"
)

// Ignored lists the files and folders under dir that git ignores, relative to it. In a folder that is not part of
// a repository, its .gitignore files count all the same.
func Ignored(ctx context.Context, dir string) ([]string, error) {
	g := reader(dir)
	_, outside := g.run(ctx, "rev-parse", "--show-toplevel")
	// check-ignore refuses literal paths, and succeeds if an enclosing repository ignores the whole folder.
	loose := git{dir: dir, env: append([]string{"GIT_LITERAL_PATHSPECS=0"}, g.env...)}
	if _, kept := loose.run(ctx, "check-ignore", "--quiet", "."); outside != nil || kept == nil {
		empty, err := os.MkdirTemp("", "hookcanary-git-")
		if err != nil {
			return nil, err
		}
		defer func() { _ = os.RemoveAll(empty) }()
		if _, err := g.run(ctx, "init", "--quiet", "--bare", "--template=", empty); err != nil {
			return nil, err
		}
		g.env = append(g.env, "GIT_DIR="+empty, "GIT_WORK_TREE=.")
	}
	out, err := g.run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	names := splitNames(out)
	for i, name := range names {
		names[i] = filepath.Clean(name)
	}
	return names, err
}

// Prefix is the path of dir in its repository. It is empty for the root, and for a folder that is in none.
func Prefix(ctx context.Context, dir string) string {
	prefix, _ := reader(dir).run(ctx, "rev-parse", "--show-prefix")
	return strings.TrimSuffix(prefix, "/")
}

// Differs reports whether a tracked file of dir is not as the commit ref has it.
func Differs(ctx context.Context, dir, ref, name string) (bool, error) {
	listed, err := reader(dir).run(ctx, "diff", "--name-only", "--end-of-options", ref, "--", name)
	return listed != "", err
}

// Export writes the files of a commit of the repository that holds dir into the empty folder out. It returns the
// commit, and the folder in out that corresponds to dir. It changes nothing in the repository.
func Export(ctx context.Context, dir, ref, out string) (commit, folder string, err error) {
	g := reader(dir)
	root, err := g.run(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return "", "", usage.Errorf("%s is not in a git repository: %w", dir, err)
	}
	if commit, err = g.run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}"); err != nil {
		return "", "", usage.Errorf("the repository has no commit %q; in a shallow clone, fetch it first", ref)
	}
	prefix, err := g.run(ctx, "rev-parse", "--show-prefix")
	if err != nil {
		return "", "", err
	}
	clone, err := Open(ctx, out, root, "")
	if err == nil {
		_, err = clone.Fetch(ctx, commit, Shallow)
	}
	if err == nil {
		err = clone.CheckOut(ctx, commit)
	}
	return commit, filepath.Join(out, prefix), err
}
