package localserver

import (
	"context"
	"log/slog"
	"net/url"
	"strconv"
	"time"
)

// Kept is a server that is started again, at the same addresses, whenever it exits.
type Kept struct {
	Address, UIURL string
	Warnings       []string

	stop   func()
	done   chan struct{}
	failed chan error
}

// Keep is Start for a server that must stay up until Stop.
func Keep(ctx context.Context, o Options) (*Kept, error) {
	server, err := Start(ctx, o)
	if err != nil {
		return nil, err
	}
	o.Port, o.UIPort = portOf("//"+server.Address), portOf(server.UIURL)
	// It outlives an interruption, to see the clean-up through.
	keeping, stop := context.WithCancel(context.WithoutCancel(ctx))
	k := &Kept{Address: server.Address, UIURL: server.UIURL, Warnings: server.Warnings, stop: stop, done: make(chan struct{}), failed: make(chan error, 1)}
	go k.keep(keeping, server, o)
	return k, nil
}

func portOf(address string) int {
	u, _ := url.Parse(address)
	port, _ := strconv.Atoi(u.Port())
	return port
}

func (k *Kept) keep(ctx context.Context, server *Server, o Options) {
	defer close(k.done)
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
			k.failed <- err
			return
		}
	}
}

// Failed gives the reason for which the server could not be started again. A nil Kept never fails.
func (k *Kept) Failed() <-chan error {
	if k == nil {
		return nil
	}
	return k.failed
}

// Stop ends the server and waits for it.
func (k *Kept) Stop() {
	k.stop()
	<-k.done
}
