// Package sandbox runs disposable containers on a Docker engine, local or remote. Files and streams go through the
// Docker API and never through a bind mount. Every resource carries labels, by which it is found and removed.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/client"
)

const (
	labelRun     = "hookcanary.run"
	labelOwner   = "hookcanary.owner"
	labelCache   = "hookcanary.cache"
	labelBuilder = "hookcanary.builder"
	labelVolume  = "hookcanary.volume"
	labelBase    = "hookcanary.base"
	labelNote    = "hookcanary.note"

	removeTimeout = time.Minute
)

// ErrNoEngine is returned when no Docker engine answers.
var ErrNoEngine = errors.New("no Docker engine answers")

// Engine is one owner's view of a Docker engine. Several owners can share an engine without touching each other's runs.
type Engine struct {
	docker *client.Client
	// name says where the engine is, for messages.
	name  string
	owner string
}

// Open finds the engine that the docker CLI would use. It does not contact it.
func Open(owner string) (*Engine, error) {
	found, err := currentEndpoint()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoEngine, err)
	}
	docker, err := client.NewClientWithOpts(found.options...)
	if err != nil {
		return nil, fmt.Errorf("%w at %s: %w", ErrNoEngine, found.name, err)
	}
	return &Engine{docker: docker, name: found.name, owner: owner}, nil
}

// Ping returns ErrNoEngine, with the fix, unless the engine answers.
func (e *Engine) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	_, err := e.docker.Ping(ctx)
	switch {
	case err == nil:
		return nil
	case !strings.HasPrefix(e.name, "unix://"):
		// Only the cause tells a refused key or certificate from a host that is down.
		return fmt.Errorf("%w at %s: %w", ErrNoEngine, e.name, err)
	case errors.Is(err, os.ErrPermission):
		return fmt.Errorf("%w at %s: permission denied; add your user to the docker group", ErrNoEngine, e.name)
	default:
		return fmt.Errorf("%w at %s: start Docker, run `make setup`, or choose an engine with `docker context use` or DOCKER_HOST", ErrNoEngine, e.name)
	}
}

// Close releases the connection.
func (e *Engine) Close() error { return e.docker.Close() }

// owned selects this owner's resources. It must stay the only filter of a list: given two labels, Podman lists the
// volumes that have either, and so other owners' too.
func (e *Engine) owned() filters.Args {
	return filters.NewArgs(filters.Arg("label", labelOwner+"="+e.owner))
}

// detached lets a short call that makes or removes a resource finish, so that a cancel cannot strand the resource.
func detached(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), removeTimeout)
}

// Owner is the name that marks this view's resources.
func (e *Engine) Owner() string { return e.owner }
