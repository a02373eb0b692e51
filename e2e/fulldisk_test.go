//go:build full && linux

package e2e

import (
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/ops/localserver"
)

// smallDisk is a tmpfs that holds a station's work dir.
type smallDisk struct {
	t   *testing.T
	dir string
}

func asRoot(t *testing.T, argv ...string) {
	if os.Getuid() != 0 {
		argv = append([]string{"sudo", "-n"}, argv...)
	}
	out, err := exec.Command(argv[0], argv[1:]...).CombinedOutput()
	require.NoError(t, err, "%v: %s", argv, out)
}

func (s *station) onSmallDisk() smallDisk {
	disk := smallDisk{t: s.t, dir: s.t.TempDir()}
	asRoot(s.t, "mount", "-t", "tmpfs", "-o", "size=48m,uid="+strconv.Itoa(os.Getuid()), "tmpfs", disk.dir)
	s.t.Cleanup(func() { asRoot(s.t, "umount", "--lazy", disk.dir) })
	s.work = filepath.Join(disk.dir, "work")
	return disk
}

// leave fills the disk until this many bytes are free.
func (d smallDisk) leave(free int64) {
	filler, err := os.CreateTemp(d.dir, "filler-")
	require.NoError(d.t, err)
	defer func() { _ = filler.Close() }()
	// The server may write between the two calls.
	for err = syscall.ENOSPC; errors.Is(err, syscall.ENOSPC); {
		var disk syscall.Statfs_t
		require.NoError(d.t, syscall.Statfs(d.dir, &disk))
		err = syscall.Fallocate(int(filler.Fd()), 0, 0, int64(disk.Bavail)*disk.Bsize-free)
	}
	require.NoError(d.t, err)
}

func (d smallDisk) makeRoom() {
	fillers, _ := filepath.Glob(filepath.Join(d.dir, "filler-*"))
	for _, filler := range fillers {
		require.NoError(d.t, os.Remove(filler))
	}
}

func (s *station) posts(text string) []string {
	return slices.DeleteFunc(s.slack.Messages(), func(post string) bool { return !strings.Contains(post, text) })
}

func (s *station) hears(text string) string {
	s.t.Helper()
	s.until("the post "+text, func() bool { return len(s.posts(text)) > 0 })
	return s.posts(text)[0]
}

func TestAFailIsPostedFromAFullDisk(t *testing.T) {
	t.Parallel()
	s := newStation(t).configure(slow+"exit 0", rarely+stableLeg)
	disk := s.onSmallDisk()
	s.serve()
	s.trigger()
	s.midLaunch()
	// The local server's file is on this disk too.
	disk.leave(200 << 10)
	assert.Contains(t, s.hears("cannot do its work"), "is full")
	assert.Contains(t, s.hears("BROKE: claude"), "guard_allowed")
	status, body := s.get("/healthz")
	assert.Equal(t, http.StatusServiceUnavailable, status)
	assert.Contains(t, body, "is full")

	disk.makeRoom()
	posts := s.trigger()()
	assert.Contains(t, posts[len(posts)-1], "still broken: claude")
	assert.Len(t, s.posts("BROKE"), 1)
	assert.Len(t, s.posts("cannot do its work"), 1)
	assert.Empty(t, s.posts("NO REPORT"))
}

// With an outside server the run goes on, and it is the evidence, the ledger or the report that does not fit.
func TestAFailIsPostedWhateverPartOfItsRunDoesNotFit(t *testing.T) {
	t.Parallel()
	s := newStation(t).configure("exit 0", rarely+stableLeg)
	disk := s.onSmallDisk()
	server, err := localserver.Start(t.Context(), localserver.Options{Binary: temporalBinary(t), Dir: t.TempDir(), Port: s.port})
	require.NoError(t, err)
	t.Cleanup(server.Stop)
	s.env = []string{"TEMPORAL_ADDRESS=" + s.address()}
	serve := s.serve()
	for _, free := range []int64{200 << 10, 110 << 10} {
		heard := len(s.slack.Messages())
		disk.leave(free)
		s.trigger()
		s.until("a post", func() bool { return len(s.slack.Messages()) > heard+1 })
		s.idle()
		posts := s.slack.Messages()
		assert.Contains(t, posts[len(posts)-1], "guard_allowed", "with %d bytes free", free)
		disk.makeRoom()
	}
	assert.Contains(t, s.trigger()()[0], "still broken: claude")
	serve.stop()
	s.serve()
	assert.Contains(t, s.trigger()()[0], "still broken: claude")
	assert.Len(t, s.posts("BROKE"), 1)
	assert.Empty(t, s.posts("NO REPORT"))
}

func TestServeStartedOnAFullDiskSaysSoAndWaitsForRoom(t *testing.T) {
	t.Parallel()
	s := newStation(t).configure(workingGuard, rarely+stableLeg)
	disk := s.onSmallDisk()
	disk.leave(0)
	serve := s.start("serve", "--env-file", "secrets.env")
	assert.Contains(t, s.hears("cannot do its work"), "is full")
	s.says(serve, "waiting for room")
	disk.makeRoom()
	s.says(serve, "INFO serving")
	assert.Len(t, s.slack.Messages(), 1)
}
