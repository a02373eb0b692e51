package e2e

import (
	"context"
	"log/slog"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/hookcanary/hookcanary/internal/ops/localserver"
	"github.com/hookcanary/hookcanary/internal/ops/queue"
)

// cluster is a station with sandbox workers, whose runs follow each other without a pause. Like a service manager,
// it starts each process again that has ended.
type cluster struct {
	*station
	// members are `serve`, and then the workers.
	members []*member
	// outside is nil if `serve` runs the Temporal server.
	outside *localserver.Supervised
	client  client.Client
	// exits counts the processes that ended without being killed.
	exits int
}

// member is one command of a cluster.
type member struct {
	host *project
	args []string
	// folder is the one that has its runs/, and ready is what it logs once it takes work.
	folder, ready string
	running       *process
	// away is set from a kill until the restart, which waits for it to return false.
	away func() bool
}

// newCluster starts `serve` with its own server and sandboxes, and one worker. If spread is set, the server is an
// outside one, and two workers have all the sandboxes.
func newCluster(t *testing.T, spread bool) *cluster {
	c := &cluster{station: newStation(t).configure(flakyGuard, "schedules: {canary: every 2s}\n"+stableLeg)}
	c.env = []string{"CANARY_VERSION_GATED=none"}
	serve, workers := &member{host: c.project, args: []string{"serve", "--env-file", "secrets.env"}, folder: c.work, ready: "INFO Temporal is ready"}, 1
	if spread {
		var err error
		c.outside, err = localserver.Supervise(t.Context(), localserver.Options{Binary: temporalBinary(t), Dir: c.serverFolder(), Port: c.port})
		require.NoError(t, err)
		t.Cleanup(c.outside.Stop)
		c.env, serve.args, workers = append(c.env, "TEMPORAL_ADDRESS="+c.address()), append(serve.args, "--delegate", "sandbox"), 2
	}
	c.members = []*member{serve}
	for range workers {
		host := &project{t: t, dir: c.dir, work: t.TempDir(), env: []string{"TEMPORAL_ADDRESS=" + c.address()}}
		c.members = append(c.members, &member{host: host, args: []string{"worker"}, folder: filepath.Join(host.work, "workers", "1"), ready: "INFO working"})
	}
	for _, m := range c.members {
		m.running = m.host.start(m.args...)
	}
	var err error
	c.client, err = client.NewLazyClient(client.Options{HostPort: c.address(), Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
	require.NoError(t, err)
	t.Cleanup(func() {
		c.client.Close()
		for _, m := range c.members {
			if said := m.running.stderr.String(); t.Failed() {
				t.Logf("the end of the log of %s:\n%s", m.args[0], said[max(0, len(said)-3000):])
			}
		}
	})
	return c
}

func (c *cluster) serverFolder() string { return filepath.Join(c.work, "temporal") }

// while waits for as long as the condition holds, and meanwhile keeps the processes running.
func (c *cluster) while(awaited string, waiting func() bool) {
	c.t.Helper()
	for deadline := time.Now().Add(10 * time.Minute); waiting(); time.Sleep(25 * time.Millisecond) {
		require.True(c.t, time.Now().Before(deadline), "waiting for %s", awaited)
		for _, m := range c.members {
			c.revive(m)
		}
	}
}

func (c *cluster) revive(m *member) {
	select {
	case <-m.running.done:
	default:
		return
	}
	if m.away == nil {
		said := strings.TrimSpace(m.running.stderr.String())
		c.t.Logf("%s has exited: %s", m.args[0], said[strings.LastIndex(said, "\n")+1:])
		c.exits++
	} else if m.away() {
		return
	}
	m.running, m.away = m.host.start(m.args...), nil
}

// kill sends SIGKILL to the member with this index, or if there is none, to the Temporal server. It names the victim.
// A member stays down for as long as away returns true.
func (c *cluster) kill(index int, away func() bool) string {
	if index == len(c.members) {
		c.while("a server to kill", func() bool { return !c.killServer() })
		return "the server"
	}
	m := c.members[index]
	c.while("a process to kill", func() bool { return m.running.cmd.Process.Kill() != nil })
	<-m.running.done
	m.away = away
	c.revive(m)
	return m.args[0]
}

// killServer kills the Temporal server if it is running. Whoever started it starts it again.
func (c *cluster) killServer() bool {
	parent := syscall.Getpid()
	if c.outside == nil {
		parent = c.members[0].running.cmd.Process.Pid
	}
	out, _ := exec.Command("pgrep", "-P", strconv.Itoa(parent), "-f", "start-dev .*--port "+strconv.Itoa(c.port)+" ").Output()
	pid, err := strconv.Atoi(strings.TrimSpace(string(out)))
	return err == nil && syscall.Kill(pid, syscall.SIGKILL) == nil
}

// find lists the files of a run that match a pattern, on every host.
func (c *cluster) find(run, pattern string) (paths []string) {
	for _, m := range c.members {
		found, err := filepath.Glob(filepath.Join(m.folder, "runs", run, pattern))
		require.NoError(c.t, err)
		paths = append(paths, found...)
	}
	return paths
}

// strays lists what the runs of every host have on the engine.
func (c *cluster) strays() (ids []string) {
	for _, m := range c.members {
		ids = append(ids, (&project{t: c.t, work: m.folder}).leftovers()...)
	}
	return ids
}

func (c *cluster) pause() error {
	ctx, cancel := context.WithTimeout(c.t.Context(), 5*time.Second)
	defer cancel()
	return c.client.ScheduleClient().GetHandle(ctx, "canary").Pause(ctx, client.SchedulePauseOptions{})
}

// busy reports whether a process is still starting, or a workflow is open.
func (c *cluster) busy() bool {
	for _, m := range c.members {
		if m.away != nil || !strings.Contains(m.running.stderr.String(), m.ready) {
			return true
		}
	}
	ctx, cancel := context.WithTimeout(c.t.Context(), 5*time.Second)
	defer cancel()
	open, err := c.client.CountWorkflow(ctx, &workflowservice.CountWorkflowExecutionsRequest{
		Query: "ExecutionStatus = 'Running' AND TaskQueue = '" + queue.Default + "'",
	})
	return err != nil || open.Count > 0
}
