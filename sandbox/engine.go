// Package sandbox runs disposable containers on a Docker engine, local or remote. Files and streams go through the
// Docker API and never through a bind mount. Every resource carries labels, by which it is found and removed.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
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
	labelNote    = "hookcanary.note"

	removeTimeout = time.Minute
)

// ErrNoEngine is returned when no Docker engine answers.
var ErrNoEngine = errors.New("no Docker engine answers")

// Engine is one owner's view of a Docker engine. Several owners can share an engine without touching each other's runs.
type Engine struct {
	docker *client.Client
	owner  string
}

// Open finds the engine through DOCKER_HOST, or else the usual sockets. It does not contact it.
func Open(owner string) (*Engine, error) {
	options := []client.Opt{client.FromEnv, client.WithAPIVersionNegotiation()}
	if os.Getenv(client.EnvOverrideHost) == "" {
		options = append(options, client.WithHost("unix://"+localSocket()))
	}
	docker, err := client.NewClientWithOpts(options...)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoEngine, err)
	}
	return &Engine{docker: docker, owner: owner}, nil
}

func localSocket() string {
	const standard = "/var/run/docker.sock"
	home, _ := os.UserHomeDir()
	for _, path := range []string{
		standard,
		filepath.Join(os.Getenv("XDG_RUNTIME_DIR"), "docker.sock"),
		filepath.Join(home, ".docker/run/docker.sock"),
		filepath.Join(home, ".docker/desktop/docker.sock"),
		filepath.Join(home, ".colima/default/docker.sock"),
	} {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return standard
}

// Ping returns ErrNoEngine, with the fix, unless the engine answers.
func (e *Engine) Ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	_, err := e.docker.Ping(ctx)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, os.ErrPermission):
		return fmt.Errorf("%w at %s: permission denied; add your user to the docker group", ErrNoEngine, e.docker.DaemonHost())
	default:
		return fmt.Errorf("%w at %s: start Docker, run `make setup`, or set DOCKER_HOST", ErrNoEngine, e.docker.DaemonHost())
	}
}

// Close releases the connection.
func (e *Engine) Close() error { return e.docker.Close() }

func (e *Engine) owned(label string) filters.Args {
	return filters.NewArgs(filters.Arg("label", labelOwner+"="+e.owner), filters.Arg("label", label))
}

// detached lets a short call that makes or removes a resource finish, so that a cancel cannot strand the resource.
func detached(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), removeTimeout)
}
