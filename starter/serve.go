package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/jobs"
	"github.com/hookcanary/hookcanary/internal/ops/alarm"
	"github.com/hookcanary/hookcanary/internal/ops/localserver"
	"github.com/hookcanary/hookcanary/internal/ops/queue"
	"github.com/hookcanary/hookcanary/internal/ops/schedule"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
	"github.com/hookcanary/hookcanary/worker"
)

// Sandboxes names the work that needs Docker, among the jobs that `serve` can leave to other workers.
const Sandboxes = "sandbox"

// The temporal CLI looks for a server here, so its commands work as typed.
const (
	defaultPort   = 7233
	defaultUIPort = 8233
)

// Service is the work dir's home worker, with its schedules and, unless TEMPORAL_ADDRESS is set, its server.
type Service struct {
	session *Session
	worker  *worker.Worker
	// server is nil if it is an outside one.
	server    *localserver.Supervised
	endpoint  endpoint
	delegated []string

	mu sync.Mutex
	// unscheduled is why the schedules could not be reconciled last time.
	unscheduled error
}

// Serve starts the service, and returns once it takes work. Delegated names what it leaves to other workers:
// Sandboxes, or docs jobs. The caller calls Run, and then Close.
func Serve(ctx context.Context, c *config.Config, delegated []string) (_ *Service, err error) {
	owner, err := c.Work.Owner()
	if err != nil {
		return nil, err
	}
	v := &Service{session: &Session{config: c, queue: queue.Default}, delegated: delegated}
	s := v.session
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	if err := v.claim(ctx); err != nil {
		return nil, err
	}
	if _, err := s.lock(ctx); err != nil {
		return nil, err
	}
	e := endpoint{Delegated: delegated}
	if !outside() {
		if err := v.startServer(ctx); err != nil {
			return nil, err
		}
		s.undo = append(s.undo, v.server.Stop)
		e.Address, c.Temporal.UI = v.server.Address, cmp.Or(c.Temporal.UI, v.server.UIURL)
	}
	if s.client, err = dialPatiently(ctx, &e, connection{work: c.Work}); err != nil {
		return nil, err
	}
	s.undo = append(s.undo, s.client.Close)
	s.cancelOrphans(ctx)

	// The manual queue is served so that a run that was killed there can end.
	role := worker.Role{Home: []string{queue.Default, queue.Manual(owner)}, Delegated: delegated}
	if !slices.Contains(delegated, Sandboxes) {
		role.Sandbox = role.Home
	}
	if v.worker, err = worker.Start(ctx, s.client, c, role); err != nil {
		return nil, err
	}
	s.undo = append(s.undo, v.worker.Stop)
	if err := v.reconcile(ctx); temporary(err) && ctx.Err() == nil {
		slog.Warn("the schedules are not set yet; trying again every 10 s", "cause", err)
	} else if err != nil {
		return nil, err
	}
	e.UI = c.WebUI()
	v.endpoint = e
	slog.Info("Temporal is ready", "address", e.Address, "namespace", e.Namespace, "ui", e.UI)
	return v, disk.WriteJSON(c.Work.Path(serveFile), e)
}

func (v *Service) claim(ctx context.Context) error {
	work := v.session.config.Work
	lock := flock.New(work.Path(serveLock))
	// Those who ask whether `serve` runs hold the lock for an instant.
	briefly, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	if _, err := lock.TryLockContext(briefly, 50*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return usage.Errorf("`hookcanary serve` is already running on %s", work)
	} else if err != nil {
		return err
	}
	v.session.undo = append(v.session.undo, func() { _ = lock.Unlock() })
	if err := os.Remove(work.Path(serveFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (v *Service) startServer(ctx context.Context) error {
	c := v.session.config
	server, err := localserver.Supervise(ctx, localserver.Options{
		Binary: c.Temporal.Binary, Dir: c.Work.Path("temporal"), Retention: c.Keep(),
		Port: cmp.Or(c.Temporal.Port, defaultPort), UIPort: cmp.Or(c.Temporal.UIPort, defaultUIPort), UI: true,
	})
	if err != nil {
		return err
	}
	v.server = server
	for _, warning := range server.Warnings {
		slog.Warn(warning)
	}
	return nil
}

// reconcile follows the config file as it stands now. If that is broken, the schedules stay as they are.
func (v *Service) reconcile(ctx context.Context) (err error) {
	defer func() {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.unscheduled = err
	}()
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	current, err := v.session.config.Reload()
	if err != nil {
		return err
	}
	scheduled, err := jobs.All.Scheduled(current)
	if err != nil {
		return err
	}
	if _, err := schedule.Legs(current); err != nil {
		return err
	}
	// The roster knows the drills that the config no longer has.
	before, _, _ := schedule.Roster(v.session.config.Work)
	paused, err := reconcile(ctx, v.session.client, scheduled, before)
	if err != nil {
		return err
	}
	return schedule.SaveRoster(current.Work, current.Project, scheduled, paused, time.Now())
}

// Run keeps the schedules in line with the config until ctx ends. An error means that the service has stopped working.
func (v *Service) Run(ctx context.Context) error {
	for ticks := time.Tick(10 * time.Second); ; {
		select {
		case <-ctx.Done():
			return nil
		case err := <-v.worker.Failed():
			return err
		case err := <-v.server.Failed():
			return err
		case <-ticks:
			v.session.cancelOrphans(ctx)
			_ = v.reconcile(ctx) // Faults reports the error
		}
	}
}

// Alarms has the FAILs that the service has seen and Slack has not been told of. It can be used after Close.
func (v *Service) Alarms() *alarm.Announcer { return v.worker.Alarms() }

// PingTemporal returns an error if the server does not answer, or no longer takes the credentials.
func (v *Service) PingTemporal(ctx context.Context) error {
	return v.endpoint.ping(ctx, v.session.client)
}

// Running lists the IDs of the runs that are open, without the workflows that they have started or that start them.
func (v *Service) Running(ctx context.Context) (ids []string, err error) {
	open, err := v.session.client.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{
		PageSize: 50, Query: "ExecutionStatus = 'Running' AND WorkflowType NOT IN ('Probe', 'FleetPart', 'Repository', 'Lock', 'Evidence', 'Piece', 'Deliver', 'Scheduled') AND TaskQueue = '" + queue.Default + "'",
	})
	for _, each := range open.GetExecutions() {
		ids = append(ids, each.GetExecution().GetWorkflowId())
	}
	return ids, err
}

// Faults lists what is wrong with the running service.
func (v *Service) Faults(ctx context.Context) []error {
	var faults []error
	if err := v.PingTemporal(ctx); err != nil {
		faults = append(faults, err)
	}
	for _, what := range v.delegated {
		name := queue.Job(what)
		if what == Sandboxes {
			name = queue.Sandbox(queue.Default)
		}
		// The server forgets a worker that has not polled for five minutes.
		if served, err := v.session.client.DescribeTaskQueue(ctx, name, enums.TASK_QUEUE_TYPE_ACTIVITY); err == nil && len(served.Pollers) == 0 {
			faults = append(faults, fmt.Errorf("no worker does the delegated %s work; start `hookcanary worker --for %[1]s`", what))
		}
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.unscheduled != nil {
		faults = append(faults, fmt.Errorf("the schedules do not follow the config: %w", v.unscheduled))
	}
	return faults
}

// Close stops the worker and the server. Open runs resume at the next start.
func (v *Service) Close() { v.session.Close() }
