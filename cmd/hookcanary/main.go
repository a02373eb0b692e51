// Command hookcanary proves that hooks still block in today's AI agent CLIs.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata"

	"github.com/hookcanary/hookcanary/internal/platform/secret"
	"github.com/hookcanary/hookcanary/internal/platform/usage"
)

// A command that has already printed its result returns one of these, to choose the exit code.
var (
	errFailed   = errors.New("a check failed")
	errUnproven = errors.New("something is unproven")
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// The first signal starts the clean-up, and a second one ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(exitCode(ctx, execute(ctx)))
}

func exitCode(ctx context.Context, err error) int {
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "hookcanary: interrupted")
		return 130
	case errors.Is(err, errFailed):
		return 1
	case errors.Is(err, errUnproven):
		return 3
	}
	fmt.Fprintln(os.Stderr, "hookcanary:", secret.Redact(err.Error()))
	if usage.Is(err) {
		return 2
	}
	return 3
}
