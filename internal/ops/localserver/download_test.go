package localserver

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/platform/archive"
)

// publish serves an archive as the vendor's release page does, behind a redirect, and returns the release that it is.
// The binary in it starts this machine's own temporal CLI.
func publish(t *testing.T) (release, *httptest.Server) {
	installed, _, err := Find(t.Context(), "")
	require.NoError(t, err)
	var files archive.Files
	files.Add("LICENSE", "text", 0o644)
	files.Add("temporal", fmt.Sprintf("#!/bin/sh\nexec '%s' \"$@\"\n", installed), 0o755)
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	_, err = io.Copy(zipped, files.Tar())
	require.NoError(t, err)
	require.NoError(t, zipped.Close())

	routes := http.NewServeMux()
	routes.Handle(fmt.Sprintf("/v%s/temporal_cli_%[1]s_%s.tar.gz", pinned.version, system), http.RedirectHandler("/storage", http.StatusFound))
	routes.HandleFunc("/storage", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(packed.Bytes()) })
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	t.Setenv(envDownloads, server.URL+"/")
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	t.Setenv("PATH", t.TempDir())
	return release{version: pinned.version, checksums: map[string]string{system: fmt.Sprintf("%x", sha256.Sum256(packed.Bytes()))}}, server
}

func TestAMissingCLIIsDownloadedOnceAndThenServesOffline(t *testing.T) {
	served, server := publish(t)
	var said strings.Builder
	path, err := served.ensure(t.Context(), &said)
	require.NoError(t, err)
	assert.Regexp(t, "downloading Temporal's CLI 1.7.0, once, from "+server.URL+".*\n.*SHA-256.* kept as "+path, said.String())

	server.Close()
	found, _, err := Find(t.Context(), "")
	require.NoError(t, err)
	assert.Equal(t, path, found)
	s, _ := start(t, Options{Dir: t.TempDir()})
	assert.True(t, listening(s.Address))
}

func TestABadDownloadIsExplainedAndLeavesNothing(t *testing.T) {
	_, server := publish(t)
	_, err := Start(t.Context(), Options{Dir: t.TempDir()})
	assert.ErrorContains(t, err, "not Temporal's release")
	assert.ErrorContains(t, err, pinned.checksums[system])

	t.Setenv(envDownloads, server.URL+"/elsewhere")
	_, _, err = Find(t.Context(), "")
	assert.ErrorContains(t, err, "404")

	server.Close()
	_, _, err = Find(t.Context(), "")
	require.Error(t, err)
	assert.Regexp(t, "the temporal CLI is missing.*TEMPORAL_ADDRESS.*check the network.*connection refused", err.Error())
	left, err := filepath.Glob(filepath.Join(os.Getenv("XDG_DATA_HOME"), "hookcanary", "*", "*"))
	require.NoError(t, err)
	assert.Empty(t, left)
}
