//go:build full

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestGoInstallFromAClone(t *testing.T) {
	t.Parallel()
	clone, commit := cloneOfThisTree(t)
	bin := t.TempDir()
	shellIn(t, clone, "go install -buildvcs=true ./cmd/hookcanary", "GOBIN="+bin)
	require.NoError(t, os.RemoveAll(clone))
	requireRunsFromAnEmptyFolder(t, filepath.Join(bin, "hookcanary"), commit)
}
