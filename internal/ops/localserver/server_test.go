package localserver

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

func start(t *testing.T, o Options) (*Server, client.Client) {
	s, err := Start(t.Context(), o)
	require.NoError(t, err)
	t.Cleanup(s.Stop)
	c, err := client.Dial(client.Options{HostPort: s.Address})
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return s, c
}

func listening(address string) bool {
	conn, err := net.Dial("tcp", address)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

// awaitBacklog returns once this many tasks wait in the queue.
func awaitBacklog(t *testing.T, c client.Client, queue *taskqueue.TaskQueue, kind enums.TaskQueueType, tasks int64) {
	t.Helper()
	require.Eventually(t, func() bool {
		described, err := c.WorkflowService().DescribeTaskQueue(t.Context(), &workflowservice.DescribeTaskQueueRequest{
			Namespace: "default", TaskQueue: queue, TaskQueueType: kind, ReportStats: true,
		})
		return err == nil && described.GetStats().GetApproximateBacklogCount() == tasks
	}, time.Minute, 100*time.Millisecond)
}

func TestRunsSurviveARestartButNotAnotherVersion(t *testing.T) {
	o := Options{Dir: filepath.Join(t.TempDir(), "temporal"), UI: true}
	s, c := start(t, o)
	_, err := c.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{ID: "kept", TaskQueue: "none"}, "Any")
	require.NoError(t, err)
	described, err := c.WorkflowService().DescribeNamespace(t.Context(), &workflowservice.DescribeNamespaceRequest{Namespace: "default"})
	require.NoError(t, err)
	require.Equal(t, 14*24*time.Hour, described.Config.WorkflowExecutionRetentionTtl.AsDuration())
	require.Eventually(t, func() bool {
		page, err := http.Get(s.UIURL)
		return err == nil && page.Body.Close() == nil && page.StatusCode == http.StatusOK
	}, time.Minute, 50*time.Millisecond)
	folder, err := os.Stat(o.Dir)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o700), folder.Mode().Perm())

	hurried, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	_, err = Start(hurried, o)
	require.ErrorContains(t, err, "another Temporal server has")
	s.Stop()
	require.False(t, listening(s.Address))

	s, c = start(t, o)
	_, err = c.DescribeWorkflow(t.Context(), "kept", "")
	require.NoError(t, err)
	require.Empty(t, s.Warnings)
	s.Stop()

	require.NoError(t, os.WriteFile(filepath.Join(o.Dir, "version"), []byte("1.20.0\n"), 0o600))
	s, c = start(t, o)
	_, err = c.DescribeWorkflow(t.Context(), "kept", "")
	require.ErrorContains(t, err, "not found")
	require.Contains(t, strings.Join(s.Warnings, ""), "was 1.20.0")
	require.FileExists(t, filepath.Join(o.Dir, "previous-temporal.db"))
}

// Launches wait in a task queue, and the slowest CLI must get the next free slot.
func TestWaitingTasksAreHandedOutByPriority(t *testing.T) {
	const tasks, waiting = 20, "waiting"
	_, c := start(t, Options{Dir: t.TempDir()})
	schedule := func(ctx workflow.Context) error {
		for i := range tasks {
			options := workflow.ActivityOptions{TaskQueue: waiting, StartToCloseTimeout: time.Minute, Priority: temporal.Priority{PriorityKey: 5 - i%5}}
			workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, options), "Any")
		}
		return workflow.Sleep(ctx, time.Hour)
	}
	w := worker.New(c, "home", worker.Options{})
	w.RegisterWorkflow(schedule)
	require.NoError(t, w.Start())
	defer w.Stop()
	_, err := c.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{TaskQueue: "home"}, schedule)
	require.NoError(t, err)

	queue := &taskqueue.TaskQueue{Name: waiting}
	awaitBacklog(t, c, queue, enums.TASK_QUEUE_TYPE_ACTIVITY, tasks)
	polling, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var order []int32
	for range tasks {
		task, err := c.WorkflowService().PollActivityTaskQueue(polling, &workflowservice.PollActivityTaskQueueRequest{Namespace: "default", TaskQueue: queue})
		require.NoError(t, err)
		order = append(order, task.GetPriority().GetPriorityKey())
	}
	require.IsNonDecreasing(t, order)
	require.Equal(t, []int32{1, 2, 3, 4, 5}, slices.Compact(order))
}

// Earlier releases spread a queue's tasks over four partitions.
func TestTasksThatAnEarlierReleaseLeftAreHandedOut(t *testing.T) {
	const tasks = 12
	binary, _, err := Find(t.Context(), "")
	require.NoError(t, err)
	earlier := Options{Dir: t.TempDir(), Binary: filepath.Join(t.TempDir(), "temporal")}
	script := "#!/bin/bash\n[ $1 = server ] || exec '" + binary + "' \"$@\"\nexec '" + binary + `' "${@/WritePartitions=1/WritePartitions=4}" --dynamic-config-value 'history.transferProcessorUpdateAckInterval="50ms"'`
	require.NoError(t, os.WriteFile(earlier.Binary, []byte(script), 0o700))
	s, c := start(t, earlier)
	queue := &taskqueue.TaskQueue{Name: "left"}
	for range tasks {
		_, err := c.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{TaskQueue: queue.Name}, "Any")
		require.NoError(t, err)
	}
	awaitBacklog(t, c, queue, enums.TASK_QUEUE_TYPE_WORKFLOW, tasks)
	// Until the server has noted that it queued a task, the next server would queue it again.
	time.Sleep(time.Second)
	s.Stop()

	_, c = start(t, Options{Dir: earlier.Dir})
	var ran atomic.Int32
	w := worker.New(c, queue.Name, worker.Options{})
	w.RegisterWorkflowWithOptions(func(workflow.Context) error {
		ran.Add(1)
		return nil
	}, workflow.RegisterOptions{Name: "Any"})
	require.NoError(t, w.Start())
	defer w.Stop()
	require.Eventually(t, func() bool { return ran.Load() >= tasks }, 2*time.Minute, 50*time.Millisecond)
}

func TestMistakesNameTheFix(t *testing.T) {
	_, err := Start(t.Context(), Options{Dir: t.TempDir(), Binary: "/no/such/temporal"})
	require.ErrorContains(t, err, "make setup")

	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = taken.Close() }()
	_, err = Start(t.Context(), Options{Dir: t.TempDir(), Port: taken.Addr().(*net.TCPAddr).Port})
	require.ErrorContains(t, err, "temporal.port")
}

func TestServerEndsWithAKilledParent(t *testing.T) {
	const envDir = "LOCALSERVER_TEST_DIR"
	if dir := os.Getenv(envDir); dir != "" {
		s, _ := start(t, Options{Dir: dir})
		fmt.Println(s.Address)
		<-s.Exited()
		return
	}
	parent := exec.Command(os.Args[0], "-test.run", t.Name())
	parent.Env = append(os.Environ(), envDir+"="+t.TempDir())
	parent.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	output, err := parent.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, parent.Start())
	var address string
	for lines := bufio.NewScanner(output); !strings.HasPrefix(address, host) && lines.Scan(); {
		address = lines.Text()
	}
	require.True(t, listening(address))
	require.NoError(t, parent.Process.Kill())
	require.Error(t, parent.Wait())
	require.Eventually(t, func() bool { return !listening(address) }, time.Minute, 20*time.Millisecond)
}
