// Package activities adapts Temporal's activities to the packages that do the work.
package activities

import (
	"context"
	"errors"

	"go.temporal.io/sdk/temporal"

	"github.com/hookcanary/hookcanary/internal/config"
	"github.com/hookcanary/hookcanary/internal/install"
	"github.com/hookcanary/hookcanary/internal/npm"
	"github.com/hookcanary/hookcanary/internal/result"
	"github.com/hookcanary/hookcanary/internal/usage"
)

// Home holds the activities that need the work dir's ledger and runs. One worker serves them.
type Home struct {
	Config *config.Config
	// Delegated are the jobs that have workers of their own.
	Delegated []string
}

// Sandbox holds the activities that need a Docker engine. Each makes for itself what its engine lacks,
// so any worker can serve any of them.
type Sandbox struct {
	Host *install.Installer
}

// final marks an error that no retry can mend. Its type is the step that the row will name, if it has one.
func final(step string, err error) error {
	return temporal.NewNonRetryableApplicationError(err.Error(), step, nil)
}

// classify leaves the errors of infrastructure to be retried, and makes the others final.
func classify(ctx context.Context, err error) error {
	var failure *result.Failure
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.As(err, &failure):
		return final(failure.Step, errors.New(failure.Message))
	case errors.Is(err, npm.ErrNotFound), usage.Is(err):
		return final("", err)
	}
	return temporal.NewApplicationError(err.Error(), "")
}
