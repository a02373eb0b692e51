// Package starter is the client side: it finds or starts a server and a worker, and starts, follows and cancels runs.
package starter

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/localserver"
	"github.com/hookcanary/hookcanary/internal/queue"
	"github.com/hookcanary/hookcanary/internal/secret"
	"github.com/hookcanary/hookcanary/worker"
)

// Session is a connection to a server on which the work dir's home worker runs.
type Session struct {
	config *config.Config
	client client.Client
	queue  string
	undo   []func()
}

// Open becomes the work dir's home worker, once no other process is. Without TEMPORAL_ADDRESS, it starts the local
// server too. The caller closes the session.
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
	if err := s.lock(ctx); err != nil {
		return nil, err
	}
	if err := s.connect(ctx); err != nil {
		return nil, err
	}
	s.cancelOrphans(ctx)
	home, err := worker.Start(ctx, s.client, c, s.queue)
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

func (s *Session) lock(ctx context.Context) error {
	lock := flock.New(s.config.Work.Path("home.lock"))
	held, err := lock.TryLock()
	if !held && err == nil {
		fmt.Fprintf(os.Stderr, "waiting for another hookcanary to finish with %s\n", s.config.Work)
		_, err = lock.TryLockContext(ctx, 200*time.Millisecond)
	}
	if err != nil {
		return fmt.Errorf("locking the work dir: %w", err)
	}
	s.undo = append(s.undo, func() { _ = lock.Unlock() })
	return nil
}

func (s *Session) connect(ctx context.Context) error {
	var options client.Options
	var err error
	if os.Getenv("TEMPORAL_ADDRESS") != "" {
		secret.Get("TEMPORAL_API_KEY")
		if options, err = envconfig.LoadDefaultClientOptions(); err != nil {
			return fmt.Errorf("reading Temporal's settings: %w", err)
		}
	} else {
		server, err := localserver.Start(ctx, localserver.Options{Binary: s.config.Temporal.Binary, Dir: s.config.Work.Path("temporal"), UI: true})
		if err != nil {
			return err
		}
		s.undo = append(s.undo, server.Stop)
		for _, warning := range server.Warnings {
			fmt.Fprintln(os.Stderr, "warning:", warning)
		}
		fmt.Fprintln(os.Stderr, "Temporal's web UI, while this runs:", server.UIURL)
		options.HostPort = server.Address
	}
	// What goes wrong reaches the user through the run's report.
	options.Logger = log.NewStructuredLogger(slog.New(slog.DiscardHandler))
	if s.client, err = client.DialContext(ctx, options); err != nil {
		return fmt.Errorf("no Temporal server answers at %s: %w", options.HostPort, err)
	}
	s.undo = append(s.undo, s.client.Close)
	return nil
}
