package snapshot

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/platform/archive"
)

func list(t *testing.T, dir string) []archive.Entry {
	entries, err := archive.List(1<<30, archive.Part{Path: dir, Prefix: "top"})
	require.NoError(t, err)
	return entries
}

func save(t *testing.T, s Store, dir string) string {
	digest, err := s.Save("series", list(t, dir))
	require.NoError(t, err)
	return digest
}

// unpack describes each entry of a tar, which must have each name once, and a folder before its content.
func unpack(t *testing.T, in io.Reader) map[string]string {
	all := map[string]string{}
	require.NoError(t, Each(in, func(header *tar.Header, content io.Reader) error {
		text, err := io.ReadAll(content)
		assert.NotContains(t, all, header.Name)
		if parent := filepath.Dir(strings.TrimSuffix(header.Name, "/")); parent != "." {
			assert.Contains(t, all, parent+"/")
		}
		all[header.Name] = fmt.Sprintf("%c %o %s %s", header.Typeflag, header.Mode, header.Linkname, text)
		return err
	}))
	return all
}

// newLargeFolder is past the size at which a snapshot gets a base.
func newLargeFolder(t *testing.T) string {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "large"), bytes.Repeat([]byte("x"), leastLimit+1), 0o644))
	return dir
}

func TestASnapshotIsAlwaysTheFolderAsItWas(t *testing.T) {
	random, s, dir := rand.New(rand.NewPCG(29, 1)), Store(t.TempDir()), newLargeFolder(t)
	base := save(t, s, dir)
	for range 60 {
		name := filepath.Join(dir, []string{"a", "b", "a/c", "a/c/d", "b/e"}[random.IntN(5)])
		// Some of these fail, as when a folder's name is a file's by now. The folder is whatever is left.
		switch _ = os.RemoveAll(name); random.IntN(5) {
		case 0:
			_ = os.MkdirAll(name, 0o755)
		case 1:
			_ = os.Symlink("elsewhere", name)
		case 2, 3:
			_ = os.WriteFile(name, []byte{byte('0' + random.IntN(2))}, []fs.FileMode{0o644, 0o755}[random.IntN(2)])
		}
		if random.IntN(10) == 0 {
			require.NoError(t, os.WriteFile(filepath.Join(dir, "large"), bytes.Repeat([]byte{byte(random.IntN(256))}, leastLimit+1), 0o644))
		}
		digest := save(t, s, dir)
		elsewhere, err := Store(t.TempDir()).Digest("other", list(t, dir))
		require.NoError(t, err)
		require.Equal(t, elsewhere, digest, "a digest does not depend on what was saved before")

		var direct bytes.Buffer
		require.NoError(t, archive.Folder(&direct, dir, "top", 1<<30))
		stored, err := s.Open(digest)
		require.NoError(t, err)
		require.Equal(t, unpack(t, &direct), unpack(t, stored))
		require.NoError(t, stored.Close())
	}
	assert.NotEqual(t, base, save(t, s, dir))
}

func TestAnEditStoresOnlyItselfAndASupersededBaseGoes(t *testing.T) {
	s, dir := Store(t.TempDir()), newLargeFolder(t)
	base := save(t, s, dir)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "hook.sh"), []byte("exit 2"), 0o755))
	edited := save(t, s, dir)
	layers, err := s.Layers(edited)
	require.NoError(t, err)
	assert.Equal(t, base, layers.Base)
	assert.Less(t, len(layers.Changed), 4096)

	require.NoError(t, os.Rename(filepath.Join(dir, "large"), filepath.Join(dir, "moved")))
	next := save(t, s, dir)
	require.NoError(t, s.RemoveSuperseded(func(digest string) bool { return digest == base }))
	_, err = s.Layers(edited)
	require.NoError(t, err, "a run still uses its base")
	require.NoError(t, s.RemoveSuperseded(func(string) bool { return false }))
	_, err = s.Open(edited)
	require.ErrorIs(t, err, fs.ErrNotExist)
	_, err = s.Layers(next)
	assert.NoError(t, err)
}

func TestAnEditThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	s, dir := Store(t.TempDir()), newLargeFolder(t)
	hook, longAgo := filepath.Join(dir, "hook.sh"), time.Unix(1e9, 0)
	write := func(text string) {
		require.NoError(t, os.WriteFile(hook, []byte(text), 0o755))
		require.NoError(t, os.Chtimes(hook, longAgo, longAgo))
	}
	write("exit 2")
	// Only a file that is older than this is known by its Stat.
	time.Sleep(clockTick)
	before := save(t, s, dir)
	write("exit 0")
	assert.NotEqual(t, before, save(t, s, dir))
}
