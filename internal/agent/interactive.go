package agent

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/agent/terminal"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

const (
	// screenFile holds the last screen of an interactive CLI, beside the record of its command.
	screenFile = "screen.txt"
	// interactiveIdle is the default limit on silence for an interactive CLI, which waits for ever at an unknown dialog.
	interactiveIdle = 90 * time.Second
)

// setUpTerminal fills the templates of an interactive CLI's terminal. If the user types lines first, the first message
// moves from the values to the end of those.
func (a *Agent) setUpTerminal(values *profile.Values) error {
	if !a.spec.CLI.Interactive() {
		return nil
	}
	if a.spec.Turn == nil {
		return &result.Failure{Step: "profile", Message: "an interactive mode cannot be used in a drill or with a live model, since only the end of a probe's script ends it"}
	}
	a.spec.Idle = cmp.Or(a.spec.Idle, interactiveIdle)
	var err error
	if a.terminal, err = a.spec.CLI.RenderTerminal(*values); err != nil {
		return &result.Failure{Step: "profile", Message: err.Error()}
	}
	if len(a.terminal.Type) > 0 {
		a.terminal.Type, values.Prompt = append(a.terminal.Type, values.Prompt), ""
	}
	return nil
}

// afterUser holds each request back while the user is declining a call or typing.
func (a *Agent) afterUser(model http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user := a.user.Load(); user != nil {
			user.Wait()
		}
		model.ServeHTTP(w, r)
	})
}

// Declines lists the requests for approval that an interactive CLI has made. It is nil for any other CLI.
func (a *Agent) Declines() []terminal.Decline {
	if user := a.user.Load(); user != nil {
		return user.Declines()
	}
	return nil
}

// interact runs the CLI with a user at its terminal. The result's Stdout is the last screen.
func (a *Agent) interact(ctx context.Context, spec command.Spec) (command.Result, error) {
	timeline := a.spec.Timeline
	// An interface that only waits still redraws its cursor, so a sign of life is a change of the text.
	user := terminal.NewUser(terminal.Options{Terminal: a.terminal, Turn: a.spec.Turn, Event: timeline.Add, Changed: func() { _, _ = timeline.Write(nil) }})
	defer user.Close()
	a.user.Store(user)
	working, stop := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		user.Work(working)
	}()
	spec.PTY, spec.Stdin, spec.Watch = true, user.Terminal(), user.Terminal()
	spec.Env = command.Merge(map[string]string{"TERM": "xterm-256color"}, spec.Env)
	ran, err := command.Run(ctx, a.box, spec)
	stop()
	<-stopped
	ran.Stdout = user.Screen()
	return ran, errors.Join(err, os.WriteFile(filepath.Join(spec.Folder, screenFile), []byte(secret.Redact(ran.Stdout)+"\n"), 0o600))
}
