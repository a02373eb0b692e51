package gitrepo

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/platform/gitrepo/gittest"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
)

const token = "a token's $value"

type files = map[string]string

func open(t *testing.T, address, token string) *Clone {
	clone, err := Open(t.Context(), t.TempDir(), address, token)
	require.NoError(t, err)
	return clone
}

func TestFetchTakesEveryKindOfRef(t *testing.T) {
	remote := gittest.NewRemote(t, token)
	first := remote.Commit(files{"a": "1"})
	remote.Git("tag", "--annotate", "--message=one", "v1")
	remote.Git("branch", "release/1")
	second := remote.Commit(files{"a": "2"})
	for _, depth := range []Depth{Whole, Shallow} {
		clone := open(t, remote.URL, "")
		for ref, want := range map[string]string{"": second, "main": second, "release/1": first, "v1": first, first: first, first[:8]: first} {
			commit, err := clone.Fetch(t.Context(), ref, depth)
			require.NoError(t, err, ref)
			assert.Equal(t, want, commit, ref)
		}
		for _, ref := range []string{"nope", "deadbeef", "--upload-pack=false", "a:b"} {
			_, err := clone.Fetch(t.Context(), ref, depth)
			assert.True(t, usage.Is(err), "%s: %v", ref, err)
		}
	}
}

func TestTokenGoesOnlyToTheRemoteAndOnlyWhenAsked(t *testing.T) {
	remote := gittest.NewRemote(t, token)
	remote.Commit(files{"a": "1"})
	fetch := func(address, token string) error {
		_, err := open(t, address, token).Fetch(t.Context(), "", Whole)
		return err
	}
	require.NoError(t, fetch(remote.URL, "a token that may not read"))
	remote.Private.Store(true)
	require.Error(t, fetch(remote.URL, ""))

	moved := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, remote.URL+r.RequestURI, http.StatusMovedPermanently)
	}))
	defer moved.Close()
	require.Error(t, fetch(moved.URL, token))
	assert.Zero(t, remote.Authorised.Load())
	require.NoError(t, fetch(remote.URL, token))
}

func TestCommitHoldsOnlyTheNamedFiles(t *testing.T) {
	remote, ctx := gittest.NewRemote(t, token), t.Context()
	base := remote.Commit(files{"old": "x", "other": "x", ".gitignore": "ignored*\n"})
	clone := open(t, remote.URL, token)
	_, err := clone.Fetch(ctx, "", Whole)
	require.NoError(t, err)
	require.NoError(t, clone.CheckOut(ctx, base))
	commit, err := clone.Commit(ctx, base, []string{"old"}, "nothing")
	require.NoError(t, err)
	assert.Empty(t, commit)

	// A killed git has left its lock.
	gittest.Write(t, clone.dir, files{"old": gittest.Gone, "other": "y", "stray": "y", "ignored *": "y", ".git/index.lock": ""})
	clone, err = Open(ctx, clone.dir, remote.URL, token)
	require.NoError(t, err)
	commit, err = clone.Commit(ctx, base, []string{"old", "ignored *", "never there"}, "change")
	require.NoError(t, err)
	branch, err := clone.Branch(ctx, "auto/x", base)
	require.NoError(t, err)
	require.NoError(t, clone.Push(ctx, branch, commit))
	assert.Equal(t, "A\tignored *\nD\told", remote.Git("diff", "--name-status", "main", "auto/x"))

	remote.Git("branch", "--force", "auto/x", "main")
	require.ErrorContains(t, clone.Push(ctx, branch, commit), "stale info", "somebody has moved the branch")
	remote.Down.Store(true)
	_, err = clone.Branch(ctx, "auto/x", base)
	require.Error(t, err, "a remote that is down does not lack the branch")

	settings, err := os.ReadFile(filepath.Join(clone.dir, ".git", "config"))
	require.NoError(t, err)
	assert.NotContains(t, string(settings)+strings.Join(clone.command(ctx, "push").Args, " "), "token")
}

func TestHead(t *testing.T) {
	repo := gittest.NewRepo(t)
	commit := repo.Commit(files{"a/file": "1"})
	gittest.Write(t, repo.Dir, files{"b/file": "1"})
	assert.Equal(t, commit, Head(t.Context(), repo.Dir+"/a"))
	assert.Equal(t, commit+"-dirty", Head(t.Context(), repo.Dir))
	assert.Empty(t, Head(t.Context(), repo.Dir+"/b"))
}
