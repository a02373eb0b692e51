package e2e

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/hookcanary/hookcanary/internal/docs/translate"
	"github.com/hookcanary/hookcanary/internal/ops/health"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/workflows"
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

// isFirstRelease reports whether eachRelease is at the release that had no projects, check, releases or watch.
func isFirstRelease(t *testing.T) bool {
	return filepath.Base(t.Name()) == "1.tar.gz"
}

func (p *project) glob(pattern string) []string {
	p.t.Helper()
	paths, err := filepath.Glob(filepath.Join(p.dir, pattern))
	require.NoError(p.t, err)
	require.NotEmpty(p.t, paths, pattern)
	return paths
}

func replayHistory(t *testing.T, path, name string, definition any) error {
	file, err := os.Open(path)
	require.NoError(t, err)
	defer func() { _ = file.Close() }()
	history, err := client.HistoryFromJSON(file, client.HistoryJSONOptions{})
	require.NoError(t, err)
	replayer, err := worker.NewWorkflowReplayerWithOptions(worker.WorkflowReplayerOptions{DisableDeadlockDetection: true})
	require.NoError(t, err)
	replayer.RegisterWorkflowWithOptions(definition, workflow.RegisterOptions{Name: name})
	started := history.Events[0].GetWorkflowExecutionStartedEventAttributes()
	return replayer.ReplayWorkflowHistoryWithOptions(log.NewStructuredLogger(slog.New(slog.DiscardHandler)), history, worker.ReplayWorkflowHistoryOptions{
		OriginalExecution: workflow.Execution{ID: started.WorkflowId, RunID: started.OriginalExecutionRunId},
	})
}

func TestReleasedHistoriesReplay(t *testing.T) {
	eachRelease(t, func(t *testing.T, p *project) {
		definitions := map[string]any{
			"Canary": workflows.Canary, "Probe": workflows.Probe, "Bisect": workflows.Bisect, "Traits": workflows.Traits, "Drill": workflows.Drill,
			"Scheduled": workflows.Scheduled, "Lock": workflows.Lock, "Evidence": workflows.Evidence,
			"DocsAudit": workflows.DocsAudit, "Translate": workflows.Translate,
		}
		if !isFirstRelease(t) {
			definitions["Releases"], definitions["Watch"] = workflows.Releases, workflows.Watch
		}
		for name, definition := range definitions {
			for _, path := range p.glob("histories/" + name + "-*.json") {
				assert.NoError(t, replayHistory(t, path, name, definition), filepath.Base(path))
			}
		}
		assert.ErrorContains(t, replayHistory(t, p.glob("histories/Translate-*.json")[0], "Translate", workflows.DocsAudit), "nondeterministic")
	})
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
		if !isFirstRelease(t) {
			// A project is known by its folder's path. This one has moved, so its config must name it.
			settings += "name: " + gjson.Get(p.read("work/state/ledger-stable.json"), "projects.@keys.0").String() + "\n"
		}
		run := p.guard(workingGuard, settings).run(0)
		assert.Equal(t, result.Recovered, run.CLIs[0].Change)
		assert.Len(t, run.History["codex:untrusted"], 4)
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
