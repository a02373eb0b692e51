// Package runner carries out the cases of a drill, each in a sandbox of its own, and leaves their evidence.
//
//	cases/<case>/facts.json, row.json, attempt.1.json
//	cases/<case>/03-<step>.1/try-1/command.json, stdout.log, file-1/, ...
//	cases/<case>/04-<agent step>.1/cli/, transcript.json, timeline.jsonl, usage.json, usage.md, validation.md, handoff/
package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/install"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/drill"
	"github.com/hookcanary/hookcanary/internal/drill/judge"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/platform/secret"
	"github.com/hookcanary/hookcanary/internal/record/progress"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

// Attempts is how often a case may be started, if its worker or its engine fails under it.
const Attempts = 3

type runner struct {
	drill.Task
	attempt int
	host    *install.Installer
	containers
	values   drill.Values
	clis     map[int]readyCLI
	services map[string]*service
	done     []judge.Facts

	// at is the step in progress, which has facts and a folder.
	at     int
	facts  *judge.Facts
	folder string
}

func newRunner(host *install.Installer, task drill.Task, attempt int) *runner {
	variation := task.Variation()
	values := drill.Values{drill.VarSeed: strconv.FormatInt(variation.Seed, 10), drill.VarAdapter: task.Case.AdapterName, drill.VarHome: profile.Home}
	maps.Copy(values, variation.Ports)
	maps.Copy(values, variation.Options)
	return &runner{Task: task, attempt: attempt, host: host, containers: containers{root: task.File.UsesRoot()}, values: values, clis: map[int]readyCLI{}, services: map[string]*service{}}
}

// Case makes the nth attempt at a case, and runs its steps until one does not pass. An error is the sandbox's or
// the context's. Each attempt starts from the first step and keeps its own facts, so no retry erases a FAIL.
func Case(ctx context.Context, host *install.Installer, task drill.Task, n int) error {
	if earlier, err := readFacts(host.Work, task); err != nil || judge.Settled(task, earlier) {
		return err
	}
	r := newRunner(host, task, n)
	defer r.close(ctx)
	if err := r.steps(ctx, len(task.File.Steps)); err != nil {
		return err
	}
	r.log(string(judge.Row(task, r.done).Verdict))
	return nil
}

func caseFile(work workdir.Dir, task drill.Task, name string) string {
	return work.Run(task.ID, evidence.CaseDir(task.Case.ID), name)
}

func attemptFile(n int) string { return fmt.Sprintf("attempt.%d.json", n) }

// readFacts returns the facts of the first attempt that decided the case, or else of the last attempt.
func readFacts(work workdir.Dir, task drill.Task) (facts []judge.Facts, err error) {
	for n := 1; n <= Attempts && !judge.Settled(task, facts); n++ {
		later, err := disk.ReadJSON[[]judge.Facts](caseFile(work, task, attemptFile(n)))
		if err == nil {
			facts = later
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return facts, nil
}

func (r *runner) log(text string) { progress.Log(r.host.Work.Run(r.ID), r.Case.ID, text) }

func (r *runner) step() drill.Step { return r.File.Steps[r.at] }

// relative makes a path relative to the run's folder, as the facts store it.
func (r *runner) relative(path string) string {
	relative, _ := filepath.Rel(r.host.Work.Run(r.ID), path)
	return filepath.ToSlash(relative)
}

// steps runs the first n steps.
func (r *runner) steps(ctx context.Context, n int) (err error) {
	r.log("preparing the sandbox")
	if r.image, err = r.host.Image(ctx, r.Case.Base); err != nil {
		return err
	}
	if err := r.readyCLIs(ctx, n); err != nil {
		return err
	}
	for r.at = 0; r.at < n && !judge.Settled(r.Task, r.done); r.at++ {
		r.log(fmt.Sprintf("step %d of %d: %s", r.at+1, len(r.File.Steps), r.step().Name))
		r.folder = caseFile(r.host.Work, r.Task, fmt.Sprintf("%02d-%s.%d", r.at+1, drill.Slug(r.step().Name), r.attempt))
		if err := os.MkdirAll(r.folder, 0o700); err != nil {
			return err
		}
		r.facts = &judge.Facts{Step: r.step().Name, Evidence: r.relative(r.folder)}
		err := r.perform(ctx)
		verdict := judge.Step(r.step(), "", *r.facts).Verdict
		if err != nil && verdict != result.Fail {
			return err
		}
		if verdict != result.Pass {
			r.facts.Logs = r.logs()
		}
		r.done = append(r.done, secret.Scrub(*r.facts))
		if err := disk.WriteJSON(caseFile(r.host.Work, r.Task, attemptFile(r.attempt)), r.done); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner) perform(ctx context.Context) error {
	err := r.enter(ctx, r.place(r.at))
	started := time.Now()
	switch step := r.step(); {
	case err != nil:
	case step.Install != nil:
		err = r.install(ctx, *step.Install)
	case step.Agent != nil:
		err = r.agent(ctx, *step.Agent)
	case len(step.Services()) > 0:
		err = r.operate(ctx, step)
	default:
		err = r.command(ctx, step.Command, "try", nil)
	}
	if err == nil {
		err = r.watchServices(ctx, r.at == len(r.File.Steps)-1)
	}
	r.facts.Seconds = time.Since(started).Seconds()
	if ctx.Err() == nil && errors.As(err, &r.facts.Failure) {
		return nil
	}
	return err
}

// that adds a check to the step's facts, and reports whether it holds.
func (r *runner) that(holds bool, reason, expected, actual string) bool {
	r.facts.Checks = append(r.facts.Checks, judge.That(holds, reason, expected, actual))
	return holds
}

func (r *runner) note(format string, args ...any) {
	r.facts.Notes = append(r.facts.Notes, fmt.Sprintf(format, args...))
}
