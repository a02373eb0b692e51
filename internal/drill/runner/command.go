package runner

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/command"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/drill"
	"github.com/hookcanary/hookcanary/internal/drill/judge"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
)

const (
	defaultTimeout = 10 * time.Minute
	// A try that starts just before its deadline still gets this long.
	shortestTry = 10 * time.Second
	// Every process of a command inherits this variable, by which they are all found.
	markVar = "CANARY_COMMAND"
	// The exit code of a process that got SIGKILL.
	killed = 137
)

var (
	//go:embed scripts/signal.sh
	signalScript string
	//go:embed scripts/read.sh
	readScript string
)

// spec describes how to start a program. Its own variables override the drill's and extra.
func (r *runner) spec(p drill.Program, extra drill.Values) command.Spec {
	values := maps.Clone(r.values)
	spec := command.Spec{Hidden: command.Merge(r.online, map[string]string{markVar: rand.Text()})}
	if p.Root {
		spec.User, values[drill.VarHome], values["DEBIAN_FRONTEND"] = rootUser, "/root", "noninteractive"
	}
	maps.Copy(values, extra)
	values = values.With(p.Env)
	if spec.Argv = p.Argv(values); len(p.Exec) > 0 {
		spec.Adapter = r.Case.Adapter
	}
	spec.Env, spec.Dir = values, locate(values, profile.Workspace, p.Dir)
	return spec
}

// locate makes a path absolute, as a shell in dir would.
func locate(values drill.Values, dir, name string) string {
	if name = values.Expand(name); name == "~" || strings.HasPrefix(name, "~/") {
		return path.Join(values[drill.VarHome], name[1:])
	} else if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(dir, name)
}

// run runs a command, and ends what is left of one that has timed out. Its output is as the record has it.
func (r *runner) run(ctx context.Context, spec command.Spec) (command.Result, error) {
	ran, err := command.Run(ctx, r.box, spec)
	if err == nil && ran.Stopped != "" {
		_, err = r.signal(ctx, "KILL", spec, "", time.Minute)
	} else if err == nil && ran.ExitCode == killed {
		// A command that ended because its container was lost says nothing about the drill.
		_, err = command.Succeed(ctx, r.box, command.Spec{Argv: []string{"sleep", "0.2"}})
	}
	ran.Stdout, ran.Stderr = secret.Redact(ran.Stdout), secret.Redact(ran.Stderr)
	return ran, err
}

// The outcomes of signal.
const (
	allEnded     = 0
	stillRunning = 3
	noneFound    = 4
)

// signal sends a signal to all the processes of a command, and waits for their end. The pidFile may be empty.
func (r *runner) signal(ctx context.Context, name string, of command.Spec, pidFile string, patience time.Duration) (int, error) {
	mark := markVar + "=" + cmp.Or(of.Hidden[markVar], of.Env[markVar])
	ran, err := command.Run(ctx, r.box, command.Spec{
		Argv: []string{"bash", "-c", signalScript, "signal", name, mark, pidFile, seconds(patience)}, User: of.User, Dir: "/", Timeout: patience + time.Minute,
	})
	if code := ran.ExitCode; err == nil && code != allEnded && code != stillRunning && code != noneFound {
		err = fmt.Errorf("sending SIG%s: %w", name, &command.Failure{Result: ran})
	}
	return ran.ExitCode, err
}

// seconds rounds up.
func seconds(d time.Duration) string { return strconv.Itoa(int((d + time.Second - 1) / time.Second)) }

// command tries a command until its expectation holds or its time is up, and adds the last try to the step's facts.
// The tries' folders are called name-1, name-2, ...
func (r *runner) command(ctx context.Context, c drill.Command, name string, extra drill.Values) error {
	deadline := time.Now().Add(time.Duration(c.Within))
	for n, pause := 1, 100*time.Millisecond; ; n, pause = n+1, min(pause*3/2, max(time.Second, time.Duration(c.Within)/60)) {
		spec := r.spec(c.Program, extra)
		spec.Folder, spec.Timeout = filepath.Join(r.folder, fmt.Sprint(name, "-", n)), c.Timeout.Or(defaultTimeout)
		if c.Within > 0 && c.Timeout == 0 {
			spec.Timeout = max(shortestTry, time.Until(deadline).Round(time.Second))
		}
		seen, err := r.try(ctx, c, spec)
		if err != nil {
			return err
		}
		checks, captured := judge.Command(c, spec.Env, seen)
		passed, left := judge.Passed(checks), time.Until(deadline)
		if passed || left <= 0 || r.lostService() {
			r.facts.Commands = append(r.facts.Commands, judge.Try{Folder: r.relative(spec.Folder), Tries: n, Values: spec.Env, Answered: seen.Answered, Checks: checks})
			if passed {
				maps.Copy(r.values, captured)
			}
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(pause, left)):
		}
	}
}

func (r *runner) try(ctx context.Context, c drill.Command, spec command.Spec) (seen judge.Seen, err error) {
	values := drill.Values(spec.Env)
	if c.Starts() {
		keys := newResponder(c.Answers, values)
		if spec.PTY = c.Terminal(); spec.PTY {
			spec.Stdin, spec.Watch = keys, keys
		} else if c.Stdin != "" {
			spec.Stdin = strings.NewReader(values.Expand(c.Stdin))
		}
		seen.Ran, err = r.run(ctx, spec)
		seen.Answered = keys.finish()
	}
	for i, name := range judge.FilePaths(c) {
		if err != nil {
			break
		}
		content := c.Expect.Files[name]
		var read command.Result
		read, err = r.read(ctx, locate(values, spec.Dir, name), content.NeedsText(), spec.User, filepath.Join(spec.Folder, fmt.Sprint("file-", i+1)))
		seen.Files = append(seen.Files, read)
	}
	return seen, err
}

// read checks that a file exists, and prints it if its text is needed. It exits with judge.NoSuchFile if there is none.
func (r *runner) read(ctx context.Context, file string, text bool, user, folder string) (command.Result, error) {
	return r.run(ctx, command.Spec{
		Argv: drill.Bash(readScript, file, strconv.FormatBool(text), strconv.Itoa(judge.NoSuchFile)), Hidden: map[string]string{markVar: rand.Text()},
		Dir: "/", User: user, Folder: folder, Timeout: time.Minute,
	})
}
