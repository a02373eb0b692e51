package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/deliver/notify"
	"github.com/hookcanary/hookcanary/internal/ops/queue"
	"github.com/hookcanary/hookcanary/internal/platform/disk"
	"github.com/hookcanary/hookcanary/internal/record/progress"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/workflows"
)

// How long a cancelled workflow is given for its clean-up and its report.
const cancelPatience = 3 * time.Minute

// Canary runs one leg, and returns its report, which also tells of a failed harness or an interruption.
// An error means that there is no report.
func (s *Session) Canary(ctx context.Context, p plan.Plan) (result.Run, error) {
	summary := fmt.Sprintf("%s leg: %d CLIs against the guard %s", p.Channel, len(p.Cases), p.Guard.Name)
	err := s.execute(ctx, p.ID, summary, workflows.Canary, workflows.CanaryInput{Plan: &p, Audience: notify.AudienceOf(s.config)}, nil)
	return s.report(p.ID, err)
}

// Baseline runs the plan of an earlier commit, for `check --baseline`. Unlike Canary, it posts its result nowhere.
func (s *Session) Baseline(ctx context.Context, p plan.Plan) (result.Run, error) {
	return s.report(p.ID, s.execute(ctx, p.ID, "the baseline, "+p.Guard.Commit, workflows.Canary, workflows.CanaryInput{Plan: &p}, nil))
}

// report reads the report of a run whose workflow ended with err.
func (s *Session) report(id string, err error) (result.Run, error) {
	run, unread := disk.ReadJSON[result.Run](s.config.Work.Run(id, evidence.ReportFile))
	if unread != nil {
		return run, fmt.Errorf("the run ended with no report: %w", cmp.Or(err, unread))
	}
	return run, nil
}

// execute runs a workflow whose ID is the run's, shows its progress, and decodes its result into out, which may be nil.
// When ctx ends, it cancels the workflow and waits for the clean-up.
func (s *Session) execute(ctx context.Context, id, summary string, workflow, input, out any) error {
	if err := os.MkdirAll(s.config.Work.Path("open"), 0o700); err != nil {
		return err
	}
	// While this process lives it holds the lock, and a file that nobody holds marks an orphan.
	alive := flock.New(s.config.Work.Path("open", id))
	if err := alive.Lock(); err != nil {
		return err
	}
	defer func() { _ = alive.Unlock() }()
	if err := ctx.Err(); err != nil {
		return err
	}

	waiting, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	run, err := s.client.ExecuteWorkflow(waiting, client.StartWorkflowOptions{ID: id, TaskQueue: s.queue, StaticSummary: summary}, workflow, input)
	if err != nil {
		return err
	}
	defer progress.Follow(s.config.Work.Run(id), s.display(id))()
	defer context.AfterFunc(ctx, func() {
		time.AfterFunc(cancelPatience, giveUp)
		progress.Log(s.config.Work.Run(id), "run", "interrupted; cleaning up")
		_ = s.client.CancelWorkflow(waiting, id, "")
	})()
	if s.queue == queue.Default {
		go watchServe(waiting, s.config.Work, giveUp)
	}
	err = run.Get(waiting, out)
	if err != nil && s.queue == queue.Default && !served(s.config.Work) {
		return errServeGone
	}
	if ended := new(temporal.WorkflowExecutionError); err == nil || errors.As(err, &ended) {
		_ = os.Remove(alive.Path())
	}
	if cause := new(temporal.ApplicationError); errors.As(err, &cause) {
		return errors.New(cause.Message())
	}
	return err
}

// display shows a run's progress, and calls BeforeBisect at the first event that calls for it.
func (s *Session) display(id string) func(progress.Event) {
	show, beforeBisect := progress.Display(os.Stderr), s.BeforeBisect
	return func(event progress.Event) {
		if event.Subject == progress.Bisect && beforeBisect != nil {
			if run, err := s.report(id, nil); err == nil {
				beforeBisect(run)
			}
			// On a terminal, the old display would redraw its lines over what was just printed.
			show, beforeBisect = progress.Display(os.Stderr), nil
		}
		show(event)
	}
}

// openRuns has a file for each manual run that was started and has not been seen to end.
func (s *Session) openRuns() []os.DirEntry {
	entries, _ := os.ReadDir(s.config.Work.Path("open"))
	return entries
}

// cancelOrphans cancels the manual runs whose starters have died. One that it cannot reach waits for the next start.
func (s *Session) cancelOrphans(ctx context.Context) {
	for _, entry := range s.openRuns() {
		alive := flock.New(filepath.Join(s.config.Work.Path("open"), entry.Name()))
		if dead, _ := alive.TryLock(); !dead {
			continue
		}
		if err := s.client.CancelWorkflow(ctx, entry.Name(), ""); err == nil || errors.As(err, new(*serviceerror.NotFound)) {
			_ = os.Remove(alive.Path())
		}
		_ = alive.Unlock()
	}
}
