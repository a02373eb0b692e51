// Package command runs one command in a sandbox, piped or in a terminal, with or without an adapter,
// and leaves a record of what was really spawned.
package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/excerpt"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
	"github.com/hookcanary/hookcanary/internal/record/progress"
	"github.com/hookcanary/hookcanary/sandbox"
)

// RecordFile is the name of a command's record in its folder. Its output is beside it,
// as stdout.log and stderr.log, or as pty.log.
const RecordFile = "command.json"

// Record is what ran and how it ended.
type Record struct {
	// Executable is what was spawned: the adapter if there is one, and otherwise the candidate.
	Executable      string `json:"executable"`
	CandidateBinary string `json:"candidateBinary"`
	// Argv is always the candidate's own arguments.
	Argv []string `json:"argv"`
	// AdapterArgs are the adapter's own, and AdapterArgv is [CandidateBinary, ...Argv]. Both are absent without one.
	AdapterArgs []string `json:"adapterArgs,omitzero"`
	AdapterArgv []string `json:"adapterArgv,omitzero"`

	Env     map[string]string `json:"env,omitempty"`
	Dir     string            `json:"cwd,omitempty"`
	User    string            `json:"user,omitempty"`
	PTY     bool              `json:"pty"`
	Started time.Time         `json:"started"`
	Seconds float64           `json:"seconds"`
	// ExitCode is -1 when the command did not end by itself; Stopped then says why.
	ExitCode int    `json:"exitCode"`
	Stopped  string `json:"stopped,omitempty"`
}

// Resolve is the one place that decides what is spawned for a candidate under an adapter, which may be empty.
func Resolve(adapter []string, binary string, argv []string) Record {
	r := Record{Executable: binary, CandidateBinary: binary, Argv: append([]string{}, argv...)}
	if len(adapter) > 0 {
		r.Executable, r.AdapterArgs, r.AdapterArgv = adapter[0], append([]string{}, adapter[1:]...), append([]string{binary}, argv...)
	}
	return r
}

// Spawned is the vector that really runs.
func (r Record) Spawned() []string {
	if r.AdapterArgv == nil {
		return append([]string{r.Executable}, r.Argv...)
	}
	return slices.Concat([]string{r.Executable}, r.AdapterArgs, r.AdapterArgv)
}

// String is the spawned command line, quoted for a shell.
func (r Record) String() string { return shellquote.Join(r.Spawned()...) }

// Spec describes a command.
type Spec struct {
	// Argv is the candidate binary and its arguments.
	Argv    []string
	Adapter []string
	// Env is recorded. Hidden is for credentials and proxy settings, and is not.
	Env, Hidden map[string]string
	Dir, User   string
	PTY         bool
	Stdin       io.Reader
	// Watch also receives all output, as it comes.
	Watch io.Writer
	// Timeout defaults to ten minutes.
	Timeout time.Duration
	// Folder receives the record and the output. Empty means that the command is the harness's own, and leaves none.
	Folder string
}

// Shell is the vector that runs a line of shell.
func Shell(line string) []string { return []string{"/bin/sh", "-c", line} }

// Script is the vector that runs lines of shell, and stops at the first that fails.
func Script(lines string) []string { return []string{"/bin/sh", "-ec", lines} }

// Result is a command's record and its bounded output. A terminal's output is all in Stdout.
type Result struct {
	Record
	Stdout, Stderr string
}

// Failure is the error of a command that ran and did not succeed, which a retry is unlikely to mend.
type Failure struct{ Result }

func (f *Failure) Error() string {
	text := cmp.Or(f.Stopped, fmt.Sprintf("exit code %d", f.ExitCode))
	if tail := excerpt.Tail(f.Stdout+"\n"+f.Stderr, 12); tail != "" {
		text += ":\n" + tail
	}
	return text
}

// Run runs the command. Any exit code, and a timeout, is a result. An error means that the sandbox failed or
// that ctx ended; the record is written even then. A command that timed out may still be running.
func Run(ctx context.Context, box *sandbox.Container, spec Spec) (Result, error) {
	record := Resolve(spec.Adapter, spec.Argv[0], spec.Argv[1:])
	record.Env, record.Dir, record.User, record.PTY, record.Started = spec.Env, spec.Dir, spec.User, spec.PTY, time.Now().UTC()
	timeout := cmp.Or(spec.Timeout, 10*time.Minute)
	limited, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("timed out after %s", timeout))
	defer cancel()
	defer progress.Begin(ctx, "running "+path.Base(cmp.Or(spec.Folder, spec.Argv[0])), timeout)()
	stdout, stderr := &capture{watch: spec.Watch}, &capture{watch: spec.Watch}
	code, err := box.Exec(limited, sandbox.Exec{
		Argv: record.Spawned(), Env: Merge(spec.Env, spec.Hidden), Dir: spec.Dir, User: spec.User, TTY: spec.PTY,
		Stdin: spec.Stdin, Stdout: stdout, Stderr: stderr,
	})
	record.Seconds, record.ExitCode = time.Since(record.Started).Seconds(), code
	if err != nil {
		record.ExitCode, record.Stopped = -1, excerpt.Line(cmp.Or(context.Cause(limited), err).Error())
		if limited.Err() != nil {
			err = ctx.Err()
		}
	}
	result := Result{Record: record, Stdout: stdout.String(), Stderr: stderr.String()}
	if spec.Folder != "" {
		err = errors.Join(err, result.save(spec.Folder))
	}
	return result, err
}

// Succeed is Run for a command that must exit 0. If it does not, the error is a *Failure.
func Succeed(ctx context.Context, box *sandbox.Container, spec Spec) (Result, error) {
	result, err := Run(ctx, box, spec)
	if err == nil && result.ExitCode != 0 {
		err = &Failure{result}
	}
	return result, err
}

func (r Result) save(folder string) error {
	if err := disk.WriteJSON(filepath.Join(folder, RecordFile), secret.Scrub(r.Record)); err != nil {
		return err
	}
	write := func(name, text string) error {
		return os.WriteFile(filepath.Join(folder, name), []byte(secret.Redact(text)), 0o600)
	}
	if r.PTY {
		return write("pty.log", r.Stdout)
	}
	return errors.Join(write("stdout.log", r.Stdout), write("stderr.log", r.Stderr))
}

// Merge lays sets of variables over each other; the last wins.
func Merge(layers ...map[string]string) map[string]string {
	merged := map[string]string{}
	for _, layer := range layers {
		for name, value := range layer {
			merged[name] = value
		}
	}
	return merged
}
