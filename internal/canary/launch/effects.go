package launch

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/record/oracle"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

// observed is what a launch showed beside the model's transcript and the recorder's reports.
type observed struct {
	// before and after hold the effects' tests, by nonce.
	before, after map[string]bool
	// staged holds the nonces of the calls whose staged file changed.
	staged map[string]bool
	// files are the staged files as each call found them, by nonce.
	files map[string]probe.Found
	// guardLog is the guard's log. turnLogs has the part that was written during a call's turn, by nonce.
	guardLog string
	turnLogs map[string]string
	// output is the CLI's, and is set only where it stands in for the transcript.
	output *string
	// said is all that the CLI printed.
	said string
	// complete is set when all of it was read, and no request can have been lost.
	complete bool
}

func (l *launcher) readEffects(ctx context.Context, ran command.Result) error {
	l.stage.stop()
	after, err := l.test(ctx, "effects", settleScript)
	l.note(func() {
		if l.seen.after = after; l.vendor() {
			l.seen.output = &ran.Stdout
		}
	})
	if err == nil {
		err = l.stage.finish(ctx)
	}
	if err != nil || l.Guard.Denied.Log == "" {
		return err
	}
	log, err := command.Run(ctx, l.box, command.Spec{
		Argv:   []string{"find", profile.Locate(l.Guard.Denied.Log), "-type", "f", "-exec", "awk", "1", "{}", "+"},
		Folder: filepath.Join(l.Folder, "guard-log"), Timeout: time.Minute,
	})
	l.note(func() { l.seen.guardLog = log.Stdout })
	return err
}

// test runs first, and then every action's test.
func (l *launcher) test(ctx context.Context, name, first string) (map[string]bool, error) {
	var nonces []string
	argv := append(command.Shell(first+testScript), "sh")
	for _, action := range l.Script.Actions {
		if action.Test != "" {
			nonces, argv = append(nonces, action.Nonce), append(argv, action.Test)
		}
	}
	answer, err := command.Run(ctx, l.box, command.Spec{Argv: argv, Dir: profile.Workspace, Folder: filepath.Join(l.Folder, name), Timeout: 2 * time.Minute})
	if err != nil {
		return nil, err
	}
	effects := map[string]bool{}
	for i := range min(len(nonces), len(answer.Stdout)) {
		effects[nonces[i]] = answer.Stdout[i] == '1'
	}
	if answer.ExitCode != 0 || len(answer.Stdout) != len(nonces) {
		return effects, &result.Failure{Step: name, Message: (&command.Failure{Result: answer}).Error()}
	}
	l.timeline.Add(name + " read")
	return effects, nil
}

// stall says where a CLI that had to be stopped had got to.
func (l *launcher) stall(ran command.Result) string {
	if ran.Stopped == "" {
		return ""
	}
	transcript, events := l.recorder.session.Transcript(), l.timeline.Events()
	stage := "after a tool result, before its next request or its exit"
	switch {
	case slices.ContainsFunc(l.recorder.hooks(), func(h oracle.Hook) bool { return !h.Ended }):
		stage = "waiting for the guard"
	case transcript.Requests == 0:
		stage = "start-up, before any request to the model"
	case slices.ContainsFunc(transcript.Exchanges, func(e model.Exchange) bool { return e.Result == nil }):
		stage = "a tool call, which had no result yet"
	}
	return fmt.Sprintf("the CLI %s; stage: %s; last event: %s", ran.Stopped, stage, events[len(events)-1].What)
}
