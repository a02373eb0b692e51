package localserver

import (
	"context"
	"log/slog"
	"net/url"
	"strconv"
	"time"
)

// Supervised is a server that is started again, at the same addresses, whenever it exits.
type Supervised struct {
	Address, UIURL string
	Warnings       []string

	stop   func()
	done   chan struct{}
	failed chan error
}

// Supervise is Start for a server that must stay up until Stop.
func Supervise(ctx context.Context, o Options) (*Supervised, error) {
	server, err := Start(ctx, o)
	if err != nil {
		return nil, err
	}
	o.Port, o.UIPort = portOf("//"+server.Address), portOf(server.UIURL)
	// Cancelling ctx must not stop the server, because workflows still need it to clean up after Ctrl-C.
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	s := &Supervised{Address: server.Address, UIURL: server.UIURL, Warnings: server.Warnings, stop: stop, done: make(chan struct{}), failed: make(chan error, 1)}
	go s.supervise(running, server, o)
	return s, nil
}

func portOf(address string) int {
	u, _ := url.Parse(address)
	port, _ := strconv.Atoi(u.Port())
	return port
}

func (s *Supervised) supervise(ctx context.Context, server *Server, o Options) {
	defer close(s.done)
	for {
		select {
		case <-ctx.Done():
			server.Stop()
			return
		case <-server.Exited():
		}
		slog.Warn("starting the local Temporal server again", "cause", server.Err())
		time.Sleep(time.Second)
		var err error
		if server, err = Start(ctx, o); err != nil {
			s.failed <- err
			return
		}
	}
}

// Failed receives the error if the server cannot be started again. On a nil Supervised it never receives.
func (s *Supervised) Failed() <-chan error {
	if s == nil {
		return nil
	}
	return s.failed
}

// Stop ends the server and waits for it.
func (s *Supervised) Stop() {
	s.stop()
	<-s.done
}
