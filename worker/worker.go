// Package worker wires the activities to their dependencies, and runs them and the workflows.
package worker

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/worker"

	"github.com/hookcanary/hookcanary/activities"
	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/install"
	"github.com/hookcanary/hookcanary/internal/queue"
	"github.com/hookcanary/hookcanary/sandbox"
	"github.com/hookcanary/hookcanary/workflows"
)

// Worker is the running workers of one work dir. Its caller holds the work dir's lock.
type Worker struct {
	engine  *sandbox.Engine
	workers []worker.Worker
	running keeper
}

// Start sweeps what earlier workers of this work dir left behind, and then serves the home queues and their
// sandbox and launch queues.
func Start(ctx context.Context, temporal client.Client, c *config.Config, homeQueues ...string) (*Worker, error) {
	owner, err := c.Work.Owner()
	if err != nil {
		return nil, err
	}
	engine, err := sandbox.Open(owner)
	if err != nil {
		return nil, err
	}
	host := install.New(engine, c.Sandbox, c.Work)
	// No container outlives its activity, so with no worker running, all are strays. An engine that is away
	// now is reported by the jobs that need it, and swept at the next start.
	_ = host.Sweep(ctx, func(string) bool { return true })

	w := &Worker{engine: engine}
	home, box := &activities.Home{Config: c}, &activities.Sandbox{Host: host}
	for _, name := range homeQueues {
		own := w.add(temporal, name, worker.Options{})
		own.RegisterWorkflow(workflows.Canary)
		own.RegisterWorkflow(workflows.Probe)
		own.RegisterWorkflow(workflows.Traits)
		own.RegisterWorkflow(workflows.Scheduled)
		own.RegisterWorkflow(workflows.Lock)
		own.RegisterActivity(home)
		w.add(temporal, queue.Sandbox(name), worker.Options{DisableWorkflowWorker: true}).RegisterActivity(box)
		w.add(temporal, queue.Launch(name), worker.Options{
			DisableWorkflowWorker: true, MaxConcurrentActivityExecutionSize: cmp.Or(max(0, c.Sandbox.Concurrency), runtime.GOMAXPROCS(0)),
		}).RegisterActivity(box)
	}
	for _, each := range w.workers {
		if err := each.Start(); err != nil {
			w.Stop()
			return nil, err
		}
	}
	return w, nil
}

func (w *Worker) add(temporal client.Client, name string, options worker.Options) worker.Worker {
	// A cancel arrives in the answer to a heartbeat.
	options.MaxHeartbeatThrottleInterval = beat
	options.Interceptors = []interceptor.WorkerInterceptor{&w.running}
	// A workflow that cannot go on must fail aloud, and not block its schedule in silence.
	options.WorkflowPanicPolicy = worker.FailWorkflow
	// Launches can starve this process of CPU for longer than the default second.
	options.DeadlockDetectionTimeout = 30 * time.Second
	added := worker.New(temporal, name, options)
	w.workers = append(w.workers, added)
	return added
}

// Stop cancels the running activities, and waits until they have removed their containers.
func (w *Worker) Stop() {
	var stopping sync.WaitGroup
	for _, each := range w.workers {
		stopping.Go(each.Stop)
	}
	stopping.Wait()
	w.running.wait()
	_ = w.engine.Close()
}
