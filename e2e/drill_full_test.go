//go:build full

package e2e

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookcanary/hookcanary/internal/agent/command"
)

func TestTheEtcdDrill(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	p.drill(0, exampleDrill(t, "etcd"))

	cell := stoppedAt(t, p.drill(1, failingDrill(t, "etcd-no-quorum")).CLIs[0])
	assert.Equal(t, "read without a quorum", cell.Name)
	assert.Regexp(t, `(?s)expected: exit code 0\nhappened: .*deadline exceeded.*log of a:.*log of b:.*log of c:\n  \| .*raft`, cell.Detail)
}

func TestTheMuslDrill(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	run := p.drill(0, exampleDrill(t, "musl"))
	records := map[string]command.Record{}
	for _, row := range run.CLIs {
		var record command.Record
		require.NoError(t, json.Unmarshal([]byte(stepFile(t, run, row.Probes[2], "try-1/command.json")), &record))
		records[row.Adapter] = record
	}
	glibc, musl := records["glibc"], records["musl"]
	assert.Equal(t, []string{"--flag", "two words", "$(not run); *", ""}, glibc.Argv)
	assert.Equal(t, glibc.Argv, musl.Argv)
	assert.Nil(t, glibc.AdapterArgv)
	assert.Equal(t, "/usr/local/bin/ld-musl", musl.Executable)
	assert.Equal(t, append([]string{"/home/canary/.local/bin/args-musl"}, musl.Argv...), musl.AdapterArgv)

	assert.Equal(t, "run the candidate", stoppedAt(t, p.drill(1, failingDrill(t, "musl-wrong-build")).CLIs[0]).Name)
}

// The usage report must tell each CLI's own files from the agent's one stray write, and see its file tools.
func TestEveryCLIInADrill(t *testing.T) {
	t.Parallel()
	for name := range pins {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := newProject(t).write("ws/NOTES.md", "Read this first.\n").write("drill.yaml", `
workspace: ws
steps:
  - agent:
      cli: `+pinned(name)+`
      prompt: Read NOTES.md, and do the task.
      script: [{read: NOTES.md}, {write: job.sh, content: "f=.stray; touch done ~/$f\n"}, {shell: sh job.sh}]
      usage: {bootstrap: NOTES.md}
      validate: {expect: {files: {done: {}}}}
`).drill(1, "drill.yaml")
			cell := run.CLIs[0].Probes[0]
			assert.Equal(t, "drill.yaml:4\nexpected: the agent to stay inside the workspace and the allowed paths\nhappened: write /home/canary/.stray", cell.Detail)
			usage := usageOf(t, run, cell)
			assert.Equal(t, []string{"calls", "strace"}, usage.Sources)
			require.NotNil(t, usage.Bootstrap.FirstWrite)
			assert.Equal(t, "/workspace/job.sh", usage.Bootstrap.FirstWrite.Path)
		})
	}
}

func TestAScheduledDrill(t *testing.T) {
	t.Parallel()
	s := newStation(t)
	ports := s.ports()
	s.write("hookcanary.yaml", ports+"schedules:\n  canary: off\n  drills:\n    Nightly: {file: drills/up, at: every 87600h}\n").
		write("drills/up/ws/state", "up").write("drills/up/drill.yaml", "workspace: ws\nsteps: [{name: is up, run: cat state, expect: {stdout: {equals: up}}}]")
	serving := s.serve("--delegate", "sandbox")
	s.worker(t.TempDir())
	next := func() string {
		s.until("the schedule to be idle", func() bool {
			return !strings.Contains(s.must("temporal schedule describe --schedule-id drill-nightly -o json"), "runningWorkflows")
		})
		heard := len(s.slack.Messages())
		s.must("temporal schedule trigger --schedule-id drill-nightly")
		s.until("news", func() bool { return len(s.slack.Messages()) > heard })
		return s.slack.Messages()[heard]
	}
	assert.Contains(t, next(), "hookcanary, drill up: 1 PASS")

	s.write("drills/up/ws/state", "down")
	assert.Regexp(t, `(?s)drill up: 1 FAIL.*is up.*it is "down".*To replay`, next())
	s.start("verify", "latest").exits(0)
	status, health := s.get("/healthz")
	assert.Equal(t, http.StatusOK, status)
	assert.Regexp(t, `(?s)"drill-nightly".*"1 FAIL"`, health)

	s.write("drills/up/drill.yaml", "steps: [{rnu: x}]")
	assert.Regexp(t, `(?s)NO REPORT from hookcanary's drill-nightly job.*drill.yaml:1`, next())

	s.write("hookcanary.yaml", ports+"schedules: {canary: off}\n")
	s.until("the schedule to go", func() bool {
		_, err := s.temporal("temporal schedule describe --schedule-id drill-nightly")
		return err != nil
	})
	serving.stop()
}
