//go:build record

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/hookcanary/hookcanary/internal/platform/gitrepo/gittest"
	"github.com/hookcanary/hookcanary/internal/record/stamp"
)

// saveHistories writes the history of each of the station's workflows, but only one of the many that carry evidence.
func (s *station) saveHistories(into string) {
	require.NoError(s.t, os.MkdirAll(into, 0o755))
	for _, query := range []string{`--query 'WorkflowType!="Evidence"'`, `--query 'WorkflowType="Evidence"' --limit 1`} {
		for line := range strings.Lines(s.must("temporal workflow list -o jsonl " + query)) {
			each := gjson.GetMany(line, "execution.workflowId", "execution.runId", "type.name")
			s.must(fmt.Sprintf("temporal workflow show -o json -w '%s' -r %s >'%s/%s-%[2]s.json'", each[0], each[1], into, each[2]))
		}
	}
}

// TestRecord adds what this version stores to testdata/released, for later versions to open.
func TestRecord(t *testing.T) {
	out := t.TempDir()
	s := newStation(t)
	s.configure(workingGuard, rarely+"clis: ['codex:untrusted@0.128.0']\n")
	serve := s.serve("--delegate", "sandbox")
	s.worker(t.TempDir())
	s.trigger()()
	s.trigger()()
	s.configure(workingGuard, rarely+"clis: ['codex:untrusted@0.129.0']\n").trigger()()
	s.start("traits", "--cli", pinned("codex")).exits(0)
	s.write("drill.yaml", "steps:\n  - {name: greet, run: echo goodbye, expect: {stdout: {contains: hello}}}\n").start("drill", "drill.yaml").exits(1)
	s.start("releases", "codex:untrusted", "--since", "0.128.0", "--until", "0.130.0").exits(1)
	s.must("temporal workflow execute --type Watch --task-queue hookcanary --input '{}'")
	repository := newRepository(t).write("hookcanary.yaml", "rules: {push: {deny: [git push --force], respell: true}}\n")
	s.start("check", repository.dir, "--cli", pinned("claude")).exits(0)
	cancelled := s.configure("sleep 600", rarely).start("run", "--cli", pinned("codex"))
	s.says(cancelled, "installing")
	require.NoError(t, cancelled.cmd.Process.Signal(syscall.SIGINT))
	cancelled.exits(130)
	s.saveHistories(filepath.Join(out, "histories"))
	serve.stop()

	docs, _, _, _ := docsStation(t, 2, "languages: [de]")
	docs.serve()
	for _, job := range []string{stamp.Translate, stamp.DocsAudit} {
		docs.must("temporal schedule trigger --schedule-id " + job)
		docs.docsEnded(job)
	}
	docs.saveHistories(filepath.Join(out, "histories"))

	byHand := newProject(t)
	byHand.withGateway()
	gittest.Write(t, byHand.dir, docsTree(2))
	byHand.start("docs", "translate", "--languages", "de").exits(0)

	earlier, err := filepath.Glob("testdata/released/*.tar.gz")
	require.NoError(t, err)
	shellIn(t, ".", `mkdir "$OUT/work"; cp -R "$WORK/state" "$WORK/runs" "$OUT/work"; cp -R "$DOCS" "$OUT"; tar -C "$OUT" -czf "$ARCHIVE" .`,
		"OUT="+out, "WORK="+s.work, "DOCS="+filepath.Join(byHand.dir, "docs"), fmt.Sprintf("ARCHIVE=testdata/released/%d.tar.gz", len(earlier)+1))
}
