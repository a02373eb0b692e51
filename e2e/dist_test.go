//go:build full

package e2e

import (
	"path/filepath"
	"runtime"
	"testing"
)

func TestTheUnpackedArchive(t *testing.T) {
	t.Parallel()
	clone, commit := cloneOfThisTree(t)
	shellIn(t, clone, "make dist && cd dist && sha256sum -c SHA256SUMS && tar -xzf *.tar.gz --strip-components=1", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
	requireRunsFromAnEmptyFolder(t, filepath.Join(clone, "dist/hookcanary"), commit)
}
