package localserver

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/moby/sys/atomicwriter"

	"github.com/hookcanary/hookcanary/internal/platform/secret"
)

const (
	// envDownloads names a mirror of the vendor's releases. The checksum is the same wherever the file comes from.
	envDownloads    = "CANARY_TEMPORAL_DOWNLOADS"
	vendorDownloads = "https://github.com/temporalio/cli/releases/download"

	downloadTimeout = 10 * time.Minute
	maxArchive      = 256 << 20
)

// release is one version of the temporal CLI, with the SHA-256 of its archive for each system.
type release struct {
	version   string
	checksums map[string]string
}

// pinned is the release that hookcanary fetches. To change it, copy the lines of the new release's checksums.txt,
// and change the version in scripts/setup.sh.
var pinned = release{version: "1.7.0", checksums: map[string]string{
	"linux_amd64":  "8b5de72e622f4ae062d0d5d948ca398de6212d63b2f25766a1cb810a3dc2d0ed",
	"linux_arm64":  "f78d8cf0353b4e04c9024f11e66eaba372f07efe9956de0f41cf03bd31c302f3",
	"darwin_amd64": "a289156e464bdbb667a125b5e94abeab98a74814771ea4828731970cab4e907c",
	"darwin_arm64": "88a59ea7b1a51309a873e2a914360865123d5b36528d55f8d7c34c6d79007fda",
}}

const system = runtime.GOOS + "_" + runtime.GOARCH

// ensure returns the path of the release's binary in the user's data folder. If it is not there yet, ensure downloads it and
// prints its progress to out.
func (r release) ensure(ctx context.Context, out io.Writer) (string, error) {
	home, _ := os.UserHomeDir()
	path := filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share")), "hookcanary", "temporal-"+r.version, "temporal")
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	checksum, known := r.checksums[system]
	if !known {
		return "", fmt.Errorf("hookcanary knows no download for %s", system)
	}
	downloads := strings.TrimRight(cmp.Or(strings.TrimSpace(os.Getenv(envDownloads)), vendorDownloads), "/")
	secret.AddURL(downloads)
	address := fmt.Sprintf("%s/v%s/temporal_cli_%[2]s_%s.tar.gz", downloads, r.version, system)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	_, _ = fmt.Fprintf(out, "downloading Temporal's CLI %s, once, from %s\n", r.version, secret.Redact(address))
	archive, err := download(ctx, address)
	if err != nil {
		return "", fmt.Errorf("the download failed; check the network and HTTPS_PROXY, or name a mirror as %s: %w", envDownloads, secret.RedactError(err))
	}
	if got := fmt.Sprintf("%x", sha256.Sum256(archive)); got != checksum {
		return "", fmt.Errorf("the download is not Temporal's release, and was discarded: its SHA-256 is %s, and should be %s", got, checksum)
	}
	binary, err := unpack(archive)
	if err == nil {
		err = atomicwriter.WriteFile(path, binary, 0o755)
	}
	if err != nil {
		return "", fmt.Errorf("unpacking the download to %s: %w", path, err)
	}
	_, _ = fmt.Fprintf(out, "its SHA-256 is the pinned one, and it is kept as %s\n", path)
	return path, nil
}

func download(ctx context.Context, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	// A mirror that labels the archive as gzip-encoded would otherwise have it unpacked before it is hashed.
	request.Header.Set("Accept-Encoding", "identity")
	response, err := (&http.Client{Timeout: downloadTimeout}).Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %s", response.Status)
	}
	return io.ReadAll(io.LimitReader(response.Body, maxArchive))
}

func unpack(archive []byte) ([]byte, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	for files := tar.NewReader(unzipped); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil, errors.New("it has no file named temporal")
		} else if err != nil {
			return nil, err
		}
		if filepath.Clean(header.Name) == "temporal" {
			return io.ReadAll(files)
		}
	}
}
