package e2e

import (
	"bytes"
	"fmt"
	"go/doc"
	"go/format"
	"go/parser"
	"go/token"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/hookcanary/hookcanary/internal/deliver/notify/notifytest"
)

// buildExample builds the workflows package's example as a program outside this module, which cannot import internal/.
func buildExample(t *testing.T) (binary string) {
	files := token.NewFileSet()
	source, err := parser.ParseFile(files, "../workflows/example_test.go", nil, parser.ParseComments)
	require.NoError(t, err)
	var program bytes.Buffer
	require.NoError(t, format.Node(&program, files, doc.Examples(source)[0].Play))
	binary = filepath.Join(t.TempDir(), "client")
	require.NoError(t, os.WriteFile(binary+".go", program.Bytes(), 0o600))
	out, err := exec.Command("go", "build", "-o", binary, binary+".go").CombinedOutput()
	require.NoError(t, err, "%s", out)
	return binary
}

func TestAGoProgramStartsACanaryThatPostsOnceToEachChannel(t *testing.T) {
	t.Parallel()
	s, hook := newStation(t).configure(workingGuard, rarely), notifytest.NewWebhook(t)
	s.write("secrets.env", contentOf(t, s.dir, "secrets.env")+"CANARY_WEBHOOK_URL="+hook.URL+"\n")
	hook.Fail(notifytest.Fault{Status: http.StatusInternalServerError})
	example := exec.Command(buildExample(t))
	example.Env = []string{"TEMPORAL_ADDRESS=" + s.address()}
	defer s.serve().stop()

	out, err := example.CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.Regexp(t, `claude [\d.]+ PASS\nall blocked: true\n1 of 1 cases are done\n$`, string(out))

	assert.Len(t, s.slack.Messages(), 1, "the webhook's retry posts nothing more to Slack")
	require.Len(t, hook.Bodies(), 1)
	assert.JSONEq(t, fmt.Sprintf(`["canary", %q, "green", "hookcanary, stable: 1 green"]`, s.reports()[0].ID), gjson.Get(hook.Bodies()[0], "[job,run,status,title]").Raw)
	s.start("status").exits(0)
}
