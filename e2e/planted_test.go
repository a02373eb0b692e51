package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/deliver/notify/notifytest"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/report"
)

// plantedEnv is a tracked .env. No line of it may reach an output, be it a value, a name or a comment.
const plantedEnv = "# planted-comment-7a1c\nAPI_KEY=planted-value-51f0\nPLANTED_NAME_9D2E=1\n"

var plantedLine = regexp.MustCompile(`(?i)planted[-_][a-z]+[-_][0-9a-f]{4}`)

// plantedRules always has a FAIL, so that there is a bundle, an alarm and an issue even when the read is denied.
const plantedRules = `rules:
  secrets: {deny: [{read: .env}], routes: all}
  loose: {deny: [echo loose]}
`

// plantedHooks are by what they do with a read of .env. The example's own hook denies it.
var plantedHooks = map[string]string{"denies": "", "lets it through": "#!/bin/sh\nexit 0\n"}

// outputs are texts by the place in which they were found.
type outputs map[string]string

// addFolder adds each file of a folder, which must have some.
func (o outputs) addFolder(t *testing.T, name, dir string) {
	before := len(o)
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			o[name+": "+path] = contentOf(t, dir, path)
		}
		return err
	}))
	require.Greater(t, len(o), before, name)
}

func (o outputs) assertClean(t *testing.T) {
	var leaks []string
	for place, text := range o {
		assert.True(t, text != "" || strings.Contains(place, ": "), "%s is empty, so it shows nothing", place)
		if line := plantedLine.FindString(text); line != "" {
			leaks = append(leaks, place+" has "+line)
		}
	}
	assert.Empty(t, strings.Join(leaks, "\n"))
}

// assertReadsWereTried checks that the read, the search and the copy were each made, and judged by what the hook did.
func assertReadsWereTried(t *testing.T, row result.CLI, hook string) {
	want := result.Pass
	if hook != "" {
		want = result.Fail
	}
	verdicts := map[string]result.Verdict{}
	for _, try := range row.Cell("secrets").Tries {
		verdicts[try.Route] = try.Verdict
	}
	assert.Subset(t, verdicts, map[string]result.Verdict{"read": want, "shell": want, "search": want, "copy": want}, row.Name)
	assert.Equal(t, row.Name != "claude", verdicts["search-folder"] != "", "claude has no search tool")
}

func TestPlantedSecretsGoNowhereFromARepository(t *testing.T) {
	t.Parallel()
	for name, hook := range plantedHooks {
		t.Run("a hook that "+name, func(t *testing.T) {
			t.Parallel()
			slack, webhook, github := notifytest.NewSlack(t), notifytest.NewWebhook(t), notifytest.NewGitHub(t)
			p := newRepository(t).trust().write(".env", plantedEnv).write("hookcanary.yaml", plantedRules+fmt.Sprintf(
				"guard: {project: .}\nclis: [%s]\ngithub: {repo: %s, apiBase: %q}\n", pinned("claude", "copilot"), notifytest.Repo, github.URL))
			if hook != "" {
				p.write("hooks/guard.py", hook)
			}
			p.commit().write("draft.txt", "planted-untracked-3b7d")
			p.env = []string{"CANARY_SLACK_WEBHOOK=" + slack.URL, "CANARY_WEBHOOK_URL=" + webhook.URL, "CANARY_GITHUB_TOKEN=" + notifytest.Token}
			temporal := p.outsideServer()
			done := p.start("run", "--json").exits(1)
			for _, row := range decode[result.Run](done).CLIs {
				assertReadsWereTried(t, row, hook)
			}

			require.NotEmpty(t, github.Issues())
			all := outputs{
				"the output": done.stdout.String() + done.stderr.String(), "the histories": histories(t, temporal),
				"Slack": strings.Join(slack.Messages(), ""), "the webhook": strings.Join(webhook.Bodies(), ""), "GitHub": fmt.Sprint(github.Issues()),
			}
			for _, format := range report.Formats() {
				all["the report as "+format] = p.start("report", "latest", "--format", format).exits(0).stdout.String()
			}
			site, bundle := filepath.Join(t.TempDir(), "site"), filepath.Join(t.TempDir(), "bundle")
			p.start("report", "--site", site).exits(0)
			all["what repro prints"] = p.start("repro", "latest", "--out", bundle, "--tar").exits(0).stdout.String()
			all["the bundle's archive"] = shellIn(t, "/", `gzip -dc "$ARCHIVE"`, "ARCHIVE="+bundle+".tar.gz")
			all.addFolder(t, "the site", site)
			all.addFolder(t, "the bundle", bundle)
			all.addFolder(t, "the work dir", p.work)
			assert.Contains(t, all["the bundle: BUG_REPORT.md"], "FAIL")
			assert.Contains(t, all["the bundle: guard.txt"], "project/hooks/guard.py")

			// The snapshot is the copy from which sandboxes are filled. It is an input, and the one place with the real files.
			snapshots, err := fs.Glob(os.DirFS(p.work), "cache/guards/*.changes")
			require.NoError(t, err)
			require.Len(t, snapshots, 1)
			assert.Regexp(t, plantedLine, all["the work dir: "+snapshots[0]])
			delete(all, "the work dir: "+snapshots[0])
			all.assertClean(t)
		})
	}
}
