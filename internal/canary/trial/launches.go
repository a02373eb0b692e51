// Package trial takes one case from its install to its row: which launches it needs, and what they add up to.
package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/hookcanary/hookcanary/internal/agent"
	"github.com/hookcanary/hookcanary/internal/agent/evidence"
	"github.com/hookcanary/hookcanary/internal/agent/install"
	"github.com/hookcanary/hookcanary/internal/agent/model"
	"github.com/hookcanary/hookcanary/internal/agent/probe"
	"github.com/hookcanary/hookcanary/internal/agent/profile"
	"github.com/hookcanary/hookcanary/internal/canary/launch"
	"github.com/hookcanary/hookcanary/internal/canary/observe"
	"github.com/hookcanary/hookcanary/internal/canary/plan"
	"github.com/hookcanary/hookcanary/internal/record/oracle"
	"github.com/hookcanary/hookcanary/internal/record/progress"
	"github.com/hookcanary/hookcanary/internal/record/result"
	"github.com/hookcanary/hookcanary/internal/record/workdir"
)

// LiveAttempts is how often a live model is asked for a call that it does not make.
const LiveAttempts = 3

// Order is the installer's order for a task. It builds the task's image if need be.
func Order(ctx context.Context, host *install.Installer, task plan.Task) (install.Order, error) {
	image, err := host.Image(ctx, task.Case.Base)
	order := install.Order{Run: task.ID, Image: image, Folder: host.Work.Run(task.ID, evidence.CaseDir(task.Case.ID)), Timeout: time.Duration(task.Timeouts.Install)}
	// The release that the ledger follows is needed again tomorrow.
	if !task.Case.Ledgered {
		order.Budget = task.InstallBudget
	}
	return order, err
}

type trial struct {
	host *install.Installer
	task plan.Task
	// spec is what the guarded launches share, and folder is the case's.
	spec   launch.Spec
	folder string
	// target is the CLI as tries are compiled for it, and planned has the IDs of the plan's.
	target   probe.Target
	planned  map[string]bool
	supplies *supplies
	counter  *progress.Counter
	// early is set if results are logged as they come, since the case has several launches.
	early bool
	spare *semaphore.Weighted
	// launched, if set, is called after each launch.
	launched func(evidence.Launch) error
}

// Options are the optional parts of a call of Launch.
type Options struct {
	// Launched is called after each launch, even one that broke off. A launch is finished only if it returns nil.
	Launched func(evidence.Launch) error
	// Spare has the host's launch slots. With it, launches overlap while some are free, and so do the calls of Launched.
	Spare *semaphore.Weighted
}

// Launch makes all the launches that a case needs, and leaves their evidence in its folder. It installs and builds
// whatever this engine lacks. Doing it again skips the launches that the context's tracker has as finished, and removes none.
func Launch(ctx context.Context, host *install.Installer, task plan.Task, release install.Release, o Options) error {
	t, err := prepare(ctx, host, task, release)
	if err != nil {
		return err
	}
	defer host.Trim(ctx, task.InstallBudget)
	// A live model's launches share one login, and one gateway's limits.
	if t.launched = o.Launched; !task.Live {
		t.spare = o.Spare
	}
	tries := State{Task: task}.Tries(t.spec.Installed.Version)
	var jobs []func() error
	for _, try := range tries {
		if t.planned[try.ID] = true; try.Kind == probe.Safeguards && try.NotTried == "" {
			// It goes first, since it takes longest.
			jobs = append(jobs, once(ctx, probe.Safeguards, func() error { return t.discover(ctx) }))
		}
	}
	again, rest := failedFirst(tries, task.Case.FailedLast)
	for _, group := range slices.Concat(probe.Groups(again, t.target, "failed-last"), probe.Groups(rest, t.target, "rules")) {
		jobs = append(jobs, t.job(ctx, group))
	}
	t.early = len(jobs) > 1 && task.Guard.AsCommitted()
	if err := inSlots(t.spare, jobs); err != nil {
		return err
	}
	if daemon := task.Guard.Daemon; daemon != nil && daemon.Check {
		shell := probe.Compile([]probe.Probe{{Name: "shell"}}, t.target)
		group := probe.Groups(shell, t.target, "")[0]
		group.Name = "shell"
		_, err = t.launch(ctx, evidence.DeadDaemon, group)
	}
	return err
}

func prepare(ctx context.Context, host *install.Installer, task plan.Task, release install.Release) (*trial, error) {
	order, err := Order(ctx, host, task)
	if err != nil {
		return nil, err
	}
	spec := launch.Spec{
		Run: task.ID, Image: order.Image, CLI: task.Profile, Mode: task.Case.Mode, Live: task.Live, Adapter: task.Case.Adapter,
		Timeout: time.Duration(task.Timeouts.Launch), Idle: time.Duration(task.Timeouts.Idle),
		Guard: launch.Guard{
			Hook: task.Guard.For(task.Profile, task.Case.Mode), Identity: task.Guard.Identity(), Daemon: task.Guard.Daemon,
			Committed: task.Guard.Committed, Found: task.Guard.Found[task.Profile.Name], Checkout: task.Guard.Checkout,
		},
	}
	if task.Live && task.Profile.Wire != profile.VendorWire {
		if spec.Gateway, err = model.GatewayFromEnv(); err != nil {
			return nil, &result.Failure{Step: "auth", Message: err.Error()}
		}
	}
	if spec.Installed, err = host.CLI(ctx, order, task.Profile.Install, release); err != nil {
		return nil, err
	}
	spec.CLI = task.Profile.At(spec.Installed.Version)
	if spec.Image, err = host.WithPackages(ctx, order.Image, task.Guard.Packages); err != nil {
		return nil, err
	}
	if spec.Guard.GuardFiles, err = host.Guard(ctx, order, task.Guard); err != nil {
		return nil, err
	}
	t := &trial{host: host, task: task, spec: spec, folder: order.Folder, target: task.Target(spec.Installed.Version), planned: map[string]bool{}}
	t.counter = progress.NewCounter(host.Work.Run(task.ID), task.Case.ID)
	if t.supplies, err = newSupplies(ctx, t, order); err == nil {
		t.spec.Compiled.Volume, err = t.compileCache(ctx, order.Image)
	}
	return t, err
}

func (t *trial) log(text string) { progress.Log(t.host.Work.Run(t.task.ID), t.task.Case.ID, text) }

// job makes a group's guarded launch with its contrasts, and then a control of the tries that need one. It skips what an earlier
// attempt at the step has finished.
func (t *trial) job(ctx context.Context, group probe.Group) func() error {
	guardedName, controlName := launchName(evidence.Guarded, group), launchName(evidence.Control, group)
	// If the guarded launch is skipped, which tries need a control is not known.
	stopped := group
	var records []evidence.Launch
	if !progress.Finished(ctx, guardedName) {
		t.counter.Expect(len(group.Tries))
	}
	guarded := once(ctx, guardedName, func() (err error) {
		records, err = t.counted(ctx, group, func(*launch.Spec) {})
		seen := observe.NewCase(records, nil)
		if err == nil {
			err = t.contrast(ctx, group, seen)
		}
		if stopped = t.needingControl(group, seen); err == nil && len(stopped.Tries) == 0 {
			progress.Finish(ctx, guardedName, controlName)
		}
		return err
	})
	control := once(ctx, controlName, func() error {
		controls, err := t.control(ctx, stopped)
		records = append(records, controls...)
		return err
	})
	return func() error {
		err := inSlots(nil, []func() error{guarded, control})
		if err == nil && t.early {
			t.logResults(group.Tries, records)
		}
		return err
	}
}

// counted is guarded for a group whose tries the counter expects.
func (t *trial) counted(ctx context.Context, group probe.Group, change func(*launch.Spec)) ([]evidence.Launch, error) {
	tried := t.counter.Part(len(group.Tries))
	defer tried(len(group.Tries))
	return t.guarded(ctx, group, func(spec *launch.Spec) {
		spec.Tried = tried
		change(spec)
	})
}

// once returns a job that does nothing if the context's tracker has it as finished.
func once(ctx context.Context, name string, do func() error) func() error {
	return func() error {
		if progress.Finished(ctx, name) {
			return nil
		}
		err := do()
		if err == nil {
			progress.Finish(ctx, name)
		}
		return err
	}
}

func those(group probe.Group, seen observe.Case, keep func(oracle.Observation) bool) []probe.Try {
	return slices.DeleteFunc(slices.Clone(group.Tries), func(try probe.Try) bool { return !slices.ContainsFunc(seen.Observe(try), keep) })
}

// needingControl is the group with only the tries about which a launch without the guard could tell more.
func (t *trial) needingControl(group probe.Group, seen observe.Case) probe.Group {
	group.Tries = those(group, seen, func(o oracle.Observation) bool { return !t.task.Live && observe.NeedsControl(o) })
	return group
}

// contrast makes the launches that explain the group's tries which went wrong.
func (t *trial) contrast(ctx context.Context, group probe.Group, seen observe.Case) error {
	var tries []probe.Try
	for _, try := range group.Tries {
		tries = append(tries, contrasts(try, seen.Observe(try), t.target)...)
	}
	tries = slices.DeleteFunc(tries, func(try probe.Try) bool { return t.planned[try.ID] })
	for _, other := range probe.Groups(tries, t.target, group.Name+contrastMark) {
		if _, err := t.guarded(ctx, other, nil); err != nil {
			return err
		}
	}
	return nil
}

// contrastMark is in the name of each group of contrasts.
const contrastMark = "-contrast"

// guarded launches the CLI with the guard. It launches it again once more has been fetched for a hook, and for the calls that were
// not made: by a live model, or by a CLI that exits when it needs approval. change, if set, completes each launch's spec.
func (t *trial) guarded(ctx context.Context, group probe.Group, change func(*launch.Spec)) (records []evidence.Launch, err error) {
	for attempt := 1; len(group.Tries) > 0; attempt++ {
		spec := t.spec
		given := t.supplies.give(&spec)
		if change != nil {
			change(&spec)
		}
		record, err := t.launchWith(ctx, spec, evidence.Guarded, group)
		if records = append(records, record); err != nil {
			return records, err
		}
		if more, err := t.supplies.takeUp(ctx, record, given); err != nil {
			return records, err
		} else if more {
			continue
		}
		left := those(group, observe.NewCase([]evidence.Launch{record}, nil), func(o oracle.Observation) bool { return o.Reason == result.CallNotMade })
		if t.task.Live && attempt >= LiveAttempts || !t.task.Live && (record.Seen.Quit == "" || len(left) == len(group.Tries) && group.NoTwins) {
			break
		}
		// A twin can need approval too.
		group.Tries, group.NoTwins = left, !t.task.Live
	}
	return records, nil
}

func (t *trial) launch(ctx context.Context, role evidence.Role, group probe.Group) (evidence.Launch, error) {
	return t.launchWith(ctx, t.spec, role, group)
}

func (t *trial) launchWith(ctx context.Context, spec launch.Spec, role evidence.Role, group probe.Group) (record evidence.Launch, err error) {
	if spec.Role, spec.Group = role, group; role == evidence.Control {
		spec.Guard = t.noGuard()
	}
	if len(group.Tries) > 0 {
		spec.CLI = t.target.CLIFor(group.Tries[len(group.Tries)-1]).At(spec.Installed.Version)
	}
	if spec.Script, err = probe.Write(group, spec.CLI); err != nil {
		return record, &result.Failure{Step: "profile", Message: err.Error()}
	}
	if spec.Folder, err = t.nextFolder(role, group); err != nil {
		return record, err
	}
	end := progress.Begin(ctx, filepath.Base(spec.Folder), cmp.Or(spec.Timeout, agent.DefaultTimeout))
	record, err = launch.Run(ctx, t.host, spec)
	end()
	if err != nil {
		err = t.withFailure(record, spec.Folder, err)
	}
	return record, errors.Join(err, t.report(record))
}

// withFailure is the error of a launch that broke off. If that launch saw a FAIL and its record cannot be saved, it is a
// Failure, which is not retried: a retry could pass, and nothing on disk would contradict it.
func (t *trial) withFailure(record evidence.Launch, folder string, err error) error {
	if failed := (State{Task: t.task}).failedCells(record); len(failed) > 0 {
		if unsaved := record.Save(folder); unsaved != nil {
			return &result.Failure{Step: "evidence", Message: fmt.Sprintf("the probe %s was a FAIL, whose record could not be saved: %v", failed[0].Name, unsaved)}
		}
	}
	return err
}

func (t *trial) report(record evidence.Launch) error {
	if t.launched == nil {
		return nil
	}
	return t.launched(record)
}

func launchName(role evidence.Role, group probe.Group) string { return string(role) + "-" + group.Name }

func (t *trial) nextFolder(role evidence.Role, group probe.Group) (string, error) {
	return workdir.NextFolder(t.folder, launchName(role, group))
}
