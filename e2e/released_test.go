package e2e

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/hookcanary/hookcanary/internal/docs/translate"
	"github.com/hookcanary/hookcanary/internal/ops/health"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// eachRelease runs the test in a project that holds what a released version stored. TestRecord makes those archives.
func eachRelease(t *testing.T, test func(*testing.T, *project)) {
	t.Parallel()
	archives, err := filepath.Glob("testdata/released/*.tar.gz")
	require.NoError(t, err)
	require.NotEmpty(t, archives)
	for _, archive := range archives {
		t.Run(filepath.Base(archive), func(t *testing.T) {
			p := newProject(t)
			p.work = filepath.Join(p.dir, "work")
			shellIn(t, p.dir, `tar -xzf "$ARCHIVE"`, "ARCHIVE="+absolute(t, archive))
			test(t, p)
		})
	}
}

// formatOf is the format of the release that eachRelease is at.
func formatOf(t *testing.T) int {
	format, err := strconv.Atoi(strings.TrimSuffix(filepath.Base(t.Name()), ".tar.gz"))
	require.NoError(t, err)
	return format
}

func (p *project) glob(pattern string) []string {
	p.t.Helper()
	paths, err := filepath.Glob(filepath.Join(p.dir, pattern))
	require.NoError(p.t, err)
	require.NotEmpty(p.t, paths, pattern)
	return paths
}

func TestReleasedRunsOpen(t *testing.T) {
	eachRelease(t, func(t *testing.T, p *project) {
		kinds := map[result.Kind]bool{}
		for _, report := range p.glob("work/runs/*/report.json") {
			dir := filepath.Dir(report)
			p.start("verify", dir).exits(0)
			run := decode[result.Run](p.start("report", filepath.Base(dir), "--json").exits(0))
			assert.Contains(t, p.start("report", dir, "--format", "html").exits(0).stdout.String(), run.ID)
			if kinds[run.Kind()] = true; run.Bisect != nil {
				p.start("repro", dir, "--out", "bundle").exits(0)
				assert.Contains(t, contentOf(t, p.dir, "bundle/BUG_REPORT.md"), "First bad: 0.129.0")
			}
		}
		assert.Len(t, kinds, 3)
	})
}

func TestAReleasedLedgerRemembersItsBreak(t *testing.T) {
	eachRelease(t, func(t *testing.T, p *project) {
		// Whether a job is overdue depends on today's date.
		status := p.start("status", "--json")
		<-status.done
		require.NotEmpty(t, decode[health.Report](status).Jobs)
		assert.Equal(t, "canary", decode[health.Report](status).Jobs[0].Last.Job)
		assert.NotContains(t, status.stdout.String(), "cannot be read")

		settings := "clis: ['codex:untrusted@0.128.0']\nprobes: [shell]\n"
		// From format 2, a project is known by its folder's path. This one has moved, so its config must name it.
		switch formatOf(t) {
		case 1:
		case 2:
			settings += "name: " + gjson.Get(p.read("work/state/ledger-stable.json"), "projects.@keys.0").String() + "\n"
		default:
			settings += "name: " + gjson.Get(contentOf(t, p.glob("work/runs/*canary*/report.json")[0]), "project").String() + "\n"
		}
		run := p.guard(workingGuard, settings).run(0)
		assert.Equal(t, result.Recovered, run.CLIs[0].Change)
		assert.Len(t, run.History["codex:untrusted"], 4)
		if formatOf(t) < 3 {
			assert.FileExists(t, filepath.Join(p.work, "state/before-format-3/ledger-stable.json"))
		}
	})
}

func TestAReleasedTranslationCacheSavesItsCalls(t *testing.T) {
	eachRelease(t, func(t *testing.T, p *project) {
		gateway := p.withGateway()
		assert.Equal(t, 2, decode[translate.Report](p.start("docs", "translate", "--languages", "de", "--json").exits(0)).Cached)
		assert.Empty(t, gateway.Take())

		p.write("docs/p0.mdx", contentOf(t, p.dir, "docs/p0.mdx")+"\n## More\n\nNew words.\n").start("docs", "translate", "--languages", "de").exits(0)
		requests := gateway.Take()
		require.Len(t, requests, 1)
		assert.NotContains(t, requests[0].Text, "Page 0")
	})
}
