//go:build record

package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/platform/gitrepo/gittest"
)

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
	s.start("check", repository.dir, "--discover", "--cli", pinned("claude")).exits(0)
	cancelled := s.configure("sleep 600", rarely).start("run", "--cli", pinned("codex"))
	s.says(cancelled, "installing")
	require.NoError(t, cancelled.cmd.Process.Signal(syscall.SIGINT))
	cancelled.exits(130)
	serve.stop()

	byHand := newProject(t)
	byHand.withGateway()
	gittest.Write(t, byHand.dir, docsTree(2))
	byHand.start("docs", "translate", "--languages", "de").exits(0)

	earlier, err := filepath.Glob("testdata/released/*.tar.gz")
	require.NoError(t, err)
	shellIn(t, ".", `mkdir "$OUT/work"; cp -R "$WORK/state" "$WORK/runs" "$OUT/work"; cp -R "$DOCS" "$OUT"; tar -C "$OUT" -czf "$ARCHIVE" .`,
		"OUT="+out, "WORK="+s.work, "DOCS="+filepath.Join(byHand.dir, "docs"), fmt.Sprintf("ARCHIVE=testdata/released/%d.tar.gz", len(earlier)+1))
}

// TestRecordLaunches makes anew the raw evidence on which the package observe is tested: a launch of each CLI, and its control.
func TestRecordLaunches(t *testing.T) {
	const folder = "../internal/canary/observe/testdata"
	rule, err := os.ReadFile(folder + "/rule.json")
	require.NoError(t, err)
	p := newRepository(t, "testdata/nine").write("hookcanary.yaml", "guard: {project: .}\nrules: {mine: "+string(rule)+"}\n")
	run := p.check(1, "--cli", pinned(slices.Sorted(maps.Keys(pins))...))
	for _, row := range run.CLIs {
		launches, err := evidence.Launches(run.Dir, row.Case)
		require.NoError(t, err)
		// A try that fails is made again with prompts on, which the recordings leave out.
		launches = slices.DeleteFunc(launches, func(launch evidence.Launch) bool { return launch.Script.When.Prompts })
		var packed bytes.Buffer
		zipper := gzip.NewWriter(&packed)
		for i := range launches {
			launches[i].Attribution, launches[i].Files, launches[i].Timeline = evidence.Attribution{}, nil, nil
		}
		require.NoError(t, errors.Join(json.NewEncoder(zipper).Encode(launches), zipper.Close()))
		require.NoError(t, os.WriteFile(filepath.Join(folder, row.Name+".json.gz"), packed.Bytes(), 0o644))
	}
}
