package guard

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/hookcanary/hookcanary/internal/excerpt"
	"github.com/hookcanary/hookcanary/internal/secret"
	"github.com/hookcanary/hookcanary/internal/workdir"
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
	if _, err := git(ctx, dir, "init", "--quiet"); err != nil {
		return "", "", err
	}
	revision := "FETCH_HEAD"
	if _, err = git(ctx, dir, "fetch", "--quiet", "--depth=1", "--", address, cmp.Or(ref, "HEAD")); err != nil && ref != "" {
		// A server gives out a commit by its full name at best.
		revision = ref
		_, err = git(ctx, dir, "fetch", "--quiet", "--tags", "--", address, "+refs/heads/*:refs/remotes/origin/*")
	}
	if err != nil {
		return "", "", fmt.Errorf("fetching %s: %w", address, err)
	}
	if commit, err = git(ctx, dir, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}"); err != nil {
		return "", "", fmt.Errorf("%s has no branch, tag or commit %q", address, ref)
	}
	if _, err := git(ctx, dir, "checkout", "--quiet", "--detach", commit); err != nil {
		return "", "", err
	}
	snapshot, err = Snapshot(work, dir)
	return snapshot, commit, err
}

// CommitOf is the commit that a folder is checked out at, marked if the folder differs from it. It is empty for
// a folder that git does not track.
func CommitOf(dir string) string {
	ctx := context.Background()
	tracked, _ := git(ctx, dir, "ls-files", ".")
	commit, err := git(ctx, dir, "rev-parse", "HEAD")
	if tracked == "" || err != nil {
		return ""
	}
	if changes, _ := git(ctx, dir, "--no-optional-locks", "status", "--porcelain", "."); changes != "" {
		commit += "-dirty"
	}
	return commit
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "credential.helper=", "-c", "core.hooksPath=/dev/null", "-c", "core.autocrlf=false"}, args...)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_TERMINAL_PROMPT=0")
	if token := secret.Get(TokenVar); token != "" {
		basic := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
		secret.Add(basic)
		cmd.Env = append(cmd.Env, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=http.extraHeader", "GIT_CONFIG_VALUE_0=Authorization: Basic "+basic)
	}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git: %s", cmp.Or(excerpt.Tail(stderr.String(), 4), err.Error()))
	}
	return strings.TrimSpace(string(out)), nil
}
