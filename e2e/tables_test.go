package e2e

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "write the manual's generated tables, in place of comparing them")

// requireInManual requires that a page of the manual has this text between its two comments of this name.
func requireInManual(t *testing.T, page, name, text string) {
	t.Helper()
	file, start, end := filepath.Join("../docs", page), "<!-- generated: "+name+" -->\n", "<!-- end: "+name+" -->"
	content, err := os.ReadFile(file)
	require.NoError(t, err)
	before, rest, _ := strings.Cut(string(content), start)
	written, after, found := strings.Cut(rest, end)
	require.True(t, found, "%s has no table %s", page, name)
	if *update {
		require.NoError(t, os.WriteFile(file, []byte(before+start+text+end+after), 0o600))
		return
	}
	require.Equal(t, text, written, "if this is right, run: go test -tags full ./e2e -run %s -update", t.Name())
}

func markdownTable(lines [][]string) string {
	var out strings.Builder
	for i, line := range lines {
		out.WriteString("| " + strings.Join(line, " | ") + " |\n")
		if i == 0 {
			out.WriteString(strings.Repeat("|---", len(line)) + "|\n")
		}
	}
	return out.String()
}
