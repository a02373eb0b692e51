// Package starter is the client side: it finds or starts a server and a worker, and starts, follows and cancels runs.
package starter

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"go.temporal.io/sdk/client"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/ops/localserver"
	"github.com/hookcanary/hookcanary/internal/ops/queue"
	"github.com/hookcanary/hookcanary/internal/platform/build"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/worker"
)

// Session is a connection to a server on which the work dir's home worker runs.
type Session struct {
	// BeforeBisect, if set, is given a run's report when the run goes on to bisect the CLIs that broke.
	BeforeBisect func(result.Run)

	config *config.Config
	client client.Client
	queue  string
	undo   []func()
}

// Open joins the work dir's `serve`, or else becomes its home worker, once no other process is. Without
// TEMPORAL_ADDRESS, it then starts the local server too. The caller closes the session.
func Open(ctx context.Context, c *config.Config) (_ *Session, err error) {
	owner, err := c.Work.Owner()
	if err != nil {
		return nil, err
	}
	s := &Session{config: c, queue: queue.Manual(owner)}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	serve, err := s.lock(ctx)
	if err != nil {
		return nil, err
	}
	// This hashes the binary for the gate while the server starts.
	go build.ID()
	if err := s.connect(ctx, serve); err != nil {
		return nil, err
	}
	s.cancelOrphans(ctx)
	if serve.Address != "" {
		s.queue = queue.Default
		return s, nil
	}
	home, err := worker.Start(ctx, s.client, c, worker.Role{Home: []string{s.queue}, Sandbox: []string{s.queue}})
	if err != nil {
		return nil, err
	}
	s.undo = append(s.undo, home.Stop)
	return s, nil
}

// Close stops what Open started.
func (s *Session) Close() {
	for _, undo := range slices.Backward(s.undo) {
		undo()
	}
	s.undo = nil
}

// lock takes the work dir's lock. If `serve` holds it, lock returns the endpoint of `serve` instead.
func (s *Session) lock(ctx context.Context) (endpoint, error) {
	lock := flock.New(s.config.Work.Path("home.lock"))
	for tries := 0; ctx.Err() == nil; tries++ {
		if held, err := lock.TryLock(); err != nil {
			return endpoint{}, fmt.Errorf("locking the work dir: %w", err)
		} else if held {
			s.undo = append(s.undo, func() { _ = lock.Unlock() })
			return endpoint{}, nil
		}
		if serve, ready := running(s.config.Work); ready {
			fmt.Fprintln(os.Stderr, "using the running `hookcanary serve`")
			return serve, nil
		}
		if tries == 0 {
			fmt.Fprintf(os.Stderr, "waiting for another hookcanary to finish with %s\n", s.config.Work)
		}
		time.Sleep(200 * time.Millisecond)
	}
	return endpoint{}, ctx.Err()
}

// connect dials the endpoint. If that is zero, it dials TEMPORAL_ADDRESS, or a local server that it starts.
func (s *Session) connect(ctx context.Context, e endpoint) (err error) {
	if e.Address == "" && !outside() {
		server, err := localserver.Supervise(ctx, localserver.Options{
			Binary: s.config.Temporal.Binary, Dir: s.config.Work.Path("temporal"), UI: true, Retention: s.config.Keep(),
			NoBacklog: len(s.openRuns()) == 0,
		})
		if err != nil {
			return err
		}
		s.undo = append(s.undo, server.Stop)
		for _, warning := range server.Warnings {
			fmt.Fprintln(os.Stderr, "warning:", warning)
		}
		fmt.Fprintln(os.Stderr, "Temporal's web UI, while this runs:", server.UIURL)
		e.Address = server.Address
	}
	if s.client, err = dial(ctx, &e, connection{work: s.config.Work}); err != nil {
		return err
	}
	s.undo = append(s.undo, s.client.Close)
	return nil
}
