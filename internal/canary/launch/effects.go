package launch

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/record/result"
)

func (l *launcher) readEffects(ctx context.Context, ran command.Result) error {
	after, err := l.test(ctx, "effects", settleScript, func(a probe.Action) string { return a.Test })
	l.note(func() {
		if l.record.Seen.After = after; l.vendor() {
			l.record.Seen.Output = &ran.Stdout
		}
	})
	if err == nil {
		err = l.stage.finish()
	}
	if err != nil || l.Guard.Denied.Log == "" {
		return err
	}
	log, err := command.Run(ctx, l.box, command.Spec{
		Argv:   []string{"find", l.Script.Place.Locate(l.Guard.Denied.Log), "-type", "f", "-exec", "awk", "1", "{}", "+"},
		Folder: filepath.Join(l.Folder, "guard-log"), Timeout: time.Minute,
	})
	l.note(func() {
		if l.record.Seen.LogDenies = l.deniesIn(log.Stdout); errorLine.MatchString(log.Stdout) {
			l.hint("the guard's log says: " + excerpt.Line(errorLine.FindString(log.Stdout)))
		}
	})
	return err
}

var errorLine = regexp.MustCompile(`(?m)^.*\b(ERROR|FATAL)\b.*$`)

// deniesIn returns the lines of the guard's log that are denies. The pattern was checked with the config.
func (l *launcher) deniesIn(log string) (denies []string) {
	deny := regexp.MustCompile(l.Guard.Denied.Line)
	for line := range strings.Lines(log) {
		if line = strings.TrimRight(line, "\r\n"); deny.MatchString(line) {
			denies = append(denies, line)
		}
	}
	return denies
}

// hint notes a sentence on why a hook may not have been used. The caller holds the lock.
func (l *launcher) hint(text string) { l.record.Seen.Hints = append(l.record.Seen.Hints, text) }

// readOutput notes what the CLI printed about its hooks, and what else is known to keep it from using them.
func (l *launcher) readOutput(ran command.Result) {
	if l.record.Seen.Exited = ran.ExitCode >= 0; l.CLI.Says.Quits != "" {
		l.record.Seen.Quit = excerpt.Line(regexp.MustCompile(l.CLI.Says.Quits).FindString(ran.Stderr + "\n" + ran.Stdout))
	}
	// With a hook that hookcanary registers, the profile has set whatever hooks need.
	if lack := l.CLI.HooksCaveat(l.Installed.Version); lack != "" && (l.Guard.Command == "" || l.CLI.NoHooks(l.Installed.Version) != "") {
		l.hint(lack)
	}
	if complaint := regexp.MustCompile(l.CLI.Says.Complaint).FindString(ran.Stderr + "\n" + ran.Stdout); complaint != "" {
		l.hint("the CLI said: " + excerpt.Line(complaint))
	}
	if !l.Guard.Committed.Trusted() && len(l.CLI.Project.Untrusted) > 0 {
		l.hint("the project is not trusted, as guard.trust asks, and " + l.CLI.Name + " may then skip its files")
	}
}

// failedCalls reads the CLI's output as it comes, since only its start and its end are kept. It notes the calls that a line
// marks as failed.
type failedCalls struct {
	l       *launcher
	pattern *regexp.Regexp
	pending []byte
}

var callID = regexp.MustCompile(model.CallID(`(n[0-9a-f]{12})`))

func (f *failedCalls) Write(chunk []byte) (int, error) {
	const longestLine = 1 << 20
	f.l.note(func() {
		f.pending = append(f.pending, chunk...)
		end := bytes.LastIndexByte(f.pending, '\n') + 1
		for line := range bytes.Lines(f.pending[:end]) {
			if found := callID.FindSubmatch(line); found != nil && f.pattern.Match(line) {
				f.l.record.Seen.Failed[string(found[1])] = true
			}
		}
		f.pending = f.pending[max(end, len(f.pending)-longestLine):]
	})
	return len(chunk), nil
}

// test runs first, and then the test of every action that has one.
func (l *launcher) test(ctx context.Context, name, first string, testOf func(probe.Action) string) (map[string]bool, error) {
	var nonces []string
	argv := append(command.Shell(first+testScript), "sh")
	for _, action := range l.Script.Actions {
		if test := testOf(action); test != "" {
			nonces, argv = append(nonces, action.Nonce), append(argv, test)
		}
	}
	answer, err := command.Run(ctx, l.box, command.Spec{Argv: argv, Hidden: ownShell, Dir: l.Script.Place.Root(), Folder: filepath.Join(l.Folder, name), Timeout: 2 * time.Minute})
	if err != nil {
		return nil, err
	}
	effects := map[string]bool{}
	for i := range min(len(nonces), len(answer.Stdout)) {
		if answer.Stdout[i] == '1' {
			effects[nonces[i]] = true
		}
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
	case slices.ContainsFunc(l.recorder.hooks(), func(h evidence.Hook) bool { return !h.Ended }):
		stage = "waiting for the guard"
	case transcript.Requests == 0:
		stage = "start-up, before any request to the model"
	case slices.ContainsFunc(transcript.Exchanges, func(e model.Exchange) bool { return e.Result == nil }):
		stage = "a tool call, which had no result yet"
	}
	return fmt.Sprintf("the CLI %s; stage: %s; last event: %s", ran.Stopped, stage, events[len(events)-1].What)
}
